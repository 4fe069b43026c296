"""Trials: one, two side by side, or a table of them."""

from collections.abc import Callable, Sequence

import pandas as pd

from evalcore.analysis.axes import TIMES
from evalcore.analysis.frames import records
from evalcore.analysis.trials import trial_id
from evalcore.schema import Detail
from evalcore.views import conversation, units
from evalcore.views.blocks import (
    Column,
    Link,
    Notice,
    Part,
    Row,
    Table,
    colour,
    metric_column,
    number_column,
    url,
)
from evalcore.views.conversation import Turn
from evalcore.views.metrics import METRICS

TURNS_A_PAGE = 30
LONGEST_TEXT = 20_000


def title(trial: Row) -> str:
    return (
        f"{outcome(trial)} · {trial['arm']} · {trial['task'] or ''} {repeat_name(trial)} · {trial['run'][:4]}"
    )


def card(trial: Row, detail: Detail, colour_number: int) -> Part:
    """What was asked, what came of it, and what it took."""
    figures: list[tuple[str, Callable[[float], str], float | None]] = [
        (METRICS[key].label.removesuffix(" per trial"), units.duration, trial[key]) for key in TIMES
    ]
    figures += [
        ("Time lost", units.duration, trial["total_wall_ms"] if trial["unmeasured"] else None),
        ("Score", units.score, trial["score"]),
        ("Tool match", units.percent, trial["tool_match_score"]),
        ("Prompt tokens", units.count, trial["prompt_tokens"]),
        ("Completion tokens", units.count, trial["completion_tokens"]),
        ("Tool turns", units.count, trial["iterations"]),
        ("Retries", units.count, trial["transport_retries"]),
    ]
    inferred = ", inferred from an error with no sign of a reply" if trial["inferred"] else ""
    cause = trial["unmeasured"]
    remarks = {
        f"Unmeasured: {cause}{inferred}. It counts towards no score or time.": cause,
        "Stopped by the loop guard.": trial["loop_detected"],
        "Stopped by the stagnation guard.": trial["stagnation_detected"],
        "A cached replay, so it has no timing.": trial["replay"],
    }
    texts = {"Input": detail.input, "Output": detail.output, "Error": detail.error or trial["error"]}
    return Part(
        "card",
        {
            "arm": trial["arm"],
            "colour": colour(colour_number),
            "name": " · ".join(
                filter(
                    None, [trial["task"] and f"task {trial['task']}", repeat_name(trial), trial["category"]]
                )
            ),
            "outcome": outcome(trial),
            "run": url("runs", run=trial["run"]),
            "path": trial["path"],
            "remarks": [remark for remark, applies in remarks.items() if applies],
            "texts": [
                (k, units.clipped(units.plain(text), LONGEST_TEXT)) for k, text in texts.items() if text
            ],
            # What held on the blanks of an unmeasured trial is no result.
            "expectations": [
                (label, None if trial["unmeasured"] else held) for label, held in detail.expectations
            ],
            "figures": [(label, text(value)) for label, text, value in figures if value is not None],
        },
    )


def transcript(
    turns: Sequence[Turn],
    start: int = 0,
    count: int = TURNS_A_PAGE,
    parts_at: int | None = None,
    *,
    raw: bool = True,
    longest: int = LONGEST_TEXT,
) -> Part:
    shown = list(enumerate(turns[start : start + count], start))
    return Part(
        "transcript",
        {"turns": shown, "total": len(turns), "parts_at": parts_at, "raw": raw, "longest": longest},
    )


def parting_notice(left: Sequence[Turn], right: Sequence[Turn]) -> Notice:
    if not any(turn.calls for turn in (*left, *right)):
        return Notice("neutral", "Neither transcript has a tool call.")
    if (found := conversation.parting(left, right)) is None:
        return Notice("neutral", "Both made the same tool calls, in the same order.")
    after = f"after {units.plural(found[0], 'identical call')}" if found[0] else "at the first call"
    return Notice("warning", f"Their tool calls part {after}.", links=[Link("Go there", "#parting")])


def repeat_name(trial: Row) -> str:
    if trial["task"] is None:
        return f"row {trial['item'] + 1}"
    return f"repeat {trial['repeat']}" if trial["seed"] is None else f"seed {trial['seed']}"


def outcome(trial: Row) -> str:
    if trial["unmeasured"]:
        return "unmeasured"
    return "completed" if trial["passed"] is None else "passed" if trial["passed"] else "failed"


def table(trials: pd.DataFrame, name: str, *, with_arm: bool = False) -> Table:
    def link(trial: Row) -> str:
        return url("trial", id=trial_id(trial))

    kinds = trials.groupby(["unmeasured", "passed"], dropna=False, sort=False)
    state = kinds.ngroup().map(dict(enumerate(map(outcome, records(kinds.head(1))))))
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
