"""What a reader waits for in an open tab, beside `inspect view`, and what the server costs meanwhile."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Page

from benchmarks import browser, records
from benchmarks.processes import Command, Watched, dashboard, run, serving
from benchmarks.table import Row
from benchmarks.workloads import Bench, added

# Inspect's viewer asks for news every 5 s and lists its directory every 50 s. Writes are spread over those
# periods, and over our own, so that neither side always meets its best or its worst moment.
_PAUSES_S = (0.55, 1.51, 2.47, 3.43, 4.39)
_RELIST_S = 50


class Viewer(NamedTuple):
    """Conditions on a page, in JavaScript."""

    all_scored: str
    """Given the number of runs."""
    shows: str
    """Given a model: its row is there, with a score."""


OURS = Viewer(
    # The table's measured and unmeasured trials add up to all of them.
    rf"""(runs) => [...document.querySelectorAll('td.ec-arm ~ td')]
        .flatMap((cell) => [...cell.childNodes].map((part) => part.textContent.replaceAll(',', '').trim()))
        .map((text) => text.match(/^\d+\/(\d+)$/) ?? text.match(/^(\d+) unmeasured$/))
        .reduce((sum, found) => sum + Number(found?.[1] ?? 0), 0) == runs * {records.CASES}""",
    "(model) => [...document.querySelectorAll('td.ec-arm')].some((cell) => cell.textContent.includes(model))",
)
INSPECT = Viewer(
    # The footer also says that it is syncing, until the oldest log has its score.
    """(runs) => document.querySelector('[data-col-id=score]')?.textContent.match(/\\d/)
        && document.querySelector('[class*=_footer_]')?.textContent == `${runs.toLocaleString()} items`""",
    """(model) => document.querySelector(`[data-col-id=model][title$="${model}"] ~ [data-col-id=score]`)
        ?.textContent.match(/\\d/)""",
)


class Tab(NamedTuple):
    viewer: Viewer
    page: Page
    server: Watched
    start_s: float

    def idle_percent(self, bench: Bench) -> float:
        return 100 * self.server.core_share(3 if bench.quick else 20)

    def paints(self, model: str, since: float) -> float:
        browser.painted(self.page, self.viewer.shows, model)
        return time.perf_counter() - since


@contextmanager
def _opened(viewer: Viewer, command: Command, home: Path, runs: int) -> Iterator[Tab]:
    """A new browser and a new server, neither with anything cached. The clock starts with the server."""
    with browser.tab() as page, serving(command, home) as (server, host):
        page.goto(f"http://{host}", wait_until="commit")
        browser.painted(page, viewer.all_scored, runs)
        start_s = time.perf_counter() - server.began
        server.settle()
        yield Tab(viewer, page, server, start_s)


def _updates(
    tab: Tab, folder: Path, files: list[tuple[str, bytes]], stack: ExitStack, signal: Path | None = None
) -> Iterator[float]:
    for number, pause in enumerate(_PAUSES_S):
        time.sleep(pause)
        stack.enter_context(added(folder, *files[number]))
        if signal:
            signal.touch()
        yield tab.paints(f"new-{number:03}", time.perf_counter())


def beside_inspect(bench: Bench) -> Iterator[Row]:
    logs = bench.size(1_000)
    folder, files = bench.inspect_logs(logs), bench.later_logs()
    view: Command = [
        bench.inspect_python,
        "-m",
        "inspect_ai._cli.main",
        "view",
        "start",
        "--host",
        "127.0.0.1",
        "--log-dir",
        folder,
    ]
    # A finished `inspect eval` tells the viewer by writing this file.
    ask = "from inspect_ai._view.notify import view_last_eval_file as file; print(file(), end='')"
    ours: defaultdict[str, list[float]] = defaultdict(list)
    theirs: defaultdict[str, list[float]] = defaultdict(list)
    for repeat in range(bench.repeats):
        for viewer, command, taken in ((OURS, dashboard(folder), ours), (INSPECT, view, theirs)):
            home = bench.fresh()
            signal = (
                Path(run([bench.inspect_python, "-c", ask], home).output.decode())
                if viewer is INSPECT
                else None
            )
            with ExitStack() as stack, _opened(viewer, command, home, logs) as tab:
                taken["start"].append(tab.start_s)
                taken["idle"].append(tab.idle_percent(bench))
                taken["written"] += _updates(tab, folder, files, stack, signal)
                if signal:
                    time.sleep(_RELIST_S * repeat / bench.repeats)
                    stack.enter_context(added(folder, *files[-1]))
                    taken["copied"].append(tab.paints(f"new-{len(files) - 1:03}", time.perf_counter()))
    label, peer = f"{logs:,} Inspect logs", "`inspect view`"
    yield Row(f"Start to all scored on screen, {label}", "s", ours["start"], theirs["start"], peer, faster=8)
    for kind, how in {"written": "told by `inspect eval`", "copied": "copied in"}.items():
        yield Row(
            f"File written to painted, {label}",
            "s",
            ours["written"],
            theirs[kind],
            f"{peer}, {how}",
            faster=4,
        )
    yield Row(
        f"Idle server with a tab open, {label}", "% of a core", ours["idle"], theirs["idle"], peer, most=3
    )


def on_records(bench: Bench, full: int) -> Iterator[Row]:
    runs = bench.size(full)
    folder, start, idle, written = bench.year(runs), [], [], list[float]()
    files = [records.later(number, f"new-{number:03}") for number in range(len(_PAUSES_S))]
    for _ in range(bench.repeats):
        with ExitStack() as stack, _opened(OURS, dashboard(folder), bench.fresh(), runs) as tab:
            start.append(tab.start_s)
            idle.append(tab.idle_percent(bench))
            written += _updates(tab, folder, files, stack)
    yield Row(f"Start to all scored on screen, {runs:,} records", "s", start)
    yield Row(f"File written to painted, {runs:,} records", "s", written, most=1)
    yield Row(f"Idle server with a tab open, {runs:,} records", "% of a core", idle, most=3)
