"""Whatever a file holds stays text in every output, and a key in its configuration reaches none."""

import csv
import io
import zipfile

import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from builders import lost, outcome, record, write_all
from evalcore import load
from evalcore.analysis.trials import trial_id
from evalcore.cli import main
from evalcore.report import write_report
from pages import SCREENS, Page, crawl, watch
from server import serving

LOUD = (
    '=1+1 <img src="/fetched" onerror="alert(1)"><a href="/fetched">x</a><b>bold</b></script>'
    "![](/fetched) :red[x] $a$ %{x} [red]x[/] ``` \x1b]0;title\x07\x1b[31m"
)
KEY = "sk-PLANTED0123456789abcdefghijklmnop"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    call = {"id": LOUD, "function": {"name": LOUD, "arguments": LOUD}}
    talk = [{"role": LOUD, "content": LOUD, "tool_calls": [call]}, {"role": "tool", "content": LOUD}, LOUD]

    def trial(task, passed, ms):
        texts = {"category": LOUD, "final_text": LOUD, "error": f"{LOUD} Bearer {KEY}", "instruction": LOUD}
        return outcome(f"{LOUD} {task}", passed, ms, predicates=[[LOUD, passed]], transcript=talk, **texts)

    documents = []
    for arm, day in ((1, 1), (1, 2), (2, 1), (2, 2)):
        trials = [
            trial(1, arm == 1, 10),
            trial(2, arm == 1, 10),
            trial(3, False, 90_000),
            lost(f"{LOUD} 4", error=LOUD),
        ]
        documents.append(
            record(LOUD, trials, f"2026-03-0{day} 12:00:00", cases_dir=LOUD, prompt=f"{LOUD} {arm}")
        )
        documents[-1]["report"]["backend"] = f"{LOUD} https://kim:{KEY}@host/v1?api_key={KEY}"
    documents.append(record(f"{LOUD} dead", [lost(f"{LOUD} 1", error=LOUD)], cases_dir=LOUD))
    result = {"task_id": "t", "category": LOUD, "passed": True, "tool_match_score": 1, "iterations": 1}
    result |= {"loop_detected": False, "stagnation_detected": False, "latency_ms": 5}
    candidate = {"source": {"kind": LOUD}, "task_results": [result], "composite_score": 1, "pruned": False}
    documents.append(
        {"results": [candidate | {"config": {LOUD: LOUD, "apiKey": "PLANTED", "auth": {"a": "PLANTED"}}}]}
    )
    folder = write_all(tmp_path_factory.mktemp("loud"), documents)
    (folder / "=![](x) &lt;b&gt;.json").write_text("{")
    return folder


def test_screens_hold_no_element_from_a_file_and_no_key(folder):
    watch(folder)

    for address, page in crawl().items():
        assert not page.tags & {"img", "script"} and "/fetched" not in page.links, address
        assert not any(
            bad in spec for spec in page.charts for bad in ("\\u003ca ", "<a ", "\\u003cb\\u003e", "<b>")
        )
        assert "PLANTED" not in page.text + "".join(page.charts)
        assert not any("fetched" in element.value for element in (*page.app.markdown, *page.app.caption))


@pytest.mark.parametrize("options", [[], ["--json"]])
@pytest.mark.parametrize("command", ["summary", "compare", "gate"])
def test_a_terminal_gets_no_escape_and_no_key(folder, command, options):
    sides = (
        []
        if command == "summary"
        else ["--baseline", folder / "000.json", "--candidate", folder / "002.json"]
    )

    output = CliRunner().invoke(main, list(map(str, [command, folder, *sides, *options])), color=True).output

    assert "[red]x[/]" in output
    assert not any(bad in output for bad in ("\x1b", "\x07", "PLANTED"))


def test_a_ci_summary_keeps_names_inside_its_code_block(folder, tmp_path):
    sides = ["--baseline", folder / "000.json", "--candidate", folder / "002.json"]

    CliRunner().invoke(main, list(map(str, ["gate", *sides, "--markdown", tmp_path / "ci.md"])))

    before, inside, after = (tmp_path / "ci.md").read_text("utf-8").split("````")
    assert "fetched" in inside and "fetched" not in before + after


def test_exports_hold_no_formula_and_no_key(folder, tmp_path):
    for name in ("t.csv", "t.jsonl", "t.parquet"):
        CliRunner().invoke(main, ["export", str(folder), "-o", str(tmp_path / name)])

    texts = [(tmp_path / name).read_text("utf-8") for name in ("t.csv", "t.jsonl")]
    assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(texts[0])) for cell in row)
    assert "PLANTED" not in "".join(texts) + pd.read_parquet(tmp_path / "t.parquet").to_csv()


def test_the_index_holds_no_key(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_CACHE", str(tmp_path))
    load(folder)

    with zipfile.ZipFile(next(tmp_path.iterdir())) as index:
        held = str(
            [pa.ipc.open_stream(index.read(name)).read_all().to_pylist() for name in ("parts", "trials")]
        )

    assert "fetched" in held and "PLANTED" not in held


def test_a_browser_shows_it_all_as_text_and_fetches_nothing(folder, browser, tmp_path):
    results, asked = load(folder), []
    write_report(results, tmp_path / "report.html")
    first, last = (trial_id(results.trials.iloc[i]) for i in (0, 8))
    addresses = [*SCREENS, f"runs?run={results.runs['run'].iloc[0]}", f"trial?id={first}&beside={last}"]
    page = browser.new_page()
    page.on("request", lambda request: asked.append(request.url))
    live_parts = page.locator(
        "img[src$=fetched], a[href$=fetched], .js-plotly-plot svg a, .js-plotly-plot tspan[style*=bold]"
    )

    with serving(folder, cwd=tmp_path) as server:
        for address in addresses:
            page.goto(f"{server.url}/{address.removeprefix('overview')}")
            expect(page.get_by_test_id("stMain")).to_contain_text("<b>bold</b></script>![](/fetched)")
            if address in ("overview", "compare", "latency", "history"):
                expect(page.locator(".js-plotly-plot svg").first).to_be_visible()
            expect(live_parts).to_have_count(0)
    page.goto((tmp_path / "report.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    for chart in page.locator(".ec-chart:visible").all():
        chart.scroll_into_view_if_needed()
        expect(chart.locator("svg").first).to_be_visible()

    expect(live_parts).to_have_count(0)
    assert not [url for url in asked if "fetched" in url]
    assert "PLANTED" not in Page((tmp_path / "report.html").read_text("utf-8")).text
