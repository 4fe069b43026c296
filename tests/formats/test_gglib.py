import json

import pytest

from builders import results_of
from format_samples import (
    arms,
    column,
    detail,
    everything,
    gglib_candidate,
    gglib_envelope,
    gglib_proxy,
    gglib_report,
    gglib_result,
    gglib_scores,
    load,
    notes,
)

CONTAINERS = {
    "bare": lambda report: report,
    "command line": gglib_envelope,
    "desktop": lambda report: {"gglib_version": None, "hardware": None, "report": report},
    "history": lambda report: {"reports": [report]},
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("generation", [1, 2, 3, 4, 5])
def test_every_generation_loads_from_every_container(generation, container):
    found = arms(results_of(CONTAINERS[container](gglib_report(generation=generation))))

    treated, seeds = found["wren / gglib"], 2 if generation >= 3 else 1
    assert list(found) == ["wren / gglib", "wren / raw"]
    assert (treated["tool_accuracy"], treated["task_completion"], treated["tg_tps"]) == (0.75, 0.5, 25)
    assert (treated["seeds"], treated["runs"], treated["total_wall_ms"]) == (seeds, 2 * seeds, 4000 * seeds)
    assert treated["median_time_to_first_tool_call_ms"] == (400 if generation >= 2 else None)
    assert treated["transport_retries"] == (0 if generation == 5 else None)
    assert (treated["generated"] or {}).get("llm_calls") == (8 if generation == 5 else None)


def test_a_result_takes_its_seed_from_its_position():
    assert column(results_of(gglib_report()), "seed")[:4] == [11, 22, 11, 22]
    assert column(results_of(gglib_report(seeds=())), "seed") == [None] * 4


def test_a_dead_run_that_the_file_calls_a_pass_is_unmeasured():
    dead = gglib_result("b", 1.0, unmeasured="SSE byte-stream error", latency_ms=600_000)
    results = results_of(gglib_report(treated=(0.0, dead), seeds=[1]))

    ours, theirs = (arms(results, rule=rule)["wren / gglib"] for rule in ("measured", "producer"))
    assert (ours["task_completion"], ours["measured_wall_ms"], ours["total_wall_ms"]) == (0, 2000, 602_000)
    assert theirs["task_completion"] == 0.5
    assert (column(results, "unmeasured")[-1], column(results, "inferred")[-1]) == ("interrupted", None)


@pytest.mark.parametrize(
    ("generation", "said", "cause"),
    [
        (1, "no call; request to llama-server failed: refused", "never reached"),
        (2, "SSE byte-stream error: reset", "interrupted"),
        (2, "the task panicked", "harness crashed"),
        (2, "expected get_weather", None),
        (3, "request to llama-server failed", None),
    ],
)
def test_only_reports_that_cannot_mark_an_outage_have_it_inferred(generation, said, cause):
    result = gglib_result("a", 0.0, generation=generation, detail=said)
    results = results_of(gglib_report([1.0], [result], generation=generation, seeds=[1]))

    assert (column(results, "unmeasured")[1], column(results, "inferred")[1]) == (cause, cause and True)
    assert column(results, "error")[1] == said


def test_the_control_and_the_replicates_are_arms_with_scores_only():
    first, second = gglib_scores(0.35, runs=4, seeds=2), gglib_scores(0.15, runs=4, seeds=2)
    report = gglib_report(control=gglib_scores(0.72), raw_replicate=first, raw_replicates=[first, second])
    results = results_of(report)

    extras = {n: (a["composite"], a["runs"], a["rank"]) for n, a in arms(results).items() if a["scores_only"]}
    assert extras == {
        "wren / A/A 1": (0.35, 4, None),
        "wren / A/A 2": (0.15, 4, None),
        "wren / control": (0.72, 2, None),
    }
    assert set(results.runs["suite"]) == {"gglib"}
    assert notes(results)["gglib's control"].startswith("too_small")
    # The gaps among 0.25, 0.35 and 0.15 are 0.1, 0.1 and 0.2, and the stored effect is 0.5.
    assert notes(results)["gglib's A/A noise floor"].startswith("0.133 in composite, over 3 pairs")
    assert "exceeds_noise" in notes(results)["gglib's A/A noise floor"]


def test_a_dead_control_has_no_score_and_no_verdict():
    dead = gglib_scores(0.222, runs=2, unmeasured_runs=2)
    results = results_of(gglib_report(control=dead, raw_replicate=dead))

    control = arms(results)["wren / control"]
    assert (control["state"], control["composite"]) == ("empty_column", None)
    assert not notes(results).keys() & {"gglib's control", "gglib's A/A noise floor"}


def test_zeros_that_gglib_fills_in_are_not_reported():
    filled = gglib_scores(runs=0, measured_wall_ms=0, generated={"llm_calls": 0})

    stored = results_of(gglib_report() | {"raw": filled}).runs["reported"][0]
    assert json.loads(stored).keys() == {"tool_accuracy", "task_completion", "composite"}


def test_the_proxy_pair_is_a_suite_of_its_own():
    found = arms(results_of(gglib_report(proxy=gglib_proxy())))

    pair = {name: arm["task_completion"] for name, arm in found.items() if arm["suite"] == "gglib proxy"}
    assert pair == {"wren / proxy": 1, "wren / raw_auto": 0}


def test_a_history_runs_oldest_first_and_counts_once_beside_an_export(tmp_path):
    older, newer = gglib_report((0.1, 0.1), (0.2, 0.2)), gglib_report((0.3, 0.3), (0.4, 0.4))
    history = load(tmp_path, {"history.json": {"reports": [newer, older]}})

    assert column(history, "tool_match_score")[::4] == [0.1, 0.2, 0.3, 0.4]
    assert [detail(history, row).raw["tool_match_score"] for row in (0, 4, 8, 12)] == [0.1, 0.2, 0.3, 0.4]
    assert len(load(tmp_path, {"export.json": gglib_envelope(newer)}).trials) == 16


def sweep(best=(1.0, 1.0, 1.0), twin=(0.5, 0.5, 0.25)):
    return [
        gglib_candidate(scores=best),
        gglib_candidate(scores=(0.0,), temperature=1.5, pruned=True),
        gglib_candidate("incumbent", (0.5, 0.5, 0.5)),
        gglib_candidate("incumbent_calibration", twin),
    ]


def test_tune_candidates_are_arms_and_a_pruned_one_is_not_ranked_with_them(tmp_path):
    results = load(tmp_path, {"wren.json": {"results": sweep()}})

    assert {(a["suite"], name.split(" · ")[0], a["tool_accuracy"]) for name, a in arms(results).items()} == {
        ("gglib tune (3 tasks)", "wren / user_grid", 1),
        ("gglib tune (3 tasks)", "wren / incumbent", 0.5),
        ("gglib tune (3 tasks)", "wren / incumbent_calibration", 1.25 / 3),
        ("gglib tune (1 task)", "wren / user_grid", 0),
    }
    assert detail(results, 9).raw["tool_match_score"] == 0.25


def test_the_sweeps_of_two_models_never_pool_and_a_copy_counts_once(tmp_path):
    one, other = ({"results": [gglib_candidate("incumbent", scores)]} for scores in ((1.0, 1.0), (0.0, 0.0)))
    results = load(tmp_path, {"wren.json": one, "finch.json": other, "backup/wren (1).json": one})

    assert sorted((arm["task_completion"], arm["runs"]) for arm in arms(results).values()) == [(0, 2), (1, 2)]


@pytest.mark.parametrize(
    ("candidates", "verdict"),
    [
        (sweep(), "apply"),
        (sweep()[:3], "uncalibrated"),
        (sweep()[1:], "incumbent_stands"),
        (sweep(best=(0.25, 0.25, 0.25)), "incumbent_stands"),
        (sweep(best=(0.5, 0.5, 0.75)), "within_drift"),
        (sweep(best=(1.0, 0.4, 0.4), twin=(0.5, 0.5, 0.5)), "paired_disagrees"),
        ([gglib_candidate(task_results=[gglib_result(unmeasured="down")]), *sweep()[2:]], "contaminated"),
    ],
)
def test_the_apply_verdict(candidates, verdict):
    assert notes(results_of({"results": candidates}))["gglib's apply verdict"].split(":")[0] == verdict


def test_the_hardware_block_with_its_user_name_is_not_kept(tmp_path):
    assert "/home/ada" not in everything(load(tmp_path, {"r.json": gglib_envelope(gglib_report())}))


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("key", ["raw", "gglib", "tasks", "model_name"])
def test_a_report_that_lacks_a_part_is_a_problem_that_names_it(container, key):
    report = {name: value for name, value in gglib_report().items() if name != key}

    (problem,) = results_of(CONTAINERS[container](report)).problems
    assert problem.message.endswith(f"{key}: Field required")


def test_a_bad_value_is_a_problem_that_names_its_place():
    (problem,) = results_of(gglib_envelope(gglib_report(treated=(1.0, 1.5), seeds=[1]))).problems

    assert problem.message.startswith("report.tasks.1.gglib.0.tool_match_score: Input should be less")


def test_a_stored_count_that_is_not_whole_is_a_problem():
    (problem,) = results_of(gglib_report(control=gglib_scores(total_completion_tokens=1.5))).problems

    assert problem.message == "total_completion_tokens: the stored figure is not a count"


def test_an_empty_history_is_not_a_result():
    assert [p.message for p in results_of({"reports": []}).not_results] == ["a gglib history without reports"]
