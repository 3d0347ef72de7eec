"""The recorded runs, and the graphs that they gave."""

import os
from importlib.util import find_spec
from pathlib import Path

import pytest

import pgraph
from experiments import sop_bench
from pgraph.envs.loader import bundled_graph
from tests.support.scripted import Scripted, call

RUNS = Path(__file__).parents[2] / "experiments" / "learned"


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("alfworld"), reason="the alfworld extra is absent")
def test_a_small_alfworld_run_replays_to_the_learned_graph_and_wins_with_no_solver(real_data):
    result = pgraph.evolve(RUNS / "alfworld.yaml", data=real_data / "alfworld", split=(4, 2, 6), progress=False)
    assert (result.test.graph, result.test.n, result.calls["solver"], result.calls["refiner"]) == (1, 6, 0, 1)
    assert result.retained.digest == pgraph.load_graph(bundled_graph("alfworld", "learned")).digest


@pytest.mark.slow
@pytest.mark.skipif("PGRAPH_TAU2_BENCH" not in os.environ, reason="$PGRAPH_TAU2_BENCH names no checkout of tau2-bench")
def test_a_telecom_run_replays_to_the_learned_graph():
    data = os.environ["PGRAPH_TAU2_BENCH"]
    result = pgraph.evolve(RUNS / "tau2-telecom.yaml", data=data, test=False, progress=False)
    learned = pgraph.load_graph(bundled_graph("tau2-telecom", "learned"))
    assert (result.validation, result.retained.nodes, result.retained.edges) == (1, learned.nodes, learned.edges)


@pytest.mark.slow
def test_house_rules_replay_to_the_procedure_that_the_readme_shows():
    recorded = f"recorded:{RUNS / 'house-rules' / 'seed-11'}"
    result = pgraph.evolve("house-rules", seed=11, model="none", refiner_model=recorded, progress=False)
    assert result.test.graph == 1
    pgraph.export(result.retained, "sop.md")
    shown = [line[2:].strip() for line in (RUNS.parents[1] / "README.md").read_text().splitlines() if line[:2] == "> "]
    assert shown and all(line in Path("sop.md").read_text() for line in shown)


@pytest.mark.parametrize("env", ["alfworld", "tau2-telecom"])
def test_a_learned_graph_is_a_short_procedure_in_words(env):
    assert not pgraph.check(bundled_graph(env, "learned")).findings
    assert not pgraph.export(bundled_graph(env, "learned"), "sop.md").warnings
    assert len(Path("sop.md").read_text().splitlines()) <= 250


@pytest.mark.slow
def test_a_flawed_import_replays_and_is_repaired(real_data):
    if not (data := real_data / "sop-bench" / "video_classification").is_dir():
        pytest.skip("SOP-Bench is absent")
    imported, evolved = sop_bench.replay(data, sop_bench.RECORDED / data.name, Path("runs"))
    assert imported.test.graph < 0.9 < evolved.test.graph


def test_the_learned_hotpotqa_graph_searches_by_code_and_asks_only_for_the_answer(real_data):
    model = Scripted(lambda body: call("finish", answer="yes"))
    settings = {"split": (0, 20, 0), "rounds": 0, "test": False, "progress": False}
    result = pgraph.evolve("hotpotqa", data=real_data / "hotpotqa", graph="learned", model=model, **settings)
    assert result.calls["solver"] == 14  # code answers the other six
    assert all("Stop searching" in body["messages"][-1]["content"] for body in model.requests)
