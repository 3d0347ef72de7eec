"""Strict runs, automatic advice and a stateless guide make the same calls on random graphs."""

import asyncio
import json
import random
import re
from collections import Counter

import pytest

import pgraph
from pgraph.agents.options import OptionsAdviser
from pgraph.agents.solver import Solver
from pgraph.agents.strict import StrictPolicy
from pgraph.core.text import compact_json
from pgraph.core.tools.tool import toolbox, with_finish
from pgraph.graph import checks
from pgraph.graph.schema import Edge, Graph, Node, Precondition
from pgraph.runtime.bare_episode import walk
from pgraph.runtime.limits import OverLimit
from tests.support.scripted import calls


def look(item: str) -> dict:
    return {"size": int(item[1:]), "order": {"late": item.endswith("2")}, "tags": [item, "seen"]}


def weigh(size: int) -> int:
    return size * 2


def fragile(size: int) -> str:
    if size % 3 == 0:
        raise KeyError(f"no shelf {size}")
    return f"Shelf s{size} is free."


TOOLS = [look, weigh, fragile]
ACTIONS = [
    *("", "", "look(item=items[n % len(items)])", "look(item=f'L{n}')", "look(item=max(items, key=lambda x: x[1:]))"),
    *("weigh(size=size + n)", "weigh(size=len(calls))", "fragile(size=size)", "fragile(size=n + len(seen))"),
    "weigh(size=items)",
]
VALUES = {
    "seen": ["seen + [size]", "unique([*seen, len(result)])", "[call.tool for call in calls if not call.failed]"],
    "size": ["size + 1", "{0: 5, 1: 3}.get(n, 4)", "int(find('s([0-9]+)', result) or 2)", "6 // (size - 1)"],
    "answer": ["f'{size} after {len(calls)}'"],
}
TESTS = ["size > 2", "n % 2 == 0", "len(seen) > 1", "'free' in result", "order.late", "any(c.failed for c in calls)"]
ERROR_TESTS = ["'KeyError' in error", "'refused' in error.message", "n > 1"]
RULES = [
    Precondition(tool="weigh", when="arguments.size != 4", reason="Four is too many."),
    Precondition(tool="look", when="arguments.item not in [c.arguments.get('item') for c in calls]"),
    Precondition(tool="fragile", when="size < 5"),
    Precondition(tool="finish", when="len(calls) != 2", reason="Not after two calls."),
]


def random_graph(draw):
    """Code can decide every fork, and `n` counts the nodes that were passed, so that loops end."""
    names = ["Start", *"abcde", "tell", "End"]
    nodes = [
        Node(id="Start", type="STATE", set={"items": "find_all('L[0-9]', task)", "seen": [], "n": 0}),
        Node(id="tell", action="finish(answer=f'{n}: {seen}')", auto=True),
        Node(id="End", type="STATE", auto=True),
    ]
    edges = [Edge(source="Start", target="a"), Edge(source="tell", target="End")]
    for index, name in enumerate(names[1:-2], 1):
        computed = {fact: draw.choice(VALUES[fact]) for fact in draw.sample(list(VALUES), draw.randrange(3))}
        nodes.append(Node(id=name, type="STATE", action=draw.choice(ACTIONS), set=computed | {"n": "n + 1"}, auto=True))
        later = names[index + 1 : index + 3]
        edges.append(
            Edge(source=name, target=draw.choice(names[1 : index + 1]), when=f"n < 5 and {draw.choice(TESTS)}")
        )
        edges.append(Edge(source=name, target=draw.choice(names[index + 1 :]), when=draw.choice(TESTS)))
        edges.append(Edge(source=name, target=draw.choice(later), when=draw.choice(["", "ALWAYS"])))
        for when in [draw.choice(ERROR_TESTS), ""][: draw.choice([0, 1, 2, 2])]:
            edges.append(Edge(source=name, target=draw.choice(later), when=when, on_error=True))
    graph = Graph(nodes=nodes, edges=edges, preconditions=draw.sample(RULES, draw.randrange(4)))
    assert not checks.errors(graph)
    return graph


def made(episode):
    """The calls, without a refused `finish`, which a strict run does not list where it comes of reaching an end."""
    steps = [step for step in episode.steps if step.tool and not (step.tool == "finish" and step.error)]
    return [(step.tool, step.arguments, bool(step.error)) for step in steps]


def advised(graph, task, facts):
    """The calls that code makes before the solver is first asked."""

    async def stop(role, request):
        raise OverLimit("The solver was asked.")

    tools = toolbox(with_finish(TOOLS))
    return made(asyncio.run(walk(Solver(OptionsAdviser(graph)), tools, facts, task, ask=stop)))


def assert_guided(graph, episode):
    """Before each call, a guide that has only the messages names it, and refuses it if the run did."""
    guide, messages = pgraph.load_guide(graph), [{"role": "user", "content": episode.input}]
    for step in episode.steps:
        if not step.tool or step.ends:
            break
        arguments = ", ".join(f"{name}={compact_json(value)}" for name, value in step.arguments.items())
        advice = guide.advise(messages, episode.given)
        assert re.findall(r"\w+\(.*\)", advice) == [f"{step.tool}({arguments})"], advice
        refusal = guide.check(messages, step.tool, step.arguments, episode.given)
        assert bool(refusal) == (step.failure.get("kind") == "precondition")
        messages.append(calls((step.tool, json.dumps(step.arguments))))
        messages.append({"role": "tool", "tool_call_id": "call_0", "content": step.observation})


def cases():
    draw = random.Random(0)
    for _ in range(40):
        graph = random_graph(draw)
        tasks = [" ".join(f"L{draw.randrange(7)}" for _ in range(draw.randint(1, 3))) for _ in range(3)]
        facts = [{"size": draw.randrange(6), "order": {"late": False}} for _ in tasks]
        tools = toolbox(with_finish(TOOLS))
        yield graph, [asyncio.run(walk(StrictPolicy(graph), tools, *case)) for case in zip(facts, tasks, strict=True)]


@pytest.mark.slow
def test_advice_and_a_guide_make_the_calls_of_a_strict_run():
    seen = Counter()
    for graph, episodes in cases():
        for episode in episodes:
            assert advised(graph, episode.input, episode.given) == made(episode), graph
            assert_guided(graph, episode)
            seen.update([episode.status, *(step.failure.get("kind") for step in episode.steps)])
            seen.update("fault" for step in episode.steps if step.faults)
            seen.update("error edge" for step in episode.steps for edge in step.edges if graph.edges[edge].on_error)
    kinds = [
        "done",
        "failed",
        "denied",
        "escalated",
        "precondition",
        "rejected",
        "bad_arguments",
        "fault",
        "error edge",
    ]
    assert min(seen[kind] for kind in kinds) >= 2, seen
