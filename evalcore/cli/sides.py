"""From --baseline and --candidate to the runs that they mean."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from evalcore import locations
from evalcore.analysis.gate import could_be_its_files
from evalcore.analysis.selectors import UnknownArm, matching, only_arm
from evalcore.analysis.sides import Side
from evalcore.cli.shared import load_paths
from evalcore.results import Results
from evalcore.schema import Problem


class NotThere(UnknownArm):
    """A side is missing in a way that a failed run would explain as well as a typing error."""


@dataclass(frozen=True)
class Chosen:
    sides: list[Side]
    problems: list[Problem]
    """The unreadable files that could be theirs."""
    loaded: list[Results]


def choose(paths: Sequence[Path], selectors: Sequence[str], periods: Sequence[str]) -> Chosen:
    """A path is read by itself, so that the other side's files cannot rename its arm or claim its trials."""
    on_disk = [os.path.exists(selector) for selector in selectors]
    pool = None
    if paths or (locations.default_results() and not all(on_disk)) or not any(on_disk):
        pool = load_paths(paths)
    chosen = Chosen([], [], [pool] if pool else [])
    for selector, period, exists in zip(selectors, periods, on_disk, strict=True):
        named = pool is not None and selector in (*pool.arms.index, *pool.arms["label"])
        own = load_paths([Path(selector)]) if exists and (all(on_disk) or not named) else None
        if own and (len(own.runs) or own.problems or not named):
            side, problems = only_arm(own, selector, period), own.problems
            chosen.loaded.append(own)
        else:
            side, problems = _by_name(pool, selector, period)
        chosen.sides.append(side)
        chosen.problems.extend(problem for problem in problems if problem not in chosen.problems)
    if chosen.sides[0].name == chosen.sides[1].name:
        for i in (i for i, exists in enumerate(on_disk) if exists):
            chosen.sides[i] = replace(chosen.sides[i], name=f"{chosen.sides[i].name} in {selectors[i]}")
    return chosen


def _by_name(pool: Results | None, selector: str, period: str) -> tuple[Side, list[Problem]]:
    if pool is None:
        raise NotThere(f"there is no file or directory {selector}")
    try:
        side = only_arm(matching(pool, selector), selector, period)
    except UnknownArm as error:
        unreadable = "".join(f"\n{p.path} is unreadable: {p.message}" for p in pool.problems[:5])
        if unreadable or os.path.isdir(os.path.dirname(selector)):
            raise NotThere(f"{error}{unreadable}") from None
        raise
    return side, could_be_its_files(pool, side)
