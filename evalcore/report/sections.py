"""The report's sections, each bounded, and each saying what it leaves out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup

from evalcore.analysis.axes import Weights
from evalcore.analysis.compare import compare_sides
from evalcore.analysis.frames import records
from evalcore.analysis.latency import recorded_times
from evalcore.analysis.runs import best_runs, latest_runs, suites_of
from evalcore.analysis.sides import side_of
from evalcore.analysis.tasks import task_grid
from evalcore.results import Results
from evalcore.store.detail import read_detail
from evalcore.views import (
    conversation,
    flags,
    health,
    history,
    latency,
    leaderboard,
    overview,
    runs,
    tasks,
    trial,
    units,
    verdicts,
)
from evalcore.views.blocks import Block, Heading, Row, Table
from evalcore.views.html import Renderer

DETAILED_SUITES = 40
ARMS = 12
"""In a suite's verdicts, task grid and histories."""
ROWS = 500
GRID_TASKS = 100
RUNS = 200
"""With their settings and system prompt."""
TRIALS_A_RUN = 200
TURNS = 40
LONGEST_TEXT = 4000
TRANSCRIPT_BYTES = 4_000_000
ALL_TRANSCRIPTS = 3000
"""With more trials than this, only each arm's latest run has its transcripts."""


class Section(NamedTuple):
    name: str
    html: Markup


def _fold(title: str, content: Markup, *, is_open: bool = False, kind: str = "fold") -> Markup:
    return Markup('<details class="{}"{}><summary>{}</summary><div class="stack">{}</div></details>').format(
        kind, " open" * is_open, title, content
    )


@dataclass
class Sections:
    """Iterating gives the sections in order, and fills `left_out`."""

    results: Results
    weights: Weights
    transcripts: bool
    left_out: list[str] = field(default_factory=list)
    render: Renderer = field(default_factory=lambda: Renderer(lambda address: None))

    def __iter__(self) -> Iterator[Section]:
        results = self.results
        partial = [f"Partial: {results.pending:,} files had not been read yet."] * bool(results.pending)
        partial += ["Partial: some times to first tool call had not been read yet."] * bool(results.refining)
        yield Section("The flags", self._html([*partial, *flags.overall(results, self.weights)], ""))
        views = {
            "pooled": results,
            "latest": latest_runs(results),
            "best": best_runs(results),
        }
        suites = suites_of(results)
        for suite in suites[:DETAILED_SUITES]:
            yield Section(f"The ranking of {suite}", self._rankings(views, suite))
            yield from self._details(results.select(suites=[suite]), suite)
        if self._beyond(len(suites), DETAILED_SUITES, "suites"):
            rest = results.select(suites=suites[DETAILED_SUITES:])
            table = leaderboard.table(
                leaderboard.standings(rest, self.weights).assign(rank=None), "other-suites"
            )
            yield Section(
                "The other suites' arms",
                self._html([Heading("Arms of other suites", major=True), table], "arms"),
            )
        yield Section("Health", self._html([Heading("Health", major=True), *health.view(results)], "Health"))
        yield Section(
            "The list of runs", self._html([Heading("All runs", major=True), runs.table(results)], "All runs")
        )
        yield from self._runs()

    def _beyond(self, count: int, most: int, what: str) -> bool:
        if count > most:
            self.left_out.append(f"{count - most:,} of {count:,} {what}.")
        return count > most

    def _html(self, blocks: Iterable[Block], where: str) -> Markup:
        parts = []
        for block in blocks:
            if isinstance(block, Table):
                self._beyond(len(block.frame), ROWS, f"rows of a table under {where}")
            parts.append(
                self.render.table(block, count=ROWS) if isinstance(block, Table) else self.render.block(block)
            )
        return Markup("").join(parts)

    def _rankings(self, views: dict[str, Results], suite: str) -> Markup:
        rankings = []
        for name, results in views.items():
            blocks = list(overview.suite_view(results, suite, self.weights, lead=False))
            rankings.append(
                Markup('<div class="stack" data-view="{}">{}</div>').format(name, self._html(blocks, suite))
            )
        return Markup("").join(rankings)

    def _details(self, results: Results, suite: str) -> Iterator[Section]:
        scores = leaderboard.standings(self.results, self.weights)
        scores = scores[(scores["suite"] == suite) & ~scores["scores_only"]]
        self._beyond(len(scores), ARMS, f"arms in the verdicts, task grid and histories of {suite}")
        sides = [side_of(self.results, arm) for arm in scores["arm"][:ARMS]]
        folds: dict[str, Iterable[Block]] = {}
        if len(sides) > 1:
            each = compare_sides(sides[0], sides[1:], weights=self.weights)
            folds[f"Verdicts against {sides[0].name}, all runs pooled"] = map(verdicts.notice, each)
        times = recorded_times(results)
        for measure in [name for name in times if name != "wall_ms"] or times:
            folds[latency.title(measure)] = latency.view(results, measure)
        if sides and len((grid := task_grid(sides)).tasks):
            self._beyond(len(grid.tasks), GRID_TASKS, f"tasks in the grid of {suite}, the most often passed")
            page = tasks.chosen(grid, order="pass rate")[:GRID_TASKS]
            part = tasks.grid_part(sides, grid, page, grouped=False, compared=False)
            folds["Tasks, hardest first"] = [part, *tasks.reliability(sides)]
        for side in (side for side in sides if len(side.runs) > 1):
            folds[f"History of {side.name}"] = history.view(side.results, most=100)
        for number, (title, blocks) in enumerate(folds.items()):
            is_open = title.startswith("Verdicts") and not number
            yield Section(f"{title} ({suite})", _fold(title, self._html(blocks, suite), is_open=is_open))

    def _runs(self) -> Iterator[Section]:
        """Each arm's latest run comes first, so that the room for transcripts is shared among the arms."""
        newest = self.results.runs[::-1]
        ordered = newest.iloc[newest.groupby("arm").cumcount().argsort(kind="stable").to_numpy()]
        self._beyond(len(ordered), RUNS, "runs' settings and system prompts, the oldest")
        note = "Settings, system prompt and trials; each arm's latest run first"
        yield Section("A heading", self.render.block(Heading("Run details", note, major=True)))
        room, without = TRANSCRIPT_BYTES * self.transcripts, max(0, len(ordered) - RUNS)
        told = len(ordered) if ordered["trials"].sum() <= ALL_TRANSCRIPTS else len(self.results.arms)
        for number, run in enumerate(records(ordered[:RUNS])):
            content = self.render.blocks([runs.metadata(run), *flags.notes(run["notes"])])
            if room > 0 and number < told:
                content += (trials := self._trials(run, room))
                room -= len(trials)
            else:
                without += bool(run["trials"])
            title = f"{run['arm']} · {units.moment(run['started'])} · {run['path']}"
            yield Section(f"The run {run['path']}", _fold(title, content, kind="fold run"))
        if without:
            why = "for lack of room" if self.transcripts else "as asked"
            self.left_out.append(f"The trials and transcripts of {units.plural(without, 'run')}, {why}.")

    def _trials(self, run: Row, room: int) -> Markup:
        """Failed and unmeasured trials first."""
        own: pd.DataFrame = self.results.select(runs=[run["run"]]).trials
        folds = []
        for row in records(own.sort_values("passed", na_position="first", kind="stable")[:TRIALS_A_RUN]):
            if room <= 0:
                break
            detail = read_detail(self.results, row)
            turns = trial.transcript(
                conversation.turns(detail.messages), count=TURNS, raw=False, longest=LONGEST_TEXT
            )
            cut = (
                [f"The first {TURNS} of {total:,} turns."] if (total := turns.values["total"]) > TURNS else []
            )
            content = self.render.blocks(
                [trial.card(row, detail, run["colour"]), *[turns] * bool(total), *cut]
            )
            folds.append(
                _fold(
                    f"{row['task'] or 'Request'} · {trial.repeat_name(row)} · {trial.outcome(row)}", content
                )
            )
            room -= len(folds[-1])
        self._beyond(len(own), len(folds), f"trials of {run['path']}")
        return Markup("").join(folds)
