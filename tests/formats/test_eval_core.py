from datetime import UTC, datetime

import pytest

from builders import lost, outcome, record, results_of
from format_samples import arms, column, detail, lines, load, only_arm


def problem(document):
    results = results_of(document)
    assert len(results.trials) == 0
    (found,) = results.problems
    return found.message


def test_an_outcome_becomes_a_trial():
    failed = outcome("b", False, 2500.5, tokens=None, predicates=[["Kind", True], ["Is\n5", False]])
    results = results_of(record("m", [outcome("a", tokens=0), failed]))

    assert column(results, "task") == ["a", "b"]
    assert column(results, "passed") == [True, False]
    assert column(results, "wall_ms") == [100, 2500.5]
    assert column(results, "completion_tokens") == [0, None]
    assert column(results, "failed_expectations") == [None, "Is 5"]
    assert results.runs["started"].tolist() == [datetime(2026, 3, 1, 12)]


def test_what_a_plain_record_lacks_is_absent():
    arm = only_arm(results_of(record("m", "PF")))

    lacked = [
        "tool_accuracy",
        "loop_eligible",
        "transport_retries",
        "generated",
        "mean_time_to_first_token_ms",
    ]
    assert [arm[name] for name in lacked] == [None] * 5
    assert arm["composite"] == arm["task_completion"] == 0.5


def test_the_extra_keys_fill_their_columns():
    extras = {
        "seed": -7,
        "category": "sums",
        "time_to_first_token_ms": 12.5,
        "time_to_first_tool_call_ms": 30,
        "transport_retries": 2,
        "tool_match_score": 0.25,
        "iterations": 3,
        "loop_detected": True,
        "stagnation_detected": False,
    }
    given = outcome("a", generated={"llm_calls": 4}, colour="red", **extras)
    results = results_of(record("m", [given], timestamp="2026-03-01T12:00:00+09:00", format_version=1))

    assert {name: column(results, name)[0] for name in extras} == extras
    assert column(results, "llm_calls") == [4]
    assert results.runs["started"][0].to_pydatetime().astimezone(UTC) == datetime(2026, 3, 1, 3, tzinfo=UTC)


def test_the_oldest_shape_loads(tmp_path):
    old = record("m", [outcome("a", latency=[1, 500_000_000], tool_calls=['add({"x":"(2)"})'])])
    del old["system_prompt"], old["report"]["system_prompt"], old["report"]["outcomes"][0]["transcript"]
    results = load(tmp_path, {"old.json": old})

    assert column(results, "wall_ms") == [1500]
    assert detail(results).messages[0]["tool_calls"] == [
        {"function": {"name": "add", "arguments": '{"x":"(2)"}'}}
    ]


@pytest.mark.parametrize(
    ("fields", "cause", "inferred"),
    [
        ({}, "never reached", True),
        ({"error": ""}, "never reached", True),
        ({"error": "agent run failed: upstream is down", "tokens": 0}, "never reached", True),
        ({"error": "panic: index out of bounds"}, "harness crashed", True),
        ({"transcript": [{"role": "user", "content": "2+3?"}, "note", None]}, "never reached", True),
        ({"transcript": [7, {"role": "assistant", "content": None}]}, None, None),
        ({"tokens": 3}, None, None),
        ({"tool_calls": ["add({})"]}, None, None),
        ({"final_text": "5"}, None, None),
        ({"time_to_first_tool_call_ms": 9}, None, None),
        ({"error": None}, None, None),
        ({"unmeasured": None}, None, None),
        ({"unmeasured": "the stream broke", "tokens": 3, "passed": True}, "interrupted", None),
        ({"unmeasured": "no judge", "unmeasured_cause": "ungraded"}, "ungraded", None),
    ],
)
def test_an_error_without_a_sign_of_a_reply_is_unmeasured_unless_the_record_says(fields, cause, inferred):
    results = results_of(record("m", [lost("a") | fields]))

    assert (column(results, "unmeasured"), column(results, "inferred")) == ([cause], [inferred])
    assert column(results, "passed") == [None if cause else False]


def test_cases_that_share_a_name_stay_apart_unless_the_whole_suite_ran_again():
    clash = results_of(record("m", [outcome(name) for name in "aba"]))
    again = results_of(record("m", [outcome(name) for name in "abab"]))

    assert (column(clash, "task"), column(clash, "repeat")) == (["a", "b", "a (#2)"], [1, 1, 1])
    assert (column(again, "task"), column(again, "repeat")) == (list("abab"), [1, 1, 2, 2])


def test_temperatures_are_compared_as_32_bit_floats():
    records = [
        record("m", p, temperature=t) for p, t in (("PP", 0.7), ("PF", 0.699999988079071), ("FF", None))
    ]

    runs = {name: arm["runs"] for name, arm in arms(results_of(*records)).items()}
    assert runs == {"m · temperature=0.7": 4, "m · no temperature": 2}


@pytest.mark.parametrize("folder", ["cases", "./cases/", "/home/ada/cases", "C:\\Users\\ada\\cases"])
def test_the_suite_is_the_same_on_every_machine(folder):
    assert only_arm(results_of(record("m", "P", cases_dir=folder)))["suite"] == "cases"


def test_a_record_without_outcomes_is_a_run_and_no_score():
    results = results_of(record("m", ""))

    assert (results.runs["trials"].tolist(), results.problems, arms(results)) == ([0], [], {})


def test_an_unreadable_date_falls_back_on_the_other_and_then_on_the_file():
    runs = results_of(record("a", "P", timestamp_display="noon"), record("b", "P", when="noon")).runs

    assert (runs["dated"].tolist(), runs["started"][0]) == ([True, False], datetime(2026, 3, 1, 12))


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"passed": "yes"}, "passed: Input should be a valid boolean"),
        ({"name": 7}, "name: Input should be a valid string"),
        ({"tokens": -1}, "tokens: Input should be a whole number from 0"),
        ({"tokens": True}, "tokens: Input should be a whole number from 0"),
        ({"latency": {"secs": True, "nanos": 0}}, "latency.secs: Input should be a whole number from 0"),
        ({"time_to_first_token_ms": True}, "time_to_first_token_ms: Input should be a valid number"),
        ({"tokens": 2.5}, "tokens: Input should be a whole number from 0"),
        ({"tokens": 10**30}, "tokens: Input should be a whole number from 0"),
        ({"seed": 2**63}, "seed: Input should be less than"),
        ({"latency": 1.5}, "latency: Input should be"),
        ({"latency": {"secs": -1, "nanos": 0}}, "latency.secs: Input should be a whole number from 0"),
        ({"latency": {"secs": 10**12, "nanos": 0}}, "latency.secs: Input should be a whole number from 0"),
        ({"tool_match_score": 1.5}, "tool_match_score: Input should be less than or equal to 1"),
        ({"time_to_first_token_ms": float("inf")}, "time_to_first_token_ms: Input should be less"),
    ],
)
def test_a_bad_value_is_a_problem_that_names_its_field(fields, said):
    assert problem(record("m", [outcome("a"), outcome("b") | fields])).startswith(f"report.outcomes.1.{said}")


def test_a_record_from_the_future_is_refused():
    assert problem(record("m", "P", format_version=2)) == "format_version: 2 needs a newer evalcore"
    assert "year 9999" in problem(record("m", "P", when="9999-01-01 00:00:00"))


def test_records_joined_into_one_file_are_named_as_such(tmp_path):
    pair = [record("a", "PF"), record("b", "PP")]
    files = {
        "list.json": pair,
        "lines.jsonl": lines(pair),
        "one.jsonl": lines(pair[:1]),
        "cat.json": lines(pair),
    }
    results = load(tmp_path, files)

    assert {p.path for p in results.problems if p.message.startswith("eval-core results joined")} == set(
        files
    )


def test_the_detail_has_the_question_the_answer_and_the_expectations(tmp_path):
    talk = [None, {"role": "user", "content": "2+3?"}, {"role": "assistant", "content": "6"}]
    results = load(tmp_path, {"r.json": record("m", [outcome("a"), outcome("b", False, transcript=talk)])})

    shown = detail(results, 1)
    assert (shown.input, shown.output, shown.messages) == ("2+3?", "done", talk)
    assert shown.expectations == [("Right", False)]


def test_a_count_may_be_written_as_a_whole_float():
    assert column(results_of(record("m", [outcome("a", tokens=3.0)])), "completion_tokens") == [3]


def test_a_question_in_parts_is_the_input(tmp_path):
    talk = [{"role": "user", "content": [{"type": "text", "text": "What is this?"}, {"type": "image"}]}]
    results = load(tmp_path, {"r.json": record("m", [outcome("a", transcript=talk)])})

    assert detail(results).input == "What is this?\n[image]"
