import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pgraph import Edge, Edits, Graph, Node
from pgraph.graph.changes import changes
from pgraph.graph.edits import reassembled
from pgraph.graph.neighbourhood import two_hops
from pgraph.graph.schema import Handler, Precondition


def edge(source, target, when="", **more):
    return Edge(source=source, target=target, when=when, **more)


def graph(*edges, **nodes):
    names = dict.fromkeys(["Start", "End", *(name for each in edges for name in (each.source, each.target))])
    return Graph(nodes=[Node(id=name, **nodes.get(name, {})) for name in names], edges=edges)


FORK = graph(edge("Start", "a", "x > 9"), edge("Start", "b", "x > 1"), edge("Start", "End", "ALWAYS"), edge("a", "End"))


def targets(edited):
    return [each.target for each in edited.edges_from("Start")]


def test_a_new_edge_goes_before_the_catch_all():
    assert targets(Edits(add_edges=[edge("Start", "Start", "x < 0")]).apply(FORK)) == ["a", "b", "Start", "End"]


def test_a_reworded_edge_keeps_its_priority():
    reworded = edge("Start", "a", "x > 9", guidance="Go.")
    edited = Edits(delete_edges=[edge("Start", "a")], add_edges=[reworded]).apply(FORK)
    assert edited.edges == (reworded, *FORK.edges[1:])


def test_edges_that_are_all_written_again_take_the_new_order():
    a, b = FORK.edges[:2]
    assert targets(Edits(delete_edges=[a, b], add_edges=[b, a]).apply(FORK)) == ["b", "a", "End"]


def test_deletions_come_before_additions():
    edited = Edits(delete_nodes=["a"], add_nodes=[Node(id="a", description="New.")]).apply(FORK)
    assert edited.by_id["a"].description == "New."
    assert targets(edited) == ["b", "End"] and not edited.edges_from("a")


def test_an_edge_whose_test_is_changed_keeps_its_priority():
    edited = Edits(delete_edges=[edge("Start", "a")], add_edges=[edge("Start", "a", "x > 5")]).apply(FORK)
    assert targets(edited) == ["a", "b", "End"]


def test_a_test_goes_before_a_bare_edge_and_a_bare_edge_after_it():
    added = [edge("Start", "a"), edge("Start", "b", "x > 1")]
    assert targets(Edits(add_edges=added).apply(Graph.smallest())) == ["b", "End", "a"]


def test_a_node_that_is_added_again_keeps_its_edges():
    edited = Edits(add_nodes=[Node(id="a", auto=True)]).apply(FORK)
    assert edited.by_id["a"].auto and edited.edges == FORK.edges and list(edited.by_id) == list(FORK.by_id)


def test_preconditions_are_deleted_by_tool():
    first, second, other = (Precondition(tool=tool, when=when) for tool, when in ("ax", "ay", "bx"))
    guarded = Edits(add_preconditions=[first, other]).apply(FORK)
    edits = Edits(delete_preconditions=["a"], add_preconditions=[second])
    assert edits.apply(guarded).preconditions == (other, second)
    assert edits.lines() == ["- preconditions of a", "+ a only when y"]


NAMES = st.sampled_from(["Start", "a", "b", "End"])
EDGES = st.lists(
    st.builds(edge, NAMES, NAMES, st.sampled_from(["", "x > 1", "x < 5", "ALWAYS"])), max_size=6, unique=True
)


@given(EDGES, EDGES, EDGES)
def test_edits_change_what_they_name_and_nothing_else(edges, deleted, added):
    before = graph(*edges)
    after = Edits(delete_edges=deleted, add_edges=added).apply(before)
    kept = [each for each in edges if all((each.source, each.target) != (d.source, d.target) for d in deleted)]
    assert set(after.edges) == {*kept, *added} and len(after.edges) == len(set(after.edges))
    assert [each for each in after.edges if each in kept] == kept
    assert before.edges == tuple(edges) and after.nodes == before.nodes


@st.composite
def graphs(draw):
    names = draw(st.lists(NAMES, min_size=1, unique=True))
    ends, tools, tests = st.sampled_from(names), st.sampled_from("tu"), st.sampled_from(["x", "y", "ALWAYS"])
    edges = st.builds(
        edge, ends, ends, st.just("") | tests, on_error=st.booleans(), guidance=st.sampled_from(["", "."])
    )
    return Graph(
        start=draw(ends),
        nodes=[Node(id=name, action=draw(tools), auto=draw(st.booleans())) for name in names],
        edges=draw(st.lists(edges, max_size=8, unique=True)),
        preconditions=draw(st.lists(st.builds(Precondition, tool=tools, when=tests), max_size=3, unique=True)),
    )


def live(edges):
    def is_behind_fallback(rank, each):
        return any(e.when == "ALWAYS" and e.on_error == each.on_error for e in edges[:rank])

    return [each for rank, each in enumerate(edges) if each.when == "ALWAYS" or not is_behind_fallback(rank, each)]


def behaviour(of):
    tools = {tool: (of.nodes_for(tool), [each for each in of.preconditions if each.tool == tool]) for tool in "tu"}
    return of.start, of.by_id, tools, {name: live(of.edges_from(name)) for name in ("Start", "a", "b", "End")}


@given(graphs(), graphs(), st.randoms())
def test_the_edits_between_two_graphs_lead_from_one_to_the_other(old, new, random):
    shuffled = old.replace(**{name: random.sample(list(old_parts), len(old_parts)) for name, old_parts in lists(old)})
    for goal in (new, shuffled):
        assert behaviour(Edits.between(old, goal).apply(old)) == behaviour(goal)
    assert Edits.between(new, new).count == 0


def lists(of):
    return [(name, getattr(of, name)) for name in ("nodes", "edges", "preconditions")]


def test_the_edits_between_two_graphs_leave_alone_what_is_the_same():
    edits = Edits(add_nodes=[Node(id="a", auto=True)], add_edges=[edge("Start", "Start", "x < 0")])
    assert Edits.between(FORK, edits.apply(FORK)) == edits


@given(EDGES)
def test_two_hops_are_the_edges_of_a_node_and_of_its_successors(edges):
    near = {"Start", *(each.target for each in edges if each.source == "Start")}
    assert sorted(map(str, two_hops(graph(*edges), "Start"))) == sorted(str(e) for e in edges if e.source in near)


def test_an_edge_goes_before_a_fallback_that_the_same_edits_add():
    edits = Edits(add_edges=[edge("b", "End", "ALWAYS"), edge("b", "a", "x > 1")])
    assert [each.target for each in edits.apply(FORK).edges_from("b")] == ["a", "End"]


@st.composite
def named_graphs(draw):
    words, values = st.sampled_from(["", "Words."]), st.sampled_from([0, 1, True, "a", {"k": None}, [1]])
    handlers = st.lists(st.builds(Handler, when=st.sampled_from("xy"), on_error=st.booleans()), max_size=2)
    facts = st.lists(st.sampled_from("xy"), max_size=2, unique=True)

    def some(parts):
        return draw(st.dictionaries(st.sampled_from("pq"), parts))

    bodies = graphs().map(lambda body: {"nodes": body.nodes, "edges": body.edges})
    heads = st.fixed_dictionaries({"description": words, "inputs": facts, "outputs": facts, "handlers": handlers})
    return draw(graphs()).replace(
        parameters=some(st.fixed_dictionaries({"value": values, "means": words})),
        terms=some(st.fixed_dictionaries({"of": facts, "means": words, "is": st.sampled_from("xy")})),
        procedures=some(st.builds(dict.__or__, bodies, heads)),
        handlers=draw(handlers),
    )


def all_behaviour(of):
    bodies = {
        name: (behaviour(Graph(nodes=each.nodes, edges=each.edges)), each.model_dump(exclude={"nodes", "edges"}))
        for name, each in of.procedures.items()
    }
    names = [{name: repr(part) for name, part in section.items()} for section in (of.parameters, of.terms)]
    return behaviour(of.replace(procedures={})), bodies, names, of.handlers


@pytest.mark.slow
@settings(max_examples=25, derandomize=True)
@given(named_graphs(), named_graphs())
def test_stored_edits_lead_between_graphs_with_names_and_procedures(old, new):
    stored = Edits.model_validate_json(Edits.between(old, new).model_dump_json(exclude_defaults=True))
    assert all_behaviour(stored.apply(old)) == all_behaviour(new)
    assert reassembled(new).digest == new.digest
    assert changes(old, new) or all_behaviour(old) == all_behaviour(new)


FINES = Graph.model_validate(
    {
        "parameters": {"fine": {"value": {"book": 1, "map": 2}, "means": "the fine"}},
        "procedures": {"look": {"nodes": [{"id": "read", "auto": True, "set": {"a": "1", "b": "2", "c": "3"}}]}},
        "nodes": [{"id": "Start", "run": "look"}],
    }
)


def test_one_field_is_changed_and_the_rest_stay():
    change = {"change_nodes": [{"id": "read", "set": {"d": "4", "a": "0", "b": None}}]}
    edits = Edits(parameters={"fine": {"value": {"book": 5, "map": 2}}}, procedures={"look": change})
    assert changes(FINES, edits.apply(FINES)) == [
        "~ parameter fine: has 5 for 'book', not 1",
        "~ node look/read: no longer sets b",
        "~ node look/read: sets a to '0', not '1'",
        "~ node look/read: now sets d to '4'",
    ]


def test_a_change_to_what_does_not_exist_is_named():
    edits = Edits(
        parameters={"fines": {"means": "x"}}, terms={"t": {}}, procedures={"look": {"change_nodes": [{"id": "red"}]}}
    )
    assert [message.split("'")[1] for message in edits.misfits(FINES)] == ["look", "fines", "t"]
    assert edits.apply(FINES).digest == FINES.digest
