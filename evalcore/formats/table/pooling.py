"""Group rows, and tell whether a column that nobody explained divides rows that would be pooled."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

Values = Sequence[Any] | np.ndarray
_MOST_LEVELS = 20


def codes(first: Values, *others: Values) -> np.ndarray:
    """A number for each different combination of the columns' values, from 0 in order of appearance."""
    found = np.zeros(len(first), dtype=np.int64)
    for column in (first, *others):
        values = column if isinstance(column, np.ndarray) else np.array(column, dtype=object)
        own, distinct = pd.factorize(values, use_na_sentinel=False)
        found = pd.factorize(found * len(distinct) + own)[0]
    return found


def kinds(first: Values, *others: Values) -> int:
    """How many different combinations the columns' values make."""
    return int(codes(first, *others).max()) + 1


def groups(numbers: np.ndarray) -> list[np.ndarray]:
    """The positions of each number that occurs, lowest first."""
    order = np.argsort(numbers, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)


def _owners(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """For each inner group, the outer one that it lies in."""
    owners = np.zeros(inner.max() + 1, dtype=np.int64)
    owners[inner] = outer
    return owners


class Pools:
    """The rows that would count as repeats of each other: one arm's trials of one task."""

    def __init__(
        self, arm: np.ndarray, pool: np.ndarray, passes: list[np.ndarray], *, has_tasks: bool
    ) -> None:
        self.arm, self.pool, self.sizes, self.has_tasks = arm, pool, np.bincount(pool), has_tasks
        self.passes = codes(arm, *passes) if passes and kinds(pool, *passes) == len(pool) else None

    def crossed_by(self, column: np.ndarray) -> bool:
        """Whether the column's values lie too neatly for chance: by whole passes, or evenly in each pool."""
        if self.passes is not None and kinds(self.passes) < len(column):
            by_pass = kinds(self.passes, column) == kinds(self.passes)
            return by_pass and kinds(self.arm) < kinds(self.arm, column) < kinds(self.passes)
        pairs = codes(self.pool, column)
        levels = kinds(column)
        equally = np.bincount(pairs) * levels == self.sizes[_owners(self.pool, pairs)]
        return 1 < levels <= len(column) / 2 and bool(equally.mean() >= 0.9)

    def divided_by(self, column: np.ndarray, *, numeric: bool, given: bool) -> bool:
        """Whether the column varies within pools as a choice does, and not as a result does.

        `given` says that it describes what the model was asked, so that it cannot be a result.
        """
        pairs = codes(self.pool, column)
        pool_of_pair = _owners(self.pool, pairs)
        variety = np.bincount(pool_of_pair)
        if variety.max() < 2:
            return False
        # Numbered repeats explain the rows, unless the column changes from one whole pass to the next.
        if self.passes is not None and kinds(self.passes) < len(column):
            return kinds(self.passes, column) == kinds(self.passes)
        levels = np.bincount(_owners(self.arm, codes(self.arm, column)))[_owners(self.arm, self.pool)]
        open_ = (self.sizes > 1) & (levels > 1)
        if given:
            return bool((variety[open_] > 1).mean() >= 0.5)
        # A choice has few levels, each tried again and again; a result has about as many as rows.
        if self.has_tasks:
            most = kinds(column) if numeric else levels.max()
            few = most <= self.sizes.max() and not (numeric and most == len(column))
        else:
            few = levels.max() <= _MOST_LEVELS and 2 * kinds(column) <= len(column)
        if not numeric or not few:
            return bool(few and (variety[open_] > 1).mean() >= 0.5)
        # A number that was chosen is tried on every task, and about equally often.
        share = np.bincount(pairs) * variety[pool_of_pair] / self.sizes[pool_of_pair]
        even = np.bincount(pool_of_pair, np.abs(share - 1) > 0.5) == 0
        return bool(((2 * variety > levels) & even)[open_].mean() >= 0.75)
