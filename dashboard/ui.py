"""One run of the page: navigation, the sidebar and the chosen screen."""

import json
from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage

import address
import draw
import live
import sidebar
from evalcore import formats
from evalcore.results import Results
from evalcore.views import html
from evalcore.views.blocks import Notice
from screens import compare, health, history, latency, overview, runs, tasks, trial

HERE = Path(__file__).parent
SIDES = ("baseline", "candidate", "baseline_runs", "candidate_runs")
SCREENS = {
    "Overview": (overview, "leaderboard"),
    "Compare": (compare, "compare_arrows"),
    "Tasks": (tasks, "grid_on"),
    "Latency": (latency, "timer"),
    "History": (history, "timeline"),
    "Runs": (runs, "list"),
    "Health": (health, "monitor_heart"),
    "Trial": (trial, "chat"),
}


def snapshot() -> Results:
    """The latest results or, while updates are paused, those of that moment."""
    if st.session_state.get("live", True):
        st.session_state.pop("held", None)
        return live.watcher().results
    held: Results = st.session_state.setdefault("held", live.watcher().results)
    return held


def scripts() -> str:
    source = "".join((HERE / name).read_text(encoding="utf-8") for name in ("links.js", "follow.js"))
    return f"<script>{source.replace('__SCOPE__', json.dumps(address.SCOPE))}</script>"


def waiting(results: Results) -> Notice:
    roots = live.watcher().roots
    lines = [f"Watching {root}{'' if root.exists() else ', which does not exist yet'}." for root in roots]
    lines.append(
        f"Results appear as soon as they are written, in these formats: {', '.join(formats.names())}."
    )
    return Notice("neutral", "Waiting for results", lines)


def show_screen(title: str, scope: sidebar.Scope, *, paused: bool) -> None:
    everything = scope.everything
    st.title(title, anchor=False)
    with st.container():
        if paused:
            draw.block("Live updates are paused: results that arrive from now on are not shown.")
        if everything.pending:
            done = everything.files - everything.pending
            counted = f"{done:,} of {everything.files:,} files read, newest first. " if done else ""
            st.progress(done / everything.files, f"{counted}Figures are partial and no verdict is given yet.")
        elif everything.refining:
            draw.block("Scores are complete. Times to first tool call are still being read, and are partial.")
    if len(scope.results.runs) or title == "Health":
        SCREENS[title][0].show(scope)
    elif len(everything.runs):
        draw.block(Notice("neutral", "No run matches the sidebar's suite, arms and dates."))
    elif not everything.pending:
        draw.block(waiting(everything))
        if everything.files:
            health.show(scope)


def navigation(pages: list[StreamlitPage], unreadable: int) -> None:
    for page in pages:
        badge = f" :orange-badge[{unreadable} unreadable]" if unreadable and page.title == "Health" else ""
        # These two show the same comparison.
        sides = SIDES if page.title in ("Compare", "Tasks") else ()
        icon = f":material/{SCREENS[page.title][1]}:"
        st.page_link(
            page, label=page.title + badge, icon=icon, query_params=address.scope(*sides), width="stretch"
        )


def main() -> None:
    # No icon here: Streamlit would make it the favicon, which it fetches from the network.
    pages = [
        st.Page(
            lambda: None,
            title=title,
            url_path=title.lower(),
            default=title == "Overview",
        )
        for title in SCREENS
    ]
    title = st.navigation(pages, position="hidden").title
    st.set_page_config(
        f"{title} · evalcore", str(HERE / "icon.svg"), layout="wide", initial_sidebar_state=250
    )
    st.logo(str(HERE / "logo.svg"), icon_image=str(HERE / "icon.svg"))
    st.html(f"<style>{html.stylesheet()}{(HERE / 'page.css').read_text(encoding='utf-8')}</style>")
    results = snapshot()
    with st.sidebar:
        with st.container(gap="xsmall"):
            navigation(pages[:-1], len(results.problems))
        scope = sidebar.filters(results)
        sidebar.source(scope)
        following = st.toggle(
            "Live updates", True, key="live", help="Turn off to keep the results as they are now."
        )
        st.html(scripts(), unsafe_allow_javascript=True)
        if following:
            st.button("Redraw", key=f"version-{live.version(results)}")  # Hidden: follow.js presses it.
    show_screen(title, scope, paused=not following)


main()
