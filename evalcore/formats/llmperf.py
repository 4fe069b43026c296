"""llmperf results: a list of requests, and the summary that is written beside it."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Required

from typing_extensions import TypedDict

from evalcore.formats import common, paths
from evalcore.formats.common import Figure, Seconds
from evalcore.formats.source import BROKEN, NotAResult, Source, adapter
from evalcore.schema import Count, Detail, Note, Run, Trial

NAME = "llmperf"

_ROWS, _SUMMARY = "_individual_responses", "_summary"
_TOO_SHORT = -100
_SETTINGS = (
    *("model", "framework", "num_concurrent_requests"),
    *("mean_input_tokens", "stddev_input_tokens", "mean_output_tokens", "stddev_output_tokens"),
)


class Request(TypedDict, total=False):
    error_code: Required[int | str | None]
    error_msg: str | None
    ttft_s: Required[Seconds | None]
    end_to_end_latency_s: Required[Seconds | None]
    number_input_tokens: Count | None
    number_output_tokens: Count | None


class Summary(TypedDict, total=False):
    model: Required[str]
    timestamp: datetime | None
    results_num_requests_started: Required[Count]
    results_number_errors: Count | None
    results_error_code_frequency: Any
    results_ttft_s_mean: Seconds | None
    results_ttft_s_quantiles_p50: Seconds | None
    results_ttft_s_quantiles_p95: Seconds | None
    results_end_to_end_latency_s_mean: Seconds | None
    results_end_to_end_latency_s_quantiles_p50: Seconds | None
    results_mean_output_throughput_token_per_s: Figure | None


def read(source: Source) -> list[Run] | None:
    if source.has("model", "results_num_requests_started"):
        summary = adapter(Summary).validate_python(source.json)
        if source.beside(_partner(source.path, (_SUMMARY, _ROWS), ("summary", "individual"))):
            raise NotAResult("an llmperf summary, which is shown with the requests beside it")
        return [_run(source, [], summary, source.json)]
    if not source.rows_have("ttft_s", "end_to_end_latency_s", "error_code"):
        return None
    trials = [_trial(request) for request in adapter(list[Request]).validate_python(source.json)]
    summary_of_rows, document = _summary(source)
    # Two runs in which nothing answered can be alike to the byte.
    timed = any(trial["wall_ms"] for trial in trials)
    common.mark_copies(trials, trials, None if timed else (source.path.name, document.get("timestamp")))
    return [_run(source, trials, summary_of_rows, document)]


def _partner(path: Path, endings: tuple[str, str], folders: tuple[str, str]) -> Path:
    """Where the other file of the pair would be: under another ending, in another folder, or both."""
    name = paths.stem(path)
    other = (
        path.name.replace(name, name.removesuffix(endings[0]) + endings[1])
        if name.endswith(endings[0])
        else ""
    )
    if path.parent.name == folders[0]:
        return path.parent.with_name(folders[1]) / (other or path.name)
    return path.with_name(other or name + endings[1] + path.suffix)


def _summary(source: Source) -> tuple[Summary | None, dict[str, Any]]:
    """A broken summary is a problem of its own, and takes nothing from the requests."""
    if beside := source.beside(_partner(source.path, (_ROWS, _SUMMARY), ("individual", "summary"))):
        with suppress(*BROKEN):
            return adapter(Summary).validate_python(beside.json), beside.json
    return None, {}


def _trial(request: Request) -> Trial:
    code, ttft = request["error_code"], request["ttft_s"]
    trial = Trial(
        time_to_first_token_ms=common.millis(ttft or None),
        wall_ms=common.millis(request["end_to_end_latency_s"] or None),
        prompt_tokens=request.get("number_input_tokens"),
        completion_tokens=request.get("number_output_tokens"),
    )
    if code is not None:
        trial["error"] = f"{code}: {request.get('error_msg') or 'no message'}"
        trial["uncounted"] = True
        if code != _TOO_SHORT:
            trial["unmeasured"] = "interrupted" if ttft else "never reached"
    elif not ttft and not trial["wall_ms"]:
        trial["unmeasured"], trial["inferred"] = "never reached", True
        trial["error"] = "No time and no error were recorded."
    return trial


def _run(source: Source, trials: list[Trial], summary: Summary | None, document: dict[str, Any]) -> Run:
    name = re.sub(f"({_ROWS}|{_SUMMARY})$", "", paths.stem(source.path))
    notes = []
    if short := sum(bool(trial.get("uncounted")) and not trial.get("unmeasured") for trial in trials):
        text = f"llmperf leaves out {short} replies for being too short. Their times are real and count here."
        notes.append(Note("llmperf's figure", text))
    if not trials:
        notes.append(Note("Summary only", "The file with the individual requests is not beside it."))
    return Run(
        label=paths.arm_name(source.path, name),
        trials=trials,
        suite=NAME,
        config={key: document.get(key) for key in _SETTINGS} | paths.place(source.path.parent),
        facts={"model": document.get("model")},
        started=summary.get("timestamp") if summary else None,
        reported=_reported(summary, alone=not trials) if summary else {},
        notes=notes,
        named_by_path=True,
    )


def _reported(summary: Summary, *, alone: bool) -> dict[str, float | None]:
    errors = summary.get("results_number_errors") or 0
    short = re.search(
        rf"{_TOO_SHORT}(?:\.0)?'?: (\d{{1,9}})", str(summary.get("results_error_code_frequency"))
    )
    return {
        "runs": summary["results_num_requests_started"],
        "unmeasured_runs": max(errors - int(short[1]), 0) if short and alone else errors,
        "mean_time_to_first_token_ms": common.millis(summary.get("results_ttft_s_mean")),
        "median_time_to_first_token_ms": common.millis(summary.get("results_ttft_s_quantiles_p50")),
        "mean_wall_ms": common.millis(summary.get("results_end_to_end_latency_s_mean")),
        "median_wall_ms": common.millis(summary.get("results_end_to_end_latency_s_quantiles_p50")),
        "p95 time to first token (ms)": common.millis(summary.get("results_ttft_s_quantiles_p95")),
        "output tokens per second": summary.get("results_mean_output_throughput_token_per_s"),
    }


def detail(source: Source, item: int) -> Detail:
    request = source.json[item]
    return Detail(
        output=common.as_text(request.get("GEN_TEXT")), error=request.get("error_msg") or None, raw=request
    )
