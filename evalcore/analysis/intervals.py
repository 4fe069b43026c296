"""Intervals for one arm: its pass rate and its median time."""

import numpy as np
import pandas as pd
from scipy.special import bdtr, ndtri, stdtrit

CONFIDENCE = 0.95
UPPER = (1 + CONFIDENCE) / 2


def rate_intervals(trials: pd.DataFrame, keys: list[str], column: str = "passed") -> pd.DataFrame:
    """Per group: the tasks it attempted, and Wilson's interval for its pass rate or mean score.

    Repeats of one task are not independent, so the sample size is an effective one, between the number of
    tasks and the number of trials.
    """
    by_task = trials.groupby(list(dict.fromkeys([*keys, "task"])), dropna=False)[column]
    cells = pd.DataFrame({"passes": by_task.sum(), "n": by_task.count()}).astype(float)
    named = np.asarray(cells.index.get_level_values("task").notna())
    cells = cells.assign(mean=cells["passes"] / cells["n"], named=named, unnamed=cells["n"] * ~named)
    groups = cells.groupby(level=keys, dropna=False)
    n = groups["n"].sum()
    p = groups["passes"].sum() / n
    # Graded rows without a task name are taken to be different tasks.
    tasks = groups["mean"].count().astype(float).mask(groups["unnamed"].sum() > 0, n)
    variance = groups["mean"].var() / tasks
    size = (p * (1 - p) / variance).where(variance > 1e-15, tasks).clip(tasks, n)
    z = pd.Series(stdtrit(tasks - 1, UPPER), index=n.index).where(n > tasks, ndtri(UPPER))
    shrink = 1 + z**2 / size
    centre = (p + z**2 / (2 * size)) / shrink
    half = z * np.sqrt(p * (1 - p) / size + z**2 / (4 * size**2)) / shrink
    # One task repeated says nothing about other tasks.
    low, high = (centre - half).fillna(0 * p).clip(0, p), (centre + half).fillna(0 * p + 1).clip(p, 1)
    return pd.DataFrame({"tasks": groups["named"].sum(), "pass_low": low, "pass_high": high})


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
