"""Each bad file is one problem with its cause, and the rest loads."""

import json
import os
import struct
import sys

import pytest

import evalcore
import mutations
from builders import outcome, record, write
from evalcore.formats.source import MAX_BYTES, MAX_DEPTH
from evalcore.redact import redact
from format_samples import (
    all_samples,
    column,
    detail,
    encode,
    inspect_log,
    inspect_members,
    load,
    only_arm,
    zipped,
)
from store_support import reports, start

GOOD = encode(record("good", "PF"))
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's file names and caps on a process")


def with_transcript(text):
    """A record with this text inside five lists and objects."""
    return encode(record("m", [outcome("a", transcript=["@"])])).replace(b'"@"', text)


def messages(listed):
    return {problem.path: problem.message for problem in listed}


BAD = {
    "empty.json": (b"", "the file is empty"),
    "blank.csv": (b" \r\n", "the file is empty"),
    "zeros.json": (bytes(4096), "not JSON"),
    "page.json": (b"<html>502</html>", "not JSON"),
    "cut.json": (GOOD[:200], "the JSON is cut short at line 1"),
    "cut in a letter.json": ('{"model": "é'.encode()[:-1], "the file is cut short"),
    "overwritten.json": (GOOD + GOOD[-90:], "invalid JSON"),
    "comma.json": (GOOD.replace(b'"local",', b'"local",,'), "invalid JSON"),
    "last comma.json": (GOOD[:-1] + b",}", "invalid JSON"),
    "cut in a word.json": (GOOD[: GOOD.index(b"false") + 4], "the JSON is cut short"),
    "fenced.json": (b'```json\n{\n"model": "m",\n"passed": true\n}\n```', "not JSON"),
    "ansi.json": (GOOD.replace(b"good", b"caf\xe9"), "save the file as UTF-8"),
    "digits.json": (with_transcript(b"9" * 5000), "a number is over the limit of 4,300 digits"),
    "deep.json": (b"[" * 100_000, "the limit is 200 levels"),
    "pointer.json": (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    "cut.eval": (all_samples()["inspect/log.eval"][:300], "cut short or damaged"),
    "cut.parquet": (b"PAR1\0\0", "damaged or incomplete Parquet"),
}


def test_bad_files_are_problems_and_hide_nothing(tmp_path):
    results = load(tmp_path, {name: data for name, (data, _) in BAD.items()} | {"good.json": GOOD})

    said = messages(results.problems)
    assert {name: cause if cause in said[name] else said[name] for name, (_, cause) in BAD.items()} == {
        name: cause for name, (_, cause) in BAD.items()
    }
    assert (len(results.problems), len(results.trials)) == (len(BAD), 2)


def test_every_format_cut_in_half_is_a_problem(tmp_path):
    halves = {
        name: data[: len(data) // 2 + 3] for name, data in all_samples().items() if "trajectory" not in name
    }

    assert messages(load(tmp_path, halves).problems).keys() == halves.keys()


def test_text_that_no_column_can_hold_spoils_only_its_file(tmp_path):
    table = {
        "t.csv": b"model,task,passed\nx,+2D0-,true\n",
        "evalcore.toml": b'["t.csv"]\nencoding = "utf-7"\n',
    }
    results = load(tmp_path, table | {"good.json": GOOD})

    assert (list(messages(results.problems)), len(results.trials)) == (["t.csv"], 2)


def test_a_vanishing_time_gives_no_infinite_speed(tmp_path):
    rows = [{"model": "m", "task": "a", "passed": True, "latency_ms": 1e-310, "completion_tokens": 7}]

    assert only_arm(load(tmp_path, {"t.json": rows}))["tg_tps"] is None


def test_the_largest_counts_add_up(tmp_path):
    most = record("m", [outcome(name, tokens=2**31 - 1) for name in "abc"])

    assert only_arm(load(tmp_path, {"r.json": most}))["total_completion_tokens"] == 3 * (2**31 - 1)


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize(("opening", "closing"), [(b"[", b"]"), (b'{"a":', b"}")])
def test_the_limit_on_nesting_is_exact_and_what_loads_can_be_shown(tmp_path, mark, opening, closing):
    depths = {"at.json": MAX_DEPTH - 5, "past.json": MAX_DEPTH - 4, "far.json": 800}
    results = load(
        tmp_path, {k: mark + with_transcript(opening * n + b"1" + closing * n) for k, n in depths.items()}
    )

    too_deep = "nested too deeply: the limit is 200 levels"
    assert messages(results.problems) == {"past.json": too_deep, "far.json": too_deep}
    shown = json.dumps(redact(detail(results).messages), indent=1)
    assert shown.count(closing.decode()) >= MAX_DEPTH - 5


@pytest.mark.parametrize("seconds", [0, -(10**9), 10**10])
def test_a_file_with_an_absurd_date_of_its_own_still_loads(tmp_path, seconds):
    (file := tmp_path / "t.csv").write_text("model,task,passed\nx,a,true\n")
    os.utime(file, (seconds, seconds))

    assert only_arm(evalcore.load(tmp_path))["runs"] == 1


def test_links_that_loop_or_dangle(tmp_path, links):
    root = tmp_path / "results"
    write(root / "a/run.json", record("inside", "P"))
    write(tmp_path / "beside.json", record("outside", "P"))
    links = {"a/back": "..", "a/here": ".", "up": "..", "self.json": "self.json", "gone.json": "nowhere.json"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    results = evalcore.load(root)

    assert (column(results, "path"), results.not_results) == (["a/run.json"], [])
    assert [(p.path, p.message.split(":")[0]) for p in results.problems] == [
        ("gone.json", "cannot open it"),
        ("self.json", "cannot open it"),
    ]


def test_a_project_root_gives_only_its_results(tmp_path):
    skipped = [
        ".git/a",
        ".venv/a",
        "env/lib/a",
        "conda/lib/a",
        "web/node_modules/p/a",
        "src/__pycache__/a",
        "~$a",
    ]
    files = {f"{name}.json": b"{" for name in skipped} | {
        "env/pyvenv.cfg": b"",
        "conda/conda-meta/history": b"",
    }
    files |= {
        "package.json": {"name": "p"},
        "Makefile": b"all:\n\ttime make\n",
        "run.py": b"{",
        "bin/tool": b"\x7fELF\0",
    }
    results = load(tmp_path, files | {"out/run.json": GOOD, "folder.json/notes.txt": b"passed\n"})

    assert (len(results.trials), results.problems) == (2, [])
    assert list(messages(results.not_results)) == [
        "Makefile",
        "bin/tool",
        "folder.json/notes.txt",
        "package.json",
    ]


@linux
def test_names_that_are_not_utf_8(tmp_path):
    samples = all_samples()
    files = {os.fsdecode(b"caf%c.json" % byte): record(f"m{byte}", "P") for byte in (0xE8, 0xE9)}
    files |= {
        os.fsdecode(b"\xff/" + name.replace("small", "?").encode().replace(b"?", b"\xfe")): d
        for name, d in samples.items()
    }
    files |= {
        os.fsdecode(b"\xfd.csv"): b"task,passed,latency_ms\na,true,1\nb,true,2\n",
        os.fsdecode(b"\xfc.json"): b"{",
    }
    for results in (load(tmp_path, files), evalcore.load(tmp_path)):
        assert column(results, "path")[:2] == ["caf\\xe8.json", "caf\\xe9.json"]
        assert list(messages(results.problems)) == ["\\xfc.json"]
        assert all(detail(results, row).raw for row in range(len(results.trials)))
        assert "\\xfd.csv" in evalcore.score_arms(results, by=["path"]).to_csv().encode().decode()


@linux
def test_files_and_folders_that_may_not_be_read(tmp_path):
    for name in ("good.json", "private.json", "private.txt", "shut/run.json"):
        write(tmp_path / name, record(name, "P"))
    for name in ("private.json", "private.txt", "shut"):
        (tmp_path / name).chmod(0)
    # Modes do not bind root, so this process gives up all its capabilities and is then only the owner.
    code = (
        "import ctypes\n"
        "assert not ctypes.CDLL(None).capset((ctypes.c_int * 2)(0x20080522, 0), (ctypes.c_int * 6)())\n"
        "report(load(sys.argv[1]))\n"
    )
    found = reports(start(code, tmp_path))
    (tmp_path / "shut").chmod(0o700)

    denied = dict.fromkeys(["private.json", "private.txt"], "cannot read it: Permission denied")
    assert found == [(1, denied | {"shut/": "cannot list the folder: Permission denied"})]


@linux
def test_input_past_the_limits_is_refused_within_a_cap_on_memory_and_time(tmp_path):
    bomb = zipped(inspect_members(inspect_log([])) | {"summaries.json": b" " * (2**28 + 1)})
    files = {
        "good.json": GOOD,
        "bomb.eval": bomb,
        "liar.eval": bomb.replace(struct.pack("<I", 2**28 + 1), struct.pack("<I", 2)),
        "deep.json": b'{"a":' * 2_000_000,
        "digits.json": with_transcript(b"9" * 10_000_000),
        "faults.json": record("m", [{}] * 500_000),
        "wide.csv": b"model,task,passed" + b",x" * 20_000 + b"\nx,a,true" * 10_000,
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(encode(content))
    for name, size in (("huge.json", MAX_BYTES + 1), ("weights", MAX_BYTES)):
        with (tmp_path / name).open("wb") as file:
            file.truncate(size)
    os.mkfifo(tmp_path / "pipe.json")
    os.mkfifo(tmp_path / "pipe")
    code = (
        "import resource\n"
        "load(os.path.join(sys.argv[1], 'good.json'))\n"
        "used = int(open('/proc/self/statm').read().split()[5]) * resource.getpagesize()\n"
        "resource.setrlimit(resource.RLIMIT_DATA, (used + 2**28, used + 2**28))\n"
        "resource.setrlimit(resource.RLIMIT_CPU, (20, 20))\n"
        "report(load(sys.argv[1]))\n"
    )

    assert reports(start(code, tmp_path)) == [
        (
            2,
            {
                "bomb.eval": "summaries.json: expands to 256 MiB, over the limit of 256 MiB for a member",
                "liar.eval": "summaries.json: the zip member is damaged",
                "deep.json": "nested too deeply: the limit is 200 levels",
                "digits.json": "a number is over the limit of 4,300 digits",
                "faults.json": "report.outcomes.0.name: Field required (and 4 more)",
                "wide.csv": "10,001 rows of 20,003 columns are over the limit of 100,000,000 cells",
                "huge.json": "1.0 GiB is over the limit of 1 GiB for one file",
                "pipe.json": "not a regular file",
            },
        )
    ]


@pytest.mark.parametrize("seed", range(5))
def test_mutated_files_of_every_format(tmp_path, seed):
    results = mutations.check(tmp_path, seed)

    assert len(results.problems) > 10 and len(results.trials) > 10
