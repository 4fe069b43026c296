"""Results task by task: what changed, what flips, what never works, and how reliable an arm is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evalcore.analysis.sides import Side
from evalcore.results import Results, remembered

KINDS = ("improved", "regressed", "flaky", "always failing", "never measured")
_KS = (1, 2, 3, 4, 5, 10, 20, 50, 100)


@dataclass(frozen=True)
class TaskGrid:
    tasks: pd.DataFrame
    """Indexed by task: its `category`, the `change` from the first side to the second, and a flag per kind."""
    cells: list[pd.DataFrame]
    """Per side, on the same index: `trials`, `graded`, `passes` and their `rate`."""


@remembered
def task_counts(results: Results) -> pd.DataFrame:
    """Per task, over all the results' trials."""
    trials = results.columns("task", "category", "passed", "unmeasured")
    codes, size = trials["task"].cat.codes.to_numpy() + 1, len(trials["task"].cat.categories) + 1
    flags = {
        "trials": None,
        "measured": trials["unmeasured"].isna().to_numpy(),
        "graded": trials["passed"].notna().to_numpy(),
        "passes": trials["passed"].to_numpy(bool, na_value=False),
    }
    counts = pd.DataFrame(
        {name: np.bincount(codes, flag, size)[1:].astype(int) for name, flag in flags.items()},
        index=trials["task"].cat.categories.astype("str").rename("task"),
    )
    category = np.full(size, -1)
    np.maximum.at(category, codes, trials["category"].cat.codes.to_numpy(category.dtype))
    names = np.r_[trials["category"].cat.categories.to_numpy(object), None]
    counts = counts.assign(category=pd.array(names[category[1:]], dtype="str"))
    return counts[counts["trials"] > 0]


def task_grid(sides: Sequence[Side]) -> TaskGrid:
    counts = [task_counts(side.results) for side in sides]
    category = pd.concat([c["category"] for c in counts]).groupby(level=0, sort=False).first()
    cells = [c.drop(columns="category").reindex(category.index, fill_value=0) for c in counts]
    cells = [cell.assign(rate=cell["passes"] / cell["graded"]) for cell in cells]
    trials, measured, graded, passes = (
        np.array([cell[name] for cell in cells]) for name in ("trials", "measured", "graded", "passes")
    )
    change = (cells[1]["rate"] - cells[0]["rate"]).round(12) if len(cells) > 1 else cells[0]["rate"] * np.nan
    # An empty column has measured no task, which says nothing about any one of them.
    alive = measured.any(axis=1, keepdims=True) | ~measured.any()
    tasks = {
        "category": category,
        "change": change,
        "improved": change > 0,
        "regressed": change < 0,
        "flaky": ((passes > 0) & (passes < graded)).any(axis=0),
        "always failing": graded.any(axis=0) & ~passes.any(axis=0),
        "never measured": ((trials > 0) & (measured == 0) & alive).any(axis=0),
    }
    return TaskGrid(pd.DataFrame(tasks), cells)


def marks(side: Side, tasks: Sequence[str], most: int) -> tuple[pd.DataFrame, int, int]:
    """The side's trials of some tasks in its latest passes, each with its `slot`; the slots shown; all slots."""
    trials = side.results.columns("run", "repeat", "task")
    passes = (trials["run"].cat.codes.to_numpy(np.int64) << 32) + trials["repeat"].to_numpy()
    slots = np.sort(pd.unique(passes))
    shown = slots[-most:]
    recent = passes >= shown[0] if len(shown) else np.zeros(0, dtype=bool)
    at = np.flatnonzero(recent)[trials["task"][recent].isin(tasks).to_numpy()]
    found = side.results.at(trials.index[at])
    return found.assign(slot=np.searchsorted(shown, passes[at])), len(shown), len(slots)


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
def failing_expectations(results: Results) -> "pd.Series[int]":
    """How many measured trials failed each expectation, most first."""
    failed = results.columns("failed_expectations")["failed_expectations"].value_counts()
    failed = failed[failed > 0]
    each = pd.DataFrame(
        {"label": [sorted(set(text.split("\n"))) for text in failed.index], "n": failed.to_numpy()}
    )
    return each.explode("label").groupby("label")["n"].sum().sort_values(ascending=False, kind="stable")


def telling_pairs(
    baseline: Side, candidate: Side, changes: "pd.Series[float]", column: str
) -> dict[str, list[int]]:
    """For each task of `changes`, the rows of a baseline and a candidate trial that show its change."""
    pairs: dict[str, list[int]] = {task: [] for task in changes.index}
    for side, sign in ((baseline, -1), (candidate, 1)):
        task = side.trials["task"]
        direction = np.r_[(1 - 2 * (changes < 0)).reindex(task.cat.categories).to_numpy(float), np.nan]
        # The most extreme trial in the direction of the change, and the newest of those.
        rank = pd.Series(sign * direction[side.task_codes] * side.values(column), index=task.index)[
            ::-1
        ].dropna()
        for name, row in rank.groupby(task).idxmax().items():
            pairs[str(name)].append(int(row))
    return {task: rows for task, rows in pairs.items() if len(rows) == 2}
