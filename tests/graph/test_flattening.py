"""A graph with names makes the calls of its flattened form, in strict runs, under advice and with a stateless guide."""

import re
from collections import Counter
from random import Random

import pytest

import pgraph
from pgraph.agents.options import OptionsAdviser
from pgraph.agents.solver import Solver
from pgraph.agents.strict import StrictPolicy
from pgraph.core.loops import run_blocking
from pgraph.core.tools.tool import toolbox
from pgraph.graph.files import usable_graph
from pgraph.runtime.bare_episode import walk
from tests.graph.random_graphs import TOOLS, flattened, random_graph
from tests.graph.test_walker import chat
from tests.support.scripted import call, say

SEEDS = [*range(8), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(8, 100))]
MOST_STEPS = 25
_CALL = re.compile(r"Call it as: (\w+)\(x=(\d+)\)")


def results(seed):
    """What the calls of an episode return, in turn. Text is an error."""
    draw = Random(seed)
    while True:
        fine = {"n": draw.randint(0, 4), "state": draw.choice(["busy", "fine", "fine"])}
        yield draw.choice(["locked", "gone"]) if draw.random() < 0.2 else fine


def played(agent, seed):
    coming = results(seed)

    def named(name):
        def tool(x: int) -> dict:
            if isinstance(result := next(coming), str):
                raise pgraph.ToolError(result)
            return result

        tool.__name__ = name
        return pgraph.tool(effect="read")(tool)

    async def obey(role, request):
        advised = _CALL.findall(str(request.messages[-1]["content"]))
        return pgraph.Reply(call(advised[0][0], x=int(advised[0][1])) if len(advised) == 1 else say("Over."))

    return run_blocking(walk(agent, toolbox([*map(named, TOOLS)]), {}, max_steps=MOST_STEPS, ask=obey))


def calls_of(episode):
    return [(step.tool, step.arguments["x"]) for step in episode.steps if step.tool]


def guided(graph, seed, most):
    guide, made = pgraph.load_guide(graph), []
    for result, _ in zip(results(seed), range(most), strict=False):
        advised = _CALL.findall(guide.advise(chat(*made)))
        if len(advised) != 1:
            break
        made.append(
            (advised[0][0], {"x": int(advised[0][1])}, f"Error: {result}" if isinstance(result, str) else result)
        )
    return [(tool, arguments["x"]) for tool, arguments, _ in made]


def ways_of_running(graph, seed):
    """A strict run ends at a failure that nothing handles. Advice goes on there, so it is cut to that length."""
    strict = played(StrictPolicy(graph), seed)
    made = calls_of(strict)
    most = len(made) + (strict.status == "done")
    assert calls_of(played(Solver(OptionsAdviser(graph)), seed))[:most] == made
    assert guided(graph, seed, most) == made
    return strict.status, made


@pytest.mark.parametrize("seed", SEEDS)
def test_names_change_no_call(seed):
    written = random_graph(seed)
    graph, flat = (usable_graph(pgraph.Graph.model_validate(each)) for each in (written, flattened(written)))
    assert not flat.has_names
    assert ways_of_running(graph, seed) == ways_of_running(flat, seed)


@pytest.mark.parametrize("seed", SEEDS[:30:2])
def test_names_that_nothing_uses_change_no_call(seed):
    written = random_graph(seed)
    flat = flattened(written)
    added = {part: written[part] for part in ("parameters", "terms", "procedures")} | {"handlers": [{"when": "false"}]}
    assert ways_of_running(pgraph.Graph(**flat), seed) == ways_of_running(pgraph.Graph(**flat, **added), seed)


@pytest.mark.slow
def test_the_random_graphs_reach_every_way_in_and_out():
    seen = Counter()
    for seed in range(100):
        graph = pgraph.Graph.model_validate(random_graph(seed))
        episode = played(StrictPolicy(graph), seed)
        seen[episode.status] += 1
        only_handlers_run = {name for name, nodes in graph.runners.items() if not nodes}
        for before, step in zip(episode.steps, episode.steps[1:], strict=False):
            edges = [graph.all_edges[number] for number in step.edges]
            seen["handler"] += graph.by_id[step.node].routine in only_handlers_run
            seen["failure outside"] += any(edge.on_error and edge.source != before.node for edge in edges)
            seen["failure handled"] += bool(before.error and edges and not any(edge.on_error for edge in edges))
    assert all(seen[kind] >= 3 for kind in ("done", "escalated", "handler", "failure outside", "failure handled")), seen
