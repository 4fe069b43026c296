"""Ways to compare snapshots, wait for one, and run the store in a process of its own."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from evalcore.store import read
from evalcore.store.assemble import assemble
from evalcore.store.load import roots_of
from evalcore.store.scan import scan

ROOT = Path(__file__).parents[1]


def state(results):
    """All that a snapshot says, in a form that compares."""
    frames = (results.runs, results.trials, results.set_aside, results.copies)
    return *(frame.to_csv() for frame in frames), results.problems, results.not_results, results.pending


def fresh(paths):
    """The files as they are now, without an earlier snapshot or the index."""
    return assemble(read.read_batch(list(scan(roots_of(paths)).values())))


def aged(path, seconds=100):
    """Date a file back, as one that was written a while ago: the store reads a brand-new one twice."""
    then = time.time() - seconds
    os.utime(path, (then, then))
    return path


def files_read(monkeypatch):
    """A list that gets the name of each file as it is parsed."""
    names, parse = [], read.formats.read
    monkeypatch.setattr(read.formats, "read", lambda source: names.append(source.path.name) or parse(source))
    return names


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


def start(code, *arguments, cwd=ROOT):
    """Run code in a new interpreter, in which `load` is imported and `report` prints a snapshot."""
    prelude = (
        "import json, os, sys\n"
        "from evalcore.store.load import load\n"
        "def report(r): print(json.dumps([len(r.trials), {p.path: p.message for p in r.problems}]))\n"
    )
    command = [sys.executable, "-c", prelude + code, *map(str, arguments)]
    return subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def reports(process):
    """What the process reported, each a count of trials and the problems by path."""
    out, err = process.communicate()
    assert (process.returncode, err) == (0, "")
    return [tuple(json.loads(line)) for line in out.splitlines()]
