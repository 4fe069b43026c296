"""Results task by task: what changed, what flips, what never works, and how reliable an arm is."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalcore.analysis.sides import Side
from evalcore.results import Results, remembered

KINDS = ("improved", "regressed", "flaky", "always failing", "never measured")
_KS = (1, 2, 3, 4, 5, 10, 20, 50, 100)


@dataclass(frozen=True)
class TaskGrid:
    tasks: pd.DataFrame
    """Indexed by task: its `category`, `rate`, `change` from the first side to the second, and a flag per kind."""
    cells: list[pd.DataFrame]
    """Each side's `task_counts`."""


@remembered
def task_counts(results: Results) -> pd.DataFrame:
    """For every task of the snapshot, counts over these results' trials, and its category's code or -1."""
    trials = results.columns("task", "category", "passed", "unmeasured")
    tasks = trials["task"].cat.categories.rename("task")
    codes = trials["task"].cat.codes.to_numpy(np.intp) + 1
    # One count tells four outcomes apart: failed, passed, measured without a pass flag, unmeasured.
    outcome = trials["passed"].to_numpy(np.int8, na_value=2) + (
        trials["unmeasured"].cat.codes.to_numpy() >= 0
    )
    failed, passes, ungraded, lost = (
        np.bincount(4 * codes + outcome, minlength=4 * len(tasks) + 4).reshape(-1, 4)[1:].T
    )
    category = np.full(len(tasks) + 1, -1)
    category[codes] = trials["category"].cat.codes.to_numpy()
    graded = failed + passes
    counts = {
        "trials": graded + ungraded + lost,
        "measured": graded + ungraded,
        "graded": graded,
        "passes": passes,
    }
    return pd.DataFrame(counts | {"category": category[1:]}, index=tasks)


def task_grid(sides: Sequence[Side]) -> TaskGrid:
    """Over the tasks that any of the sides, all of one snapshot, tried."""
    counts = [task_counts(side.results) for side in sides]
    stacked = np.array([frame.to_numpy() for frame in counts])
    tried = np.flatnonzero(stacked[:, :, 0].any(axis=0))
    trials, measured, graded, passes, category = stacked[:, tried].transpose(2, 0, 1)
    rate = passes / np.where(graded > 0, graded, np.nan)
    change = (rate[1] - rate[0]).round(12) if len(sides) > 1 else rate[0] * np.nan
    # An empty column has measured no task, which says nothing about any one of them.
    alive = measured.any(axis=1, keepdims=True) | ~measured.any()
    categories = sides[0].results.all_trials["category"].cat.categories
    tasks = {
        "category": pd.Categorical.from_codes(category.max(axis=0), categories).astype("str"),
        "change": change,
        "rate": passes.sum(axis=0) / np.where(graded.any(axis=0), graded.sum(axis=0), np.nan),
        "improved": change > 0,
        "regressed": change < 0,
        "flaky": ((passes > 0) & (passes < graded)).any(axis=0),
        "always failing": graded.any(axis=0) & ~passes.any(axis=0),
        "never measured": ((trials > 0) & (measured == 0) & alive).any(axis=0),
    }
    return TaskGrid(pd.DataFrame(tasks, index=counts[0].index[tried]), counts)


class Marks(NamedTuple):
    rows: np.ndarray
    slots: np.ndarray
    """For each row, which of the passes shown it belongs to."""
    shown: int
    passes: int
    seeds: int
    """Fewer than the passes where a seed was run again."""


def marks(side: Side, tasks: Sequence[str], most: int) -> Marks:
    """The side's trials of some tasks in its latest passes over the suite."""
    trials = side.results.columns("run", "repeat", "task")
    passes = (trials["run"].cat.codes.to_numpy(np.int64) << 32) + trials["repeat"].to_numpy()
    slots = np.unique(passes[np.diff(passes, prepend=-1) != 0])
    shown = slots[-most:]
    at = np.flatnonzero(passes >= shown.min(initial=2**62))
    at = at[
        np.isin(
            trials["task"].cat.codes.to_numpy()[at],
            trials["task"].cat.categories.get_indexer(pd.Index(tasks)),
        )
    ]
    seeds = len(np.unique(slots & 0xFFFFFFFF))
    return Marks(
        trials.index[at].to_numpy(), np.searchsorted(shown, passes[at]), len(shown), len(slots), seeds
    )


def reliability(results: Results) -> pd.DataFrame:
    """pass@k and pass^k by their unbiased estimators, over the `tasks` with at least k graded trials."""
    counts = task_counts(results)
    n, c = counts["graded"].to_numpy(), counts["passes"].to_numpy()
    rows = []
    for k in (k for k in _KS if (n >= k).any()):
        draws, has = np.arange(k), n >= k
        all_of = [
            np.clip((m[has, None] - draws) / (n[has, None] - draws), 0, 1).prod(axis=1) for m in (n - c, c)
        ]
        rows.append((k, 1 - all_of[0].mean(), all_of[1].mean(), int(has.sum())))
    return pd.DataFrame(rows, columns=["k", "pass_at_k", "pass_hat_k", "tasks"])


@remembered
def failing_expectations(results: Results) -> Counter[str]:
    """How many measured trials failed each expectation."""
    failed = results.columns("failed_expectations")["failed_expectations"].cat
    times = np.bincount(failed.codes.to_numpy() + np.intp(1), minlength=1)[1:]
    counts: Counter[str] = Counter()
    for text, n in zip(
        failed.categories[np.flatnonzero(times)].tolist(), times[times > 0].tolist(), strict=True
    ):
        for label in dict.fromkeys(text.split("\n")):
            counts[label] += n
    return counts


def telling_pairs(
    baseline: Side, candidate: Side, changes: "pd.Series[float]", column: str
) -> dict[str, list[int]]:
    """For each task of `changes`, the rows of a baseline and a candidate trial that show its change."""
    pairs: dict[str, list[int]] = {task: [] for task in changes.index}
    for side, sign in ((baseline, -1), (candidate, 1)):
        names = side.column("task").cat.categories
        direction = np.r_[(sign * (1 - 2 * (changes < 0))).reindex(names).to_numpy(float), np.nan]
        # The most extreme trial in the direction of the change, and the newest of those.
        task = side.task_codes.astype(np.intp)
        rank = direction[task] * side.values(column)
        best, newest = np.full(len(direction), -np.inf), np.full(len(direction), -1)
        np.maximum.at(best, task, np.nan_to_num(rank, nan=-np.inf))
        newest[task[rank == best[task]]] = side.column("task").index[rank == best[task]]
        for name, row in zip(
            names[np.flatnonzero(newest >= 0)].tolist(), newest[newest >= 0].tolist(), strict=True
        ):
            pairs[name].append(row)
    return {task: rows for task, rows in pairs.items() if len(rows) == 2}
