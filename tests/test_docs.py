import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from gym_visualrl import ENV_IDS
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SHORTER = {"MINUTES = 2\n": "MINUTES = 0.02\n", "1_000_000, 2\n": "20_000, 1\n", "episodes=3,": "episodes=1,"}
"""What makes the tutorial quick. The slow test runs it as written."""


def run(page, changes):
    names = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        for long, short in changes.items():
            code = code.replace(long, short)
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            subprocess.run(["bash", "-ec", code], check=True)
    return names


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_code_on_a_page_runs_in_order(page):
    if "pybullet_data" in page.read_text("utf-8"):
        pytest.importorskip("pybullet")
    names = run(page, SHORTER if page.name == "tutorial.md" else {})
    assert not getattr(names.get("study"), "failures", None)


@pytest.mark.slow
def test_the_tutorial_trains_an_agent_that_solves_unseen_mazes():
    names = run(ROOT / "docs/tutorial.md", {})
    assert (
        names["evaluate"](names["agent"], env=names["unseen"]).success > 0.8 and not names["study"].failures
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_tables_are_filled(page):
    text = page.read_text("utf-8")
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text) + re.findall(r'src="(.+?)"', text):
        assert (page.parent / link).exists(), link
    assert "-->\n<!-- end" not in text


def test_the_gallery_has_every_id():
    assert re.findall(r"pictures/(.+?)\.gif", (ROOT / "docs/gallery.md").read_text("utf-8")) == ENV_IDS
