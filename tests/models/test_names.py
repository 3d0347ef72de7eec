"""The models that users are shown must be living ones."""

import re
import runpy
from datetime import date

from pgraph.models.hosted.listing import ModelListing
from tests.conftest import ROOT

PINNED_ON = {"1.115.1": date(2027, 1, 2)}
"""Add the day on which constraints.txt gets a new litellm."""
NAME = re.compile(r"\b(anthropic|openai|azure|gemini|mistral|deepseek)/([a-z][\w.-]*\w)")


def test_no_named_model_was_shut_down_when_litellm_was_pinned():
    day = PINNED_ON[re.search(r"^litellm==(\S+)", (ROOT / "constraints.txt").read_text(), re.MULTILINE)[1]]
    folders = [ROOT / name for name in ("docs", "examples", "experiments", "pgraph")]
    files = [path for folder in folders for path in folder.rglob("*") if path.suffix in (".md", ".py", ".yaml", ".txt")]
    named = {
        (path, ModelListing(*name)) for path in [ROOT / "README.md", *files] for name in NAME.findall(path.read_text())
    }
    example = ROOT / "examples" / "agents" / "desk.py"
    named.add((example, ModelListing("openai", runpy.run_path(example)["MODEL"])))
    assert any(listing.entry for _, listing in named)
    assert [f"{path}: {listing.retirement(day)}" for path, listing in named if listing.retirement(day)] == []
