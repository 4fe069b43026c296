import csv
import io
import json
import re
import shutil

from playwright.sync_api import expect

from builders import outcome, outcomes, record, repeats, write, write_all
from evalcore import load, locations, score_arms
from pages import SCREENS
from server import serving


def go_to(page, screen):
    page.get_by_test_id("stSidebar").get_by_role("link", name=screen).click()
    expect(page.locator("h1")).to_have_text(screen)


def main(page):
    return page.get_by_test_id("stMain")


def test_every_screen_opens_and_a_dropped_file_appears(browser, tmp_path):
    results = shutil.copytree(locations.SAMPLE, tmp_path / "results")
    with serving(cwd=tmp_path) as server:
        page = browser.new_page()
        page.goto(server.url)
        ends = [
            "Compare the top two",
            "What differs",
            "Reliability",
            "Slowest trials",
            "What changed",
            "File",
            "retries",
        ]
        for screen, end in zip(SCREENS, ends, strict=True):
            go_to(page, screen.title())
            expect(main(page)).to_contain_text(end)
            expect(page.get_by_test_id("stException")).to_have_count(0)

        go_to(page, "Runs")
        page.get_by_placeholder("Search by").fill("newcomer")
        page.keyboard.press("Enter")
        expect(main(page)).to_contain_text("Nothing matches")
        page.evaluate("window.sameDocument = true")
        dropped = write(results / "deep" / "er" / "x.json", record("newcomer", "PPF"))

        expect(page.locator("tbody tr")).to_have_text([re.compile("newcomer.*2/3")])
        assert page.evaluate("window.sameDocument") and page.url.endswith("search=newcomer")
        page.locator("tbody a").click()
        page.get_by_role("link", name="All runs").click()
        expect(page.get_by_placeholder("Search by")).to_have_value("newcomer")

        page.get_by_text("Live updates", exact=True).click()
        other = browser.new_page()
        other.goto(page.url)
        dropped.unlink()
        expect(main(other)).to_contain_text("Nothing matches")
        page.get_by_role("link", name="Trials", exact=True).click()
        expect(page.locator("th[aria-sort]")).to_have_text("Trials")
        expect(page.locator("tbody tr")).to_have_count(1)
        page.get_by_text("Live updates", exact=True).click()
        expect(main(page)).to_contain_text("Nothing matches")


def test_from_the_overview_to_two_transcripts_and_back_by_url(browser, tmp_path):
    results = shutil.copytree(locations.SAMPLE, tmp_path / "results")
    with serving(results, cwd=tmp_path) as server:
        page = browser.new_page()
        page.goto(server.url)
        page.get_by_role("link", name="See the verdict").click()
        expect(page.locator(".ec-notice.ec-bad")).to_contain_text("is worse than")
        verdict = page.url
        page.get_by_role("link", name="The regressed tasks in the grid").click()
        expect(page.locator("[aria-current=true]")).to_contain_text("regressed")
        page.get_by_role("link", name="side by side", exact=True).first.click()
        outcome = page.locator(".ec-card header strong")
        expect(outcome).to_have_text(["✓ Passed", "✕ Failed"])
        expect(page.locator(".ec-parting")).to_have_count(2)
        shown = page.locator(".ec-turn").all_inner_texts()

        # A run with another temperature renames the arm; its links must not care.
        nightly = json.loads(next(results.rglob("sim-nightly_*")).read_text())
        nightly["report"]["backend"] = "elsewhere"
        write(results / "later.json", nightly)
        fresh = browser.new_page()
        fresh.goto(page.url)

        expect(fresh.locator(".ec-card").first).to_contain_text("backend=simulated")
        expect(fresh.locator(".ec-turn")).to_have_count(len(shown))
        assert fresh.locator(".ec-turn").all_inner_texts() == shown
        fresh.goto(verdict)
        expect(fresh.locator(".ec-notice.ec-bad")).to_contain_text("is worse than")
        page.go_back()
        expect(page.locator("h1")).to_have_text("Tasks")
        go_to(page, "Compare")
        expect(page).to_have_url(re.compile("baseline="))
        page.go_back()
        expect(page.locator("[aria-current=true]")).to_contain_text("regressed")


def test_a_selection_survives_a_new_name_and_gives_way_to_the_sidebar(browser, tmp_path):
    documents = [
        *repeats("a", "PPF", "PPF"),
        *repeats("b", "PFF", "PFF"),
        record("x", "PF"),
        record("y", "PP"),
    ]
    results = write_all(tmp_path / "results", documents)
    with serving(results, cwd=tmp_path) as server:
        page = browser.new_page()
        page.goto(f"{server.url}/compare")
        verdict = page.locator(".ec-notice strong").first
        expect(verdict).to_contain_text("cannot tell a from b")
        expect(page).to_have_url(re.compile("candidate="))
        chosen = page.url

        for arm in "ab":
            write(results / f"{arm}.json", record(arm, "PPP", temperature=0.1))
        expect(verdict).to_contain_text("cannot tell a · temperature=0.7 from b · temperature=0.7")
        page.get_by_role("spinbutton", name="Margin").fill("99")
        page.keyboard.press("Enter")

        expect(verdict).to_contain_text("a · temperature=0.7 is equivalent to b · temperature=0.7")
        assert page.url == f"{chosen}&margin=99"
        go_to(page, "Tasks")
        expect(page.locator(".ec-grid th").nth(2)).to_contain_text("b · temperature=0.7")
        page.get_by_role("combobox", name="Suite").click()
        page.get_by_role("option", name="2 tasks").click()
        expect(page.locator(".ec-grid th").nth(2)).to_contain_text("xbaseline")


def test_filters_travel_charts_lead_to_trials_and_tables_download(browser, tmp_path):
    with serving(cwd=tmp_path) as server:
        page = browser.new_page()
        page.goto(server.url)
        page.get_by_role("combobox", name="Arms").click()
        page.get_by_role("option", name="sim-finch-8b", exact=True).click()
        page.keyboard.press("Escape")
        expect(page.locator("td.ec-arm")).to_have_text(["sim-finch-8b"])
        with page.expect_download() as table:
            page.get_by_role("button", name="CSV").click()
        with page.expect_download() as report:
            page.get_by_role("button", name="Download report").click()

        (row,) = csv.DictReader(io.StringIO(table.value.path().read_text("utf-8-sig")))
        assert (row["arm"], row["runs"]) == ("sim-finch-8b", "120")
        assert "1 arm, 5 runs" in report.value.path().read_text("utf-8")

        go_to(page, "Latency")
        expect(main(page)).not_to_contain_text("sim-heron")
        slowest = (
            page.locator(".js-plotly-plot").first.locator(".scatterlayer .trace").last.locator(".point").first
        )
        slowest.hover(force=True)
        expect(page.locator(".hovertext")).to_contain_text("seed")
        slowest.click(force=True)
        expect(page.locator(".ec-card")).to_contain_text("sim-finch-8b")
        assert "arm=" in page.url


def test_the_sidebar_switches_directory_and_an_address_cannot(browser, tmp_path):
    first, second = (
        write_all(tmp_path / name, [record(f"{name}-model", "PF")]) for name in ("first", "second")
    )
    with serving(first, cwd=tmp_path) as server:
        page = browser.new_page()
        page.goto(f"{server.url}/?directory={second}&path={second}")
        expect(page.locator("td.ec-arm")).to_have_text(["first-model"])

        page.get_by_text("Results directory").click()
        page.get_by_label("Switch all tabs to").fill(str(second))
        page.keyboard.press("Enter")

        expect(page.locator("td.ec-arm")).to_have_text(["second-model"])


def test_a_tab_asks_for_a_run_only_when_it_is_behind_and_until_it_is_not(browser, tmp_path):
    results = write_all(tmp_path / "results", [record("a", "PF")])
    sent, to_lose = [], []

    def relay(socket):
        server = socket.connect_to_server()
        socket.on_message(lambda message: to_lose.pop() if to_lose else pass_on(server, message))

    def pass_on(server, message):
        sent.append(message)
        server.send(message)

    with serving(results, cwd=tmp_path) as server:
        page = browser.new_page()
        page.route_web_socket("**/stream", relay)
        page.goto(server.url)
        expect(page.locator("td.ec-arm")).to_have_text(["a"])
        sent.clear()
        for _ in range(10):
            page.wait_for_event("requestfinished")
        assert sent == []

        to_lose.append(True)
        write(results / "b.json", record("b", "FF"))

        expect(page.locator("td.ec-arm")).to_have_text(["a", "b"])
        assert to_lose == []


def test_an_update_waits_for_an_open_menu_and_a_tab_outlives_its_server(browser, tmp_path):
    results = write_all(tmp_path / "results", [record("a", "PP")])
    with serving(results, cwd=tmp_path) as server:
        page, other = browser.new_page(), browser.new_page()
        page.goto(server.url)
        page.get_by_role("combobox", name="Arms").click()
        write(results / "b.json", record("b", "PF"))
        other.goto(server.url)
        expect(other.locator("td.ec-arm")).to_have_text(["a", "b"])
        for _ in range(10):
            other.wait_for_event("requestfinished", lambda request: "version" in request.url)
        expect(page.get_by_role("option")).to_have_text(["a"])
        page.keyboard.press("Escape")
        expect(page.locator("td.ec-arm")).to_have_text(["a", "b"])

    write(results / "c.json", record("c", "FF"))
    with serving(results, cwd=tmp_path, port=server.port):
        expect(page.locator("td.ec-arm")).to_have_text(["a", "b", "c"])


def test_an_update_waits_for_a_zoom_or_a_hidden_series_and_offers_itself(browser, tmp_path):
    results = write_all(tmp_path / "results", [record("a", [outcome(f"t{i}", ms=2**i) for i in range(9)])])
    with serving(results, cwd=tmp_path) as server:
        page = browser.new_page()
        page.goto(f"{server.url}/latency")
        chart = page.locator(".js-plotly-plot").first
        ticks, plot = chart.locator(".xtick"), chart.locator(".nsewdrag")
        expect(ticks.first).to_have_text("1 ms")
        plot.hover(position={"x": 400, "y": 100})
        page.mouse.down()
        page.mouse.move(1000, page.viewport_size["height"] / 2 + 100, steps=5)
        page.mouse.up()
        expect(ticks.first).not_to_have_text("1 ms")
        zoomed = ticks.all_text_contents()

        legend, offer = chart.locator(".legendtext"), page.get_by_role("button", name="Show newer results")

        write(results / "b.json", record("b", "P" * 9))
        expect(offer).to_be_visible()
        assert (ticks.all_text_contents(), legend.count()) == (zoomed, 1)
        chart.get_by_label("Reset axes").click()
        expect(legend).to_have_count(2)
        expect(offer).to_be_hidden()

        chart.locator(".legendtoggle").first.click()
        expect(chart.locator(".traces").first).to_have_css("opacity", "0.5")
        write(results / "c.json", record("c", "P" * 9))
        offer.click()
        expect(legend).to_have_count(3)


def test_every_screen_follows_when_left_alone_and_a_table_keeps_its_place(browser, tmp_path):
    results = shutil.copytree(locations.SAMPLE, tmp_path / "results")
    files = load(results).files
    with serving(results, cwd=tmp_path) as server:
        page = browser.new_page()
        for number, screen in enumerate(["compare", "latency", "history", ""], 1):
            page.goto(f"{server.url}/{screen}")
            expect(page.locator(".js-plotly-plot .xtick").first).to_be_visible()
            write(results / f"{number}.json", record(f"new-{number}", "PF"))
            expect(page.get_by_test_id("stSidebar")).to_contain_text(f"{files + number} files")

        page.set_viewport_size({"width": 900, "height": 800})
        table = page.locator(".ec-scroll").first
        table.evaluate("(table) => (table.scrollLeft = 120)")
        again = json.loads(next(results.rglob("sim-finch-8b*")).read_text()) | {"model": "late"}
        write(results / "late.json", again)
        expect(table).to_contain_text("late")
        expect(table).to_have_js_property("scrollLeft", 120)


def test_a_link_that_is_redrawn_under_the_pointer_is_still_followed(browser, tmp_path):
    with serving(cwd=tmp_path) as server:
        page = browser.new_page()
        page.goto(server.url)
        link = page.get_by_role("link", name="See the verdict")
        link.hover()
        page.mouse.down()
        link.evaluate("(link) => link.closest('.ec').replaceWith(link.closest('.ec').cloneNode(true))")
        page.mouse.up()

        expect(page.locator("h1")).to_have_text("Compare")


def test_ten_tabs_end_equal_to_a_fresh_load_after_5000_files(browser, tmp_path):
    results = write_all(tmp_path / "results", repeats("m0", "PF"))
    with serving(results, cwd=tmp_path) as server:
        tabs = [browser.new_page() for _ in range(10)]
        for tab in tabs:
            tab.goto(server.url)
            expect(tab.locator("td.ec-arm")).to_have_count(1)

        for i in range(5000):
            write(
                results / f"d{i % 7}" / f"{i}.json",
                record(f"m{i % 3}", outcomes("PF" if i % 5 else "PP", ms=i + 1)),
            )

        tallies = [f"{s.passed_runs:,}/{s.runs:,}" for s in score_arms(load(results)).itertuples()]
        for tab in tabs:
            expect(tab.locator("tbody td:nth-child(4)")).to_have_text(tallies, timeout=120_000)
