"""Loading again gives what a fresh load gives, and reads only what changed."""

import errno
import gc
import json
import os
import random
import shutil
from pathlib import Path

import pytest

import evalcore
from builders import record, repeats, write, write_all
from evalcore.store import load as loading
from evalcore.store.detail import read_detail
from format_samples import all_samples, column, encode
from store_support import aged, files_read, fresh, reports, start, state


def test_only_what_changed_is_read(tmp_path, monkeypatch):
    for file in write_all(tmp_path, repeats("m", "PF", "PP", "FF")).iterdir():
        aged(file)
    first, read = evalcore.load(tmp_path), files_read(monkeypatch)

    assert evalcore.load(tmp_path, first) is first
    write(tmp_path / "001.json", record("n", "P"))
    assert (len(evalcore.load(tmp_path, first).trials), read) == (5, ["001.json"])


@pytest.mark.skipif(os.name == "nt", reason="Windows does not say when a file was last touched")
def test_a_rewrite_of_the_same_size_and_date_is_seen(tmp_path):
    file = aged(write(tmp_path / "run.json", record("a", "P")))
    before, status = evalcore.load(tmp_path), file.stat()
    write(file, record("b", "P"))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))

    assert column(evalcore.load(tmp_path, before), "arm") == ["b"]


def test_a_snapshot_of_other_paths_lends_nothing(tmp_path):
    for model in "ab":
        write(tmp_path / model / "run.json", record(model, "P"))

    assert column(evalcore.load(tmp_path / "b", evalcore.load(tmp_path / "a")), "arm") == ["b"]


def test_a_missing_path_is_an_error_and_an_empty_folder_is_not(tmp_path):
    with pytest.raises(FileNotFoundError, match="typo"):
        evalcore.load(tmp_path / "typo")
    assert evalcore.score_arms(evalcore.load(tmp_path)).empty


def test_a_file_that_vanishes_after_the_scan_is_just_gone(tmp_path, monkeypatch):
    write_all(tmp_path, repeats("m", "PF", "PP"))
    before, scan = evalcore.load(tmp_path), loading.scan
    write(tmp_path / "000.json", record("n", "P"))
    monkeypatch.setattr(loading, "scan", lambda roots: (scan(roots), (tmp_path / "000.json").unlink())[0])

    assert state(evalcore.load(tmp_path, before)) == state(fresh(tmp_path))


def test_a_fault_that_passes_is_not_remembered(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.EIO, "Input/output error")

    aged(write(tmp_path / "run.json", record("m", "P")))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", fail)
        failed = evalcore.load(tmp_path)
        assert evalcore.load(tmp_path, failed) is failed

    assert [p.message for p in failed.problems] == ["cannot read it: Input/output error"]
    assert len(evalcore.load(tmp_path, failed).trials) == len(evalcore.load(tmp_path).trials) == 1


def test_the_transcript_of_a_changed_or_missing_file_is_not_guessed(tmp_path):
    file = aged(write(tmp_path / "run.json", record("m", "P")))
    results = evalcore.load(tmp_path)
    for change in (lambda: write(file, record("m", "FF")), file.unlink):
        change()
        shown = read_detail(results, results.trials.iloc[0])
        assert (shown.output, "has changed" in shown.error) == (None, True)


def test_partial_snapshots_come_newest_first_and_say_what_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr("evalcore.store.batches.BATCH_FILES", 2)
    for age, name in enumerate("cadbe"):
        aged(write(tmp_path / f"{name}.json", record(name, "P")), 10 + age)
    told = []
    first, *_, last = loading.snapshots((tmp_path,), None, partial=True, progress=lambda *n: told.append(n))

    assert (set(first.runs["label"]), first.pending, first.files) == ({"c", "a"}, 3, 5)
    assert told == [(2, 5), (4, 5), (5, 5)]
    assert state(last) == state(evalcore.load(tmp_path, first)) == state(fresh(tmp_path))


def change(folder, rng, pool):
    """Add, edit, cut, copy, move or delete a file, or move a folder."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    name = rng.choice(list(pool))
    kind = rng.choice(["add", "add", "edit", "cut", "copy", "move", "delete", "folder"]) if files else "add"
    old = rng.choice(files) if files else None
    new = folder / name if kind == "add" else folder / rng.choice(["", "x", "x/y"]) / old.name
    new.parent.mkdir(parents=True, exist_ok=True)
    if kind in ("add", "copy"):
        new.write_bytes(pool[name] if kind == "add" else old.read_bytes())
    elif kind in ("edit", "cut"):
        old.write_bytes(pool[name] if kind == "edit" else old.read_bytes()[: rng.randrange(200)])
    elif kind == "move":
        old.replace(new)
    elif kind == "delete":
        old.unlink()
    elif old.parent != folder:
        shutil.move(old.parent, folder / f"moved {rng.random()}")
    for file in (old, new):
        if file and file.exists() and rng.random() < 0.7:
            aged(file, rng.randrange(10, 1000))


@pytest.mark.parametrize("seed", range(4))
def test_any_sequence_of_changes_ends_equal_to_a_fresh_load(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("evalcore.store.batches.BATCH_FILES", 4)
    rng, latest = random.Random(seed), None
    runs = [record(m, p, temperature=t) for m in "ab" for p, t in (("PF", 0), ("PU", 1), ("PPF", 0))]
    pool = all_samples() | {f"runs/{i}.json": encode(run) for i, run in enumerate(runs)}
    pool["tables/evalcore.toml"] = f'["*"]\nsuite = {json.dumps("task")}\n'.encode()
    for name, data in pool.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    for _ in range(6):
        for _ in range(rng.randint(1, 8)):
            change(tmp_path, rng, pool)
        indexed, latest = evalcore.load(tmp_path), evalcore.load(tmp_path, latest)

        assert state(indexed) == state(latest) == state(fresh(tmp_path))


def test_a_record_named_after_a_relative_model_path_is_not_a_hidden_file(tmp_path):
    for name in (".-m.gguf_20260301-120000.json", "._m_20260301-120000.json", ".draft.json"):
        write(tmp_path / name, record("./m.gguf", "PF"))

    results = evalcore.load(tmp_path)

    assert (results.runs["path"].tolist(), results.files) == ([".-m.gguf_20260301-120000.json"], 1)


@pytest.mark.parametrize(
    ("sabotage", "read_by_parent"), [("", "< 12"), ("set_executable(os.devnull)", "== 12")]
)
def test_workers_read_what_one_process_would_or_hand_it_back(tmp_path, sabotage, read_by_parent):
    write_all(tmp_path, [*repeats("a", *["PFU"] * 11), {"not": "a result"}])
    code = f"""
import time
from multiprocessing import resource_tracker, set_executable
from evalcore.store import batches, read
batches.BATCH_FILES, batches.WORKER_BYTES, here, parse = 2, 1, [], read.formats.read
read.formats.read = lambda source: here.append(source) or parse(source)
os.name == "nt" or resource_tracker.ensure_running()
{sabotage}
# Holding this process up leaves batches for the worker.
report(load(sys.argv[1], workers=1, progress=lambda *_: time.sleep(0.1)))
assert len(here) {read_by_parent}
"""

    assert reports(start(code, tmp_path)) == [(33, {})]
    assert state(evalcore.load(tmp_path)) == state(fresh(tmp_path))


def test_in_a_hurry_scores_come_first_and_first_call_times_after(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "_HURRY_FILES", 0)
    (tmp_path / "log.eval").write_bytes(all_samples()["inspect/log.eval"])
    aged(tmp_path / "log.eval")
    whole = fresh(tmp_path)

    *_, first = loading.snapshots((tmp_path,), None, partial=True)
    *_, second = loading.snapshots((tmp_path,), first, partial=True)

    timed = [r.trials["time_to_first_tool_call_ms"].count() for r in (first, whole)]
    assert (first.pending, first.refining, timed[0] < timed[1]) == (0, 1, True)
    assert first.trials["passed"].equals(whole.trials["passed"])
    assert (second.refining, state(second)) == (0, state(whole))
    assert state(evalcore.load(tmp_path, first)) == state(whole)


@pytest.mark.parametrize("collecting", [False, True])
def test_reading_leaves_the_garbage_collector_as_it_was(tmp_path, request, collecting):
    request.addfinalizer(gc.enable)
    write(tmp_path / "run.json", record("m", "P"))
    (gc.enable if collecting else gc.disable)()

    results = evalcore.load(tmp_path)
    read_detail(results, results.trials.iloc[0])

    assert gc.isenabled() == collecting
