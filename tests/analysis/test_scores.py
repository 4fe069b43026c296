import gc
import pickle
import weakref
from dataclasses import fields

import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from builders import lost, outcome, outcomes, record, repeats, results_of
from evalcore import ArmScores, Weights, arm_scores, score_arms
from evalcore.analysis.intervals import median_intervals
from evalcore.analysis.runs import latest_runs
from evalcore.analysis.sides import side_of


def only(*documents, **options):
    (scores,) = arm_scores(results_of(*documents), **options).values()
    return scores


def test_arm_scores_has_the_sixteen_published_fields_as_columns():
    names = {field.name for field in fields(ArmScores)}

    assert len(names) == 16
    assert names <= set(score_arms(results_of(record("a", "PF"))))


def test_an_unmeasured_trial_is_neither_a_pass_nor_a_failure_and_costs_only_total_time():
    dead = lost("t2", 600_000, unmeasured="timed out", tokens=500, time_to_first_tool_call_ms=9) | {
        "passed": True
    }
    document = record("a", [outcome("t0", True, 1000), outcome("t1", False, 3000), dead])

    scores = only(document)

    assert (scores.runs, scores.measured_runs, scores.task_completion) == (3, 2, 1 / 2)
    assert (scores.measured_wall_ms, scores.total_wall_ms) == (4000, 604_000)
    assert (scores.total_completion_tokens, scores.tg_tps) == (20, 20 / 4)
    assert scores.mean_time_to_first_tool_call_ms is None
    assert scores.is_partly_unmeasured and not scores.is_empty_column
    assert only(document, rule="producer").task_completion == 2 / 3


def test_an_empty_column_has_counts_and_cost_and_no_other_number():
    results = results_of(record("dead", "UUU"), record("live", "FFF"))

    dead = score_arms(results).set_index("arm").loc["dead"]

    assert (dead["state"], dead["runs"], dead["total_wall_ms"]) == ("empty_column", 3, 300)
    figures = [
        "rank",
        "task_completion",
        "composite",
        "pass_low",
        "measured_wall_ms",
        "median_wall_ms",
        "tg_tps",
    ]
    assert dead[figures].isna().all()
    assert arm_scores(results)["dead"].is_empty_column


def test_loop_avoidance_counts_only_trials_that_could_loop():
    guards = {"stagnation_detected": False, "loop_detected": False}
    trials = [
        outcome("short", **guards, iterations=1),
        outcome("long", **guards, iterations=2),
        outcome("looped", **guards | {"loop_detected": True}, iterations=1),
        outcome("stalled", **guards | {"stagnation_detected": True}, iterations=5),
    ]

    scores = only(record("a", trials))

    assert (scores.loop_avoidance, scores.loop_eligible) == (1 / 3, 3)


@pytest.mark.parametrize(
    ("weights", "expected"),
    [(Weights(), (0.4 * 0.75 + 0.2 * 0.5) / 0.6), (Weights(1, 5, 3), (0.75 + 1.5) / 4)],
)
def test_an_absent_axis_claims_no_weight(weights, expected):
    trials = [outcome("t0", True, tool_match_score=1), outcome("t1", False, tool_match_score=0.5)]

    assert only(record("a", trials), weights=weights).composite == approx(expected)


@pytest.mark.parametrize("weights", [(0, 0, 0), (-1, 1, 1), (float("nan"), 1, 1)])
def test_senseless_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weights must be"):
        Weights(*weights)


def test_generated_is_summed_but_for_the_largest_batch():
    trials = [outcome(f"t{n}", generated={"llm_calls": n, "max_tool_calls_in_batch": n}) for n in (2, 3)]

    generated = only(record("a", trials)).generated

    assert (generated["llm_calls"], generated["max_tool_calls_in_batch"], generated["answer_chars"]) == (
        5,
        3,
        None,
    )


def test_a_seed_run_twice_is_one_seed_and_unseeded_runs_are_each_one():
    twice = [record("a", outcomes("PF", seed=7), f"2026-03-0{day} 12:00:00") for day in (1, 2)]

    assert (only(*twice).seeds, only(*twice).runs) == (1, 4)
    assert only(*repeats("a", "PF", "PF", "PF")).seeds == 3


def test_arms_that_lost_over_half_their_trials_are_shown_but_not_ranked():
    results = results_of(record("most", "PUUU"), record("half", "PFUU"), record("all", "PPPF"))

    scores = score_arms(results).set_index("arm")

    assert scores["rank"].to_dict() == {"all": 1, "half": 2, "most": None}
    assert scores.at["most", "task_completion"] == 1


def test_different_suites_are_ranked_apart():
    results = results_of(record("a", "PF"), record("b", "PPPP"))

    assert score_arms(results)["rank"].tolist() == [1, 1]


def test_one_seed_gets_the_textbook_wilson_interval():
    (row,) = score_arms(results_of(record("a", "PPPPPPPFFF"))).itertuples()

    assert (row.pass_low, row.pass_high) == approx(
        tuple(stats.binomtest(7, 10).proportion_ci(method="wilson"))
    )


def test_repeats_that_all_agree_are_worth_their_tasks_and_no_more():
    (row,) = score_arms(results_of(*repeats("a", *["PPPPPPPFFF"] * 5))).itertuples()

    # Wilson's at n = 10 tasks, with t(9) = 2.262 for z.
    z = stats.t.ppf(0.975, 9)
    centre, half = 0.7 + z**2 / 20, z * (0.7 * 0.3 / 10 + z**2 / 400) ** 0.5
    assert (row.pass_low, row.pass_high) == approx(
        [(centre + side * half) / (1 + z**2 / 10) for side in (-1, 1)]
    )


def test_median_intervals_are_the_sign_tests_order_statistics():
    values = pd.Series([*range(1, 21), *range(1, 6)], dtype=float)

    found = median_intervals(values, pd.Series([0] * 20 + [1] * 5))

    assert tuple(found.loc[0]) == tuple(stats.quantile_test(values[:20]).confidence_interval()) == (6, 15)
    assert found.loc[1].isna().all()


def test_a_snapshot_is_freed_at_once_whatever_was_computed_from_it():
    results = results_of(*repeats("a", "PF", "PP"), record("b", "FF"))
    alone = results_of(record("a", "PF"))
    kept = results.select(arms=["a"])
    for snapshot in (results, alone, kept):
        score_arms(side_of(latest_runs(snapshot), "a").results)
    gone = [weakref.ref(results), weakref.ref(alone)]

    gc.disable()
    try:
        del results, alone, snapshot
        assert [reference() for reference in gone] == [None, None]
    finally:
        gc.enable()
    assert score_arms(pickle.loads(pickle.dumps(kept)))["task_completion"].tolist() == [3 / 4]


def test_a_run_that_measured_nothing_is_a_seed_but_not_a_measured_one():
    (row,) = score_arms(results_of(*repeats("a", "PF", "UU", "PU"))).itertuples()

    assert (row.seeds, row.measured_seeds) == (3, 2)


def test_two_threads_give_the_same_scores(monkeypatch):
    documents = [*repeats("a", "PFU", "PPF"), record("b", "UFF")]
    alone = score_arms(results_of(*documents))

    monkeypatch.setattr("evalcore.analysis.groups.THREADED_TRIALS", 0)

    pd.testing.assert_frame_equal(score_arms(results_of(*documents)), alone)


def test_throughput_leaves_out_the_time_of_trials_without_usage():
    assert (
        only(record("a", [outcome("t0", ms=500, tokens=20), outcome("t1", ms=9000, tokens=None)])).tg_tps
        == 40
    )
