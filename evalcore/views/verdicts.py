"""A comparison in plain sentences."""

from collections.abc import Iterator

from evalcore.analysis.compare import NO_SCORES, Comparison
from evalcore.analysis.paired import Interval
from evalcore.analysis.shifts import Shift
from evalcore.views import units
from evalcore.views.blocks import Notice, Tone, url
from evalcore.views.metrics import METRICS

_TONES: dict[str, Tone] = {"better": "good", "worse": "bad", "withheld": "warning"}


def notice(found: Comparison) -> Notice:
    tone = "neutral" if found.reason == NO_SCORES else _TONES.get(found.verdict, "neutral")
    return Notice(tone, headline(found), list(_reasoning(found)))


def headline(found: Comparison) -> str:
    a, b = found.baseline, found.candidate
    if found.reason == NO_SCORES:
        return f"{b} against {a}, on speed alone: {NO_SCORES}."
    if found.verdict == "withheld":
        return f"Verdict withheld on {b} against {a}: {found.reason}."
    return {
        "better": f"{b} is better than {a}.",
        "worse": f"{b} is worse than {a}.",
        "equivalent": f"{b} is equivalent to {a}, within ±{found.margin * 100:g} points.",
        "unresolved": f"Unresolved: these results cannot tell {b} from {a}.",
    }[found.verdict]


def _reasoning(found: Comparison) -> Iterator[str]:
    if found.difference is not None and found.interval:
        assert found.baseline_value is not None and found.candidate_value is not None
        metric = METRICS[found.metric]
        yield (
            f"{metric.label}, averaged over {units.plural(found.shared_tasks, 'shared task')}: "
            f"{metric.text(found.candidate_value)} against {metric.text(found.baseline_value)}, "
            f"{units.points(found.difference)} "
            f"(95% interval {units.span(found.interval)})."
        )
        yield from _confidence(found)
    if found.baseline_unmeasured or found.candidate_unmeasured:
        lost = f"Unmeasured: {found.baseline_unmeasured:,} of the baseline's {found.baseline_trials:,} trials and "
        lost += f"{found.candidate_unmeasured:,} of the candidate's {found.candidate_trials:,}."
        if found.unmeasured_range:
            tasks = found.shared_tasks + found.unmeasured_tasks
            lost += (
                f" Had they been measured, the difference over all {tasks:,} tasks could be anywhere from "
            )
            lost += f"{units.span(found.unmeasured_range)} points."
        yield lost
    if found.wall_time_speedup:
        basis = "measured wall time" + " on shared tasks" * bool(found.shared_tasks)
        yield _speed(found.wall_time_speedup, found.wall_time_speedup_interval, basis)
    if found.first_token_speedup and found.difference is None:
        yield _speed(
            found.first_token_speedup, found.first_token_speedup_interval, "mean time to first token"
        )
    left_out = {
        "only the baseline ran": found.baseline_only_tasks,
        "only the candidate ran": found.candidate_only_tasks,
        "a side did not measure": found.unmeasured_tasks,
    }
    if any(left_out.values()) and found.shared_tasks:
        listed = [f"{units.plural(n, 'task')} that {why}" for why, n in left_out.items() if n]
        yield f"Left out: {'; '.join(listed)}."
    if found.shared_runs and found.shared_tasks:
        yield f"Both selections held {units.plural(found.shared_runs, 'run')}, counted on one side only."


def _confidence(found: Comparison) -> Iterator[str]:
    if found.composite_axes:
        yield f"Over the axes that both have: {', '.join(METRICS[a].label.lower() for a in found.composite_axes)}."
    if found.suite_interval is None:
        yield "Neither arm has repeats, so the interval is the one over tasks."
    elif found.new_tasks_interval:
        holds = "" if found.verdict not in ("better", "worse") else _holds(found.new_tasks_interval)
        yield f"On new tasks like these: {units.span(found.new_tasks_interval)} points{holds}."
        if found.new_tasks_interval[0] > found.suite_interval[0] + 0.02:
            yield "That is the narrower one only because the tasks happened to agree better than the seeds do."
    if found.runs_disagree:
        yield "Whole runs vary by more than seeds explain, so the intervals are widened."
    if found.candidates > 1:
        yield f"The verdict is adjusted for {found.candidates} candidates by Holm's method; the intervals are not."
    if found.verdict == "unresolved" and found.more_seeds:
        yield f"About {units.plural(found.more_seeds, 'more seed')} per arm would settle a difference of this size."
    elif found.verdict == "unresolved":
        yield "The difference seen is too small for seeds to settle; more of them could show equivalence."


def _holds(interval: Interval) -> str:
    return (
        ", so it may not hold there" if interval[0] <= 0 <= interval[1] else ", so it should hold there too"
    )


def _speed(speedup: float, interval: Interval | None, basis: str) -> str:
    word = "faster" if speedup >= 1 else "slower"
    shown = [ratio if speedup >= 1 else 1 / ratio for ratio in (speedup, *(interval or ()))]
    text = f"Speed: the candidate is {units.times(shown[0])} {word} by {basis}"
    if interval is None:
        return f"{text}."
    noise = ", which is within noise" if interval[0] <= 1 <= interval[1] else ""
    return f"{text} ({units.times(min(shown[1:]))} to {units.times(max(shown[1:]))}){noise}."


def shift_url(shift: Shift, arm_id: str) -> str:
    return url(
        "compare", baseline=arm_id, candidate=arm_id, baseline_runs=shift.before, candidate_runs=shift.after
    )
