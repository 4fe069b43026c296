"""The commands that set a candidate against a baseline."""

import io
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalcore.cli.shared import (
    json_option,
    load_paths,
    parse_weights,
    paths_argument,
    print_json,
    weights_option,
)

if TYPE_CHECKING:
    from evalcore.analysis.compare import Comparison
    from evalcore.analysis.sides import Side
    from evalcore.results import Results

Command = Callable[..., None]


class _NoSuchArm(click.UsageError):
    may_be_unreadable = False


def _comparing(command: Command) -> Command:
    period = "Narrow the {} to 'latest', a run's id, or FROM..TO in ISO dates."
    options = [
        paths_argument,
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
        weights_option,
        json_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@_comparing
def compare(as_json: bool, **options: Any) -> None:
    """Is the candidate better than the baseline, and is it faster?"""
    from evalcore.views import comparison, flags, overview, terminal, verdicts

    results, sides, found = _compare(**options)
    if as_json:
        print_json(
            found.as_dict() | {"problems": [{"path": p.path, "message": p.message} for p in results.problems]}
        )
        return
    scores = comparison.side_scores(sides, parse_weights(options["weights"]))
    terminal.show([verdicts.notice(found)])
    if len(scores):
        terminal.show(["", overview.table(scores, "sides")])
    terminal.show([*flags.unreadable(results), *flags.simulated(results)])


@click.command()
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
            print_json((found.as_dict() if found else {}) | vars(decision))
        else:
            terminal.show(view.notices(decision, found))
    sys.exit(int(decision.exit))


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
    results = load_paths(paths := paths or (named_paths if len(named_paths) == 2 else []))
    roots = results.origin.roots
    outside = [
        p
        for p in named_paths
        if str(p) not in results.arms.index and not any(is_under(os.path.abspath(p), r) for r in roots)
    ]
    if outside:
        results = load_paths([*roots, *outside])
    try:
        sides = choose(results, selectors, [baseline_runs, candidate_runs])
        return (
            results,
            sides,
            compare_sides(sides[0], sides[1:], weights=parse_weights(weights), **options)[0],
        )
    except ValueError as error:
        unreadable = "".join(f"\n{p.path} is unreadable: {p.message}" for p in results.problems[:5])
        failure = _NoSuchArm(inert(f"{error}{unreadable}"))
        failure.may_be_unreadable = bool(unreadable) and isinstance(error, LookupError)
        raise failure from None
