"""Run the dashboard's screens without a browser, and read what they show."""

from html.parser import HTMLParser
from urllib.parse import parse_qs

from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

import live
from evalcore import locations
from store_support import until

SCREENS = ["overview", "compare", "tasks", "latency", "history", "runs", "health"]


def watch(*paths):
    watcher = live.watcher(switch_to=paths)
    until(lambda: not watcher.results.pending and not watcher.results.refining)
    return watcher.results


class Page(HTMLParser):
    """The text, links and table rows of some HTML."""

    def __init__(self, html):
        super().__init__()
        self.words, self.links, self.rows, self.tags, self._open = [], [], [], set(), []
        self.feed(html)
        self.text = " ".join(" ".join(self.words).split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self._open.append(tag)
        if tag == "a":
            self.links.append(dict(attrs)["href"])
        elif tag == "tr":
            self.rows.append([])
        elif tag == "td":
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        while tag in self._open and self._open.pop() != tag:
            pass

    def handle_data(self, data):
        if not {"script", "style"} & set(self._open):
            self.words.append(data)
            if "td" in self._open:
                self.rows[-1][-1] = " ".join(f"{self.rows[-1][-1]} {data}".split())

    def row(self, name):
        """The first table row that has a cell starting with `name`."""
        return next(row for row in self.rows if any(cell.startswith(name) for cell in row))


def visit(address):
    """The screen at a dashboard address such as `compare?baseline=…`."""
    screen, _, query = address.partition("?")
    app = AppTest.from_file(locations.DASHBOARD / "ui.py", default_timeout=60)
    app._page_hash = calc_hash(screen)  # `switch_page` knows only pages that are files.
    app.query_params.update(parse_qs(query))
    app.run()
    assert not app.exception, (
        f"{address}: {app.exception[0].message}\n{''.join(app.exception[0].stack_trace)}"
    )
    assert app.title[0].value.lower() == screen
    page = Page("".join(element.proto.body for element in app.main.get("html")))
    page.app, page.charts = app, [element.proto.spec for element in app.get("plotly_chart")]
    return page


def crawl(per_screen=2):
    """Every screen, and a few of the links from each to every other."""
    pages = {screen: visit(screen) for screen in SCREENS}
    for screen, page in list(pages.items()):
        targets = {}
        for link in page.links:
            targets.setdefault(link.partition("?")[0], []).append(link if link[0] != "?" else screen + link)
        for links in targets.values():
            pages |= {
                link: visit(link) for link in [*links[: per_screen - 1], links[-1]] if link not in pages
            }
    return pages
