import pytest
from pytest import approx
from scipy import stats

from builders import lost, outcome, outcomes, record, repeats, results_of, write_all
from evalcore import compare, load
from evalcore.analysis.compare import compare_sides
from evalcore.analysis.paired import holm
from evalcore.analysis.periods import SelectionError, latest_against_week
from evalcore.analysis.sides import side_of


def between(baseline, candidate, **options):
    results = results_of(*repeats("a", *baseline), *repeats("b", *candidate))
    return compare(results, baseline="a", candidate="b", **options)


def test_both_intervals_by_hand():
    found = between(["PFFF", "PPFF"], ["PPPF", "PPFF"])

    # Task means are 1, ½, 0, 0 and 1, 1, ½, 0. Each arm has one task with s² = ½; N = 8.
    suite = stats.t.ppf(0.975, 4) * (2 * (0.5 / 2) / 4**2 + 1 / 8**2) ** 0.5
    new_tasks = stats.t.ppf(0.975, 3) * ((1 / 12) / 4 + 1 / (4 * 8)) ** 0.5
    assert (found.difference, found.baseline_value, found.candidate_value) == (0.25, 0.375, 0.625)
    assert found.suite_interval == approx((0.25 - suite, 0.25 + suite))
    assert found.new_tasks_interval == approx((0.25 - new_tasks, 0.25 + new_tasks))
    assert (found.verdict, found.wins, found.losses, found.ties) == ("unresolved", 2, 0, 2)
    assert found.more_seeds == 10  # 2 seeds × 0.0469 × 2.80² ÷ 0.25² = 11.8, less the two run.


def test_three_tasks_that_always_break_are_called_on_this_suite_only():
    found = between(["P" * 21] * 10, ["FFF" + "P" * 18] * 10)

    assert found.verdict == "worse"
    assert found.new_tasks_interval[1] > 0


def test_without_repeats_the_verdict_rests_on_the_tasks():
    found = between(["F" * 10], ["P" * 9 + "F"])

    assert (found.verdict, found.suite_interval) == ("better", None)


def test_equivalence_needs_the_whole_interval_within_the_margin():
    same = ["PF" * 10] * 3

    assert between(same, same).verdict == "equivalent"
    assert between(same, same, margin=0.01).verdict == "unresolved"


def test_runs_that_disagree_widen_the_interval():
    steady = ["PF" * 20, "FP" * 20] * 2
    wobbly = ["P" * 40, "F" * 40] * 2

    calm, wild = between(steady, steady), between(steady, wobbly)

    assert (calm.runs_disagree, wild.runs_disagree) == (False, True)
    assert wild.suite_interval[1] > 3 * calm.suite_interval[1]


def test_a_seed_run_again_adds_no_confidence():
    def arms(copies):
        return [
            record(label, outcomes(pattern, seed=1), f"2026-03-0{day + 1} 12:00:00")
            for label, pattern in (("a", "PFFFPF"), ("b", "PPPFPF"))
            for day in range(copies)
        ]

    once, again = (compare(results_of(*arms(copies)), "a", "b") for copies in (1, 5))

    assert (again.suite_interval, again.new_tasks_interval) == (None, once.new_tasks_interval)


def test_unmeasured_trials_that_could_reverse_a_verdict_withhold_it():
    baseline = ["FF" + "P" * 8] * 3

    safe = between(baseline, ["P" * 9 + "U"] * 3)
    doubtful = between(baseline, ["P" * 7 + "UUU"] * 3)

    assert (safe.verdict, safe.unmeasured_range) == ("better", approx((0.1, 0.2)))
    assert (doubtful.verdict, doubtful.unmeasured_range) == ("withheld", approx((-0.1, 0.2)))
    assert (doubtful.shared_tasks, doubtful.unmeasured_tasks) == (7, 3)


def test_an_empty_column_gives_no_difference_and_no_ratio():
    found = between(["PPP"], ["UUU"])

    assert (found.verdict, found.difference, found.wall_time_speedup) == ("withheld", None, None)
    assert "empty column" in found.reason


def test_one_shared_task_is_no_basis_for_a_verdict():
    found = between(["PP  "] * 3, [" FFF"] * 3)

    assert (found.verdict, found.shared_tasks) == ("withheld", 1)
    assert (found.baseline_only_tasks, found.candidate_only_tasks) == (1, 2)


def test_speed_uses_measured_trials_of_shared_tasks():
    a = [outcome("t0", ms=2000, tokens=30), outcome("t1", ms=4000, tokens=30), outcome("t2", ms=50_000)]
    b = [outcome("t0", ms=1000), outcome("t1", ms=3000), lost("t2", 600_000)]

    found = compare(results_of(record("a", a), record("b", b)), "a", "b")

    assert (found.wall_time_speedup, found.completion_token_ratio) == (6000 / 4000, 3)
    assert found.wall_time_speedup_interval[0] < 1.5 < found.wall_time_speedup_interval[1]


def test_composites_are_compared_over_shared_axes():
    looping = {"iterations": 3, "loop_detected": True}
    a = [outcome(f"t{i}", False, tool_match_score=0.5, **looping) for i in range(3)]
    b = [outcome(f"t{i}", False, tool_match_score=0.8) for i in range(3)]

    found = compare(results_of(record("a", a), record("b", b)), "a", "b", metric="composite")

    assert found.composite_axes == ("tool_accuracy", "task_completion")
    assert found.difference == approx(0.4 * 0.3 / 0.6)


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03]) == approx([0.06, 0.03, 0.06])


def test_a_marginal_win_does_not_survive_among_several_candidates():
    base, gain = "F" * 6 + "PF" * 7, "P" * 5 + "F" + "PF" * 7
    results = results_of(record("a", base), record("b", gain), record("c", base), record("d", base))
    a, *others = (side_of(results, arm) for arm in "abcd")

    assert compare_sides(a, others[:1])[0].verdict == "better"
    assert compare_sides(a, others)[0].verdict == "unresolved"


def test_sides_can_be_paths_periods_or_results(tmp_path):
    write_all(tmp_path / "old", repeats("m", "PPPP", "PPPP", day=1))
    write_all(tmp_path / "new", repeats("m", "PFFF", day=5))
    results = load(tmp_path)
    week, tonight = latest_against_week(results)

    ways = [
        compare(results, tmp_path / "old", tmp_path / "new"),
        compare(results, "m", "m", baseline_runs="..2026-03-01", candidate_runs="latest"),
        compare(results, "m", "m", baseline_runs=week, candidate_runs=tonight),
        compare(baseline=load(tmp_path / "old"), candidate=load(tmp_path / "new")),
    ]

    assert [(found.difference, found.baseline_trials, found.shared_runs) for found in ways] == [
        (-0.75, 8, 0)
    ] * 4


def test_an_ambiguous_or_unknown_name_lists_the_arms():
    results = results_of(
        record("m", "PP", temperature=0.2), record("m", "PF", temperature=0.9), record("n", "FF")
    )

    with pytest.raises(SelectionError, match=r"2 arms.*'m · temperature=0\.2', 'm · temperature=0\.9'"):
        compare(results, "m", "n")
    with pytest.raises(SelectionError, match=r"no arm.*'n'"):
        compare(results, "nobody", "n")


@pytest.mark.parametrize(
    ("name", "difference", "suite", "new_tasks", "verdict"),
    [
        ("healthy", 0.2222, (0.0941, 0.3504), (0.0648, 0.3796), "better"),
        ("timeouts", 0.0667, (0.0046, 0.1288), (-0.1018, 0.2351), "withheld"),
        ("timeouts_gen4", 0.0667, (0.0046, 0.1288), (-0.1018, 0.2351), "withheld"),
        ("empty_column", None, None, None, "withheld"),
    ],
)
def test_the_worked_values(conformance, name, difference, suite, new_tasks, verdict):
    found = compare(load(conformance / "gglib" / f"{name}.json"), "raw", "gglib")

    assert found.verdict == verdict
    for ours, theirs in (
        (found.difference, difference),
        (found.suite_interval, suite),
        (found.new_tasks_interval, new_tasks),
    ):
        assert ours == approx(theirs, abs=5e-5)


@pytest.mark.parametrize(("name", "gglibs_delta"), [("healthy", 0.18130511), ("loop_one_side", 0.02821869)])
def test_on_balanced_data_the_composite_difference_is_gglibs(conformance, name, gglibs_delta):
    found = compare(load(conformance / "gglib" / f"{name}.json"), "raw", "gglib", metric="composite")

    assert found.difference == approx(gglibs_delta, abs=1e-7)


def test_an_arm_with_scores_only_gets_no_verdict(conformance):
    found = compare(load(conformance / "gglib" / "healthy.json"), "raw", "control")

    assert (found.verdict, found.difference) == ("withheld", None)
    assert "scores only" in found.reason
