import json
from math import ceil

import streamlit as st

import address
import draw
from evalcore.analysis.frames import records
from evalcore.analysis.trials import find_trial, neighbours, of_task, same_task, trial_id
from evalcore.results import Results
from evalcore.store.detail import read_detail
from evalcore.views import conversation, trial, units
from evalcore.views.blocks import Heading, Link, Notice, Row, url
from sidebar import Scope, names_by_id

_LISTED = 300


def show(scope: Scope) -> None:
    results = scope.everything
    if task := address.get("task"):
        _task(scope.results, task)
        return
    asked = {
        name: address.get(name)
        for name in ("id", "beside")
        if name == "id" or address.get(name) not in ("", "none")
    }
    shown = {name: found for name, wanted in asked.items() if (found := find_trial(results, wanted))}
    if len(shown) < len(asked):
        why = "Its file may have been moved, rewritten or deleted, or not be read yet."
        draw.block(Notice("warning", "This link names a trial that is not in the results", [why]))
    if not shown:
        return
    _choose_other(results, next(iter(shown.values())), shown.get("beside"))
    details = [read_detail(results, row) for row in shown.values()]
    # Two trials move together, so that they stay on the same task.
    near = {name: neighbours(results, row) for name, row in shown.items()}
    steps = {
        text: {name: ids[i] for name, ids in near.items()} for i, text in enumerate(("← Previous", "Next →"))
    }
    links = [
        Link(text, url("", **{k: v or "" for k, v in to.items()}, page_turns=""))
        for text, to in steps.items()
        if all(to.values())
    ]
    draw.block(Notice("neutral", "", links=links))
    for column, row, detail in zip(st.columns(len(shown)), shown.values(), details, strict=True):
        with column:
            draw.block(trial.card(row, detail, results.arms["colour"][row["arm"]]))
    _transcripts(results, list(shown.values()), [conversation.turns(detail.messages) for detail in details])


def _task(results: Results, task: str) -> None:
    names = names_by_id(results, "arm")
    arms = [names[arm] for arm in st.query_params.get_all("of") if arm in names]
    trials = of_task(results.select(arms=arms or None), task).join(results.arms[["colour"]], on="arm")
    draw.blocks(
        [Heading(task, units.plural(len(trials), "trial")), trial.table(trials, "trials", with_arm=True)]
    )


def _choose_other(results: Results, first: Row, beside: Row | None) -> None:
    """Offer the same task's other trials; any other trial can be named by its id or address."""
    rows = [*records(same_task(results, first, _LISTED)), *filter(None, [beside])]
    options = {"none": "Nothing"} | {
        trial_id(row): trial.title(row) for row in rows if trial_id(row) != trial_id(first)
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        address.choice("Show beside it", "beside", options, room=80, width=560)
        if beside is None:
            st.button(
                "Held: now open another trial"
                if st.session_state.get("kept") == trial_id(first)
                else "Hold for comparing",
                on_click=st.session_state.update,
                args=[{"kept": trial_id(first)}],
                help="Then open any other trial, and choose to show this one beside it.",
            )
            if (kept := st.session_state.get("kept")) and kept != trial_id(first):
                st.button("Show the held trial beside it", on_click=address.put, kwargs={"beside": kept})


def _transcripts(results: Results, rows: list[Row], sides: list[list[conversation.Turn]]) -> None:
    parting = conversation.parting(*sides) if len(sides) == 2 else None
    at = parting[1:] if parting else (None, None)
    size, longest = trial.TURNS_A_PAGE, max(map(len, sides))
    start = draw.first_row("turns", longest, size, default_page=(at[0] or 0) // size + 1)
    parted = [trial.parting_notice(*sides)] if len(sides) == 2 and longest else []
    draw.blocks([Heading("Transcript", units.plural(longest, "turn") if longest else ""), *parted])
    address.pager("turns", ceil(longest / size), start // size + 1)
    for number, (column, row, turns) in enumerate(zip(st.columns(len(sides)), rows, sides, strict=True)):
        with column:
            draw.block(trial.transcript(turns, start, parts_at=at[number]))
            _raw(results, row, number, opened=not turns)


def _raw(results: Results, row: Row, number: int, *, opened: bool) -> None:
    def text() -> str:
        raw = read_detail(results, row, raw=True).raw
        return json.dumps(raw, indent=2, ensure_ascii=False, default=str).encode(errors="replace").decode()

    expander = st.expander("Raw JSON", opened, key=f"raw:{number}:{opened}", on_change="rerun")
    if expander.open:
        expander.code(units.clipped(text(), trial.LONGEST_TEXT), "json", wrap_lines=True)
        expander.download_button(
            "Download all of it", text, "trial.json", key=f"json:{number}", on_click="ignore"
        )
