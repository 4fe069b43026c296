"""The list of runs, and one run in full."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from evalcore.analysis.axes import TIMES, Weights
from evalcore.analysis.frames import records
from evalcore.analysis.history import run_rates
from evalcore.analysis.scores import score_arms
from evalcore.analysis.trials import trial_id
from evalcore.results import Results
from evalcore.views import flags, units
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

_FIGURES = [
    *(
        "runs",
        "unmeasured_runs",
        "task_completion",
        "mean_score",
        "tool_accuracy",
        "loop_avoidance",
        "composite",
    ),
    *("tg_tps", "total_completion_tokens", "mean_completion_tokens"),
    *(f"{statistic}_{name}" for name in TIMES for statistic in ("median", "mean")),
    *("measured_wall_ms", "total_wall_ms", "transport_retries"),
]
_ALWAYS_TRUE = ["runs", "unmeasured_runs", "total_wall_ms", "transport_retries"]


def repeat_name(trial: Row) -> str:
    if trial["task"] is None:
        return f"row {trial['item'] + 1}"
    return f"repeat {trial['repeat']}" if trial["seed"] is None else f"seed {trial['seed']}"


def outcome(trial: Row) -> str:
    if trial["unmeasured"]:
        return "unmeasured"
    return "completed" if trial["passed"] is None else "passed" if trial["passed"] else "failed"


def _tags(run: Row) -> list[str]:
    tags = {
        "measured nothing": 0 < run["trials"] == run["unmeasured"],
        "partly unmeasured": 0 < run["unmeasured"] < run["trials"],
        "scores only": run["scores_only"],
        "no trials": not run["trials"] and not run["scores_only"],
    }
    return [tag for tag, applies in tags.items() if applies]


def table(results: Results, search: str = "") -> Table:
    """Newest first. Every word of `search` must occur in a run's arm, suite, path, format, date or settings."""
    runs = run_rates(results).sort_values("started", ascending=False, kind="stable")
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
            link=lambda run: url("runs", run=run["run"]),
            note=lambda run: "" if run["dated"] else "file date",
        ),
        Column("arm", "Arm", kind="arm", tags=_tags),
        Column("suite", "Suite"),
        metric_column(
            "task_completion",
            note=lambda run: f"{run['passed_runs']:,}/{run['graded_runs']:,}",
            also=["passed_runs", "graded_runs"],
        ),
        number_column("trial_count", "Trials", METRICS["runs"].help),
        number_column("unmeasured_count", "Unmeasured", METRICS["unmeasured_runs"].help),
        Column("path", "File", kind="long", note=lambda run: str(run["format"]), also=["format"]),
        metric_column("total_wall_ms"),
    ]
    counts = runs[["trials", "unmeasured"]].astype("Int64").mask(runs["scores_only"])
    return Table(
        "runs", runs.assign(trial_count=counts["trials"], unmeasured_count=counts["unmeasured"]), columns
    )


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
    yield from _figures(own, run, scores[0], weights)
    yield from flags.notes(run["notes"])
    if run["trials"]:
        yield Heading("Trials")
        yield trial_table(own.trials, "trials")


def _figures(own: Results, run: Row, ours: Row, weights: Weights) -> Iterator[Block]:
    (theirs,) = records(score_arms(own, weights=weights, rule="producer"))
    stored = json.loads(run["reported"])
    keys = [
        *_FIGURES,
        *(() if stored else ("p50_wall_ms", "p95_wall_ms")),
        *(k for k in stored if k not in METRICS),
    ]
    empty = ours["state"] == "empty_column"

    def text(key: str, value: Any) -> str | None:
        return None if value is None else METRICS[key].text(value) if key in METRICS else f"{value:,.6g}"

    rows = [
        (
            METRICS[key].label if key in METRICS else key,
            *(text(key, side.get(key)) for side in (ours, theirs, stored)),
        )
        for key in (_ALWAYS_TRUE if empty else keys)
    ]
    frame = pd.DataFrame(rows, columns=["figure", "ours", "producer", "stored"]).dropna(thresh=2)
    columns = [
        Column("figure", "Figure"),
        Column("ours", "Ours", help="Over measured trials.", kind="number"),
        Column(
            "producer",
            "By the producer's rule",
            help="Unmeasured trials count as the file states them.",
            kind="number",
        ),
        Column("stored", "Stored in the file", help="What the harness wrote down.", kind="number"),
    ]
    yield Heading("Our figures beside the producer's")
    yield Table("figures", frame, columns, page_size=100)
    if empty:
        yield "The producer scores trials that never reached the model. Such scores mean nothing, and are not shown."
    elif run["scores_only"]:
        yield "The file keeps no trials for this arm, so ours are its stored figures."
    elif run["unmeasured"]:
        lost = units.plural(run["unmeasured"], "unmeasured trial")
        yield f"Why they can differ: ours leave out {lost}, which the producer may count as failures or passes."
    if not empty:
        yield from flags.weights_differ(own, weights)


def trial_table(trials: pd.DataFrame, name: str, *, with_arm: bool = False) -> Table:
    def link(trial: Row) -> str:
        return url("trial", id=trial_id(trial))

    state = pd.Series("completed", index=trials.index).case_when(
        [
            (trials["unmeasured"].notna(), "unmeasured"),
            (trials["passed"].fillna(False).astype(bool), "passed"),
            (trials["passed"].notna(), "failed"),
        ]
    )
    columns = [
        Column("arm", "Arm", kind="arm", note=repeat_name)
        if with_arm
        else Column("task", "Task", link=link, note=repeat_name),
        Column(
            "outcome",
            "Outcome",
            link=link,
            note=lambda t: t["unmeasured"] or "",
            also=["seed", "repeat", "unmeasured"],
        ),
        number_column("score", "Score", "From 0 to 1.", units.score),
        number_column("tool_match_score", "Tool match", "Credit for the expected calls.", units.percent),
        *(metric_column(key, label=METRICS[key].label.removesuffix(" per trial")) for key in TIMES),
        number_column("completion_tokens", "Tokens", "Completion tokens."),
        metric_column("transport_retries", label="Retries"),
        Column("error", "Error", lambda text: units.clipped(text, 160), kind="long"),
    ]
    return Table(name, trials.assign(outcome=state), columns)
