"""Decide a build from a comparison. An outage must never pass, nor read as a regression."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from evalcore.analysis.compare import Comparison
from evalcore.analysis.sides import Side, is_under
from evalcore.results import Results
from evalcore.schema import Problem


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
    if found.verdict == "withheld":
        doubts.append(f"the verdict is withheld: {found.reason}")
    missing = found.baseline_only_tasks + found.unmeasured_tasks
    shares = {
        "of the candidate's {} trials are unmeasured": (found.candidate_unmeasured, found.candidate_trials),
        "of the baseline's {} tasks are missing from the comparison": (missing, missing + found.shared_tasks),
    }
    for words, (part, whole) in shares.items():
        if found.shared_tasks and part > max_missing * whole + 1e-9:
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
    assert found.interval and found.difference is not None
    hidden = found.difference - found.unmeasured_range[0] if found.unmeasured_range else 0
    return Gate(Exit.PASSED, [], min(1, max(0, max(0, hidden) - found.interval[0])))


def unreadable_files(results: Results, sides: Sequence[Side], selectors: Sequence[str]) -> list[Problem]:
    """The problems that could be a side's files: under its path or, for a name, not named after another arm."""
    paths = [s for s in selectors if os.path.exists(s) and s not in results.arms.index]
    ours = {_squeezed(label) for side in sides for label in side.runs["label"].unique()}
    labels = {_squeezed(label) for label in results.arms["label"]} - {""}

    def could_be_ours(problem: Problem) -> bool:
        if any(is_under(problem.file, path) for path in paths):
            return True
        stem = _squeezed(os.path.basename(problem.path))
        namesake = max(
            (label for label in labels if f"{stem}-".startswith(f"{label}-")), key=len, default=None
        )
        return len(paths) < len(selectors) and (namesake is None or namesake in ours)

    return [problem for problem in results.problems if could_be_ours(problem)]


def _squeezed(name: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", name.lower()))
