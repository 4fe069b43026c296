"""Cheap counts by run, and the runs, arms and suites that they pick out."""

import numpy as np
import pandas as pd

from evalcore.analysis.reported import reported_scores
from evalcore.results import Results, remembered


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


def suites_of(results: Results) -> list[str]:
    """Those with the most trials first."""
    sizes = results.runs.groupby("suite")["trials"].sum()
    return list(map(str, sizes.sort_values(ascending=False, kind="stable").index))


def ranked_arms(results: Results, like: str | None = None) -> list[str]:
    """The ids of the arms with trials in one suite, best first: that of the arm `like`, or the busiest."""
    suite_of = leading_arms(results)["suite"]
    sizes = suite_of.value_counts()
    suites = [*suite_of[suite_of.index == like], *suites_of(results)]
    suite = next((name for name in suites if like or sizes[name] > 1), suites[0])
    return list(map(str, suite_of.index[suite_of == suite]))


def busiest_arm(results: Results) -> str:
    """The id of the arm with the most runs."""
    return str(results.runs["arm_id"].value_counts().idxmax())


def run_figures(results: Results) -> pd.DataFrame:
    """`run_rates`, where a run with scores only has the trials, pass rate and time that its file reports."""
    runs = run_rates(results)
    if not runs["scores_only"].any():
        return runs
    stated = reported_scores(results, ["run"], score_the_dead=False).set_index("run").reindex(runs["run"])
    names = {"trials": "runs", "unmeasured": "unmeasured_runs"}
    columns = {
        name: runs[name].mask(runs["scores_only"], stated[names.get(name, name)].to_numpy())
        for name in ("trials", "unmeasured", "task_completion", "total_wall_ms")
    }
    return runs.assign(**columns)
