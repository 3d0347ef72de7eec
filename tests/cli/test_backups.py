"""What `--out` replaces is kept."""

from pathlib import Path

import pytest

import pgraph
from tests.api.test_learning import desk_logs, saved
from tests.formats.samples import DESK


@pytest.mark.parametrize("out", ["desk.md", "desk.json.gz", "desk/SKILL.md"])
def test_export_keeps_each_content_that_it_replaces(cli, out):
    pgraph.save_graph(DESK, "desk.yaml")
    for _ in range(2):
        said = cli("export", "desk.yaml", "--out", out).stdout
        assert f"Wrote {out}\n" in said and "kept as" not in said
    exported = Path(out).read_bytes()
    kept = {f"{out}.bak": b"My notes.", f"{out}.2.bak": b"\xff is no text"}
    for backup, content in kept.items():
        Path(out).write_bytes(content)
        assert f"kept as {backup}." in cli("export", "desk.yaml", "--out", out).stdout
    assert {str(path): path.read_bytes() for path in Path().rglob("*.bak")} == kept
    assert len(Path(out).read_bytes()) == len(exported)


@pytest.mark.parametrize("command", ["import", "learn"])
def test_import_and_learn_keep_what_they_replace(cli, command):
    pgraph.save_graph(DESK, "desk.json")
    source = "desk.json" if command == "import" else saved(desk_logs())
    Path("graph.yaml").write_text("My notes.")
    assert "kept as graph.yaml.bak." in cli(command, source, "--out", "graph.yaml").stdout
    assert "kept as" not in cli(command, source, "--out", "graph.yaml").stdout
    assert [path.read_text() for path in Path().glob("*.bak")] == ["My notes."]
    assert pgraph.load_graph("graph.yaml").edges
