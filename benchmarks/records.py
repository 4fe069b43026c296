"""Seeded, simulated eval-core records of a tool-calling agent."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic_core import to_json

Json = dict[str, Any]
Files = Iterator[tuple[str, bytes]]
CASES = 60
_PROMPT = "You are a simulated shop's assistant. Use the tools, and answer in one sentence."
_TOOLS = ("get_order", "search_help", "check_stock", "refund_order", "send_email")
_START = datetime(2025, 1, 1, tzinfo=UTC)


def year(runs: int, *, models: int = 12, cases: int = CASES, seeds: int = 1) -> Files:
    """Runs spread evenly over a year, the models taking turns. Sixty cases make about 140 KB."""
    for run in range(runs):
        when = _START + timedelta(days=365 * run / runs)
        yield record(f"sim-{run % models:02}", when, 0.4 + 0.5 * (run % models) / models, cases, seeds)


def later(number: int, model: str = "sim-00", cases: int = CASES) -> tuple[str, bytes]:
    """One more run, after the year."""
    return record(model, _START + timedelta(days=366, minutes=number), 0.4, cases, 1)


def record(model: str, when: datetime, skill: float, cases: int, seeds: int) -> tuple[str, bytes]:
    stamp = f"{when:%Y%m%d-%H%M%S}"
    rng = random.Random(f"{model} {stamp}")
    drawn = [rng.randrange(2**31) for _ in range(seeds)]
    outcomes = [_outcome(case, seed, skill, rng) for seed in drawn for case in range(cases)]
    document = {
        "format_version": 1,
        "simulated": True,
        "model": model,
        "timestamp": when.isoformat(timespec="seconds"),
        "timestamp_display": f"{when:%Y-%m-%d %H:%M:%S}",
        "timestamp_file": stamp,
        "backend": "local",
        "cases_dir": "shop",
        "system_prompt": _PROMPT,
        "report": {"outcomes": outcomes, "temperature": 0.7, "backend": "local", "system_prompt": _PROMPT},
    }
    return f"{model}_{stamp}.json", to_json(document, indent=2)


def _outcome(case: int, seed: int, skill: float, rng: random.Random) -> Json:
    order, tools = 1000 + case, [_TOOLS[(case + step) % len(_TOOLS)] for step in range(1 + (case % 4 > 0))]
    labels = [f"CalledToolsInOrder({' -> '.join(tools)})", f'FinalTextContains("{order}")']
    transcript: list[Json] = [{"role": "user", "content": f"Order {order} has not arrived. Where is it?"}]
    outcome = {"name": f"order-{case:04}", "category": tools[0], "seed": seed, "transcript": transcript}
    if rng.random() < 0.03:
        error = "connection timed out after 120 s"
        return outcome | {
            "passed": False,
            "predicates": [[label, False] for label in labels],
            "latency": {"secs": 120, "nanos": 0},
            "tokens": None,
            "tool_calls": [],
            "final_text": None,
            "error": error,
            "unmeasured": error,
            "transport_retries": 2,
        }
    passed = rng.random() < skill + (case % 11 - 5) / 15
    called = tools if passed else [rng.choice(_TOOLS), *tools[1:]]
    arguments = f'{{"order":{order},"request":"{rng.getrandbits(32):08x}"}}'
    for tool in called:
        call = {"id": f"call_{rng.getrandbits(48):012x}", "function": {"name": tool, "arguments": arguments}}
        found = f'{{"order":{order},"status":"shipped","days":{rng.randrange(9)}}}'
        transcript.append({"role": "assistant", "content": None, "tool_calls": [call]})
        transcript.append({"role": "tool", "tool_call_id": call["id"], "content": found})
    answer = (
        f"Order {order} arrives in {rng.randrange(9)} days." if passed else "I could not find that order."
    )
    transcript.append({"role": "assistant", "content": answer})
    first_token = 500 * skill * rng.lognormvariate(0, 0.3) + 14_000 * (rng.random() < 0.005)
    tokens = round(70 * len(called) * rng.lognormvariate(0, 0.3))
    secs, nanos = divmod(round((first_token + 25 * tokens) * 1e6), 10**9)
    return outcome | {
        "passed": passed,
        "predicates": [[labels[0], called == tools], [labels[1], passed]],
        "latency": {"secs": secs, "nanos": nanos},
        "tokens": tokens,
        "tool_calls": [f"{tool}({arguments})" for tool in called],
        "final_text": answer,
        "error": None,
        "unmeasured": None,
        "transport_retries": int(rng.random() < 0.01),
        "time_to_first_token_ms": round(first_token, 1),
        "time_to_first_tool_call_ms": round(first_token + 8 * tokens, 1),
        "tool_match_score": len(set(called) & set(tools)) / len(tools),
        "iterations": len(called),
        "loop_detected": not passed and len(set(called)) < len(called),
        "stagnation_detected": False,
        "generated": {"reasoning_chars": 0, "answer_chars": len(answer), "llm_calls": len(called) + 1},
    }
