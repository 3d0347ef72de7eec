import pytest

import pgraph
from tests.evolution.test_mining import order_desk

pytestmark = pytest.mark.slow


def test_a_strict_graph_is_evolved_with_no_model_call():
    result = pgraph.evolve("order-desk", mode="strict", test=False, seed=1001, progress=False)
    assert result.validation >= 0.85
    assert not any(result.calls.values())


def test_a_learned_graph_exported_and_run_strictly_scores_as_well_as_the_guided_solver(cli):
    guided = order_desk("guided", seed=1001)
    assert cli("export", "guided", "--format", "json", "--out", "sop.json").exit_code == 0
    strict = order_desk("strict", seed=1001, graph="sop.json", mode="strict", rounds=0)
    assert strict.test.graph >= guided.test.graph
    assert strict.test.arms["graph"].usage == {}


def test_no_model_means_no_embedded_extra(monkeypatch, cli):
    monkeypatch.setattr("pgraph.models.embedded.find_spec", lambda name: None)
    command = "evolve", "order-desk", "--mode", "strict", "--split", "4,4,4", "--rounds", 1
    assert cli(*command, "--no-test").exit_code == 0
    assert "an extra" in cli(*command).stderr  # the test's ReAct needs a model
