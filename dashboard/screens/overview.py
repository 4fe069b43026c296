from math import ceil

import address
import draw
from evalcore.analysis.runs import latest_runs, suites_of
from evalcore.views import flags, overview
from sidebar import Scope

SUITES_A_PAGE = 5


def show(scope: Scope) -> None:
    options = {"pooled": "All runs, pooled", "latest": "Each arm's latest run"}
    latest = address.buttons("Rank by", "runs", options, label_visibility="collapsed") == "latest"
    results = latest_runs(scope.results) if latest else scope.results
    draw.blocks(flags.overall(results, scope.weights))
    suites = suites_of(results)
    start = draw.first_row("suites", len(suites), SUITES_A_PAGE)
    for suite in suites[start : start + SUITES_A_PAGE]:
        draw.blocks(overview.suite_view(results, suite, scope.weights, "latest" * latest))
    if len(suites) > SUITES_A_PAGE:
        draw.block(f"Suites {start + 1} to {min(start + SUITES_A_PAGE, len(suites))} of {len(suites):,}")
        address.pager("suites", ceil(len(suites) / SUITES_A_PAGE), start // SUITES_A_PAGE + 1)
