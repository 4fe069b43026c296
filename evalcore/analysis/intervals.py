"""Intervals for one arm: its pass rate and its median time."""

import numpy as np
import pandas as pd
from scipy.special import bdtr, ndtri, stdtrit

from evalcore.analysis.groups import cells

CONFIDENCE = 0.95
UPPER = (1 + CONFIDENCE) / 2


@np.errstate(invalid="ignore", divide="ignore")
def rate_intervals(values: np.ndarray, group: np.ndarray, task: np.ndarray) -> dict[str, np.ndarray]:
    """For groups numbered from 0: the `tasks` attempted, and Wilson's interval for the mean of 0–1 values.

    Repeats of one task are not independent, so the sample size is an effective one, between the number of
    tasks and the number of trials. Values without a task (-1) are taken to be of different tasks.
    """
    cell, of_cell = cells(group, task)
    size = int(group.max(initial=-1)) + 1
    tried, total = (np.bincount(cell, w, len(of_cell)) for w in (None, np.fmax(values, 0)))
    graded = tried - np.bincount(cell[np.isnan(values)], minlength=len(of_cell))
    nameless = np.bincount(group[task < 0], minlength=size) > 0
    means = np.where(graded > 0, total / graded, 0)
    attempted, tasks, n, passes, first, second = (
        np.bincount(of_cell, w, size)[:size] for w in (tried > 0, graded > 0, graded, total, means, means**2)
    )
    p, variance = passes / n, (second - first**2 / tasks) / (tasks - 1) / tasks
    tasks = np.where(nameless, n, tasks)
    effective = np.clip(np.where(variance > 1e-13, p * (1 - p) / variance, tasks), tasks, n)
    z = np.where(n > tasks, stdtrit(tasks - 1, UPPER), ndtri(UPPER))
    shrink = 1 + z**2 / effective
    centre = (p + z**2 / (2 * effective)) / shrink
    half = z * np.sqrt(p * (1 - p) / effective + z**2 / (4 * effective**2)) / shrink
    # One task repeated says nothing about other tasks.
    low, high = np.nan_to_num(centre - half, nan=0), np.nan_to_num(centre + half, nan=1)
    return {"tasks": attempted - nameless, "low": np.clip(low, 0, p), "high": np.clip(high, p, 1)}


def median_intervals(values: "pd.Series[float]", groups: "pd.Series[int]") -> pd.DataFrame:
    """Per group, the order statistics that enclose the true median. Fewer than six values have none."""
    frame = pd.DataFrame({"group": groups, "value": values}).dropna()
    ordered = frame["value"].to_numpy()[np.lexsort((frame["value"], frame["group"]))]
    counts = frame.groupby("group").size()
    n = counts.to_numpy()
    outside = {m: int((bdtr(np.arange(m), m, 0.5) <= 1 - UPPER).sum()) for m in set(n)}
    k, end = np.array([outside[m] for m in n], dtype=int), np.cumsum(n)
    bounds = {"low": ordered[end - n + np.maximum(k - 1, 0)], "high": ordered[end - np.maximum(k, 1)]}
    return pd.DataFrame(bounds, index=counts.index).where(pd.Series(k > 0, index=counts.index))
