import json

import pytest

import evalcore as ec
from evalcore.recording.expectations import as_check
from evalcore.recording.reply import ToolCall
from recording.support import four, run_one


def reply(text=None, calls=(), **more):
    return ec.Reply(final_text=text, tool_calls=[ToolCall(*call) for call in calls], **more)


def test_verdicts_and_labels_are_the_crates(conformance):
    vectors = json.loads((conformance / "eval-core/expected.json").read_bytes())["expectation_vectors"]
    assert len(vectors) > 30
    for vector in vectors:
        check = as_check(vector["expectation"])
        verdict = check(reply(vector.get("text"), vector.get("calls", ())))
        assert (check.label, verdict) == (vector["label"], vector["passed"])


def test_a_bad_pattern_has_the_crates_label(conformance):
    record = json.loads(next(conformance.glob("eval-core/i-i-co_*")).read_bytes())
    labels = [label for outcome in record["report"]["outcomes"] for label, _ in outcome["predicates"]]
    assert ec.FinalTextMatches("(").label in labels


FIND, OPEN = ("find", {"q": "x", "n": 2}), ("open", {})


@pytest.mark.parametrize(
    ("check", "label", "good", "bad"),
    [
        (ec.CalledTool("find"), "CalledTool(find)", [OPEN, FIND], [OPEN]),
        (ec.DidNotCallTool("find"), "DidNotCallTool(find)", [OPEN], [OPEN, FIND]),
        (
            ec.CalledToolWith("find", {"n": 2}),
            'CalledToolWith(find, {"n":2})',
            [FIND],
            [("find", {"n": 2.0})],
        ),
        (
            ec.ToolCallCount("open", max=1),
            "ToolCallCount(open, >= None, <= Some(1))",
            [FIND, OPEN],
            [OPEN] * 2,
        ),
        (ec.ToolCallCount(min=2), "ToolCallCount(any, >= Some(2), <= None)", [FIND, OPEN], [OPEN]),
        (
            ec.CalledToolsInOrder(["find", "open"]),
            "CalledToolsInOrder(find -> open)",
            [FIND, OPEN],
            [OPEN, FIND],
        ),
        (ec.NoToolCalls(), "NoToolCalls", [], [OPEN]),
    ],
)
def test_expectations_about_calls(check, label, good, bad):
    assert (check.label, check(reply(calls=good)), check(reply(calls=bad))) == (label, True, False)


@pytest.mark.parametrize(
    ("check", "label", "good", "bad"),
    [
        (ec.FinalTextContains("Rome"), 'FinalTextContains("Rome")', "In Rome.", "in rome"),
        (ec.FinalTextContains("É", True), 'FinalTextContains("É", case-insensitive)', "café", "cafe"),
        (ec.FinalTextEquals('a\n"\x1b'), r'FinalTextEquals("a\n\"\u{1b}")', ' a\n"\x1b\n', "a"),
        (ec.FinalTextMatches(r"^\p{Lu}+$"), r'FinalTextMatches("^\\p{Lu}+$")', "ÄB", "ÄB\n"),
        (ec.FinalTextMatches("(a+)+$"), 'FinalTextMatches("(a+)+$")', "aa", "a" * 5000 + "!"),
        (ec.FinalNumberEquals(-12000), "FinalNumberEquals(-12000)", "3 or -12,000.", "-12000 or 3"),
        (ec.FinalNumberEquals(1, 0.5), "FinalNumberEquals(1 ± 0.5)", "1.5", "1.51"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_expectations_about_the_final_text(check, label, good, bad):
    assert check.label == label
    assert [check(reply(text)) for text in (good, bad, None)] == [True, False, False]


def test_no_error():
    assert [ec.NoError()(reply(error=error)) for error in (None, "boom")] == [True, False]


@pytest.mark.parametrize("pattern", ["(?=a)a", r"(a)\1", "["])
def test_a_pattern_outside_rusts_syntax_never_holds_and_says_why(pattern):
    check = ec.FinalTextMatches(pattern)
    assert not check(reply("aa["))
    assert "[invalid: " in check.label


@pytest.mark.parametrize(
    ("expect", "score"),
    [
        ([ec.CalledToolWith("find", {"q": "x", "n": 3})], 1 / 2),
        ([ec.CalledToolWith("find", {"q": "x", "n": 3}), ec.CalledTool("open")], (1 / 2 + 1) / 2),
        ([ec.CalledToolWith("mail", {"q": "x"})], 0),
        ([ec.CalledToolsInOrder(["mail", "find", "open"])], 2 / 3),
        ([ec.CalledTool("open"), ec.FinalTextEquals("no")], 1),
        ([ec.NoToolCalls], 0),
        ([ec.FinalTextEquals("no")], None),
    ],
)
def test_tool_match_gives_partial_credit_and_ignores_the_text(expect, score):
    done = ec.outcome("t", wall_ms=1, expect=expect, tool_calls=[("find", {"q": "y"}), FIND, OPEN])
    assert done.get("tool_match_score") == score
    assert not done["passed"]


def test_a_trial_that_failed_in_silence_earns_no_credit_for_calling_nothing():
    assert run_one(lambda _, trial: trial.fail("out of steps"), [ec.NoToolCalls])["tool_match_score"] == 0


def test_any_callable_is_an_expectation():
    def is_short(reply):
        return len(reply.final_text) < 5

    def asserts(reply):
        assert reply.final_text == "5"

    async def judge(reply):
        return reply.final_text == "5"

    done = run_one(four, [is_short, lambda reply: None, asserts, judge])
    assert done["predicates"] == [
        ["is_short", True],
        ["predicate #1", False],
        ["asserts", False],
        ["judge", False],
    ]
    assert done["unmeasured"] is None


def test_a_broken_expectation_leaves_the_trial_ungraded():
    done = run_one(four, [ec.NoToolCalls, lambda reply: 1 / 0])
    assert done["unmeasured_cause"] == "ungraded"
    assert done["unmeasured"] == "predicate #1 raised ZeroDivisionError: division by zero"
    assert (done["final_text"], done.get("tool_match_score")) == ("4", None)


def test_an_expectation_that_trips_over_a_failed_trial_does_not_excuse_it():
    done = run_one(lambda _, trial: trial.fail("gave up"), [lambda reply: "4" in reply.final_text])
    assert (done["passed"], done["error"], done["unmeasured"]) == (False, "gave up", None)


@pytest.mark.parametrize(
    "build",
    [
        lambda: ec.CalledToolsInOrder("find"),
        lambda: ec.FinalNumberEquals(float("nan")),
        lambda: ec.FinalNumberEquals(1, -1),
        lambda: ec.Case("t", "Go.", ["4"]),
        lambda: ec.Case("t", "Go.", [ec.CalledTool]),
    ],
)
def test_a_mistaken_expectation_is_refused_when_it_is_written(build):
    with pytest.raises(ValueError):
        build()
