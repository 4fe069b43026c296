import json
import struct

import pytest

from evalcore.formats.inspect import archive as inspect_archive
from evalcore.formats.inspect.archive import zstd
from format_samples import (
    ZSTANDARD,
    arms,
    at,
    column,
    detail,
    encode,
    everything,
    inspect_log,
    inspect_members,
    inspect_sample,
    inspect_summary,
    load,
    notes,
    only_arm,
    zipped,
)

CONTAINERS = {
    "json": lambda log: {"log.json": log},
    "deflate": lambda log: {"log.eval": zipped(inspect_members(log), 8)},
    "zstandard": lambda log: {"log.eval": zipped(inspect_members(log))},
    "spaced": lambda log: {
        "log.eval": zipped({n: json.dumps(m).encode() for n, m in inspect_members(log).items()})
    },
}


@pytest.fixture(params=CONTAINERS)
def read(request, tmp_path):
    """Load a log from each of its containers in turn."""
    return lambda log: load(tmp_path, CONTAINERS[request.param](log))


def scored(name="match", scorer=None, reducer=None, **metrics):
    values = {metric: {"value": value} for metric, value in metrics.items()}
    return {"name": name, "scorer": scorer or name, "reducer": reducer, "metrics": values}


def errored(id_, message, traceback="", **fields):
    return inspect_sample(id_, error={"message": message, "traceback": traceback}, scores={}) | fields


def test_a_sample_gives_its_times_and_the_tokens_of_its_own_model(read):
    sample = inspect_sample()
    sample["model_usage"] = {"acme/judge": {"input_tokens": 500, "output_tokens": 70}} | sample["model_usage"]

    trial = read(inspect_log([sample])).trials.iloc[0]

    assert (trial["arm"], trial["suite"], trial["task"]) == ("acme/small", "sums", "1")
    assert (trial["wall_ms"], trial["time_to_first_tool_call_ms"]) == (2000, 1500)
    assert (trial["prompt_tokens"], trial["completion_tokens"]) == (40, 9)


def test_an_older_sample_is_timed_from_its_first_event(read):
    results = read(inspect_log([inspect_sample(started_at=None)]))

    assert column(results, "time_to_first_tool_call_ms") == [1250]


def test_a_tool_call_of_a_discarded_attempt_is_not_the_first_call(read):
    thrown_away = [{"events": inspect_sample()["events"]}]

    results = read(inspect_log([inspect_sample(events=[], error_retries=thrown_away)]))

    assert column(results, "time_to_first_tool_call_ms") == [None]
    assert column(results, "transport_retries") == [1]


def test_values_convert_and_only_full_marks_pass(read):
    values = ["C", "P", "I", "N", "yes", "False", True, "0.25", 1, ["C", "I"]]

    results = read(inspect_log([inspect_sample(n, value) for n, value in enumerate(values)]))

    assert column(results, "score") == [1, 0.5, 0, 0, 1, 0, 1, 0.25, 1, 0.5]
    assert only_arm(results)["passed_runs"] == 4


def test_a_limit_is_measured_and_an_unscored_sample_is_not(read):
    samples = [
        inspect_sample(1, "I", limit={"type": "token"}),
        inspect_sample(2, float("nan")),
        inspect_sample(3),
    ]

    results = read(inspect_log(samples))

    assert column(results, "unmeasured") == [None, "ungraded", None]
    assert column(results, "error")[0] == "Reached the token limit."
    assert (
        only_arm(results)["task_completion"] == only_arm(results, rule="producer")["task_completion"] == 0.5
    )


def test_errors_get_their_cause_and_a_readable_message(read):
    refused = [{"event": "model", "timestamp": at(1), "error": "503 overloaded"}]
    samples = [
        errored(1, "RetryError(<Future at 0x7f01>)", events=refused, model_usage={}),
        errored(2, "RetryError(<Future at 0x7f02>)", events=refused),
        errored(3, "CancelledError()"),
        errored(4, "KeyError('x')", "result = await scorer(state, target)"),
        errored(5, "OSError('sandbox')"),
    ]

    results = read(inspect_log(samples))

    causes = ["never reached", "interrupted", "interrupted", "ungraded", "harness crashed"]
    assert column(results, "unmeasured") == causes
    assert column(results, "error")[:2] == ["503 overloaded"] * 2
    assert only_arm(results)["state"] == "empty_column"


def test_an_errored_sample_with_a_score_counts_only_for_the_producer(read):
    results = read(inspect_log([inspect_sample(1), errored(2, "down", scores={"match": {"value": "I"}})]))

    assert only_arm(results)["task_completion"] == 1
    assert only_arm(results, rule="producer")["task_completion"] == 0.5
    assert "scored 1 samples that measured nothing" in notes(results)["Inspect's figure"]


def test_an_invalidated_sample_is_unmeasured(read):
    log = inspect_log([inspect_sample(1, invalidation={"author": "someone"}), inspect_sample(2)])

    assert column(read(log | {"invalidated": True}), "unmeasured") == ["ungraded", None]


@pytest.mark.parametrize(
    ("results", "score"),
    [
        (None, 0),
        ({"scores": [scored("judge"), scored("match")]}, 1),
        ({"scores": [scored("match")], "headline": {"scorer": "rubric", "score": "facts"}}, 0.75),
        ({"scores": [scored("tone", "rubric")]}, 0.25),
    ],
)
def test_of_several_scorers_the_headline_counts(tmp_path, results, score):
    values = {"judge": "C", "rubric": {"facts": 0.75, "tone": 0.25}, "match": "I"}
    sample = inspect_sample(scores={name: {"value": value} for name, value in values.items()})

    loaded = load(tmp_path, {"log.json": inspect_log([sample], results=results)})

    assert column(loaded, "score") == [score]
    assert [held for _, held in detail(loaded).expectations] == [True, False, False, False]


def test_a_scorer_on_another_scale_gives_way_and_the_suite_says_so(tmp_path):
    sample = inspect_sample(scores={"match": {"value": 7}, "exact": {"value": "C"}})

    arm = only_arm(load(tmp_path, {"log.json": inspect_log([sample])}))

    assert (arm["suite"], arm["task_completion"]) == ("sums (exact)", 1)


@pytest.mark.parametrize("value", [7, "excellent"])
def test_values_that_are_not_shares_give_no_pass_rate(tmp_path, value):
    results = load(tmp_path, {"log.json": inspect_log([inspect_sample(1, value)])})

    assert (only_arm(results)["task_completion"], only_arm(results)["measured_runs"]) == (None, 1)
    assert "match" in notes(results)["Scores outside 0 to 1"]


def test_a_killed_log_is_read_from_its_journal_and_joins_its_suite(tmp_path):
    log = inspect_log([inspect_sample(n) for n in (1, 2, 3)])
    members = {
        "_journal/start.json": inspect_members(log)["_journal/start.json"],
        "_journal/summaries/10.json": [inspect_summary(inspect_sample(1, "C"))],
        "_journal/summaries/2.json": [inspect_summary(inspect_sample(1, "I"))],
        "samples/2_epoch_1.json": inspect_sample(2, "P"),
    }
    other = inspect_log(log["samples"], model="acme/large", task_id="Tk2")

    results = load(tmp_path, {"killed.eval": zipped(members), "other.json": other})
    killed = results.select(arms="acme/small")

    assert column(killed, "score") == [1, 0.5]
    assert set(results.runs["suite"]) == {"sums"}
    assert "2 of 3 samples" in notes(killed)["Unfinished"]
    assert [detail(killed, row).raw["id"] for row in (0, 1)] == [1, 2]


@pytest.mark.parametrize("summaries", [None, [{"id": 1, "epoch": 1, "scores": {"match": {"value": "C"}}}]])
def test_logs_with_no_or_early_summaries_are_read_from_their_samples(tmp_path, summaries):
    members = inspect_members(inspect_log([inspect_sample()])) | {"summaries.json": summaries}

    results = load(tmp_path, {"log.eval": zipped({name: m for name, m in members.items() if m})})

    assert (column(results, "passed"), column(results, "wall_ms")) == ([True], [2000])


def test_a_retry_supersedes_the_samples_that_it_repeats(tmp_path):
    first = inspect_log([inspect_sample(1), errored(2, "down")], status="error")
    first["plan"]["config"] = {"max_connections": 50}
    retry = inspect_log([inspect_sample(1), inspect_sample(2, "I")], created=at(600))

    arm = only_arm(load(tmp_path, {"b.json": retry, "a.json": first}))

    assert (arm["runs"], arm["unmeasured_runs"], arm["task_completion"]) == (2, 0, 0.5)


def test_twins_count_once_and_another_run_counts_again(tmp_path):
    log = inspect_log([inspect_sample()])
    again = inspect_log([inspect_sample()], task_id="Tk2", created=at(600))

    arm = only_arm(load(tmp_path, {"a.json": log, "a.eval": zipped(inspect_members(log)), "b.json": again}))

    assert (arm["runs"], arm["seeds"]) == (2, 2)


def test_a_log_scored_afterwards_replaces_its_unscored_original(tmp_path):
    files = {"a.json": inspect_log([inspect_sample(scores={})]), "b.json": inspect_log([inspect_sample()])}

    assert column(load(tmp_path, files), "passed") == [True]


def test_task_arguments_and_the_plan_make_arms_but_seeds_make_repeats(tmp_path):
    def log(name, **spec):
        return {f"{name}.json": inspect_log([inspect_sample()], task_id=name, **spec)}

    seeds = log("a", model_generate_config={"seed": 1}) | log("b", model_generate_config={"seed": 2})

    found = arms(load(tmp_path, seeds | log("c", task_args={"shots": 5})))

    assert {name: arm["seeds"] for name, arm in found.items()} == {
        "acme/small · no task.shots": 2,
        "acme/small · task.shots=5": 1,
    }


def test_a_log_without_a_model_is_named_by_its_folder(tmp_path):
    files = {
        f"{agent}/logs/log.json": inspect_log([inspect_sample()], model="none/none", task_id=agent)
        for agent in ("ours", "theirs")
    }

    assert set(arms(load(tmp_path, files))) == {"ours", "theirs"}


def test_results_without_samples_are_an_arm_with_scores_only(read):
    stored = {"total_samples": 10, "completed_samples": 8, "scores": [scored(accuracy=0.75)]}

    arm = only_arm(read(inspect_log([], results=stored)))

    assert (arm["scores_only"], arm["runs"], arm["measured_runs"], arm["task_completion"]) == (
        True,
        10,
        8,
        0.75,
    )


def test_a_reduced_metric_is_not_taken_for_the_pass_rate(tmp_path):
    stored = {"total_samples": 4, "scores": [scored(reducer="max", accuracy=1.0)]}

    results = load(tmp_path, {"log.json": inspect_log([], results=stored)})

    assert json.loads(results.runs.at[0, "reported"]) == {"runs": 4, "match (max)/accuracy": 1}


def test_vitals_reports_a_percentage_and_has_no_latency(tmp_path):
    stored = {"total_samples": 1, "scores": [scored(accuracy=100)]}
    log = inspect_log([inspect_sample()], results=stored, task_file="", model="solve (acme/small)")
    del log["samples"][0]["messages"][2]["role"]

    results = load(tmp_path, {"log.json": log})

    assert json.loads(results.runs.at[0, "reported"])["task_completion"] == 1
    assert column(results, "time_to_first_tool_call_ms") == [None]
    assert column(results, "completion_tokens") == [9]
    assert detail(results).messages[2]["role"] == "tool"


def test_the_transcript_is_in_chat_form_with_attachments_filled_in(read):
    found = detail(read(inspect_log([inspect_sample(1, "I"), inspect_sample(2)])), 1)

    call = {"id": "c1", "type": "function", "function": {"name": "add", "arguments": '{"x": 2, "y": 3}'}}
    assert found.messages[1:] == [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "5", "tool_call_id": "c1"},
        {"role": "assistant", "content": "It is 5."},
    ]
    assert (found.input, found.output) == ("2+3?", "It is 5.")
    assert found.expectations == [("match: C (target: 5)", True)]


def test_keys_in_the_configuration_appear_nowhere(read):
    client = {"api_key": "planted", "default_headers": {"X-Team": "planted"}, "login": "planted"}
    log = inspect_log([inspect_sample()], model_args=client, task_args={"env": {"ANY": "planted"}})

    assert "planted" not in everything(read(log))


def test_files_without_results_are_not_problems(tmp_path):
    files = {
        "logs.json": {"a.eval": {"eval": {}, "plan": {}}},
        "eval-set.json": {"eval_set_id": "s", "tasks": [{"task_id": "a", "model": "m"}]},
        "new.json": inspect_log([], status="started"),
    }

    results = load(tmp_path, files)

    assert (len(results.runs), results.problems) == (0, [])
    assert all("Inspect" in entry.message for entry in results.not_results)
    assert len(results.not_results) == 3


def with_packed_summaries(packed, declared):
    """An archive whose summaries are this Zstandard stream, under the size and checksum of `declared`."""
    members = inspect_members(inspect_log([inspect_sample()]))
    del members["summaries.json"]
    data = bytearray(zipped(members | {"summaries.json": packed}, 0))
    honest = zipped({"summaries.json": declared})
    entry, model = data.rindex(b"PK\1\2"), honest.rindex(b"PK\1\2")
    struct.pack_into("<H", data, entry + 10, ZSTANDARD)
    for field in (16, 24):
        data[entry + field : entry + field + 4] = honest[model + field : model + field + 4]
    return bytes(data)


def test_a_member_of_several_frames_is_read_whole(tmp_path):
    text = encode([inspect_summary(inspect_sample(1, "P"))])
    data = with_packed_summaries(zstd.compress(text[:20]) + zstd.compress(text[20:]), text)

    assert column(load(tmp_path, {"log.eval": data}), "score") == [0.5]


def test_a_member_that_expands_past_its_stated_size_is_damaged(tmp_path):
    gigabytes = zstd.compress(bytes(2**24)) * 2**10

    (problem,) = load(tmp_path, {"log.eval": with_packed_summaries(gigabytes, b"[]")}).problems

    assert problem.message == "summaries.json: the zip member is damaged"


@pytest.mark.parametrize(
    ("padding", "message"),
    [
        ({"big": bytes(2**22 + 1)}, "limit of 4 MiB"),
        ({n: bytes(2**22) for n in "abcd"}, "1000 times its size"),
    ],
)
def test_an_archive_that_expands_enormously_is_refused(tmp_path, monkeypatch, padding, message):
    monkeypatch.setattr(inspect_archive, "MAX_MEMBER_BYTES", 2**22)

    (problem,) = load(tmp_path, {"log.eval": zipped(inspect_members(inspect_log([])) | padding)}).problems

    assert message in problem.message


MEMBERS = inspect_members(inspect_log([inspect_sample()]))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (zipped(MEMBERS)[:-40], "cut short or damaged"),
        (zipped({"notes.txt": b"hello"}), "not an Inspect log"),
        (b"hello", "not an Inspect log"),
        (zipped(MEMBERS | {"summaries.json": b'[{"id":'}), "summaries.json: invalid JSON"),
        (
            zipped(MEMBERS | {"summaries.json": [{"id": 1, "epoch": 1, "total_time": -1}]}),
            "summaries.json.0.total_time",
        ),
        (
            zipped(MEMBERS | {"header.json": {"eval": {}, "plan": {}}}),
            "header.json.eval.task: Field required",
        ),
    ],
    ids=range(6),
)
def test_a_bad_archive_is_one_problem_that_names_the_cause(tmp_path, data, message):
    (problem,) = load(tmp_path, {"log.eval": data}).problems

    assert message in problem.message


@pytest.mark.parametrize("samples", [[], [inspect_sample()]])
@pytest.mark.parametrize("lead", [170, 270])
def test_shortening_a_logs_error_uncovers_no_password(tmp_path, samples, lead):
    error = {"message": "x" * lead + " https://ada:planted-planted-planted@host/v1"}

    results = load(tmp_path, {"log.json": inspect_log(samples, status="error") | {"error": error}})

    shown = f"{notes(results)} {results.not_results}"
    assert ("https://[hidden]" in shown, "planted" in shown) == (True, False)


@pytest.mark.parametrize(
    ("name", "values", "count"),
    [
        ("env", ["webshop", "CartPole-v1"], 2),
        ("with_header", [True, False], 2),
        ("env", [{"A": "a"}, {"A": "b"}], 1),
        ("env", ["A=a", "A=b"], 1),
        ("login_env", ["OLD_LOGIN", "NEW_LOGIN"], 1),
        ("password_env", ["old", "new"], 1),
    ],
)
def test_a_setting_named_like_an_environment_or_a_header_still_makes_an_arm(tmp_path, name, values, count):
    logs = {
        f"{n}.json": inspect_log([inspect_sample()], task_id=f"Tk{n}", task_args={name: value})
        for n, value in enumerate(values)
    }

    assert len(arms(load(tmp_path, logs))) == count
