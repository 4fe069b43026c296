"""The manual's examples run, its links lead somewhere, and its reference tables are complete."""

import re
import shlex
import shutil
from dataclasses import fields
from pathlib import Path

import pytest
from click.testing import CliRunner

from evalcore import Comparison, load, locations, score_arms
from evalcore.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "(?:python|console)")], ids=lambda p: p.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(locations.SAMPLE, tmp_path / "results_sample")
    monkeypatch.chdir(tmp_path)
    namespace = {}

    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), namespace)
    for line in "".join(blocks(page, "console")).splitlines():
        if line.startswith("$ evalcore "):
            result = CliRunner().invoke(main, shlex.split(line)[2:], catch_exceptions=False)
            assert result.exit_code == 0, f"{line}\n{result.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_every_published_name_is_explained():
    metrics, commands = ((ROOT / "docs" / name).read_text("utf-8") for name in ("metrics.md", "commands.md"))
    compared = {
        field.name.replace("_speedup_interval", "_speedup").replace("_ratio_interval", "_ratio")
        for field in fields(Comparison)
    }

    assert [name for name in score_arms(load(locations.SAMPLE)) if f"`{name}`" not in metrics] == []
    assert [name for name in compared - {"tasks"} if f"`{name}`" not in commands] == []
