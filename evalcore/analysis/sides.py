"""One side of a comparison: some runs of one arm, and their trials as arrays."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evalcore.analysis.axes import GUARDS, loop_free
from evalcore.analysis.paired import Sample
from evalcore.analysis.periods import within
from evalcore.results import Results, remembered


@dataclass(frozen=True, eq=False)
class Side:
    """Runs of one arm, under the name that a comparison calls them by."""

    name: str
    results: Results
    _columns: "dict[str, pd.Series[Any]]" = field(default_factory=dict, init=False, repr=False)
    _has: dict[str, bool] = field(default_factory=dict, init=False, repr=False)

    @property
    def runs(self) -> pd.DataFrame:
        return self.results.runs

    @cached_property
    def first_run(self) -> "pd.Series[Any]":
        """For what all its runs have in common."""
        return self.runs.iloc[0]

    @property
    def colour(self) -> int:
        return int(self.first_run["colour"]) if len(self.runs) else 0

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
        if column not in self._has:
            self._has[column] = column not in self.results.absent and not np.isnan(self.values(column)).all()
        return self._has[column]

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
    """An arm by its exact name, in one of the `periods`."""
    if (side := _side(results, arm, period)) is None:
        # An arm that is all of the results cannot be remembered with them, as it would keep them alive.
        return Side(arm, results)
    return side


@remembered
def _side(results: Results, arm: str, period: str) -> Side | None:
    chosen, when = within(results.select(arms=[arm]), period)
    return None if chosen is results else Side(arm + when, chosen)
