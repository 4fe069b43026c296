import pytest

from format_samples import (
    arms,
    column,
    detail,
    load,
    notes,
    only_arm,
    terminal_bench_results,
    terminal_bench_row,
)


def read(folder, *rows):
    return load(folder, {"coder.json": terminal_bench_results(rows)})


@pytest.mark.parametrize(
    ("mode", "resolved", "fields", "cause"),
    [
        ("none", False, {}, None),
        ("agent_timeout", True, {}, None),
        ("context_length_exceeded", None, {}, None),
        ("output_length_exceeded", False, {}, None),
        ("fatal_llm_parse_error", None, {}, None),
        ("unknown_agent_error", False, {}, None),
        ("unknown_agent_error", None, {}, "harness crashed"),
        ("unknown_agent_error", None, {"agent_started_at": None}, "never reached"),
        ("agent_installation_failed", False, {"total_output_tokens": 0}, "never reached"),
        ("test_timeout", None, {}, "ungraded"),
        ("parse_error", None, {}, "ungraded"),
    ],
)
def test_which_failure_modes_are_measured(tmp_path, mode, resolved, fields, cause):
    results = read(tmp_path, terminal_bench_row("a", resolved, mode, **fields))

    assert column(results, "unmeasured") == [cause]
    assert column(results, "passed") == [None if cause else bool(resolved)]


def test_a_timeout_has_the_agents_time_and_no_token_count(tmp_path):
    results = read(tmp_path, terminal_bench_row("a", False, "agent_timeout", total_output_tokens=0))

    assert (column(results, "wall_ms"), column(results, "completion_tokens")) == ([30_000], [None])
    assert column(results, "failed_expectations") == ["test_order"]
    assert detail(results).expectations == [("test_exists", True), ("test_order", False)]


def test_missing_attempts_mark_the_run_unfinished(tmp_path):
    results = read(tmp_path, *(terminal_bench_row(attempt=f"{n}-of-3") for n in (1, 2)))

    assert (only_arm(results)["tasks"], only_arm(results)["seeds"]) == (1, 2)
    assert "3 attempts" in notes(results)["Unfinished"]


def test_run_folders_name_the_arms_and_trial_folders_add_nothing(tmp_path):
    files = {}
    for run in ("first", "second"):
        row = terminal_bench_row("sort", id=run)
        files[f"{run}/results.json"] = terminal_bench_results([row])
        files[f"{run}/sort/sort.1-of-1.run/results.json"] = row
        files[f"{run}/sort/sort.1-of-1.run/agent-logs/debug.json"] = b'{"cut'

    results = load(tmp_path, files | {"copy.json": files["first/results.json"]})

    assert {name: arm["runs"] for name, arm in arms(results).items()} == {"first": 1, "second": 1}
    assert results.problems == []


def test_a_bad_verdict_is_a_problem_and_no_rows_are_not(tmp_path):
    bad = terminal_bench_results([terminal_bench_row(resolved="maybe")])

    results = load(tmp_path, {"bad.json": bad, "new.json": terminal_bench_results([])})

    assert [problem.message.split(":")[0] for problem in results.problems] == ["results.0.is_resolved"]
    assert [entry.path for entry in results.not_results] == ["new.json"]


def test_an_absurd_start_is_named(tmp_path):
    rows = [terminal_bench_row(), terminal_bench_row("zip", trial_started_at="0001-01-01T00:00:00")]

    (problem,) = load(tmp_path, {"results.json": terminal_bench_results(rows)}).problems

    assert problem.message == "the run's date is in the year 1, outside 1970 to 2199"
