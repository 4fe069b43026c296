"""A tab in headless Chromium."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Page, sync_playwright

from benchmarks.processes import PATIENCE_S

CHROMIUM = shutil.which("chromium")
"""Without one, Playwright's own build is used."""
_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# A name resolves to nothing, so a page can reach no other machine.
_OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@contextmanager
def tab() -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[*_FLAGS, _OFFLINE])
        page = browser.new_page(viewport={"width": 1440, "height": 1000})
        page.set_default_timeout(PATIENCE_S * 1000)
        yield page


def painted(page: Page, condition: str, argument: object = None) -> None:
    """Wait until a JavaScript function is true of the page, and that frame has been drawn."""
    page.wait_for_function(condition, arg=argument, polling=25)
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
