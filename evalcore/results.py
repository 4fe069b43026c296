"""Everything read from a set of paths, and ways to narrow it."""

import threading
import weakref
from collections import OrderedDict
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
_MEMO_SIZE = 64


class _Memo(OrderedDict[Hashable, Any]):
    """The latest answers about a snapshot and all its selections, which bounds their memory together."""

    def __init__(self) -> None:
        super().__init__()
        self.underway: dict[Hashable, threading.Lock] = {}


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
    refining: int = 0
    """Files that are scored, but whose times to first tool call are still to be read."""
    files: int = 0
    all_trials: pd.DataFrame
    """The trials before any narrowing. The codes of its `run` column are the index of `runs`."""
    spans: np.ndarray
    """Three rows: for each stretch of `all_trials` that is of one run, that run, its start and its size."""
    absent: frozenset[str] = frozenset()
    """Columns that no trial has a value for."""
    set_aside: pd.DataFrame
    """What the files claim for unmeasured trials, on the index of `trials`."""
    copies: pd.DataFrame
    """For each file's run that counts elsewhere: its `file`, and the `run` that counts."""
    origin: Any = None
    """What `load` needs to read only what changed."""
    _own_memo: _Memo = field(default_factory=_Memo, init=False)
    _parent_memo: "weakref.ref[_Memo] | None" = None
    """Weak, because that memo holds selections: a cycle would keep old snapshots in memory."""

    @property
    def _memo(self) -> _Memo:
        shared = self._parent_memo() if self._parent_memo else None
        return self._own_memo if shared is None else shared

    @cached_property
    def _selection(self) -> bytes:
        return self.runs.index.to_numpy(np.int32).tobytes()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_own_memo": _Memo(), "_parent_memo": None}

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

    def at(self, rows: "Sequence[int] | pd.Index | np.ndarray", *names: str) -> pd.DataFrame:
        """Trials by their labels in the index of `trials`: whole, or only the columns named."""
        return (self.all_trials[list(names)] if names else self.all_trials).take(np.asarray(rows, dtype=int))

    @cached_property
    def _rows(self) -> np.ndarray | slice:
        """Where these runs' trials are. One run or a range of dates is usually a slice, which copies nothing."""
        run, start, size = self.spans[:, np.isin(self.spans[0], self.runs.index.to_numpy(np.int64))]
        ends = np.cumsum(size)
        if not len(run):
            return slice(0)
        if start[-1] + size[-1] - start[0] == ends[-1]:
            return slice(start[0], start[0] + ends[-1])
        return np.asarray(np.arange(ends[-1]) + np.repeat(start + size - ends, size))

    @cached_property
    def arms(self) -> pd.DataFrame:
        """One row per arm, indexed by name: its identity, configuration and colour number."""
        first = np.sort(np.unique(self.runs["arm"].cat.codes, return_index=True)[1])
        columns = ("arm_id", "label", "suite", "suite_id", "suite_tasks", "config", "colour")
        names = pd.Index(np.asarray(self.runs["arm"].array[first]), dtype="str", name="arm")
        return pd.DataFrame({name: self.runs[name].array[first] for name in columns}, index=names)

    def narrow(self, keep: "pd.Series[bool]") -> "Results":
        """The runs for which `keep`, a mask over `runs`, is true."""
        return (
            self if keep.all() else replace(self, runs=self.runs[keep], _parent_memo=weakref.ref(self._memo))
        )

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
        key, memo = (function, results._selection, args, *kwargs.items()), results._memo
        # Ten tabs that ask the same at once wait for one answer.
        with memo.underway.setdefault(key, threading.Lock()):
            if (answer := memo.pop(key, memo)) is memo:
                answer = function(results, *args, **kwargs)
            if answer is not results:  # That too would be a cycle.
                memo[key] = answer
            memo.underway.pop(key, None)
        while len(memo) > _MEMO_SIZE:
            memo.popitem(last=False)
        return cast(T, answer)

    return lookup
