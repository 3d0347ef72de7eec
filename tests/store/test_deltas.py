import random
from itertools import pairwise

import pytest

import pgraph
from tests.support.stored import episodes

CHANGES = [
    "items[1:]",
    "items + [len(items)]",
    "[True] + items",
    "items[1:] + [1.0]",
    "items[:3] + items[5:]",
    "items[::-1]",
    "[each == 1 if each in (0, 1) else each for each in items]",
    "[each for each in items if each != 1]",
]


@pgraph.tool(effect="read")
def look() -> dict:
    return {"by_number": {7: "a", "7": "b", None: "c"}, "pgraph:pairs": 1}


def chain(sets):
    names = ["Start", *(f"n{number}" for number in range(len(sets))), "End"]
    nodes = [pgraph.Node(id=name, action="look()", set=each) for name, each in zip(names[1:], sets, strict=False)]
    ends = [pgraph.Node(id=name, type="STATE") for name in ("Start", "End")]
    edges = [pgraph.Edge(source=one, target=other) for one, other in pairwise(names)]
    return pgraph.Graph(nodes=ends + nodes, edges=edges)


@pytest.mark.parametrize("seed", range(5))
def test_an_episode_is_read_back_with_the_very_values_that_it_had(seed):
    draw = random.Random(seed)
    sets = [
        {
            "items": draw.choice(CHANGES),
            "text": draw.choice(["text + 'x'", "text[1:]"]),
            "both": "{'a': items, 7: text}",
        }
        for _ in range(20)
    ]
    result = pgraph.run(chain(sets), [look], {"items": [*range(30), 1, True], "text": "ab" * 200}, out="run")
    (stored,) = episodes("run")
    assert result.status == "done"
    assert stored.facts["by_number"] == {7: "a", "7": "b", None: "c"}
    for read, made in zip(stored.steps, result.episode.steps, strict=True):
        assert repr((read.computed, read.facts)) == repr((made.computed, made.facts))


@pytest.mark.slow
def test_a_loop_over_a_list_is_stored_in_line_with_its_length():
    graph = chain([{"seen": "seen + [{'item': items[0]}]", "items": "items[1:]"}])
    graph = pgraph.Graph(nodes=graph.nodes, edges=[pgraph.Edge(source="n0", target="n0", when="items"), *graph.edges])
    sizes = []
    for count in (100, 1000):
        given = {"seen": [], "items": [f"item {number}" for number in range(count)]}
        result = pgraph.run(graph, [look], given, max_steps=count + 1, out=f"run{count}")
        assert result.status == "done"
        sizes.append(sum(path.stat().st_size for path in result.out.iterdir()))
    assert sizes[1] < 10 * sizes[0]
