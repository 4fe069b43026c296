"""The one table of metrics: what each is called, how it is written, and who is counted."""

from collections.abc import Callable
from typing import NamedTuple

from evalcore.views import units


class Metric(NamedTuple):
    label: str
    text: Callable[[float], str]
    help: str


_TIMES = {
    "time_to_first_tool_call_ms": (
        "time to first tool call",
        "From the start of a trial to its first tool call, over measured trials that made one.",
    ),
    "time_to_first_token_ms": (
        "time to first token",
        "From the start of a trial to its first streamed token, over measured trials that recorded one.",
    ),
    "wall_ms": ("wall time per trial", "From the start of a trial to its end, over measured trials."),
}

METRICS = {
    "task_completion": Metric(
        "Passed",
        units.percent,
        "Passes ÷ measured trials. Higher is better. An unmeasured trial is neither a pass nor a failure; "
        "a loop or a spent budget is a failure.",
    ),
    "mean_score": Metric(
        "Score", units.score, "Mean score from 0 to 1, with partial credit, over measured trials."
    ),
    "tool_accuracy": Metric(
        "Tool accuracy",
        units.percent,
        "Mean credit for the expected tool calls over measured trials; partly right arguments earn part of it.",
    ),
    "loop_avoidance": Metric(
        "Loop avoidance",
        units.percent,
        "Share that tripped no loop or stagnation guard, of the measured trials that could have: those with "
        "two turns of tool calls, or a tripped guard. Absent when there are none.",
    ),
    "composite": Metric(
        "Composite",
        units.score,
        "Weighted mean of tool accuracy, loop avoidance and passing, over the axes that the arm has. Arms with "
        "different axes are comparable only on the Compare screen, which uses the shared ones.",
    ),
    "seeds": Metric(
        "Seeds",
        units.count,
        "Repeats of the suite: seeds, epochs or further runs. A seed run twice counts once.",
    ),
    "runs": Metric("Trials", units.count, "Attempts at a task, measured or not."),
    "unmeasured_runs": Metric("Unmeasured", units.count, "Trials that say nothing about the model."),
    "loop_eligible": Metric("Trials that could loop", units.count, "The denominator of loop avoidance."),
    "transport_retries": Metric(
        "Transport retries",
        units.count,
        "Attempts that were thrown away because the model could not be reached.",
    ),
    "tg_tps": Metric(
        "Tokens per second",
        units.decimal,
        "Completion tokens ÷ wall time, over measured trials that report both: one trial's pace, not that of a "
        "server running many at once.",
    ),
    "total_completion_tokens": Metric("Completion tokens", units.count, "Summed over measured trials."),
    "mean_completion_tokens": Metric(
        "Tokens per trial", units.count, "Mean completion tokens over measured trials that report usage."
    ),
    "measured_wall_ms": Metric(
        "Measured wall time",
        units.duration,
        "Wall time summed over measured trials. It grows with their number, so compare the time per trial.",
    ),
    "total_wall_ms": Metric(
        "Cost: total wall time",
        units.duration,
        "Wall time summed over all trials, also those that ran at once or waited on a dead server. What the suite "
        "cost, not how fast the arm is: it is never compared or ranked.",
    ),
    "cost_usd": Metric("Cost: dollars", units.dollars, "What the files say that all trials cost."),
    "p50_wall_ms": Metric("p50 wall time, nearest rank", units.duration, "As eval-core computes it."),
    "p95_wall_ms": Metric("p95 wall time, nearest rank", units.duration, "As eval-core computes it."),
    "llm_calls": Metric("Model calls", units.count, "Requests to the model in measured trials."),
    "answer_chars": Metric("Answer bytes", units.count, "UTF-8 bytes of answers in measured trials."),
    "reasoning_chars": Metric(
        "Reasoning bytes", units.count, "UTF-8 bytes of reasoning; 0 if the server does not set it apart."
    ),
    "max_tool_calls_in_batch": Metric("Largest batch of tool calls", units.count, "Most calls in one turn."),
    "system_warnings": Metric("System warnings", units.count, "Warnings raised in measured trials."),
    **{key: Metric(name.capitalize(), units.duration, about) for key, (name, about) in _TIMES.items()},
    **{
        f"{statistic}_{key}": Metric(f"{statistic.capitalize()} {name}", units.duration, about)
        for key, (name, about) in _TIMES.items()
        for statistic in ("median", "mean")
    },
}
