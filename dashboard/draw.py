"""Put the library's blocks on the page."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterable
from itertools import groupby
from math import ceil
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from plotly.io import to_json

import address
from evalcore.views import charts
from evalcore.views.blocks import Block, Chart, Part, Table
from evalcore.views.html import Renderer
from evalcore.views.spreadsheet import csv_bytes

_render = Renderer(lambda url: url)


def warm_up() -> None:
    """Compile the templates and load Plotly's encoder, so that the first click need not."""
    _render.blocks(["", Part("glossary", {"columns": []})])
    to_json(_Finished(charts.figure([], 0, {}, {})), validate=False)


def blocks(items: Iterable[Block]) -> None:
    for alone, group in groupby(items, key=lambda item: isinstance(item, Chart | Table)):
        if not alone:
            _html(_render.blocks(group))
            continue
        for item in group:
            if isinstance(item, Chart):
                _chart(item)
            elif isinstance(item, Table):
                _table(item)


def block(item: Block) -> None:
    blocks([item])


def _html(markup: str) -> None:
    st.html(f'<div class="ec">{markup}</div>'.encode(errors="replace").decode())


class _Finished(go.Figure):  # type: ignore[misc]
    """A figure that is JSON already. The tests validate it; copying and checking it here would double a click."""

    def __init__(self, figure: charts.Json) -> None:
        # Streamlit puts its light or dark theme into the template.
        self.__dict__["_json"] = figure | {"layout": figure["layout"] | {"template": {"layout": {}}}}

    def to_dict(self) -> Any:
        return self._json


def _chart(chart: Chart) -> None:
    st.plotly_chart(
        _Finished(chart.figure), key=f"chart:{chart.name}", config=charts.CONFIG, alt=chart.description
    )


def _table(table: Table) -> None:
    if not len(table.frame):
        block("Nothing matches.")
        return
    start = first_row(table.name, len(table.frame), table.page_size)
    with st.container(gap="xsmall"):
        _html(_render.table(table, start, sort=address.get(f"sort_{table.name}")))
        explained = [column for column in table.columns if column.help]
        glossary = Part("glossary", {"columns": explained}) if explained else ""
        footer(table.name, len(table.frame), table.page_size, table.export, glossary)


def first_row(name: str, rows: int, size: int, default_page: int = 1) -> int:
    return (address.page(name, ceil(rows / size), default_page) - 1) * size


def footer(name: str, rows: int, size: int, export: Callable[[], pd.DataFrame], left: Block = "") -> None:
    """Below a paged table: a note, the pages, and a download of all rows."""
    with st.container(horizontal=True):
        block(left)
        address.pager(name, ceil(rows / size), first_row(name, rows, size) // size + 1)
        st.download_button(
            f"CSV of {rows:,} rows" if rows > size else "CSV",
            # Without the mark, Excel takes UTF-8 for the local code page.
            lambda: BOM_UTF8 + csv_bytes(export()),
            f"{name}.csv",
            "text/csv",
            key=f"csv:{name}",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
            size="small",
        )
