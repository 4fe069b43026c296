import pytest

from format_samples import (
    arms,
    at,
    column,
    detail,
    everything,
    lines,
    load,
    notes,
    only_arm,
    promptfoo_output,
    promptfoo_row,
)


def read(folder, rows, **config):
    return load(folder, {"output.json": promptfoo_output(rows, **config)})


def graded_by(*components):
    return {"pass": False, "componentResults": list(components)}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, None),
        ({"failureReason": 2, "response": None, "gradingResult": None}, "never reached"),
        ({"failureReason": 0, "response": {"error": "503"}, "gradingResult": None}, "never reached"),
        ({"failureReason": None, "response": None, "gradingResult": None}, "never reached"),
        ({"failureReason": 2, "response": None, "error": "Evaluation timed out after 500ms"}, None),
        ({"failureReason": 2, "response": None, "error": "Evaluation exceeded max duration"}, "interrupted"),
        ({"failureReason": 0, "response": {}, "gradingResult": None, "error": "No output"}, None),
        ({"gradingResult": graded_by({"pass": False, "metadata": {"graderError": True}})}, "ungraded"),
        ({"failureReason": 2, "gradingResult": None, "error": "the assertion threw"}, "ungraded"),
    ],
)
def test_which_failures_are_measured(tmp_path, fields, cause):
    assert column(read(tmp_path, [promptfoo_row(0, False, **fields)]), "unmeasured") == [cause]


def test_a_failed_latency_assertion_is_a_failure_and_is_pointed_out(tmp_path):
    slow = graded_by({"pass": False, "assertion": {"type": "latency", "threshold": 50}})

    results = read(tmp_path, [promptfoo_row(0, False, gradingResult=slow), promptfoo_row(1, False)])

    assert column(results, "failed_expectations") == ["latency 50", "equals 2"]
    assert notes(results)["Latency assertions"].startswith("1 trials")


def test_repeats_of_a_test_are_one_task_numbered_by_index(tmp_path):
    rows = [promptfoo_row(test, index=index) for test, index in ((1, 3), (0, 1), (0, 0), (1, 2))]

    results = read(tmp_path, rows)

    assert [task.split()[0] for task in column(results, "task")] == ["n=0", "n=0", "n=1", "n=1"]
    assert column(results, "repeat") == [1, 2, 1, 2]
    assert [detail(results, row).raw["testIdx"] for row in range(4)] == [0, 1, 2, 3]


def test_other_assertions_make_another_task(tmp_path):
    stricter = promptfoo_row(0, index=1, testCase={"vars": {"n": 0}, "assert": [{"type": "is-json"}]})

    assert only_arm(read(tmp_path, [promptfoo_row(0), stricter]))["tasks"] == 2


def test_arms_are_named_by_label_and_by_prompt_when_there_are_several(tmp_path):
    provider = {"id": "openai:small", "label": "Small"}
    rows = [promptfoo_row(column=n, prompt={"label": p}) | {"provider": provider} for n, p in enumerate("AB")]

    assert set(arms(read(tmp_path, rows))) == {"Small / A", "Small / B"}


@pytest.mark.parametrize(
    ("providers", "passes"),
    [
        (
            [{"id": "acme", "config": {"temperature": 0}}, {"acme": {"config": {"temperature": 1}}}],
            {"acme · temperature=0": 1, "acme · temperature=1": 0},
        ),
        ("file://providers.yaml", {"acme · no column": 1, "acme · column=2": 0}),
    ],
)
def test_columns_of_one_provider_stay_apart(tmp_path, providers, passes):
    results = read(tmp_path, [promptfoo_row(0), promptfoo_row(0, False, column=1)], providers=providers)

    assert {name: arm["passed_runs"] for name, arm in arms(results).items()} == passes


def replayed(row):
    return row | {"id": f"again-{row['id']}", "latencyMs": 3, "response": row["response"] | {"cached": True}}


def test_replays_alone_count_without_timing(tmp_path):
    arm = only_arm(read(tmp_path, [replayed(promptfoo_row(0, index=index)) for index in (0, 1)]))

    assert (arm["passed_runs"], arm["median_wall_ms"], arm["total_completion_tokens"]) == (2, None, None)


def test_a_replay_is_dropped_beside_its_original_but_a_fresh_run_is_not(tmp_path):
    row = promptfoo_row()
    files = {
        "first.json": promptfoo_output([row]),
        "cached.json": promptfoo_output([replayed(row)], timestamp=at(60)),
        "fresh.json": promptfoo_output([row | {"id": "new", "latencyMs": 300}], timestamp=at(120)),
    }

    assert sorted(column(load(tmp_path, files), "wall_ms")) == [100, 300]


def test_a_replay_that_could_at_last_be_graded_counts(tmp_path):
    outage = graded_by({"pass": False, "metadata": {"graderError": True}})
    files = {
        "first.json": promptfoo_output([promptfoo_row() | {"success": False, "gradingResult": outage}]),
        "cached.json": promptfoo_output([replayed(promptfoo_row())], timestamp=at(60)),
    }

    assert only_arm(load(tmp_path, files))["passed_runs"] == 1


@pytest.mark.parametrize("ids", [{}, {"id": None}])
def test_json_lines_count_once_beside_their_twin(tmp_path, ids):
    rows = [promptfoo_row(0), promptfoo_row(1, False)]
    output = promptfoo_output(rows, providers=[{"id": "acme", "config": {"temperature": 0}}])

    results = load(tmp_path, {"out.jsonl": lines(row | ids for row in rows), "out.json": output})

    assert column(results, "path") == ["out.json"] * 2


def test_version_1_is_named_by_its_file_and_knows_its_replays(tmp_path):
    rows = [
        {
            "prompt": {"display": "P"},
            "vars": {"n": n},
            "response": {"output": "x", "tokenUsage": used},
            "success": True,
        }
        for n, used in enumerate([{"cached": 9}, {"prompt": 7, "completion": 2}])
    ]
    summary = {
        "version": 1,
        "results": rows,
        "stats": {"successes": 2},
        "table": {"head": {"prompts": ["P"]}},
    }

    results = load(tmp_path, {"small.json": summary})

    assert (only_arm(results)["arm"], only_arm(results)["mean_score"]) == ("small", None)
    assert column(results, "replay") == [True, False]


def test_early_version_2_takes_the_provider_from_its_table(tmp_path):
    row = {"prompt": {"display": "P"}, "vars": {}, "response": {"output": "x"}, "success": True, "score": 0.5}
    table = {"head": {"prompts": [{"display": "P", "provider": "acme"}]}}

    arm = only_arm(load(tmp_path, {"a.json": {"results": [row], "stats": {"successes": 1}, "table": table}}))

    assert (arm["arm"], arm["mean_score"]) == ("acme", 0.5)


def test_scores_on_another_scale_leave_the_passes(tmp_path):
    arm = only_arm(read(tmp_path, [promptfoo_row(0, score=8), promptfoo_row(1, False)]))

    assert (arm["task_completion"], arm["mean_score"]) == (0.5, None)


def test_a_chat_prompt_and_tool_calls_become_a_transcript(tmp_path):
    calls = [{"id": "c1", "function": {"name": "add", "arguments": "{}"}}]
    row = promptfoo_row(prompt={"raw": '[{"role": "user", "content": "Hi"}]'}, response={"output": calls})

    found = detail(read(tmp_path, [row]))

    reply = {"role": "assistant", "content": None, "tool_calls": calls}
    assert found.messages == [{"role": "user", "content": "Hi"}, reply]
    assert found.expectations == [("equals 1", True)]


def test_keys_in_the_configuration_appear_nowhere(tmp_path):
    options = {"apiKey": "planted", "headers": {"X-Team": "planted"}, "body": {"login": "planted"}}
    row = promptfoo_row(vars={"n": 0, "api_key": "planted"})
    row["testCase"]["options"] = {"provider": {"id": "judge", "config": options}}

    results = read(tmp_path, [row], providers=[{"id": "acme", "config": options}], env={"ANY": "planted"})

    assert "planted" not in everything(results)


def test_a_bad_row_is_a_problem_and_no_rows_are_not(tmp_path):
    files = {"bad.json": promptfoo_output([promptfoo_row(latencyMs=-1)]), "none.json": promptfoo_output([])}

    results = load(tmp_path, files)

    assert [p.message.split(":")[0] for p in results.problems] == ["results.results.0.latencyMs"]
    assert [entry.path for entry in results.not_results] == ["none.json"]


def test_numbers_saved_again_as_floats_leave_the_task_as_it_is(tmp_path):
    def row(index, n):
        test = {"assert": [{"type": "latency", "threshold": 50 * n}]}
        return promptfoo_row(index=index, vars={"n": n, "rest": [{"m": n}]}, testCase=test)

    whole, again, other = column(read(tmp_path, [row(0, 1), row(1, 1.0), row(2, 1.5)]), "task")

    assert whole == again != other
