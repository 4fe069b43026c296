"""A transcript is not validated on loading, so a reader has to show whatever it finds there."""

import copy
from pathlib import Path

import pytest

import format_samples as made
from evalcore import formats
from evalcore.formats.source import NotAResult, Source
from format_samples import detail, encode, load

TRIAL = "job/sort__aaaaaaa"
ODD = [None, 7, "odd", ["odd"], [None], {}, {"odd": 1}]


def tau2():
    checks = {
        "action_checks": [{"action": {"name": "find", "arguments": {}}, "action_match": True}],
        "env_assertions": [{"env_assertion": {"func_name": "is_on"}, "met": False}],
        "communicate_checks": [{"info": "4", "met": True}],
        "nl_assertions": [{"nl_assertion": "Is polite.", "met": True}],
    }
    tick = {"agent_chunk": {"content": "Hi"}, "agent_tool_calls": [{}], "agent_tool_results": [{"id": "c"}]}
    written = made.tau2_simulation("0", reward_info={"reward": 0} | checks)
    written["messages"].append({"role": "tool", "tool_messages": [{"role": "tool", "content": "found"}]})
    return made.tau2_results([written, made.tau2_simulation("1", messages=None, ticks=[tick])])


def variants(document):
    """The document with each of its values in turn replaced by each odd one."""
    keys = document if isinstance(document, dict) else range(len(document)) if type(document) is list else ()
    for key in keys:
        for value in (*ODD, *variants(document[key])):
            changed = copy.copy(document)
            changed[key] = value
            yield changed


@pytest.mark.parametrize(
    "document",
    [
        made.inspect_log([made.inspect_sample()]),
        made.promptfoo_output([made.promptfoo_row()]),
        [made.tau_row(0, 0)],
        tau2(),
    ],
    ids=["Inspect", "promptfoo", "tau-bench", "tau2"],
)
def test_every_trial_that_loads_can_be_opened(document):
    opened = []
    for changed in variants(document):
        source = Source(Path("log.json"), encode(changed))
        try:
            name, runs = formats.read(source)
        except (ValueError, NotAResult):
            continue
        opened += [formats.detail(source, name, item) for run in runs for item in range(len(run.trials))]

    assert len(opened) > 20
    assert all(found.raw for found in opened)


def test_every_harbor_trajectory_can_be_opened(tmp_path):
    load(tmp_path, {f"{TRIAL}/result.json": made.harbor_trial(), f"{TRIAL}/agent/trajectory.json": {}})

    for changed in variants(made.harbor_trajectory()):
        (tmp_path / TRIAL / "agent/trajectory.json").write_bytes(encode(changed))
        assert formats.detail(Source(tmp_path / TRIAL / "result.json"), "Harbor", 0).expectations


def test_odd_steps_are_shown_beside_the_sound_ones(tmp_path):
    steps = ["a remark", {"source": "agent", "message": "Done.", "observation": "exit 0"}]
    files = {f"{TRIAL}/result.json": made.harbor_trial(), f"{TRIAL}/agent/trajectory.json": {"steps": steps}}

    found = detail(load(tmp_path, files))

    assert (found.output, found.error) == ("Done.", None)
    assert found.messages == [
        "a remark",
        {"role": "assistant", "content": "Done."},
        {"role": "tool", "content": "exit 0"},
    ]
