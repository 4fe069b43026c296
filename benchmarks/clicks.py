"""The server's time for a click on each screen, and its memory."""

import random
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import date, timedelta
from pathlib import Path
from statistics import median

from benchmarks import records
from benchmarks.session import Session, count, session
from benchmarks.table import Row
from benchmarks.workloads import Bench, added, note

MOST_MS = {2_000: 100, 20_000: 250}
MOST_MB = {2_000: 400, 20_000: 1_000}
_CLICKS_AN_UPDATE = 10


def addresses(tab: Session, rng: random.Random) -> dict[str, list[str]]:
    """For each screen, the address it opens with, then other selections. Ids come from the screens' links."""
    grid = tab.visit("tasks")
    a, b, c, d = rng.sample(tab.visit("overview").linked("history?of="), 4)
    trials, tasks = (rng.sample(grid.linked(prefix), 3) for prefix in ("trial?id=", "trial?task="))
    runs = rng.sample(tab.visit("runs").linked("?run="), 2)
    screens = {
        "Overview": ["overview", "overview?runs=latest", f"overview?weights={rng.randrange(1, 99)},30,20"],
        "Compare": [
            "compare",
            f"compare?baseline={a}&candidate={b}",
            f"compare?baseline={a}&candidate={b}&metric=composite",
            f"compare?baseline={a}&candidate={b}&candidate_runs=latest",
            f"compare?baseline={b}&candidate={c}&candidate={d}",
        ],
        "Tasks": [
            "tasks",
            f"tasks?baseline={c}&candidate={a}",
            f"tasks?baseline={c}&candidate={a}&page_grid=2",
            f"tasks?baseline={c}&candidate={a}&others=1",
        ],
        "Latency": ["latency", "latency?measure=wall_ms", "latency?measure=time_to_first_token_ms"],
        "History": ["history", f"history?of={d}", f"history?of={d}&measure=wall_ms"],
        "Runs": ["runs", f"runs?search=sim-0{rng.randrange(10)}", "runs?page_runs=2", "runs?sort_runs=arm"],
        "Health": ["health"],
    }
    for listed in screens.values():
        since = date(2025, 1, 1) - timedelta(days=10) + timedelta(days=rng.randrange(100))
        narrowed = "&".join(f"arm={arm}" for arm in rng.sample([a, b, c, d], 3))
        listed += [f"{listed[0]}?since={since}", f"{listed[0]}?{narrowed}"]
    return screens | {
        "One run": [f"runs?run={run}" for run in runs],
        "One task": [f"trial?task={task}" for task in tasks],
        "Trial": [
            f"trial?id={trials[0]}",
            f"trial?id={trials[1]}",
            f"trial?id={trials[1]}&beside={trials[2]}",
        ],
    }


def screens(
    bench: Bench, folder: Path, label: str, most_ms: int | None = None, most_mb: int | None = None
) -> Iterator[Row]:
    """Answers are kept for each snapshot, so every click that is timed asks for something new."""
    home, files, peaks = bench.fresh(), count(folder), []
    with session(folder, home) as tab:
        plan = addresses(tab, random.Random(0))
        unindexed = tab.server.peak_mb
    taken: defaultdict[tuple[str, str], defaultdict[str, list[float]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for _ in range(bench.repeats):
        with session(folder, home) as tab, ExitStack() as additions:
            for kind, chosen in {
                "first visit": slice(1),
                "slowest change of selection": slice(1, None),
            }.items():
                for screen, listed in plan.items():
                    for address in listed[chosen]:
                        taken[screen, kind][address].append(tab.visit(address).ms)
            for number, (screen, (address, *_)) in enumerate(plan.items(), 1):
                additions.enter_context(added(folder, *records.later(number)))
                tab.wait_for(files + number)
                tab.server.settle()
                taken[screen, "first visit after a new run"][address].append(tab.visit(address).ms)
            peaks.append(tab.server.peak_mb)
    slowest = {}
    for screen, kind in sorted(taken, key=lambda key: list(plan).index(key[0])):
        for address, times in taken[screen, kind].items():
            note(f"{median(times):8.0f} ms  {address}  ({kind.removeprefix('slowest ')})")
        slowest[f"{screen}, {kind}"] = max(taken[screen, kind].values(), key=median)
    yield from (Row(f"Click, {label}: {what}", "ms", times, most=most_ms) for what, times in slowest.items())
    worst = max(slowest, key=lambda what: median(slowest[what]))
    yield Row(f"**Worst click, {label}** ({worst})", "ms", slowest[worst], most=most_ms)
    yield Row(f"Server memory, {label}: peak of a start without an index", "MB", [unindexed], most=most_mb)
    yield Row(f"Server memory, {label}: peak over those clicks", "MB", peaks, most=most_mb)


def clicks(bench: Bench, full: int) -> Iterator[Row]:
    runs = bench.size(full)
    return screens(bench, bench.year(runs), f"{runs:,} records", MOST_MS[full], MOST_MB[full])


def memory(bench: Bench, full: int) -> Iterator[Row]:
    """One long session. A run comes and goes in turn, so that the results themselves do not grow."""
    runs, steps, rng = bench.size(full), bench.size(2_000), random.Random(0)
    folder, held = bench.year(runs), []
    with session(folder, bench.fresh()) as tab, ExitStack() as addition:
        pool = [address for _ in range(10) for listed in addresses(tab, rng).values() for address in listed]
        for step in range(steps):
            update, since_update = divmod(step, _CLICKS_AN_UPDATE)
            if not since_update:
                addition.close()
                if update % 2:
                    addition.enter_context(added(folder, *records.later(update)))
                tab.wait_for(runs + update % 2)
            tab.visit(rng.choice(pool))
            held.append(tab.server.memory_mb())
        peak = tab.server.peak_mb
    tenth = steps // 10
    note("MB by tenth: " + ", ".join(f"{median(held[i * tenth : (i + 1) * tenth]):.0f}" for i in range(10)))
    work = f"Server memory, {runs:,} records, {steps:,} clicks and {steps // _CLICKS_AN_UPDATE} updates"
    yield Row(f"{work}: peak", "MB", [peak], most=MOST_MB[full])
    # The first tenth fills the caches.
    yield Row(
        f"{work}: last tenth", "MB", held[-tenth:], held[tenth : 2 * tenth], "second tenth", most_ratio=1.1
    )
