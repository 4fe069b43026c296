import json
import re

import plotly.graph_objects as go
import pytest

import format_samples
from builders import outcome, outcomes, record, repeats, write_all
from evalcore import locations
from evalcore.analysis.trials import trial_id
from pages import SCREENS, crawl, visit, watch


def check_charts(pages):
    for page in pages.values():
        for spec in page.charts:
            figure = json.loads(spec)
            figure["layout"].pop("template", None)
            assert go.Figure(figure).data


def test_the_sample_works_on_every_screen():
    watch(locations.SAMPLE)

    pages = crawl()

    check_charts(pages)
    assert "are simulated" in pages["overview"].text
    assert "Shift beyond noise: passed" in pages["history"].text
    assert "but mean" in pages["latency"].text


def test_every_format_works_on_every_screen(tmp_path):
    for name, content in format_samples.samples().items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)

    every_suite_and_run(watch(tmp_path))


@pytest.mark.parametrize("folder", ["conformance", "corpus"])
def test_the_reference_files_work_on_every_screen(shared, folder):
    every_suite_and_run(watch(shared / folder))


def every_suite_and_run(results):
    check_charts({screen: visit(screen) for screen in SCREENS})
    for suite in results.runs.drop_duplicates(["format", "scores_only", "unfinished"]).itertuples():
        addresses = [f"{screen}?suite={suite.suite_id}" for screen in SCREENS[:5]]
        trials = results.select(runs=[suite.run]).trials
        addresses += [f"runs?run={suite.run}", *(f"trial?id={trial_id(t)}" for _, t in trials[:1].iterrows())]
        pages = {address: visit(address) for address in addresses}
        check_charts(pages)
        assert not any("could not be read:" in page.text for page in pages.values())


@pytest.mark.parametrize(
    "documents",
    [
        [record("alone", "P")],
        [record("dead", "UU")],
        [record("nothing", [])],
        [record("a", "PF"), record("nothing", [])],
        [record("a", "PP  "), record("b", "  FF")],
        [record("instant", outcomes("PF", ms=0, tokens=0)), record("also", outcomes("FF", ms=0))],
        [*repeats("a", "UU", "UU"), *repeats("b", "PU", "UF")],
    ],
)
def test_thin_results_work_on_every_screen(tmp_path, documents):
    watch(write_all(tmp_path, documents))

    check_charts(crawl(per_screen=1))


def test_an_empty_or_missing_directory_says_what_it_waits_for(tmp_path):
    watch(tmp_path / "later")

    assert all("which does not exist yet" in visit(screen).text for screen in SCREENS[:-1])


@pytest.mark.parametrize(
    "address",
    [
        "overview?suite=x&arm=y&since=never&until=9999-12-31&weights=nan,1,1&runs=z&page_suites=99",
        "overview?since=0001-01-01&weights=0,0,0&sort_runs=-nothing",
        "compare?baseline=gone&candidate=gone",
        "compare?baseline_runs=a..b&candidate_runs=gone&margin=inf&metric=luck",
        "compare?baseline_runs=2001-01-01..2001-01-02&candidate=none",
        "tasks?baseline_runs=2001-01-01..&candidate_runs=..2001-01-01&show=x&order=y&page_grid=-1&search=(",
        "history?of=gone",
        "runs?run=../../etc/passwd",
        "runs?search=[&page_runs=999999999999",
        "trial?id=../x&beside=1-99999999999999999999-2",
        "trial?task=none",
        "trial",
    ],
)
def test_no_address_breaks_a_screen(address):
    watch(locations.SAMPLE)

    assert visit(address).text


def test_the_sidebar_narrows_by_suite_arm_and_date(tmp_path):
    documents = [
        *repeats("a", "PP", day=1),
        *repeats("a", "FF", day=2),
        record("b", "PF"),
        record("c", "PPP"),
    ]
    arms = watch(write_all(tmp_path, documents)).arms

    def shown(query):
        return sorted(row[1] for row in visit(f"runs?{query}").rows if row)

    assert shown(f"suite={arms.at['a', 'suite_id']}") == ["a", "a", "b"]
    assert shown(f"arm={arms.at['b', 'arm_id']}&arm={arms.at['c', 'arm_id']}") == ["b", "c"]
    assert shown("since=2026-03-02") == shown("search=03-02+CASES") == ["a"]
    assert visit("overview?runs=latest").row("a")[2].startswith("0%")


def test_the_grid_shows_what_fits_and_filters_by_kind(tmp_path):
    documents = [*repeats("a", *["P" * 100] * 200), *repeats("b", *["F" + "P" * 99] * 200)]
    arms = watch(write_all(tmp_path, documents)).arms["arm_id"]
    address = f"tasks?baseline={arms['a']}&candidate={arms['b']}"

    everything, regressed = visit(address), visit(f"{address}&show=regressed")

    assert "last 20 of 200 repeats" in everything.text
    assert len([link for link in everything.links if link.startswith("trial?id")]) <= 30 * 41
    assert [row[0] for row in regressed.rows if row and re.fullmatch(r"t\d+", row[0])] == ["t0"]


def test_the_grid_does_not_pass_off_a_seed_run_again_as_another(tmp_path):
    runs = [record("a", outcomes("PF", seed=1 + day % 2), f"2026-03-0{day} 12:00:00") for day in range(1, 6)]
    watch(write_all(tmp_path, runs))

    assert "5 tries of 2 seeds" in visit("tasks").text


def test_runs_with_scores_only_show_what_they_report_unless_they_measured_nothing(tmp_path):
    alive = format_samples.gglib_scores(0.35, runs=4, total_wall_ms=8000)
    dead = format_samples.gglib_scores(0.72, runs=6, unmeasured_runs=6)
    watch(write_all(tmp_path, [format_samples.gglib_report(control=dead, raw_replicate=alive)]))

    page = visit("runs")

    (replicate,) = (row for row in page.rows if "A/A" in "".join(row))
    assert (*replicate[3:6], replicate[-1]) == ("35.0%", "4", "0", "8.00 s")
    assert page.row("wren / control measured nothing")[3:6] == ["–", "6", "6"]


def test_a_long_transcript_is_paged_and_opens_where_the_calls_part(tmp_path):
    def transcript(odd_one):
        for i in range(3500):
            call = {
                "id": "c",
                "function": {"name": "step", "arguments": json.dumps({"n": i + (i == odd_one)})},
            }
            yield from (
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "c", "content": f"got {i}"},
            )

    documents = [
        record(arm, [outcome("t", transcript=list(transcript(at)))]) for arm, at in (("a", None), ("b", 2000))
    ]
    left, right = (trial_id(trial) for _, trial in watch(write_all(tmp_path, documents)).trials.iterrows())

    text = visit(f"trial?id={left}&beside={right}").text

    assert "part after 2,000 identical calls" in text
    assert 'Tool calls part here assistant 2001 step({"n": 2001}) got 2000' in text
    assert "got 0 " not in text


@pytest.mark.parametrize("name", ["timeouts.json", "timeouts_gen4.json"])
def test_timeouts_cost_time_but_are_not_slowness(conformance, name):
    watch(conformance / "gglib" / name)

    row, compare = visit("overview").row("scripted-4b / gglib"), visit("compare").text

    assert {"56/58 5 unmeasured", "553 s 9.53 s a trial", "3,553 s"} <= set(row)
    assert all(
        words in compare
        for words in ("Verdict withheld", "1.15× faster", "1.14×", "the control did not move")
    )
    assert not re.search(r"0\.(19|2)\d*×", compare)


def test_a_two_humped_first_call_names_its_slow_trials(conformance):
    watch(conformance / "gglib" / "bimodal_first_call.json")

    text = visit("latency").text

    assert "median 1.03 s, but mean 94 s" in text
    assert len(re.findall(r"long_context_\w+ \(seed \d+\) 950 s", text)) == 5


@pytest.mark.parametrize(
    "name", ["gglib/empty_column.json", "eval-core/org-Beta-13b-Q4_20260904-081500.json"]
)
def test_an_empty_column_has_no_score_on_any_screen(conformance, name):
    runs = watch(conformance / name).runs["run"]

    pages = crawl() | {run: visit(f"runs?run={run}") for run in runs}

    assert "1 empty column" in pages["overview"].text
    # The healthy arm's pass^5 happens to be 2 of 9 as well.
    texts = [page.text.partition("Reliability over repeats")[0] for page in pages.values()]
    assert not any(re.search(r"0\.222|22\.2%", text) for text in texts)


def test_the_whole_conformance_folder(conformance):
    results = watch(conformance)
    odd = results.select(arms=["模型 <i>δ</i> & co"]).trials.iloc[1]

    health, trial = visit("health"), visit(f"trial?id={trial_id(odd)}")

    assert health.row("gglib/expected.json") and health.row("eval-core/expected.json")
    assert "</script><img src=x alt=y> **md** [l](x)" in trial.text
    assert "custom_weights_unseeded.json" in visit("overview").text
    assert (
        "custom_weights"
        not in visit(
            f"overview?weights=0.7,0.1,0.6&suite={results.arms.at['modèle 模型 <b>x</b> / raw', 'suite_id']}"
        ).text
    )


def test_results_without_a_first_token_say_so(tmp_path):
    watch(write_all(tmp_path, [record("a", "PF")]))

    assert "Wall time per trial is shown instead" in visit("latency").text


def test_all_eight_llmperf_providers_share_one_chart(corpus):
    watch(corpus / "llmperf")

    page = visit("latency")

    assert len([trace for trace in json.loads(page.charts[0])["data"] if "name" in trace]) == 8
    assert page.row("lepton_70b")[1:3] == ["20", "925 ms"]
