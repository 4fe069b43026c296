from math import ceil

import address
import draw
from evalcore.analysis.history import latest_runs
from evalcore.views import flags, overview
from sidebar import Scope

SUITES_A_PAGE = 5


def show(scope: Scope) -> None:
    options = {"pooled": "All runs, pooled", "latest": "Each arm's latest run"}
    latest = address.buttons("Rank by", "runs", options, label_visibility="collapsed") == "latest"
    results = latest_runs(scope.results) if latest else scope.results
    notices = [
        *flags.empty_columns(results),
        *flags.unreadable(results.problems),
        *overview.unsteady(results),
    ]
    draw.blocks([*flags.simulated(results), *notices, *flags.weights_differ(results, scope.weights)])
    suites = overview.suites_of(results)
    start = draw.first_row("suites", len(suites), SUITES_A_PAGE)
    for suite in suites[start : start + SUITES_A_PAGE]:
        draw.blocks(overview.suite_view(results, suite, scope.weights, "latest" * latest))
    if len(suites) > SUITES_A_PAGE:
        draw.block(f"Suites {start + 1} to {min(start + SUITES_A_PAGE, len(suites))} of {len(suites):,}")
        address.pager("suites", ceil(len(suites) / SUITES_A_PAGE), start // SUITES_A_PAGE + 1)
