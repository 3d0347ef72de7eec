import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgraph.graph.actions import parse_action
from pgraph.graph.expressions import ExpressionError, expression

FACTS = {"state": "lost", "value": 150, "order": {"tags": ["gift"], "paid": True}, "note": None, "a.b": 1}


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ('state == "lost" and value > 100', True),
        ('state in ["late", "damaged"]', False),
        ("'gift' in order.tags and order.paid", True),
        ("not order.paid or -1 < value <= 150", True),
        ("note == null and order.paid == TRUE", True),
        ("a.b == 1", True),
        ("aLwAyS", True),
        ("value > 1\r\n  and value > 200", False),
        ("state != '#1'", True),
        (r'state != "C:\data"', True),
        ("missing == 1", None),
        ("not missing", None),
        ("value > 1 or missing", True),
        ("state.upper", None),
        ("int", None),
    ],
)
@pytest.mark.filterwarnings("error")
def test_verdicts(text, verdict):
    assert expression(text).holds(FACTS) is verdict


@pytest.mark.parametrize(
    "text",
    [
        *("order.tags.clear()", "state.__class__", "'a'.upper", "null.c"),
        *("value = 1", "(value := 1)", "lambda: 1", "{1, 2}", "a is 1", "1 << 2", "'{}'.format(a)"),
        *("b'x'", "1j", "...", "a; b", "", "a\0", "\ud800", "await a", "len(*a)"),
        "value > 1  # large\nand state == 'lost'",
        pytest.param("not " * 400 + "a", id="deep not"),
        pytest.param("(" * 900 + "a" + ")" * 900, id="deep brackets"),
        pytest.param("a or " * 20_000 + "a", id="long"),
    ],
    ids=ascii,
)
def test_anything_else_is_refused_on_load(text):
    with pytest.raises(ValueError, match="is not a valid expression"):
        expression(text)


@pytest.mark.parametrize("text", ["size(state)", "__import__('os')", "state()"])
def test_only_the_languages_functions_can_be_called(text):
    with pytest.raises(ExpressionError, match="there is no function"):
        expression(text).value(FACTS)


def test_a_fact_is_never_called_or_looked_into():
    class Trap:
        def __call__(self):
            pytest.fail("a fact was called")

        @property
        def secret(self):
            pytest.fail("an attribute was read")

    assert expression("trap.secret == 1").holds({"trap": Trap()}) is None
    assert expression("trap != 1").holds({"trap": Trap()})


def test_names_keep_their_spelling():
    facts = {"dose_µg": {"nº": 2}}
    assert expression("dose_µg.nº > 1").holds(facts)
    assert parse_action("give(dose_µg.nº)").positional[0].value(facts) == 2


def test_text_against_a_number_names_the_facts():
    with pytest.raises(ExpressionError, match="'state': 'lost'"):
        expression("state > 3").holds(FACTS)


COMPARISONS = st.builds(
    "{} {} {}".format, st.sampled_from("ab"), st.sampled_from(["<", "<=", "==", "!="]), st.integers(-2, 2)
)
FORMULAS = st.recursive(
    COMPARISONS,
    lambda inner: (
        inner.map("not ({})".format) | st.builds("({}) {} ({})".format, inner, st.sampled_from(["and", "or"]), inner)
    ),
    max_leaves=5,
)


@given(FORMULAS, st.integers(-2, 2), st.integers(-2, 2))
def test_expressions_mean_what_they_mean_in_python(text, a, b):
    assert expression(text).holds({"a": a, "b": b}) == eval(text, {"a": a, "b": b})


TOKENS = [
    *"()[],.=-*#'\"\\:{}",
    "state",
    "value",
    "order",
    "tags",
    "pop",
    " in ",
    " not ",
    " or ",
    "==",
    ">",
    "1",
    "\n",
]


@given(st.lists(st.sampled_from(TOKENS), max_size=7).map("".join))
def test_any_text_is_refused_or_leaves_the_facts_alone(text):
    facts = copy.deepcopy(FACTS)
    for read in (lambda: [expression(text)], lambda: parse_action(f"tool({text})").positional):
        try:
            for each in read():
                each.holds(facts)
        except ValueError as error:
            assert isinstance(error, ExpressionError) or " is not a" in str(error)
    assert facts == FACTS


def test_an_action_has_a_tool_and_arguments():
    action = parse_action(' open-case ( order.paid, "a, b)", level=[1, value] ) ')
    assert action.tool == "open-case"
    assert [each.value(FACTS) for each in action.positional] == [True, "a, b)"]
    assert [(name, each.value(FACTS)) for name, each in action.named] == [("level", [1, 150])]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a b",
        "a(",
        "a()()",
        "a(*b)",
        "a(**b)",
        "a(x=1, x=2)",
        "a(b), (c)",
        "a(b) # (c)",
        "a(b).c()",
        "a(x=1, b)",
    ],
)
def test_malformed_actions_are_refused(text):
    with pytest.raises(ValueError, match="is not an action"):
        parse_action(text)
