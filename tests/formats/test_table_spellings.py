"""Tables as people and spreadsheets save them, and tables that are damaged."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalcore import load
from evalcore.analysis.scores import records
from evalcore.store.load import load_documents

CLEAN = """model,task,passed,latency_s,output_tokens,date
größe,café,true,1.5,1200,2026-03-21 18:05
größe,"a, b",false,1234.25,7,2026-03-22 09:00
"""
GERMAN = """model;task;passed;latency_s;output_tokens;date
größe;café;WAHR;1,5;1.200;21.03.2026 18:05
größe;a, b;FALSCH;1.234,25;7;22.03.2026 09:00
"""
HEADER, FIRST, SECOND = CLEAN.splitlines(keepends=True)
SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-le"),
    "UTF-32": CLEAN.encode("utf-32"),
    "Windows-1252": GERMAN.encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "separator line": "sep=;\n" + GERMAN,
    "title and empty rows": f"Results by model, task\n,,,,,\n\n{HEADER}\n{FIRST},,,,,\n{SECOND}\n\n",
    "totals and a remark": CLEAN + "Total,,1,1235.75,1207,\nAverage,,0.5,617.9,603.5,\n\nMade on Monday\n",
    "joined files": HEADER + FIRST + "\ufeff" + HEADER + SECOND,
    "comments": f"{HEADER}#first try\n{FIRST}# again, after the fix\n{SECOND}",
    "no-break spaces": CLEAN.replace("a, b", "a,\xa0b"),
    "dates as in file names": CLEAN.replace(" 18:05", "T18-05-00").replace(" 09:00", "_09-00-00"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "spaces": CLEAN.replace(",", " , ").replace("a ,  b", "a, b"),
    "header case": "Model,Task,Passed?,Latency (s),Output Tokens,DATE\n" + FIRST + SECOND,
    "units below the names": HEADER.replace("_s", "") + ",,,[s],tokens,\n" + FIRST + SECOND,
    "exponents": CLEAN.replace("true", "1E+00").replace("false", "０").replace("1200", "1.2E+03"),
    "yes and no": CLEAN.replace("true", "Yes").replace("false", "N"),
    "ticks": CLEAN.replace("true", "✔️").replace("false", "❌"),
    "whole floats": CLEAN.replace("true", "1.0").replace("false", "0.0").replace("1200", "1200.0"),
    "thousands": CLEAN.replace("1234.25", '"1,234.25"').replace("1200", '"1,200"'),
    "spaced thousands": GERMAN.replace("1.234", "1\u202f234").replace("1.200", "1 200"),
    "American dates": CLEAN.replace("2026-03-21 18:05", "3/21/26 6:05 PM"),
    "worded dates": CLEAN.replace("2026-03-21 18:05", '"Sat, Mar 21, 2026 18:05:00"'),
    "serial dates": CLEAN.replace("2026-03-21 18:05", "46102.753472222"),
}


def read(content, name="t.csv"):
    return load_documents({name: content if isinstance(content, bytes) else content.encode()})


@pytest.mark.parametrize("how", SAVED)
def test_a_saved_table_reads_as_the_clean_one(how):
    results = read(SAVED[how])

    assert results.problems == []
    assert records(results.columns("arm", "task", "passed", "wall_ms", "completion_tokens")) == [
        {"arm": "größe", "task": "café", "passed": True, "wall_ms": 1500, "completion_tokens": 1200},
        {"arm": "größe", "task": "a, b", "passed": False, "wall_ms": 1_234_250, "completion_tokens": 7},
    ]
    assert list(results.runs["started"]) == [datetime(2026, 3, 21, 18, 5)]
    assert list(results.runs["config"]) == ["{}"]


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-21T19:05:00+01:00",
        "21 Mar 2026 13:05 -0500",
        "3/21/2026 18:05 UTC",
        "1774116300000",
        "2026-03-21 19:05 UTC+01:00",
        "3/21/2026 1:05 PM GMT-5",
        "Sat Mar 21 2026 19:05:00 GMT+0100 (Central European Standard Time)",
    ],
)
def test_a_zone_is_respected(cell):
    (started,) = read(f"model,task,passed,time\nm,a,1,{cell}\n").runs["started"]
    assert started.to_pydatetime().astimezone(UTC) == datetime(2026, 3, 21, 18, 5, tzinfo=UTC)


def test_a_short_row_that_starts_with_a_heading_is_no_comment():
    assert list(read("task,passed,error\n# Add,true\n#2,false\n").trials["task"]) == ["# Add", "#2"]


def test_a_task_called_sum_is_no_total():
    assert list(read("task,passed\nadd,true\nsum,false\n").trials["task"]) == ["add", "sum"]


@pytest.mark.parametrize("word", ["✓", "é", "µs", "±", "€5", "“x”", "模型", "😀"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_few_letters_beyond_ascii_are_not_garbled(word, encoding):
    content = f"{word}\ntask,passed\n{word},1\n".encode(encoding, "replace")
    assert list(read(content).trials["task"]) == [word.encode(encoding, "replace").decode(encoding)]


@pytest.mark.parametrize(
    ("encoding", "cut"),
    [
        ("utf-8", b"\xed\xa0\xbd"),
        ("utf-8", b"\xf0\x9f\x98"),
        ("utf-8", b"\xf0\x9f"),
        ("utf-16-le", b"\x3d\xd8"),
    ],
)
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_cut_emoji_spoils_nothing_else(encoding, cut, mark):
    content = f"{mark}task,passed,output\ncafé,1,hi ".encode(encoding) + cut + "\n😀,0,x\n".encode(encoding)
    assert list(read(content).trials["task"]) == ["café", "😀"]


@pytest.mark.parametrize("encoding", ["windows-1251", "utf-16-le"])
def test_another_encoding_can_be_named(tmp_path, encoding):
    (tmp_path / "t.csv").write_bytes("model,task,passed\nm,задача,1\n".encode(encoding))
    (tmp_path / "evalcore.toml").write_bytes(f'["t.csv"]\nencoding = "{encoding}"'.encode("utf-16"))
    assert list(load(tmp_path).trials["task"]) == ["задача"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("model;task;latency_s\nm;a;1,234\n", 'decimal = ","'),
        ("model;task;latency_s\nm;a;1.234\n", 'decimal = "."'),
        ("model,task,passed,date\nm,a,1,01/02/2026\n", "day_first"),
        ("model,task,passed,date\nm,a,1,soon\n", 'Row 2, column "date": "soon" is not a date'),
        ("model,task,passed\nm,a,1\nm,b,maybe\n", 'Row 3, column "passed": "maybe" is neither'),
        ("model,task,passed\nm,a,1\nm,b,2\n", 'Row 3, column "passed": "2" is neither'),
        ("model,task,passed\nm,a,x\nm,b,\n", "only ticks and blanks"),
        ("model,task,passed\nm,a,✓\nm,b,x\n", 'false_values = ["x"]'),
        ("model,task,passed,passed\nm,a,1,0\n", "differ"),
        ("model,task,passed\nm,a,1\n,b,0\n", 'Row 3, column "model": empty'),
        ("model,task,passed\nm,a,1\nm,,0\n", 'Row 3, column "task": empty'),
        ("model,task,passed,date\nm,a,1,9999-12-31\n", "outside the years"),
        ("model,task,ms\nm,a,-3\n", "is negative"),
        ("model,task,ms\nm,a,1e99\n", "is too large"),
        ("model,task,score\nm,a,1\nm,b,-0.5\n", "is negative"),
        ("model,task,passed,output_tokens\nm,a,1,99999999999\n", "not a whole number"),
        ("model,task,passed\nm,a,1\ntask,model,passed\nb,m,0\n", "row 3 repeats the header in another order"),
        (b"model,task,passed\nm,\x81\x8d,1\n", "name its encoding"),
        ("model,task,ms\nm,a,1,5\n", "row 2 has 4 cells"),
        ("model,task,passed,ms\nm,a,1,5\nm,b", "cut short"),
        ('model,task,passed\nm,"a,1\nm,b,0\nm,c,0\n', "row 2 has a quote that is not closed"),
        ('model,task,passed\nm,a,1\nm,b,"tr', "row 3 has a quote that is not closed"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(content, said):
    (problem,) = read(content).problems
    assert said in problem.message


def test_damaged_parquet_is_named():
    assert "Parquet" in read(b"PAR1 and no more", "t.parquet").problems[0].message


NAMES = "model task id question passed status score error latency_ms ttft_s time run run_id seed temperature"
NAMES = f"{NAMES} output_tokens date other n unmeasured runs".split()
CELLS = st.sampled_from([None, "", "a", "b", True, False, 0, 1, 0.5, -1, 10**30, "1,5", "timeout", "1/2/26"])
CELLS |= st.sampled_from([[], {}, ["x"], {"message": "503"}, [{"passed": True}], float("inf")])


@given(
    st.lists(st.dictionaries(st.sampled_from(NAMES), CELLS, min_size=2, max_size=6), min_size=1, max_size=4)
)
def test_no_table_surprises_the_reader(rows):
    names = list(dict.fromkeys(name for row in rows for name in row))
    sheet = [names, *([row.get(name, "") for name in names] for row in rows)]
    documents = {
        "t.json": json.dumps(rows).encode(),
        "t.tsv": "".join("\t".join(map(str, line)) + "\n" for line in sheet).encode(),
    }
    assert [p for p in load_documents(documents).problems if "unexpected content" in p.message] == []


@pytest.mark.parametrize(
    "error",
    [
        "401 Unauthorized",
        "504 Deadline Exceeded",
        "The read operation timed out",
        "litellm.Timeout: timed out",
        "Tokens per minute limit exceeded",
        "ThrottlingException",
        "[Errno 11001] getaddrinfo failed",
        "[Errno 8] nodename nor servname provided",
        "[Errno -2] Name or service not known",
        "SSL: Hostname mismatch",
    ],
)
@pytest.mark.parametrize("other", ["wrong answer", "2 tests failed", "137"])
def test_an_outage_is_unmeasured_whatever_else_its_column_holds(error, other):
    sheet = f"model,task,passed,error\nm,a,true,\nm,b,false,{error}\nm,c,false,{other}\n"

    trials = load_documents({"sheet.csv": sheet.encode()}).trials

    assert trials["unmeasured"].notna().tolist() == [False, True, False]


def test_an_outage_is_found_among_statuses_of_the_harnesss_own():
    sheet = (
        "model,task,passed,exit_status\nm,a,1,submitted\nm,b,0,gave_up\nm,c,0,early_exit\nm,d,0,api_error\n"
    )

    trials = load_documents({"sheet.csv": sheet.encode()}).trials

    assert trials["unmeasured"].notna().tolist() == [False, False, False, True]


def test_a_tally_of_errors_with_a_gap_is_still_a_tally():
    sheet = "model,task,passed,errors\nm,a,1,0\nm,b,0,3\nm,c,0,?\n"

    assert load_documents({"sheet.csv": sheet.encode()}).trials["error"].isna().all()
