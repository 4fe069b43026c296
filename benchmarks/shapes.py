"""Every command and screen on results that are large in one direction."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import clicks, records
from benchmarks.commands import SCRIPT, agree, peaks, seconds
from benchmarks.processes import EVALCORE, Command, Usage, run
from benchmarks.table import Row
from benchmarks.workloads import Bench


def _one_file(trials: int) -> records.Files:
    """A record holds one model, so three small ones stand beside it, to be compared with."""
    small = list(records.year(4, cases=100))
    yield from small[1:]
    yield from records.year(1, cases=100, seeds=trials // 100)


SHAPES: dict[str, tuple[int, str, Callable[[int], records.Files]]] = {
    "trials": (100_000, "one file of {:,} trials", _one_file),
    "arms": (500, "{:,} arms", lambda arms: records.year(3 * arms, models=arms)),
    "tasks": (5_000, "{:,} tasks", lambda tasks: records.year(12, models=4, cases=tasks)),
}


def _commands(folder: Path, home: Path) -> dict[str, Command]:
    """The first makes the index that the others use."""
    return {
        "`summary`, first time": ["summary", folder],
        "`summary`, again": ["summary", folder],
        "`compare`": ["compare", folder, "--baseline", "sim-00", "--candidate", "sim-01"],
        "`report`": ["report", folder, "-o", home / "report.html"],
        "`export` as CSV": ["export", folder, "-o", home / "trials.csv"],
    }


def measure(bench: Bench, name: str) -> Iterator[Row]:
    full, wording, files = SHAPES[name]
    size = bench.size(full)
    folder, label, theirs = bench.workload(f"{name}-{size}", files(size)), wording.format(size), []
    taken: defaultdict[str, list[Usage]] = defaultdict(list)
    for _ in range(bench.repeats):
        theirs.append(run([*SCRIPT, folder], home := bench.fresh()))
        for work, arguments in _commands(folder, home).items():
            taken[work].append(run([*EVALCORE, *arguments], home))
        agree(folder, home, theirs[-1])
    for work, ours in taken.items():
        yield Row(f"{work}, {label}", "s", seconds(ours), seconds(theirs), "script")
        yield Row(f"{work}, {label}: memory", "MB", peaks(ours), peaks(theirs), "script")
    yield from clicks.screens(bench, folder, label)
