"""The commands, beside the script and beside Inspect's `samples_df`."""

import json
import math
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import browser, records
from benchmarks.processes import EVALCORE, Command, Usage, run
from benchmarks.table import Row
from benchmarks.workloads import PEERS, Bench, added

SCRIPT = (sys.executable, PEERS / "script.py")
SUMMARY = (*EVALCORE, "summary")


def seconds(usages: Sequence[Usage]) -> list[float]:
    return [usage.seconds for usage in usages]


def peaks(usages: Sequence[Usage]) -> list[float]:
    return [usage.peak_mb for usage in usages]


def agree(folder: Path, home: Path, theirs: Usage) -> None:
    """Raise unless `summary --json` gives every figure that the baseline printed, for the same arms."""
    printed = run([*SUMMARY, folder, "--json"], home).output
    ours, expected = (
        {arm.pop("arm"): arm for arm in json.loads(o)["arms"]} for o in (printed, theirs.output)
    )
    if ours.keys() != expected.keys():
        raise RuntimeError(f"the two sides found other arms: {sorted(ours.keys() ^ expected.keys())}")
    for arm, figures in expected.items():
        for name, figure in figures.items():
            if not math.isclose(ours[arm][name], figure, rel_tol=1e-6):
                raise RuntimeError(f"{name} of {arm} is {ours[arm][name]}, but {figure} in the baseline")


def _first_and_again(
    bench: Bench, folder: Path, baseline: Command, extra: tuple[str, bytes]
) -> Iterator[tuple[list[Usage], list[Usage]]]:
    """Ours and theirs without an index; then ours and theirs with one more file."""
    taken: defaultdict[str, list[Usage]] = defaultdict(list)

    def both(stage: str, home: Path) -> None:
        taken[f"their {stage}"].append(run([*baseline, folder], home))
        taken[stage].append(run([*SUMMARY, folder], home))
        agree(folder, home, taken[f"their {stage}"][-1])

    for _ in range(bench.repeats):
        both("first", home := bench.fresh())
        with added(folder, *extra):
            both("again", home)
    return ((taken[stage], taken[f"their {stage}"]) for stage in ("first", "again"))


def summary(bench: Bench, full: int) -> Iterator[Row]:
    runs = bench.size(full)
    stages = _first_and_again(bench, bench.year(runs), SCRIPT, records.later(0))
    targets = {"first time": {2_000: 1.25}, "one file added": {2_000: 0.6, 20_000: 0.15}}
    for (stage, ratios), (ours, theirs) in zip(targets.items(), stages, strict=True):
        work = f"`summary`, {runs:,} records, {stage}"
        yield Row(work, "s", seconds(ours), seconds(theirs), "script", most_ratio=ratios.get(full))
        yield Row(f"{work}: memory", "MB", peaks(ours), peaks(theirs), "script")


def inspect_summary(bench: Bench) -> Iterator[Row]:
    logs = bench.size(1_000)
    extra = bench.later_logs()[0]
    baseline = (bench.inspect_python, PEERS / "inspect_summary.py")
    stages = _first_and_again(bench, bench.inspect_logs(logs), baseline, extra)
    for (stage, faster), (ours, theirs) in zip(
        {"first time": 2, "one log added": 12}.items(), stages, strict=True
    ):
        work = f"`summary`, {logs:,} Inspect logs, {stage}"
        yield Row(work, "s", seconds(ours), seconds(theirs), "`samples_df`", faster=faster)
        yield Row(f"{work}: memory", "MB", peaks(ours), peaks(theirs), "`samples_df`", most_ratio=0.5)


def report(bench: Bench) -> Iterator[Row]:
    runs = bench.size(2_000)
    folder, ours, theirs, opening = bench.year(runs), [], [], []
    for _ in range(bench.repeats):
        home = bench.fresh()
        command = (*EVALCORE, "report", folder, "-o", output := home / "report.html")
        run(command, home)
        with added(folder, *records.later(0)):
            theirs.append(run([*SCRIPT, folder], home))
            ours.append(run(command, home))
        with browser.tab() as page:
            began = time.perf_counter()
            page.goto(output.as_uri())
            browser.painted(page, "() => document.querySelector('.ec-chart .main-svg')")
            opening.append(time.perf_counter() - began)
    work = f"`report` after one more run, {runs:,} records"
    yield Row(work, "s", seconds(ours), seconds(theirs), "script", most_ratio=1)
    yield Row(f"{work}: memory", "MB", peaks(ours), peaks(theirs), "script", most=400)
    yield Row(f"{work}: size", "MB", [output.stat().st_size / 1e6])
    yield Row(f"{work}: opened, first chart drawn", "s", opening, most=3)


def help_(bench: Bench) -> Iterator[Row]:
    home, commands = bench.fresh(), [(*EVALCORE, "--help"), (sys.executable, "-c", "pass")]
    pairs = [[run(command, home).seconds for command in commands] for _ in range(5 * bench.repeats)]
    ours, theirs = zip(*pairs, strict=True)
    yield Row("`evalcore --help`", "s", ours, theirs, "empty Python", most=0.2)
