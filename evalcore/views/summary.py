"""Every arm's scores and every flag, as `evalcore summary` prints them."""

import io
from collections.abc import Iterator

from rich.console import Console

from evalcore.analysis.axes import DEFAULT_WEIGHTS, Weights
from evalcore.analysis.runs import suites_of
from evalcore.results import Results
from evalcore.views import flags, leaderboard, overview, terminal, units
from evalcore.views.blocks import Block, Notice


def summary(results: Results, weights: Weights = DEFAULT_WEIGHTS) -> Iterator[Block]:
    yield from flags.empty_columns(results)
    scores = leaderboard.standings(results, weights)
    for suite in suites_of(results):
        if len(own := scores[scores["suite"] == suite]):
            yield overview.heading(results, suite)
            yield leaderboard.table(own, suite)
    if not len(scores):
        yield "No trials were found."
    yield from flags.weights_differ(results, weights)
    if results.problems:
        lines = [f"{problem.path}: {problem.message}" for problem in results.problems]
        yield Notice("warning", f"{units.plural(len(lines), 'file')} could not be read", lines)
    if results.not_results:
        lines = flags.some([f"{other.path}: {other.message}" for other in results.not_results])
        yield Notice("neutral", f"{units.plural(len(results.not_results), 'other file')} left out", lines)
    yield from flags.simulated(results)


def summary_text(results: Results) -> str:
    text = io.StringIO()
    terminal.show(summary(results), Console(file=text, width=110, force_jupyter=False))
    return text.getvalue().strip("\n")
