import asyncio
import contextvars
import errno
import io
import signal
import socket
import sys
import threading
import time
import urllib.request
from types import SimpleNamespace

import pytest
import urllib3

import evalcore as ec
from evalcore.recording import attempts
from recording.support import CASES, answer, four, outcomes_of, run_one, saved_records, unused_address


def raising(error, *, after_reply=False):
    def agent(instruction, trial):
        if after_reply:
            trial.first_token()
        raise error

    return agent


def http(status, text="", **headers):
    error = RuntimeError(text)
    error.response = SimpleNamespace(status_code=status, headers=headers)
    return error


def wrapped(cause):
    error = RuntimeError("the chain failed")
    error.__cause__ = cause
    return error


def test_results_are_scored_printed_and_compared():
    cases = [ec.Case(f"t{i}", "2+2?", [ec.FinalNumberEquals(4)]) for i in range(12)]
    good = ec.run_suite(four, cases, seeds=[1, 2])
    bad = ec.run_suite(lambda instruction, trial: "5", cases, seeds=[1, 2])

    assert ec.score_arms(good).loc[0, ["arm", "seeds", "passed_runs"]].tolist() == ["four", 2, 24]
    assert "24/24" in str(good)
    assert len(good.select(runs=good.runs["run"][0]).trials) == 12
    comparison = ec.compare(baseline=good, candidate=bad)
    assert (comparison.verdict, comparison.difference) == ("worse", -1)


def test_unseeded_passes_are_repeats():
    scores = ec.score_arms(ec.run_suite(four, CASES, seeds=[None] * 3))
    assert scores.loc[0, ["seeds", "runs"]].tolist() == [3, 6]


@pytest.mark.parametrize(
    ("error", "after_reply", "retries", "cause"),
    [
        (ConnectionRefusedError(), False, 2, "never reached"),
        (TimeoutError(), False, 2, "never reached"),
        (socket.gaierror(), False, 2, "never reached"),
        (OSError(errno.ENETUNREACH, "no route"), False, 2, "never reached"),
        (ec.TransportError("declared"), False, 2, "never reached"),
        (http(429), False, 2, "never reached"),
        (http(503), False, 2, "never reached"),
        (wrapped(ConnectionResetError()), True, 2, "interrupted"),
        (ExceptionGroup("tasks", [http(502)]), False, 2, "never reached"),
        (http(401), False, 0, "never reached"),
        (http(402), True, 0, "interrupted"),
        (http(400, "unknown parameter"), False, 0, "never reached"),
        (http(400, "malformed tool call"), True, 0, None),
        (http(400, "maximum context length is 4096"), False, 0, None),
        (KeyError("config"), False, 0, "harness crashed"),
        (FileNotFoundError(), False, 0, "harness crashed"),
        (SystemExit(1), False, 0, "harness crashed"),
        (asyncio.CancelledError(), False, 0, "harness crashed"),
        (ValueError("the reply is not JSON \ud83d"), True, 0, None),
    ],
)
def test_who_is_to_blame_for_an_exception(error, after_reply, retries, cause):
    done = run_one(raising(error, after_reply=after_reply), [ec.NoToolCalls])
    assert (done["transport_retries"], done.get("unmeasured_cause")) == (retries, cause)
    assert (done["passed"], done["unmeasured"] is None) == (False, cause is None)
    assert type(error).__name__ in done["error"]


@pytest.mark.parametrize("status", [None, 503])
def test_the_standard_librarys_own_errors_are_transport_failures(server, status):
    server.script = [answer(status)]
    url = server.url if status else unused_address()
    assert run_one(lambda *_: urllib.request.urlopen(url))["transport_retries"] == 2


def test_urllib3s_errors_are_transport_failures():
    assert run_one(lambda *_: urllib3.request("GET", unused_address(), retries=0))["transport_retries"] == 2


def test_a_retry_starts_afresh_and_is_counted():
    tries = []

    def agent(instruction, trial):
        tries.append(trial)
        trial.usage(7)
        trial.tool_call("t", len(tries))
        if len(tries) < 3:
            raise ConnectionResetError
        return "ok"

    done = run_one(agent)
    assert (done["passed"], done["transport_retries"]) == (True, 2)
    assert (done["tokens"], done["tool_calls"]) == (7, ["t(3)"])


@pytest.mark.parametrize(("asked", "waits"), [("soon", [1, 2, 4]), ("3", [3, 3, 4]), ("86400", [60, 60, 60])])
def test_waits_double_and_heed_the_server(monkeypatch, asked, waits):
    slept = []
    monkeypatch.setattr(attempts, "time", SimpleNamespace(sleep=slept.append))
    run_one(raising(http(429, **{"Retry-After": asked})), retries=3, retry_wait_s=1)
    assert slept == waits


def test_one_cases_exception_does_not_stop_the_suite():
    results = ec.run_suite(lambda text, _: "hello" if "hello" in text else {"not": "text"}, CASES)
    first, second = outcomes_of(results)
    assert "must return text or None, not dict" in first["unmeasured"]
    assert second["passed"]


def test_an_exception_that_cannot_be_examined_costs_only_its_trial():
    class Odd(Exception):
        def __getattr__(self, name):
            raise (AttributeError if name.startswith("_") else KeyError)(name)

    def agent(instruction, trial):
        if trial.name == "greet":
            raise Odd
        return "4"

    first, second = outcomes_of(ec.run_suite(agent, CASES))
    assert (first["passed"], second["unmeasured_cause"]) == (True, "harness crashed")


def test_a_tool_expectation_that_raises_leaves_its_trial_ungraded():
    class CalledFirst(ec.CalledTool):
        def credit(self, reply):
            return reply.tool_calls[0].name == self.tool

    assert run_one(four, [CalledFirst("calc")])["unmeasured_cause"] == "ungraded"


def test_an_outage_that_the_caller_is_handling_excuses_no_failure():
    try:
        raise ConnectionError("the first server is down")
    except ConnectionError:
        done = run_one(raising(ValueError("not JSON"), after_reply=True))

    assert (done["error"], done["unmeasured"], done["transport_retries"]) == ("ValueError: not JSON", None, 0)


def test_results_print_into_a_windows_log_file(monkeypatch):
    results = ec.run_suite(four, CASES)
    log = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", log)

    print(results, flush=True)

    assert b"1/2" in log.buffer.getvalue()
    assert b"??" not in log.buffer.getvalue()


def test_an_empty_column_is_saved_and_has_no_score(tmp_path):
    meta = ec.RunMeta().persist_to(tmp_path, "down")
    ec.run_suite(raising(ConnectionRefusedError()), CASES, meta, seeds=[1, 2], retry_wait_s=0)
    scores = ec.arm_scores(ec.load(tmp_path))["down"]
    assert (scores.is_empty_column, scores.task_completion, scores.transport_retries) == (True, None, 8)


@pytest.mark.parametrize("how", ["waits", "spins", "awaits", "ignores cancel", "blocks the loop"])
def test_a_time_budget_ends_a_hanging_trial_as_a_measured_failure(how):
    release, unwound = threading.Event(), threading.Event()

    def hang():
        # In a frame of its own: CPython 3.13.0 can skip the `finally` around a loop that is interrupted.
        while not release.is_set():
            how == "waits" and release.wait()

    def plain(instruction, trial):
        try:
            trial.name == "add" and hang()
            return "hello"
        finally:
            trial.name == "add" and unwound.set()

    async def awaiting(instruction, trial):
        if trial.name == "greet" or how == "blocks the loop":
            return plain(instruction, trial)
        try:
            await asyncio.Event().wait()
        finally:
            unwound.set()
            while how == "ignores cancel" and not release.is_set():
                await asyncio.sleep(0.01)

    try:
        results = ec.run_suite(plain if how in ("waits", "spins") else awaiting, CASES, time_budget_s=0.25)
        assert how == "waits" or unwound.wait(30)
    finally:
        release.set()
    hung, after = outcomes_of(results)
    assert (hung["error"], hung["unmeasured"]) == ("time budget of 0.25 s spent", None)
    assert (hung["latency"], hung["transport_retries"]) == ({"secs": 0, "nanos": 250_000_000}, 0)
    assert after["passed"]


def test_a_handle_is_dead_once_its_trial_is_over():
    kept = []
    run_one(lambda _, trial: kept.append(trial))
    with pytest.raises(BaseException, match="has ended"):
        kept[0].tool_call("late")


def test_async_agents_share_one_loop_even_from_inside_a_running_one():
    loops, user = set(), contextvars.ContextVar("user")

    async def agent(instruction, trial):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0)
        return user.get()

    async def notebook():
        user.set("kim")
        return [run_one(agent), run_one(lambda *args: agent(*args), time_budget_s=60)]

    assert [done["final_text"] for done in asyncio.run(notebook())] == ["kim", "kim"]
    assert len(loops) == 1


def test_an_async_tool_that_exits_does_not_take_the_loop_with_it():
    async def tool():
        sys.exit(3)

    async def agent(instruction, trial):
        return await asyncio.create_task(tool()) if trial.name == "add" else "hello"

    assert [done["error"] for done in outcomes_of(ec.run_suite(agent, CASES))] == ["SystemExit: 3", None]


def test_without_a_budget_a_plain_agent_stays_on_the_callers_thread():
    assert (
        run_one(lambda *_: threading.current_thread().name)["final_text"] == threading.current_thread().name
    )


@pytest.mark.parametrize("budget", [None, 60])
def test_ctrl_c_saves_the_seed_under_way_with_every_case(tmp_path, budget):
    def agent(instruction, trial):
        if (trial.seed, trial.name) == (2, "greet"):
            trial.tool_call("slow")
            signal.raise_signal(signal.SIGINT)
            while True:
                time.sleep(0.01)
        return "4"

    cases, meta = [*CASES, ec.Case("last", "?", [])], ec.RunMeta().persist_to(tmp_path, "m")
    with pytest.raises(KeyboardInterrupt) as caught:
        ec.run_suite(agent, cases, meta, seeds=[1, 2, 3], time_budget_s=budget)

    _, cut = saved_records(tmp_path)
    seen = [(done.get("unmeasured_cause"), done["tool_calls"]) for done in cut["report"]["outcomes"]]
    assert seen == [(None, []), ("interrupted", ["slow({})"]), ("interrupted", [])]
    for results in (ec.load(tmp_path), caught.value.results):
        scores = ec.arm_scores(results)["m"]
        assert (scores.runs, scores.unmeasured_runs, scores.task_completion) == (6, 2, 3 / 4)


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_on_a_terminal_and_leaves_stdout_alone(monkeypatch, capsys, terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    ec.run_suite(lambda *_: print("mine"), [ec.Case("[/x]\x1b]0;title\x07", "?", [])])
    out, err = capsys.readouterr()
    assert out == "mine\n"
    assert "1 passed, 0 failed, 0 unmeasured  [/x]" in err if terminal else err == ""
    assert "\x1b]" not in err


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"agent": lambda instruction: ""}, r"agent\(instruction, trial\)"),
        ({"cases": []}, "no cases"),
        ({"cases": CASES * 2}, "'add' is used twice"),
        ({"meta": "results"}, "RunMeta"),
        ({"seeds": 3}, r"seeds=\[1, 2, 3\]"),
        ({"seeds": [1, 1]}, "seed 1 is used twice"),
        ({"seeds": [2**64]}, "less than"),
        ({"time_budget_s": 0}, "time_budget_s"),
        ({"retries": -1}, "retries"),
    ],
)
def test_a_wrong_argument_is_refused_before_anything_runs(changes, said):
    with pytest.raises((TypeError, ValueError), match=said):
        ec.run_suite(**{"agent": four, "cases": CASES} | changes)
