"""A run that ends below a full score says what went wrong in training."""

from pathlib import Path

import pytest

import pgraph
from tests.support import parcels

TASK = """
import pgraph

def look({parameters}) -> dict:
    "Look at the parcel."
    return {{"kilos": {{"kilos": 3}}[{key!r}]}}

def tasks(split):
    return [{{"input": f"{{split}} parcel {{n}}", "facts": {{"n": n}}}} for n in range(6)]

env = pgraph.Environment(
    tasks={{split: tasks(split) for split in ("train", "validation", "test")}},
    tools=[look],
    score=lambda task, episode: {score},
    simulated=True,
)
"""


def evolve(cli, *options, parameters="n: int", key="kilos", score='episode.tools == ["look"]'):
    Path("task.py").write_text(TASK.format(parameters=parameters, key=key, score=score))
    return cli("evolve", "task.py:env", "--model", "none", "--rounds", "2", "--out", "run", *options).output


@pytest.mark.parametrize(
    ("fault", "line"),
    [
        ({"key": "kilso"}, "calls of look: KeyError: 'kilso'"),
        ({"parameters": "depot: str"}, "look(depot) needs the fact 'depot'.\n"),
        ({"score": '(0, f"Wrong: {task.input}")'}, "failed episodes: Wrong: train parcel"),
    ],
)
def test_the_commonest_fault_is_named_and_no_more_rounds_are_advised(cli, fault, line):
    output = evolve(cli, **fault)
    assert line in output
    assert "--rounds" not in output


def test_a_condition_in_prose_is_said_to_need_a_model(cli):
    edge = {"source": "Start", "target": "End", "condition": "it is heavy"}
    pgraph.save_graph(pgraph.Graph(nodes=[{"id": "Start"}, {"id": "End"}], edges=[edge]), "graph.yaml")
    Path("idle.py").write_text("import pgraph\nclass Idle(pgraph.Refiner):\n    def propose(self, _): return []")
    output = evolve(cli, "--graph", "graph.yaml", "--refiner", "idle.py:Idle", score="0")
    assert "model" in output.partition("Commonest cause")[2].partition("\n")[0]
    assert pgraph.Edits(add_edges=[edge]).lines() == ["+ Start -> End if 'it is heavy'"]


def test_a_solved_run_has_no_diagnosis_and_says_once_why_it_ended(cli):
    output = evolve(cli)
    assert "Commonest" not in output
    assert output.count("Nothing is left to learn") == 1


def test_the_diagnosis_is_of_the_retained_graph_and_not_of_the_one_that_it_replaced():
    def score(task, episode):
        return (0.5, f"Half of {task.id}.") if episode.tools else (0, "Nothing was done.")

    class Tracking(pgraph.Refiner):
        def propose(self, evidence):
            edges = parcels.edges(("Start", "resend"), ("resend", "End"))
            return pgraph.Edits(add_nodes=[{"id": "resend"}], add_edges=edges)

    result, _ = parcels.evolve(env=parcels.environment(score=score), model="none", refiner=Tracking())
    assert result.diagnosis and "Nothing was done" not in str(result.diagnosis) and "vary" in result.diagnosis[-1]
