"""What a reader must know before believing any figure: gaps, dead arms and unreadable files."""

import json
import textwrap
from collections.abc import Iterator, Sequence

from evalcore.analysis import health
from evalcore.analysis.axes import DEFAULT_WEIGHTS, Weights
from evalcore.analysis.frames import records
from evalcore.analysis.producer import other_weights
from evalcore.analysis.shifts import steadiness
from evalcore.results import Results, remembered
from evalcore.schema import Note, Problem
from evalcore.views import units, verdicts
from evalcore.views.blocks import Block, Link, Notice, url

_MOST = 5


def some(lines: Sequence[str], total: int | None = None, most: int = _MOST) -> list[str]:
    """The first few lines, and how many more there are."""
    more = (total or len(lines)) - most
    return [*lines[:most], *([f"…and {more:,} more."] if more > 0 else [])]


def overall(results: Results, weights: Weights) -> list[Block]:
    """Every flag, for the top of the overview and of the report."""
    found = [*empty_columns(results), *unreadable(results.problems), *unsteady(results)]
    return [*simulated(results), *found, *weights_differ(results, weights)]


@remembered
def empty_columns(results: Results) -> list[Notice]:
    """A notice for arms that measured nothing, and one for such runs of other arms."""
    dead_runs = health.empty_runs(results)
    alive = results.runs.loc[results.runs["unmeasured"] < results.runs["trials"], "arm"].unique()
    single = dead_runs[dead_runs["arm"].isin(alive)]
    dead = dead_runs.loc[~dead_runs["arm"].isin(alive), "arm"].unique().tolist()
    lines = [f"{arm}: {_causes(results.select(arms=[arm]))}" for arm in dead[:_MOST]]
    reported = health.reported_empty(results)
    lines += [f"{arm}: {trials:,} unmeasured, as its file reports." for arm, trials in reported.items()]
    dead += list(reported)
    notices = []
    if dead:
        title = f"{units.plural(len(dead), 'empty column')}: nothing was measured, so there is no score"
        notices.append(Notice("bad", title, some(lines, len(dead)), [Link("See the causes", url("health"))]))
    if len(single):
        newest = records(single[::-1][:_MOST])
        lines = [
            f"{r['arm']}, {units.moment(r['started'])}: {_causes(results.select(runs=[r['run']]))}"
            for r in newest
        ]
        title = f"{units.plural(len(single), 'run')} measured nothing: left out of every score"
        link = (
            Link("See them", url("health"))
            if newest[1:]
            else Link("Open the run", url("runs", run=newest[0]["run"]))
        )
        notices.append(Notice("warning", title, some(lines, len(single)), [link]))
    return notices


def _causes(results: Results) -> str:
    causes = records(health.unmeasured_causes(results))
    why = ", ".join(f"{c['trials']:,} {c['cause']}{_inferred(c['inferred'], c['trials'])}" for c in causes)
    said = " ".join((causes[0]["error"] or "").split())
    return f"{why}." + f" “{textwrap.shorten(said, 140, placeholder='…')}”" * bool(said)


def _inferred(inferred: int, trials: int) -> str:
    return "" if not inferred else " (inferred)" if inferred == trials else f" ({inferred:,} inferred)"


def unreadable(problems: Sequence[Problem]) -> list[Notice]:
    if not problems:
        return []
    lines = [f"{problem.path}: {units.clipped(problem.message, 600)}" for problem in problems[:_MOST]]
    title = f"{units.plural(len(problems), 'file')} could not be read"
    return [Notice("warning", title, some(lines, len(problems)), [Link("See why", url("health"))])]


def weights_differ(results: Results, weights: Weights = DEFAULT_WEIGHTS) -> list[Notice]:
    paths = other_weights(results, weights)["path"].unique()
    if not len(paths):
        return []
    ours = f"{weights.tool_accuracy:g}, {weights.loop_avoidance:g} and {weights.task_completion:g}"
    text = (
        f"Composites here weigh tool accuracy, loop avoidance and passing {ours}. The stored one differs in:"
    )
    return [Notice("neutral", "A stored composite implies other weights", [text, *some(list(paths))])]


@remembered
def simulated(results: Results) -> list[str]:
    """A caption if any run says that it is simulated."""
    facts = results.runs["facts"]
    count = facts.isin([text for text in facts.unique() if '"simulated": true' in text]).sum()
    which = "These results are" if count == len(facts) else f"{count:,} of these {len(facts):,} runs are"
    return [f"{which} simulated: no model produced them."] if count else []


def notes(stored: str) -> Iterator[Notice]:
    for note in map(Note._make, json.loads(stored)):
        yield Notice("warning" if note.warning else "neutral", note.title, [units.clipped(note.text, 1000)])


def unsteady(results: Results) -> list[Notice]:
    """Arms whose pooled runs do not tell one story."""
    if results.pending:
        return []
    found = {arm: steady for arm, steady in steadiness(results).items() if steady.disagree}
    shifts = sorted((steady.shifts[-1] for steady in found.values() if steady.shifts), key=lambda s: s.change)
    notices = [
        Notice(
            "warning",
            f"The runs of {shift.arm} disagree: it {'fell' if shift.change < 0 else 'rose'} by "
            f"{abs(shift.change) * 100:.1f} points on {shift.at:%Y-%m-%d}",
            [
                f"Its pooled figures mix runs that passed {units.percent(shift.was)} and {units.percent(shift.now)}."
            ],
            [
                Link(
                    "See the verdict",
                    verdicts.shift_url(shift, arm_id := str(results.arms.at[shift.arm, "arm_id"])),
                ),
                Link("History", url("history", of=arm_id)),
            ],
        )
        for shift in shifts[:3]
    ]
    if others := [arm for arm in found if arm not in {shift.arm for shift in shifts[:3]}]:
        title = f"The pooled runs of {units.plural(len(others), 'arm')} differ by more than seeds explain"
        first = url("history", of=str(results.arms.at[others[0], "arm_id"]))
        notices.append(Notice("warning", title, some(others), [Link("History", first)]))
    return notices
