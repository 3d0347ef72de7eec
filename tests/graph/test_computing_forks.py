import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgraph.graph.expressions import expression
from pgraph.graph.forks import fork_problems
from pgraph.graph.probes import probes
from pgraph.graph.schema import Edge, Graph, Node
from tests.graph.random_expressions import ANYTHING


def problems(whens, **computed):
    nodes = [Node(id="Start", set=computed), *(Node(id=f"n{rank}") for rank in range(len(whens)))]
    edges = [Edge(source="Start", target=f"n{rank}", when=when) for rank, when in enumerate(whens)]
    return [message for message, _ in fork_problems(Graph(nodes=nodes, edges=edges))]


@pytest.mark.parametrize(
    "whens",
    [
        ["len(rows) > 0", "len(rows) == 0"],
        ["len(rows) > 5000", "len(rows) <= 5000"],
        ["rows", "len(rows) == 0"],
        ["len(name) > 0", "name == ''"],
        ["n % 2 == 0", "n % 2 == 1"],
        ["price * count > limit", "price * count <= limit"],
        ["note is None", "note is not None"],
        ["done is True", "done == 1 and done is not True", "done != 1"],
        ["'abc' in result", "'ab' not in result", "ALWAYS"],
        ["find('x(.)', task) == 'y'", "rows[0].id == 1"],
        ["kind.lower() == 'a'", "kind == 'b'"],
        ["any(c.failed for c in calls)", "not any(c.failed for c in calls)"],
        ["len([1 for a in range(9999) for b in range(9999)]) > n", "n < 0"],
        ["{'a': 1}.get(kind)", "kind in {'b': 2}"],
    ],
    ids=" | ".join,
)
def test_sound_forks_get_no_warning(whens):
    assert problems(whens) == []


@pytest.mark.parametrize(
    ("whens", "warning"),
    [
        (["len(rows) > 1", "len(rows) == 0"], "gap: no edge applies when rows is ['(other)']"),
        (["price - cost > 10", "price - cost < 10"], "gap: no edge applies when cost is 0, price is 10"),
        (["'lost' in result"], "gap: no edge applies when result is ''"),
        (["n > 1", "rows[0].id == 1", "n > 2"], "when n > 2 is shadowed"),
        (["ALWAYS", "rows[0].id == 1"], "is shadowed"),
        (["note is None", "note == null", "ALWAYS"], "is shadowed"),
    ],
)
def test_faulty_forks_get_one(whens, warning):
    [found] = problems(whens)
    assert warning in found


def test_a_computed_fact_may_have_fewer_values_than_its_probes():
    computed = {"size": "'big' if n > 9 else 'small'", "odd": "n % 2 == 1", "even": "not odd"}
    assert problems(["size == 'big'", "size == 'small'"], **computed) == []
    assert problems(["odd", "even"], **computed) == []
    assert "is shadowed" in problems(["odd", "odd and even"], **computed)[0]


def test_an_order_of_priority_is_no_fault():
    assert problems(["bruised", "kilos > 3", "ALWAYS"]) == []


@pytest.mark.parametrize(
    "text", ["total * 0.1 > 50", "len(rows) >= 3", "kind.lower() == 'a'", "days_between(sold, today) > 30"]
)
def test_probes_turn_an_expression_both_ways(text):
    values = probes([expression(text)]).values
    first, *others = values
    fixed = {name: values[name][-1] for name in others}
    assert {expression(text).holds({first: value, **fixed}) for value in values[first]} == {True, False}


@given(st.lists(ANYTHING, min_size=1, max_size=3))
def test_probes_are_of_facts_and_any_fork_can_be_checked(whens):
    expressions = list(map(expression, whens))
    assert probes(expressions).values.keys() <= {name for each in expressions for name in each.facts}
    problems(whens)
