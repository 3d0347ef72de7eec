import ast
import copy
import json
import operator
import re
import tracemalloc
from collections import ChainMap
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pgraph import Graph, InputError
from pgraph.graph.actions import parse_action
from pgraph.graph.expressions import REFERENCE, ExpressionError, expression, limits
from pgraph.graph.expressions.functions import FUNCTIONS
from pgraph.graph.expressions.methods import METHODS
from pgraph.graph.files import usable_graph
from tests.graph import random_expressions

FACTS = ChainMap(
    {"task": "Renew L1 and L22.\nThanks", "max": 3, "error": "gone", "error.kind": "timeout", "nan": float("nan")},
    {"calls": [{"tool": "a", "result": "x"}, {"tool": "b", "result": '{"n": [1]}'}], "dose_µg": {"nº": 2}},
    {"order": {"items": [4, 5], "count": 2}},
)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[c.tool for c in calls]", ["a", "b"]),
        ("from_json(calls[-1].result).n[0]", 1),
        ("to_json({'é': (1, null)})", '{"é": [1, null]}'),
        ("[error.upper(), error.kind.upper()]", ["GONE", "TIMEOUT"]),
        ("max(max, order.count) + len(order.items)", 5),
        ("order.items()", [["items", [4, 5]], ["count", 2]]),
        ("[max for max in [1]] + [max]", [1, 3]),
        ("any(max for max in [1, 2]) and max", 3),
        ("[max for a in [1, 2] for max in [max + a]]", [4, 5]),
        ("any(1 / n for n in [1, 0])", True),
        ("unique([2, 1, 2, [1], [1], {'a': 1}, {'a': 1}])", [2, 1, [1], {"a": 1}]),
        ("{('a', 1): 5}['a', 1]", 5),
        ("[floor(-1.5), ceil(1.2)]", [-2, 2]),
        ("task.startswith(['x', 'Re'])", True),
        ("days_between('2024-02-28', '2024-03-01T00:30:00Z')", 2),
        (r"[find('L\d+', task), find(r'L(\d)(\d)', task), find('z', task)]", ["L1", "2", ""]),
        (r"find_all('(?<=L)\d+', task)", ["1", "22"]),
        (r"find_all('(L)(\d)(2)?', task)", [["L", "1", ""], ["L", "2", "2"]]),
        (r"find_all('\bL1\b', task)", ["L1"]),
        (r"sub('(\d)\1', '<\1>', task)", "Renew L1 and L<2>.\nThanks"),
        (json.loads(r'''"find('\b(\\w+)$', task)"'''), "Thanks"),
        (json.loads(r'''"task.split('\n')\r\n[1]"'''), "Thanks"),
        ("'a\r\n\nb'", "a b"),
        ("f'é{dose_µg.nº:02d}\n{[µ for µ in [1]]}'", "é02\n[1]"),
        ("max([1, 2], key=lambda µ: -µ)", 1),
    ],
    ids=ascii,
)
@pytest.mark.filterwarnings("error")
def test_values(text, value):
    assert expression(text).value(FACTS) == value
    assert parse_action(f"tool(0, µ={text})").named[0] == ("µ", expression(text))


def test_only_free_names_are_facts():
    text = "[len(c.tool) + n for c in c.all if max(c, key=lambda k: k.a + b.c.get(k))] or order.items() or null"
    assert expression(text).facts == {"n", "c.all", "b.c", "order"}


def test_a_missing_field_is_absent_wherever_it_is_read():
    assert expression("calls[0].failed").holds(FACTS) is None
    assert expression("any(c.failed for c in calls)").holds(FACTS) is None


def test_a_long_table_is_never_changed_through_its_values():
    table = expression(json.dumps({f"key {n}": [n] for n in range(3000)}, indent=1))
    table.value({})["key 7"].clear()
    expression("order").value(FACTS)["items"].clear()
    assert table.value({})["key 7"] == [7]
    assert expression(f"sum({table.text}[f'key {{n}}'][0] for n in range(3000))").value({}) == 4498500
    assert FACTS["order"]["items"] == [4, 5]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fnd('a', task)", "did you mean find()?"),
        ("task.startwith('a')", "did you mean startswith()?"),
        ("re.findall('a', task)", "use find_all(pattern, text)"),
        ("lower(task)", "write value.lower()"),
        ("len(set(a))", "use unique(items)"),
        ("find('a')", "missing a required argument: 'text'"),
        ("any()", "missing a required argument"),
        ("find('(a', task)", "is not a valid pattern: missing )"),
        ("find('(a{999}){999}', task)", "too large"),
        (f"find('{'a' * 3000}', task)", "too large"),
        ("find('(?R)', task)", "is not a valid pattern"),
        ("any(a, key=lambda b: b)", "a lambda can only be the key"),
        ("sorted(a, key=lambda b, c: b)", "a key is written as"),
        ("[1 for a.b in c]", "a variable must be a plain name"),
        ("[c.__class__ for c in calls]", "does not name a field"),
        ("f'{task.__class__}'", "does not name a field"),
        ("calls[0]()", "only a function or a method can be called"),
    ],
    ids=lambda text: text[:30],
)
def test_faults_are_named_on_reading(text, cause):
    with pytest.raises((ValueError, InputError), match=re.escape(cause)):
        usable_graph(Graph(nodes=[{"id": "Start", "terminal": True, "set": {"a": text}}]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("task + max", "+ does not work on text and a number"),
        ("'%s' % max", "% does not work on text"),
        ("max / 0", "divides by zero"),
        ("(-8) ** 0.5", "no such root"),
        ("calls[2]", "no item 2 in a list of length 2"),
        ("order['id']", "no key 'id'"),
        ("calls[0].result.n", "text has no field 'n'"),
        ("max.lower()", "a number has no method lower()"),
        ("int(error)", "int() cannot read 'gone'"),
        ("min([])", "no items"),
        ("next(c for c in [])", "no item"),
        ("sorted([1, 'a'])", "a number and text cannot be put in order"),
        ("[a for a, b in [[1, 2, 3]]]", "cannot be unpacked into 2 names"),
        ("from_json(error)", "'gone' is not JSON"),
        ("days_between(error, error)", "'gone' is not a date"),
        ("find(error + '(', task)", "not a valid pattern"),
        (r"sub('L', r'\3', task)", "not a valid replacement"),
        *((text, "NaN") for text in ("nan > 1", "1 == nan", "nan != nan", "nan in [1]", "max(1, nan)")),
    ],
)
def test_failures_name_the_expression_and_the_cause(text, cause):
    with pytest.raises(ExpressionError, match=re.escape(cause)) as failure:
        expression(text).holds(FACTS)
    assert repr(text) in str(failure.value)


SHARED = "[[[[0] * 999] * 999] * 999] * 999"


@pytest.mark.parametrize(
    "text",
    [
        *("9 ** 9 ** 9", "10 ** 299 * 10 ** 299", "round(1, -10 ** 9)", "int('9' * 4000)", "range(10 ** 12)"),
        *("'a' * 10 ** 10", "10 ** 10 * [0]", "f'{1:9999999999}'", "f'{1.5:.{10 ** 9}f}'", "f'{1:٩٩٩٩٩٩٩٩٩}'"),
        *("big.replace('', big)", "big.join(big[:9999])", "'a'.center(10 ** 10)", "'1'.zfill(10 ** 10)"),
        *("big.rfind('ab' + big[:99999])", "big.strip('b' * 99999 + 'a')", "list(big)", "big.split('a')"),
        *("sub('', big[:9999], big)", r"sub('(.+)', r'\1' * 9999, big)", "find_all('(?=(.*))', big)"),
        *("[0 for a in range(999) for b in range(999) for c in range(999)]", "[big + 'a' for a in range(9999)]"),
        *("sum([[0] * 999] * 999, [])", "sorted(range(9999), key=lambda a: sum(range(9999)))", "[big] * 9"),
        "find('(' * 90 + '.' + ')' * 90 + '*', big)",
        *("zip(big, big)", "from_json('[' * 99999)", "[[*a, *a, *a] for a in [[0] * 99999] * 99]"),
        *(form.replace("X", SHARED) for form in ("X", "X == X", "X in [X]", "str(X)", "f'{X}'", "to_json(X)")),
        *(form.replace("X", SHARED) for form in ("sorted(X)", "max(X)", "unique(X)", "[X].count(X)")),
        *(form.replace("X", "((((0,) * 999,) * 999,) * 999,) * 999") for form in ("{X: 1}", "{}.get(X)", "X in {}")),
    ],
)
def test_runaway_work_stops_in_little_memory(text, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SECONDS", 60)  # counting alone must stop these
    monkeypatch.setattr(limits, "MAX_WORK", 100_000)
    tracemalloc.start()
    try:
        with pytest.raises(ExpressionError, match=r"more than|over|too deeply|at most") as failure:
            expression(text).value({"big": "a" * 200_000})
        assert tracemalloc.get_traced_memory()[1] < 30_000_000
    finally:
        tracemalloc.stop()
    assert "seconds" not in str(failure.value) and len(str(failure.value)) < 1000


@pytest.mark.parametrize("text", ["find('(a|aa)+$', 'a' * 99 + 'b')", "{n * (2 ** 61 - 1): 0 for n in range(40000)}"])
def test_the_clock_stops_what_cannot_be_counted(text, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SECONDS", 0.1)
    with pytest.raises(ExpressionError, match="seconds"):
        expression(text).value({})


@pytest.mark.parametrize(
    ("start", "text"),
    [
        ("a", "v + v"),
        ("'", "str([v, v])"),
        ([0], "v + v"),
        (0, "[v, v]"),
        (0, "[v]"),
        (0, "{'a': v, 'b': v}"),
        (2, "v * v"),
    ],
)
def test_a_value_cannot_grow_for_ever(start, text):
    with pytest.raises(ExpressionError, match="more than"):
        for _ in range(60):
            start = expression(text).value({"v": start})


def test_threads_do_not_mix_their_facts():
    total = expression("sum(n for _ in range(5000))")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: total.value({"n": n}), range(8))) == [5000 * n for n in range(8)]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("0.3 - 0.1 - 0.2", 0.0), ("sum([0.1, 0.2])", 0.3), ("1.1 * 3", 3.3), ("0.3 / 0.1", 3.0)],
        *[("0.3 // 0.1", 3.0), ("-0.3 % 0.2", 0.1), ("round(2.675, 2)", 2.68), ("round(2.5)", 2), ("sum([1, 2])", 3)],
        *[("1e308 * 10", float("inf")), ("float('inf') - 0.1", float("inf")), ("nan + 0.1", float("nan"))],
    ],
)
def test_decimals_are_computed_as_they_are_written(text, value):
    assert repr(expression(text).value(FACTS)) == repr(value)


def exactly(operation, *values):
    if float in map(type, values) and all(isinstance(each, int | float) for each in values):
        return float(operation(*(Fraction(repr(each)) if type(each) is float else each for each in values)))
    return operation(*values)


class WithDecimals(ast.NodeTransformer):
    def visit_BinOp(self, node):
        self.generic_visit(node)
        names = {"Add": "add", "Sub": "sub", "Mult": "mul", "Div": "truediv", "FloorDiv": "floordiv", "Mod": "mod"}
        if name := names.get(type(node.op).__name__):
            return ast.Call(ast.Name("exactly"), [ast.Name(f"operator.{name}"), node.left, node.right], [])
        return node


def python(text, facts):
    functions = {
        "sum": lambda items, start=0: exactly(lambda *each: sum(each[1:], each[0]), start, *items),
        "round": lambda n, digits=None: round(n) if digits is None else exactly(lambda x: round(x, digits), n),
    }
    source = ast.unparse(WithDecimals().visit(ast.parse(text, mode="eval")))
    return eval(source, {"exactly": exactly, "operator": operator, **functions, **facts})


@pytest.mark.slow
@settings(max_examples=500)
@given(random_expressions.WELL_TYPED, random_expressions.FACTS)
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_expressions_agree_with_python(text, facts):
    try:
        expected = python(text, facts)
    except LookupError:  # what is missing is unknown, which `or true` outweighs
        if not re.search(r"\b(and|or|any|all)\b", text):
            with pytest.raises(ExpressionError):
                expression(text).value(facts)
    except (ArithmeticError, TypeError, ValueError):
        with pytest.raises(ExpressionError):
            expression(text).value(facts)
    else:
        assert json.dumps(expression(text).value(facts)) == json.dumps(expected)


CALLS = st.builds(
    lambda name, first, rest: (
        f"({first}).{name}({', '.join(rest)})" if name in METHODS else f"{name}({', '.join(rest)})"
    ),
    st.sampled_from(sorted({*FUNCTIONS, *METHODS})),
    st.sampled_from(["s", "ns", "d", "n"]),
    st.lists(random_expressions.ANYTHING, max_size=3),
)


@pytest.mark.slow
@settings(max_examples=500)
@given(random_expressions.ANYTHING | CALLS, random_expressions.FACTS)
def test_only_data_or_one_error_comes_out_and_the_facts_stay(text, facts):
    before = copy.deepcopy(facts)
    try:
        json.dumps(expression(text).value(facts))
    except ValueError as error:
        assert isinstance(error, ExpressionError) or "is not a valid expression" in str(error)
    assert facts == before


def test_the_reference_names_every_function_and_method():
    assert {*FUNCTIONS, *METHODS} <= set(re.findall(r"\w+", REFERENCE))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("any(x in allowed for x in range(5000, 6500))", {"allowed": [*range(2000), None]}),
        ("any(row.a.b.c == 2 for row in rows)", {"rows": [{"a": {"b": {"c": 1}}}] * 50_000}),
        ("any(a == b for a in range(330) for b in range(1000, 1330))", {}),
    ],
)
def test_loops_within_the_stated_limit_of_work_are_finished(text, facts):
    assert expression(text).value(facts) is False
