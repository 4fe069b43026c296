import pytest
from playwright.sync_api import expect

from builders import outcome, outcomes, record, repeats, results_of, write_all
from evalcore import load, locations
from evalcore.report import build_report, write_report
from evalcore.views.paths import shareable
from pages import Page


def test_the_sample_report_has_every_part():
    text = Page(build_report(load(locations.SAMPLE))).text

    parts = [
        "empty column",
        "Verdicts against sim-heron-70b",
        "Time to first token by arm",
        "Tasks, hardest first",
    ]
    parts += ["History of sim-nightly", "All runs", "You are a support agent", "look the order up first"]
    assert [part for part in parts if part not in text] == []


def test_transcripts_can_be_left_out_and_it_says_so(tmp_path):
    said = outcome(
        "t", final_text="a private reply", transcript=[{"role": "user", "content": "a private question"}]
    )
    results = load(write_all(tmp_path, [record("a", [said])]))

    whole, bare = (build_report(results, transcripts=choice) for choice in (True, False))

    assert "a private reply" in whole and "a private question" in whole
    assert "a private " not in bare and "transcripts of 1 run, as asked" in bare


def test_it_lists_unreadable_files_and_holds_no_absolute_path(tmp_path):
    failed = outcome("t", False, error='File "/home/kim/agent/run.py", line 3')
    write_all(tmp_path, [record("/home/kim/models/m.gguf", [failed], cases_dir="C:\\Users\\kim\\cases")])
    (tmp_path / "torn.json").write_text('{"a":')

    report = build_report(load(tmp_path))

    assert "torn.json" in report and "m.gguf" in report and "run.py" in report
    assert not any(leak in report for leak in (str(tmp_path), "/kim", "\\kim"))


@pytest.mark.parametrize(
    "path",
    [
        "/srv/kim/m",
        "PATH=/usr/bin:/home/kim/m",
        "cc -I/home/kim/m",
        "at\\n/home/kim/m",
        "/Users/Kim Lee/m",
        "file:///home/kim/m",
        "D:/kim/m",
        "C:\\\\kim\\\\m",
        "\\\\host\\kim\\m",
    ],
)
def test_a_path_keeps_only_its_last_part(path):
    assert "kim" not in shareable(path).lower() and shareable(path).endswith("/m")


@pytest.mark.parametrize(
    "text", ["a/b/c", "https://host/a/b", "POST /v1/chat/completions", "1/2/2026", "</td></tr>", "3 / 4"]
)
def test_other_slashes_stay(text):
    assert shareable(text) == text


def test_it_stays_under_12_mb_and_says_what_it_left_out(tmp_path):
    talk = [{"role": "user", "content": "<&>" * 1300}] * 30
    documents = [
        record(f"m{i}", outcomes("PF" * 5, transcript=talk), prompt="é<" * 20_000) for i in range(120)
    ]

    report = build_report(load(write_all(tmp_path, documents)))

    assert len(report.encode()) < 12_000_000
    left_out = Page(report).text.rpartition("What this report leaves out")[2]
    assert "108 of 120 arms" in left_out and "for lack of room" in left_out


@pytest.mark.parametrize("folder", ["conformance", "corpus"])
def test_the_reference_files_make_a_report(shared, folder):
    results = load(shared / folder)

    report = build_report(results)

    text = Page(report).text
    assert len(report.encode()) < 12_000_000 and str(shared) not in report
    assert all(" ".join(shareable(arm).split()) in text for arm in results.arms.index)


def test_in_a_browser_it_filters_sorts_and_switches_view(browser, tmp_path):
    documents = [*repeats("steady", "PPPF", "PPPF"), *repeats("fading", "PPPP", "FFFF", ms=50)]
    write_report(load(write_all(tmp_path / "results", documents)), tmp_path / "report.html")
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    arms = page.locator("[data-view]:visible td.ec-arm:visible")

    expect(arms).to_have_text(["steady", "fading"])
    expect(page.locator("[data-view]:visible .point")).to_have_count(2)
    page.locator("[data-view]:visible th", has_text="Tokens per second").click()
    expect(arms).to_have_text(["fading", "steady"])
    for view, rates in (("latest", ["75.0%", "0%"]), ("best", ["100%", "75.0%"])):
        page.select_option("#view", view)
        expect(page.locator("[data-view]:visible td:nth-child(3)")).to_contain_text(rates)
    page.fill("#filter", "STEAD")
    expect(arms).to_have_text(["steady"])


def test_results_that_were_never_saved_keep_their_transcripts():
    assert "said in memory" in build_report(
        results_of(record("a", [outcome("t", final_text="said in memory")]))
    )
