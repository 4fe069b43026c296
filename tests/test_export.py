import csv
import io
import json
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import lost, outcome, record, results_of, write_all
from evalcore import load, score_arms
from evalcore.analysis.frames import records
from evalcore.store.load import load_documents
from evalcore.views.export import export_trials
from evalcore.views.spreadsheet import csv_bytes

FORMS = ["csv", "jsonl", "parquet"]
READERS = {
    "csv": pd.read_csv,
    "jsonl": lambda path: pd.read_json(path, lines=True),
    "parquet": pd.read_parquet,
}
FULL = {
    "seed": 2**62 + 1,
    "category": "NA",
    "tool_match_score": 1 / 3,
    "iterations": 2,
    "loop_detected": False,
    "time_to_first_token_ms": 0,
    "generated": {"llm_calls": 3},
}
RECORDS = [
    record("m", "PFU", prompt="Be brief;\n- always"),
    record("m", "PPF", "2026-03-02 12:00:00", prompt="Be brief;\n- always"),
    record("m", "FFP", temperature=0),
    record("down", "UU"),
    record("=cmd", [outcome("'007", False, 1.234, **FULL), lost("", error="+1\r\n-2")], cases_dir="other"),
]


def described(results):
    """All that an export keeps, without the ids and places that come from its files."""
    assert results.problems == []
    trials = results.trials.sort_values("run", kind="stable").drop(columns=["path", "item"])
    runs = ["arm", "arm_id", "suite", "suite_id", "label", "config", "notes", "reported", "trials", "colour"]
    return (
        records(trials.assign(run=trials["run"].cat.codes)),
        records(results.runs[runs].assign(started=results.runs["started"].where(results.runs["dated"]))),
        records(score_arms(results)),
    )


def exported(results, path):
    export_trials(results, path)
    return load_documents({path.name: path.read_bytes()})


@pytest.mark.parametrize("form", FORMS)
def test_an_export_reads_back_unchanged(tmp_path, form):
    results = results_of(*RECORDS)
    assert described(exported(results, tmp_path / f"out.{form.upper()}")) == described(results)


@pytest.mark.parametrize("form", FORMS)
def test_an_export_beside_its_originals_counts_nothing_twice(tmp_path, form):
    alone = load(write_all(tmp_path, RECORDS))
    export_trials(alone, tmp_path / f"all.{form}")
    export_trials(alone.select(suites="other"), tmp_path / f"some.{form}")

    assert records(score_arms(load(tmp_path))) == records(score_arms(alone))


def test_an_export_gives_way_to_originals_that_it_renamed_or_that_have_grown(tmp_path):
    write_all(tmp_path, [record("/models/m.gguf", "PF")])
    (tmp_path / "t.csv").write_text("model,task,passed,ms\nm,a,1,5\n")
    export_trials(load(tmp_path), tmp_path / "out.csv")
    with (tmp_path / "t.csv").open("a") as file:
        file.write("m,a,0,6\n")

    assert sorted(load(tmp_path).trials["path"]) == ["000.json", "000.json", "t.csv", "t.csv"]


def test_the_corpus_beside_its_export_counts_nothing_twice(tmp_path, corpus):
    alone = load(corpus)
    export_trials(alone, tmp_path / "out.parquet")

    assert len(load(tmp_path).trials) == len(alone.trials)
    assert records(score_arms(load([corpus, tmp_path]))) == records(score_arms(alone))


@pytest.mark.parametrize("form", FORMS)
def test_the_conformance_files_read_back_unchanged(tmp_path, conformance, form):
    results = load(conformance)
    assert described(exported(results, tmp_path / f"out.{form}"))[2] == records(score_arms(results))


@pytest.mark.parametrize("form", FORMS)
def test_pandas_finds_no_score_for_an_unmeasured_trial(tmp_path, form):
    export_trials(results_of(record("m", "PFU")), tmp_path / f"out.{form}")
    frame = READERS[form](tmp_path / f"out.{form}")

    assert frame["passed"].astype(float).mean() == 1 / 2
    assert frame["wall_ms"].sum() == 200
    assert frame["total_wall_ms"].sum() == 300
    assert list(frame["unmeasured"].dropna()) == ["never reached"]


def test_an_export_that_was_filtered_still_keeps_its_arms_apart(tmp_path):
    export_trials(results_of(*RECORDS[:3]), tmp_path / "out.csv")
    pd.read_csv(tmp_path / "out.csv").query("task != 't0'").to_csv(tmp_path / "out.csv", sep=";")
    with (tmp_path / "out.csv").open("a") as file:
        file.write(";Total\n")

    assert sorted(score_arms(load(tmp_path))["runs"]) == [2, 4]


def test_an_export_holds_no_absolute_path_and_no_secret(tmp_path):
    error = 'File "/home/ada/agent.py", C:\\Users\\ada\\x.py: POST /v1/chat with Bearer abcdef123456'
    documents = [
        record(f"/opt/ada/{folder}/m.gguf", [lost("a", error=error)], cases_dir="/home/ada/cases")
        for folder in ("q4", "q8")
    ]
    back = exported(load(write_all(tmp_path / "in", documents)), tmp_path / "out.jsonl")
    text = (tmp_path / "out.jsonl").read_text()

    assert not re.search(f"ada/|ada\\\\|abcdef123456|{re.escape(json.dumps(str(tmp_path))[1:-1])}", text)
    assert "POST /v1/chat" in text
    assert [name[-7:] for name in back.arms.index] == ["/m.gguf"] * 2


def test_another_suffix_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(ValueError, match=r"\.csv, \.jsonl or \.parquet"):
        export_trials(results_of(*RECORDS), tmp_path / "out.xlsx")
    assert list(tmp_path.iterdir()) == []


def test_no_trials_give_a_header(tmp_path):
    export_trials(results_of(), tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").query("passed").empty


def test_text_is_escaped_and_numbers_are_not():
    frame = pd.DataFrame(
        {
            "=head": ["=1+1", " @x", "plain - text"],
            "kind": pd.Categorical(["+a", "\tb", None]),
            "change": [-1.5, None, 2.0],
            "mixed": [-3, "-3", {"a": 1}],
        }
    )
    assert list(csv.reader(io.StringIO(csv_bytes(frame).decode()))) == [
        ["'=head", "kind", "change", "mixed"],
        ["'=1+1", "'+a", "-1.5", "-3"],
        ["' @x", "'\tb", "", "'-3"],
        ["plain - text", "", "2", '{"a": 1}'],
    ]


TEXT = st.text("=+-@'\";,\t\r\n a1é😀\0\x1b\u2028", max_size=8)


@given(TEXT, TEXT)
def test_any_text_is_inert_in_a_csv_and_comes_back(tmp_path_factory, task, error):
    results = results_of(record("m", [outcome(task, False, error=error, category=error)]))
    path = tmp_path_factory.getbasetemp() / "text.csv"

    assert described(exported(results, path)) == described(results)
    for delimiter in ",;\t":
        rows = csv.reader(io.StringIO(path.read_bytes().decode(), newline=""), delimiter=delimiter)
        assert not [cell for row in rows for cell in row if re.match(" *[-=+@]", cell)]
