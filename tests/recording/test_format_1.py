"""Records of format version 1 are on users' disks, so every later release has to open them whole.

The file is a simulated run, a script on a made-up clock, as the recorder of evalcore 0.1.0 wrote it. It has
every key of the format, and the CSV is that release's export of it. Never write them again:
a new version of the format gets files of its own.
"""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

import evalcore as ec
from evalcore.analysis.scores import records
from evalcore.store.detail import read_detail

FILE = Path(__file__).with_name("simulated_format_1.json")
_ = None
TRIALS = {
    "task": ["add", "half", "loop", "stuck", "down", "cut", "crash", "judge"],
    "seed": [7] * 8,
    "category": ["sums", "sums", _, _, _, _, _, _],
    "unmeasured": [_, _, _, _, "never reached", "interrupted", "harness crashed", "ungraded"],
    "total_wall_ms": [1500, 500, 500, 3000, 125, 125, 125, 125],
    "transport_retries": [1, 0, 0, 0, 1, 1, 0, 0],
}
MEASURED = {
    "passed": [True, False, False, False],
    "failed_expectations": [_, 'CalledToolWith(calc, {"a":1,"b":2})\nFinalNumberEquals(3)', _, _],
    "tool_match_score": [1, 0.5, _, _],
    "wall_ms": [1500, 500, 500, 3000],
    "time_to_first_token_ms": [250, 125, _, _],
    "time_to_first_tool_call_ms": [500, 250, 250, _],
    "prompt_tokens": [250, 40, _, _],
    "completion_tokens": [30, 5, _, _],
    "iterations": [1, 1, 2, 0],
    "loop_detected": [False, False, True, False],
    "stagnation_detected": [False, False, False, True],
    "reasoning_chars": [3, 0, 0, 0],
    "answer_chars": [9, 1, 0, 15],
    "llm_calls": [2, 2, 2, 3],
    "max_tool_calls_in_batch": [2, 1, 1, 0],
    "system_warnings": [1, 0, 0, 0],
}


@pytest.fixture(scope="module", params=[".json", ".csv"])
def results(request):
    loaded = ec.load(FILE.with_suffix(request.param))
    assert loaded.problems == loaded.not_results == []
    return loaded


def test_the_run_keeps_its_names_settings_and_time(results):
    run = results.runs.iloc[0]

    assert (len(results.runs), run["label"], run["suite"]) == (1, "simulated-agent", "cases/smoke")
    assert json.loads(run["config"]) == {
        "temperature": 0.7,
        "backend": "script",
        "backend kind": "local",
        "system prompt": "This run is simulated.",
    }
    # It was written at 20:10, nine hours ahead of UTC.
    assert run["started"].to_pydatetime().astimezone(UTC) == datetime(2027, 1, 2, 11, 10, 6, 115351, UTC)
    assert run["batch"]


def test_every_trial_keeps_its_values(results):
    expected = TRIALS | {name: values + [None] * 4 for name, values in MEASURED.items()}
    trials = records(results.trials)

    assert {name: [trial[name] for trial in trials] for name in expected} == expected
    assert trials[2]["error"].startswith("loop detected")
    assert trials[4]["error"] == "ConnectionRefusedError: simulated outage"


def test_the_scores_are_over_the_four_measured_trials(results):
    scores = ec.arm_scores(results)["simulated-agent"]

    assert (scores.runs, scores.unmeasured_runs, scores.transport_retries) == (8, 4, 3)
    assert (scores.task_completion, scores.tool_accuracy) == (1 / 4, (1 + 0.5) / 2)
    assert (scores.measured_wall_ms, scores.total_wall_ms, scores.total_completion_tokens) == (5500, 6000, 35)


def test_the_export_beside_its_record_counts_once():
    assert len(ec.load([FILE, FILE.with_suffix(".csv")]).trials) == 8


def test_a_trial_opens_with_its_transcript():
    results = ec.load(FILE)
    shown = read_detail(results, results.trials.iloc[0])

    assert (shown.input, shown.output, shown.error) == ("Add 19 and 23.", "It is 42.", None)
    assert shown.expectations == [
        ('CalledToolWith(calc, {"a":19,"b":23})', True),
        ("FinalNumberEquals(42)", True),
    ]
    roles = [message["role"] for message in shown.messages]
    assert roles == ["user", "assistant", "tool", "system", "assistant"]
    assert shown.messages[1]["reasoning_content"] == "hmm"
    assert shown.messages[1]["tool_calls"][1]["function"] == {"name": "note", "arguments": '{"text":"größe"}'}
