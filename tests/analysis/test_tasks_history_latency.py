from math import comb

import numpy as np
from pytest import approx

from builders import lost, outcome, outcomes, record, repeats, results_of
from evalcore.analysis import history, latency, tasks
from evalcore.analysis.runs import best_runs, latest_runs
from evalcore.analysis.shifts import steadiness
from evalcore.analysis.sides import side_of
from evalcore.analysis.trials import find_trial, neighbours, trial_id


def test_each_kind_of_task():
    results = results_of(
        *repeats("a", "FPPFPP", "FPFFPP"), *repeats("b", "PFPFUP", "PFFFUP"), record("dead", "UUUUUU")
    )

    grid = tasks.task_grid([side_of(results, arm) for arm in ("a", "b", "dead")]).tasks

    found = {kind: list(grid.index[grid[kind]]) for kind in tasks.KINDS}
    assert found == {kind: [f"t{i}"] for i, kind in enumerate(tasks.KINDS)}


def test_pass_at_k_and_pass_hat_k_leave_unmeasured_trials_out():
    results = results_of(*repeats("a", "PP", "PF", "PU", "FU"))

    found = tasks.reliability(results).set_index("k")

    # t0 passed 3 of 4 and t1 1 of 2.
    assert found.at[2, "pass_hat_k"] == approx((comb(3, 2) / comb(4, 2) + 0) / 2)
    assert found.at[2, "pass_at_k"] == 1
    assert (found.at[3, "pass_hat_k"], found.at[3, "tasks"]) == (approx(1 / 4), 1)


def test_failing_expectations_count_measured_trials_only():
    both = outcome("t0", False, predicates=[["A", False], ["B", False], ["C", True]])
    trials = [both, outcome("t1", False, predicates=[["B", False]]), lost("t2", predicates=[["A", False]])]

    assert tasks.failing_expectations(results_of(record("a", trials))) == {"B": 2, "A": 1}


def test_a_regressed_task_pairs_a_pass_of_the_baseline_with_a_failure_of_the_candidate():
    results = results_of(*repeats("a", "PP", "PP", "FP"), *repeats("b", "FP", "FP", "PP"))
    sides = [side_of(results, arm) for arm in "ab"]

    pairs = tasks.telling_pairs(*sides, tasks.task_grid(sides).tasks["change"], "passed")

    chosen = results.trials.loc[pairs["t0"], ["arm", "task", "passed"]]
    assert chosen.to_numpy().tolist() == [["a", "t0", True], ["b", "t0", False]]


def test_a_trial_keeps_its_id_when_files_arrive():
    first = record("b", "PFP")
    wanted = trial_id(results_of(first).trials.iloc[1])
    later = results_of(first, record("a", "FF", "2020-01-01 00:00:00"), record("b", "PPP", temperature=0.1))

    found = find_trial(later, wanted)

    assert (found["task"], found["passed"]) == ("t1", False)
    assert [find_trial(later, near)["task"] for near in neighbours(later, found)] == ["t0", "t2"]
    assert find_trial(results_of(record("b", "P FP")), wanted) is None


def test_history_has_a_gap_for_a_dead_run_and_a_shift_for_a_lasting_drop():
    good, bad = "P" * 18 + "FF", "P" * 6 + "F" * 14
    results = results_of(*repeats("a", good, good, "U" * 20, good, bad, bad))

    rates = history.over_runs(results, "wall_ms")["task_completion"]
    (shift,) = steadiness(results)["a"].shifts

    assert rates.tolist() == approx([0.9, 0.9, np.nan, 0.9, 0.3, 0.3], nan_ok=True)
    assert (shift.at.minute, shift.was, shift.now) == (4, approx(0.9), approx(0.3))


def test_a_lasting_slowdown_is_a_shift_too():
    fast, slow = (repeats("a", *["P" * 20] * 3, ms=ms, day=day) for ms, day in ((100, 1), (300, 2)))
    results = results_of(*fast, *slow)

    (shift,) = steadiness(results, "wall_ms")["a"].shifts

    assert (shift.at.day, shift.was, shift.now) == (2, 100, 300)
    assert not steadiness(results)["a"].disagree


def test_changes_of_settings_and_of_tasks_are_named():
    runs = [*repeats("a", "PP", day=1), *repeats("a", "PP", day=2, temperature=0.2)]
    runs += repeats("a", "PPP", day=3, temperature=0.2)

    what = history.changes(results_of(*runs))["what"].tolist()

    assert what == ["temperature 0.7 → 0.2", "the set of tasks (2 → 3)"]


def test_the_best_run_is_not_one_that_lost_most_of_its_trials():
    results = results_of(*repeats("a", "PUUU", "PPPF", "PFFF"))

    assert best_runs(results).runs["started"].dt.minute.tolist() == [1]
    assert latest_runs(results).runs["started"].dt.minute.tolist() == [2]


def test_a_distribution_says_who_is_missing_and_names_the_slow():
    timed = [outcome(f"t{i}", time_to_first_token_ms=ms) for i, ms in enumerate([100, 200, 300, 9400])]
    results = results_of(record("a", [*timed, *outcomes("    PU")]))

    found = latency.distribution(results, "time_to_first_token_ms")

    row = found.arms.iloc[0]
    assert row[["n", "median", "mean", "slow", "unmeasured", "untimed"]].tolist() == [4, 250, 2500, 1, 1, 1]
    assert row["p90"] == approx(300 + 0.7 * 9100)
    assert found.slowest["task"].iloc[0] == "t3"


def test_a_long_curve_is_thinned_but_keeps_its_tail():
    results = results_of(record("a", [outcome(f"t{ms}", ms=ms) for ms in range(1, 5001)]))

    curve = latency.distribution(results, "wall_ms").curves["a"]

    assert len(curve.ms) <= latency.FEW
    assert curve.ms[-10:].tolist() == list(range(4991, 5001))
    assert curve.share == approx(curve.ms / 5000)
    assert curve.histogram.sum() == approx(1)
