"""tau-bench results of the first version: a list of rows that names neither model nor domain."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Required

from typing_extensions import TypedDict

from evalcore.formats import chat, common, paths
from evalcore.formats.causes import cause_of
from evalcore.formats.common import Id, Reward
from evalcore.formats.source import Source, adapter
from evalcore.schema import Count, Detail, Note, Run, Trial

NAME = "tau-bench"

_DEFAULT_NAME = re.compile(
    r"(?P<strategy>tool-calling|act|react|few-shot)-(?P<model>.+)-(?P<temperature>\d+(?:\.\d+)?)"
    r"_range_\d+--?\d+_user-(?P<user>.+)_\d{10}"
)
_POLICY = re.compile(r"(?i)\s*#\s*(\w+) agent policy")


class Checks(TypedDict, total=False):
    r_actions: float | None
    outputs: dict[str, bool] | None


class RewardInfo(TypedDict, total=False):
    info: Checks | None


class Info(TypedDict, total=False):
    error: str | None
    reward_info: RewardInfo | None


class Row(TypedDict, total=False):
    task_id: Required[Id]
    trial: Count
    reward: Required[Reward]
    info: Required[Info]
    traj: Required[list[Any]]


def read(source: Source) -> list[Run] | None:
    if not source.rows_have("task_id", "traj", "info") and not source.rows_have("traj", "reward", "trial"):
        return None
    rows = adapter(list[Row]).validate_python(source.json)
    trials = [_trial(row) for row in rows]
    lost = sum(bool(trial.get("unmeasured")) for trial in trials)
    # Two runs in which nothing answered can be alike to the byte.
    common.mark_copies(trials, rows, source.path.name if lost == len(rows) else None)
    named = _DEFAULT_NAME.match(paths.stem(source.path))
    config = (
        {"strategy": named["strategy"], "temperature": float(named["temperature"]), "user": named["user"]}
        if named
        else {}
    )
    unfinished = len(set(Counter(row["task_id"] for row in rows).values())) > 1
    notes = [Note("Unfinished", "Some tasks have fewer trials than others.", True)] * unfinished
    if lost:
        notes.append(Note("tau-bench's figure", f"tau-bench counts {lost} crashed trials as failures."))
    run = Run(
        label=named["model"] if named else paths.arm_name(source.path),
        trials=trials,
        suite=f"{NAME} {_domain(rows, source)}".strip(),
        config=config | paths.place(source.path.parent),
        facts={"model": named["model"] if named else None},
        notes=notes,
        unfinished=unfinished,
        local_ids=True,
        named_by_path=True,
    )
    return [run]


def _domain(rows: Sequence[Row], source: Source) -> str:
    """Task ids restart in each domain, which only the heading of the agent's policy gives away."""
    for row in rows:
        first = row["traj"][0] if row["traj"] else None
        if isinstance(first, dict) and (heading := _POLICY.match(str(first.get("content")))):
            return heading[1].lower()
    hint = re.search("airline|retail", f"{source.path.name} {source.path.parent.name}".lower())
    return hint[0] if hint else ""


def _trial(row: Row) -> Trial:
    info, trial = row["info"], common.graded(row["reward"])
    trial["task"] = row["task_id"]
    trial["repeat"] = row["trial"] + 1 if "trial" in row else None
    if (error := info.get("error")) is not None:
        trial["error"] = error or "An exception without a message."
        trial["unmeasured"] = None if common.overflowed(error) else cause_of(error)
    elif not trial["passed"]:
        trial["failed_expectations"] = common.failed(_expectations(info))
        if "reward_info" in info and info["reward_info"] is None:
            trial["error"] = "Reached the step limit."
    return trial


def _expectations(info: Info) -> Iterator[tuple[str, bool | None]]:
    checks = (info.get("reward_info") or {}).get("info") or {}
    if (actions := checks.get("r_actions")) is not None:
        yield "the database ends as expected", common.is_full(actions)
    yield from ((f"says {output}", said) for output, said in (checks.get("outputs") or {}).items())


def detail(source: Source, item: int) -> Detail:
    row = source.json[item]
    info = row["info"]
    return Detail(
        input=chat.fields(info.get("task")).get("instruction"),
        output=chat.last_reply(row["traj"]),
        error=info.get("traceback") or info.get("error"),
        expectations=list(_expectations(adapter(Info).validate_python(info))),
        messages=row["traj"],
        raw={key: value for key, value in row.items() if key != "traj"},
    )
