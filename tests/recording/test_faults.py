"""Real faults, in real processes."""

import os
import signal
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

import evalcore as ec
from recording.support import CASES, four, saved_records

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs fork, resource limits and file modes")

PRELUDE = """
import multiprocessing, os, resource, signal, sys, time
from evalcore import Case, RunMeta, run_suite

def record(agent, seeds, folder=sys.argv[1], **options):
    return run_suite(agent, [Case("t", "?", [])], RunMeta().persist_to(folder, "m"), seeds=seeds, **options)

def runs_out_of_room(instruction, trial):
    hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096 if trial.seed == 2 else hard, hard))
    return "word " * 2000
"""


def run_script(script, folder):
    command = [sys.executable, "-B", "-c", PRELUDE + textwrap.dedent(script), str(folder)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def seeds_in(folder):
    results = ec.load(folder)
    assert results.problems == results.not_results == []
    return sorted(results.trials["seed"])


def test_a_recorder_killed_in_the_middle_of_a_write_tears_nothing(tmp_path):
    # With this signal's default action, the kernel kills the process at the 4096th byte.
    script = """
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        record(runs_out_of_room, [1, 2, 3])
    """
    assert run_script(script, tmp_path).returncode == -signal.SIGXFSZ

    assert [path.stat().st_size for path in tmp_path.glob(".*")] == [4096]
    assert seeds_in(tmp_path) == [1]
    ec.run_suite(four, CASES[:1], ec.RunMeta().persist_to(tmp_path, "m"), seeds=[8, 9])
    assert seeds_in(tmp_path) == [1, 8, 9]


def test_a_write_that_runs_out_of_room_leaves_no_trace_and_the_run_goes_on(tmp_path):
    done = run_script("print(len(record(runs_out_of_room, [1, 2, 3]).trials))", tmp_path)

    assert (done.returncode, done.stdout) == (0, "3\n")
    assert done.stderr.count("NOT SAVED") == 1 and "Traceback" not in done.stderr
    assert seeds_in(tmp_path) == [1, 3]
    assert list(tmp_path.glob(".*")) == []


def test_a_read_only_directory_is_loud_and_returns_the_results():
    # No mode stops root, so root becomes another user, who must be able to reach the directory.
    script = """
        record(lambda *_: "4", [1])
        os.chmod(sys.argv[1], 0o555)
        if os.geteuid() == 0:
            os.setuid(65534)
        assert len(os.listdir(sys.argv[1])) == 2
        print(len(record(lambda *_: "4", [2, 3]).trials))
    """
    with tempfile.TemporaryDirectory() as folder:
        done = run_script(script, folder)
        assert (done.returncode, done.stdout) == (0, "2\n"), done.stderr
        assert done.stderr.count("NOT SAVED") == done.stderr.count("Permission denied") == 2
        assert seeds_in(Path(folder)) == [1]


def test_eight_processes_record_at_once(tmp_path):
    script = """
        context = multiprocessing.get_context("fork")
        together = context.Barrier(8)

        def agent(instruction, trial):
            together.wait()

        workers = [context.Process(target=record, args=[agent, [n, n + 8]]) for n in range(8)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    """
    done = run_script(script, tmp_path)

    assert done.returncode == 0 and "Traceback" not in done.stderr and "Recording" not in done.stderr
    assert seeds_in(tmp_path) == list(range(16))
    assert len({record["timestamp_file"] for record in saved_records(tmp_path)}) == 16
    assert [path.name for path in tmp_path.iterdir() if path.suffix != ".json"] == ["report.html"]


def test_a_hung_agent_does_not_keep_the_program_alive_and_streamlit_is_not_needed(tmp_path):
    script = """
        record(lambda *_: time.sleep(3600), [1], time_budget_s=0.05)
        assert "streamlit" not in sys.modules
    """
    done = run_script(script, tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert ec.load(tmp_path).trials["passed"].tolist() == [False]
