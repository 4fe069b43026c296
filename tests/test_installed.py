"""`evalcore serve` from another directory. $EVALCORE_COMMAND aims this at an installed copy."""

import os
import subprocess
import sys

from playwright.sync_api import expect

from server import serving

EVALCORE = (
    [command] if (command := os.environ.get("EVALCORE_COMMAND")) else [sys.executable, "-m", "evalcore"]
)


def test_serve_shows_the_sample_with_our_settings(browser, tmp_path):
    with serving(cwd=tmp_path, evalcore=EVALCORE) as server:
        page = browser.new_page()
        page.goto(server.url)
        page.get_by_role("link", name="See the verdict").click()
        page.get_by_role("link", name="Read side by side").first.click()
        expect(page.locator(".ec-parting")).to_have_count(2)
        with page.expect_download() as report:
            page.get_by_role("button", name="Download report").click()

        assert "sim-heron-70b" in report.value.path().read_text("utf-8")
        expect(page.get_by_role("button", name="Deploy")).to_have_count(0)


def test_it_names_its_version(tmp_path):
    assert b"version" in subprocess.run([*EVALCORE, "--version"], cwd=tmp_path, capture_output=True).stdout
