"""The one command. The table goes to standard output, and progress and single clicks to standard error."""

import sys
import time
import traceback
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import browser, clicks, commands, formats, live, shapes, table
from benchmarks.processes import run
from benchmarks.workloads import Bench, note

MEASUREMENTS: dict[str, Callable[[Bench], Iterator[table.Row]]] = {
    "help": commands.help_,
    **{f"summary-{runs}": partial(commands.summary, full=runs) for runs in (20, 2_000, 20_000)},
    "report": commands.report,
    "inspect-summary": commands.inspect_summary,
    **{f"clicks-{runs}": partial(clicks.clicks, full=runs) for runs in (2_000, 20_000)},
    "inspect-view": live.beside_inspect,
    **{f"live-{runs}": partial(live.on_records, full=runs) for runs in (2_000, 20_000)},
    **{f"shape-{name}": partial(shapes.measure, name=name) for name in shapes.SHAPES},
    **{f"scaling-{name}": partial(formats.scaling, name=name) for name in formats.FORMATS},
    **{f"memory-{runs}": partial(clicks.memory, full=runs) for runs in (2_000, 20_000)},
}


def main() -> int:
    parser = ArgumentParser(
        "python -m benchmarks",
        description="Measure evalcore beside its peers. Exits with 1 if a measurement could not be made.",
        epilog=f"Measurements: {', '.join(MEASUREMENTS)}.",
    )
    add = parser.add_argument
    add("--only", nargs="+", metavar="NAME", help="measurements, or their first word for all of a kind")
    add(
        "--work",
        type=Path,
        metavar="DIR",
        help="keep the workloads (5 GB) here, for one run at a time to reuse",
    )
    add("--repeats", type=int, default=3, metavar="N", help="take medians over this many (default: 3)")
    add("--quick", action="store_true", help="small sizes, to see that everything works")
    add(
        "--inspect-python", default=sys.executable, metavar="PATH", help="a Python with inspect-ai and pandas"
    )
    options = parser.parse_args()
    called = {name: {name, name.partition("-")[0]} for name in MEASUREMENTS}
    asked = set(options.only or MEASUREMENTS)
    if unknown := asked.difference(*called.values()):
        parser.error(f"no measurement is called {', '.join(sorted(unknown))}; --help lists them")
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more")
    with TemporaryDirectory() as scratch:
        work = (options.work or Path(scratch, "work")).resolve()
        bench = Bench(work, Path(scratch), options.repeats, options.quick, options.inspect_python)
        # Compile the modules now, so that no timed process has to.
        run([*commands.SUMMARY, bench.year(20)], bench.fresh())
        rows = [row for name in MEASUREMENTS if called[name] & asked for row in _measure(name, bench)]
        print(
            table.HEAD,
            *rows,
            "",
            *(f"- {line}" for line in table.conditions(bench, browser.CHROMIUM)),
            sep="\n",
        )
    return any(isinstance(row, str) for row in rows)


def _measure(name: str, bench: Bench) -> Iterator[table.Row | str]:
    """One that fails gets a row that says so, and costs the others nothing."""
    note(f"Measuring {name}")
    began = time.monotonic()
    try:
        for row in MEASUREMENTS[name](bench):
            note(str(row))
            yield row
    except Exception:
        traceback.print_exc()
        yield f"| {name} | | | | | FAILED |"
    note(f"{name} took {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    sys.exit(main())
