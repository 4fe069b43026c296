import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("EVALCORE_SHARED") or Path(__file__).parents[2] / "shared")


def unavailable(reason):
    """Skip, unless this is the full check, which may not."""
    (pytest.fail if os.environ.get("EVALCORE_NO_SKIPS") else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVALCORE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("EVALCORE_RESULTS", raising=False)
        patch.delenv("EVALFORGE_API_KEY", raising=False)
        yield


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "conformance").is_dir():
        unavailable("the reference files are not in ../shared (or $EVALCORE_SHARED)")
    return SHARED


@pytest.fixture(scope="session")
def corpus(shared):
    return shared / "corpus"


@pytest.fixture(scope="session")
def conformance(shared):
    return shared / "conformance"


@pytest.fixture(scope="session")
def chromium():
    found = (
        os.environ.get("EVALCORE_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    return found or unavailable("no `chromium` on PATH (or in $EVALCORE_CHROMIUM)")


@pytest.fixture
def browser(chromium):
    """A browser context that notes every script error, and every request to anything but this machine."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=chromium, args=quiet).new_context(
            viewport={"width": 1366, "height": 800}
        )
        faults = []
        context.route(
            re.compile(r"https?://(?!127\.0\.0\.1:)"), lambda r: (faults.append(r.request.url), r.abort())
        )
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on(
            "console", lambda said: "Content Security Policy" in said.text and faults.append(said.text)
        )
        context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        yield context
        assert faults == []


@pytest.fixture
def links(tmp_path_factory):
    """On Windows, making a link takes a privilege."""
    link = tmp_path_factory.mktemp("links") / "link"
    with suppress(OSError):
        link.symlink_to(link.parent)
    if not link.is_symlink():
        unavailable("cannot make symbolic links")
