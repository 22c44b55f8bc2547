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


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_code_on_a_page_runs_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            subprocess.run(["bash", "-ec", code], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_tables_are_filled(page):
    text = page.read_text("utf-8")
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text) + re.findall(r'src="(.+?)"', text):
        assert (page.parent / link).exists(), link
    assert "-->\n<!-- end" not in text


def test_the_gallery_has_every_id():
    assert re.findall(r"pictures/(.+?)\.gif", (ROOT / "docs/gallery.md").read_text("utf-8")) == ENV_IDS
