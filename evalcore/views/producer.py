"""What a harness says of its own results, beside what we make of them."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from evalcore.analysis.axes import AXES, TIMES, Weights
from evalcore.analysis.frames import records
from evalcore.analysis.producer import producer_delta
from evalcore.analysis.scores import score_arms
from evalcore.analysis.sides import Side
from evalcore.results import Results
from evalcore.views import flags, units
from evalcore.views.blocks import (
    Block,
    Column,
    Heading,
    Notice,
    Row,
    Table,
)
from evalcore.views.metrics import METRICS

_FIGURES = [
    *("runs", "unmeasured_runs", *AXES, "composite"),
    *("tg_tps", "total_completion_tokens", "mean_completion_tokens"),
    *(f"{statistic}_{name}" for name in TIMES for statistic in ("median", "mean")),
    *("measured_wall_ms", "total_wall_ms", "transport_retries"),
]
_ALWAYS_TRUE = ["runs", "unmeasured_runs", "total_wall_ms", "transport_retries"]


def _joint_runs(baseline: Side, candidate: Side) -> pd.DataFrame:
    """The baseline's runs that carry notes and share an evaluation with the candidate's run `run_b`."""
    key = ["file", "part", "suite"]
    noted = baseline.runs[baseline.runs["notes"] != "[]"]
    both = noted.merge(candidate.runs[[*key, "run"]], on=key, suffixes=("", "_b")) if len(noted) else noted
    return both[both["run"] != both["run_b"]] if len(both) else both


def warnings(baseline: Side, candidate: Side) -> list[Notice]:
    """The failed checks of the newest file that holds both sides, to stand by the verdict."""
    newest = _joint_runs(baseline, candidate)["notes"].tail(1)
    return [notice for stored in newest for notice in flags.notes(stored) if notice.tone == "warning"]


def checks(baseline: Side, candidate: Side, weights: Weights) -> Iterator[Block]:
    """The harness's own checks, for the newest file that holds both sides."""
    if not len(both := _joint_runs(baseline, candidate)):
        return
    run = both.iloc[-1]
    newest = f", the newest of {len(both)} that hold both arms" if len(both) > 1 else ""
    rows = [(notice.title, *notice.lines) for notice in flags.notes(run["notes"])]
    own = baseline.results.select(runs=[run["run"]]), candidate.results.select(runs=[run["run_b"]])
    if speedup := producer_delta(*own, weights)["wall_time_speedup"]:
        rows.append(("Speed-up per measured trial, tasks not matched", units.times(speedup)))
    source = f"From {run['path']}{newest}. They do not enter our verdict."
    yield Heading(f"The producer's own checks ({run['format']})", source)
    columns = [Column("check", "Check"), Column("result", "Result", kind="long")]
    yield Table(f"checks-{run['run_b']}", pd.DataFrame(rows, columns=["check", "result"]), columns)


def figures(own: Results, run: Row, ours: Row, weights: Weights) -> Iterator[Block]:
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
