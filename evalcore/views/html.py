"""Blocks as HTML, for the dashboard and the report. Jinja escapes every value."""

import json
from collections.abc import Callable, Iterable
from functools import cache, partial
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from evalcore.views import units
from evalcore.views.blocks import Block, Chart, Facts, Heading, Notice, Part, Table


def stylesheet() -> str:
    return files(__package__).joinpath("templates/style.css").read_text(encoding="utf-8")


class Renderer:
    """`href` turns a dashboard address into the one to link to, or into `None` for no link."""

    def __init__(self, href: Callable[[str], str | None]) -> None:
        environment = Environment(
            loader=PackageLoader("evalcore.views"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.globals["href"] = href
        environment.filters |= {
            "clipped": units.clipped,
            "pretty": partial(json.dumps, indent=2, ensure_ascii=False, default=str),
        }
        self._macros: Callable[[str], Any] = cache(lambda name: environment.get_template(name).module)

    def block(self, block: Block) -> Markup:
        if isinstance(block, Part):
            return Markup(getattr(self._macros("parts.html"), block.macro)(**block.values))
        if isinstance(block, Table):
            return self.table(block)
        kinds = {Heading: "heading", Notice: "notice", Facts: "facts", Chart: "chart", str: "caption"}
        return Markup(getattr(self._macros("blocks.html"), kinds[type(block)])(block))

    def blocks(self, blocks: Iterable[Block]) -> Markup:
        return Markup("").join(map(self.block, blocks))

    def table(self, table: Table, start: int = 0, count: int | None = None, sort: str = "") -> Markup:
        rows = table.rows(start, count, sort)
        return Markup(self._macros("blocks.html").table(table.name, table.columns, rows, sort))
