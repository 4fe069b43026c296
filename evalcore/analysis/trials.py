"""Find one trial by an id that survives new files, and the trials around it."""

from collections.abc import Mapping
from typing import Any
from zlib import crc32

import pandas as pd

from evalcore.results import Results


def trial_id(trial: "Mapping[str, Any] | pd.Series") -> str:
    """The run and the place in its file, with a check so that a rewritten file cannot answer with another task."""
    task = trial["task"] if isinstance(trial["task"], str) else ""
    return f"{trial['run']}-{trial['item']}-{crc32(ascii((trial['path'], task)).encode()):08x}"


def find_trial(results: Results, wanted: str) -> "pd.Series | None":
    run, item, *_ = [*wanted.split("-"), ""]
    trials = results.select(runs=[run]).columns("run", "item", "path", "task")
    trials = trials[trials["item"] == (int(item) if item.isdecimal() and len(item) < 10 else -1)]
    row = next((row for row, trial in trials.iterrows() if trial_id(trial) == wanted), None)
    return None if row is None else results.all_trials.loc[row]  # type: ignore[call-overload]


def of_task(results: Results, task: str) -> pd.DataFrame:
    """Every trial of one task, by arm and oldest first."""
    tasks = results.columns("task")["task"]
    return results.all_trials.take(tasks.index[tasks == task]).sort_values(
        ["arm", "run", "repeat"], kind="stable"
    )


def neighbours(results: Results, trial: "pd.Series") -> list[str | None]:
    """The ids of the previous and the next trial in the same run."""
    rows = results.select(runs=[trial["run"]]).columns("item").index
    at = int(rows.get_indexer(pd.Index([trial.name]))[0])
    return [
        trial_id(results.all_trials.loc[rows[i]]) if 0 <= i < len(rows) else None for i in (at - 1, at + 1)
    ]
