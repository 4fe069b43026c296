"""How one kind of time is distributed in each arm, at a size that does not grow with the trials."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evalcore.analysis.axes import TIMES
from evalcore.results import Results, remembered

FEW = 300
"""Up to this many trials, an arm's curve has a point for each."""
WIDE_GAP = 2
"""A mean this many times the median is a finding."""
SLOW = 5
"""A trial this many times the median is a slow one."""
_SLOWEST = 10
_BINS = 48


@dataclass(frozen=True)
class Curve:
    """Points of one arm's ECDF: every trial if there are few, else even steps and all of the tail."""

    ms: np.ndarray
    share: np.ndarray
    histogram: np.ndarray
    """The share of trials in each of the distribution's bins."""


@dataclass(frozen=True)
class Distribution:
    measure: str
    arms: pd.DataFrame
    """One row per arm: n, mean, median, percentiles, and the trials without such a time by reason."""
    curves: dict[str, Curve]
    edges: np.ndarray
    """Bin edges, even on a log scale. A time of 0 is drawn at the first."""
    slowest: pd.DataFrame
    """Each arm's slowest trials, slowest first, with their multiple of its median."""


@remembered
def recorded_times(results: Results) -> list[str]:
    """The kinds of time that at least one measured trial has."""
    return [name for name in TIMES if results.columns(name)[name].notna().any()]


@remembered
def distribution(results: Results, measure: str) -> Distribution:
    trials = results.columns("arm", measure, "unmeasured", "replay")
    values, labels = trials[measure].to_numpy(), trials.index.to_numpy()
    lost, replay = trials["unmeasured"].notna().to_numpy(), trials["replay"].to_numpy(bool, na_value=False)
    positive = values[values > 0]
    low, high = (positive.min(), positive.max()) if len(positive) else (1.0, 1.0)
    edges = np.geomspace(low / 1.15, high * 1.15, _BINS + 1)
    rows, curves, slow = [], {}, []
    for arm, at in trials.groupby("arm").indices.items():
        own = values[at]
        times = np.sort(own[~np.isnan(own)])
        n, unmeasured, replays = len(times), int(lost[at].sum()), int((replay[at] & ~lost[at]).sum())
        row = {"arm": arm, "n": n, "unmeasured": unmeasured, "replays": replays}
        rows.append(row := row | {"untimed": len(at) - n - unmeasured - replays})
        if n:
            median, p90, p95, p99 = np.quantile(times, [0.5, 0.9, 0.95, 0.99])
            row |= {"mean": times.mean(), "median": median, "p90": p90, "p95": p95, "p99": p99}
            row |= {"max": times[-1], "slow": int((times > SLOW * median).sum())}
            curves[str(arm)] = _curve(np.maximum(times, edges[0]), edges)
            tail = np.flatnonzero(own >= times[-min(n, _SLOWEST)])
            slow += labels[at[tail[np.argsort(-own[tail], kind="stable")[:_SLOWEST]]]].tolist()
    columns = [
        "arm",
        "n",
        "median",
        "mean",
        "p90",
        "p95",
        "p99",
        "max",
        "slow",
        "unmeasured",
        "replays",
        "untimed",
    ]
    arms = (
        pd.DataFrame(rows, columns=columns)
        .astype({"slow": "Int64"})
        .sort_values(["median", "arm"], ignore_index=True)
    )
    slowest = results.at(slow).sort_values(measure, ascending=False, kind="stable")
    medians = slowest["arm"].astype("str").map(arms.set_index("arm")["median"]).astype(float)
    multiple = slowest[measure] / medians.where(medians > 0)
    return Distribution(measure, arms, curves, edges, slowest.assign(multiple=multiple))


def _curve(times: np.ndarray, edges: np.ndarray) -> Curve:
    n = len(times)
    at = np.arange(n)
    if n > FEW:
        tail = n - np.geomspace(1, n, 100).astype(int)
        at = np.unique(np.r_[np.linspace(0, n - 1, FEW - 100).astype(int), tail])
    return Curve(times[at], (at + 1) / n, np.diff(np.searchsorted(times, edges)) / n)
