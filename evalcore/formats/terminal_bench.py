"""Terminal-Bench 1 `results.json` files."""

import re
from collections import Counter
from datetime import UTC, datetime
from typing import Required

from pydantic import StrictBool
from typing_extensions import TypedDict

from evalcore.formats import common, paths
from evalcore.formats.common import Figure, Id
from evalcore.formats.source import NotAResult, Source, adapter, fingerprint
from evalcore.schema import Cause, Count, Detail, Note, Run, Share, Trial

NAME = "Terminal-Bench"

_NORMAL = (None, "unset", "none")
_LIMITS = ("agent_timeout", "context_length_exceeded", "output_length_exceeded", "fatal_llm_parse_error")
_ATTEMPT = re.compile(r"\.(\d{1,6})-of-(\d{1,6})\.")


class Row(TypedDict, total=False):
    id: str | None
    task_id: Required[Id]
    trial_name: str | None
    is_resolved: Required[StrictBool | None]
    failure_mode: str | None
    parser_results: dict[str, str] | None
    total_input_tokens: Count | None
    total_output_tokens: Count | None
    trial_started_at: datetime | None
    agent_started_at: datetime | None
    agent_ended_at: datetime | None


class Results(TypedDict, total=False):
    results: Required[list[Row]]
    accuracy: Share | None
    n_resolved: Count | None
    pass_at_k: dict[str, Figure] | None


def read(source: Source) -> list[Run] | None:
    if source.has("trial_name", "task_id", "is_resolved"):
        raise NotAResult("one Terminal-Bench trial, which counts in its run's results.json")
    if not source.has("n_resolved", "n_unresolved") and not source.has("results", "n_resolved"):
        return None
    results = adapter(Results).validate_python(source.json)
    if not (rows := results["results"]):
        return []
    attempts = [_ATTEMPT.search(row.get("trial_name") or "") for row in rows]
    trials = [
        _trial(row, item, int(a[1]) if a else None)
        for item, (row, a) in enumerate(zip(rows, attempts, strict=True))
    ]
    planned = max((int(attempt[2]) for attempt in attempts if attempt), default=1)
    unfinished = min(Counter(row["task_id"] for row in rows).values()) < planned
    notes = [Note("Unfinished", f"Some tasks lack some of their {planned} attempts.", True)] * unfinished
    if lost := sum(bool(trial.get("unmeasured")) for trial in trials):
        notes.append(
            Note("Terminal-Bench's figure", f"Its accuracy counts {lost} unmeasured trials as failures.")
        )
    starts = [start for row in rows if (start := row.get("trial_started_at"))]
    run = Run(
        label=paths.arm_name(source.path),
        trials=trials,
        suite=NAME,
        config=paths.place(source.path.parent),
        started=min(starts, key=lambda start: start.replace(tzinfo=start.tzinfo or UTC), default=None),
        reported={
            "runs": len(rows),
            "task_completion": results.get("accuracy"),
            "passed_runs": results.get("n_resolved"),
            **{f"pass@{k}": share for k, share in (results.get("pass_at_k") or {}).items()},
        },
        notes=notes,
        unfinished=unfinished,
        named_by_path=True,
    )
    return [run]


def _trial(row: Row, item: int, attempt: int | None) -> Trial:
    start, end = row.get("agent_started_at"), row.get("agent_ended_at")
    return Trial(
        task=row["task_id"],
        repeat=attempt,
        uid=fingerprint(NAME, row["id"], row.get("trial_name")) if row.get("id") else None,
        passed=bool(row["is_resolved"]),
        wall_ms=common.elapsed_ms(start, end, field=f"results.{item}.agent_ended_at"),
        # An agent that timed out, or does not count, records 0.
        prompt_tokens=row.get("total_input_tokens") or None,
        completion_tokens=row.get("total_output_tokens") or None,
        unmeasured=_cause(row),
        error=_error(row),
        failed_expectations=None if row["is_resolved"] else common.failed(_tests(row)),
    )


def _cause(row: Row) -> Cause | None:
    mode, verdict = row.get("failure_mode"), row["is_resolved"]
    if verdict or mode in _LIMITS:
        return None
    if mode == "agent_installation_failed" and not row.get("total_output_tokens"):
        return "never reached"
    if mode == "unknown_agent_error" and row.get("agent_started_at") is None:
        return "never reached"
    if verdict is None or mode in ("test_timeout", "parse_error"):
        return "harness crashed" if mode == "unknown_agent_error" else "ungraded"
    return None


def _error(row: Row) -> str | None:
    return None if row.get("failure_mode") in _NORMAL else row["failure_mode"]


def _tests(row: Row) -> list[tuple[str, bool | None]]:
    return [(name, status == "passed") for name, status in (row.get("parser_results") or {}).items()]


def detail(source: Source, item: int) -> Detail:
    row = source.json["results"][item]
    return Detail(input=row.get("instruction"), error=_error(row), expectations=_tests(row), raw=row)
