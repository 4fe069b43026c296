"""Whatever happens to the index costs time and nothing else."""

import os
import random
import shutil
import zipfile
from stat import S_IMODE

import pyarrow as pa
import pytest

import evalcore
from builders import lost, outcome, record, repeats, write, write_all
from evalcore.store import index
from format_samples import column, gglib_candidate
from store_support import ROOT, aged, files_read, fresh, reports, start, state

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and limits")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def folder(tmp_path):
    for file in write_all(tmp_path / "results", repeats("m", "PF", "PU")).iterdir():
        aged(file)
    return tmp_path / "results"


@pytest.fixture
def saved(folder, cache):
    evalcore.load(folder)
    (file,) = cache.iterdir()
    return file


def test_a_restart_reads_no_file_again(folder, saved, monkeypatch):
    expected, read = state(fresh(folder)), files_read(monkeypatch)

    assert (state(evalcore.load(folder)), read) == (expected, [])


@posix
def test_it_is_private(saved):
    assert [S_IMODE(path.stat().st_mode) for path in (saved.parent, saved)] == [0o700, 0o600]


def test_a_damaged_one_is_rebuilt(folder, saved):
    whole, rng, expected = saved.read_bytes(), random.Random(1), state(fresh(folder))
    flips = [
        whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :] for at in rng.sample(range(len(whole)), 8)
    ]
    for damaged in (*flips, b"", b"junk", whole[: len(whole) // 2], whole[:-1]):
        saved.write_bytes(damaged)
        assert state(evalcore.load(folder)) == expected
    assert len(index.restore([folder]).files) == 2


@pytest.mark.parametrize("blocked", ["folder", "file"])
def test_one_that_cannot_be_written_is_done_without(folder, saved, cache, blocked):
    shutil.rmtree(cache)
    cache.touch() if blocked == "folder" else (saved / "in the way").mkdir(parents=True)

    assert state(evalcore.load(folder)) == state(fresh(folder))
    assert not list(cache.parent.rglob("*.tmp"))


@posix
def test_a_full_disk_leaves_the_old_one_and_no_draft(folder, saved, cache):
    whole = saved.read_bytes()
    write(folder / "new.json", record("n", "P"))
    code = (
        "import resource\n"
        "for room in range(0, int(sys.argv[2]), int(sys.argv[2]) // 12):\n"
        "    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))\n"
        "    report(load(sys.argv[1]))\n"
    )

    assert set(map(str, reports(start(code, folder, len(whole) - 100)))) == {"(5, {})"}
    assert (list(cache.iterdir()), saved.read_bytes()) == ([saved], whole)


def test_an_indexer_killed_while_writing_leaves_a_draft_that_is_cleared_later(folder, saved, cache):
    whole = saved.read_bytes()
    write(folder / "new.json", record("n", "P"))
    code = (
        "import pyarrow\n"
        "pyarrow.ipc.new_stream = lambda *_, **__: (print(flush=True), __import__('time').sleep(600))\n"
        "load(sys.argv[1])\n"
    )
    with start(code, folder) as process:
        process.stdout.readline()
        process.kill()
    (draft,) = cache.glob(".*.tmp")
    aged(draft, 3600)

    assert saved.read_bytes() == whole
    assert state(evalcore.load(folder)) == state(fresh(folder))
    assert list(cache.iterdir()) == [saved]


def test_two_processes_can_share_it(folder, cache):
    code = (
        "for i in range(10):\n"
        "    os.utime(os.path.join(sys.argv[1], '000.json'), (1e9 + i, 1e9 + i))\n"
        "    report(load(sys.argv[1]))\n"
    )

    assert [reports(process) for process in [start(code, folder), start(code, folder)]] == [
        [(4, {})] * 10
    ] * 2
    assert (len(list(cache.iterdir())), len(index.restore([folder]).files)) == (1, 2)


def test_changed_reader_code_outdates_it(folder, saved, tmp_path):
    copy = shutil.copytree(ROOT / "evalcore", tmp_path / "newer/evalcore")
    with (copy / "formats/gglib/checks.py").open("a", encoding="utf-8") as module:
        module.write("# Any change to any reader.\n")
    code = (
        "from evalcore.store import index, load\n"
        "print([len(index.restore(load.roots_of(sys.argv[1])).files)])\n"
    )

    assert len(index.restore([folder]).files) == 2
    assert reports(start(code, folder, cwd=copy.parent)) == [(0,)]


def test_a_new_changed_or_removed_evalcore_toml_outdates_its_tables(folder):
    (folder / "t.csv").write_text("model,task,passed,took\nx,a,true,2\n")
    aged(folder / "t.csv", 1000)
    times = [column(evalcore.load(folder), "wall_ms")[0]]
    for unit in ("s", "min"):
        (folder / "evalcore.toml").write_text(f'["t.csv"]\nwall_time = "took"\nunits = {{took = "{unit}"}}\n')
        times.append(column(evalcore.load(folder), "wall_ms")[0])
    (folder / "evalcore.toml").unlink()

    assert times[1:] == [2000, 120_000]
    assert column(evalcore.load(folder), "wall_ms")[0] == times[0] != 120_000


def test_the_oldest_go_beyond_the_limits_and_files_of_the_user_stay(folder, saved, cache, monkeypatch):
    theirs = {cache / "vectors.index", cache / ".notes of my own.tmp", cache / ".notes of my own!.tmp"}
    for path in theirs:
        path.write_bytes(b"x" * 10**5)
        aged(path, 10**6)
    old = [aged(shutil.copy(saved, cache / f"{n:024}.index"), 1000 * n) for n in (1, 2, 3)]
    monkeypatch.setattr(index, "MAX_INDEXES", 3)
    index.save([folder], index.restore([folder]))
    assert set(cache.iterdir()) == {saved, *old[:2], *theirs}

    old[0].write_bytes(b"x" * 10**6)
    monkeypatch.setattr(index, "MAX_CACHE_BYTES", 10**5)
    index.save([folder], index.restore([folder]))
    assert set(cache.iterdir()) == {saved, old[1], *theirs}


@pytest.mark.parametrize("place", ["results/cache", "results/.cache", "link/cache"])
def test_it_is_never_written_among_the_results(folder, tmp_path, monkeypatch, place, links):
    (tmp_path / "link").symlink_to(folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EVALCORE_CACHE", place)
    for root in (folder, tmp_path / "link"):
        evalcore.load(root)

    assert sorted(os.listdir(folder)) == ["000.json", "001.json"]


def test_it_holds_no_key(folder, cache):
    key = "Zq8Xw3Lm9Rt5Vb2Nc7Kd"
    trials = [
        lost("a", error=f"401 from https://api.example/v1?key={key}"),
        outcome("b", False, predicates=[[f"Calls(Bearer {key})", False]], category=f"sk-{key}"),
    ]
    run = record(f"m sk-{key}", trials, prompt=f"Use api_key={key}.", cases_dir=f"hf_{key}")
    write(folder / "run.json", run | {"backend": f"https://ada:{key}@host/v1"})
    write(
        folder / "tune.json", {"results": [gglib_candidate(config={"apiKey": key, "argv": ["--token", key]})]}
    )
    write(folder / "bad.json", record("m", [outcome("a", tokens=key)]))
    results = evalcore.load(folder)

    (file,) = cache.iterdir()
    with zipfile.ZipFile(file) as archive:
        tables = [
            pa.ipc.open_stream(archive.read(name)).read_all().to_pylist() for name in ("parts", "trials")
        ]
        held = f"{tables} {archive.read('files')}"
    assert (len(results.trials), len(results.problems), "[hidden]" in held, key in held) == (
        8,
        1,
        True,
        False,
    )
