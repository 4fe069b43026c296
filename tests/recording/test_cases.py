import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalcore as ec
from evalcore.recording import ron
from recording.support import four

RON = r"""#![enable(implicit_some)]
/* outer /* inner */ still a comment */
EvalCase(
    name: "größe", // a comment with "quotes" and (
    instruction: "Line one
line \"two\" \u{1F600}",
    setup: Some((rows: [1, -2.5, 1_000, 0xff], on: true, mode: Fast)),
    expect: [
        CalledToolWith(tool: "calc", args: {"a": 2, "b": 2.0, "c": ()}),
        ToolCallCount(tool: None, max: Some(1)),
        FinalTextMatches(regex: r#"^"\d+"$"#),
        CalledTool("calc"),
        NoError,
    ],
)
"""
CASE = ec.Case(
    name="größe",
    instruction='Line one\nline "two" 😀',
    setup={"rows": [1, -2.5, 1000, 255], "on": True, "mode": "Fast"},
    expect=[
        ec.CalledToolWith("calc", {"a": 2, "b": 2.0, "c": None}),
        ec.ToolCallCount(max=1),
        ec.FinalTextMatches(r'^"\d+"$'),
        ec.CalledTool("calc"),
        ec.NoError(),
    ],
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_ron_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "my cases.RON").write_text(RON, encoding=encoding, newline=newline)
    [case] = ec.load_cases(tmp_path)
    assert case == CASE
    assert case.expect[0].label == 'CalledToolWith(calc, {"a":2,"b":2.0,"c":null})'


def test_a_directory_loads_in_order_of_name_and_names_the_suite(tmp_path):
    folder = tmp_path / "smoke"
    folder.mkdir()
    one = {"instruction": "?", "expect": [{"FinalNumberEquals": {"value": 4}}]}
    (folder / "1.json").write_text(json.dumps([one | {"name": "z"}, one | {"name": "y"}]))
    (folder / "2.toml").write_text('[[cases]]\nname = "x"\ninstruction = "?"\nexpect = ["NoToolCalls"]')
    (folder / "3.toml").write_text('name = "w"\ninstruction = "?"\nexpect = []')
    (folder / "4.ron").write_text('[(name: "v", instruction: "?", expect: [FinalTextEquals(text: "5")])]')
    (folder / "README.md").write_text("not a case")
    (folder / "._1.json").write_bytes(b"\0\5")

    results = ec.run_suite(four, folder)

    assert results.trials["task"].tolist() == list("zyxwv")
    assert results.trials["passed"].tolist() == [True, True, True, True, False]
    assert results.records[0]["cases_dir"] == "smoke"


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.ron", '(name: "a"\n instruction: "b")', r"expected ',' or '\)' at line 2, column 2"),
        ("a.ron", '(name: "a', "string is never closed"),
        ("a.ron", "/* a", "comment is never closed"),
        ("a.ron", "", "expected a value"),
        ("a.ron", r'(name: "\d")', r"unknown escape \\d"),
        ("a.ron", '(name: "a", name: "b")', "'name' is given twice"),
        ("a.ron", '(name: "a") (name: "b")', "go in a list"),
        ("a.ron", "[" * 100_000, "nested too deeply"),
        ("a.ron", '(name: "a", instruction: "b")', "case 1: expect: Field required"),
        ("a.ron", '(name: "a", instruction: "b", expect: [Called(tool: "x")])', "expect.0: .*'Called'"),
        ("a.ron", '(name: "a", instruction: "b", expect: [CalledTool])', "expect.0.tool: Field required"),
        ("a.ron", '(name: "a", instruction: "b", expect: [NoError(x: 1)])', "expect.0.x: Unexpected"),
        ("a.json", '[{"name": "a", "instruction": "b", "expect": []}, 3]', "case 2: "),
        ("a.json", '{"name": "a", "instruction": "b", "expect": [], "steup": 1}', "steup: Unexpected"),
        ("a.json", '{"name": "a", ', "cut short"),
        ("a.toml", "name = ", "Invalid value"),
    ],
    ids=lambda value: value[:24],
)
def test_one_bad_file_fails_the_load_and_names_file_and_cause(tmp_path, name, text, said):
    (tmp_path / "0-good.ron").write_text(RON, encoding="utf-8")
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=f"{name}: .*{said}"):
        ec.load_cases(tmp_path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_refused_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.ron")
    with pytest.raises(ValueError, match="not a regular file"):
        ec.load_cases(tmp_path)


def test_no_cases_is_an_error(tmp_path):
    with pytest.raises(ValueError, match="no case files"):
        ec.load_cases(tmp_path)
    with pytest.raises(FileNotFoundError):
        ec.load_cases(tmp_path / "missing")


SCALARS = st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()


@given(st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8))
def test_ron_agrees_with_json_where_the_two_are_one_language(value):
    assert repr(ron.loads(json.dumps(value, ensure_ascii=False))) == repr(value)


@given(st.integers(0, len(RON)), st.integers(0, 9), st.text("()[]{}:,\"'\\/*#r0x_.", max_size=3))
def test_a_damaged_file_gives_cases_or_a_message(tmp_path_factory, at, cut, inserted):
    path = tmp_path_factory.getbasetemp() / "damaged.ron"
    path.write_text(RON[:at] + inserted + RON[at + cut :], encoding="utf-8")
    try:
        assert [type(case) for case in ec.load_cases(path)] == [ec.Case]
    except ValueError as error:
        assert str(error).startswith(f"{path}: ")
