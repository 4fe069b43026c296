import streamlit as st

import address
import draw
from evalcore.analysis.latency import recorded_times
from evalcore.analysis.runs import busiest_arm
from evalcore.views import history, latency
from evalcore.views.blocks import Notice
from screens import pickers
from sidebar import Scope, names_by_id


def show(scope: Scope) -> None:
    results = scope.results
    names = names_by_id(results, "arm")
    if pickers.missing(scope, "of"):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        arm = address.choice("Arm", "of", names, busiest_arm(results), room=60, width=460)
        lineage = history.lineage(results, names[arm])
        times = {name: latency.title(name) for name in recorded_times(lineage)}
        measure = address.buttons("Time", "measure", times, label_visibility="collapsed") if times else None
    if not results.pending and not address.get("of"):
        st.query_params["of"] = arm
    draw.blocks(
        [Notice("neutral", "", links=history.tonight_links(results, arm)), *history.view(lineage, measure)]
    )
