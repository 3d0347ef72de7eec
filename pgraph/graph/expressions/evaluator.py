"""Evaluates checked syntax. What is not known stays so: it is never taken for false."""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from pgraph.graph.expressions.facts import AbsentFact, Facts, Formula, Missing, Scope, Unknown, fact, in_brief, kind_of
from pgraph.graph.expressions.functions import FUNCTIONS
from pgraph.graph.expressions.grammar import no_such
from pgraph.graph.expressions.limits import WorkBudget
from pgraph.graph.expressions.methods import call_method
from pgraph.graph.expressions.operators import OPERATORS, as_key, as_text, dict_of, formatted, item_at, items_of

_CONVERSIONS: dict[int, Callable[[Any], str]] = {ord("s"): str, ord("r"): repr, ord("a"): ascii}


class Evaluator:
    """Good for one evaluation."""

    __slots__ = ("_budget", "_scope", "_tables", "_terms", "_variables")

    def __init__(self, tables: Mapping[ast.AST, Any], facts: Facts) -> None:
        self._budget = WorkBudget()
        self._scope = facts if isinstance(facts, Scope) else Scope({}, facts)
        self._tables = tables
        self._variables: dict[str, Any] = {}
        self._terms: dict[str, Any] = {}
        """The values of those with no arguments, which a loop may read many times."""

    def value(self, node: ast.AST) -> Any:
        self._budget.spent += 1  # checked by whatever loops
        return _RULES[type(node)](self, node)

    def truth(self, node: ast.AST) -> bool:
        if isinstance(node, ast.BoolOp):
            return self._some_are(isinstance(node.op, ast.Or), node.values)
        value = self.value(node)
        if isinstance(value, str) and value and isinstance(node, ast.Name | ast.Attribute):
            self._refuse_searched_only(node)
            if len(value) == len("false") and value.lower() == "false":
                raise Unknown(f"the text {value!r} is neither true nor false")
        return bool(value)

    def _some_are(self, decisive: bool, nodes: Iterable[ast.AST]) -> bool:
        """`or` if true is decisive, and `and` if false is. One decisive part outweighs any that are not known."""
        doubt = None
        for node in nodes:
            outer = self._variables
            try:
                if self.truth(node) is decisive:
                    return decisive
            except (AbsentFact, Unknown) as unknown:
                doubt, self._variables = doubt or unknown, outer
        if doubt:
            raise doubt
        return not decisive

    def _and_or(self, node: ast.BoolOp) -> Any:
        """As a value, `a or 5` is not known while `a` is not, though `a or true` is."""
        decisive, doubt, outer = isinstance(node.op, ast.Or), None, self._variables
        for part in node.values:
            try:
                value = self.value(part)
            except (AbsentFact, Unknown) as unknown:
                doubt, value, self._variables = doubt or unknown, None, outer
                continue
            if bool(value) is decisive:
                break
        if doubt and value is not decisive:
            raise doubt
        return value

    def _unary(self, node: ast.UnaryOp) -> Any:
        if isinstance(node.op, ast.Not):
            return not self.truth(node.operand)
        return OPERATORS[type(node.op)](self._budget, self.value(node.operand))

    def _binary(self, node: ast.BinOp) -> Any:
        return OPERATORS[type(node.op)](self._budget, self.value(node.left), self.value(node.right))

    def _comparison(self, node: ast.Compare) -> bool:
        before, left = node.left, self.value(node.left)
        for sign, after in zip(node.ops, node.comparators, strict=True):
            right = self.value(after)
            if self._scope.searched_only and (isinstance(after, ast.Constant) or after in self._tables):
                self._refuse_searched_only(before, left == right)
            elif (
                self._scope.searched_only
                and isinstance(before, ast.Constant)
                and not isinstance(sign, ast.In | ast.NotIn)
            ):
                self._refuse_searched_only(after, left == right)
            if not OPERATORS[type(sign)](self._budget, left, right):
                return False
            before, left = after, right
        return True

    def _refuse_searched_only(self, node: ast.AST, is_meant: bool = False) -> None:
        is_such = isinstance(node, ast.Name) and node.id in self._scope.searched_only and node.id not in self._variables
        if is_such and not is_meant:
            raise AbsentFact(ast.unparse(node))

    def _name(self, node: ast.Name) -> Any:
        root = node.id.partition(".")[0]
        if root in self._variables:
            value = self._variables[root]
        elif root in self._scope.definitions:
            if isinstance(value := self._terms.get(root, self._scope.definitions[root]), Formula):
                value = self._terms[root] = self._term(root, value, [], {})
        else:
            return fact(self._scope, node.id)
        return value if root == node.id else fact({root: value}, node.id)

    def _term(self, name: str, term: Formula, positional: list[Any], named: dict[str, Any]) -> Any:
        if len(positional) > len(term.of) or sorted(named) != sorted(term.of[len(positional) :]):
            raise ValueError(f"the term {name!r} takes ({', '.join(term.of)})")
        self._budget.spend(1)
        outer = self._variables, self._tables
        self._variables, self._tables = dict(zip(term.of, positional, strict=False)) | named, term.tables
        try:
            return self.value(term.tree)
        finally:
            self._variables, self._tables = outer

    def _field(self, node: ast.Attribute) -> Any:
        owner = self.value(node.value)
        if not isinstance(owner, Mapping):
            raise (Missing if owner is None else ValueError)(f"{kind_of(owner)} has no field {node.attr!r}")
        if node.attr not in owner:
            raise AbsentFact(f".{node.attr}")
        return owner[node.attr]

    def _slice(self, node: ast.Slice) -> slice:
        return slice(*(part and self.value(part) for part in (node.lower, node.upper, node.step)))

    def _sequence(self, node: ast.List | ast.Tuple) -> Any:
        if node in self._tables:
            return self._tables[node]
        items: list[Any] = []
        for item in node.elts:
            if isinstance(item, ast.Starred):
                unpacked = items_of(self.value(item.value))
                self._budget.make_items(len(unpacked))
                items += unpacked
            else:
                items.append(self.value(item))
        return items if isinstance(node, ast.List) else tuple(items)

    def _dict(self, node: ast.Dict) -> Any:
        if node in self._tables:
            return self._tables[node]
        pairs: list[tuple[Any, Any]] = []
        for key, value in zip(node.keys, node.values, strict=True):
            if key:
                pairs.append((self.value(key), self.value(value)))
            elif isinstance(unpacked := self.value(value), Mapping):
                self._budget.make_items(len(unpacked))
                pairs += unpacked.items()
            else:
                raise ValueError(f"** unpacks a dict, not {kind_of(unpacked)}")
        return dict_of(self._budget, pairs)

    def _list_comprehension(self, node: ast.ListComp | ast.GeneratorExp) -> list[Any]:
        return [self.value(node.elt) for _ in self._rounds(node.generators, self._variables)]

    def _dict_comprehension(self, node: ast.DictComp) -> dict[Any, Any]:
        rounds = self._rounds(node.generators, self._variables)
        return {as_key(self._budget, self.value(node.key)): self.value(node.value) for _ in rounds}

    def _rounds(self, loops: list[ast.comprehension], outer: dict[str, Any]) -> Iterator[None]:
        """Sets the variables for each round, and puts the outer ones back after the last."""
        loop, *inner = loops
        for item in items_of(self.value(loop.iter)):
            self._variables = variables = dict(outer)
            self._bind(loop.target, item)
            if all(map(self.truth, loop.ifs)):
                yield from self._rounds(inner, variables) if inner else [None]
        self._variables = outer

    def _bind(self, target: Any, value: Any) -> None:
        self._budget.spend(1)
        if isinstance(target, ast.Name):
            self._variables[target.id] = value
        elif len(items_of(value)) != len(target.elts):
            raise ValueError(f"{in_brief(value)} cannot be unpacked into {len(target.elts)} names")
        else:
            for inner, item in zip(target.elts, value, strict=True):
                self._bind(inner, item)

    def _lambda(self, node: ast.Lambda) -> Callable[[Any], Any]:
        outer, name = self._variables, node.args.args[0].arg

        def key(item: Any) -> Any:
            self._budget.spend(1)
            self._variables = outer | {name: item}
            return self.value(node.body)

        return key

    def _call(self, node: Any) -> Any:
        outer = self._variables
        try:
            if isinstance(node.func, ast.Attribute):
                owner = self.value(node.func.value)
                return self._apply(partial(call_method, self._budget, owner, node.func.attr), node.args, node)
            return self._function(node.func.id, node)
        finally:
            self._variables = outer  # a key, or a generator that stopped early, leaves its own

    def _function(self, name: str, node: ast.Call) -> Any:
        match name, node.args:
            case "any" | "all", [ast.GeneratorExp(item, loops)]:
                return self._some_are(name == "any", (item for _ in self._rounds(loops, self._variables)))
            case "any" | "all", [ast.List(items) | ast.Tuple(items)] if ast.Starred not in map(type, items):
                return self._some_are(name == "any", items)
            case "next", [ast.GeneratorExp(item, loops), *rest]:
                lazily = (self.value(item) for _ in self._rounds(loops, self._variables))
                return self._apply(partial(FUNCTIONS[name], self._budget, lazily), rest, node)
            case "bool", [only]:
                return self.truth(only)
            case "default", [first, fallback]:
                return self.value(fallback) if (value := self._or_null(first)) is None else value
            case "known", [only]:
                return self._or_null(only) is not None
        if name in FUNCTIONS:
            return self._apply(partial(FUNCTIONS[name], self._budget), node.args, node)
        if not isinstance(term := self._scope.definitions.get(name), Formula):
            raise ValueError(no_such("function", name, FUNCTIONS))
        return self._apply(lambda *given, **named: self._term(name, term, list(given), named), node.args, node)

    def _apply(self, function: Callable[..., Any], positional: list[ast.expr], call: Any) -> Any:
        return function(*map(self.value, positional), **{each.arg: self.value(each.value) for each in call.keywords})

    def _or_null(self, node: ast.AST) -> Any:
        outer = self._variables
        try:
            self._refuse_searched_only(node)
            return self.value(node)
        except (AbsentFact, Missing):
            self._variables = outer
            return None

    def _f_string(self, node: ast.JoinedStr) -> str:
        parts = [self.value(part) for part in node.values]
        self._budget.make_text(sum(map(len, parts)))
        return "".join(parts)

    def _placeholder(self, node: ast.FormattedValue) -> str:
        value = self.value(node.value)
        if node.conversion in _CONVERSIONS:
            value = as_text(self._budget, value, _CONVERSIONS[node.conversion])
        if node.format_spec:
            return formatted(self._budget, value, self.value(node.format_spec))
        return as_text(self._budget, value)

    def _item(self, node: ast.Subscript) -> Any:
        return item_at(self._budget, self.value(node.value), self.value(node.slice))

    def _choice(self, node: ast.IfExp) -> Any:
        return self.value(node.body if self.truth(node.test) else node.orelse)


_RULES: dict[type[ast.AST], Callable[[Evaluator, Any], Any]] = {
    ast.Constant: lambda _, node: node.value,
    ast.Name: Evaluator._name,
    ast.Attribute: Evaluator._field,
    ast.Subscript: Evaluator._item,
    ast.Slice: Evaluator._slice,
    ast.UnaryOp: Evaluator._unary,
    ast.BinOp: Evaluator._binary,
    ast.BoolOp: Evaluator._and_or,
    ast.Compare: Evaluator._comparison,
    ast.IfExp: Evaluator._choice,
    ast.List: Evaluator._sequence,
    ast.Tuple: Evaluator._sequence,
    ast.Dict: Evaluator._dict,
    ast.ListComp: Evaluator._list_comprehension,
    ast.GeneratorExp: Evaluator._list_comprehension,
    ast.DictComp: Evaluator._dict_comprehension,
    ast.Call: Evaluator._call,
    ast.Lambda: Evaluator._lambda,
    ast.JoinedStr: Evaluator._f_string,
    ast.FormattedValue: Evaluator._placeholder,
}
