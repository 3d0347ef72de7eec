"""Runs that 0.2.0 stored, with a scripted model. Every later version must open them: never remake them.

Beside each database are its episodes as that release printed them.
"""

import gzip
import json
import shutil
from pathlib import Path

import pytest

import pgraph


@pytest.fixture
def read(cli):
    shutil.copytree(Path(__file__).with_name("format_4"), ".", dirs_exist_ok=True)

    def read(*arguments):
        outcome = cli(*arguments, "--json")
        assert outcome.exit_code == 0, outcome.stderr
        return json.loads(outcome.stdout)

    return read


def within(old, new):
    """The part of `new` that the release knew of."""
    if isinstance(old, dict):
        return {name: within(each, new[name]) for name, each in old.items() if name in new}
    return [within(*pair) for pair in zip(old, new, strict=True)] if isinstance(old, list) else new


@pytest.mark.parametrize("run", ["evolve", "bench"])
def test_every_episode_reads_as_it_did(read, run):
    read("show", run, "--jsonl", "now.jsonl")
    then = [json.loads(line) for line in gzip.decompress(Path(run, "episodes.jsonl.gz").read_bytes()).splitlines()]
    now = [json.loads(line) for line in Path("now.jsonl").read_text().splitlines()]
    assert within(then, now) == then


def test_an_evolution_keeps_its_rounds_usage_and_graph(read, cli):
    shown = read("show", "evolve")
    assert (shown["status"], shown["test"]["react"], shown["test"]["graph"]) == ("finished", 1, 1)
    assert sum(used["calls"] for used in shown["usage"].values()) == 80
    assert [each["decision"] for each in read("versions", "evolve")["versions"]] == ["start", "rejected", "accepted"]
    assert cli("export", "evolve", "--out", "exported.yaml").exit_code == 0
    assert pgraph.load_graph("exported.yaml").edges == pgraph.load_graph("evolve/graph.yaml").edges


def test_a_comparison_keeps_its_table(read):
    (table,) = read("show", "bench")["tables"]
    assert {name: method["score"] for name, method in table["methods"].items()} == {"react": 1, "pgraph": 1}


@pytest.mark.slow
@pytest.mark.parametrize("run", ["evolve", "bench"])
def test_its_report_is_written(read, run):
    read("report", run, "--out", "report.html")
    assert "resend" in Path("report.html").read_text()


def test_a_write_in_doubt_is_settled_and_a_rollback_gets_the_stored_result_with_its_type(read):
    def resume():
        return pgraph.run("till.yaml", "till.py", {"order": "A1"}, out="doubt", reuse="doubt")

    assert resume().question.call == "pay(held=12.5)"
    pgraph.settle("doubt", True, by="dana")
    assert resume().question.call == 'close(order="A1")'
    pgraph.deny("doubt", by="dana")
    assert resume().status == "denied"
    assert Path("till.txt").read_text() == "release Decimal('12.50')\n"
