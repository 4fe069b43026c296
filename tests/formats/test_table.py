"""Tables: which rows are trials, whose they are, and how they ended."""

import io
import json
import tomllib
from datetime import timedelta

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evalcore import load, score_arms
from evalcore.analysis.scores import records
from evalcore.store.detail import read_detail
from evalcore.store.load import load_documents


def table(*lines, name="t.csv"):
    return load_documents({name: "\n".join([*lines, ""]).encode()})


def lines(*rows, name="t.jsonl"):
    return table(*map(json.dumps, rows), name=name)


def column(results, name):
    assert results.problems == []
    return [row[name] for row in records(results.columns(name))]


def passes(results):
    assert results.problems == []
    return {r["arm"]: (r["passed_runs"], r["measured_runs"], r["runs"]) for r in records(score_arms(results))}


def problem(results):
    assert results.runs.empty
    (found,) = results.problems
    return found.message


def settle(folder, *rows):
    """The message about an ambiguous table, and the results once its lines are put in place."""
    (folder / "t.csv").write_text("\n".join([*rows, ""]), encoding="utf-8")
    before = load(folder)
    message = problem(before)
    (folder / "evalcore.toml").write_text(message[message.index('["t.csv"]') :], encoding="utf-8")
    return message, load(folder, before)


def with_options(folder, options, *rows):
    (folder / "t.csv").write_text("\n".join([*rows, ""]), encoding="utf-8")
    (folder / "evalcore.toml").write_text(options, encoding="utf-8")
    return load(folder)


ROWS = [
    {"model": "a", "taskId": "add", "isCorrect": True, "latencyMs": 1500.5, "outputTokens": 7},
    {"model": "a", "taskId": "sub", "isCorrect": False, "latencyMs": 250, "outputTokens": 9},
    {"model": "b", "taskId": "add", "isCorrect": True, "latencyMs": 10, "outputTokens": 1},
    {"model": "b", "taskId": "sub", "isCorrect": True, "latencyMs": 20, "outputTokens": 2},
]
NESTED = [
    {
        "model": {"name": row["model"]},
        "task": {"id": row["taskId"]},
        "grade": {"correct": row["isCorrect"]},
        "usage": {"latency_ms": row["latencyMs"], "completion_tokens": row["outputTokens"]},
        "judge": {"latency_ms": 1},
    }
    for row in ROWS
]


def parquet(rows):
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), buffer, row_group_size=3)
    return buffer.getvalue()


FORMS = {
    "t.csv": pd.DataFrame(ROWS).to_csv().encode(),
    "t.TSV": pd.DataFrame(ROWS).to_csv(sep="\t", index=False).encode(),
    "t.jsonl": "\n".join(map(json.dumps, ROWS)).encode(),
    "t.json": json.dumps(ROWS).encode(),
    "gpt-5.4-nano": json.dumps(ROWS).encode(),
    "t.parquet": parquet(ROWS),
    "nested.json": json.dumps(NESTED).encode(),
    "nested.parquet": parquet(NESTED),
    "wrapped.json": json.dumps({"accuracy": 0.75, "duration_s": 99, "results": ROWS}).encode(),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_trials(name):
    results = load_documents({name: FORMS[name]})

    assert passes(results) == {"a": (1, 2, 2), "b": (2, 2, 2)}
    assert column(results, "task") == ["add", "sub", "add", "sub"]
    assert column(results, "wall_ms") == [1500.5, 250, 10, 20]
    assert column(results, "completion_tokens") == [7, 9, 1, 2]


def test_one_table_in_many_forms_counts_once():
    assert passes(load_documents(FORMS)) == {"a": (1, 2, 2), "b": (2, 2, 2)}


@pytest.mark.parametrize(
    ("name", "cell", "ms"),
    [
        ("latency_s", "1.5", 1500),
        ("Duration (seconds)", "2", 2000),
        ("elapsedMs", "3", 3),
        ("time in minutes", "2", 120_000),
        ("wall_us", "1500", 1.5),
        ("seconds", "4", 4000),
        ("latency", "1.5 s", 1500),
        ("runtime", "350ms", 350),
        ("duration", "0:01:02.5", 62_500),
        ("runtime", "0:01:02", 62_000),
        ("runtime", "0 days 00:00:03", 3000),
    ],
)
def test_units_come_from_the_name_or_the_cell(name, cell, ms):
    assert column(table(f"model,task,passed,{name}", f"m,a,1,{cell}"), "wall_ms") == [ms]


def test_parquet_durations_carry_their_unit():
    data = parquet([{"model": "m", "task": "a", "passed": True, "latency": timedelta(seconds=2)}])
    assert column(load_documents({"t.parquet": data}), "wall_ms") == [2000]


def test_the_two_first_times_stay_apart():
    results = table("model,task,ttft_s,time_to_first_tool_call_ms", "m,a,0.25,900", "m,b,0.5,0")

    assert column(results, "time_to_first_token_ms") == [250, 500]
    assert column(results, "time_to_first_tool_call_ms") == [900, None]
    assert column(results, "passed") == [None, None]


def test_all_doubts_come_in_one_message_whose_lines_settle_them(tmp_path):
    message, results = settle(
        tmp_path, "model,task,success,correct,latency,score", "m,a,1,0,2,7", "m,b,1,1,3,10"
    )

    assert all(name in message for name in ('"success"', '"correct"', '"latency"', '"score"'))
    assert tomllib.loads(message[message.index('["t.csv"]') :]) == {
        "t.csv": {"passed": "success", "units": {"latency": "s"}, "score_max": 10}
    }
    assert column(results, "wall_ms") == [2000, 3000]
    assert column(results, "score") == [0.7, 1]


def test_synonyms_that_fill_different_rows_are_one_column():
    results = lines(
        {"model": "a", "task": "t", "passed": True, "output_tokens": 3},
        {"model": "b", "task": "t", "passed": True, "completion_tokens": 4},
    )
    assert column(results, "completion_tokens") == [3, 4]


def test_known_settings_make_arms_by_themselves():
    results = table("model,temperature,task,passed", "m,0,a,1", "m,0.70,a,0", "m,0.7,a,1")
    assert passes(results) == {"m · temperature=0": (1, 1, 1), "m · temperature=0.7": (1, 2, 2)}


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("retriever", "bm25", "dense"),
        ("rank", 8, 16),
        ("prompt", "terse", "kind"),
        ("run", "old", "new"),
        ("num_docs", 5, 10),
        ("pipeline_id", "p1", "p2"),
        ("state", "warm", "cold"),
    ],
)
def test_rows_that_a_column_tells_apart_are_never_pooled(tmp_path, name, one, other):
    rows = [f"m,{task},{value},{value == one}" for task in "abc" for value in (one, other)]
    message, results = settle(tmp_path, f"model,task,{name},passed", *rows)

    assert f'Column "{name}"' in message
    assert passes(results) == {f"m · {name}={one}": (3, 3, 3), f"m · {name}={other}": (0, 3, 3)}


def test_a_change_between_numbered_repeats_is_not_pooled():
    rows = [f"m,{task},{run},{'old' if run < 3 else 'new'},1" for run in (1, 2, 3) for task in "ab"]
    assert 'Column "parser"' in problem(table("model,task,run,parser,passed", *rows))


def test_a_load_test_is_not_pooled_across_a_column():
    rows = [f"m,{zone},{100 + i}" for zone in ("eu", "us") for i in range(3)]
    assert 'Column "zone"' in problem(table("model,zone,ttft_ms", *rows))


def test_a_column_that_differs_only_between_files_keeps_them_apart():
    files = {f"{x}.csv": f"model,task,index_kind,passed\nm,a,{x},1\nm,b,{x},0\n" for x in ("flat", "tree")}
    files = {name: content.replace("index_kind", "retriever").encode() for name, content in files.items()}
    assert set(passes(load_documents(files))) == {"m · retriever=flat", "m · retriever=tree"}


def test_results_that_vary_between_repeats_raise_no_doubt():
    edits = iter([0, 3, 1, 7, 7, 2, 5, 0, 9])
    rows = [f"m,{t},1,{next(edits)},said {t}{i},{'stop' if i else 'length'}" for t in "abc" for i in range(3)]
    results = table("model,task,passed,edits,remark,finish_reason", *rows)

    assert passes(results) == {"m": (9, 9, 9)}
    assert column(results, "repeat") == [1, 2, 3] * 3


def test_stated_repeats_and_run_ids_are_kept():
    epochs = table("model,task,epoch,passed", "m,a,1,1", "m,a,2,0", "m,b,2,0", "m,b,1,1")
    runs = table("model,task,run_id,date,passed", "m,a,7f3a,2026-03-02,1", "m,a,91bc,2026-03-01,0")

    assert column(epochs, "repeat") == [1, 2, 2, 1]
    assert list(runs.runs["started"].dt.day) == [1, 2]


def test_the_finer_of_two_ids_is_the_task_and_a_sample_is_asked_about():
    finer = table("model,task,question_id,passed", "m,math,q1,1", "m,math,q2,0", "m,code,q3,1")
    doubt = table("model,task_id,sample_id,passed", "m,a,0,1", "m,a,1,0", "m,b,0,1", "m,b,1,1")

    assert column(finer, "task") == ["q1", "q2", "q3"]
    assert '"task_id", "sample_id"' in problem(doubt)


def test_row_numbers_are_no_tasks():
    results = table("id,model,question,correct", "1,a,2+2?,1", "2,a,3+3?,0", "3,b,2+2?,1", "4,b,3+3?,1")
    assert column(results, "task") == ["2+2?", "3+3?"] * 2


def test_without_a_model_the_file_or_folder_names_the_arm(tmp_path):
    for path, ms in [("x/results.csv", 1), ("y/results.csv", 2), ("x/llama.csv", 3), ("z/copy.csv", 3)]:
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(f"task,passed,ms\na,1,{ms}\n")

    assert set(passes(load(tmp_path))) == {"x", "y", "llama"}


@pytest.mark.parametrize(
    ("passed", "error", "tokens", "expected"),
    [
        ("false", "Connection refused", "", (None, "never reached")),
        ("false", "connect timeout after 5 s", "", (None, "never reached")),
        ("false", "HTTP 503", "0", (None, "never reached")),
        ("false", "RateLimitError", "40", (None, "interrupted")),
        ("false", "grader crashed", "40", (None, "harness crashed")),
        ("false", "KeyError: 'x'", "", (None, "never reached")),
        ("", "", "40", (None, "ungraded")),
        ("skipped", "", "", (None, "never reached")),
        ("false", "KeyError: 'x'", "40", (False, None)),
        ("false", "AssertionError: expected 503", "", (False, None)),
        ("false", "took 500 ms, over the budget", "", (False, None)),
        ("", "max_steps reached", "", (False, None)),
        ("", "Error code: 400 context length exceeded", "", (False, None)),
        ("timeout", "", "", (False, None)),
        ("true", "retried after 429", "40", (True, None)),
        ("false", "None", "", (False, None)),
    ],
)
def test_an_error_is_not_always_unmeasured_nor_a_verdict_measured(passed, error, tokens, expected):
    results = table(
        "model,task,passed,error,output_tokens", f'm,a,{passed},"{error}",{tokens}', "m,b,true,,5"
    )
    assert (column(results, "passed")[0], column(results, "unmeasured")[0]) == expected


def test_an_unknown_error_without_any_sign_either_way_counts_and_is_flagged(tmp_path):
    rows = ["model,task,passed,error", "m,a,0,boom", "m,b,1,"]
    assert passes(table(*rows)) == {"m": (1, 2, 2)}
    assert "boom" in table(*rows).runs["notes"].iloc[0]
    assert passes(with_options(tmp_path, '["*.csv"]\nunmeasured_errors = "BOOM"', *rows)) == {"m": (1, 1, 2)}


def test_a_column_of_outages_decides_and_a_tally_of_errors_does_not():
    declared = table("model,task,passed,error,unmeasured", "m,a,0,503 from a tool,no", "m,b,1,,yes")
    tallied = table("model,task,passed,errors,error_count", "m,a,0,3,3", "m,b,0,1,1")

    assert column(declared, "unmeasured") == [None, "never reached"]
    assert passes(tallied) == {"m": (0, 2, 2)}


def test_a_status_grades_only_where_nothing_else_does():
    alone = table("model,task,status", "m,a,PASS", "m,b,FAIL", "m,c,ERROR", "m,d,timeout")
    beside = table("model,task,status,score", "m,a,success,0", "m,b,success,1", "m,c,failed,0")

    assert column(alone, "passed") == [True, False, None, False]
    assert column(beside, "passed") == [False, True, None]


def test_a_spent_time_budget_is_a_failure_and_another_budget_another_arm():
    results = table("model,task,passed,timed_out,timeout_s", "m,a,,true,30", "m,a,1,false,60")
    assert passes(results) == {"m · timeout_s=30": (0, 1, 1), "m · timeout_s=60": (1, 1, 1)}


@pytest.mark.parametrize(("name", "good", "bad"), [("success", True, False), ("failed", False, True)])
def test_a_load_test_gets_no_pass_rate(name, good, bad):
    results = table(f"model,{name},ttft_ms,output_tokens", f"m,{good},200,9", f"m,{bad},0,0", f"m,{good},0,0")

    assert column(results, "passed") == [None] * 3
    assert column(results, "unmeasured") == [None, "never reached", "never reached"]


def test_scores_pass_at_full_marks_or_where_the_options_say(tmp_path):
    rows = ["model,task,score (%)", "m,a,100", "m,b,75", "m,c,0"]

    assert column(table(*rows), "score") == [1, 0.75, 0]
    assert passes(table(*rows)) == {"m": (1, 3, 3)}
    assert passes(with_options(tmp_path, '["t.csv"]\npass_at = 70', *rows)) == {"m": (2, 3, 3)}
    assert column(table("model,task,score,max_score", "m,a,3,4", "m,b,1,2"), "score") == [0.75, 0.5]


@pytest.mark.parametrize("options", ["pass_at = 70", "pass_at = 0.7", "pass_at = 70\nscore_max = 100"])
def test_a_percent_sign_divides_a_score_once(tmp_path, options):
    results = with_options(tmp_path, f'["t.csv"]\n{options}', "model,task,score", "m,a,70%", "m,b,60%")

    assert column(results, "score") == [0.7, 0.6]
    assert column(results, "passed") == [True, False]


def test_a_percentage_is_not_out_of_the_top_score():
    assert column(table("model,task,score,max_score", "m,a,50%,4", "m,b,1,4"), "score") == [0.5, 0.25]
    assert column(lines({"model": "m", "task": "a", "score_pct": "50%"}), "score") == [0.5]


@pytest.mark.parametrize(
    "rows",
    [
        ["model,accuracy", "a,0.8", "b,0.7"],
        ["model,score", "a,81", "b,70"],
        ["model,benchmark,score", "a,x,0.8", "a,y,0.7"],
        ["model,task,accuracy", "a,x,0.8", "a,y,1"],
        ["model,task,score,stderr", "a,x,0.8,0.1", "a,y,1,0"],
        ["model,task,passed,total", "a,x,3,5", "a,y,1,5"],
        ["model,passed,failed", "a,30,5", "b,10,25"],
        ["model,qps,duration,mean_ttft_ms", "a,1,100,20", "a,1,90,30"],
        ["model,pass@1,latency_s", "a,0.5,3", "a,0.6,4"],
    ],
)
def test_summaries_are_not_trials(rows):
    results = table(*rows)
    assert (results.problems, len(results.runs)) == ([], 0)
    assert "summaries" in results.not_results[0].message


@pytest.mark.parametrize(
    "content",
    [
        "date,amount,status\n2026-01-01,3,ok\n",
        "name,score\nAda,93\nBo,71\n",
        "question,correct\n2+2?,4\n3+3?,6\n5+4?,9\n",
        "epoch,loss,time\n1,0.5,12\n",
        "model,task,passed\n",
        '[{"role": "user", "content": "hi"}]',
        '[{"id": 1, "input": "2+2?", "target": "4"}]',
        '{"name": "x", "data": [1, 2]}',
        "[1, 2, 3]",
        "[]",
    ],
)
def test_other_tables_are_neither_results_nor_problems(content):
    results = table(content, name="t.json" if content[0] in "[{" else "t.csv")
    assert (results.problems, len(results.runs), len(results.not_results)) == ([], 0, 1)


def test_nested_repeats_are_trials_and_nested_summaries_are_not():
    shared = {"model": "m", "spec": {"prompt_tokens": 128}}
    results = lines(
        shared | {"scenario": "one", "median_ttft_s": 0.2, "runs": [{"ttft_s": 0.1}, {"ttft_s": 0.3}]},
        shared | {"scenario": "many", "runs": [{"ttft_p50_s": 3, "wall_s": 9}]},
    )

    assert column(results, "time_to_first_token_ms") == [100, 300]
    assert "summaries of several trials, and not trials: 2." in results.runs["notes"].iloc[0]


def test_numbered_trials_in_named_rows_may_be_repeats_or_tasks(tmp_path):
    runs = [{"id": 1, "passed": True}, {"id": 2, "passed": False}]
    (tmp_path / "t.json").write_text(json.dumps([{"id": name, "model": "m", "runs": runs} for name in "ab"]))
    advised = problem(load(tmp_path)).partition("\n\n")[2]
    otherwise = '["t.json"]\n' + advised.rpartition("for both lines: ")[2]

    for options, tasks in ((advised, ["a", "a", "b", "b"]), (otherwise, ["1", "2", "1", "2"])):
        (tmp_path / "evalcore.toml").write_text(options)
        assert (column(load(tmp_path), "task"), passes(load(tmp_path))) == (tasks, {"m": (2, 4, 4)})


def test_nested_trials_that_name_their_tasks_leave_no_doubt():
    named = [{"id": "a", "passed": True}, {"id": "b", "passed": False}]
    numbered = [{"id": 1, "task": "a", "passed": True}, {"id": 2, "task": "b", "passed": False}]

    for trials in (named, numbered):
        rows = [{"id": day, "trials": trials} for day in ("monday", "tuesday")]
        assert column(lines(*rows), "task") == ["a", "b", "a", "b"]


def test_a_mark_on_the_top_scores_scale_applies_to_percentages_too(tmp_path):
    (tmp_path / "t.csv").write_text("task,score\na,50%\nb,70%\nc,8\n")
    (tmp_path / "evalcore.toml").write_text('["t.csv"]\nscore_max = 10\npass_at = 7')

    assert column(load(tmp_path), "passed") == [False, True, True]


def test_parquet_text_that_is_stored_as_bytes_is_text():
    results = load_documents({"t.parquet": parquet([{"task": "é".encode(), "passed": True}])})

    assert column(results, "task") == ["é"]


def test_a_row_fills_in_what_its_nested_trials_leave_out():
    shared = {"model": "m", "temperature": 1}
    results = lines(
        shared | {"task": "a", "runs": [{"passed": True, "temperature": 1, "error": None}, {"passed": True}]},
        shared | {"task": "b", "error": "max_steps reached", "runs": []},
    )
    assert passes(results) == {"m": (2, 3, 3)}


def test_a_row_with_its_own_verdict_is_one_trial_whatever_it_lists():
    checks = [{"name": "x", "passed": True}, {"name": "y", "passed": False}]
    results = lines({"type": "header"}, {"model": "m", "task": "a", "passed": False, "results": checks})
    assert passes(results) == {"m": (0, 1, 1)}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("[t.csv\n", "evalcore.toml beside it cannot be read"),
        ('[t.csv]\narm = "model"', "needs quotes"),
        ('arm = "model"', 'below a line such as ["t.csv"]'),
        ('["t.csv"]\narms = "model"', "arms: not one of"),
        ('["t.csv"]\narm = "modle"', 'arm names "modle"'),
        ('["t.csv"]\nunits = { x = "weeks" }', "units.x"),
    ],
)
def test_broken_options_are_a_clear_problem(tmp_path, options, said):
    assert said in problem(with_options(tmp_path, options, "model,task,passed", "m,a,1"))


def test_options_map_columns_of_any_name(tmp_path):
    options = """["*.csv"]
        arm = ["Wer", "Wie"]
        task = "Was"
        passed = "Gut"
        ["t.csv"]
        wall_time = "Dauer"
        units = { Dauer = "s" }
        true_values = ["jo"]"""
    results = with_options(tmp_path, options, "Wer,Wie,Was,Gut,Dauer", "m,x,a,jo,2", "m,x,b,nein,3")

    assert passes(results) == {"m / x": (1, 2, 2)}
    assert column(results, "wall_ms") == [2000, 3000]


def test_detail_shows_the_row_and_no_key_goes_anywhere(tmp_path):
    rows = [
        {
            "model": m,
            "task": "a",
            "passed": True,
            "prompt": "2+2?",
            "response": f"4 by {m}",
            "api_key": f"k{m}",
        }
        for m in "xyx"
    ]
    (tmp_path / "t.json").write_text(json.dumps(rows))
    results = load(tmp_path)
    shown = read_detail(results, results.trials[results.trials["arm"] == "y"].iloc[0], raw=True)

    assert (shown.input, shown.output) == ("2+2?", "4 by y")
    assert shown.raw == rows[1] | {"api_key": "[hidden]"}
    assert "kx" not in results.runs.drop(columns="file").to_csv()


@pytest.mark.parametrize(
    "around",
    [
        {"config": {"api_keys": {"openai": "shapeless"}}},
        {"config": {"args": ["--api-key", "shapeless"]}},
        {"config": {"env": [{"name": "API_KEY", "value": "shapeless"}]}},
        {"config": {"headers": [["X-Api-Key", "shapeless"]]}},
        {"config": {"header": {"name": "api-key", "value": "shapeless"}}},
        {"config": {"headers": {"X-Gateway": "shapeless"}, "env": {"MY_LOGIN": "shapeless"}}},
        {"config": {"env": ["MY_LOGIN=shapeless"]}, "env_vars": {"login": "shapeless"}},
        {"config.extra_headers": "X-Gateway: shapeless"},
        {"credentials": {"azure": "shapeless"}},
        {"config.secrets.openai": "shapeless"},
    ],
)
def test_a_nested_key_becomes_no_setting(tmp_path, around):
    rows = [{"model": "m", "task": task, "passed": True} | around for task in "ab"]
    (tmp_path / "t.json").write_text(json.dumps(rows))
    results = load(tmp_path)

    assert passes(results) == {"m": (2, 2, 2)}
    assert "shapeless" not in results.runs.to_csv()
    assert "shapeless" not in repr(read_detail(results, results.trials.iloc[0], raw=True))


def test_an_environment_that_is_no_variable_tells_arms_apart():
    rows = [{"model": "m", "task": "a", "passed": True, "config": {"env": {"level": n}}} for n in (1, 2)]

    assert len(passes(lines(*rows))) == 2


def test_options_find_a_file_whose_accents_are_spelled_apart(tmp_path):
    (tmp_path / "cafe\u0301.csv").write_text("model,task,score\nm,a,0.8\n")
    (tmp_path / "evalcore.toml").write_text('["caf\u00e9.csv"]\npass_at = 0.5', encoding="utf-8")
    assert passes(load(tmp_path)) == {"m": (1, 1, 1)}


def test_a_parquet_date_beyond_any_calendar_is_named():
    buffer = io.BytesIO()
    pq.write_table(
        pa.table({"task": ["a"], "passed": [True], "date": pa.array([2**30], pa.date32())}), buffer
    )
    assert "damaged" in problem(load_documents({"t.parquet": buffer.getvalue()}))


def expected(corpus, name):
    listed = json.loads((corpus / "expected.json").read_text(encoding="utf-8"))
    return listed.get("files", listed)[f"tables/{name}"]


def test_corpus_axi_has_five_arms_counted_once(corpus):
    scores = score_arms(load(corpus / "tables/axi-github"))
    recorded = expected(corpus, "axi-github/report.csv")["recorded"]

    assert {
        r["arm"]: {
            "n": r["runs"],
            "success": f"{r['task_completion']:.0%}",
            "mean_duration": f"{r['mean_wall_ms'] / 1000:.1f}s",
        }
        for r in records(scores)
    } == {arm: figures for arm, figures in recorded.items() if arm != "published_in"}


def test_corpus_toon_is_model_by_format(corpus):
    assert passes(load(corpus / "tables/toon")) == {
        f"{model} / {form}": (passed, n, n)
        for model in ("claude-haiku-4-5-20251001", "gpt-5.4-nano")
        for form, (passed, n) in expected(corpus, f"toon/{model}")["counted"].items()
    }


def test_corpus_rapid_mlx_gives_its_median_first_tokens(corpus):
    scores = score_arms(load(corpus / "tables/rapid-mlx")).set_index("arm")
    recorded = expected(corpus, "rapid-mlx/cells.jsonl")["recorded"]["median_ttft_s"]

    assert scores["runs"].sum() == 72
    assert scores["median_time_to_first_token_ms"].to_dict() == pytest.approx(
        {" / ".join(key.split("|")[1::-1]): 1000 * seconds for key, seconds in recorded.items()}
    )


def test_corpus_summaries_and_pointers_are_not_trials(corpus):
    results = load(corpus / "tables/not-per-trial")

    assert "Git LFS" in problem(results)
    assert "summaries" in results.not_results[0].message
