"""Runs each page's examples, in order, in a folder that has the repository's example files.

`python` and `sh` blocks run; a block with title="name" is saved under that name; other blocks are only shown.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import pgraph

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def has_examples(page):
    return any(language in ("python", "sh") for language, _, _ in BLOCK.findall(page.read_text()))


@pytest.mark.slow
@pytest.mark.parametrize("page", [*filter(has_examples, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, serve):
    for folder in ("datasets", "examples", "experiments"):
        shutil.copytree(ROOT / folder, folder)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("OPENAI_API_BASE", serve(stand_in).url)
    monkeypatch.setenv("OPENAI_API_KEY", "not-a-real-key")
    monkeypatch.syspath_prepend(tmp_path)
    names = {"__name__": "__main__"}
    for language, title, code in BLOCK.findall(page.read_text()):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(code)
        elif language == "python":
            exec(code, names)
        elif language == "sh":
            ran = subprocess.run(["sh", "-ec", code], capture_output=True, text=True)
            assert ran.returncode == 0, f"{code}\n{ran.stdout}\n{ran.stderr}"


def stand_in(body):
    """For examples that name an OpenAI model: it answers at once, and proposes no edit."""
    return {"role": "assistant", "content": "I do not know." if body.get("tools") else '{"add_edges": []}'}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_graphs_on_a_page_have_no_warning(page):
    for language, title, code in BLOCK.findall(page.read_text()):
        if language == "yaml" and title and re.search(r"^nodes:", code, re.MULTILINE):
            Path("graph.yaml").write_text(code)
            assert not pgraph.check("graph.yaml").findings, title


def test_the_reference_is_current():
    page = runpy.run_path(str(ROOT / "docs" / "reference.py"))["page"]()
    assert (ROOT / "docs" / "reference.md").read_text() == page, "Run `make reference`."


def test_the_architecture_names_files_that_exist():
    paths = re.findall(r"`(\w+/[\w/.]*)`", (ROOT / "docs" / "architecture.md").read_text())
    assert paths
    assert [path for path in paths if not (ROOT / "pgraph" / path).exists()] == []


def test_the_architecture_lists_the_layers_that_are_enforced():
    contract = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"][0]
    table = (ROOT / "docs" / "architecture.md").read_text().partition("## Layers")[2].partition("\n## ")[0]
    listed = [set(re.findall(r"\w+", cell)) for cell in re.findall(r"^\| (`.+?`) \|", table, re.MULTILINE)]
    assert listed == [set(re.findall(r"\w+", layer)) for layer in reversed(contract["layers"])]
