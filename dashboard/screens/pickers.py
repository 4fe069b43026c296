"""Choosing suites, arms and runs, for the screens that share those choices."""

from contextlib import suppress
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import address
import draw
from evalcore.analysis.periods import SelectionError, bounds
from evalcore.analysis.runs import ranked_arms, suites_of
from evalcore.analysis.sides import Side, side_of
from evalcore.results import Results, remembered
from evalcore.views import units
from evalcore.views.blocks import Notice
from sidebar import Scope, names_by_id

_LISTED_RUNS = 200


@remembered
def _of_suite(results: Results, suite: str) -> Results:
    return results.select(suites=[suite])


def one_suite(results: Results) -> Results:
    """Asks only when the sidebar leaves several."""
    suites = suites_of(results)
    if len(suites) == 1:
        return results
    names = names_by_id(results, "suite")
    first = next(key for key, name in names.items() if name == suites[0])
    return _of_suite(results, names[address.choice("Suite", "on", names, first, width=360)])


def missing(scope: Scope, *parameters: str) -> bool:
    """Say so if the address names an arm that is not there, rather than show another in its place.

    An arm that the sidebar has just left out is simply let go of.
    """
    asked = {arm for name in parameters for arm in st.query_params.get_all(name)} - {"none"}
    forget = partial(address.put, **dict.fromkeys([*parameters, "baseline_runs", "candidate_runs"], ""))
    if not asked <= names_by_id(scope.everything, "arm").keys():
        why = "Its files may be gone, or not be read yet."
        draw.block(Notice("warning", "This link names an arm that is not among these results", [why]))
        st.button("Choose other arms", on_click=forget)
        return True
    if not asked <= names_by_id(scope.results, "arm").keys():
        forget()
    return False


def _tied_to_its_arm(period: str) -> list[str]:
    """The parameter, if it names a run, which another arm will not have."""
    return [] if ".." in address.get(period) or address.get(period) == "latest" else [period]


def period(name: str, results: Results, arms: list[str], below: DeltaGenerator) -> str:
    """All runs, the latest, one of a single arm's runs, or a range of dates, asked for `below`."""
    options = {"all": "All runs", "latest": "Latest run", "..": "Between dates…"}
    if len(arms) == 1:
        runs = side_of(results, arms[0]).runs
        listed = runs[runs["run"].isin([address.get(name), *runs["run"].tail(_LISTED_RUNS)])][::-1]
        options |= {
            run: f"{units.moment(at)} · {run[:4]}"
            for run, at in zip(listed["run"], listed["started"], strict=True)
        }
    asked, span = address.get(name), None
    with suppress(SelectionError):
        span = bounds(asked) if ".." in asked else None
    if span:
        options[asked] = options.pop("..")
    elif asked and ".." not in asked:
        options.setdefault(asked, "A run that is not here")
    chosen = address.choice("Their runs" if arms[1:] else "Its runs", name, options)
    if span:
        start, _, end = asked.partition("..")
        with below.container(horizontal=True, wrap=False):
            address.day(
                "From",
                f"{name}:from",
                span[0] and span[0].date(),
                lambda day: address.put(**{name: f"{day}..{end}"}),
            )
            address.day(
                "To",
                f"{name}:to",
                span[1] and span[1].date(),
                lambda day: address.put(**{name: f"{start}..{day}"}),
            )
    return "" if chosen == "all" else chosen


def sides(scope: Scope, *, several: bool) -> tuple[Side, list[Side], dict[str, str]] | None:
    """A baseline, its candidates, and the parameters that choose them but for `candidate`."""
    results = scope.results
    names = names_by_id(results, "arm")
    if missing(scope, "baseline", "candidate"):
        return None
    ranked = ranked_arms(results, address.get("baseline") or address.get("candidate") or None) or list(names)
    left, right = st.columns(2, gap="medium")
    (first, second), (third, fourth) = left.columns([5, 3]), right.columns([5, 3])
    with first:
        baseline = address.choice(
            "Baseline", "baseline", names, ranked[:2][-1], clears=_tied_to_its_arm("baseline_runs")
        )
    rival = [arm for arm in ranked if arm != baseline][:1]
    clears = _tied_to_its_arm("candidate_runs")
    with third:
        if several:
            candidates = address.choices("Candidates", "candidate", names, rival, clears=clears)
        else:
            candidates = [
                address.choice("Candidate", "candidate", names, next(iter(rival), baseline), clears=clears)
            ]
    with second:
        before = period("baseline_runs", results, [names[baseline]], left)
    with fourth:
        after = period("candidate_runs", results, [names[c] for c in candidates], right)
    # Write the defaults down, or new results would change what is compared under the reader's eyes.
    if not results.pending and candidates and not (address.get("baseline") and address.get("candidate")):
        st.query_params.update({"baseline": baseline, "candidate": candidates})
    chosen = [side_of(results, names[arm], after) for arm in candidates if (arm, after) != (baseline, before)]
    return (
        side_of(results, names[baseline], before),
        chosen,
        {"baseline": baseline, "baseline_runs": before, "candidate_runs": after},
    )
