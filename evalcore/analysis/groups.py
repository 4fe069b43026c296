"""Group a million trials quickly."""

from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

THREADED_TRIALS = 300_000


class Groups:
    """One pandas groupby that computes each aggregate once, and none of an `absent` column.

    Every answer is an array of floats with one value per group, NaN where the group has none.
    """

    def __init__(self, trials: pd.DataFrame, keys: Sequence[str], absent: Collection[str]) -> None:
        # One arm a group is the usual case, and its codes are several times faster than `ngroup`.
        codes = (
            trials["arm"].cat.codes if keys == ["arm"] else trials.groupby(list(keys), dropna=False).ngroup()
        )
        self.of_trial, used = renumber(codes.to_numpy())
        self.size = len(used)
        example = np.zeros(self.size, dtype=int)
        example[self.of_trial] = np.arange(len(trials))
        self.keys = {key: trials[key].array[example] for key in keys}
        numbers = pd.Categorical.from_codes(self.of_trial, pd.RangeIndex(self.size), validate=False)
        self._grouped = trials.groupby(pd.CategoricalIndex(numbers), observed=False)
        self._absent = absent
        self._known: dict[tuple[str, str], np.ndarray] = {}

    def each(self, column: str, how: str) -> np.ndarray:
        if column in self._absent:
            return np.full(self.size, 0.0 if how == "count" else np.nan)
        if (column, how) not in self._known:
            self._known[column, how] = self._grouped[column].agg(how).to_numpy(float, na_value=np.nan)
        return self._known[column, how]

    def count(self, column: str) -> np.ndarray:
        return self.each(column, "count")

    def sum(self, column: str) -> np.ndarray:
        return np.where(self.count(column) > 0, self.each(column, "sum"), np.nan)

    def mean(self, column: str) -> np.ndarray:
        return np.asarray(self.sum(column) / np.maximum(self.count(column), 1))

    def distinct(self, codes: np.ndarray, left_out: np.ndarray) -> list[np.ndarray]:
        """How many different codes each group has: in all, and without the trials `left_out`."""
        cell, of_cell = cells(self.of_trial, codes)
        every, out = (np.bincount(rows, minlength=len(of_cell)) for rows in (cell, cell[left_out]))
        return [np.bincount(of_cell, n > 0, self.size)[: self.size] for n in (every, every - out)]

    def prepare(self, work: Iterable[tuple[str, str]]) -> None:
        """Compute these aggregates on two cores, if that pays: pandas lets go of the interpreter for them."""
        if len(self.of_trial) > THREADED_TRIALS:
            self.count("unmeasured")  # Sets the groups up before the threads would both do so.
            with ThreadPoolExecutor(2) as pool:
                list(pool.map(lambda job: self.each(*job), work))


def renumber(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The codes counted from 0 without gaps, and the code that each number stands for."""
    used = np.bincount(codes) > 0
    return (np.cumsum(used) - 1).take(codes), np.flatnonzero(used)


def cells(group: np.ndarray, code: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the pairs of a group and a code of -1 or more: each row's pair, and each pair's group.

    Some pairs may have no row.
    """
    width, groups = int(code.max(initial=0)) + 2, int(group.max(initial=0)) + 1
    key = group * np.int64(width)
    key += code
    key += 1
    if width * groups <= len(key):
        return key, np.repeat(np.arange(groups), width)
    cell, keys = pd.factorize(key)
    return cell, keys // width
