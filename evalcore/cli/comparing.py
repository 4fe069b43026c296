"""The commands that set a candidate against a baseline."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalcore.cli.shared import (
    json_option,
    parse_weights,
    paths_argument,
    print_json,
    refuse_to_overwrite,
    show,
    weights_option,
)

if TYPE_CHECKING:
    from evalcore.analysis.compare import Comparison
    from evalcore.cli.sides import Chosen

Command = Callable[..., None]


def _comparing(command: Command) -> Command:
    period = "Narrow the {} to 'latest', a run's id, an ISO date, or FROM..TO."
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
    from evalcore.views import comparison, flags, leaderboard, verdicts

    chosen, found = _compare(**options)
    if as_json:
        print_json(found.as_dict() | {"problems": list(map(vars, chosen.problems))})
        return
    show([verdicts.notice(found)])
    if len(scores := comparison.side_scores(chosen.sides, parse_weights(options["weights"]))):
        show(["", leaderboard.table(scores, "sides"), *comparison.skewed_times(scores)])
    simulated = [
        caption for side in chosen.sides if side.runs.size for caption in flags.simulated(side.results)
    ]
    show([*flags.unreadable(chosen.problems), *simulated[:1]])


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
    "--markdown", type=click.Path(dir_okay=False, path_type=Path), help="Append a summary to this file."
)
def gate(
    as_json: bool,
    max_missing: float,
    max_slowdown: float | None,
    markdown: Path | None,
    **options: Any,
) -> None:
    """Fail a build on a regression. Exit 0: none found; 1: regressed; 2: wrong usage; 3: could not measure."""
    from evalcore.analysis.gate import Exit, Gate, gate
    from evalcore.cli.sides import NotThere
    from evalcore.views import gate as view

    found = None
    try:
        chosen, found = _compare(**options)
        if markdown:
            refuse_to_overwrite(markdown, chosen.loaded, "--markdown")
        decision = gate(found, chosen.problems, max_missing=max_missing, max_slowdown=max_slowdown)
    except click.ClickException as error:
        if not isinstance(error.__cause__, NotThere):
            raise
        decision = Gate(Exit.COULD_NOT_MEASURE, [error.message])
    except (Exception, KeyboardInterrupt) as error:  # Left alone, these would exit with 1, a regression.
        decision = Gate(Exit.COULD_NOT_MEASURE, [f"the gate itself stopped: {error!r}"])
    # Failing to tell, for a full disk or a closed pipe, must not change the exit code either.
    if markdown:
        try:
            with markdown.open("a", encoding="utf-8") as file:
                file.write(view.markdown(decision, found))
        except OSError as error:
            click.echo(f"Warning: cannot write {markdown}: {error.strerror}", err=True)
    with suppress(click.ClickException, SystemExit):
        if as_json:
            print_json((found.as_dict() if found else {}) | vars(decision))
        else:
            show(view.notices(decision, found))
    sys.exit(int(decision.exit))


def _compare(
    paths: Sequence[Path],
    baseline: str,
    candidate: str,
    baseline_runs: str,
    candidate_runs: str,
    weights: str,
    **options: Any,
) -> "tuple[Chosen, Comparison]":
    from evalcore.analysis.compare import compare_sides
    from evalcore.cli.sides import choose
    from evalcore.views.terminal import inert

    if baseline == candidate and baseline_runs == candidate_runs:
        raise click.UsageError("the baseline and the candidate are the same")
    try:
        chosen = choose(paths, [baseline, candidate], [baseline_runs, candidate_runs])
        (found,) = compare_sides(chosen.sides[0], chosen.sides[1:], weights=parse_weights(weights), **options)
    except ValueError as error:
        raise click.UsageError(inert(str(error))) from error
    return chosen, found
