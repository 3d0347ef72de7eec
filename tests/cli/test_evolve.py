import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest

import pgraph
from pgraph.cli import main
from tests.support import parcels
from tests.support.parcels import HELPFUL, all_roles, environment, evolve

ENV = f"{parcels.__file__}:environment"


@pytest.mark.parametrize("name", main.commands)
def test_every_command_has_help_with_an_example(cli, name):
    assert f"pgraph {name}" in cli(name, "--help").stdout.split("Example")[1]


def test_help_imports_nothing_heavy():
    code = "import sys, pgraph.cli; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"pydantic", "litellm", "networkx", "scipy", "rich", "yaml"}


@pytest.mark.slow
def test_the_closing_table_says_the_verdict_and_where_the_graph_is(cli, serve):
    outcome = cli("evolve", ENV, "--model", "x", "--api-base", serve(all_roles(HELPFUL)).url, "--out", "my run")
    for expected in (
        "ReAct",
        "solver tokens",
        "graph scored 1.00 and ReAct 0.50",
        "my run/graph.yaml",
        "--out 'my run' --rounds 4",
    ):
        assert expected in outcome.stdout
    assert '+ track -> resend when state == "lost"' in outcome.stderr


@pytest.mark.slow
def test_an_experiment_file_fills_the_same_settings_and_options_win(cli, serve):
    server = serve(all_roles(HELPFUL))
    Path("lab").mkdir()
    Path("lab/one.yaml").write_text(
        f"env: {ENV}\nModel: x\napi-base: {server.url}\nrounds: 3\nout: here\nsplit: [4, 4, 2]\n"
    )
    result = json.loads(cli("evolve", "lab/one.yaml", "--rounds", 1, "--json").stdout)
    assert (result["graph"], result["test"]["n"]) == ("lab/here/graph.yaml", 2)
    assert [each["rewrite"] for each in result["rounds"]] == [False, True]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["order-dsk"], "Did you mean 'order-desk'"),
        (["absent.py:env"], "absent.py: No such file"),
        (["broken.py:env"], "broken.py:2"),
        ([f"{parcels.__file__}:enviroment"], "Did you mean 'environment'"),
        (["bad.yaml"], "bad.yaml:2: round: unknown key. Did you mean 'rounds'"),
        (["order-desk", "--split", "1,2"], "split"),
        (["order-desk", "--split", "4,0,4"], "validation split is empty"),
        (["order-desk", "--rounds", -1], "rounds"),
        (["order-desk", "--set", "concurency=2"], "Did you mean 'concurrency'"),
        (["order-desk", "--model", "no-such-thing"], "names no provider"),
        (["order-desk", "--model", "x", "--api-base", "localhost:80"], "http://"),
        (["order-desk", "--graph", "graph.yaml"], "graph.yaml:3"),
        ([ENV, "--split", "99,1,1"], "99 train tasks"),
        ([ENV, "--model", "openai/x", "--out", "bad.yaml"], "cannot be used as a run folder"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(cli, arguments, cause):
    Path("broken.py").write_text("x = 1\nx.y\n")
    Path("bad.yaml").write_text("env: order-desk\nround: 2\n")
    Path("graph.yaml").write_text(
        "nodes:\n- {id: Start}\n- {id: refnud}\n- {id: End}\nedges:\n- {source: Start, target: End}\n"
    )
    outcome = cli("evolve", *arguments, "--json")
    assert outcome.exit_code == 2
    assert cause in outcome.stderr and cause in json.loads(outcome.stdout)["message"]


def test_undeclared_tools_are_refused_with_the_line_to_add():
    with pytest.raises(pgraph.InputError, match=r"allow_writes=\['apologise', 'resend', 'track'\]"):
        evolve(HELPFUL, env=environment(simulated=False))


def test_the_same_task_in_two_splits_is_refused():
    tasks = {
        "train": [{"id": "a", "input": "Same"}],
        "validation": [{"input": "Other"}],
        "test": [{"id": "b", "input": "same "}],
    }
    with pytest.raises(pgraph.InputError, match="'b' is the same as the train task 'a'"):
        evolve(HELPFUL, env=environment(tasks=tasks))


@pytest.mark.slow
def test_evolve_works_inside_a_running_loop_as_in_a_notebook():
    async def cell():
        return evolve(HELPFUL)[0]

    assert asyncio.run(cell()).test.graph == 1
