"""What may come next, as a guide states it."""

import json

import pytest

import pgraph
from pgraph import Edge, Graph, Node


def edge(source, target, when="", **more):
    return Edge(source=source, target=target, when=when, **more)


def graph(*edges, preconditions=(), **nodes):
    names = dict.fromkeys(["Start", "End", *(name for each in edges for name in (each.source, each.target))])
    nodes = [Node(id=name, **nodes.get(name, {})) for name in names]
    return Graph(nodes=nodes, edges=edges, preconditions=preconditions)


def chat(*calls):
    messages = [{"role": "user", "content": "Renew L1 and L2."}]
    for number, (tool, arguments, result) in enumerate(calls):
        call = {"id": str(number), "function": {"name": tool, "arguments": json.dumps(arguments)}}
        messages.append({"role": "assistant", "tool_calls": [call]})
        if result is not None:
            content = result if isinstance(result, str) else json.dumps(result)
            messages.append({"role": "tool", "tool_call_id": str(number), "content": content})
    return messages


def advice(of, *calls, **facts):
    return pgraph.load_guide(of).advise(chat(*calls), facts)


def ahead(of, *calls, **facts):
    heads = [line.removeprefix("- ").removeprefix("Next step: ") for line in advice(of, *calls, **facts).splitlines()]
    steps = [head.removesuffix(".") for head in heads if head.startswith(("call ", "give "))]
    return [step.removeprefix("call ") if step.startswith("call") else "End" for step in steps]


FORK = graph(edge("Start", "a", "x > 9"), edge("Start", "b", "x > 1"), edge("Start", "End", "ALWAYS"), edge("a", "End"))
THOUGHT = {"type": "reasoning"}


def test_false_edges_are_dropped_and_unknown_ones_stay():
    assert ahead(FORK) == ahead(FORK, x="text") == ["a", "b", "End"]
    assert [ahead(FORK, x=x) for x in (10, 5, 0)] == [["a"], ["b"], ["End"]]
    assert ahead(Graph.smallest()) == []


@pytest.mark.parametrize(
    ("first", "second", "open_"),
    [
        ({"when": "x"}, {}, ["a"]),
        ({}, {"when": "x"}, ["a", "b"]),
        ({"when": "x"}, {"when": "x"}, ["a", "b"]),
        ({"when": "x"}, {"condition": "they ask for b"}, ["a"]),
        ({"when": "x", "condition": "they ask for a"}, {"condition": "they ask for b"}, ["a", "b"]),
        ({"when": "x", "condition": "x is true"}, {"when": "ALWAYS"}, ["a"]),
    ],
)
def test_what_a_true_when_outranks(first, second, open_):
    assert ahead(graph(edge("Start", "a", **first), edge("Start", "b", **second), edge("a", "End")), x=True) == open_


def test_routes_pass_through_reasoning_even_in_a_cycle():
    thinking = graph(
        edge("Start", "think"), edge("think", "think"), edge("think", "a"), edge("a", "End"), think=THOUGHT
    )
    assert ahead(thinking) == ["a"]


def test_error_edges_apply_only_after_a_failure_and_read_its_text():
    handled = edge("a", "b", '"locked" in error', on_error=True)
    retrying = graph(edge("Start", "a"), edge("a", "End"), handled)
    results = ("fine", "Error: it is locked", "Error: it is gone")
    assert [ahead(retrying, ("a", {}, result)) for result in results] == [["End"], ["b"], []]


def test_of_two_nodes_with_one_tool_the_expected_one_is_located():
    twice = graph(edge("Start", "a"), edge("a", "again"), edge("again", "End"), again={"action": "a"})
    assert [ahead(twice, *[("a", {}, "ok")] * count) for count in (1, 2)] == [["a"], ["End"]]


def test_arguments_tell_two_open_nodes_of_one_tool_apart():
    nodes = {side: {"action": f'turn(side="{side}")'} for side in ("left", "right")}
    forked = graph(*(edge("Start", side) for side in nodes), edge("left", "a"), edge("right", "End"), **nodes)
    assert [ahead(forked, ("turn", {"side": side}, "ok")) for side in nodes] == [["a"], ["End"]]


def test_every_text_of_branches_that_rejoin_is_given_in_order():
    rejoining = graph(
        edge("Start", "deduct", condition="It is in its crate"),
        edge("Start", "grade", condition="It is bare"),
        edge("deduct", "grade", pitfalls="Deducting twice"),
        edge("grade", "End"),
        Start={"description": "Be exact."},
        deduct=THOUGHT | {"description": "Take off a kilo."},
        grade=THOUGHT | {"description": "Grade by weight."},
        End={"description": "Answer in capitals."},
    )
    text = advice(rejoining)
    ordered = ["Be exact.", "in its crate", "Take off a kilo.", "Deducting twice", "Grade by weight.", "in capitals."]
    assert sorted(ordered, key=text.index) == ordered
    assert text.index("It is bare") < text.index("Grade by weight.")


@pytest.mark.slow
def test_a_long_chain_of_diamonds_is_walked_once():
    edges = [edge("Start", "n0"), edge("n2000", "End")]
    for n in range(0, 2000, 2):
        edges += [edge(f"n{n}", f"n{n + 1}"), edge(f"n{n}", f"n{n + 2}"), edge(f"n{n + 1}", f"n{n + 2}")]
    assert ahead(graph(*edges, **{f"n{n}": THOUGHT for n in range(2001)})) == ["End"]
