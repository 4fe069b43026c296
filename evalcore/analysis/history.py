"""An arm over its runs: rates and times with intervals, and where they moved by more than noise."""

import json
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr, stdtr

from evalcore.analysis.groups import renumber
from evalcore.analysis.intervals import median_intervals, rate_intervals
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
    """The runs on each side, as periods for `sides.within`."""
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
def over_runs(results: Results, measure: str) -> pd.DataFrame:
    """`results.runs` with each one's pass rate and median of `measure`, and their intervals."""
    trials = results.columns("run", "task", "passed", measure)
    trials = trials.assign(run=trials["run"].cat.codes)
    groups = trials.groupby("run")
    figures = {
        "task_completion": groups["passed"].mean().astype(float),
        "passed_runs": groups["passed"].sum(),
        "graded_runs": groups["passed"].count(),
        "median": groups[measure].median(),
        "mean": groups[measure].mean(),
        "n": groups[measure].count(),
    }
    passed, task = trials["passed"].to_numpy(float, na_value=np.nan), trials["task"].cat.codes.to_numpy()
    rate = rate_intervals(passed, groups.ngroup().to_numpy(), task)
    found = pd.DataFrame(figures).assign(pass_low=rate["low"], pass_high=rate["high"])
    return results.runs.join(found.join(median_intervals(trials[measure], trials["run"])))


def changes(results: Results) -> pd.DataFrame:
    """The first run of each later arm, with the `previous` arm and `what` changed since."""
    runs = results.runs
    rows = []
    for position in np.flatnonzero(~runs["arm"].duplicated())[1:]:
        before, now = runs.iloc[position - 1], runs.iloc[position]
        old, new = json.loads(before["config"]), json.loads(now["config"])
        what = [
            _step(key, old.get(key), new.get(key))
            for key in sorted(old | new)
            if old.get(key) != new.get(key)
        ]
        if before["suite"] != now["suite"]:
            what.append(f"the set of tasks ({before['suite_tasks']} → {now['suite_tasks']})")
        rows.append(
            {"at": now["started"], "arm": now["arm"], "previous": before["arm"], "what": ", ".join(what)}
        )
    return pd.DataFrame(rows, columns=["at", "arm", "previous", "what"])


def _step(key: str, old: object, new: object) -> str:
    values = f"{'unset' if old is None else old} → {'unset' if new is None else new}"
    return f"{key} {values}" if len(values) < 40 else key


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


@remembered
def latest_runs(results: Results) -> Results:
    """Each arm's last run, with the other seeds that the same call recorded."""
    runs = results.runs
    batch = runs["batch"].groupby(runs["arm"]).transform("last")
    return results.narrow(~runs["arm"].duplicated(keep="last") | (runs["batch"] == batch) & (batch != ""))


@remembered
def run_rates(results: Results) -> pd.DataFrame:
    """`results.runs` with each one's passes, graded trials, pass rate and total wall time."""
    passed, ms = results.all_trials["passed"], results.all_trials["total_wall_ms"].to_numpy()
    (run, start, _), own = results.spans, results.runs.index.to_numpy(np.intp)
    columns = [passed.to_numpy(bool, na_value=False), passed.notna().to_numpy(), np.fmax(ms, 0), ms >= 0]
    passes, graded, total, timed = (
        np.bincount(
            run,
            np.add.reduceat(values, start, dtype=np.result_type(values, np.uint32)),
            own.max(initial=0) + 1,
        )[own]
        for values in columns
    )
    return results.runs.assign(
        passed_runs=passes.astype(int),
        graded_runs=graded.astype(int),
        total_wall_ms=np.where(timed > 0, total, np.nan),
        task_completion=passes / np.where(graded > 0, graded, np.nan),
    )


@remembered
def leading_arms(results: Results) -> pd.DataFrame:
    """By id, the arms that have trials: roughly best first, at a small part of the cost of scoring them."""
    counts = run_rates(results).groupby("arm_id")[["passed_runs", "graded_runs", "trials"]].sum()
    rate = (counts["passed_runs"] / counts["graded_runs"]).where(
        2 * counts["graded_runs"] >= counts["trials"]
    )
    order = counts.assign(rate=rate)[counts["trials"] > 0].sort_values(
        ["rate", "graded_runs"], ascending=False
    )
    return results.arms.reset_index().set_index("arm_id").loc[order.index]


def best_runs(results: Results) -> Results:
    """Each arm's run with the highest pass rate among those that measured half their trials; then the newer."""
    runs = run_rates(results)
    rate = runs["task_completion"].where(2 * runs["unmeasured"] <= runs["trials"])
    best = runs.assign(rate=rate).sort_values("rate", kind="stable", na_position="first")
    return results.narrow(~best["arm"].duplicated(keep="last").sort_index())


@remembered
def repeat_rates(results: Results) -> pd.DataFrame:
    """One row per repeat of a single arm that graded anything: its `seed`, last `run`, counts and `rate`."""
    trials = results.columns("repeat", "passed")
    repeat, passed = trials["repeat"].to_numpy(np.intp), trials["passed"]
    passes, graded = (
        np.bincount(repeat, flag) for flag in (passed.to_numpy(bool, na_value=False), passed.notna())
    )
    last = np.zeros(len(graded), dtype=int)
    last[repeat] = trials.index
    has = graded > 0
    counts = {
        "passes": passes[has].astype(int),
        "graded": graded[has].astype(int),
        "rate": passes[has] / graded[has],
    }
    return results.at(last[has], "repeat", "seed", "run").assign(**counts)
