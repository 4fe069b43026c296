"""A JSON file as people and their programs save it gives what the clean file gives."""

import json

import pytest

from builders import outcome, record
from evalcore.analysis.scores import records
from format_samples import all_samples, arms, column, detail, load, tau_row

FILES = {name: data for name, data in all_samples().items() if name.endswith((".json", ".jsonl"))}


def rewritten(change=lambda value: value, encoding="utf-8", **options):
    def save(name, data):
        texts = data.splitlines() if name.endswith(".jsonl") else [data]
        layout = options | ({"indent": None} if name.endswith(".jsonl") else {})
        text = "\n".join(json.dumps(everywhere(change, json.loads(text)), **layout) for text in texts)
        return f"\n{text}\n\n".replace("\n", "\r\n").encode(encoding, "surrogatepass")

    return save


def everywhere(change, value):
    if isinstance(value, dict):
        value = {key: everywhere(change, item) for key, item in value.items()}
    return change([everywhere(change, item) for item in value] if isinstance(value, list) else value)


def with_remark(remark):
    """Add a key that no format knows to each object that has a date, a model or a task."""
    marks = {"timestamp", "model", "model_name", "task_id"}
    return lambda v: v | {"zz": remark} if isinstance(v, dict) and v.keys() & marks else v


WAYS = {
    "CRLF and tabs": rewritten(indent="\t"),
    "byte-order mark": rewritten(encoding="utf-8-sig"),
    "UTF-16": rewritten(encoding="utf-16"),
    "UTF-16 without a mark": rewritten(encoding="utf-16-be"),
    "keys reversed": rewritten(lambda v: dict(reversed(v.items())) if isinstance(v, dict) else v),
    "whole floats as integers": rewritten(lambda v: int(v) if type(v) is float and v.is_integer() else v),
    "NaN for null": rewritten(lambda v: float("nan") if v is None else v),
    "half an emoji": rewritten(with_remark(["cut \ud83d"])),
    "half an emoji in UTF-16": rewritten(with_remark(["cut \ud83d"]), "utf-16", ensure_ascii=False),
}


def figures(results):
    assert results.problems == []
    trials = results.trials.drop(columns=["run", "path"]).astype(str)
    shown = [
        (d.input, d.output, sorted(d.expectations)) for d in (detail(results, i) for i in range(len(trials)))
    ]
    return arms(results), sorted(map(str, zip(records(trials), shown, strict=True)))


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return figures(load(tmp_path_factory.mktemp("clean"), FILES))


@pytest.mark.parametrize("way", WAYS)
def test_every_format_saved_again(tmp_path, clean, way):
    again = load(tmp_path, {name: WAYS[way](name, data) for name, data in FILES.items()})
    assert figures(again) == clean

    beside_the_clean = load(tmp_path, {f"clean/{name}": data for name, data in FILES.items()})
    assert len(beside_the_clean.trials) == len(again.trials)


def test_upper_case_extensions_and_other_scripts_in_the_path(tmp_path, clean):
    # Harbor finds the files beside a trial by the names that it gave them.
    files = {
        name if "harbor" in name else name.replace(".json", ".JSON"): data for name, data in FILES.items()
    }

    assert figures(load(tmp_path / "結果 für März [1]", files)) == clean


@pytest.mark.parametrize("name", ["run.txt", "run.out", "run", "gpt-5.4"])
def test_redirected_output_is_read_under_any_name_and_is_a_problem_when_cut(tmp_path, name):
    data = json.dumps(record("m", "PF"), indent=2).encode("utf-16")
    results = load(tmp_path, {name: data, f"cut/{name}": data[:301]})

    assert (len(results.trials), [p.path for p in results.problems]) == (2, [f"cut/{name}"])


def test_a_list_under_the_name_of_json_lines(tmp_path):
    rows = FILES["promptfoo/rows.jsonl"].splitlines()

    assert set(load(tmp_path, {"rows.jsonl": b"[%s]" % b",".join(rows)}).runs["format"]) == {"promptfoo"}


def test_accents_spelled_apart_and_ids_with_a_point_change_nothing(tmp_path):
    runs = {"a.json": record("caf\xe9", "P"), "b.json": record("cafe\u0301", "F"), "tau.json": [tau_row(7.0)]}
    results = load(tmp_path, runs)

    assert (arms(results)["caf\xe9"]["runs"], column(results, "task")[-1]) == (2, "7")


def test_half_an_emoji_becomes_the_replacement_character(tmp_path):
    results = load(tmp_path, {"r.json": record("m\ud83d", [outcome("😀\\ud83d\ude00", final_text="\ud83d")])})

    assert (column(results, "arm"), column(results, "task")) == (["m\ufffd"], ["😀\\ud83d\ufffd"])
    assert detail(results).output == "\ufffd"


def test_a_table_under_any_name_gets_its_advice_and_prose_gets_none(tmp_path):
    table = b"model,task,passed,latency\nx,a,true,12\nx,b,maybe,13\n"
    prose = (
        b'To compare them, time, and then plot the runs that we kept from March\nSee "this, that, one, more\n'
    )
    files = {
        "t.csv": table,
        "t.txt": table,
        "t": table,
        "README": prose,
        "log.out": b"[INFO] up\n",
        "done": b"",
    }
    results = load(tmp_path, files | {"titled.csv": b"[Run 3]\nmodel,task,passed\nx,a,true\n"})

    assert [p.path for p in results.problems if "evalcore.toml" in p.message] == ["t", "t.csv", "t.txt"]
    assert [p.path for p in results.not_results] == ["README", "done", "log.out"]
    assert column(results, "path") == ["titled.csv"]


@pytest.mark.parametrize(
    "name",
    [
        *(
            "eval-core/run.json",
            "gglib/report.json",
            "gglib/tune.json",
            "inspect/log.json",
            "tau2/results.json",
        ),
        *("promptfoo/output.json", "terminal-bench/coder.json", "harbor/job/sort__aaaaaaa/result.json"),
    ],
)
def test_files_joined_into_one_are_not_taken_for_a_table(tmp_path, name):
    results = load(tmp_path, {"a.json": b"[%s]" % FILES[name], "b.jsonl": b"\n".join([FILES[name]] * 2)})

    assert ["save each as a .json file" in p.message for p in results.problems] == [True, True]
