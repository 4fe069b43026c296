import json
import os
import signal
import warnings
from datetime import datetime
from pathlib import Path

import pytest

import evalcore as ec
from evalcore.recording import recorder
from evalcore.recording.persist import persist, slug
from evalcore.recording.record import restamped
from recording.support import CASES, four, saved_records

PASS = ec.outcome("t", wall_ms=1, passed=True)


def test_slugs_and_fields_follow_the_crates_rules(conformance):
    expected = json.loads((conformance / "eval-core/expected.json").read_bytes())
    assert {model: slug(model) for model in expected["slugs"]} == expected["slugs"]
    record = ec.save_run([ec.outcome("t", wall_ms=0, error="down")], ec.RunMeta()).records[0]
    holders = {"": record, "report": record["report"], "report.outcomes": record["report"]["outcomes"][0]}
    for path, rule in expected["field_rules"].items():
        holder, _, name = path.rpartition(".")
        assert holders[holder][name] is not None or rule["may_be_null"]


@pytest.mark.parametrize(
    ("model", "stem"),
    [("org/m:7b (Q4)", "org-m-7b-Q4"), ("模型", "model"), ("../m.gguf", "m.gguf"), ("x" * 400, "x" * 180)],
    ids=["punctuation", "not ascii", "relative path", "long"],
)
def test_any_model_name_gives_a_file_that_loads(tmp_path, model, stem):
    folder = tmp_path / "new" / "résultats 1"
    results = ec.save_run([PASS], ec.RunMeta().persist_to(folder, model))
    [record] = saved_records(folder)
    assert results.paths == [folder / f"{stem}_{record['timestamp_file']}.json"]
    assert results.paths[0].read_bytes() == json.dumps(record, indent=2, ensure_ascii=False).encode()
    assert ec.load(folder).runs["label"].tolist() == [model]
    assert datetime.fromisoformat(record["timestamp"]).utcoffset() is not None


def test_each_seed_is_saved_and_reported_before_the_next_begins(tmp_path, monkeypatch):
    seen = []

    def agent(instruction, trial):
        os.chdir(tmp_path.parent)
        seen.append((len(saved_records(tmp_path / "out")), (tmp_path / "out/report.html").exists()))

    monkeypatch.chdir(tmp_path)
    results = ec.run_suite(agent, CASES[:1], ec.RunMeta().persist_to("out", "m"), seeds=[5, 6, 7])
    assert seen == [(0, False), (1, True), (2, True)]
    assert saved_records(tmp_path / "out") == results.records


def test_the_report_covers_the_whole_directory(tmp_path):
    for model in ("first-model", "second-model"):
        ec.save_run([PASS], ec.RunMeta().persist_to(tmp_path, model))
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "first-model" in page and "second-model" in page


def test_a_record_that_arrives_while_the_report_is_written_gets_into_it(tmp_path, monkeypatch):
    late = ec.save_run([PASS], ec.RunMeta()).records[0] | {"model": "latecomer"}
    write, waiting = recorder.write_report, [late]

    def write_slowly(results, path):
        while waiting:
            persist([waiting.pop()], tmp_path)
        write(results, path)

    monkeypatch.setattr(recorder, "write_report", write_slowly)
    ec.save_run([PASS], ec.RunMeta().persist_to(tmp_path, "m"))
    assert "latecomer" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_taken_name_moves_the_record_to_the_next_free_second(tmp_path):
    record = ec.save_run([PASS], ec.RunMeta()).records[0] | {"timestamp_display": "2026-12-31 23:59:58"}
    taken = [tmp_path / "model_20261231-235958.json", tmp_path / ".model_20261231-235959.json.tmp"]
    for path in taken:
        path.write_text("theirs")

    saved, path = persist(restamped(record), tmp_path)

    assert (path.name, saved["timestamp_display"]) == ("model_20270101-000000.json", "2027-01-01 00:00:00")
    assert saved["timestamp"] == record["timestamp"]
    assert [path.read_text() for path in taken] == ["theirs", "theirs"]


def test_a_finished_writer_leaves_the_next_ones_draft_alone(tmp_path, monkeypatch):
    record, rename = ec.save_run([PASS], ec.RunMeta()).records[0], Path.rename

    def rename_as_another_begins(draft, path):
        rename(draft, path)
        draft.write_text("theirs")

    monkeypatch.setattr(Path, "rename", rename_as_another_begins)
    persist([record], tmp_path)

    assert [path.read_text() for path in tmp_path.glob(".*")] == ["theirs"]


@pytest.mark.parametrize("action", ["ignore", "error"])
def test_a_failure_to_save_is_loud_whatever_the_filters_and_loses_nothing(tmp_path, action):
    (tmp_path / "file").touch()
    with warnings.catch_warnings(record=True, action=action) as caught:
        results = ec.run_suite(four, CASES, ec.RunMeta().persist_to(tmp_path / "file", "m"), seeds=[1, 2])

    assert ["NOT SAVED" in str(warning.message) for warning in caught] == [True, True]
    assert "NOT SAVED" in str(results)
    results.save(tmp_path / "rescued")
    assert len(results.trials) == len(ec.load(tmp_path / "rescued").trials) == 4


def test_a_report_that_cannot_be_written_only_warns(tmp_path):
    (tmp_path / "report.html").mkdir()
    with pytest.warns(ec.RecordingWarning, match="report.html was not rebuilt"):
        results = ec.save_run([PASS], ec.RunMeta().persist_to(tmp_path, "m"))
    assert saved_records(tmp_path) == results.records


def test_ctrl_c_in_the_middle_of_saving_waits_for_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        ec.run_suite(four, CASES, ec.RunMeta().persist_to(tmp_path, "m"), seeds=[1, 2])
    assert len(saved_records(tmp_path)) == 1


def test_keys_are_not_saved(tmp_path):
    key = "sk-" + "a1B2" * 8

    def agent(instruction, trial):
        trial.tool_call("fetch", {"header": f"Bearer {key}"})
        trial.message({"role": "tool", "content": key, "api_key": "shapeless"})
        raise RuntimeError(f"bad key {key} for https://kim:hunter22@example.com")

    meta = ec.RunMeta(0, f"https://example.com/?key={key}", f"Use {key}").persist_to(tmp_path, "m")
    results = ec.run_suite(agent, [ec.Case("t", key, [lambda reply: key in str(reply.tool_calls[0])])], meta)

    assert results.records[0]["report"]["outcomes"][0]["predicates"] == [["predicate #0", True]]
    for text in [str(results), *(path.read_text(encoding="utf-8") for path in tmp_path.iterdir())]:
        assert not any(secret in text for secret in (key, "hunter22", "shapeless"))


def test_another_harness_saves_a_record_in_a_few_lines(tmp_path):
    outcomes = [
        ec.outcome("own verdict", wall_ms=1500.5, passed=True, tokens=3, time_to_first_token_ms=80),
        ec.outcome("graded here", wall_ms=10, final_text="5", expect=[ec.FinalNumberEquals(4)]),
        ec.outcome("no reply", wall_ms=10, error="connection refused"),
        ec.outcome("replied", wall_ms=10, passed=True, error="bad JSON", final_text="{"),
        ec.outcome("budget", wall_ms=10, error="out of time", unmeasured=False),
        ec.outcome("judge down", wall_ms=10, final_text="4", unmeasured="ungraded"),
    ]
    ec.save_run(outcomes, ec.RunMeta().persist_to(tmp_path, "m"))

    assert len(saved_records(tmp_path)) == 1
    trials = ec.load(tmp_path).trials
    assert trials["passed"].dropna().to_dict() == {0: True, 1: False, 3: False, 4: False}
    assert trials["unmeasured"].dropna().to_dict() == {2: "never reached", 5: "ungraded"}
    assert trials.loc[0, ["wall_ms", "time_to_first_token_ms"]].tolist() == [1500.5, 80]


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({}, "needs a verdict"),
        ({"passed": True, "wall_ms": -1}, "wall_ms"),
        ({"passed": True, "wall_ms": float("nan")}, "wall_ms"),
        ({"passed": True, "tool_match_score": 2}, "tool_match_score"),
        ({"passed": True, "ttft": 2}, "ttft"),
        ({"unmeasured": "server down"}, "never reached"),
    ],
)
def test_an_outcome_that_makes_no_sense_is_refused(given, said):
    with pytest.raises((TypeError, ValueError), match=said):
        ec.outcome("t", **{"wall_ms": 1} | given)


@pytest.mark.parametrize("change", [{"tokens": 3.0}, {"latency": 5}, {"transcript": None}])
def test_an_outcome_that_the_crate_could_not_read_is_not_saved(tmp_path, change):
    with pytest.raises(ValueError, match=f"outcomes.1.{next(iter(change))}"):
        ec.save_run([PASS, PASS | change], ec.RunMeta().persist_to(tmp_path, "m"))
    assert list(tmp_path.iterdir()) == []
