"""Choose the runs on one side of a comparison: by arm, by path and by period."""

import os
import re
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evalcore.analysis.axes import GUARDS, loop_free
from evalcore.analysis.history import latest_runs
from evalcore.analysis.paired import Sample
from evalcore.results import Results, remembered

_LISTED = 12


class SelectionError(ValueError):
    """A name or path does not pick out exactly one arm. The message lists what would."""


class UnknownArm(SelectionError, LookupError):
    """Nothing that was read has the name."""


@dataclass(frozen=True, eq=False)
class Side:
    """Runs of one arm, under the name that a comparison calls them by."""

    name: str
    results: Results
    _columns: "dict[str, pd.Series[Any]]" = field(default_factory=dict, init=False, repr=False)

    @property
    def runs(self) -> pd.DataFrame:
        return self.results.runs

    @property
    def colour(self) -> int:
        return int(self.runs["colour"].iloc[0]) if len(self.runs) else 0

    def column(self, name: str) -> "pd.Series[Any]":
        """One column of its trials, fetched once."""
        if name not in self._columns:
            self._columns[name] = self.results.columns(name)[name]
        return self._columns[name]

    @cached_property
    def lost(self) -> np.ndarray:
        return self.column("unmeasured").notna().to_numpy()

    @cached_property
    def task_codes(self) -> np.ndarray:
        return self.column("task").cat.codes.to_numpy()

    @cached_property
    def tasks(self) -> pd.Index:
        """The names of the tasks attempted."""
        used = np.bincount(self.task_codes + 1, minlength=1)[1:]
        return self.column("task").cat.categories[np.flatnonzero(used)].astype("str")

    @cached_property
    def sources(self) -> set[int]:
        """What identifies each run's content, also across separately loaded results."""
        return set(self.runs["fingerprint"].tolist())

    def without(self, other: "Side") -> "Side":
        """This side less the runs that it shares with `other`, unless it has no others."""
        if self.sources.isdisjoint(other.sources) or self.sources <= other.sources:
            return self
        return Side(self.name, self.results.narrow(~self.runs["fingerprint"].isin(other.sources)))

    def has(self, column: str) -> bool:
        return column not in self.results.absent and not np.isnan(self.values(column)).all()

    @cached_property
    def _loop_free(self) -> np.ndarray:
        return loop_free(self.results.columns(*GUARDS))

    def values(self, column: str) -> np.ndarray:
        """A column of the trials as floats, NaN where absent."""
        return (
            self._loop_free if column == "loop_free" else self.column(column).to_numpy(float, na_value=np.nan)
        )

    @cached_property
    def _cells(self) -> tuple[np.ndarray | None, np.ndarray, np.ndarray]:
        """Each trial's cell (`None` if each is its own), and each cell's task and repeat."""
        task = self.task_codes.astype(np.int64)
        # A request without a task is its own repeat.
        repeat = np.where(task < 0, np.arange(len(task)), self.column("repeat").to_numpy())
        cell, keys = pd.factorize((task << 32) + repeat)
        return (None, task, repeat) if len(keys) == len(cell) else (cell, keys >> 32, keys & 0xFFFFFFFF)

    def sample(self, values: np.ndarray, tasks: pd.Index) -> Sample:
        """The values averaged per task and repeat, with tasks numbered by `tasks` and no task after those."""
        cell, task, repeat = self._cells
        has = ~np.isnan(values)
        if cell is not None:
            n, total = (np.bincount(cell[has], weights, len(task)) for weights in (None, values[has]))
            has, values = n > 0, total / np.maximum(n, 1)
        number = np.r_[tasks.get_indexer(self.column("task").cat.categories), len(tasks)]
        return Sample(number[task[has]], repeat[has], values[has])


def side_of(results: Results, arm: str, period: str = "") -> Side:
    """An arm by its exact name. `period` is `latest`, a run's id, or `FROM..TO` in ISO dates or times."""
    if (side := _side(results, arm, period)) is None:
        # An arm that is all of the results cannot be remembered with them, as it would keep them alive.
        return Side(arm, results)
    return side


@remembered
def _side(results: Results, arm: str, period: str) -> Side | None:
    own = results.select(arms=[arm])
    chosen, when = within(own, period)
    return None if chosen is results else Side(f"{arm} ({when})" if when else arm, chosen)


def within(results: Results, period: str) -> tuple[Results, str]:
    """The runs in a period, and the period in words."""
    runs = results.runs
    if not period:
        return results, ""
    if ".." not in period:
        chosen = latest_runs(results) if period == "latest" else results.select(runs=[period])
        started = chosen.runs["started"]
        return chosen, f"run of {started.iloc[-1]:%Y-%m-%d %H:%M}" if len(started) else "a run that is gone"
    since, until = bounds(period)
    first, last = (f"{end:%Y-%m-%d}" if end else "" for end in (since, until))
    if since and until and first == last:
        words = first if until.time() == time.max else f"{first} {since:%H:%M} to {until:%H:%M}"
    elif since and until:
        words = f"{first} to {last}"
    else:
        words = f"from {first}" if since else f"until {last}" if until else ""
    return results.narrow(runs["started"].between(since or datetime.min, until or datetime.max)), words


def bounds(period: str) -> tuple[datetime | None, datetime | None]:
    """The first and last moment of `FROM..TO`. Either may be left out."""
    start, _, end = period.partition("..")
    try:
        since, until = (_local(datetime.fromisoformat(text)) if text else None for text in (start, end))
    except (ValueError, OverflowError):
        raise SelectionError(f"{period!r} is not a period such as 2026-03-01..2026-03-07") from None
    return since, datetime.combine(until, time.max) if until and len(end) <= len("2026-03-07") else until


def _local(moment: datetime) -> datetime:
    return moment.astimezone().replace(tzinfo=None) if moment.tzinfo else moment


def latest_against_week(results: Results) -> tuple[str, str] | None:
    """Periods for the week before an arm's last day, and that day. Failing that: before its last run, and it."""
    started = results.runs["started"]
    if len(started) < 2:
        return None
    day = started.iloc[-1].date()
    week = f"{day - timedelta(days=7)}..{day - timedelta(days=1)}"
    if len(within(results, week)[0].runs):
        return week, f"{day}..{day}"
    newest = latest_runs(results).runs["started"]
    earlier = started[started < newest.iloc[0]]
    if not len(earlier):
        return None
    return f"..{earlier.iloc[-1].isoformat()}", f"{newest.iloc[0].isoformat()}..{newest.iloc[-1].isoformat()}"


def only_arm(results: Results, selector: str, period: str) -> Side:
    """The one arm that `selector` picked out, in a period as a person types it."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", period):
        period = f"{period}..{period}"
    elif period not in ("", "latest") and ".." not in period and not (results.runs["run"] == period).any():
        raise SelectionError(
            f"{period!r} is not 'latest', a date, FROM..TO, or the id of a run of {selector!r}"
        )
    if period == "latest" and results.runs["label"].nunique() == results.runs["config"].nunique() == 1:
        # A label whose suite has grown is several arms, of which only the newest is meant.
        newest = results.runs.drop_duplicates("suite_name", keep="last")["arm"]
        results = results.select(arms=newest)
    found, when = within(results, period)
    if len(found.arms) > 1:
        raise SelectionError(f"{selector!r} holds {len(found.arms)} arms; name one of: {_listed(found)}")
    name = next(iter(found.arms.index), selector)
    return Side(f"{name} ({when})" if when else name, found)


def is_under(file: str, path: str) -> bool:
    """Whether `file` is `path` or inside it, by name or once links are followed."""
    pairs = (file, os.path.abspath(path)), (os.path.realpath(file), os.path.realpath(path))
    return any(f == p or f.startswith(os.path.join(p, "")) for f, p in pairs)


def matching(results: Results, selector: str, *, path_first: bool = False) -> Results:
    """The runs of an arm's name, a label, a path, or a part of a label."""
    arms = results.arms
    labels = arms["label"].astype("str")
    named = next((mask for mask in (arms.index == selector, labels == selector) if mask.any()), None)
    if os.path.exists(selector) and (path_first or named is None):
        files = pd.concat([results.runs[["file", "run"]], results.copies])
        held = [
            run for file, run in zip(files["file"], files["run"], strict=True) if is_under(file, selector)
        ]
        if held or named is None:
            return results.select(runs=held)
    if named is not None:
        return results.select(arms=arms.index[named])
    parts = [selector in (*label.split(" / "), label.rpartition("/")[2]) for label in labels]
    if any(parts):
        return results.select(arms=arms.index[parts])
    raise UnknownArm(f"no arm, file or directory is called {selector!r}; the arms are: {_listed(results)}")


def _listed(results: Results) -> str:
    names = list(results.arms.index)
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return (", ".join(map(repr, names[:_LISTED])) or "none") + more
