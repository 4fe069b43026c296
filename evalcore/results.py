"""Everything read from a set of paths, and ways to narrow it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import numpy as np
import pandas as pd

from evalcore.schema import Problem

P = ParamSpec("P")
T = TypeVar("T")
_MEMO_SIZE = 48


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Results:
    """A snapshot of loaded results. Its frames are shared: derive from them, never write into them."""

    runs: pd.DataFrame
    """One row per arm per run, oldest first."""
    problems: list[Problem]
    """Files that look like results and could not be read."""
    not_results: list[Problem]
    """Files that were left out on purpose: other JSON, a harness's side files, copies."""
    pending: int = 0
    """Files still to be read. Above 0, every figure is partial."""
    files: int = 0
    all_trials: pd.DataFrame
    """The trials before any narrowing. The codes of its `run` column are the index of `runs`."""
    absent: frozenset[str] = frozenset()
    """Columns that no trial has a value for."""
    set_aside: pd.DataFrame
    """What the files claim for unmeasured trials, on the index of `trials`."""
    copies: pd.DataFrame
    """For each file's run that counts elsewhere: its `file`, and the `run` that counts."""
    origin: Any = None
    """What `load` needs to read only what changed."""
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """One row per trial. An unmeasured trial has no score, tokens or time but `total_wall_ms`."""
        return self.columns(*self.all_trials.columns)

    def columns(self, *names: str) -> pd.DataFrame:
        """Some columns of `trials`, at the cost of only those."""
        rows = self._rows
        if isinstance(rows, slice):
            return self.all_trials[list(dict.fromkeys(names))][rows]
        arrays = {name: self.all_trials[name].array for name in names}
        taken = {name: a[: len(rows)] if name in self.absent else a[rows] for name, a in arrays.items()}
        return pd.DataFrame(taken, index=pd.Index(rows, copy=False), copy=False)

    def at(self, rows: "Sequence[int] | pd.Index | np.ndarray") -> pd.DataFrame:
        """Whole trials by their labels in the index of `trials`."""
        return self.all_trials.take(np.asarray(rows, dtype=int))

    @cached_property
    def _rows(self) -> np.ndarray | slice:
        """Where these runs' trials are. One run or a range of dates is usually a slice, which copies nothing."""
        run = self.all_trials["run"].cat
        if len(self.runs) == len(run.categories):
            return slice(None)
        chosen = np.zeros(len(run.categories), dtype=bool)
        chosen[self.runs.index] = True
        rows = np.flatnonzero(chosen.take(run.codes))
        return slice(rows[0], rows[-1] + 1) if len(rows) and rows[-1] - rows[0] < len(rows) else rows

    @cached_property
    def arms(self) -> pd.DataFrame:
        """One row per arm, indexed by name: its identity, configuration and colour number."""
        columns = ["arm", "arm_id", "label", "suite", "suite_id", "suite_tasks", "config", "colour"]
        return self.runs.drop_duplicates("arm")[columns].astype({"arm": "str"}).set_index("arm")

    def narrow(self, keep: "pd.Series[bool]") -> "Results":
        """The runs for which `keep`, a mask over `runs`, is true."""
        return self if keep.all() else replace(self, runs=self.runs[keep])

    def select(
        self,
        *,
        suites: Iterable[str] | None = None,
        arms: Iterable[str] | None = None,
        runs: Iterable[str] | None = None,
        since: date | None = None,
        until: date | None = None,
    ) -> "Results":
        """The runs that meet every condition given. Suites and arms go by name; days are inclusive."""
        keep = pd.Series(True, index=self.runs.index)
        for column, wanted in (("suite", suites), ("arm", arms), ("run", runs)):
            if wanted is not None:
                keep &= self.runs[column].isin([wanted] if isinstance(wanted, str) else list(wanted))
        if since:
            keep &= self.runs["started"] >= datetime.combine(since, time.min)
        if until:
            keep &= self.runs["started"] <= datetime.combine(until, time.max)
        return self.narrow(keep)

    def __repr__(self) -> str:
        counts = f"{len(self.arms)} arms, {len(self.runs)} runs, {self.runs['trials'].sum()} trials"
        return f"<Results: {counts}, {len(self.problems)} problems>"


def remembered(function: Callable[Concatenate[Results, P], T]) -> Callable[Concatenate[Results, P], T]:
    """Keep a function's latest answers with the snapshot they are about, so that they go when it does."""

    @wraps(function)
    def lookup(results: Results, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key, memo = (function, args, *kwargs.items()), results._memo
        if (answer := memo.get(key, memo)) is memo:
            answer = function(results, *args, **kwargs)
            if len(memo) >= _MEMO_SIZE:
                memo.clear()
            # Holding the snapshot in its own memo would leave it to the cycle collector.
            if answer is not results:
                memo[key] = answer
        return cast(T, answer)

    return lookup
