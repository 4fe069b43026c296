"""From a name or a path, as a person types it, to one arm."""

import os
import re

import pandas as pd

from evalcore.analysis.periods import SelectionError, within
from evalcore.analysis.sides import Side
from evalcore.results import Results

_LISTED = 12


class UnknownArm(SelectionError):
    """Nothing that was read has the name."""


def only_arm(results: Results, selector: str, period: str) -> Side:
    """The one arm that `selector` picked out, in a period as a person types it."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", period):
        period = f"{period}..{period}"
    elif period not in ("", "latest") and ".." not in period and not (results.runs["run"] == period).any():
        raise SelectionError(
            f"{period!r} is not 'latest', a date, FROM..TO, or the id of a run of {selector!r}"
        )
    if period == "latest" and results.runs["label"].nunique() == results.runs["config"].nunique() == 1:
        # A label whose suite has grown is several arms, of which only the newest is meant.
        newest = results.runs.drop_duplicates("suite_name", keep="last")["arm"]
        results = results.select(arms=newest)
    found, when = within(results, period)
    if len(found.arms) > 1:
        raise SelectionError(f"{selector!r} holds {len(found.arms)} arms; name one of: {_listed(found)}")
    return Side(next(iter(found.arms.index), selector) + when, found)


def _is_under(file: str, path: str) -> bool:
    """Whether `file` is `path` or inside it, by name or once links are followed."""
    pairs = (file, os.path.abspath(path)), (os.path.realpath(file), os.path.realpath(path))
    return any(f == p or f.startswith(os.path.join(p, "")) for f, p in pairs)


def matching(results: Results, selector: str, *, path_first: bool = False) -> Results:
    """The runs of an arm's name, a label, a path, or a part of a label."""
    arms = results.arms
    labels = arms["label"].astype("str")
    named = next((mask for mask in (arms.index == selector, labels == selector) if mask.any()), None)
    if os.path.exists(selector) and (path_first or named is None):
        files = pd.concat([results.runs[["file", "run"]], results.copies])
        held = [
            run for file, run in zip(files["file"], files["run"], strict=True) if _is_under(file, selector)
        ]
        if held or named is None:
            return results.select(runs=held)
    if named is not None:
        return results.select(arms=arms.index[named])
    parts = [selector in (*label.split(" / "), label.rpartition("/")[2]) for label in labels]
    if any(parts):
        return results.select(arms=arms.index[parts])
    raise UnknownArm(f"no arm, file or directory is called {selector!r}; the arms are: {_listed(results)}")


def _listed(results: Results) -> str:
    names = list(results.arms.index)
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return (", ".join(map(repr, names[:_LISTED])) or "none") + more
