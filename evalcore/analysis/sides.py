"""Choose the runs on one side of a comparison: by arm, by path and by period."""

import os
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evalcore.analysis.axes import GUARDS, loop_free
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
    def sources(self) -> set[tuple[str, str]]:
        """What identifies each run, also across separately loaded results."""
        return set(zip(self.runs["file"].tolist(), self.runs["run"].tolist(), strict=True))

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
        chosen = results.select(runs=runs["run"].tail(1) if period == "latest" else [period])
        started = chosen.runs["started"]
        return chosen, f"run of {started.iloc[0]:%Y-%m-%d %H:%M}" if len(started) else "a run that is gone"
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
        since, until = (datetime.fromisoformat(text) if text else None for text in (start, end))
    except ValueError:
        raise SelectionError(f"{period!r} is not a period such as 2026-03-01..2026-03-07") from None
    if until and len(end) <= len("2026-03-07"):
        until = datetime.combine(until, time.max)
    return _local(since), _local(until)


def _local(moment: datetime | None) -> datetime | None:
    return moment.astimezone().replace(tzinfo=None) if moment and moment.tzinfo else moment


def latest_against_week(results: Results) -> tuple[str, str] | None:
    """Periods for the week before an arm's last day, and that day. Failing that: before its last run, and it."""
    started = results.runs["started"]
    if len(started) < 2:
        return None
    day = started.iloc[-1].date()
    week = f"{day - timedelta(days=7)}..{day - timedelta(days=1)}"
    if len(within(results, week)[0].runs):
        return week, f"{day}..{day}"
    if started.iloc[-2] == started.iloc[-1]:
        return None
    return f"..{started.iloc[-2].isoformat()}", results.runs["run"].iloc[-1]


def choose(results: Results, selectors: list[str], periods: list[str]) -> list[Side]:
    """A side for each selector: an arm's name, its label or a part of that, or a path that holds one arm."""
    matches = [_matching(results, selector) for selector in selectors]
    common = set.intersection(*(set(found.runs["suite"]) for found in matches))
    sides = []
    for selector, period, found in zip(selectors, periods, matches, strict=True):
        if len(found.arms) > 1 and common:
            found = found.select(suites=common)
        if len(found.arms) > 1:
            raise SelectionError(f"{selector!r} holds {len(found.arms)} arms; name one of: {_listed(found)}")
        name = found.arms.index[0] if len(found.arms) else selector
        # Two paths often hold the same arm, before and after a change.
        if sum(name in other.arms.index for other in matches) > 1 and selector not in results.arms.index:
            name = f"{name} in {selector}" if os.path.exists(selector) else name
        found, when = within(found, period)
        sides.append(Side(f"{name} ({when})" if when else name, found))
    return sides


def is_under(file: str, path: str) -> bool:
    """Whether `file` is `path` or inside it, by name or once links are followed."""
    pairs = (file, os.path.abspath(path)), (os.path.realpath(file), os.path.realpath(path))
    return any(f == p or f.startswith(os.path.join(p, "")) for f, p in pairs)


def _matching(results: Results, selector: str) -> Results:
    arms = results.arms
    labels = arms["label"].astype("str")
    for named in (arms.index == selector, labels == selector):
        if named.any():
            return results.select(arms=arms.index[named])
    if os.path.exists(selector):
        held = [
            f[[is_under(file, selector) for file in f["file"]]]
            for f in (results.runs, results.copies)
            if len(f)
        ]
        return results.select(runs=[run for frame in held for run in frame["run"]])
    parts = [selector in (*label.split(" / "), label.rpartition("/")[2]) for label in labels]
    if any(parts):
        return results.select(arms=arms.index[parts])
    raise UnknownArm(f"no arm, file or directory is called {selector!r}; the arms are: {_listed(results)}")


def _listed(results: Results) -> str:
    names = list(results.arms.index)
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return (", ".join(map(repr, names[:_LISTED])) or "none") + more
