import json
import shutil

import pytest

from builders import record, repeats, write, write_all
from evalcore.store import watch
from evalcore.store.watch import Watcher
from store_support import aged, fresh, state, until


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(watch, "_TICK_S", 0.02)


def shows(watcher, runs):
    """Wait for a whole snapshot with these labels by path."""

    def seen(results):
        return (
            not results.pending
            and dict(zip(results.runs["path"], results.runs["label"], strict=True)) == runs
        )

    until(lambda: seen(watcher.results))


def test_files_are_followed_at_any_depth(tmp_path):
    with Watcher(tmp_path) as watcher:
        shows(watcher, {})
        file = write(tmp_path / "a/b/c/run.json", record("first", "P"))
        shows(watcher, {"a/b/c/run.json": "first"})
        write(file, record("other", "P"))
        shows(watcher, {"a/b/c/run.json": "other"})
        file.rename(tmp_path / "a/b/moved.json")
        shows(watcher, {"a/b/moved.json": "other"})
        (tmp_path / "a").rename(tmp_path / "z")
        shows(watcher, {"z/b/moved.json": "other"})
        shutil.rmtree(tmp_path / "z")
        shows(watcher, {})
        assert state(watcher.results) == state(fresh(tmp_path))


def test_an_event_brings_a_file_in_without_waiting_for_the_next_scan(tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "_TICK_S", 3600)
    with Watcher(tmp_path) as watcher:
        shows(watcher, {})
        write(tmp_path / "run.json", record("m", "P"))
        shows(watcher, {"run.json": "m"})


def test_a_missed_event_heals(tmp_path, monkeypatch):
    monkeypatch.setattr(Watcher, "on_any_event", lambda *_: None)
    with Watcher(tmp_path) as watcher:
        shows(watcher, {})
        write(tmp_path / "run.json", record("m", "P"))
        shows(watcher, {"run.json": "m"})


def test_a_half_written_file_keeps_its_last_reading_until_it_is_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "SETTLE_S", 3600)
    file, text = write(tmp_path / "run.json", record("old", "P")), json.dumps(record("new", "P"))
    with Watcher(tmp_path) as watcher:
        shows(watcher, {"run.json": "old"})
        file.write_text(text[:90])
        (tmp_path / "begun.json").touch()
        write(tmp_path / "sign.json", record("sign", "P"))
        shows(watcher, {"run.json": "old", "sign.json": "sign"})
        assert watcher.results.problems == []
        file.write_text(text)
        shows(watcher, {"run.json": "new", "sign.json": "sign"})


def test_a_file_that_stays_broken_becomes_a_problem_and_can_be_mended(tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "SETTLE_S", 0.2)
    file = write(tmp_path / "run.json", record("m", "P"))
    with Watcher(tmp_path) as watcher:
        shows(watcher, {"run.json": "m"})
        file.write_bytes(file.read_bytes()[:90])
        shows(watcher, {})
        assert "cut short" in watcher.results.problems[0].message
        write(file, record("m", "P"))
        shows(watcher, {"run.json": "m"})
        assert watcher.results.problems == []


def test_the_folder_may_come_late_go_and_be_replaced(tmp_path):
    root = tmp_path / "not/yet"
    with Watcher(root) as watcher:
        shows(watcher, {})
        write(root / "a.json", record("a", "P"))
        shows(watcher, {"a.json": "a"})
        write(tmp_path / "next/b.json", record("b", "P"))
        root.rename(tmp_path / "old")
        (tmp_path / "next").rename(root)
        shows(watcher, {"b.json": "b"})
        shutil.rmtree(root)
        shows(watcher, {})
        write(root / "c.json", record("c", "P"))
        shows(watcher, {"c.json": "c"})


def test_the_folder_may_be_a_link_that_is_pointed_elsewhere(tmp_path, links):
    for name in "ab":
        write(tmp_path / name / "run.json", record(name, "P"))
    (link := tmp_path / "latest").symlink_to("a")
    with Watcher(link) as watcher:
        shows(watcher, {"run.json": "a"})
        link.unlink()
        link.symlink_to("b")
        shows(watcher, {"run.json": "b"})
        write(tmp_path / "b/more.json", record("c", "P"))
        shows(watcher, {"run.json": "b", "more.json": "c"})


def test_a_single_file_can_be_followed(tmp_path):
    with Watcher(tmp_path / "run.json") as watcher:
        for model in "ab":
            write(tmp_path / "run.json", record(model, "P"))
            shows(watcher, {"run.json": model})


def test_a_burst_ends_equal_to_a_fresh_load(tmp_path, monkeypatch):
    monkeypatch.setattr("evalcore.store.batches.BATCH_FILES", 40)
    with Watcher(tmp_path) as watcher:
        for model in "abc":
            write_all(tmp_path / model, repeats(model, *["PFU"] * 100))
        shutil.rmtree(tmp_path / "b")
        (tmp_path / "a").rename(tmp_path / "d")
        expected = state(fresh(tmp_path))
        until(lambda: state(watcher.results) == expected)
        assert len(watcher.results.trials) == 600


def test_a_reload_that_fails_is_logged_and_tried_again(tmp_path, monkeypatch, caplog):
    aged(write(tmp_path / "run.json", record("m", "P")))
    monkeypatch.setattr(watch, "SETTLE_S", 0.01)
    with monkeypatch.context() as patch:
        patch.setattr(watch, "scan", lambda *_: 1 / 0)
        watcher = Watcher(tmp_path)
        until(lambda: "Could not reload" in caplog.text)
    with watcher:
        shows(watcher, {"run.json": "m"})
