"""Decide a build from a comparison. An outage must never pass, nor read as a regression."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from evalcore.analysis.compare import NO_SCORES, Comparison
from evalcore.analysis.sides import Side
from evalcore.results import Results
from evalcore.schema import Problem

ALARMING_DROP = 0.25


class Exit(IntEnum):
    PASSED = 0
    REGRESSED = 1
    COULD_NOT_MEASURE = 3


@dataclass(frozen=True)
class Gate:
    exit: Exit
    reasons: list[str]
    undetected_drop: float | None = None
    """On a pass: the largest drop that the interval, widened by unmeasured trials, still allows."""


def gate(
    found: Comparison,
    unreadable: Sequence[Problem] = (),
    *,
    max_missing: float = 0.1,
    max_slowdown: float | None = None,
) -> Gate:
    """`max_slowdown` of 0.2 fails a candidate whose whole interval is more than 20% slower."""
    doubts = [f"{problem.path} is unreadable: {problem.message}" for problem in unreadable]
    speed_only = found.reason == NO_SCORES and max_slowdown is not None
    if found.verdict == "withheld" and not speed_only:
        doubts.append(f"the verdict is withheld: {found.reason}")
    if found.verdict == "unresolved" and found.runs_disagree and (found.difference or 0) <= -ALARMING_DROP:
        doubts.append("the candidate is far lower, but whole runs vary too much to say how far")
    missing = found.baseline_only_tasks + found.unmeasured_tasks
    shares = {
        "of the candidate's {} trials are unmeasured": (found.candidate_unmeasured, found.candidate_trials),
        "of the baseline's {} tasks are missing from the comparison": (missing, missing + found.shared_tasks),
    }
    for words, (part, whole) in shares.items():
        if (found.shared_tasks or speed_only) and part > max_missing * whole + 1e-9:
            doubts.append(f"{part} {words.format(whole)}, more than the {max_missing * 100:g}% allowed")
    speed = found.wall_time_speedup_interval
    if max_slowdown is not None and speed is None and not doubts:
        doubts.append("speed is gated, but the arms have no wall times to compare")
    if doubts:
        return Gate(Exit.COULD_NOT_MEASURE, doubts)
    faults = ["the candidate is worse"] if found.verdict == "worse" else []
    if max_slowdown is not None and speed and 1 / speed[1] > 1 + max_slowdown:
        faults.append(
            f"the candidate is at least {1 / speed[1] - 1:.0%} slower; {max_slowdown * 100:g}% is allowed"
        )
    if faults:
        return Gate(Exit.REGRESSED, faults)
    if found.interval is None or found.difference is None:
        return Gate(Exit.PASSED, ["there are no scores, so only speed was gated"])
    hidden = found.difference - found.unmeasured_range[0] if found.unmeasured_range else 0
    return Gate(Exit.PASSED, [], min(1, max(0, max(0, hidden) - found.interval[0])))


def could_be_its_files(results: Results, side: Side) -> list[Problem]:
    """The unreadable files among those that a side was chosen from by name, but for those named after another arm."""
    ours = {_squeezed(label) for label in side.runs["label"].unique()}
    labels = {_squeezed(label) for label in results.arms["label"]} - {""}

    def namesake(problem: Problem) -> str | None:
        stem = _squeezed(os.path.basename(problem.path))
        return max((label for label in labels if f"{stem}-".startswith(f"{label}-")), key=len, default=None)

    return [problem for problem in results.problems if namesake(problem) in (None, *ours)]


def _squeezed(name: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", name.lower()))
