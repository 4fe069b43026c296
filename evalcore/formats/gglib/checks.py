"""The checks that gglib applies to its own reports, by its rules and from its stored figures."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from statistics import NormalDist, fmean
from typing import Any, NamedTuple

from evalcore.formats.gglib.models import Candidate, Proxy, Report, Result
from evalcore.schema import Note

CONTROL_GAP = 0.05
Sides = Iterable[tuple[Sequence[Result], Sequence[Result]]]


class Paired(NamedTuple):
    pairs: int
    unmeasured_pairs: int
    wins: int
    losses: int
    ties: int
    mean_delta: float
    p_value: float | None


def paired(tasks: Sides) -> Paired | None:
    """Match baseline and treatment by task and seed, and compare their tool-match scores."""
    pairs = [pair for baseline, treatment in tasks for pair in zip(baseline, treatment, strict=False)]
    kept = [(a, b) for a, b in pairs if a.unmeasured is None and b.unmeasured is None]
    deltas = [b.tool_match_score - a.tool_match_score for a, b in kept]
    if not deltas:
        return None
    wins, losses = sum(d > 0 for d in deltas), sum(d < 0 for d in deltas)
    ties = len(deltas) - wins - losses
    return Paired(len(deltas), len(pairs) - len(kept), wins, losses, ties, fmean(deltas), _wilcoxon(deltas))


def _wilcoxon(deltas: Sequence[float]) -> float | None:
    """One-sided, always by the normal approximation, and only from eight non-zero differences."""
    sizes = Counter(abs(d) for d in deltas if d)
    n = sizes.total()
    if n < 8:
        return None
    rank, below = {}, 0
    for size, tied in sorted(sizes.items()):
        rank[size], below = below + (tied + 1) / 2, below + tied
    negative = sum(rank[-d] for d in deltas if d < 0)
    variance = n * (n + 1) * (2 * n + 1) / 24 - sum(t**3 - t for t in sizes.values()) / 48
    return NormalDist(n * (n + 1) / 4, variance**0.5).cdf(negative + 0.5)


def control(report: Report) -> tuple[str, float] | None:
    """The verdict on the deliberately ruined arm, and the size of its gap."""
    if report.control is None:
        return None
    gap = report.gglib.composite - report.control.composite
    return "moved" if gap >= CONTROL_GAP else "too_small" if gap >= 0 else "wrong_direction", abs(gap)


def noise_gaps(report: Report) -> list[float]:
    """The composite gap of every pair among the baseline and its replicates. Their mean is the floor."""
    return [abs(a.composite - b.composite) for a, b in combinations([report.raw, *report.replicates], 2)]


def effect(report: Report) -> tuple[str, float | None] | None:
    """The verdict on the stored composite delta, and its size in noise floors."""
    gaps, delta = noise_gaps(report), report.delta.composite
    if not gaps or delta is None:
        return None
    floor = fmean(gaps)
    verdict = "exceeds_noise" if delta and abs(delta) >= 2 * floor else "within_noise"
    return verdict, abs(delta) / floor if floor else None


def unstable_tasks(report: Report) -> list[str]:
    flips = [any(len({r.passed for r in arm}) > 1 for arm in (task.raw, task.gglib)) for task in report.tasks]
    return [task.task_id for task, flipped in zip(report.tasks, flips, strict=True) if flipped]


def apply_verdict(candidates: Sequence[Candidate]) -> dict[str, Any]:
    """Whether gglib would apply the best tune candidate, with the figures behind that."""
    full = [c for c in candidates if not c.pruned]
    twins = [c for c in full if c.source.kind.startswith("incumbent")]
    rivals = [c for c in full if not c.source.kind.startswith("incumbent")]
    if len(twins) != 2 or not rivals:
        return {"verdict": "uncalibrated" if len(twins) != 2 else "incumbent_stands"}
    winner = max(rivals, key=lambda c: c.composite_score)
    if any(r.unmeasured is not None for c in (winner, *twins) for r in c.task_results):
        return {"verdict": "contaminated"}
    incumbent = fmean(twin.composite_score for twin in twins)
    margin, drift = (
        winner.composite_score - incumbent,
        abs(twins[0].composite_score - twins[1].composite_score),
    )
    before = {r.task_id: r for r in twins[0].task_results}
    test = paired(([before[r.task_id]], [r]) for r in winner.task_results if r.task_id in before)
    objections = {
        "incumbent_stands": margin <= 0,
        "within_drift": margin < 2 * drift,
        "paired_disagrees": test is not None and test.losses > test.wins,
    }
    verdict = next((name for name, holds in objections.items() if holds), "apply")
    return {"verdict": verdict, "margin": margin, "drift": drift, "incumbent_mean": incumbent, "paired": test}


def notes(report: Report) -> list[Note]:
    arms = ([r for task in report.tasks for r in getattr(task, role)] for role in ("raw", "gglib"))
    if any(all(r.unmeasured is not None for r in arm) for arm in arms):
        return []  # Every check would rest on the scores of an empty column.
    found = []
    if report.control and not report.control.is_empty_column and (checked := control(report)):
        verdict, gap = checked
        text = {
            "moved": f"the ruined control scored {gap:.3f} lower, so this suite can see a change.",
            "too_small": f"the control did not move. Ruined sampling cost only {gap:.3f} (gglib asks for "
            f"{CONTROL_GAP}), so this suite may be blind to real changes.",
            "wrong_direction": f"the control did not move down. Ruined sampling scored {gap:.3f} higher, "
            "so this suite may be blind to real changes.",
        }[verdict]
        found.append(Note("gglib's control", f"{verdict}: {text}", warning=verdict != "moved"))
    if not any(arm.is_empty_column for arm in report.replicates) and (gaps := noise_gaps(report)):
        pairs = f"{len(gaps)} pair{'s' * (len(gaps) > 1)}"
        text = f"{fmean(gaps):.3f} in composite, over {pairs} of identical arms."
        if judged := effect(report):
            size = "" if judged[1] is None else f", {judged[1]:.1f}× the floor"
            text += f" By gglib's rule of thumb the stored effect is {judged[0]}{size}."
        found.append(Note("gglib's A/A noise floor", text))
    if unstable := unstable_tasks(report):
        found.append(Note("gglib's unstable tasks", ", ".join(unstable)))
    return found + _paired_note(paired((task.raw, task.gglib) for task in report.tasks))


def proxy_notes(proxy: Proxy) -> list[Note]:
    return _paired_note(paired((task.raw_auto, task.proxy) for task in proxy.tasks))


def tune_notes(candidates: Sequence[Candidate]) -> list[Note]:
    found = apply_verdict(candidates)
    text = found["verdict"]
    if "margin" in found:
        text += f": the best candidate leads by {found['margin']:.3f}; the drift is {found['drift']:.3f}."
    return [Note("gglib's apply verdict", text), *_paired_note(found.get("paired"))]


def _paired_note(test: Paired | None) -> list[Note]:
    if test is None:
        return []
    p = "too few differences for a p-value" if test.p_value is None else f"one-sided p = {test.p_value:.3g}"
    dropped = f"; {test.unmeasured_pairs} unmeasured pairs dropped" if test.unmeasured_pairs else ""
    counts = f"{test.wins} wins, {test.losses} losses, {test.ties} ties in {test.pairs} pairs"
    return [Note("gglib's paired test", f"{counts}; {p}{dropped}.")]
