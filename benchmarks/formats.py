"""Every format at two sizes, as one long run and as many short ones, grown from the tests' samples."""

import random
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks import records
from benchmarks.processes import run
from benchmarks.table import Row
from benchmarks.workloads import Bench

sys.path.append(str(Path(__file__).parents[1] / "tests"))
samples: Any = import_module("format_samples")
Trials = list[tuple[int, bool, float]]
"""A run's tasks, whether each passed, and its seconds."""
Documents = dict[str, Any]
_SHORT_RUN = 20


def _eval_core(run: int, trials: Trials) -> Documents:
    return dict([records.later(run, cases=len(trials))])


def _inspect(run: int, trials: Trials) -> Any:
    rows = [
        samples.inspect_sample(task + 1, "C" if passed else "I", total_time=s) for task, passed, s in trials
    ]
    return samples.inspect_log(rows, task_id=f"Tk{run}", created=samples.at(run))


def _gglib(run: int, trials: Trials) -> Documents:
    results = [
        {
            "task_id": f"t{task // 2}",
            "category": "single_call",
            "passed": passed,
            "tool_match_score": float(passed),
        }
        | {
            "loop_detected": False,
            "stagnation_detected": False,
            "iterations": 1,
            "latency_ms": round(s * 1000),
        }
        for task, passed, s in trials
    ]
    pairs = zip(results[::2], results[1::2], strict=True)
    tasks = [{"task_id": raw["task_id"], "raw": [raw], "gglib": [piped]} for raw, piped in pairs]
    scores = dict.fromkeys(("tool_accuracy", "task_completion", "composite"), 0.7)
    model = {"model_name": "sim", "param_count_b": 4, "ctx_size": 8192, "seeds": [run]}
    return {"report.json": model | {"raw": scores, "gglib": scores, "delta": {}, "tasks": tasks}}


def _promptfoo(run: int, trials: Trials) -> Documents:
    rows = [
        samples.promptfoo_row(task, passed, id=f"{run}-{task}", latencyMs=round(s * 1000))
        for task, passed, s in trials
    ]
    return {
        "output.json": samples.promptfoo_output(rows, timestamp=samples.at(run)) | {"evalId": f"eval-{run}"}
    }


def _harbor(run: int, trials: Trials) -> Documents:
    files = {"result.json": samples.harbor_job(n_total_trials=len(trials))}
    for task, passed, _ in trials:
        name = f"t{task}__{run:07}"
        files[f"{name}/result.json"] = samples.harbor_trial(name, float(passed))
        files[f"{name}/agent/trajectory.json"] = samples.harbor_trajectory()
    return files


def _terminal_bench(run: int, trials: Trials) -> Documents:
    rows = [
        samples.terminal_bench_row(f"t{task}", passed, id=f"{run}-{task}", agent_ended_at=samples.at(10 + s))
        for task, passed, s in trials
    ]
    return {"results.json": samples.terminal_bench_results(rows)}


def _tau_bench(run: int, trials: Trials) -> Documents:
    return {"small.json": [samples.tau_row(task, float(passed), trial=run) for task, passed, _ in trials]}


def _tau2(run: int, trials: Trials) -> Documents:
    rows = [
        samples.tau2_simulation(str(task), float(passed), id=f"{run}-{task}", duration=s)
        for task, passed, s in trials
    ]
    return {"results.json": samples.tau2_results(rows)}


def _vllm(run: int, trials: Trials) -> Documents:
    lists = {
        key: value[:1] * len(trials)
        for key, value in samples.vllm_result().items()
        if isinstance(value, list)
    }
    own = {"ttfts": [s for *_, s in trials], "num_prompts": len(trials), "completed": len(trials)}
    return {"serving.json": samples.vllm_result(**lists | own)}


def _llmperf(run: int, trials: Trials) -> Documents:
    return {
        "small_individual_responses.json": [samples.llmperf_row(s, s + 2) for *_, s in trials],
        "small_summary.json": samples.llmperf_summary(results_num_requests_started=len(trials)),
    }


def _table(trials: Trials) -> pd.DataFrame:
    return pd.DataFrame(
        [("sim", f"t{task}", *rest) for task, *rest in trials],
        columns=["model", "task", "passed", "latency_s"],
    )


FORMATS: dict[str, Callable[[int, Trials], Documents]] = {
    "eval-core": _eval_core,
    "gglib": _gglib,
    "inspect-eval": lambda *run: {"log.eval": samples.zipped(samples.inspect_members(_inspect(*run)))},
    "inspect-json": lambda *run: {"log.json": _inspect(*run)},
    "promptfoo": _promptfoo,
    "harbor": _harbor,
    "terminal-bench": _terminal_bench,
    "tau-bench": _tau_bench,
    "tau2": _tau2,
    "vllm": _vllm,
    "llmperf": _llmperf,
    "csv": lambda _, trials: {"trials.csv": _table(trials).to_csv(index=False).encode()},
    "jsonl": lambda _, trials: {"trials.jsonl": samples.lines(_table(trials).to_dict("records"))},
    "parquet": lambda _, trials: {"trials.parquet": _table(trials).to_parquet()},
}


def files(name: str, runs: int, trials: int) -> records.Files:
    for number in range(runs):
        rng = random.Random(number)
        drawn = [(task, rng.random() < 0.7, round(rng.lognormvariate(0, 0.5), 3)) for task in range(trials)]
        for path, content in FORMATS[name](number, drawn).items():
            yield f"run-{number:04}/{path}", samples.encode(content)


def scaling(bench: Bench, name: str) -> Iterator[Row]:
    small = bench.workload(f"{name}-1x2", files(name, 1, 2))
    base = bench.size(2_000)
    for shape, short in {"one run": None, f"runs of {_SHORT_RUN}": _SHORT_RUN}.items():
        taken: dict[int, list[float]] = {base: [], 10 * base: []}
        for _ in range(bench.repeats):
            for trials, times in taken.items():
                runs, each = (trials // short, short) if short else (1, trials)
                folder = bench.workload(f"{name}-{runs}x{each}", files(name, runs, each))
                command = [sys.executable, "-m", "benchmarks.timed_load", str(small), str(folder)]
                seconds, loaded = run(command, bench.fresh()).output.split()
                if int(loaded) != trials:
                    raise RuntimeError(f"{folder} gave {int(loaded):,} trials of {trials:,}")
                times.append(float(seconds))
        work = f"`load` and `score_arms`, {name}, {10 * base:,} trials in {shape}"
        yield Row(work, "s", taken[10 * base], taken[base], "a tenth of them", most_ratio=12)
