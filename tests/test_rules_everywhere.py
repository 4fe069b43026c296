"""An empty column and a partly unmeasured arm, through every screen, command, export and the report."""

import json
import re

import pandas as pd
from click.testing import CliRunner

from builders import lost, outcome, record, write_all
from evalcore.cli import main
from pages import Page, visit, watch


def test_every_output_has_the_same_figures_and_none_scores_the_empty_column(tmp_path):
    # The files claim a pass for each unmeasured trial: counted, patchy would have 7/10 and dead 10/10.
    claimed = {"unmeasured": "connection refused", "tokens": 999, "tool_match_score": 1.0}
    gone = [lost(f"t{i}", 60_000, **claimed) | {"passed": True} for i in range(10)]
    patchy = [outcome(f"t{i}", i < 5, 2000) for i in range(8)] + gone[8:]
    solid = [outcome(f"t{i}", i < 2, 3000) for i in range(10)]
    folder = write_all(
        tmp_path / "results", [record("patchy", patchy), record("dead", gone), record("solid", solid)]
    )
    results = watch(folder)
    ids, runs = results.arms["arm_id"], results.runs.set_index("arm")["run"]

    def run(*arguments):
        return CliRunner().invoke(main, [arguments[0], str(folder), *map(str, arguments[1:])])

    def against_solid(screen, arm):
        return visit(f"{screen}?baseline={ids['solid']}&candidate={ids[arm]}")

    run("report", "-o", tmp_path / "report.html")
    report = Page((tmp_path / "report.html").read_text("utf-8"))
    for leaderboard in (visit("overview"), report):
        assert {"5/8 2 unmeasured", "16.0 s 2.00 s a trial", "136 s"} <= set(leaderboard.row("patchy"))
        assert leaderboard.row("patchy")[2].startswith("62.5%")
        assert [cell for cell in leaderboard.row("dead")[2:] if cell != "–"] == [
            "none measured 10 unmeasured",
            "1",
            "600 s",
        ]
    assert "62.5% 5/8" in visit("runs").row("patchy") and "–" in visit("runs").row("dead")
    assert visit(f"runs?run={runs['patchy']}").row("Passed") == ["Passed", "62.5%", "70.0%"]
    assert "%" not in visit(f"runs?run={runs['dead']}").text
    assert visit("latency").row("patchy")[1:4] == ["8", "2.00 s", "2.00 s"]
    assert set(visit("latency").row("dead")[2:-1]) == {"–"}
    assert [visit("health").row(arm)[1:3] for arm in ("patchy", "dead")] == [
        ["never reached", n] for n in ("2", "10")
    ]
    assert against_solid("tasks", "patchy").row("patchy")[1] == "62.5%"
    assert against_solid("tasks", "patchy").row("dead")[1] == "–"
    assert [
        json.loads(visit(f"history?of={ids[a]}").charts[0])["data"][0]["y"] for a in ("patchy", "dead")
    ] == [[0.625], [None]]

    sides = ["--baseline", "solid", "--candidate"]
    for arm, words in (
        ("patchy", r"over 8 shared tasks: 62\.5% against 25\.0%.*1\.50× faster"),
        ("dead", "withheld.*empty column"),
    ):
        texts = [
            against_solid("compare", arm).text,
            *(run(command, *sides, arm).output for command in ("compare", "gate")),
        ]
        assert all(re.search(words, text, re.DOTALL) for text in texts)
        assert run("gate", *sides, arm).exit_code == 3
    assert json.loads(run("compare", *sides, "dead", "--json").output)["wall_time_speedup"] is None
    assert re.search(r"patchy +62\.5% +5/8 .* 16\.0 s +136 s", run("summary").output)
    assert re.search(r"dead +– +none measured +1( +–)+ +600 s", run("summary").output)

    readers = {
        "csv": pd.read_csv,
        "jsonl": lambda path: pd.read_json(path, lines=True),
        "parquet": pd.read_parquet,
    }
    for suffix, read in readers.items():
        run("export", "-o", tmp_path / f"trials.{suffix}")
        table = read(tmp_path / f"trials.{suffix}").astype({"passed": float}).groupby("arm")
        assert table["passed"].mean().fillna(-1).to_dict() == {"dead": -1, "patchy": 0.625, "solid": 0.2}
        assert (table["wall_ms"].sum()["patchy"], table["total_wall_ms"].sum()["patchy"]) == (16_000, 136_000)
    arms = {arm["arm"]: arm for arm in json.loads(run("summary", "--json").output)["arms"]}
    figures = ("task_completion", "composite", "measured_wall_ms", "total_completion_tokens", "total_wall_ms")
    assert [arms["patchy"][key] for key in figures] == [0.625, 0.625, 16_000, 80, 136_000]
    assert [arms["dead"][key] for key in figures] == [None, None, None, None, 600_000]
