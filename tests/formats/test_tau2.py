import pytest

from format_samples import (
    arms,
    column,
    detail,
    everything,
    load,
    notes,
    only_arm,
    tau2_results,
    tau2_simulation,
)


def read(folder, *simulations, **options):
    return load(folder, {"results.json": tau2_results(list(simulations), **options)})


def test_tokens_and_the_first_call_are_the_agents_not_the_customers(tmp_path):
    trial = read(tmp_path, tau2_simulation()).trials.iloc[0]

    assert (trial["arm"], trial["suite"], trial["seed"]) == ("acme/small", "tau2 airline", 7)
    assert (trial["prompt_tokens"], trial["completion_tokens"], trial["cost_usd"]) == (70, 7, 0.5)
    assert (trial["wall_ms"], trial["time_to_first_tool_call_ms"]) == (9000, 4000)


@pytest.mark.parametrize(
    ("reason", "reward", "info", "cause"),
    [
        ("agent_stop", 0, None, None),
        ("max_steps", 0, None, None),
        ("timeout", None, None, None),
        ("too_many_errors", 0, None, None),
        ("context_window_exceeded", 0, None, None),
        ("agent_error", 0, None, None),
        ("user_stop", None, None, "ungraded"),
        ("user_error", 0, None, "harness crashed"),
        ("unexpected_error", 0, None, "harness crashed"),
        ("infrastructure_error", None, {"error_type": "RateLimitError"}, "never reached"),
        ("infrastructure_error", None, {"error_type": "ContextWindowExceededError"}, None),
    ],
)
def test_which_endings_are_measured_failures(tmp_path, reason, reward, info, cause):
    results = read(tmp_path, tau2_simulation("0", reward, reason, info=info))

    assert (column(results, "unmeasured"), column(results, "passed")) == ([cause], [None if cause else False])


def test_the_producer_drops_infrastructure_errors_and_keeps_the_others(tmp_path):
    lost = tau2_simulation("1", None, "infrastructure_error", messages=None, duration=0)

    results = read(tmp_path, tau2_simulation("0"), lost, tau2_simulation("2", 0, "user_error"))

    assert only_arm(results)["task_completion"] == 1
    assert only_arm(results, rule="producer")["task_completion"] == 0.5


def test_a_run_in_progress_says_so_and_its_snapshot_counts_once(tmp_path):
    early = tau2_results([tau2_simulation("0")], tasks=["0", "1"])
    late = tau2_results([tau2_simulation("0"), tau2_simulation("1")])

    assert notes(load(tmp_path, {"early.json": early}))["Unfinished"] == "1 of 2 simulations are recorded."
    assert only_arm(load(tmp_path, {"late.json": late}))["runs"] == 2


def test_the_folder_form_follows_its_files_and_survives_a_broken_one(tmp_path):
    index = tau2_results([], tasks=["0", "1", "2"]) | {"simulation_index": []}
    del index["simulations"]
    load(tmp_path, {"results.json": index, "simulations/b.json": tau2_simulation("0")})

    results = load(
        tmp_path, {"simulations/a.json": b'{"id": "a', "simulations/c.JSON": tau2_simulation("1", 0)}
    )

    assert column(results, "passed") == [True, False]
    assert [problem.path for problem in results.problems] == ["simulations/a.json"]
    assert detail(results, 1).raw["task_id"] == "1"


def test_the_transcript_is_in_chat_form(tmp_path):
    found = detail(read(tmp_path, tau2_simulation("0", 0)))

    assert found.messages[2]["tool_calls"][0]["function"] == {"name": "find", "arguments": '{"id": 1}'}
    assert found.messages[3] == {"role": "tool", "content": "found", "tool_call_id": "c1"}
    assert (found.input, found.output, found.expectations) == ("Move a flight.", "Done.", [("DB", False)])


def test_a_voice_runs_fragments_join_into_turns(tmp_path):
    said = [("user", "Hel"), ("user", "lo"), ("agent", "Hi")]
    ticks = [{f"{side}_chunk": {"content": words}} for side, words in said]

    found = detail(read(tmp_path, tau2_simulation(messages=None, ticks=ticks)))

    assert found.messages == [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]


def test_hidden_settings_still_tell_arms_apart_but_a_new_key_does_not(tmp_path):
    options = [{"login": "planted-1", "api_key": "planted-a"}, {"login": "planted-1", "api_key": "planted-b"}]
    files = {
        f"{n}.json": tau2_results([tau2_simulation(id=str(n), duration=n + 1)], **llm_args)
        for n, llm_args in enumerate([*options, {"login": "planted-2"}])
    }

    results = load(tmp_path, files)

    assert sorted(arm["runs"] for arm in arms(results).values()) == [1, 2]
    assert "planted" not in everything(results)


def test_a_bad_duration_is_a_problem(tmp_path):
    (problem,) = read(tmp_path, tau2_simulation(duration=-1)).problems

    assert problem.message.startswith("simulations.0.duration: ")
