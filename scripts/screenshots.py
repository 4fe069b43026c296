"""Take the README's screenshots of the simulated sample. Needs the `test` extra and Chromium."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from evalcore import locations

PORT = 8599
IMAGES = Path(__file__).parents[1] / "docs" / "images"
STEPS = {"overview": None, "compare": "See the verdict", "trial": "Read side by side"}


def main() -> None:
    command = [sys.executable, "-m", "evalcore", "serve", "--no-browser", f"--port={PORT}"]
    with (
        subprocess.Popen([*command, locations.SAMPLE / "simulated"]) as server,
        sync_playwright() as playwright,
    ):
        try:
            time.sleep(4)
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1366, "height": 1000})
            page.goto(f"http://127.0.0.1:{PORT}")
            for name, link in STEPS.items():
                if link:
                    page.get_by_role("link", name=link).first.click()
                page.mouse.move(800, 5)
                page.wait_for_timeout(5000)
                page.screenshot(path=IMAGES / f"{name}.png")
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
