import json
import random

import pytest

import pgraph
from tests.support.parcels import environment, evolve, prompts
from tests.support.scripted import Scripted, advised, say, text_of

pytestmark = pytest.mark.slow


def aimless(body):
    """Follows advice, and otherwise picks any of the tools that the prompt lists."""
    tools = [line[2:].split("(")[0] for line in body["messages"][0]["content"].splitlines() if line.startswith("- ")]
    return say(json.dumps({"tool": advised(body) or random.Random(text_of(body)).choice(tools)}))


def order_desk(out, **settings):
    model = Scripted(aimless, tool_format="json", terse=True)
    return pgraph.evolve("order-desk", model=model, refiner="mine", out=out, progress=False, **settings)


@pytest.mark.parametrize("seed", [1001, 1002])
def test_exploration_finds_the_hidden_policy(seed):
    result = order_desk("run", seed=seed)
    assert result.test.graph >= 0.85 and result.test.verdict == "clear gain"
    conditions = " ".join(edge.when for edge in result.retained.edges)
    assert all(fact in conditions for fact in ("status", "total", "tier"))
    assert "refiner" not in result.calls


def test_a_mined_graph_needs_no_solver_unless_the_run_is_kept_to_advice():
    hardened, advice = order_desk("run"), order_desk("advice", advice_only=True)
    assert (hardened.test.graph, advice.test.graph) == (1, 1)
    assert (hardened.test.arms["graph"].automatic, advice.test.arms["graph"].automatic) == (1, 0)
    assert hardened.calls["solver"] < 0.7 * advice.calls["solver"]
    assert all(len(each.rounds) < 4 and "Nothing is left to learn" in each.message for each in (hardened, advice))


def test_concurrency_does_not_change_the_result():
    one, many = (order_desk(f"run{n}", concurrency=n, rounds=2, test=False) for n in (1, 16))
    assert (one.rounds, one.calls) == (many.rounds, many.calls)


def test_only_training_tasks_of_a_simulated_environment_are_explored():
    result, model = evolve(refiner="mine", batch=8)
    assert result.test.graph == 1

    real = environment(simulated=False, allow_writes=["track", "resend", "apologise"])
    _, model = evolve(env=real, refiner="mine", out="real")
    assert not any("call resend" in prompt for prompt in prompts(model, "solver"))
