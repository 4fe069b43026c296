"""The `evalcore` command. Each command imports what it needs, so that `--help` answers at once."""

import gc
import io
import json
import os
import runpy
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalcore import locations, process

if TYPE_CHECKING:
    from evalcore.analysis.compare import Comparison
    from evalcore.analysis.scores import Weights
    from evalcore.analysis.sides import Side
    from evalcore.results import Results

Command = Callable[..., None]
_EXISTING = click.Path(exists=True, path_type=Path)
_paths = click.argument("paths", nargs=-1, type=_EXISTING, metavar="[PATH]...")
_as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
_weights = click.option(
    "--weights",
    default="0.4,0.3,0.2",
    show_default=True,
    metavar="T,L,P",
    help="What tool accuracy, loop avoidance and passing weigh in the composite.",
)


def _comparing(command: Command) -> Command:
    period = "Narrow the {} to 'latest', a run's id, or FROM..TO in ISO dates."
    options = [
        _paths,
        click.option(
            "--baseline", required=True, metavar="SEL", help="An arm's name, or a path that holds one arm."
        ),
        click.option("--candidate", required=True, metavar="SEL", help="Likewise."),
        click.option("--baseline-runs", default="", metavar="PERIOD", help=period.format("baseline")),
        click.option("--candidate-runs", default="", metavar="PERIOD", help=period.format("candidate")),
        click.option(
            "--metric",
            metavar="NAME",
            help="task_completion (the default), mean_score, tool_accuracy, loop_avoidance or composite.",
        ),
        click.option(
            "--margin",
            type=click.FloatRange(0, 1),
            default=0.05,
            show_default=True,
            help="What counts as equivalent.",
        ),
        _weights,
        _as_json,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="evalcore-dashboard")
def main() -> None:
    """Score and compare LLM-agent eval results. A PATH is a file, or a directory read recursively."""
    process.tune()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")


@main.command()
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
@click.option("--port", type=click.IntRange(1, 65535), help="By default 8501, or the next free one.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option(
    "--expose-results-to-network",
    "host",
    metavar="HOST",
    help="Listen on HOST, a name or address of this machine, instead of loopback. There is no login: "
    "anyone who can reach it can read every result, prompt and transcript.",
)
def serve(paths: Sequence[str], port: int | None, no_browser: bool, host: str | None) -> None:
    """Open the dashboard. Without a PATH: $EVALCORE_RESULTS, else ./results, else the sample."""
    flags = [f"--server.port={port}"] * bool(port) + ["--server.headless=true"] * no_browser
    if host:
        if host in ("0.0.0.0", "::"):
            raise click.BadParameter("give the name or address that browsers will use, not a wildcard")
        os.environ["EVALCORE_EXPOSE_RESULTS"] = host
        flags += [
            f"--{key}={host}" for key in ("server.address", "server.allowedHosts", "browser.serverAddress")
        ]
    sys.argv = ["streamlit", "run", str(locations.DASHBOARD / "app.py"), *flags, "--", *paths]
    runpy.run_module("streamlit", run_name="__main__")


@main.command()
@_paths
@_weights
@_as_json
def summary(paths: Sequence[Path], weights: str, as_json: bool) -> None:
    """Score every arm."""
    results, chosen = _load(paths), _parse_weights(weights)
    if as_json:
        from evalcore.analysis.scores import records, score_arms

        listed = {"problems": results.problems, "not_results": results.not_results}
        files = {
            key: [{"path": p.path, "message": p.message} for p in found] for key, found in listed.items()
        }
        _print_json({"arms": records(score_arms(results, weights=chosen)), **files})
    else:
        from evalcore.views import terminal

        terminal.show(terminal.summary(results, chosen))


@main.command()
@_comparing
def compare(as_json: bool, **options: Any) -> None:
    """Is the candidate better than the baseline, and is it faster?"""
    from evalcore.views import comparison, flags, overview, terminal, verdicts

    results, sides, found = _compare(**options)
    if as_json:
        _print_json(
            found.as_dict() | {"problems": [{"path": p.path, "message": p.message} for p in results.problems]}
        )
        return
    scores = comparison.side_scores(sides, _parse_weights(options["weights"]))
    terminal.show([verdicts.notice(found)])
    if len(scores):
        terminal.show(["", overview.table(scores, "sides")])
    terminal.show([*flags.unreadable(results), *flags.simulated(results)])


@main.command()
@_comparing
@click.option(
    "--max-missing",
    type=click.FloatRange(0, 1),
    default=0.1,
    show_default=True,
    help="The share of the candidate's trials that may be unmeasured, and of the baseline's tasks missing.",
)
@click.option(
    "--max-slowdown", type=click.FloatRange(0), help="Also fail if surely slower by more than this share."
)
@click.option(
    "--markdown", type=click.File("a", encoding="utf-8", lazy=False), help="Append a summary to this file."
)
def gate(
    as_json: bool,
    max_missing: float,
    max_slowdown: float | None,
    markdown: io.TextIOBase | None,
    **options: Any,
) -> None:
    """Fail a build on a regression. Exit 0: none found; 1: regressed; 2: wrong usage; 3: could not measure."""
    from evalcore.analysis.gate import Exit, Gate, gate, unreadable_files
    from evalcore.views import gate as view
    from evalcore.views import terminal

    found = None
    try:
        results, sides, found = _compare(**options)
        unreadable = unreadable_files(results, sides, [options["baseline"], options["candidate"]])
        decision = gate(found, unreadable, max_missing=max_missing, max_slowdown=max_slowdown)
    except _NoSuchArm as error:
        if not error.may_be_unreadable:
            raise
        decision = Gate(Exit.COULD_NOT_MEASURE, [error.message])
    except click.ClickException:
        raise
    except (Exception, KeyboardInterrupt) as error:  # Left alone, these would exit with 1, a regression.
        decision = Gate(Exit.COULD_NOT_MEASURE, [f"the gate itself stopped: {error!r}"])
    # A closed pipe or a full disk must not change the exit code either.
    with suppress(OSError, SystemExit):
        if markdown:
            markdown.write(view.markdown(decision, found))
            markdown.flush()
        if as_json:
            _print_json((found.as_dict() if found else {}) | vars(decision))
        else:
            terminal.show(view.notices(decision, found))
    sys.exit(int(decision.exit))


@main.command()
@_paths
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="report.html",
    show_default=True,
)
@click.option("--no-transcripts", is_flag=True, help="Leave out transcripts, inputs and outputs.")
@_weights
def report(paths: Sequence[Path], output: Path, no_transcripts: bool, weights: str) -> None:
    """Write one offline HTML file."""
    from evalcore.report import write_report

    results = _load(paths)
    with _writing(output, results):
        write_report(results, output, transcripts=not no_transcripts, weights=_parse_weights(weights))


@main.command()
@_paths
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="A .csv, .jsonl or .parquet file.",
)
def export(paths: Sequence[Path], output: Path) -> None:
    """Write the trials as a table."""
    from evalcore.views.export import export_trials

    results = _load(paths)
    with _writing(output, results):
        export_trials(results, output)


class _NoSuchArm(click.UsageError):
    may_be_unreadable = False


def _load(paths: Sequence[Path]) -> "Results":
    # Loading makes many objects and no garbage, so looking for some only costs time.
    gc.disable()
    from evalcore.store.load import load

    if not paths:
        if (default := locations.default_results()) is None or not default.exists():
            raise click.UsageError("give a PATH: $EVALCORE_RESULTS names none, and there is no ./results")
        paths = [default]
    workers = min(3, (os.cpu_count() or 1) - 1)
    try:
        if not sys.stderr.isatty():
            return load(paths, workers=workers)
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("Reading results", total=None)
            return load(
                paths,
                workers=workers,
                progress=lambda done, total: bar.update(task, completed=done, total=total),
            )
    finally:
        gc.freeze()
        gc.enable()


def _compare(
    paths: Sequence[Path],
    baseline: str,
    candidate: str,
    baseline_runs: str,
    candidate_runs: str,
    weights: str,
    **options: Any,
) -> "tuple[Results, list[Side], Comparison]":
    from evalcore.analysis.compare import compare_sides
    from evalcore.analysis.sides import choose, is_under
    from evalcore.views.terminal import inert

    selectors = [baseline, candidate]
    if baseline == candidate and baseline_runs == candidate_runs:
        raise click.UsageError("the baseline and the candidate are the same")
    named_paths = [Path(selector) for selector in selectors if os.path.exists(selector)]
    results = _load(paths := paths or (named_paths if len(named_paths) == 2 else []))
    roots = results.origin.roots
    outside = [
        p
        for p in named_paths
        if str(p) not in results.arms.index and not any(is_under(os.path.abspath(p), r) for r in roots)
    ]
    if outside:
        results = _load([*roots, *outside])
    try:
        sides = choose(results, selectors, [baseline_runs, candidate_runs])
        return (
            results,
            sides,
            compare_sides(sides[0], sides[1:], weights=_parse_weights(weights), **options)[0],
        )
    except ValueError as error:
        unreadable = "".join(f"\n{p.path} is unreadable: {p.message}" for p in results.problems[:5])
        failure = _NoSuchArm(inert(f"{error}{unreadable}"))
        failure.may_be_unreadable = bool(unreadable) and isinstance(error, LookupError)
        raise failure from None


def _parse_weights(text: str) -> "Weights":
    from evalcore.analysis.scores import Weights

    try:
        tool, loop, passing = map(float, text.split(","))
        return Weights(tool, loop, passing)
    except ValueError:
        raise click.BadParameter(
            "give three weights of 0 or more, such as 0.4,0.3,0.2", param_hint="--weights"
        ) from None


@contextmanager
def _writing(output: Path, results: "Results") -> Iterator[None]:
    from evalcore.views import flags, terminal

    held = results.runs["file"][results.runs["path"].str.endswith(output.name)]
    if output.exists() and any(output.samefile(file) for file in held):
        raise click.BadParameter(
            f"{output} holds results that were just read; choose another name", param_hint="-o"
        )
    try:
        yield
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="-o") from None
    except OSError as error:
        raise click.ClickException(f"cannot write {output}: {error.strerror}") from None
    terminal.show([*flags.unreadable(results), f"Wrote {output}"])


def _print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2, allow_nan=False))
