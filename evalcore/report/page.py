"""Put the report's sections into a page, for as long as there is room."""

import os
from datetime import datetime
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from evalcore.analysis.axes import DEFAULT_WEIGHTS, Weights
from evalcore.files import replacing
from evalcore.report.sections import Sections
from evalcore.results import Results
from evalcore.views import charts, flags, html, units
from evalcore.views.paths import shareable

MAX_BYTES = 11_500_000
_FRAME_BYTES = 100_000


def build_report(results: Results, *, transcripts: bool = True, weights: Weights = DEFAULT_WEIGHTS) -> str:
    plotly = files("plotly").joinpath("package_data/plotly.min.js").read_text(encoding="utf-8")
    sections = Sections(results, weights, transcripts)
    left_out = sections.left_out
    room = MAX_BYTES - _FRAME_BYTES - len(plotly.encode())
    body = []
    for section in sections:
        if (size := len(section.html.encode())) <= room:
            body.append(section.html)
            room -= size
        else:
            left_out.append(f"{section.name}, for lack of room.")
    counts = {"arm": len(results.arms), "run": len(results.runs), "trial": results.runs["trials"].sum()}
    page = Environment(loader=PackageLoader("evalcore.report"), autoescape=True).get_template("report.html")
    content = page.render(
        made=units.moment(datetime.now()),
        counts=", ".join(units.plural(n, noun) for noun, n in counts.items()),
        body=Markup("").join(body),
        left_out=[units.clipped(line, 300) for line in flags.some(left_out, most=40)],
    )
    return _shell(shareable(content), plotly)


def _shell(content: str, plotly: str) -> str:
    environment = Environment(loader=PackageLoader("evalcore.report"), autoescape=False)
    shell = environment.get_template("shell.html")
    return shell.render(content=content, plotly=plotly, style=html.stylesheet(), config=charts.CONFIG)


def write_report(
    results: Results,
    path: str | os.PathLike[str],
    *,
    transcripts: bool = True,
    weights: Weights = DEFAULT_WEIGHTS,
) -> None:
    """Write the report in one step, so that a reader never meets half of it."""
    page = build_report(results, transcripts=transcripts, weights=weights)
    with replacing(Path(path)) as file:
        file.write(page.encode(errors="replace"))
