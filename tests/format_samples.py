"""Builders of small, simulated result files in the formats of other harnesses."""

import io
import json
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import evalcore
from builders import lost, outcome, record
from evalcore.analysis.frames import records
from evalcore.schema import GENERATED
from evalcore.store.detail import read_detail

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

ZSTANDARD = 93


def at(seconds, zone=UTC):
    """A timestamp this long after the moment at which every sample starts."""
    return (datetime(2026, 3, 1, 12, tzinfo=zone) + timedelta(seconds=seconds)).isoformat()


def encode(value):
    return value if isinstance(value, bytes) else json.dumps(value, separators=(",", ":")).encode()


def lines(rows):
    return b"".join(encode(row) + b"\n" for row in rows)


def load(folder, files):
    """Write the files, each bytes or a JSON value, and load the folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(encode(content))
    return evalcore.load(folder)


def column(results, name):
    return [row[name] for row in records(results.trials[[name]])]


def arms(results, **options):
    return {row["arm"]: row for row in records(evalcore.score_arms(results, **options))}


def only_arm(results, **options):
    assert results.problems == []
    (arm,) = arms(results, **options).values()
    return arm


def detail(results, row=0):
    found = read_detail(results, results.trials.iloc[row], raw=True)
    return replace(found, expectations=[tuple(pair) for pair in found.expectations])


def notes(results):
    return {title: text for listed in results.runs["notes"] for title, text, _ in json.loads(listed)}


def everything(results):
    """All the text that a screen or an export could show."""
    details = [detail(results, row) for row in range(len(results.trials))]
    return results.runs.to_csv() + results.trials.to_csv() + repr(details)


def inspect_sample(id_=1, value="C", *, epoch=1, model="acme/small", **fields):
    call = {"id": "c1", "function": "add", "arguments": {"x": 2, "y": 3}}
    return {
        "id": id_,
        "epoch": epoch,
        "input": "2+3?",
        "target": "5",
        "messages": [
            {"role": "user", "content": "2+3?"},
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "content": "5", "tool_call_id": "c1"},
            {"role": "assistant", "content": [{"type": "text", "text": "attachment://a1"}]},
        ],
        "scores": {"match": {"value": value}},
        "events": [
            {"timestamp": at(0.25), "working_start": 0.0, "event": "sample_init"},
            {"timestamp": at(0.5), "working_start": 0.2, "event": "model"},
            {"timestamp": at(1.5), "working_start": 1.2, "event": "tool"},
            {"timestamp": at(1.75), "working_start": 1.4, "event": "tool"},
        ],
        "model_usage": {model: {"input_tokens": 40, "output_tokens": 9}},
        "started_at": at(0),
        "total_time": 2.0,
        "attachments": {"a1": "It is 5."},
    } | fields


def inspect_log(samples, *, status="success", results=None, **spec):
    return {
        "version": 2,
        "status": status,
        "eval": {
            "task": "sums",
            "task_id": "Tk1",
            "model": "acme/small",
            "created": at(0),
            "dataset": {"sample_ids": list(dict.fromkeys(sample["id"] for sample in samples))},
            "scorers": [{"name": "match"}],
        }
        | spec,
        "plan": {"steps": [{"solver": "use_tools", "params": {}}, {"solver": "generate", "params": {}}]},
        "results": results,
        "stats": {},
        "samples": samples,
    }


def inspect_summary(sample):
    row = {k: v for k, v in sample.items() if k not in ("messages", "events", "attachments", "error_retries")}
    plain = {
        key: sample[key][part] for key, part in (("error", "message"), ("limit", "type")) if key in sample
    }
    return (
        row
        | plain
        | {"message_count": len(sample["messages"]), "retries": len(sample.get("error_retries", []))}
    )


def inspect_members(log):
    """The members of a finished `.eval` file."""
    header = {key: value for key, value in log.items() if key != "samples"}
    return {
        "_journal/start.json": {key: header[key] for key in ("version", "eval", "plan")},
        **{f"samples/{s['id']}_epoch_{s['epoch']}.json": s for s in log["samples"]},
        "summaries.json": [inspect_summary(sample) for sample in log["samples"]],
        "header.json": header,
    }


def zipped(members, method=ZSTANDARD):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), encode(content), method)
    return buffer.getvalue()


def promptfoo_row(test=0, success=True, *, index=None, column=0, provider="acme", **fields):
    assertion = {"type": "equals", "value": str(test + 1)}
    index = test if index is None else index
    return {
        "id": f"row-{column}-{index}",
        "promptIdx": column,
        "testIdx": index,
        "provider": {"id": provider, "label": ""},
        "prompt": {"raw": f"{test}+1?", "label": "{{n}}+1?"},
        "vars": {"n": test},
        "testCase": {"vars": {"n": test}, "assert": [assertion]},
        "response": {"output": str(test + success), "tokenUsage": {"prompt": 7, "completion": 2}},
        "success": success,
        "score": int(success),
        "failureReason": 0 if success else 1,
        "error": None if success else "Expected another output",
        "latencyMs": 100 + index,
        "gradingResult": {"pass": success, "componentResults": [{"pass": success, "assertion": assertion}]},
    } | fields


def promptfoo_output(rows, *, timestamp=None, **config):
    passes = sum(row["success"] is True for row in rows)
    stats = {"successes": passes, "failures": len(rows) - passes}
    summary = {"version": 3, "timestamp": timestamp or at(0), "results": rows, "stats": stats}
    return {"evalId": "eval-1", "results": summary, "config": {"description": "sums"} | config}


def vllm_result(**fields):
    return {
        "date": "20260301-120000",
        "backend": "openai",
        "model_id": "acme/small",
        "num_prompts": 2,
        "request_rate": "inf",
        "duration": 3.5,
        "completed": 2,
        "total_input_tokens": 20,
        "total_output_tokens": 6,
        "input_lens": [10, 10],
        "output_lens": [3, 3],
        "ttfts": [0.25, 0.75],
        "itls": [[0.125, 0.125], [0.25, 0.25]],
        "generated_texts": ["a b c", "d e f"],
        "errors": ["", ""],
        "mean_ttft_ms": 500.0,
        "median_ttft_ms": 500.0,
    } | fields


def llmperf_row(ttft=0.5, end=2.0, code=None):
    return {
        "error_code": code,
        "error_msg": "",
        "ttft_s": ttft,
        "end_to_end_latency_s": end,
        "number_input_tokens": 550,
        "number_output_tokens": 150 if end else 1,
    }


def llmperf_summary(**fields):
    return {
        "model": "acme/small",
        "num_concurrent_requests": 5,
        "timestamp": 1772366400,
        "results_num_requests_started": 2,
        "results_number_errors": 0,
        "results_ttft_s_mean": 0.5,
        "results_ttft_s_quantiles_p50": 0.5,
    } | fields


def harbor_trial(name="sort__aaaaaaa", reward=1.0, exception=None, **fields):
    failure = {"exception_type": exception, "exception_message": "it went wrong"}
    return {
        "id": f"id-{name}",
        "task_name": name.split("__")[0],
        "trial_name": name,
        "source": "shell-tasks",
        "config": {"agent": {"kwargs": {}}, "timeout_multiplier": 1.0},
        "agent_info": {"name": "coder", "version": "1", "model_info": {"name": "small"}},
        "agent_result": {"n_input_tokens": 900, "n_output_tokens": 80, "cost_usd": 0.25},
        "verifier_result": None if reward is None else {"rewards": {"reward": reward}},
        "exception_info": failure if exception else None,
        "started_at": at(0),
        "finished_at": at(60),
        "agent_execution": {"started_at": at(10), "finished_at": at(40)},
    } | fields


def harbor_job(**fields):
    scores = {"n_trials": 1, "n_errors": 0, "metrics": [{"mean": 1.0}]}
    evals = {"coder__small__shell-tasks": scores}
    return {"n_total_trials": 1, "finished_at": at(60, None), "stats": {"evals": evals}} | fields


def harbor_trajectory():
    call = {"tool_call_id": "c1", "function_name": "bash", "arguments": {"cmd": "sort"}}
    seen = {"results": [{"source_call_id": "c1", "content": "ok"}]}
    steps = [
        {"source": "user", "message": "Sort the file."},
        {
            "source": "agent",
            "message": "Sorting.",
            "timestamp": at(13),
            "tool_calls": [call],
            "observation": seen,
        },
    ]
    return {"schema_version": "ATIF-v1.2", "steps": steps}


def terminal_bench_row(task="sort.hard", resolved=True, mode="unset", *, attempt="1-of-1", **fields):
    return {
        "id": f"id-{task}-{attempt}",
        "task_id": task,
        "trial_name": f"{task}.{attempt}.run",
        "instruction": "Sort the file.",
        "is_resolved": resolved,
        "failure_mode": mode,
        "parser_results": {"test_exists": "passed", "test_order": "passed" if resolved else "failed"},
        "total_input_tokens": 900,
        "total_output_tokens": 80,
        "trial_started_at": at(0),
        "agent_started_at": at(10),
        "agent_ended_at": at(40),
    } | fields


def terminal_bench_results(rows):
    resolved = sum(row["is_resolved"] is True for row in rows)
    counts = {"n_resolved": resolved, "n_unresolved": len(rows) - resolved}
    return {"results": rows, **counts, "accuracy": resolved / max(len(rows), 1), "pass_at_k": {}}


def tau_row(task=0, reward=1.0, *, trial=0, domain="Airline", **fields):
    return {
        "task_id": task,
        "trial": trial,
        "reward": reward,
        "info": {"task": {"instruction": "Move a flight."}, "reward_info": {"info": {"r_actions": reward}}},
        "traj": [
            {"role": "system", "content": f"# {domain} Agent Policy\nBe kind."},
            {"role": "assistant", "content": "Done."},
        ],
    } | fields


def tau2_simulation(task="0", reward=1.0, reason="user_stop", **fields):
    def turn(role, second, tokens, **more):
        usage = {"prompt_tokens": 10 * tokens, "completion_tokens": tokens} if tokens else None
        return {"role": role, "timestamp": at(second, None), "usage": usage} | more

    return {
        "id": f"sim-{task}",
        "task_id": task,
        "trial": 0,
        "seed": 7,
        "start_time": at(0, None),
        "duration": 9.0,
        "termination_reason": reason,
        "agent_cost": 0.5,
        "reward_info": None if reward is None else {"reward": reward, "reward_breakdown": {"DB": reward}},
        "messages": [
            turn("assistant", 0, 0, content="Hello."),
            turn("user", 2, 50, tool_calls=[{"id": "u1", "name": "restart", "arguments": {}}]),
            turn("assistant", 4, 3, tool_calls=[{"id": "c1", "name": "find", "arguments": {"id": 1}}]),
            turn("tool", 5, 0, id="c1", content="found"),
            turn("assistant", 6, 4, content="Done."),
        ],
    } | fields


def tau2_results(simulations, *, tasks=None, **llm_args):
    tasks = tasks or list(dict.fromkeys(simulation["task_id"] for simulation in simulations))
    return {
        "timestamp": at(0, None),
        "info": {
            "num_trials": 1,
            "agent_info": {"implementation": "llm_agent", "llm": "acme/small", "llm_args": llm_args},
            "user_info": {"implementation": "user_simulator", "llm": "acme/large"},
            "environment_info": {"domain_name": "airline"},
        },
        "tasks": [{"id": task, "user_scenario": {"instructions": "Move a flight."}} for task in tasks],
        "simulations": simulations,
    }


def gglib_result(task="a", score=1.0, *, generation=5, **fields):
    result = {
        "task_id": task,
        "category": "single_call",
        "tool_match_score": score,
        "passed": score == 1,
        "loop_detected": False,
        "stagnation_detected": False,
        "iterations": 1,
        "latency_ms": 2000,
        "completion_tokens": 50,
        "detail": None,
    }
    generated = dict(zip(GENERATED, (30, 10, 2, 1, 0), strict=True))
    added = {
        2: {"time_to_first_tool_call_ms": 400},
        3: {"unmeasured": None},
        5: {"transport_retries": 0, "generated": generated},
    }
    return result | {k: v for since in added if generation >= since for k, v in added[since].items()} | fields


def gglib_scores(composite=0.5, **fields):
    return {"tool_accuracy": composite, "task_completion": composite, "composite": composite} | fields


def gglib_report(raw=(0.5, 0.0), treated=(1.0, 0.5), *, generation=5, seeds=(11, 22), **fields):
    """One task for each score, or for each result given whole; the same under every seed."""

    def runs(task, given):
        result = gglib_result(task, given, generation=generation) if isinstance(given, float) else given
        return result if generation < 3 else [dict(result) for _ in seeds or [None]]

    tasks = [
        {"task_id": task, "category": "single_call", "raw": runs(task, a), "gglib": runs(task, b)}
        for task, a, b in zip("abcdefghij", raw, treated, strict=False)
    ]
    return (
        {"model_name": "wren", "quantization": "Q8_0", "param_count_b": 4.0, "ctx_size": 8192}
        | {
            "raw": gglib_scores(0.25),
            "gglib": gglib_scores(0.75),
            "delta": {"composite": 0.5},
            "tasks": tasks,
        }
        | ({"seeds": list(seeds)} if generation >= 3 else {})
        | fields
    )


def gglib_envelope(report):
    return {
        "gglib_version": "0.33.0",
        "hardware": {"modelsDirectory": {"path": "/home/ada"}},
        "report": report,
    }


def gglib_proxy():
    tasks = [{"task_id": "p", "raw_auto": [gglib_result("p", 0.0)], "proxy": [gglib_result("p")]}]
    about = {"settings": {"tool_call_repair": True}, "defects": {"requests": 3}}
    return {"raw_auto": gglib_scores(0.0), "proxy": gglib_scores(1.0), "tasks": tasks} | about


def gglib_candidate(kind="user_grid", scores=(1.0, 0.5), *, temperature=0.2, **fields):
    return {
        "config": {"temperature": temperature, "topP": None},
        "source": {"kind": kind},
        "task_results": [
            gglib_result(task, score) for task, score in zip("abcdefghij", scores, strict=False)
        ],
        "composite_score": sum(scores) / len(scores),
        "tg_tps": 25.0,
        "pruned": False,
    } | fields


def all_samples():
    """`samples`, with eval-core and gglib files, summaries without trials, and tables."""
    call = {"role": "assistant", "tool_calls": [{"function": {"name": "add", "arguments": '{"x":2}'}}]}
    talk = [{"role": "user", "content": "2+3?"}, call]
    extras = {"seed": 3, "category": "sums", "time_to_first_token_ms": 40.5, "generated": {"llm_calls": 2}}
    run = [
        outcome("a", transcript=talk, tool_calls=['add({"x":2})'], **extras),
        outcome("b", False),
        lost("c"),
    ]
    totals = {"runs": 4, "seeds": 2, "unmeasured_runs": 1, "loop_eligible": 2, "total_completion_tokens": 90}
    checked = {"control": gglib_scores(0.1, **totals), "raw_replicates": [gglib_scores(0.3)]}
    rows = [
        {"model": model, "task": task, "passed": task == "a", "latency_ms": 120.5, "completion_tokens": 7}
        for model in ("x", "y")
        for task in "ab"
    ]
    brief = {k: v for k, v in vllm_result(model_id="acme/brief").items() if not isinstance(v, list)}
    files = {
        "eval-core/run.json": record("finch", run),
        "gglib/report.json": gglib_envelope(gglib_report(proxy=gglib_proxy(), **checked)),
        "gglib/history.json": {"reports": [gglib_report(generation=1, model_name="old")]},
        "gglib/tune.json": {"results": [gglib_candidate(), gglib_candidate("incumbent", (0.5, 0.5))]},
        "vllm/brief.json": brief,
        "llmperf/alone_summary.json": llmperf_summary(),
        "tables/list.json": rows,
        "tables/lines.jsonl": lines(row | {"model": row["model"] + "2"} for row in rows),
        "tables/sheet.csv": b"model,task,passed,latency_ms,date\nz,a,true,12.5,2026-03-01\nz,b,false,40,2026-03-01\n",
    }
    return samples() | {name: encode(content) for name, content in files.items()}


def samples():
    """One small valid file, or set of files, for each format, by relative path. None repeats another."""
    pair = [inspect_sample(1, "C"), inspect_sample(2, "I")]
    files = {
        "inspect/log.json": inspect_log(pair),
        "inspect/log.eval": zipped(inspect_members(inspect_log(pair, task_id="Tk2", created=at(600)))),
        "promptfoo/output.json": promptfoo_output([promptfoo_row(0), promptfoo_row(1, False)]),
        "promptfoo/rows.jsonl": lines(promptfoo_row(test, column=1, provider="other") for test in (0, 1)),
        "vllm/h100.json": vllm_result(),
        "llmperf/small_individual_responses.json": [llmperf_row(), llmperf_row(0, 0, 429)],
        "llmperf/small_summary.json": llmperf_summary(results_number_errors=1),
        "harbor/job/result.json": harbor_job(),
        "harbor/job/sort__aaaaaaa/result.json": harbor_trial(),
        "harbor/job/sort__aaaaaaa/agent/trajectory.json": harbor_trajectory(),
        "terminal-bench/coder.json": terminal_bench_results(
            [terminal_bench_row(), terminal_bench_row("zip", False)]
        ),
        "tau-bench/small.json": [tau_row(0), tau_row(1, 0.0)],
        "tau2/results.json": tau2_results([tau2_simulation("0"), tau2_simulation("1", 0.0)]),
    }
    return {name: encode(content) for name, content in files.items()}
