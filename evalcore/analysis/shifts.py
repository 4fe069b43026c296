"""Where an arm's runs moved by more than noise. See docs/statistics.md."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr, stdtr

from evalcore.analysis.groups import renumber
from evalcore.results import Results, remembered

# Every arm is looked at, again and again, so the bar is higher than for a comparison that was asked for.
FALSE_ALARMS = 0.01


class Shift(NamedTuple):
    """A lasting step in one arm's pass rate or median time."""

    arm: str
    at: pd.Timestamp
    """The time of the first run after the step."""
    before: str
    after: str
    """The runs on each side, as periods for `periods.within`."""
    was: float
    now: float

    @property
    def change(self) -> float:
        return self.now - self.was


class Steadiness(NamedTuple):
    disagree: bool
    """The arm's runs differ by more than their trials' own noise explains."""
    shifts: list[Shift]


@remembered
def steadiness(results: Results, column: str = "passed") -> dict[str, Steadiness]:
    """For each arm with several runs that have `column`. Every trial is set against its own task's mean.

    A time counts as above or below its arm's median, so that one slow trial cannot make a shift.
    """
    trials = results.columns("arm", "run", "task", column)
    values = trials[column].to_numpy(float, na_value=np.nan)
    run_codes, task_codes = trials["run"].cat.codes.to_numpy(), trials["task"].cat.codes.to_numpy()
    several = results.runs["arm"].value_counts().loc[lambda n: n > 1].index
    found = {}
    for arm, at in trials.groupby("arm").indices.items() if len(several) else ():
        if arm not in several:
            continue
        at = at[~np.isnan(values[at])]
        (run, runs), (task, tasks) = renumber(run_codes[at]), renumber(task_codes[at] + 1)
        if len(runs) < 2:
            continue
        shape, cell = (len(runs), len(tasks)), run * len(tasks) + task
        own = values[at]
        high = own if column == "passed" else own > np.median(own)
        n, passes = (np.bincount(cell, w, shape[0] * shape[1]).reshape(shape) for w in (None, high))
        cuts = _cuts(n, passes, 0)
        z = _run_scores(n, passes)
        disagree = bool(cuts) or (
            len(z) > 1 and chdtrc(len(z) - 1, (z**2).mean() * (len(z) - 1)) < FALSE_ALARMS
        )
        shifts = []
        for start, cut, end in zip([0, *cuts], cuts, [*cuts[1:], len(runs)], strict=False):
            first, last, after, final = results.runs["started"].loc[runs[[start, cut - 1, cut, end - 1]]]
            periods = f"{first.isoformat()}..{last.isoformat()}", f"{after.isoformat()}..{final.isoformat()}"
            centre = np.mean if column == "passed" else np.median
            was, now = (float(centre(own[(run >= a) & (run < b)])) for a, b in ((start, cut), (cut, end)))
            shifts.append(Shift(str(arm), after, *periods, was, now))
        found[str(arm)] = Steadiness(bool(disagree), shifts)
    return found


def _excess(n: np.ndarray, passes: np.ndarray, all_n: np.ndarray, all_passes: np.ndarray) -> np.ndarray:
    """Per row, its passes beyond the expected in standard deviations, were each task's trials dealt at random."""
    rate = all_passes / np.maximum(all_n, 1)
    variance = (n * (all_n - n)) @ (rate * (1 - rate) / np.maximum(all_n - 1, 1))
    return np.asarray((passes.sum(axis=1) - n @ rate) / np.sqrt(np.where(variance > 0, variance, np.inf)))


def _run_scores(n: np.ndarray, passes: np.ndarray) -> np.ndarray:
    return _excess(n, passes, n.sum(axis=0), passes.sum(axis=0))


def _cuts(n: np.ndarray, passes: np.ndarray, offset: int) -> list[int]:
    """Cut the runs at their clearest step if it is beyond noise, then look again on both sides."""
    if len(n) < 2:
        return []
    so_far = n.cumsum(axis=0), passes.cumsum(axis=0)
    steps = np.abs(_excess(so_far[0][:-1], so_far[1][:-1], so_far[0][-1], so_far[1][-1]))
    cut = int(steps.argmax()) + 1
    p = float(2 * ndtr(-steps[cut - 1]))
    # Where whole runs wobble, a step must stand out from the jumps between neighbouring runs as well.
    jumps = np.delete(np.diff(_run_scores(n, passes)), cut - 1)
    wobble = float((jumps**2).mean()) / 2 * (1 - 1 / len(n)) if len(jumps) else 0
    if wobble > 1 and chdtrc(len(jumps), len(jumps) * wobble) < 0.25:
        p = float(2 * stdtr(len(jumps), -steps[cut - 1] / np.sqrt(wobble)))
    if p * (len(n) - 1) >= FALSE_ALARMS:
        return []
    return [*_cuts(n[:cut], passes[:cut], offset), offset + cut, *_cuts(n[cut:], passes[cut:], offset + cut)]
