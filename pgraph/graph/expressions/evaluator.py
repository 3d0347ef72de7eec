"""Turns checked syntax into closures, once. What is not known stays so: it is never taken for false."""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import repeat
from typing import Any

from pgraph.graph.expressions.facts import AbsentFact, Facts, Formula, Missing, Scope, Unknown, fact, in_brief, kind_of
from pgraph.graph.expressions.functions import FUNCTIONS
from pgraph.graph.expressions.grammar import no_such
from pgraph.graph.expressions.limits import WorkBudget
from pgraph.graph.expressions.methods import call_method
from pgraph.graph.expressions.operators import OPERATORS, as_key, as_text, dict_of, formatted, item_at, items_of

_CONVERSIONS: dict[int, Callable[[Any], str]] = {ord("s"): str, ord("r"): repr, ord("a"): ascii}


class Evaluation(WorkBudget):
    """The facts of one evaluation, and what it has spent. Whatever loops checks the spending."""

    __slots__ = ("scope", "values")

    def __init__(self, facts: Facts) -> None:
        super().__init__()
        self.scope = facts if isinstance(facts, Scope) else Scope({}, facts)
        self.values: dict[str, Any] = {}
        """Of the facts, parameters and terms that have been read, since a loop may read them many times."""

    def look_up(self, name: str) -> Any:
        root = name.partition(".")[0]
        if root not in self.scope.definitions:
            value = fact(self.scope, name)
        elif root != name:
            value = fact({root: self.values[root] if root in self.values else self.look_up(root)}, name)
        elif isinstance(value := self.scope.definitions[name], Formula):
            value = self.term(name, value, [], {})
        self.values[name] = value
        return value

    def term(self, name: str, term: Formula, given: Sequence[Any], named: dict[str, Any]) -> Any:
        if (named or len(given) != len(term.of)) and (
            len(given) > len(term.of) or sorted(named) != sorted(term.of[len(given) :])
        ):
            raise ValueError(f"the term {name!r} takes ({', '.join(term.of)})")
        self.spend(1)
        return value_of(term.tree)(self, dict(zip(term.of, given, strict=False), **named))


Variables = dict[str, Any]
Code = Callable[[Evaluation, Variables], Any]


@lru_cache(maxsize=65536)
def value_of(tree: ast.expr) -> Code:
    return _value(tree)


@lru_cache(maxsize=65536)
def truth_of(tree: ast.expr) -> Code:
    return _truth(tree)


def _value(node: ast.expr) -> Code:
    return _RULES[type(node)](node)


def _constant(value: Any) -> Code:
    return lambda run, variables: value


def _name(node: ast.Name) -> Code:
    name, root = node.id, node.id.partition(".")[0]

    def value(run: Evaluation, variables: Variables) -> Any:
        if root in variables:
            return variables[name] if root == name else fact(variables, name)
        return run.values[name] if name in run.values else run.look_up(name)

    return value


# Logic


def _truth(node: ast.expr) -> Code:
    if isinstance(node, ast.BoolOp):
        return _some_of(isinstance(node.op, ast.Or), node.values)
    value = _value(node)
    if isinstance(node, ast.Compare):
        return value
    may_be_misread = isinstance(node, ast.Name | ast.Attribute)

    def truth(run: Evaluation, variables: Variables) -> bool:
        found = value(run, variables)
        if may_be_misread and isinstance(found, str) and found:
            _refuse_searched_only(run, variables, node)
            if len(found) == len("false") and found.lower() == "false":
                raise Unknown(f"the text {found!r} is neither true nor false")
        return bool(found)

    return truth


def _some_of(decisive: bool, nodes: list[ast.expr]) -> Code:
    tests = list(map(_truth, nodes))
    return lambda run, variables: _some_are(decisive, run, zip(tests, repeat(variables)))


def _some_are(decisive: bool, run: Evaluation, tests: Iterable[tuple[Code, Variables]]) -> bool:
    """`or` if true is decisive, and `and` if false is. One decisive part outweighs any that are not known."""
    doubt = None
    for test, variables in tests:
        run.spent += 1
        try:
            if test(run, variables) == decisive:
                return decisive
        except (AbsentFact, Unknown) as unknown:
            doubt = doubt or unknown
    if doubt:
        raise doubt
    return not decisive


def _and_or(node: ast.BoolOp) -> Code:
    """As a value, `a or 5` is not known while `a` is not, though `a or true` is."""
    decisive, parts = isinstance(node.op, ast.Or), list(map(_value, node.values))

    def value(run: Evaluation, variables: Variables) -> Any:
        doubt = None
        for part in parts:
            run.spent += 1
            try:
                if bool(found := part(run, variables)) is decisive:
                    break
            except (AbsentFact, Unknown) as unknown:
                doubt, found = doubt or unknown, None
        if doubt and found is not decisive:
            raise doubt
        return found

    return value


def _comparison(node: ast.Compare) -> Code:
    first = _value(node.left)
    sides = zip([node.left, *node.comparators], node.ops, node.comparators, strict=False)
    links = [(OPERATORS[type(sign)], _value(after), _tested(before, sign, after)) for before, sign, after in sides]

    def value(run: Evaluation, variables: Variables) -> bool:
        left = first(run, variables)
        for compare, side, tested in links:
            run.spent += 1
            right = side(run, variables)
            if tested and run.scope.searched_only and left != right:
                _refuse_searched_only(run, variables, tested)
            if not compare(run, left, right):
                return False
            left = right
        return True

    return value


def _tested(before: ast.expr, sign: ast.cmpop, after: ast.expr) -> ast.expr | None:
    """The side that a comparison tests against a literal, if any."""
    if isinstance(after, ast.Constant) or (isinstance(after, ast.List | ast.Tuple | ast.Dict) and _table(after)):
        return before
    return after if isinstance(before, ast.Constant) and not isinstance(sign, ast.In | ast.NotIn) else None


def _refuse_searched_only(run: Evaluation, variables: Variables, node: ast.expr) -> None:
    if isinstance(node, ast.Name) and node.id in run.scope.searched_only and node.id not in variables:
        raise AbsentFact(node.id)


def _or_null(node: ast.expr) -> Code:
    value = _value(node)

    def value_or_null(run: Evaluation, variables: Variables) -> Any:
        run.spent += 1
        try:
            _refuse_searched_only(run, variables, node)
            return value(run, variables)
        except (AbsentFact, Missing):
            return None

    return value_or_null


def _choice(node: ast.IfExp) -> Code:
    test, yes, no = _truth(node.test), _value(node.body), _value(node.orelse)
    return lambda run, variables: (yes if test(run, variables) else no)(run, variables)


# Operations


def _operation(operate: Callable[..., Any], *nodes: ast.expr) -> Code:
    """`operate` takes the budget, and the nodes' values. Most have one or two, which need no list."""
    operands = list(map(_value, nodes))

    def of_one(run: Evaluation, variables: Variables) -> Any:
        run.spent += 1
        return operate(run, operands[0](run, variables))

    def of_two(run: Evaluation, variables: Variables) -> Any:
        run.spent += 1
        return operate(run, operands[0](run, variables), operands[1](run, variables))

    def of_many(run: Evaluation, variables: Variables) -> Any:
        run.spent += len(operands)
        return operate(run, *[each(run, variables) for each in operands])

    return {1: of_one, 2: of_two}.get(len(operands), of_many)


def _unary(node: ast.UnaryOp) -> Code:
    if not isinstance(node.op, ast.Not):
        return _operation(OPERATORS[type(node.op)], node.operand)
    truth = _truth(node.operand)
    return lambda run, variables: not truth(run, variables)


def _field(node: ast.Attribute) -> Code:
    def field(_: WorkBudget, owner: Any) -> Any:
        if not isinstance(owner, (dict, Mapping)):
            raise (Missing if owner is None else ValueError)(f"{kind_of(owner)} has no field {node.attr!r}")
        if node.attr not in owner:
            raise AbsentFact(f".{node.attr}")
        return owner[node.attr]

    return _operation(field, node.value)


def _slice(node: ast.Slice) -> Code:
    parts = (part or ast.Constant(None) for part in (node.lower, node.upper, node.step))
    return _operation(lambda _, *values: slice(*values), *parts)


def _join(budget: WorkBudget, *parts: str) -> str:
    budget.make_text(sum(map(len, parts)))
    return "".join(parts)


def _placeholder(node: ast.FormattedValue) -> Code:
    def text(budget: WorkBudget, value: Any, *spec: str) -> str:
        if node.conversion in _CONVERSIONS:
            value = as_text(budget, value, _CONVERSIONS[node.conversion])
        return formatted(budget, value, *spec) if spec else as_text(budget, value)

    return _operation(text, *filter(None, [node.value, node.format_spec]))


# Lists and dicts


def _table(node: ast.List | ast.Tuple | ast.Dict) -> Code | None:
    """A list or dict that holds only literals is built once."""
    with suppress(ValueError, TypeError):
        return _constant(ast.literal_eval(node))
    return None


def _sequence(node: ast.List | ast.Tuple) -> Code:
    starred = [isinstance(item, ast.Starred) for item in node.elts]

    def build(_: WorkBudget, *values: Any) -> Any:
        items: list[Any] = []
        for is_starred, value in zip(starred, values, strict=True):
            items += value if is_starred else [value]
        return items if isinstance(node, ast.List) else tuple(items)

    return _operation(build, *node.elts)


def _dict(node: ast.Dict) -> Code:
    entries = [(key and _value(key), _value(value)) for key, value in zip(node.keys, node.values, strict=True)]

    def build(run: Evaluation, variables: Variables) -> Any:
        pairs: list[tuple[Any, Any]] = []
        for key, value in entries:
            if key:
                pairs.append((key(run, variables), value(run, variables)))
            elif isinstance(unpacked := value(run, variables), Mapping):
                run.make_items(len(unpacked))
                pairs += unpacked.items()
            else:
                raise ValueError(f"** unpacks a dict, not {kind_of(unpacked)}")
        return dict_of(run, pairs)

    return build


def _list_comprehension(node: ast.ListComp | ast.GeneratorExp) -> Code:
    item, rounds = _value(node.elt), _rounds(*node.generators)
    return lambda run, variables: [item(run, inner) for inner in rounds(run, variables)]


def _dict_comprehension(node: ast.DictComp) -> Code:
    key, value, rounds = _value(node.key), _value(node.value), _rounds(*node.generators)
    return lambda run, variables: {as_key(run, key(run, inner)): value(run, inner) for inner in rounds(run, variables)}


def _rounds(loop: ast.comprehension, *later: ast.comprehension) -> Code:
    """Gives the variables of each round, which hold until the next."""
    items, tests, nested = _value(loop.iter), list(map(_truth, loop.ifs)), _rounds(*later) if later else None

    def rounds(run: Evaluation, outer: Variables) -> Iterator[Variables]:
        variables = dict(outer)
        for item in items_of(items(run, outer)):
            run.spend(1)
            _bind(run, variables, loop.target, item)
            for test in tests:
                if not test(run, variables):
                    break
            else:
                yield from nested(run, variables) if nested else (variables,)

    return rounds


def _bind(run: Evaluation, variables: Variables, target: Any, value: Any) -> None:
    if isinstance(target, ast.Name):
        variables[target.id] = value
        return
    if len(items_of(value)) != len(target.elts):
        raise ValueError(f"{in_brief(value)} cannot be unpacked into {len(target.elts)} names")
    run.spent += len(value)
    for inner, item in zip(target.elts, value, strict=True):
        _bind(run, variables, inner, item)


# Calls


def _lambda(node: ast.Lambda) -> Code:
    name, body = node.args.args[0].arg, _value(node.body)

    def value(run: Evaluation, variables: Variables) -> Callable[[Any], Any]:
        def key(item: Any) -> Any:
            run.spend(1)
            return body(run, variables | {name: item})

        return key

    return value


def _call(node: Any) -> Code:
    if isinstance(node.func, ast.Attribute):
        return _applied(call_method, [node.func.value, ast.Constant(node.func.attr), *node.args], node.keywords)
    name = node.func.id
    match name, node.args:
        case "any" | "all", [ast.GeneratorExp(item, loops)]:
            test, rounds = _truth(item), _rounds(*loops)
            return lambda run, variables: _some_are(name == "any", run, zip(repeat(test), rounds(run, variables)))
        case "any" | "all", [ast.List(items) | ast.Tuple(items)] if ast.Starred not in map(type, items):
            return _some_of(name == "any", items)
        case "next", [ast.GeneratorExp(item, loops), *rest]:
            value, rounds, others = _value(item), _rounds(*loops), list(map(_value, rest))
            return lambda run, variables: FUNCTIONS[name](
                run, (value(run, inner) for inner in rounds(run, variables)), *[each(run, variables) for each in others]
            )
        case "bool", [only]:
            return _truth(only)
        case "default", [first, second]:
            value, fallback = _or_null(first), _value(second)
            return lambda run, variables: fallback(run, variables) if (got := value(run, variables)) is None else got
        case "known", [only]:
            value = _or_null(only)
            return lambda run, variables: value(run, variables) is not None

    def call_term(run: Evaluation, /, *given: Any, **named: Any) -> Any:
        if not isinstance(term := run.scope.definitions.get(name), Formula):
            raise ValueError(no_such("function", name, FUNCTIONS))
        return run.term(name, term, given, named)

    return _applied(FUNCTIONS.get(name, call_term), node.args, node.keywords)


def _applied(function: Callable[..., Any], given: list[ast.expr], named: list[Any]) -> Code:
    names, count = [each.arg for each in named], len(given)

    def with_names(run: Evaluation, *values: Any) -> Any:
        return function(run, *values[:count], **dict(zip(names, values[count:], strict=True)))

    return _operation(with_names if named else function, *given, *(each.value for each in named))


_RULES: dict[type[ast.AST], Callable[[Any], Code]] = {
    ast.Constant: lambda node: _constant(node.value),
    ast.Name: _name,
    ast.Attribute: _field,
    ast.Subscript: lambda node: _operation(item_at, node.value, node.slice),
    ast.Slice: _slice,
    ast.UnaryOp: _unary,
    ast.BinOp: lambda node: _operation(OPERATORS[type(node.op)], node.left, node.right),
    ast.BoolOp: _and_or,
    ast.Compare: _comparison,
    ast.IfExp: _choice,
    ast.List: lambda node: _table(node) or _sequence(node),
    ast.Tuple: lambda node: _table(node) or _sequence(node),
    ast.Starred: lambda node: _operation(FUNCTIONS["list"], node.value),
    ast.Dict: lambda node: _table(node) or _dict(node),
    ast.ListComp: _list_comprehension,
    ast.GeneratorExp: _list_comprehension,
    ast.DictComp: _dict_comprehension,
    ast.Call: _call,
    ast.Lambda: _lambda,
    ast.JoinedStr: lambda node: _operation(_join, *node.values),
    ast.FormattedValue: _placeholder,
}
