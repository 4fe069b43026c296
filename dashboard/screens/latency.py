import streamlit as st

import address
import draw
from evalcore.analysis.latency import recorded_times
from evalcore.views import flags, latency
from evalcore.views.blocks import Notice
from screens import pickers
from sidebar import Scope


def show(scope: Scope) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        results = pickers.one_suite(scope.results)
        times = {name: latency.title(name) for name in recorded_times(results)}
        measure = (
            address.buttons("Measure", "measure", times, label_visibility="collapsed") if times else None
        )
    draw.blocks(flags.empty_columns(results))
    if measure is None:
        draw.block(Notice("neutral", "No measured trial of this suite has a time."))
        return
    if list(times) == ["wall_ms"]:
        title = "These results record no time to first token or to first tool call"
        draw.block(Notice("neutral", title, ["Wall time per trial is shown instead."]))
    draw.blocks(latency.view(results, measure))
