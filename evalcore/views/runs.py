"""The list of runs, and one run in full."""

import json
from collections.abc import Iterator

import pandas as pd

from evalcore.analysis.axes import Weights
from evalcore.analysis.frames import records
from evalcore.analysis.runs import run_figures
from evalcore.analysis.scores import score_arms
from evalcore.results import Results
from evalcore.views import flags, producer, trial, units
from evalcore.views.blocks import (
    Block,
    Column,
    Facts,
    Heading,
    Link,
    Notice,
    Row,
    Table,
    metric_column,
    number_column,
    url,
)
from evalcore.views.metrics import METRICS


def _tags(run: Row) -> list[str]:
    tags = {
        "measured nothing": 0 < run["trials"] == run["unmeasured"],
        "partly unmeasured": 0 < run["unmeasured"] < run["trials"],
        "scores only, as reported": run["scores_only"],
        "no trials": not run["trials"],
    }
    return [tag for tag, applies in tags.items() if applies]


def table(results: Results, search: str = "") -> Table:
    """Newest first. Every word of `search` must occur in a run's arm, suite, path, format, date or settings."""
    runs = run_figures(results).sort_values("started", ascending=False, kind="stable")
    for word in search.split():
        texts = [runs[name] for name in ("arm", "suite", "path", "format", "config")] + [
            runs["started"].astype("str")
        ]
        runs = runs[
            pd.concat([t.str.contains(word, case=False, regex=False) for t in texts], axis=1).any(axis=1)
        ]
    columns = [
        Column(
            "started",
            "When",
            units.moment,
            "Local time, as the file states it; else when the file was last changed.",
            link=lambda run: url("", run=run["run"]),
            note=lambda run: "" if run["dated"] else "file date",
        ),
        Column("arm", "Arm", kind="arm", tags=_tags),
        Column("suite", "Suite"),
        metric_column(
            "task_completion",
            note=lambda run: f"{run['passed_runs']:,}/{run['graded_runs']:,}" if run["graded_runs"] else "",
            also=["passed_runs", "graded_runs"],
        ),
        number_column("trials", "Trials", METRICS["runs"].help),
        number_column("unmeasured", "Unmeasured", METRICS["unmeasured_runs"].help),
        Column("path", "File", kind="long", note=lambda run: str(run["format"]), also=["format"]),
        metric_column("total_wall_ms"),
    ]
    return Table("runs", runs, columns)


def metadata(run: Row) -> Facts:
    when = f"{run['started']:%Y-%m-%d %H:%M:%S}{'' if run['dated'] else ' (file date)'}"
    items = {"when": when, "suite": run["suite"], "file": run["path"], "format": run["format"]}
    items |= json.loads(run["facts"]) | json.loads(run["config"])
    if run["repeated"]:
        items["left out"] = f"{units.plural(run['repeated'], 'trial')} already counted in another run"
    return Facts(
        [
            (key[:1].upper() + key[1:], units.clipped(units.plain(value), 20_000))
            for key, value in items.items()
        ]
    )


def view(results: Results, run_id: str, weights: Weights) -> Iterator[Block]:
    own = results.select(runs=[run_id])
    if not len(own.runs):
        yield Notice(
            "warning", "This run is not in the results", ["Its file may have been moved or deleted."]
        )
        return
    (run,) = records(own.runs)
    yield Heading(run["arm"], units.moment(run["started"]), major=True)
    yield from flags.empty_columns(own)
    siblings = results.runs[(results.runs["file"] == run["file"]) & (results.runs["run"] != run_id)]
    links = [Link(str(s["arm"]), url("runs", run=s["run"])) for s in records(siblings[:12])]
    yield metadata(run)
    if links:
        yield Notice("neutral", "Other arms in this file", links=links)
    scores = records(score_arms(own, weights=weights))
    if not scores:
        yield "This run holds no trials."
        return
    if generated := scores[0]["generated"]:
        yield Heading("What it generated")
        yield Facts(
            [(METRICS[key].label, METRICS[key].text(n)) for key, n in generated.items() if n is not None]
        )
    yield from producer.figures(own, run, scores[0], weights)
    yield from flags.notes(run["notes"])
    if run["trials"]:
        yield Heading("Trials")
        yield trial.table(own.trials, "trials")
