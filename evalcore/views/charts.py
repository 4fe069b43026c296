"""Chart parts that several views share, as Plotly JSON."""

import textwrap
from collections.abc import Sequence
from html import escape
from math import log10
from typing import Any, NamedTuple

import numpy as np

from evalcore.views import units
from evalcore.views.blocks import PALETTE, colour

Json = dict[str, Any]
GREY = "rgba(128,128,128,0.75)"
CONFIG = {"displaylogo": False, "modeBarButtons": [["zoom2d", "resetScale2d", "toImage"]], "responsive": True}
_DASHES = ("solid", "dash", "dot", "dashdot")
_STEPS = (1, 2, 5)


def inert(text: str) -> str:
    """Plotly renders some HTML wherever it shows text."""
    return escape(text, quote=False)


def label(name: str, width: int = 30, lines: int = 2) -> str:
    """A name for an axis or a legend. A long one loses its middle, since names differ at their ends."""
    name, room = " ".join(name.split()), width * lines
    if len(name) > room:
        name = f"{name[: room // 2 - 1]}…{name[-(room // 2) :]}"
    return "<br>".join(
        map(inert, textwrap.wrap(name, width + 6 * (len(name) > width), break_on_hyphens=False))
    )


def hover(*lines: str) -> str:
    return "<br>".join(label(line, 60, 3) for line in lines if line)


def line(number: int) -> Json:
    """An arm's line. Past the last colour, dashes tell arms apart."""
    return {"color": colour(number), "width": 2, "dash": _DASHES[number // len(PALETTE) % len(_DASHES)]}


def dots(x: Any, y: Any, number: int, text: Any, marker: Json | None = None, **trace: Any) -> Json:
    return {
        "type": "scatter",
        "mode": "markers",
        "x": plain_list(x),
        "y": plain_list(y),
        "marker": {"color": colour(number), "size": 9} | (marker or {}),
        "hovertext": text,
        "hoverinfo": "text",
        "showlegend": False,
    } | trace


def plain_list(values: Any) -> list[Any]:
    """A list for JSON, with `None` for a gap."""
    return [
        None if v != v else float(f"{v:.6g}") if isinstance(v, float) else v
        for v in np.asarray(values).tolist()
    ]


def whiskers(points: Any, number: int, **style: Any) -> Json:
    """Error bars from rows of a value, its low end and its high end."""
    value, low, high = np.asarray(points, float).T
    bars = {"type": "data", "array": plain_list(high - value), "arrayminus": plain_list(value - low)}
    return bars | {"color": colour(number), "thickness": 2, "width": 4} | style


def figure(data: list[Json], height: int, xaxis: Json, yaxis: Json, **layout: Any) -> Json:
    axis = {"automargin": True, "zeroline": False, "showgrid": True, "gridcolor": "rgba(128,128,128,0.18)"}
    legend = {"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0, "maxheight": 0.3}
    base = {
        "height": height,
        "margin": {"l": 8, "r": 16, "t": 24, "b": 8},
        "hovermode": "closest",
        "legend": legend,
    }
    return {"data": data, "layout": base | {"xaxis": axis | xaxis, "yaxis": axis | yaxis} | layout}


def titled(title: str) -> Json:
    return {"title": {"text": title, "standoff": 14}}


def share_axis(title: str) -> Json:
    return titled(title) | {"range": [-0.03, 1.03], "tickformat": ".0%"}


def name_axis(names: Sequence[str], margin: float = 0.6) -> Json:
    """Rows from the top down, at 0, 1, 2…"""
    ticks = {"tickvals": list(range(len(names))), "ticktext": [label(name) + "  " for name in names]}
    return ticks | {"range": [len(names) - 1 + margin, -margin], "showgrid": False, "fixedrange": True}


def time_axis(title: str, low: float, high: float) -> Json:
    """A log axis of milliseconds with ticks in readable units."""
    decades = log10(high / low)
    steps = (1,) if decades > 3.5 else _STEPS if decades > 0.9 else (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
    ticks = [s * 10.0**e for e in range(-3, 11) for s in steps if low <= s * 10.0**e <= high]
    texts = [f"{ms:g} ms" if ms < 1000 else f"{ms / 1000:,.10g} s" for ms in ticks]
    axis = {"type": "log", "range": [log10(low), log10(high)], "tickvals": ticks, "ticktext": texts}
    return titled(f"{title} (log scale)") | axis


def upright(x: Any, dash: str = "solid") -> Json:
    return {
        "type": "line",
        "x0": x,
        "x1": x,
        "y0": 0,
        "y1": 1,
        "yref": "paper",
        "line": {"color": GREY, "width": 1, "dash": dash},
    }


class Estimate(NamedTuple):
    name: str
    colour: int
    value: float
    interval: tuple[float, float] | None
    text: str
    wider: tuple[float, float] | None = None
    """A second interval, drawn thin."""
    doubtful: bool = False


def estimates(rows: Sequence[Estimate], xaxis: Json, **layout: Any) -> Json:
    """A dot and its interval per row. A doubtful one is hollow."""
    data = []
    for y, row in enumerate(rows):
        marker = {
            "size": 11,
            "symbol": "circle-open" if row.doubtful else "circle",
            "line": {"width": 2 * row.doubtful},
        }
        data.append(dots([row.value], [y], row.colour, hover(row.name, *row.text.split("\n")), marker))
        if row.interval:
            data[-1]["error_x"] = whiskers([(row.value, *row.interval)], row.colour, thickness=3, width=0)
        if row.wider:
            thin = whiskers([(row.value, *row.wider)], row.colour, thickness=1, width=5)
            data.append(
                dots([row.value], [y], row.colour, "", {"opacity": 0}, error_x=thin, hoverinfo="skip")
            )
    return figure(data, 84 + 36 * len(rows), xaxis, name_axis([row.name for row in rows]), **layout)


def time_range(values: Any) -> tuple[float, float]:
    """Room on a log axis for these times."""
    positive = [value for value in np.ravel(values) if value > 0] or [1.0]
    return min(positive) / 1.3, max(positive) * 1.3


def summary(median: float, mean: float, n: float) -> str:
    return f"median {units.duration(median)}, mean {units.duration(mean)}, n = {units.count(n)}"
