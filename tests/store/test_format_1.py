"""Runs that the first format stored, with a scripted model. Every later version must open them: never remake them."""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import pgraph
from pgraph.store.snapshot import Selection, snapshot
from tests.support.refund_desk import EXAMPLE, desk, start, state

STORED = Path(__file__).with_name("format_1")
_DESK_CHANGES = [
    ("pgraph.ToolError", "ValueError"),
    ('ticket, amount: stands(ticket, "refund", "reversal", amount)', 'ticket: stands(ticket, "refund", "reversal")'),
    ("missing_ok=True", ""),
    ("abs(amount) = ?", "? = 0"),
]
"""These give back the example's tools as they were when the waiting run was stored."""


@pytest.fixture
def read(cli):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)

    def read(*arguments):
        outcome = cli(*arguments, "--json")
        assert outcome.exit_code == 0, outcome.stderr
        return json.loads(outcome.stdout)

    return read


def test_an_evolution_opens_whole(read, cli):
    shown = read("show", "evolve")
    assert (shown["status"], shown["test"]["react"], shown["test"]["graph"]) == ("finished", 0.5, 1)
    assert sum(used["calls"] for used in shown["usage"].values()) == 48
    assert len(read("show", "evolve", "--round", 2)["round"]["edits"]["add_edges"]) == 5
    versions = read("versions", "evolve")["versions"]
    assert [(each["decision"], each["edges"]) for each in versions] == [("start", 1), ("rejected", 2), ("accepted", 5)]

    read("show", "evolve", "--jsonl", "episodes.jsonl")
    episodes = [json.loads(line) for line in Path("episodes.jsonl").read_text().splitlines()]
    assert (len(episodes), sum(len(each["steps"]) for each in episodes)) == (16, 46)
    last = next(each for each in episodes if (each["stage"], each["task"]) == ("test graph", "test-case-1"))
    assert [step["tool"] for step in last["steps"]] == ["track", "resend", "finish"]
    assert (last["score"], last["facts"]["state"]) == (1, "lost")
    assert "call resend" in last["steps"][1]["advice"]

    assert cli("export", "evolve", "--out", "exported.yaml").exit_code == 0
    assert 'state == "lost"' in {edge.when for edge in pgraph.load_graph("exported.yaml").edges}


def test_a_comparison_opens_whole(read):
    (table,) = read("show", "bench")["tables"]
    assert {name: method["score"] for name, method in table["methods"].items()} == {"react": 0.5, "pgraph": 1}
    assert read("stats", "bench")["episodes"] == 17


@pytest.mark.parametrize("run", ["evolve", "bench"])
def test_its_report_is_written(read, run):
    read("report", run, "--out", "report.html")
    assert "resend" in Path("report.html").read_text()


def test_a_run_that_waits_can_still_be_answered(read):
    found = read("stats", "waiting")
    assert (found["statuses"], found["tools"]["hold_order"]["calls"]) == ({"waiting": 1}, 1)
    assert read("approve", "waiting")["arguments"]["amount"] == 250
    assert read("stats", "waiting")["approvals"] == {"approved": 1, "denied": 0, "waiting": 0}


def test_they_hold_no_absolute_path():
    files = [path for path in STORED.rglob("*") if path.is_file()]
    assert len(files) == 5
    assert [found for path in files for found in re.findall(rb'[" ]/\w+/[\w/.-]+', path.read_bytes())] == []


def test_its_purposes_become_columns_and_reading_changes_no_file(read):
    with closing(sqlite3.connect("evolve/run.db")) as db, db:
        db.execute("UPDATE episodes SET status = 'failed', answer = 'No edge is true.' WHERE id = 1")
    before = Path("evolve/run.db").read_bytes()
    with snapshot(Path("evolve")) as stored:
        found, graphs = list(stored.episodes(Selection())), list(stored.graphs())
    assert (found[0][1].answer, found[0][1].cause) == ("", "No edge is true.")
    purposes = {entry.stage: (entry.phase, entry.round, entry.method, entry.graph, entry.mode) for entry, _ in found}
    assert purposes["round 1: train"] == ("train", 1, "", graphs[0], "advised")
    assert purposes["test graph"] == ("test", None, "graph", graphs[-1], "advised")
    assert purposes["test ReAct"] == ("test", None, "ReAct", "", "")
    assert Path("evolve/run.db").read_bytes() == before


@pytest.mark.parametrize("missing", [0, 1])
def test_a_starting_score_is_kept_only_if_it_is_of_all_validation_tasks(read, missing):
    with closing(sqlite3.connect("evolve/run.db")) as db, db:
        (count,) = db.execute("SELECT count(*) FROM episodes WHERE purpose = 'validate start'").fetchone()
        db.execute("UPDATE run SET value = json_set(value, '$.split[1]', ?) WHERE key = 'settings'", [count + missing])
    with snapshot(Path("evolve")) as stored:
        assert (stored.records.rounds()[-1]["validation_before"] is None) == bool(missing)


def test_a_run_that_waits_goes_on_and_repeats_no_write(read):
    desk.open_desk()
    workspace = str(Path("desk/receipts").resolve())
    with closing(sqlite3.connect("waiting/run.db")) as db, db:
        db.execute("UPDATE run SET value = json_set(value, '$.workspace', ?) WHERE key = 'identity'", [workspace])
    settings = {"out": "waiting", "max_steps": 100, "guards": {"workspace": workspace, "max_seconds": 600}}
    settings["graph"] = Path(__file__).parents[1] / "support" / "format_1" / "refund.yaml"
    pgraph.approve("waiting", by="dana")
    with pytest.raises(pgraph.InputError, match=r"differs in: .*tools.*--reuse waiting"):
        start("strict", "A2", **settings)
    source = (EXAMPLE / "desk.py").read_text()
    for now, then in _DESK_CHANGES:
        source = source.replace(now, then)
    Path("desk.py").write_text(source)
    assert start("strict", "A2", "desk.py", **settings).status == "done"
    assert state()[0] == [("refund", 250)]


@pytest.mark.slow
def test_it_opens_on_a_read_only_disk(read):
    mounted = ["unshare", "-rm", "sh", "-c", 'mount --bind -o ro evolve evolve && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"]).returncode:
        pytest.skip("namespaces cannot be made here")
    shown = subprocess.run(
        [*mounted, sys.executable, "-m", "pgraph", "stats", "evolve"], capture_output=True, text=True
    )
    assert "episodes     16" in shown.stdout, shown.stderr
