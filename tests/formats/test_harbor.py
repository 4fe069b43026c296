import json

import pytest

from builders import record
from format_samples import (
    arms,
    at,
    column,
    detail,
    everything,
    harbor_job,
    harbor_trajectory,
    harbor_trial,
    load,
    notes,
    only_arm,
)

TRIAL = "job/sort__aaaaaaa"


def job(*trials, folder="job"):
    return {f"{folder}/{trial['trial_name']}/result.json": trial for trial in trials}


@pytest.mark.parametrize(
    ("exception", "reward", "fields", "cause", "passed"),
    [
        (None, 0.5, {}, None, False),
        ("AgentTimeoutError", 1, {}, None, True),
        ("ContextLengthExceededError", None, {}, None, False),
        ("SomethingNewError", 1, {}, None, True),
        ("SomethingNewError", None, {}, "harness crashed", None),
        ("ApiRateLimitError", 0, {"agent_result": None}, "never reached", None),
        ("APIConnectionError", 0, {}, "interrupted", None),
        ("AuthenticationError", 0, {"agent_result": None}, "never reached", None),
        ("Timeout", 0, {}, "interrupted", None),
        ("RuntimeError", None, {"agent_execution": None}, "never reached", None),
        ("AgentSetupTimeoutError", None, {"agent_execution": None}, "never reached", None),
        ("VerifierTimeoutError", None, {}, "ungraded", None),
        ("RewardFileEmptyError", None, {}, "ungraded", None),
        (None, None, {}, "ungraded", None),
        ("CancelledError", None, {}, "interrupted", None),
        ("ApiRateLimitError", 1, {"reward_valid": True}, None, True),
        ("AgentTimeoutError", 0, {"reward_valid": False}, "ungraded", None),
    ],
)
def test_which_exceptions_leave_a_measurement(tmp_path, exception, reward, fields, cause, passed):
    results = load(tmp_path, job(harbor_trial(reward=reward, exception=exception, **fields)))

    assert (column(results, "unmeasured"), column(results, "passed")) == ([cause], [passed])


@pytest.mark.parametrize(("verdict", "mean"), [({}, 0.5), ({"reward_valid": False}, 1)])
def test_the_producers_mean_follows_its_version(tmp_path, verdict, mean):
    lost = harbor_trial("sort__b", None, "VerifierTimeoutError", **verdict)

    assert only_arm(load(tmp_path, job(harbor_trial(), lost)), rule="producer")["mean_score"] == mean


def test_a_jobs_trials_are_one_run_whose_first_attempts_share_a_repeat(tmp_path):
    trials = harbor_trial("sort__a", 0, started_at=at(5)), harbor_trial("sort__b"), harbor_trial("zip__a")

    results = load(tmp_path, job(*trials) | {"job/result.json": harbor_job()})

    assert (len(results.runs), only_arm(results)["arm"], only_arm(results)["tasks"]) == (
        1,
        "coder / small",
        2,
    )
    repeat = dict(zip(column(results, "path"), column(results, "repeat"), strict=True))
    assert (
        repeat["job/sort__b/result.json"]
        == repeat["job/zip__a/result.json"]
        != repeat["job/sort__a/result.json"]
    )
    assert column(results, "wall_ms") == [30_000] * 3
    assert json.loads(results.runs.at[0, "reported"])["mean_score"] == 1


@pytest.mark.parametrize("folders", [("monday", "tuesday"), ("a/job", "b/job")])
def test_jobs_that_differ_only_by_folder_are_separate_arms(tmp_path, folders):
    files = job(harbor_trial("sort__a"), folder=folders[0]) | job(harbor_trial("sort__b"), folder=folders[1])

    assert [arm["runs"] for arm in arms(load(tmp_path, files)).values()] == [1, 1]


def test_a_copied_job_counts_once(tmp_path):
    assert only_arm(load(tmp_path, job(harbor_trial()) | job(harbor_trial(), folder="backup")))["runs"] == 1


def test_a_running_job_joins_the_suite_of_a_finished_one(tmp_path):
    files = job(harbor_trial("sort__a"), harbor_trial("zip__a"), folder="done") | job(harbor_trial())

    results = load(tmp_path, files | {"job/result.json": harbor_job(finished_at=None)})

    assert set(results.runs["suite"]) == {"shell-tasks"}
    assert "Unfinished" in notes(results)


def test_an_agent_without_a_model_or_source_is_still_named(tmp_path):
    arm = only_arm(
        load(tmp_path, job(harbor_trial(agent_info={"name": "oracle", "model_info": None}, source=None)))
    )

    assert (arm["arm"], arm["suite"]) == ("oracle", "Harbor")


@pytest.mark.parametrize(
    ("rewards", "score"), [({"style": 0, "reward": 1}, 1), ({"builds": 1, "tests": 0.5, "lines": 310}, 0.75)]
)
def test_several_rewards_give_one_score(tmp_path, rewards, score):
    assert column(load(tmp_path, job(harbor_trial(verifier_result={"rewards": rewards}))), "score") == [score]


def test_steps_add_up_and_their_exceptions_count(tmp_path):
    step = {key: harbor_trial()[key] for key in ("agent_execution", "agent_result")}
    bare = {"agent_execution": None, "agent_result": None}
    outage = step | {"exception_info": {"exception_type": "RateLimitError"}}
    trials = (
        harbor_trial("a__a", step_results=[step, step], **bare),
        harbor_trial("b__a", step_results=[outage], **bare),
    )

    arm = only_arm(load(tmp_path, job(*trials)))

    assert (arm["unmeasured_runs"], arm["measured_wall_ms"], arm["total_completion_tokens"]) == (
        1,
        60_000,
        160,
    )


def test_a_trajectory_that_arrives_later_gives_the_first_call_and_the_transcript(tmp_path):
    before = load(tmp_path, job(harbor_trial()))
    assert (column(before, "time_to_first_tool_call_ms"), detail(before).messages) == ([None], [])

    results = load(tmp_path, {f"{TRIAL}/agent/trajectory.json": harbor_trajectory()})
    found = detail(results)

    assert column(results, "time_to_first_tool_call_ms") == [3000]
    assert (found.input, found.output) == ("Sort the file.", "Sorting.")
    assert found.messages[1]["tool_calls"][0]["function"] == {"name": "bash", "arguments": '{"cmd": "sort"}'}
    assert found.messages[2] == {"role": "tool", "content": "ok", "tool_call_id": "c1"}


def test_side_files_are_neither_problems_nor_results(tmp_path):
    side = {
        f"{TRIAL}/config.json": {"trial_name": "sort__aaaaaaa"},
        f"{TRIAL}/agent/trajectory.json": b'{"schema_version": "ATIF-v1.2", "steps": [',
        f"{TRIAL}/verifier/ctrf.json": b"",
        f"{TRIAL}/artifacts/out.csv": b"model,task,passed\na,b,true\n",
        "job/result.json": harbor_job(),
    }

    results = load(tmp_path, job(harbor_trial()) | side)

    assert only_arm(results)["runs"] == 1
    assert {entry.path for entry in results.not_results} == set(side)


def test_keys_in_the_configuration_appear_nowhere(tmp_path):
    agent = {"env": {"ANY": "planted"}, "kwargs": {"api_key": "planted", "login": "planted"}}

    assert "planted" not in everything(load(tmp_path, job(harbor_trial(config={"agent": agent}))))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"reward": 7}, "verifier_result.rewards.reward: a score must be from 0 to 1"),
        ({"agent_execution": {"started_at": at(9), "finished_at": at(1)}}, "agent_execution: it ends before"),
        ({"agent_info": {}}, "agent_info.name: Field required"),
    ],
)
def test_a_bad_trial_is_one_problem_and_the_rest_of_the_job_loads(tmp_path, fields, message):
    results = load(tmp_path, job(harbor_trial(**fields), harbor_trial("zip__a")))

    assert [problem.message[: len(message)] for problem in results.problems] == [message]
    assert column(results, "task") == ["zip"]


def test_an_outage_after_a_step_had_replied_is_an_interruption(tmp_path):
    step = {"agent_result": {"n_output_tokens": 80}, "exception_info": {"exception_type": "RateLimitError"}}

    results = load(tmp_path, job(harbor_trial(step_results=[step], agent_result=None)))

    assert column(results, "unmeasured") == ["interrupted"]


@pytest.mark.parametrize(("config", "trials"), [({"hidden_size": 8}, 1), ({"trial_name": "a"}, 0), (b"", 0)])
def test_only_harbors_own_folders_have_side_files(tmp_path, config, trials):
    files = {"acme__small/config.json": config, "acme__small/artifacts/run.json": record("m", "P")}

    assert len(load(tmp_path, files).trials) == trials
