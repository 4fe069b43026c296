"""`vllm bench serve` results: requests with times, and no tasks or scores."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from statistics import fmean
from typing import Any, Required

from typing_extensions import TypedDict

from evalcore.formats import common, paths
from evalcore.formats.common import Figure, Seconds
from evalcore.formats.source import NotAResult, Source, Unreadable, adapter
from evalcore.schema import Count, Detail, Millis, Note, Run, Trial

NAME = "vLLM"

_MARKS = {"model_id", "num_prompts", "completed", "duration"}
_LOAD = ("num_prompts", "request_rate", "burstiness", "max_concurrency", "best_of")
_DATE = "%Y%m%d-%H%M%S"


class Benchmark(TypedDict, total=False):
    model_id: Required[str]
    num_prompts: Required[Count]
    completed: Required[Count]
    duration: Required[Seconds]
    date: str | None
    total_input_tokens: Figure | None
    total_output_tokens: Figure | None
    request_throughput: Figure | None
    output_throughput: Figure | None
    mean_ttft_ms: Millis | None
    median_ttft_ms: Millis | None
    p99_ttft_ms: Millis | None
    mean_e2el_ms: Millis | None
    median_e2el_ms: Millis | None
    ttfts: list[Seconds | None]
    itls: list[list[Seconds]]
    input_lens: list[Count | None]
    output_lens: list[Count | None]
    errors: list[str | None]


def read(source: Source) -> list[Run] | None:
    if source.rows_have("benchmark", "model", "metric"):
        raise NotAResult("a vLLM summary for PyTorch's benchmark database")
    documents = _documents(source)
    if not documents or not isinstance(documents[0], dict) or len(_MARKS & documents[0].keys()) < 3:
        return None
    if isinstance(source.json, dict):
        benchmarks = [adapter(Benchmark).validate_python(source.json)]
    else:
        benchmarks = adapter(list[Benchmark]).validate_python(documents)
    return [_run(source, benchmark, documents[part], part) for part, benchmark in enumerate(benchmarks)]


def _documents(source: Source) -> list[Any]:
    """`--append-result` puts one benchmark on each line."""
    return source.json if isinstance(source.json, list) else [source.json]


def _run(source: Source, benchmark: Benchmark, document: dict[str, Any], part: int) -> Run:
    trials = _trials(benchmark)
    common.mark_copies(trials, benchmark["duration"], benchmark.get("date"), benchmark.get("ttfts"))
    # Without its date, the default file name is the same for every run of one benchmark.
    name = re.sub(r"[-_]?\d{8}-\d{6}", "", paths.stem(source.path))
    metadata = {k: v for k, v in document.items() if isinstance(v, str) and k not in ("date", "tokenizer_id")}
    load = {key: "inf" if document.get(key) == float("inf") else document.get(key) for key in _LOAD}
    return Run(
        label=benchmark["model_id"] if paths.is_generic(name) else name,
        trials=trials,
        suite=NAME,
        config=metadata | load | _workload(benchmark, trials) | paths.place(source.path.parent),
        facts={"model": benchmark["model_id"], "tokenizer": document.get("tokenizer_id")},
        started=_started(benchmark),
        reported=_reported(benchmark),
        notes=list(_notes(trials)),
        named_by_path=True,
        part=part,
    )


def _trials(benchmark: Benchmark) -> list[Trial]:
    ttfts = benchmark.get("ttfts") or []
    if not ttfts:
        return []
    lists: dict[str, Any] = {k: benchmark.get(k) for k in ("itls", "input_lens", "output_lens", "errors")}
    for key, items in lists.items():
        if items is not None and len(items) != len(ttfts):
            raise Unreadable(f"{key}: has {len(items)} entries, but ttfts has {len(ttfts)}")
    columns = (items or [None] * len(ttfts) for items in lists.values())
    trials = [_trial(*request) for request in zip(ttfts, *columns, strict=True)]
    # Early clients call a stream without tokens completed; later ones do not.
    silence_counts = benchmark["completed"] > sum(not trial.get("unmeasured") for trial in trials)
    for trial in trials:
        if trial.get("unmeasured"):
            trial["uncounted"] = not (trial.get("inferred") and silence_counts)
    return trials


def _trial(
    ttft: float | None, gaps: list[float] | None, asked: int | None, answered: int | None, error: str | None
) -> Trial:
    trial = Trial(
        time_to_first_token_ms=common.millis(ttft),
        wall_ms=common.millis(ttft + sum(gaps)) if ttft and gaps is not None else None,
        prompt_tokens=asked,
        completion_tokens=answered,
    )
    if error and error.strip():
        trial["unmeasured"] = "interrupted" if ttft else "never reached"
        # The last line of a traceback names the exception.
        trial["error"] = error.strip().splitlines()[-1] if error.startswith("Traceback") else error
    elif not ttft:
        trial["unmeasured"], trial["inferred"] = "never reached", True
        trial["error"] = "No token arrived, and no error was recorded."
    return trial


def _workload(benchmark: Benchmark, trials: Sequence[Trial]) -> dict[str, float | None]:
    """Rough request sizes. The file does not name its dataset, so only these tell two workloads apart."""
    asked = [n for trial in trials if (n := trial.get("prompt_tokens"))]
    answered = [n for trial in trials if (n := trial.get("completion_tokens"))]
    sizes: dict[str, float | None] = {}
    for name, each, in_all, digits in (
        ("typical prompt tokens", asked, benchmark.get("total_input_tokens"), 2),
        ("typical output tokens", answered, benchmark.get("total_output_tokens"), 1),
    ):
        mean = fmean(each) if each else (in_all or 0) / max(benchmark["completed"], 1)
        sizes[name] = float(f"{mean:.{digits}g}") or None
    return sizes


def _started(benchmark: Benchmark) -> datetime | None:
    with suppress(ValueError):
        return datetime.strptime(benchmark.get("date") or "", _DATE)
    return None


def _reported(benchmark: Benchmark) -> dict[str, float | None]:
    requests, completed = benchmark["num_prompts"], benchmark["completed"]
    silent = not benchmark.get("ttfts") and benchmark.get("mean_ttft_ms") == 0
    return {
        "runs": requests,
        "unmeasured_runs": requests if silent else max(requests - completed, 0),
        "mean_time_to_first_token_ms": benchmark.get("mean_ttft_ms"),
        "median_time_to_first_token_ms": benchmark.get("median_ttft_ms"),
        "mean_wall_ms": benchmark.get("mean_e2el_ms"),
        "median_wall_ms": benchmark.get("median_e2el_ms"),
        "completed": completed,
        "p99 time to first token (ms)": benchmark.get("p99_ttft_ms"),
        "duration (s)": benchmark["duration"],
        "requests per second": benchmark.get("request_throughput"),
        "output tokens per second": benchmark.get("output_throughput"),
    }


def _notes(trials: Sequence[Trial]) -> Iterator[Note]:
    if not trials:
        yield Note("Summary only", "The file lists no requests. Run the benchmark with --save-detailed.")
    if zeros := sum(bool(trial.get("inferred")) and not trial.get("uncounted") for trial in trials):
        text = f"vLLM calls {zeros} requests completed that produced no token, and counts their time as 0 ms."
        yield Note("vLLM's figure", text, warning=True)


def detail(source: Source, item: int) -> Detail:
    requests = [(d, n) for d in _documents(source) for n in range(len(d.get("ttfts") or ()))]
    document, n = requests[item]
    size = len(document["ttfts"])
    raw = {key: items[n] for key, items in document.items() if isinstance(items, list) and len(items) == size}
    return Detail(output=raw.get("generated_texts") or None, error=raw.get("errors") or None, raw=raw)
