import json

import pytest

from format_samples import arms, column, llmperf_row, llmperf_summary, load, only_arm


def test_a_short_reply_is_measured_and_other_codes_are_not(tmp_path):
    rows = [llmperf_row(), llmperf_row(1.5, 2, -100), llmperf_row(0, 0, 429), llmperf_row(9, 0, -1)]

    results = load(tmp_path, {"small.json": rows})

    assert column(results, "unmeasured") == [None, None, "never reached", "interrupted"]
    assert only_arm(results)["mean_time_to_first_token_ms"] == 1000
    assert only_arm(results)["total_completion_tokens"] == 300
    assert only_arm(results, rule="producer")["mean_time_to_first_token_ms"] == 500


@pytest.mark.parametrize(
    ("rows", "summary"),
    [
        ("small_individual_responses.json", "small_summary.json"),
        ("individual/small.json", "summary/small.json"),
    ],
)
def test_a_summary_describes_the_requests_beside_it(tmp_path, rows, summary):
    results = load(tmp_path, {rows: [llmperf_row()] * 2, summary: llmperf_summary()})

    assert (only_arm(results)["arm"], len(results.runs)) == ("small", 1)
    assert json.loads(results.runs.at[0, "config"])["model"] == "acme/small"
    assert [entry.path for entry in results.not_results] == [summary]


def test_a_summary_stands_alone_until_its_requests_arrive(tmp_path):
    summary = llmperf_summary(results_number_errors=2, results_error_code_frequency="{-100.0: 1, 429.0: 1}")

    alone = only_arm(load(tmp_path, {"small_summary.json": summary}))
    joined = load(tmp_path, {"small_individual_responses.json": [llmperf_row()]})

    assert (alone["scores_only"], alone["unmeasured_runs"]) == (True, 1)
    assert list(joined.runs["scores_only"]) == [False]


def test_a_broken_summary_does_not_hide_the_requests(tmp_path):
    results = load(
        tmp_path, {"a_summary.json": b'{"model": "a', "a_individual_responses.json": [llmperf_row()]}
    )

    assert ([problem.path for problem in results.problems], len(results.trials)) == (["a_summary.json"], 1)


def test_folders_keep_arms_apart_in_one_suite(tmp_path):
    results = load(tmp_path, {"east/small.json": [llmperf_row(1)], "west/small.json": [llmperf_row(2)]})

    assert set(arms(results)) == {"small · folder=east", "small · folder=west"}
    assert set(results.runs["suite"]) == {"llmperf"}


def test_copies_count_once_but_two_outages_are_not_copies(tmp_path):
    up, down = [llmperf_row()], [llmperf_row(0, 0, 429)]
    files = {"a.json": up, "b.json": up, "c.json": down, "d.json": down}

    assert set(arms(load(tmp_path, files))) == {"a", "c", "d"}
