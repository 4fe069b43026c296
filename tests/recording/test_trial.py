import itertools
from types import SimpleNamespace

import numpy as np
import pytest

import evalcore as ec
from evalcore.recording import log
from recording.support import four, run_one


def asks_for(*calls):
    functions = [{"function": {"name": name, "arguments": args}} for name, args in calls]
    return {"role": "assistant", "content": None, "tool_calls": functions}


def test_reports_fill_every_arm_score(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(log, "time", SimpleNamespace(perf_counter=lambda: now[0]))

    def agent(instruction, trial):
        now[0] += 0.25
        trial.first_token()
        trial.usage(10, 100)
        now[0] += 0.25
        trial.first_token()
        trial.message({"role": "assistant", "content": "é", "reasoning_content": "hmm"})
        trial.tool_call("find", {"q": "a"})
        trial.tool_call("find", '{"q": "b"}')
        now[0] += 1.5
        trial.warning("repaired a call")
        trial.usage(20)
        trial.tool_call("open")
        trial.usage(30, 50)
        return "done"

    case = ec.Case("t", "Go.", [ec.CalledToolWith("find", {"q": "b", "n": 1})], category="multi_turn")
    results = ec.run_suite(agent, [case], seeds=[7, 8])

    assert ec.arm_scores(results)["agent"] == ec.ArmScores(
        tool_accuracy=0.5,
        task_completion=0,
        loop_avoidance=1,
        loop_eligible=2,
        composite=pytest.approx((0.4 * 0.5 + 0.3) / 0.9),
        tg_tps=30,
        total_completion_tokens=120,
        total_wall_ms=4000,
        measured_wall_ms=4000,
        mean_time_to_first_tool_call_ms=500,
        median_time_to_first_tool_call_ms=500,
        seeds=2,
        runs=2,
        unmeasured_runs=0,
        transport_retries=0,
        generated={
            "reasoning_chars": 6,
            "answer_chars": 12,
            "llm_calls": 6,
            "max_tool_calls_in_batch": 2,
            "system_warnings": 2,
        },
    )
    trial = results.trials.iloc[1]
    assert list(trial[["seed", "category", "iterations", "time_to_first_token_ms"]]) == [
        8,
        "multi_turn",
        2,
        250,
    ]
    done = results.records[0]["report"]["outcomes"][0]
    assert done["tool_calls"] == ['find({"q":"a"})', 'find({"q":"b"})', "open({})"]
    assert done["prompt_tokens"] == 150


def test_what_is_not_reported_is_absent():
    done = run_one(four)
    assert done["tokens"] is None
    assert not {"time_to_first_token_ms", "time_to_first_tool_call_ms", "tool_match_score", "seed"} & set(
        done
    )
    assert done["transcript"] == [{"role": "user", "content": "Go."}, {"role": "assistant", "content": "4"}]


def test_the_agent_is_told_its_settings():
    seen = []
    case = ec.Case("t", "Go.", [], setup={"db": 1})

    def agent(instruction, trial):
        seen.extend(
            [instruction, trial.name, trial.setup, trial.seed, trial.temperature, trial.system_prompt]
        )

    ec.run_suite(agent, [case], ec.RunMeta(0.5, "", "Hi."), seeds=[3])
    assert seen == ["Go.", "t", {"db": 1}, 3, 0.5, "Hi."]


@pytest.mark.parametrize(("reports_calls", "guarded"), [(True, False), (False, None)])
def test_calls_count_once_whether_or_not_they_are_also_reported(reports_calls, guarded):
    messages = [{"role": "user", "content": "Go!"}, asks_for(("a", "{}"), ("b", '{"x": 1}'))]
    messages += [{"role": "tool", "content": "ok"}, {"role": "assistant", "content": "done"}]

    def agent(instruction, trial):
        trial.message("system", "left out")
        for message in messages:
            trial.message(message)
            for call in message.get("tool_calls", []) * reports_calls:
                trial.tool_call(*call["function"].values())
        return "done"

    done = run_one(agent)
    assert (done["transcript"], done["tool_calls"]) == (messages, ["a({})", 'b({"x":1})'])
    assert (done["iterations"], done.get("loop_detected")) == (1, guarded)


def calling(names, *, at_once=False):
    def agent(instruction, trial):
        if at_once:
            trial.usage(1)
        for name in names:
            try:  # noqa: SIM105
                trial.tool_call(name)
            except Exception:
                pass
        return "done"

    return agent


@pytest.mark.parametrize(
    ("agent", "options", "calls", "looped"),
    [
        (calling(itertools.cycle("a")), {}, 4, True),
        (calling(itertools.cycle("abc")), {}, 12, True),
        (calling(itertools.cycle("a"), at_once=True), {}, 33, True),
        (calling("aa"), {"max_repeats": 1}, 2, True),
        (calling("aaa"), {}, 3, False),
        (calling("atbtctdtet"), {}, 10, False),
        (calling("aaaaa", at_once=True), {}, 5, False),
        (calling("aaaaa"), {"max_repeats": None}, 5, None),
    ],
)
def test_the_loop_guard(agent, options, calls, looped):
    done = run_one(agent, **options)
    assert (len(done["tool_calls"]), done.get("loop_detected")) == (calls, looped)
    assert (done["passed"], done["unmeasured"]) == (not looped, None)


@pytest.mark.parametrize("makes_new_calls", [False, True])
def test_repeated_text_is_stagnation_unless_the_calls_are_new(makes_new_calls):
    def agent(instruction, trial):
        for page in range(20):
            trial.message("assistant", "Let me check.")
            if makes_new_calls:
                trial.tool_call("read", {"page": page})

    done = run_one(agent)
    assert (done["stagnation_detected"], done["passed"]) == (not makes_new_calls, makes_new_calls)
    assert done["generated"]["llm_calls"] == (20 if makes_new_calls else 5)


def test_a_spent_step_budget_is_a_measured_failure_even_if_the_agent_carries_on():
    def agent(instruction, trial):
        try:
            calling("abc")(instruction, trial)
        except BaseException:
            return "fine"

    done = run_one(agent, max_turns=2)
    assert (done["passed"], done["unmeasured"], done["iterations"]) == (False, None, 2)
    assert "step budget" in done["error"]
    assert run_one(calling("ab"), max_turns=2)["passed"]


def test_awkward_values_are_saved_as_they_were_when_reported():
    def agent(instruction, trial):
        args = {"n": np.int64(3), "x": float("nan"), 1: range(2), "cut": "\ud83d"}
        args["self"] = args
        trial.tool_call("t", args)
        args["n"] = 4
        trial.usage(np.int32(5))
        return "\ud83d" + "\ude00 and \ud83d"

    done = run_one(agent, [ec.FinalTextMatches("😀")])
    assert done["tool_calls"] == [
        't({"1":"range(0, 2)","cut":"�","n":3,"self":"[nested too deeply]","x":null})'
    ]
    assert (done["final_text"], done["tokens"], done["passed"]) == ("😀 and �", 5, True)


def test_a_deep_message_stays_within_what_readers_take():
    deep = []
    for _ in range(3000):
        deep = [deep]
    done = run_one(lambda _, trial: trial.message("tool", deep))
    assert 50 < str(done["transcript"]).count("[") < 120


@pytest.mark.parametrize("tokens", [-1, 1.5, 2**40])
def test_an_impossible_usage_spoils_one_trial_not_the_record(tokens):
    assert run_one(lambda _, trial: trial.usage(tokens))["unmeasured_cause"] == "harness crashed"


@pytest.mark.parametrize("kind", [ec.Reply, np.ndarray])
def test_a_class_among_the_arguments_is_saved_as_its_text(kind):
    assert run_one(lambda _, trial: trial.tool_call("parse", kind))["tool_calls"] == [f'parse("{kind}")']


@pytest.mark.parametrize("nothing", ["", " \n"])
def test_a_call_streamed_without_arguments_has_none(nothing):
    made = ec.outcome("a", wall_ms=1, tool_calls=[("now", nothing)], expect=[ec.CalledToolWith("now", {})])

    assert (made["tool_calls"], made["passed"]) == (["now({})"], True)


def test_an_error_after_a_first_tool_call_is_a_measured_failure():
    made = ec.outcome("a", wall_ms=9, error="gave up", time_to_first_tool_call_ms=np.float32(4))

    assert (made["unmeasured"], made["passed"], made["time_to_first_tool_call_ms"]) == (None, False, 4)
