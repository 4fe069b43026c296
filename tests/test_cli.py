import json
import os
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

import evalcore
from builders import record, repeats, write, write_all
from evalcore.cli import main

GOOD, BAD = ["P" * 18 + "FF"] * 3, ["P" * 8 + "F" * 12] * 3


def run(*args):
    return CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)


@pytest.fixture
def gate(tmp_path):
    """Gate the same arm in two directories, as a CI job would."""

    def decide(candidate, *options, ms=100):
        write_all(tmp_path / "main", repeats("m", *GOOD))
        write_all(tmp_path / "pr", repeats("m", *candidate, day=2, ms=ms))
        (tmp_path / "pr").mkdir(exist_ok=True)
        return run("gate", "--baseline", tmp_path / "main", "--candidate", tmp_path / "pr", *options)

    return decide


def test_summary_as_json_lists_arms_problems_and_other_files(tmp_path):
    write_all(tmp_path, [record("a", "PFU"), {"hello": 1}])
    (tmp_path / "cut.json").write_text('{"model": "a", "rep')

    found = json.loads(run("summary", tmp_path, "--json").output)

    (arm,) = found["arms"]
    assert (arm["arm"], arm["suite"], arm["state"]) == ("a", "cases", "partly_unmeasured")
    assert (arm["measured_runs"], arm["task_completion"], arm["mean_time_to_first_token_ms"]) == (
        2,
        0.5,
        None,
    )
    assert [p["path"] for p in found["problems"] + found["not_results"]] == ["cut.json", "001.json"]


def test_compare_as_text_and_json(tmp_path):
    write_all(tmp_path, [*repeats("a", *GOOD, ms=200), *repeats("b", *BAD)])
    arguments = ["compare", tmp_path, "--baseline", "a", "--candidate", "b"]

    text, found = run(*arguments).output, json.loads(run(*arguments, "--json").output)

    assert "b is worse than a." in text and "2.00× faster" in text
    assert [found[key] for key in ("verdict", "difference", "shared_tasks", "wall_time_speedup")] == [
        "worse",
        -0.5,
        20,
        2,
    ]
    assert len(found["suite_interval"]) == len(found["new_tasks_interval"]) == 2


def test_a_passing_gate_says_what_it_could_have_missed(gate):
    result = gate(GOOD)

    # Every trial agrees, so the interval is t(40) = 2.021 times 1/60.
    assert (result.exit_code, "A drop of up to 3.4 points" in result.output) == (0, True)


@pytest.mark.parametrize(
    ("candidate", "code", "says"),
    [
        (BAD, 1, "is worse"),
        (["U" * 20] * 3, 3, "empty column"),
        (["UUU" + BAD[0][3:]] * 3, 3, "9 of the candidate's 60 trials are unmeasured"),
        (["P" * 17] * 3, 3, "3 of the baseline's 20 tasks are missing"),
        ([], 3, "has no trials"),
    ],
)
def test_an_outage_neither_passes_nor_reads_as_a_regression(gate, candidate, code, says):
    result = gate(candidate)

    assert (result.exit_code, says in result.output) == (code, True)


def test_the_share_that_may_be_missing_can_be_set(gate):
    assert gate(["UUU" + BAD[0][3:]] * 3, "--max-missing", 0.2).exit_code == 1


def test_an_unreadable_file_of_the_candidate_fails_the_gate(gate, tmp_path):
    write(tmp_path / "pr" / "torn.json", {}).write_text('{"model": "m", ')

    result = gate(GOOD)

    assert (result.exit_code, "torn.json is unreadable" in result.output) == (3, True)


@pytest.mark.parametrize(("broken", "code"), [("other_1.json", 0), ("b_1.json", 3), ("unknown.json", 3)])
def test_by_name_only_another_arms_broken_file_is_harmless(tmp_path, broken, code):
    write_all(tmp_path, [*repeats("a", *GOOD), *repeats("b", *GOOD), record("other", GOOD[0])])
    (tmp_path / broken).write_text("{")

    assert run("gate", tmp_path, "--baseline", "a", "--candidate", "b").exit_code == code


def test_a_candidate_whose_only_file_is_broken_is_an_outage_not_a_typo(tmp_path):
    write_all(tmp_path, repeats("a", *GOOD))
    arguments = ["gate", tmp_path, "--baseline", "a", "--candidate", "b"]
    assert run(*arguments).exit_code == 2

    (tmp_path / "b_1.json").write_text("{")

    assert run(*arguments).exit_code == 3


def test_speed_is_gated_only_on_request(gate):
    assert [
        gate(GOOD, *option, ms=200).exit_code
        for option in ([], ["--max-slowdown", 0.5], ["--max-slowdown", 1.5])
    ] == [0, 1, 0]


def test_markdown_is_appended(gate, tmp_path):
    summary = tmp_path / "summary.md"
    summary.write_text("earlier step\n")

    gate(BAD, "--markdown", summary)

    assert summary.read_text("utf-8").startswith("earlier step\n### evalcore gate: Failed: regression.")


def test_a_fault_in_the_gate_itself_is_not_a_regression(gate, monkeypatch):
    monkeypatch.setattr("evalcore.analysis.compare.compare_sides", lambda *_, **__: 1 / 0)

    assert gate(GOOD).exit_code == 3


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["summary", "nowhere"], "does not exist"),
        (["summary"], "give a PATH"),
        (["summary", ".", "--weights", "1,2"], "three weights"),
        (["compare", ".", "--baseline", "a", "--candidate", "z"], "the arms are: 'a', 'b'"),
        (["gate", ".", "--baseline", "a", "--candidate", "a"], "are the same"),
        (["gate", ".", "--baseline", "a", "--candidate", "b", "--metric", "luck"], "metric must be one of"),
        (
            ["gate", ".", "--baseline", "a", "--candidate", "b", "--baseline-runs", "may..june"],
            "not a period",
        ),
        (["gate", ".", "--baseline=a", "--candidate=b", "--baseline-runs=lastest"], "not 'latest'"),
        (
            ["compare", ".", "--baseline=a", "--candidate=b", "--baseline-runs=..9999-12-31T23:59-05:00"],
            "not a period",
        ),
        (["gate", ".", "--baseline=a", "--candidate=b", "--markdown=000.json"], "holds results"),
        (["export", ".", "-o", "out.xlsx"], ".csv, .jsonl or .parquet"),
        (["report", ".", "-o", "000.json"], "holds results"),
        (["serve", "--expose-results-to-network", "0.0.0.0"], "not a wildcard"),
    ],
)
def test_wrong_usage_says_what_would_be_right(tmp_path, monkeypatch, arguments, says):
    monkeypatch.chdir(write_all(tmp_path, [record("a", "PF"), record("b", "PP")]))

    result = run(*arguments)

    assert (result.exit_code, says in result.output) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "codes"),
    [
        (["summary"], (0, 1)),
        (["summary", "--json"], (0, 1)),
        (["gate", "--baseline=a", "--candidate=b"], (0,)),
    ],
)
def test_a_closed_pipe_is_quiet(tmp_path, arguments, codes):
    write_all(tmp_path, [*repeats("a", *GOOD), *repeats("b", *GOOD)])
    reader, writer = os.pipe()
    os.close(reader)

    done = subprocess.run(
        [sys.executable, "-m", "evalcore", *arguments, tmp_path], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)

    assert (done.stderr, done.returncode in codes) == (b"", True)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize(
    ("arguments", "ending"),
    [
        (["summary"], (1, "Error: cannot write the output: No space left on device\n")),
        (["gate", "--baseline=a", "--candidate=b", "--json"], (0, "")),
    ],
)
def test_a_full_disk_is_named_and_does_not_decide_a_gate(tmp_path, arguments, ending):
    write_all(tmp_path, [*repeats("a", *GOOD), *repeats("b", *GOOD)])

    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "evalcore", *arguments, tmp_path]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)

    assert (done.returncode, done.stderr) == ending


@pytest.mark.skipif(os.name == "nt", reason="Windows has no name for standard output")
def test_a_report_on_standard_output_is_only_the_report_and_replaces_nothing(tmp_path):
    results, log = write_all(tmp_path / "results", [record("a", "PF")]), tmp_path / "log"
    command = [sys.executable, "-m", "evalcore", "report", results, "-o", "/dev/stdout"]
    log.write_text("earlier\n")

    with log.open("a") as file:
        subprocess.run(command, stdout=file, check=True)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert process.stderr.read() == b""

    text = log.read_text("utf-8")
    assert text.startswith("earlier\n<!doctype") and text.endswith("</html>")


def test_output_survives_a_narrow_code_page(tmp_path):
    write_all(tmp_path, [record("模型", "PF")])
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}

    done = subprocess.run(
        [sys.executable, "-m", "evalcore", "summary", tmp_path], env=environment, capture_output=True
    )

    assert (done.returncode, b"50.0%" in done.stdout) == (0, True)


def test_help_imports_nothing_heavy():
    code = "import sys, evalcore.cli; print({'pandas', 'pydantic', 'streamlit', 'rich'} & set(sys.modules))"

    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_a_side_with_two_sets_of_tasks_is_refused_rather_than_narrowed(gate, tmp_path):
    write(tmp_path / "pr" / "grown.json", record("m", "F" * 21, "2026-03-03 12:00:00"))

    assert "holds 2 arms" in gate(GOOD).output
    assert gate(GOOD, "--candidate-runs", "latest").exit_code == 1


def test_a_run_is_never_compared_with_itself(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_all(tmp_path / "m", repeats("m", "P" * 20))
    write_all(tmp_path / "m" / "pr", repeats("m", "P" * 12 + "F" * 8, day=2))
    shutil.copytree(tmp_path / "m", tmp_path / "stale")

    assert run("gate", "stale", "--baseline=m", "--candidate=m", "--candidate-runs=latest").exit_code == 1
    assert run("gate", "--baseline=m", "--candidate=m/pr").exit_code == 1
    assert "the same runs, or copies" in run("gate", "--baseline=m", "--candidate=stale").output


def test_a_fall_in_a_continuous_score_is_a_regression(tmp_path):
    rows = [f"{arm},t{i},{mean + i / 1000}" for arm, mean in (("z", 0.9), ("b", 0.3)) for i in range(20)]
    (tmp_path / "scores.csv").write_text("\n".join(["model,task,score", *rows]))

    arms = json.loads(run("summary", tmp_path, "--json").output)["arms"]

    assert [(arm["arm"], arm["rank"], arm["ranked_by"]) for arm in arms] == [
        ("z", 1, "mean_score"),
        ("b", 2, "mean_score"),
    ]
    assert run("gate", tmp_path, "--baseline=z", "--candidate=b").exit_code == 1


def test_a_collapse_among_wildly_varying_runs_does_not_pass(gate):
    result = gate(["F" * 20, "P" * 10 + "F" * 10, "P" * 16 + "F" * 4])

    assert (result.exit_code, "vary too much" in result.output) == (3, True)


def test_a_candidate_that_wrote_nothing_is_an_outage(tmp_path, monkeypatch):
    monkeypatch.chdir(write_all(tmp_path / "base", repeats("m", *GOOD)).parent)

    result = run("gate", "--baseline=base", "--candidate=cand")

    assert (result.exit_code, "no file or directory cand" in result.output) == (3, True)


def test_results_without_scores_can_be_gated_on_speed(tmp_path):
    rows = [f"{arm},{ms + i}" for arm, ms in (("a", 100), ("b", 300)) for i in range(20)]
    (tmp_path / "times.csv").write_text("\n".join(["model,latency_ms", *rows]))

    def code(baseline, candidate, *options):
        return run("gate", tmp_path, "--baseline", baseline, "--candidate", candidate, *options).exit_code

    assert [code("a", "b"), code("a", "b", "--max-slowdown=0.2"), code("b", "a", "--max-slowdown=0.2")] == [
        3,
        1,
        0,
    ]


def test_an_export_replaces_an_earlier_export_and_no_other_table(tmp_path):
    write_all(tmp_path, [record("a", "PF")])
    mine = tmp_path / "mine.csv"
    mine.write_text(text := "model,task,passed,latency\nm,evalcore_run,1,5\n")
    (tmp_path / "none").mkdir()
    run("export", tmp_path / "none", "-o", tmp_path / "out.csv")

    codes = [
        run("export", tmp_path, "-o", tmp_path / name).exit_code
        for name in ("out.csv", "out.csv", "mine.csv")
    ]

    assert (codes, mine.read_text()) == ([0, 0, 2], text)


def test_latest_means_every_seed_of_the_last_call(tmp_path):
    cases = [evalcore.Case(name=f"c{i}", instruction="?", expect=[]) for i in range(2)]
    for seeds in ([1], [2, 3, 4]):
        evalcore.run_suite(lambda *_: "ok", cases, evalcore.RunMeta().persist_to(tmp_path, "m"), seeds=seeds)

    found = json.loads(
        run("compare", tmp_path, "--baseline=m", "--candidate=m", "--candidate-runs=latest", "--json").output
    )

    assert (found["baseline_trials"], found["candidate_trials"]) == (2, 6)
