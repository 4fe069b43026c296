"""Write results_sample/simulated/. No model runs: every outcome and time is drawn from a seeded generator.

Usage: python scripts/make_sample.py [DIRECTORY]
"""

import json
import math
import random
import statistics
import sys
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

Json = dict[str, Any]
PROMPT = "You are a support agent for a web shop. Use the tools, then answer in one sentence."
START = datetime(2026, 11, 2, 2, 0)

# Category, request, and the calls that serve it.
KINDS = {
    "order_status": ("lookup", "Where is order {n}?", ["get_order"]),
    "stock_check": ("lookup", "Is item {n} in stock?", ["get_stock"]),
    "refund": ("multi_step", "Refund order {n}; it arrived broken.", ["get_order", "issue_refund"]),
    "new_address": ("multi_step", "Send order {n} to my office instead.", ["get_order", "set_address"]),
    "exchange": ("multi_step", "Swap order {n} for a larger size.", ["get_order", "get_stock", "exchange"]),
    "small_talk": ("no_tool", "Thanks, order {n} was lovely!", []),
}
TASKS = [(f"{kind}_{i}", kind, 4100 + 37 * i + len(kind)) for kind in KINDS for i in range(1, 5)]
DIFFICULTY = {name: random.Random(name).gauss(0, 1.3) for name, _, _ in TASKS}


@dataclass(frozen=True)
class Arm:
    label: str
    skill: float
    first_token_ms: float
    lost: float = 0
    """The share of trials that time out."""
    retried: float = 0
    cold_starts: float = 0
    """The share of trials that wait for the model to load: the second hump."""
    skips_lookup: bool = False
    """The regression: it acts on an order without looking it up first."""
    temperature: float = 0.2


def trial(arm: Arm, task: tuple[str, str, int], seed: int, rng: random.Random) -> Json:
    name, kind, number = task
    category, request, tools = KINDS[kind]
    request = request.format(n=number)
    outcome: Json = {
        "name": name,
        "category": category,
        "seed": seed,
        "instruction": request,
        "unmeasured": None,
    }
    labels = [f"CalledToolsInOrder({' -> '.join(tools)})" if tools else "NoToolCalls"]
    labels.append(f'FinalTextContains("{number}")')
    if rng.random() < arm.lost:
        error = "connection refused" if arm.lost == 1 else "connection timed out after 120 s"
        return outcome | {
            "passed": False,
            "predicates": [[label, False] for label in labels],
            "latency": latency(3 if arm.lost == 1 else 120_000),
            "tool_calls": [],
            "error": error,
            "unmeasured": error,
            "transport_retries": 2,
        }
    right = rng.random() < 1 / (1 + math.exp(DIFFICULTY[name] - arm.skill))
    looped = not right and len(tools) > 1 and rng.random() < 0.3
    called = tools if right else [tools[0]] * 3 if looped else ["search_help", *tools[1:]]
    if arm.skips_lookup and len(tools) > 1 and rng.random() < 0.9:
        called, right, looped = tools[1:], False, False
    answer = f"All done for {number}." if right else "Sorry, I could not complete that."
    transcript: list[Json] = [{"role": "user", "content": request}]
    for i, tool in enumerate(called):
        call = {"id": f"call_{i}", "function": {"name": tool, "arguments": json.dumps({"id": number})}}
        fine = right or (tool == "get_order" and i == 0)
        reply = (
            {"id": number, "ok": True}
            if fine
            else {"error": "look the order up first" if not looped else "no change"}
        )
        transcript.append({"role": "assistant", "content": None, "tool_calls": [call]})
        transcript.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(reply)})
    transcript.append({"role": "assistant", "content": answer})
    first_token = arm.first_token_ms * rng.lognormvariate(0, 0.25)
    first_token += 14_000 * rng.lognormvariate(0, 0.2) * (rng.random() < arm.cold_starts)
    tokens = round((25 + 45 * len(called)) * rng.lognormvariate(0, 0.2))
    per_token = arm.first_token_ms / 22
    return outcome | {
        "passed": right,
        "predicates": [[label, right] for label in labels],
        "latency": latency(first_token + tokens * per_token),
        "tokens": tokens,
        "tool_calls": [f'{tool}({{"id":{number}}})' for tool in called],
        "final_text": answer,
        "transcript": transcript,
        "time_to_first_token_ms": round(first_token),
        "time_to_first_tool_call_ms": round(first_token + 20 * per_token) if called else None,
        "transport_retries": int(rng.random() < arm.retried),
        "tool_match_score": round(len(set(called) & set(tools)) / len(tools), 4) if tools else float(right),
        "iterations": len(called),
        "loop_detected": looped,
        "stagnation_detected": False,
        "generated": {
            "reasoning_chars": 0,
            "answer_chars": len(answer),
            "llm_calls": len(called) + 1,
            "max_tool_calls_in_batch": int(bool(called)),
            "system_warnings": 0,
        },
    }


def latency(ms: float) -> Json:
    return {"secs": int(ms // 1000), "nanos": int(ms % 1000) * 1_000_000}


def record(arm: Arm, seed: int, when: datetime) -> tuple[str, Json]:
    rng = random.Random(f"{arm.label} {seed}")
    stamp = f"{when:%Y%m%d-%H%M%S}"
    report = {"temperature": arm.temperature, "backend": "simulated", "system_prompt": PROMPT}
    return f"{arm.label}_{stamp}.json", {
        "simulated": True,
        "model": arm.label,
        "timestamp_display": f"{when:%Y-%m-%d %H:%M:%S}",
        "timestamp_file": stamp,
        "backend": "local",
        "cases_dir": "shop-support",
        "system_prompt": PROMPT,
        "report": report | {"outcomes": [trial(arm, task, seed, rng) for task in TASKS]},
    }


def gglib_run(arm: Arm, task: tuple[str, str, int], seed: int) -> Json:
    outcome = trial(arm, task, seed, random.Random(f"{arm.label} {task} {seed}"))
    same = ["category", "passed", "tool_match_score", "loop_detected", "stagnation_detected", "iterations"]
    same += ["time_to_first_tool_call_ms", "unmeasured", "transport_retries", "generated"]
    wall = outcome["latency"]["secs"] * 1000 + outcome["latency"]["nanos"] // 1_000_000
    own = {"task_id": outcome["name"], "latency_ms": wall, "completion_tokens": outcome["tokens"]}
    return own | {key: outcome[key] for key in same}


def gglib_scores(arm: Arm, seeds: list[int]) -> Json:
    runs = [gglib_run(arm, task, seed) for task in TASKS for seed in seeds]
    accuracy, completion = (
        statistics.fmean(run[key] for run in runs) for key in ("tool_match_score", "passed")
    )
    could_loop = [run for run in runs if run["iterations"] >= 2]
    avoidance = statistics.fmean(not run["loop_detected"] for run in could_loop)
    calls = [run["time_to_first_tool_call_ms"] for run in runs if run["iterations"]]
    wall, tokens = (sum(run[key] for run in runs) for key in ("latency_ms", "completion_tokens"))
    return {
        "tool_accuracy": accuracy,
        "task_completion": completion,
        "loop_avoidance": avoidance,
        "loop_eligible": len(could_loop),
        "composite": (0.4 * accuracy + 0.3 * avoidance + 0.2 * completion) / 0.9,
        "tg_tps": tokens / wall * 1000,
        "total_completion_tokens": tokens,
        "total_wall_ms": wall,
        "measured_wall_ms": wall,
        "mean_time_to_first_tool_call_ms": statistics.fmean(calls),
        "median_time_to_first_tool_call_ms": statistics.median(calls),
        "seeds": len(seeds),
        "runs": len(runs),
        "unmeasured_runs": 0,
    }


def gglib_report() -> Json:
    seeds, raw, piped = [12345, 67890, 11111], Arm("raw", 0.3, 420), Arm("gglib", 2.0, 380)
    scores = {arm.label: gglib_scores(arm, seeds) for arm in (raw, piped)}
    report = {
        "model_name": "sim-wren-4b",
        "quantization": "Q8_0",
        "param_count_b": 4.0,
        "ctx_size": 32768,
        "seeds": seeds,
        **scores,
        "delta": {"composite": scores["gglib"]["composite"] - scores["raw"]["composite"]},
        "control": gglib_scores(Arm("control", -2.5, 500), seeds[:1]),
        "raw_replicate": gglib_scores(raw, [(seed + 2654435769) % 2**32 for seed in seeds]),
        "tasks": [
            {"task_id": task[0], "category": KINDS[task[1]][0]}
            | {arm.label: [gglib_run(arm, task, seed) for seed in seeds] for arm in (raw, piped)}
            for task in TASKS
        ],
    }
    return {"simulated": True, "gglib_version": None, "hardware": None, "report": report}


def documents() -> dict[str, Json]:
    arms = [
        (Arm("sim-heron-70b", 3.8, 620), 5),
        (Arm("sim-finch-8b", 0.9, 210, cold_starts=0.12), 5),
        (Arm("sim-finch-8b-q4", 1.0, 150), 3),
        (Arm("sim-kestrel-api", 1.5, 480, lost=0.1, retried=0.15), 3),
        (Arm("sim-osprey-13b", 1, 300, lost=1), 2),
    ]
    found = {}
    for number, (arm, seeds) in enumerate(arms):
        for seed in range(1, seeds + 1):
            name, content = record(arm, seed, START + timedelta(days=14, hours=8 + number, minutes=4 * seed))
            found[f"models/{name}"] = content
    for night in range(16):
        arm = Arm("sim-nightly", 2.4, 300 + 90 * (night >= 12), lost=night == 8, skips_lookup=night >= 12)
        if night < 3:
            arm = Arm("sim-nightly", 1.4, 300, temperature=0.7)
        name, content = record(arm, 100 + night, START + timedelta(days=night))
        found[f"nightly/{name}"] = content
    return found | {"gglib/agentic-eval-sim-wren-4b.json": gglib_report()}


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "results_sample" / "simulated"
    for path, document in documents().items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(json.dumps(document, separators=(",", ":")), encoding="utf-8")
