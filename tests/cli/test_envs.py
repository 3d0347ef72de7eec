import json
from pathlib import Path

import pytest

from pgraph.api.check import check
from pgraph.envs.bundled import mbpp
from pgraph.envs.loader import BUNDLED, expert_graph
from tests.support.benchmarks import hosting, save, standing_in
from tests.support.gold import load, play
from tests.support.scripted import call

PROBLEM = {"task_id": 11, "text": "Double a number.", "test_list": ["assert double(2) == 4"]}


@pytest.fixture
def no_sandbox(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("PGRAPH_UNSANDBOXED", raising=False)


def listed(cli):
    return {env["name"]: env for env in json.loads(cli("envs", "--json").stdout)["environments"]}


def test_each_is_listed_with_what_it_lacks(cli, no_sandbox):
    envs = listed(cli)
    assert list(envs) == list(BUNDLED)
    assert envs["order-desk"]["ready"]
    assert "apt install bubblewrap" in envs["humaneval"]["missing"]
    assert "apt install bubblewrap" in cli("envs").stdout


def test_setup_makes_one_ready(cli, no_sandbox, monkeypatch):
    monkeypatch.setenv("PGRAPH_UNSANDBOXED", "mbpp")
    assert "pgraph envs --setup mbpp" in listed(cli)["mbpp"]["missing"]
    with hosting(".") as server:
        monkeypatch.setattr(mbpp, "SOURCE", standing_in(mbpp.SOURCE, server, save("a.jsonl", [PROBLEM])))
        assert cli("envs", "--setup", "mbpp").exit_code == 0
    assert listed(cli)["mbpp"]["ready"]


@pytest.mark.parametrize(("name", "message"), [("mbp", "Did you mean 'mbpp'"), ("data-cleaning", "bubblewrap")])
def test_setup_says_what_it_cannot_do(cli, no_sandbox, name, message):
    result = cli("envs", "--setup", name)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("name", ["humaneval", "mbpp", "data-cleaning", "gdpval"])
def test_without_a_sandbox_a_run_refuses_to_start(cli, no_sandbox, monkeypatch, name):
    monkeypatch.setenv("PGRAPH_UNSANDBOXED", "1,true,another")
    result = cli("evolve", name, "--out", "run", *["--data", "absent.jsonl"] * (name != "data-cleaning"))
    assert result.exit_code == 2
    assert f"PGRAPH_UNSANDBOXED={name}" in result.stderr
    assert not Path("run").exists()


def test_a_sandbox_that_cannot_start_is_no_sandbox(cli, no_sandbox):
    Path("bwrap").write_text("#!/bin/sh\necho no permission >&2; exit 1\n")
    Path("bwrap").chmod(0o700)
    assert "cannot start (no permission)" in listed(cli)["mbpp"]["missing"]


def test_opting_out_by_name_lets_it_run(no_sandbox, monkeypatch):
    monkeypatch.setenv("PGRAPH_UNSANDBOXED", "gdpval,mbpp")
    env, splits = load("mbpp", save("a.jsonl", [PROBLEM]))
    assert play(env, splits.test[0], [call("finish", answer="double = lambda n: 2 * n")]).episode.score == 1


@pytest.mark.parametrize("name", [name for name in BUNDLED if expert_graph(name)])
def test_expert_graphs_have_no_faults(name):
    assert not check(expert_graph(name)).findings
