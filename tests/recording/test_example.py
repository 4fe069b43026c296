"""The example agent, through the real `openai` client, against a scripted server."""

import json
from pathlib import Path

import pytest
from openai import OpenAI

import evalcore as ec
from examples import openai_agent
from recording.support import answer, hang_up, run_one, saved_records, stall, stream, unused_address


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def ending(reason, tokens):
    usage = {"prompt_tokens": 30, "completion_tokens": tokens, "total_tokens": 30 + tokens}
    return [delta(reason), {"choices": [], "usage": usage}, "[DONE]"]


def part(index, arguments, name=None):
    call = {"index": index, "function": {"name": name, "arguments": arguments}}
    return delta(tool_calls=[call | ({"id": f"c{index}", "type": "function"} if name else {})])


ROLE = delta(role="assistant", content="")
HALF = delta(content="It is 4")
SAYS_42 = stream(ROLE, HALF, delta(content="2."), *ending("stop", 5))
ADDS = stream(part(0, '{"op":"add","a":19,"b":23}', "calculate"), *ending("tool_calls", 9))


def ask(url, expect=(), timeout=60, **options):
    with OpenAI(base_url=url, api_key="none", timeout=timeout, max_retries=0) as client:
        return run_one(openai_agent.Agent(client, "m"), expect, **options)


def test_streamed_parallel_calls_are_put_together_run_and_recorded(server):
    pieces = [part(0, '{"op": "add", ', "calculate"), part(1, '{"city":', "weather")]
    pieces += [part(0, '"a": 19, "b": 23}'), part(1, '"Oslo"}')]
    server.script = [
        stream(ROLE, delta(reasoning_content="Hm."), *pieces, *ending("tool_calls", 12)),
        SAYS_42,
    ]
    expect = [ec.CalledToolWith("calculate", {"a": 19}), ec.FinalNumberEquals(42)]

    done = ask(server.url, expect, meta=ec.RunMeta(0.5, "", "Be brief."), seeds=[7])

    assert (done["passed"], done["tokens"], done["iterations"], done["tool_match_score"]) == (True, 17, 1, 1)
    assert done["tool_calls"] == ['calculate({"a":19,"b":23,"op":"add"})', 'weather({"city":"Oslo"})']
    assert list(done["generated"].values()) == [len("Hm."), len("It is 42."), 2, 2, 0]
    assert 0 < done["time_to_first_token_ms"] < done["time_to_first_tool_call_ms"]
    roles = [message["role"] for message in done["transcript"]]
    assert roles == ["user", "assistant", "tool", "tool", "assistant"]
    sent = json.loads(server.requests[1].body)
    assert (sent["seed"], sent["temperature"], sent["messages"][0]["content"]) == (7, 0.5, "Be brief.")
    results = [(message["tool_call_id"], message["content"]) for message in sent["messages"][-2:]]
    assert results == [("c0", "42"), ("c1", "snow, -3 C")]


@pytest.mark.parametrize("call", [part(0, '{"op": "add", "a"', "calculate"), part(0, "{}", "invented")])
def test_a_wrong_call_is_the_models_failure(server, call):
    server.script = [stream(call, *ending("tool_calls", 3)), SAYS_42]
    done = ask(server.url, [ec.CalledToolWith("calculate", {"op": "add"})])
    assert (done["passed"], done["error"], done["tool_match_score"]) == (False, None, 0)
    assert done["transcript"][2]["content"].startswith("error: ")
    [echoed] = json.loads(server.requests[1].body)["messages"][2]["tool_calls"]
    assert echoed["function"]["arguments"] == "{}"


OUTAGES = {
    "rate limit": (answer(429), "never reached"),
    "overload": (answer(503), "never reached"),
    "hangs up": (hang_up, "never reached"),
    "drops before a token": (stream(ROLE, then=hang_up), "never reached"),
    "drops the stream": (stream(ROLE, HALF, then=hang_up), "interrupted"),
    "ends the stream early": (stream(ROLE, HALF), "interrupted"),
    "error event": (stream(HALF, {"error": {"message": "overloaded"}}), "interrupted"),
}


@pytest.mark.parametrize(("fault", "cause"), OUTAGES.values(), ids=OUTAGES)
def test_an_outage_is_retried_and_unmeasured_if_it_lasts(server, fault, cause):
    server.script = [fault, SAYS_42, fault]
    healed, lost = (ask(server.url, [ec.FinalNumberEquals(42)]) for _ in range(2))
    assert (healed["passed"], healed["transport_retries"], healed["tokens"]) == (True, 1, 5)
    assert (lost["unmeasured_cause"], lost["transport_retries"], len(server.requests)) == (cause, 2, 5)


def test_a_refused_connection_is_unmeasured():
    done = ask(unused_address())
    assert (done["unmeasured_cause"], done["transport_retries"]) == ("never reached", 2)
    assert "refused" in done["error"]


@pytest.mark.parametrize("fault", [stall, stream(ROLE, HALF, then=stall)], ids=["at once", "mid-stream"])
def test_a_stall_is_an_outage_or_a_failure_by_which_limit_comes_first(server, fault):
    server.script = [fault]
    silent, slow = ask(server.url, timeout=0.1, retries=1), ask(server.url, time_budget_s=0.2)
    assert (silent["unmeasured"] is not None, silent["transport_retries"]) == (True, 1)
    assert (slow["unmeasured"], slow["error"]) == (None, "time budget of 0.2 s spent")


@pytest.mark.parametrize(
    ("status", "text", "cause"),
    [
        (401, "wrong key", "never reached"),
        (400, "the request exceeds the available context size", None),
        (500, "Failed to parse tool call arguments as JSON", None),
    ],
)
def test_a_rejected_request_is_not_retried(server, status, text, cause):
    server.script = [answer(status, {"error": {"message": text}})]
    done = ask(server.url)
    assert (done["passed"], done.get("unmeasured_cause"), len(server.requests)) == (False, cause, 1)


def test_a_looping_model_is_stopped(server):
    server.script = [ADDS]
    assert (ask(server.url)["loop_detected"], len(server.requests)) == (True, 4)


def test_the_command_records_the_starter_cases(server, tmp_path, capsys):
    server.script = [ADDS, SAYS_42] * 10
    openai_agent.main(["--base-url", server.url, "--model", "m", "--seeds", "1", "--results", str(tmp_path)])
    [record] = saved_records(tmp_path)
    assert [done["name"] for done in record["report"]["outcomes"] if done["passed"]] == ["add"]
    assert "1/10" in capsys.readouterr().out


def test_the_samples_real_records_are_ones_that_the_crate_reads():
    folder = Path(__file__).parents[2] / "results_sample/real"
    assert len(saved_records(folder)) == 9
    assert ec.score_arms(ec.load(folder))["state"].tolist() == ["ok", "ok", "empty_column"]
