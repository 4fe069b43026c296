"""eval-core `RunRecord` files, with the extra keys that evalcore's own recorder adds."""

import posixpath
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from pathlib import PureWindowsPath
from typing import Annotated, Literal, NotRequired, Required, cast

import numpy as np
from annotated_types import Interval
from pydantic import Field, GetPydanticSchema, OnErrorOmit, Strict, StrictBool, Tag
from pydantic_core import core_schema
from typing_extensions import TypedDict

from evalcore import schema
from evalcore.formats import chat
from evalcore.formats.causes import cause_of
from evalcore.formats.source import Source, Unreadable
from evalcore.schema import YEAR_MS, Cause, Detail, Int64, Run, Trial

NAME = "eval-core"
FORMAT_VERSION = 1
_SIGNS_OF_REPLY = (
    *("completion_tokens", "tool_calls", "final_text", "transcript"),
    *("time_to_first_token_ms", "time_to_first_tool_call_ms"),
)


def _whole(most: int) -> GetPydanticSchema:
    """Left to itself, pydantic reads `true` as 1. A strict integer would refuse 3.0 as well."""
    either = core_schema.union_schema(
        [
            core_schema.int_schema(strict=True, ge=0, le=most),
            core_schema.chain_schema(
                [core_schema.float_schema(strict=True, ge=0, le=most), core_schema.int_schema()]
            ),
        ],
        mode="left_to_right",
        custom_error_type="whole_number",
        custom_error_message=f"Input should be a whole number from 0 to {most:,}",
    )
    return GetPydanticSchema(lambda *_: either)


Count = Annotated[int, _whole(2**31 - 1)]
Seconds = Annotated[int, _whole(YEAR_MS // 1000 - 1)]
Millis = Annotated[schema.Millis, Strict()]
Share = Annotated[schema.Share, Strict()]


class Latency(TypedDict):
    secs: Seconds
    nanos: Count


# An error's location names the member of a union, and messages leave out names in brackets.
_Object = Annotated[Latency, Tag("[object]")]


class Generated(TypedDict, total=False):
    reasoning_chars: Count | None
    answer_chars: Count | None
    llm_calls: Count | None
    max_tool_calls_in_batch: Count | None
    system_warnings: Count | None


class Reply(TypedDict):
    role: Literal["assistant"]


class Measurements(TypedDict, total=False):
    """Keys beyond the crate's, which a harness may add to an outcome."""

    prompt_tokens: Count | None
    seed: Int64 | None
    category: str | None
    time_to_first_token_ms: Millis | None
    time_to_first_tool_call_ms: Millis | None
    transport_retries: Count | None
    tool_match_score: Share | None
    iterations: Count | None
    loop_detected: bool | None
    stagnation_detected: bool | None
    generated: Generated | None


class Outcome(Measurements, total=False):
    """Keys take the names of the trial's columns as they are validated."""

    task: Required[Annotated[str, Field(validation_alias="name")]]
    passed: Required[StrictBool]
    predicates: Required[list[tuple[str, bool]]]
    latency: Required[Annotated[_Object | tuple[Seconds, Count], Field(union_mode="left_to_right")]]
    tool_calls: Required[list[str]]
    completion_tokens: Annotated[Count | None, Field(validation_alias="tokens")]
    final_text: str | None
    error: str | None
    unmeasured: str | None
    unmeasured_cause: Cause | None


class StoredOutcome(Outcome, total=False):
    transcript: list[OnErrorOmit[Reply]]
    """Of the transcript, only a mark for each of the model's turns is kept."""


class Report(TypedDict):
    outcomes: Annotated[list[StoredOutcome], Field(fail_fast=True)]
    temperature: Annotated[float, Interval(ge=-1e38, le=1e38)] | None
    backend: str
    system_prompt: NotRequired[str]


class RunRecord(TypedDict):
    model: str
    timestamp_display: str
    timestamp_file: str
    backend: str
    cases_dir: str
    system_prompt: NotRequired[str]
    report: Report
    format_version: NotRequired[int]
    timestamp: NotRequired[datetime | None]
    batch: NotRequired[str | None]
    simulated: NotRequired[bool]


def read(source: Source) -> list[Run] | None:
    record = source.parse(RunRecord, keys=["timestamp_file", "report"]) or _damaged(source)
    if record is None:
        return None
    if record.get("format_version", 1) > FORMAT_VERSION:
        raise Unreadable(f"format_version: {record['format_version']} needs a newer evalcore")
    report, kind = record["report"], record["backend"]
    temperature = None if report["temperature"] is None else as_float32(report["temperature"])
    trials = [_trial(outcome) for outcome in report["outcomes"]]
    _tell_apart(trials)
    run = Run(
        label=record["model"],
        trials=trials,
        suite=_suite(record["cases_dir"]),
        config={
            "temperature": temperature,
            "backend": report["backend"],
            "backend kind": kind if kind != report["backend"] else None,
            "system prompt": report.get("system_prompt") or record.get("system_prompt"),
        },
        facts={
            "model": record["model"],
            "cases directory": record["cases_dir"],
            "simulated": record.get("simulated") or None,
        },
        started=record.get("timestamp") or _local_time(record),
        batch=record.get("batch") or "",
        validated=True,
    )
    return [run]


def as_float32(temperature: float) -> float:
    """The crate keeps a 32-bit float, so 0.7 and 0.699999988079071 are one setting."""
    return float(str(np.float32(temperature)))


def _damaged(source: Source) -> RunRecord | None:
    """Validate a record that lacks one of the usual marks, so that the error names what is missing."""
    return source.parse(RunRecord, keys=["timestamp_display", "model"]) or source.parse(
        RunRecord, keys=["model", "report", "cases_dir"]
    )


def _trial(outcome: StoredOutcome) -> Trial:
    """Turn the outcome into its trial in place, which saves a copy of every key."""
    latency = outcome["latency"]
    secs, nanos = latency if isinstance(latency, tuple) else (latency["secs"], latency["nanos"])
    trial = cast(Trial, outcome)
    trial["wall_ms"] = secs * 1e3 + nanos / 1e6
    if generated := outcome.get("generated"):
        trial.update(cast(Trial, generated))
    if not outcome["passed"]:
        failed = [" ".join(label.splitlines()) for label, held in outcome["predicates"] if not held]
        trial["failed_expectations"] = "\n".join(failed) or None
    error = outcome.get("error")
    if (reason := outcome.get("unmeasured")) is not None:
        trial["error"] = reason or error
        trial["unmeasured"] = outcome.get("unmeasured_cause") or cause_of(reason)
    elif error is not None and "unmeasured" not in outcome and not any(map(outcome.get, _SIGNS_OF_REPLY)):
        trial["unmeasured"], trial["inferred"] = cause_of(error), True
    return trial


def _tell_apart(trials: Sequence[Trial]) -> None:
    """Number cases that share a name, unless the whole suite was simply run several times."""
    if len({trial["task"] for trial in trials}) == len(trials):
        return
    keys = [(trial["task"], trial.get("seed")) for trial in trials]
    if len(set(Counter(keys).values())) == 1:
        return
    seen: Counter[object] = Counter()
    for key, trial in zip(keys, trials, strict=True):
        seen[key] += 1
        if seen[key] > 1:
            trial["task"] = f"{key[0]} (#{seen[key]})"


@lru_cache(maxsize=64)
def _suite(cases_dir: str) -> str:
    """The directory's name without what differs from machine to machine."""
    if not cases_dir:
        return ""
    path = PureWindowsPath(cases_dir)
    return path.name if path.anchor else posixpath.normpath(path.as_posix())


def _local_time(record: RunRecord) -> datetime | None:
    for text in (record["timestamp_display"], record["timestamp_file"]):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    return None


def detail(source: Source, item: int) -> Detail:
    outcome = source.json["report"]["outcomes"][item]
    transcript = outcome.get("transcript") or []
    # Without a transcript, the list of calls is all there is of the conversation.
    calls = [
        {"role": "assistant", "tool_calls": [{"function": {"name": name, "arguments": rest[:-1]}}]}
        for name, _, rest in (call.partition("(") for call in outcome["tool_calls"])
    ]
    return Detail(
        input=outcome.get("instruction") or chat.parts_text(next(chat.said_by("user", transcript), None)),
        output=outcome.get("final_text"),
        error=outcome.get("error") or outcome.get("unmeasured"),
        expectations=[(label, held) for label, held in outcome["predicates"]],
        messages=transcript or calls,
        raw=outcome,
    )
