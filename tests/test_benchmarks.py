"""The benchmarks' workloads and verdicts. Nothing here is timed."""

import json
import runpy

import pytest

import evalcore
from benchmarks import records
from evalcore.store.load import load_documents

pytest.importorskip("psutil", reason="needs the bench extra")
pytest.importorskip("playwright", reason="needs the bench extra")
from benchmarks import formats, shapes
from benchmarks.table import Row
from benchmarks.workloads import PEERS, write


def test_a_year_is_seeded_and_of_the_stated_kind():
    files = dict(records.year(24))
    results = load_documents(files)

    assert files == dict(records.year(24))
    assert (len(results.runs), len(results.arms), len(results.trials)) == (24, 12, 24 * 60)
    assert 130_000 < sum(map(len, files.values())) / 24 < 150_000
    assert 0.01 < results.trials["unmeasured"].notna().mean() < 0.05
    assert (results.runs["started"].max() - results.runs["started"].min()).days > 340


def test_the_script_gives_our_figures(tmp_path, capsys):
    write(tmp_path, records.year(13))
    runpy.run_path(str(PEERS / "script.py"))["main"](tmp_path)
    theirs = json.loads(capsys.readouterr().out)["arms"]

    ours = evalcore.score_arms(evalcore.load(tmp_path)).sort_values("arm")

    assert ours[list(theirs[0])].to_dict("records") == [pytest.approx(arm) for arm in theirs]


@pytest.mark.parametrize(
    ("name", "size", "arms", "tasks", "trials"),
    [("trials", 300, 4, 100, 600), ("arms", 14, 14, 60, 14 * 3 * 60), ("tasks", 70, 4, 70, 12 * 70)],
)
def test_a_shape_is_large_in_its_own_direction(name, size, arms, tasks, trials):
    results = load_documents(dict(shapes.SHAPES[name][2](size)))

    assert (len(results.arms), results.trials["task"].nunique(), len(results.trials)) == (arms, tasks, trials)


@pytest.mark.parametrize("name", formats.FORMATS)
def test_every_format_is_seeded_and_loads_whole(name, tmp_path):
    write(tmp_path, formats.files(name, 3, 10))
    results = evalcore.load(tmp_path)

    assert dict(formats.files(name, 3, 10)) == dict(formats.files(name, 3, 10))
    assert (len(results.trials), results.problems) == (30, [])


@pytest.mark.parametrize(
    ("target", "result"),
    [
        ({"most": 2}, "met"),
        ({"most": 1.9}, "MISSED"),
        ({"most_ratio": 0.25}, "met"),
        ({"most_ratio": 0.2}, "MISSED"),
        ({"faster": 4}, "met"),
        ({"faster": 5}, "MISSED"),
        ({"most": 1, "faster": 4}, "MISSED"),
        ({}, ""),
    ],
)
def test_a_row_judges_medians(target, result):
    row = Row("work", "s", [1, 2, 90], [8, 7, 9], "peer", **target)

    assert str(row).split("|")[-2].strip() == result
