"""Find one trial by an id that survives new files, and the trials around it."""

from collections.abc import Mapping, Sequence
from typing import Any
from zlib import crc32

import pandas as pd

from evalcore.analysis.frames import records
from evalcore.results import Results


def trial_id(trial: "Mapping[str, Any] | pd.Series") -> str:
    """The run and the place in its file, with a check so that a rewritten file cannot answer with another task."""
    task = trial["task"] if isinstance(trial["task"], str) else ""
    return f"{trial['run']}-{trial['item']}-{crc32(ascii((trial['path'], task)).encode()):08x}"


def trial_ids(results: Results, rows: Sequence[int]) -> list[str]:
    return [trial_id(trial) for trial in records(results.at(rows, "run", "item", "path", "task"))]


def find_trial(results: Results, wanted: str) -> dict[str, Any] | None:
    """The trial's columns, and its `row` in the results."""
    run, item, *_ = [*wanted.split("-"), ""]
    items = results.select(runs=[run]).columns("item")["item"]
    rows = items.index[items == (int(item) if item.isdecimal() and len(item) < 10 else -1)]
    trials = records(results.at(rows).assign(row=rows))
    return next((trial for trial in trials if trial_id(trial) == wanted), None)


def of_task(results: Results, task: str) -> pd.DataFrame:
    """Every trial of one task, by arm and oldest first."""
    tasks = results.columns("task")["task"]
    return results.at(tasks.index[tasks == task]).sort_values(["arm", "run", "repeat"], kind="stable")


def neighbours(results: Results, trial: Mapping[str, Any]) -> list[str | None]:
    """The ids of the previous and the next trial in the same run, for a trial from `find_trial`."""
    rows = results.select(runs=[trial["run"]]).columns("item").index
    at = int(rows.searchsorted(trial["row"]))
    return [trial_ids(results, [rows[i]])[0] if 0 <= i < len(rows) else None for i in (at - 1, at + 1)]


def same_task(results: Results, trial: Mapping[str, Any], most: int) -> pd.DataFrame:
    """The latest trials of a trial's task on its suite: about `most` in all, and some of every arm."""
    if not trial["task"]:
        return results.all_trials[:0]
    same = of_task(results.select(suites=[trial["suite"]]), trial["task"])
    return same.groupby("arm").tail(max(3, most // len(results.arms)))
