"""The sidebar: what narrows every screen, and where the results come from."""

import weakref
from contextlib import suppress
from dataclasses import astuple, dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import NamedTuple

import streamlit as st

import address
import draw
import guard
import live
from evalcore.analysis.axes import COMPOSITE_AXES, DEFAULT_WEIGHTS, Weights
from evalcore.results import Results, remembered
from evalcore.views import units
from evalcore.views.blocks import Notice
from evalcore.views.metrics import METRICS


class Filters(NamedTuple):
    """A suite and arms by id, and days. What is empty leaves everything in."""

    suite: str = ""
    arms: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None


@dataclass(frozen=True)
class Scope:
    """What a screen works on."""

    everything: Results
    results: Results
    """Narrowed by the filters."""
    filters: Filters
    weights: Weights


@remembered
def names_by_id(results: Results, kind: str) -> dict[str, str]:
    """Arms or suites in order of name. Addresses hold ids, which stay the same when a name grows."""
    arms = results.arms.reset_index().sort_values(kind)
    return dict(zip(arms[f"{kind}_id"], arms[kind], strict=True))


@remembered
def _narrowed(results: Results, by: Filters) -> Results:
    suites, arms = (names_by_id(results, kind) for kind in ("suite", "arm"))
    return results.select(
        suites=[suites.get(by.suite, "")] if by.suite else None,
        arms=[arms.get(arm, "") for arm in by.arms] or None,
        since=by.since,
        until=by.until,
    )


def filters(everything: Results) -> Scope:
    suites = {"": "All suites"} | names_by_id(everything, "suite")
    suite = address.choice("Suite", "suite", suites, clears=["arm"], room=28)
    arms = names_by_id(_narrowed(everything, Filters(suite)), "arm")
    chosen = address.choices("Arms", "arm", arms, room=28, placeholder="All arms")
    since, until = address.parsed_day("since"), address.parsed_day("until")
    with st.expander("Dates", expanded=bool(since or until)):
        address.day("From", "since", since, lambda day: address.put(since=day))
        address.day("To", "until", until, lambda day: address.put(until=day))
    with st.expander("Composite weights", expanded=bool(address.get("weights"))):
        weights = _weights()
    by = Filters(suite, tuple(chosen), since, until)
    return Scope(everything, _narrowed(everything, by), by, weights)


def _weights() -> Weights:
    weights = DEFAULT_WEIGHTS
    with suppress(ValueError):
        weights = Weights.parse(address.get("weights"))

    def write() -> None:
        address.put(weights=",".join(f"{st.session_state[axis]:g}" for axis in COMPOSITE_AXES))

    for axis, weight in zip(COMPOSITE_AXES, astuple(weights), strict=True):
        st.session_state[axis] = float(weight)
        st.number_input(METRICS[axis].label, 0.0, step=0.1, key=axis, on_change=write)
    if address.get("weights") == "0,0,0":
        draw.block("One weight must be above 0, so these are the defaults.")
    return weights


def source(scope: Scope) -> None:
    roots = live.watcher().roots
    with st.expander("Results directory"):
        draw.blocks([*map(str, roots), units.plural(scope.everything.files, "file")])
        # Only typed here, and only by someone at this machine: an address can never choose what is read.
        if guard.on_loopback():
            st.text_input(
                "Switch all tabs to", key="directory", placeholder="A directory or file", on_change=_switch
            )
            if st.session_state.get("directory"):
                draw.block(Notice("warning", "There is no such directory or file."))
    if len(scope.results.runs):
        report = partial(_report, weakref.ref(scope.everything), scope.filters, scope.weights)
        st.download_button(
            "Download report",
            report,
            "report.html",
            "text/html",
            on_click="ignore",
            icon=":material/download:",
            width="stretch",
            help="One offline file of what the sidebar selects, transcripts included.",
        )


def _report(shown: "weakref.ref[Results]", by: Filters, weights: Weights) -> bytes:
    """Streamlit keeps this call for as long as the tab is not redrawn, which must not keep a snapshot."""
    from evalcore.report import build_report

    results = _narrowed(shown() or live.watcher().results, by)
    return build_report(results, weights=weights).encode(errors="replace")


def _switch() -> None:
    typed = st.session_state["directory"].strip().strip("\"'")
    with suppress(OSError, RuntimeError, ValueError):
        if typed and Path(typed).expanduser().exists():
            live.watcher(switch_to=[typed])
            st.session_state["directory"] = ""
            st.session_state.pop("held", None)
            st.query_params.clear()
