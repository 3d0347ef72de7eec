"""An expression as a person would say it. One that has no such words belongs in a term, whose meaning stands for it."""

import ast
import json
import re
from contextlib import suppress
from copy import copy
from functools import cached_property
from itertools import pairwise
from typing import Any

from pgraph.graph.expressions import Expression, expression
from pgraph.graph.schema import Graph

_MOST_OPERATIONS = 9
"""A sentence with more is no plainer than its code."""

_COMPARISONS: dict[type[ast.cmpop], tuple[str, str]] = {
    ast.Eq: ("is", "is not"),
    ast.Is: ("is", "is not"),
    ast.Gt: ("is over", "is at most"),
    ast.GtE: ("is at least", "is under"),
    ast.In: ("is in", "is not in"),
}
_OPPOSITES: dict[type[ast.cmpop], type[ast.cmpop]] = {
    ast.NotEq: ast.Eq,
    ast.IsNot: ast.Is,
    ast.LtE: ast.Gt,
    ast.Lt: ast.GtE,
    ast.NotIn: ast.In,
}
_ARITHMETIC: dict[type[ast.operator], str] = {
    ast.Add: "{} plus {}",
    ast.Sub: "{} minus {}",
    ast.Mult: "{} times {}",
    ast.Div: "{} divided by {}",
    ast.FloorDiv: "the whole part of {} divided by {}",
    ast.Mod: "the remainder of {} divided by {}",
    ast.Pow: "{} to the power of {}",
    ast.BitOr: "{} with the entries of {}",
}
_CALLS = {
    ("len", 1): "the length of {}",
    ("sum", 1): "the sum of {}",
    ("min", 1): "the least of {}",
    ("max", 1): "the greatest of {}",
    ("min", 2): "the lesser of {} and {}",
    ("max", 2): "the greater of {} and {}",
    ("abs", 1): "{} without its sign",
    ("round", 1): "{} rounded",
    ("round", 2): "{} rounded to {} decimals",
    ("floor", 1): "{} rounded down",
    ("ceil", 1): "{} rounded up",
    ("int", 1): "{} as a whole number",
    ("float", 1): "{} as a number",
    ("number", 1): "the first number in {}",
    ("number", 2): "the first number in {} ({} if it holds none)",
    ("default", 2): "{} ({} if it is not known)",
    ("escape", 1): "{} taken literally",
    ("str", 1): "{} as text",
    ("list", 1): "the items of {}",
    ("sorted", 1): "{} in ascending order",
    ("reversed", 1): "{} in reverse order",
    ("unique", 1): "{} without repeats",
    ("from_json", 1): "{} read as JSON",
    ("to_json", 1): "{} written as JSON",
    ("days_between", 2): "the number of days from {} to {}",
}
_METHODS = {
    ("lower", 0): "{} in lower case",
    ("casefold", 0): "{} in lower case",
    ("upper", 0): "{} in capitals",
    ("strip", 0): "{} without spaces at its ends",
    ("split", 0): "the words of {}",
    ("split", 1): "the parts of {} between each {}",
    ("splitlines", 0): "the lines of {}",
    ("join", 1): "{1} joined by {0}",
    ("replace", 2): "{0} with {2} for each {1}",
    ("count", 1): "the number of times that {} holds {}",
    ("get", 1): "the entry for {1} in {0} (null if there is none)",
    ("get", 2): "the entry for {1} in {0} ({2} if there is none)",
    ("keys", 0): "the keys of {}",
    ("values", 0): "the values of {}",
}
_TEXT_TESTS = {"startswith": ("begins with", "does not begin with"), "endswith": ("ends with", "does not end with")}
_ORDINALS = {0: "first", 1: "second", 2: "third", 3: "fourth", -1: "last", -2: "last but one"}
_BUILT_IN = {"task": "the request", "result": "the latest result", "calls": "the list of calls so far"}
_NEGATABLE = re.compile(r"\b(is|are|was|were|can|may|must|should)\b(?= )(?! not?\b)")
_VERB = re.compile(r"\b(is|are|was|were|can|cannot|may|must|should|has|have|needs|says|shows|wants)\b(?= )")


class _NoWords(Exception):
    pass


def listed(items: list[str], last: str = "and") -> str:
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if items[1:] else "".join(items)


def spaced(name: str) -> str:
    return " ".join(name.replace("_", " ").split()) or name


def literal(node: ast.AST) -> Any:
    """Its value, or `...` if it is computed."""
    with suppress(ValueError, TypeError):
        return ast.literal_eval(node)
    return ...


class Phrases:
    """Plain text. A subclass marks up names and literals."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._testing_terms: dict[str, bool] = {}

    def defined(self, words: str) -> str:
        """The name of a parameter, a term or a fact that the graph keeps."""
        return words

    def exact(self, name: str) -> str:
        """A name that the task or a tool gave."""
        return name

    def quoted(self, text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    def condition(self, source: Expression | ast.expr) -> str:
        """A clause, or nothing if it has no words."""
        with suppress(_NoWords):
            return self._claim(source.tree if isinstance(source, Expression) else source)
        return ""

    def value(self, source: Expression | ast.expr, own: tuple[str, ...] = ()) -> str:
        """A noun phrase, or nothing if it has no words. `own` are the arguments of the term whose formula it is."""
        with suppress(_NoWords):
            return self._with(own)._value(source.tree if isinstance(source, Expression) else source)
        return ""

    def is_plain(self, source: Expression) -> bool:
        """Whether it can be said in one short sentence."""
        return _operations(source.tree) <= _MOST_OPERATIONS and bool(self.value(source))

    def constant(self, value: Any) -> str:
        def inner(item: Any) -> str:
            return f"({self.constant(item)})" if isinstance(item, list | tuple | dict) and item else self.constant(item)

        match value:
            case str():
                return self.quoted(value) if value else "empty text"
            case list() | tuple():
                return ", ".join(map(inner, value)) if value[1:] else f"just {inner(value[0])}" if value else "no items"
            case dict():
                return "; ".join(f"{inner(key)}: {inner(item)}" for key, item in value.items()) or "an empty table"
        return json.dumps(value)

    def statement(self, name: str, is_true: bool = True) -> str:
        """`line_is_suspended` is said as it stands, and `abroad` as "abroad is true"."""
        words = spaced(name)
        if name in self._own and (verb := (_VERB if is_true else _NEGATABLE).search(words)):
            said = self.defined(words if is_true else f"{words[: verb.end()]} not{words[verb.end() :]}")
            return said if verb.start() else f"it {said}"
        return f"{self.name(name)} is {'true' if is_true else 'false'}"

    def name(self, dotted: str) -> str:
        root, *fields = dotted.split(".")
        if root == "arguments" and fields:
            return f"the call's {self.exact('.'.join(fields))}"
        if root not in self._own:
            return _BUILT_IN.get(dotted) or self.exact(dotted)
        said = self.defined(spaced(root))
        if fields:
            return f"the {self.exact('.'.join(fields))} of {said}"
        parameter = self.graph.parameters.get(root)
        value = self.constant(parameter.value) if parameter and not isinstance(parameter.value, list | dict) else ""
        return f"{said} ({value})" if 0 < len(value) <= 40 else said

    def is_test(self, node: ast.AST) -> bool:
        """Whether its form shows that it is true or false."""
        match node:
            case ast.Compare() | ast.UnaryOp(ast.Not()) | ast.Constant(bool()):
                return True
            case ast.BoolOp(ast.And(), [*_, last]):
                return self.is_test(last) or self._is_fact(last)
            case ast.BoolOp(ast.Or(), values):
                others = [each for each in values if not self._is_fact(each)]
                return bool(others) and all(map(self.is_test, others))
            case ast.IfExp(_, body, otherwise):
                return self.is_test(body) and self.is_test(otherwise)
            case ast.Call(ast.Name("default"), [_, fallback]):
                return self.is_test(fallback)
            case ast.Name(name) | ast.Call(ast.Name(name)) if name in self.graph.terms:
                if name not in self._testing_terms:
                    self._testing_terms[name] = self.is_test(expression(self.graph.terms[name].formula).tree)
                return self._testing_terms[name]
            case ast.Call(ast.Name(function)):
                return function in ("any", "all", "bool", "known")
            case ast.Call(ast.Attribute(_, method)):
                return method in _TEXT_TESTS or method.startswith("is")
        return False

    def _is_fact(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and not (node.id in self.graph.terms or node.id in self.graph.parameters)

    @cached_property
    def _own(self) -> frozenset[str]:
        graph = self.graph
        kept = (name for node in graph.all_nodes for name in (*node.set, *node.ask))
        inputs = (name for routine in graph.routines.values() for name in routine.inputs)
        return frozenset((*graph.parameters, *graph.terms, *kept, *inputs))

    @cached_property
    def _containers(self) -> frozenset[str]:
        """The facts that are at some time set to a text or a list."""
        kept = ((name, text) for node in self.graph.all_nodes for name, text in node.set.items())
        return frozenset(name for name, text in kept if isinstance(literal(expression(text).tree), str | list | dict))

    def _with(self, own: tuple[str, ...]) -> "Phrases":
        if not own:
            return self
        inner = copy(self)
        inner._own = self._own.union(own)
        return inner

    def _claim(self, node: ast.expr, holds: bool = True, nested: bool = False) -> str:
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                return self._claim(operand, not holds, nested)
            case ast.Call(ast.Name("bool"), [operand]):
                return self._claim(operand, holds, nested)
            case ast.BoolOp(operator, values):
                parts, is_and = (
                    [self._claim(each, holds, nested=True) for each in values],
                    isinstance(operator, ast.And),
                )
            case ast.Compare(left, operators, rights):
                pairs = zip(operators, pairwise([left, *rights]), strict=True)
                parts, is_and = [self._comparison(type(sign), *sides, holds) for sign, sides in pairs], True
            case _:
                return self._simple_claim(node, holds)
        said = (" and " if is_and == holds else " or ").join(parts)
        return f"({said})" if nested and parts[1:] else said

    def _simple_claim(self, node: ast.expr, holds: bool) -> str:
        match node:
            case ast.Name(name) if name in self._containers:
                return f"{self.name(name)} is {'not ' * holds}empty"
            case ast.Name(name):
                return self.statement(name, holds)
            case ast.Call(ast.Name("known"), [fact]):
                return f"{self._operand(fact)} is {'' if holds else 'not '}known"
            case ast.Call(ast.Attribute(owner, method), [part], []) if method in _TEXT_TESTS:
                return f"{self._operand(owner)} {_TEXT_TESTS[method][not holds]} {self._any_of(part)}"
            case ast.Call(ast.Name("default"), [fact, fallback]):
                return f"{self._claim(fact, holds)} (take it as {self._operand(fallback)} if it is not known)"
            case ast.Call(ast.Name(name)) if name in self.graph.terms:
                return f"{self._call(node)} is {'true' if holds else 'false'}"
            case ast.Constant(value):
                return "always" if bool(value) == holds else "never"
            case ast.Call() | ast.IfExp() if self.is_test(node):
                raise _NoWords
        return f"{self._operand(node)} is {'true' if holds else 'false'}"

    def _comparison(self, sign: type[ast.cmpop], left: ast.expr, right: ast.expr, holds: bool) -> str:
        sign, holds = (_OPPOSITES[sign], not holds) if sign in _OPPOSITES else (sign, holds)
        match sign, left, right:
            case (ast.Eq | ast.Gt, ast.Call(ast.Name("len"), [whole]), ast.Constant(0)):
                return f"{self._operand(whole)} is {'not ' * (holds != (sign is ast.Eq))}empty"
            case (ast.Eq, _, ast.Constant("") | ast.List([])):
                return f"{self._operand(left)} is {'not ' * (not holds)}empty"
            case (ast.In, _, ast.List([_, _, *_] as items) | ast.Tuple([_, _, *_] as items)):
                options = listed([self._operand(item) for item in items], "or" if holds else "nor")
                return f"{self._operand(left)} is {'either' if holds else 'neither'} {options}"
            case (ast.In, ast.Constant(str(part)), _):
                verb = "contains" if holds else "does not contain"
                match right:
                    case ast.Call(ast.Attribute(text, "lower" | "casefold")) if part == part.lower():
                        return f"{self._operand(text)} {verb} {self.constant(part)} (in any letter case)"
                return f"{self._operand(right)} {verb} {self.constant(part)}"
        return f"{self._operand(left)} {_COMPARISONS[sign][not holds]} {self._operand(right)}"

    def _any_of(self, node: ast.expr) -> str:
        return listed(list(map(self._operand, node.elts if isinstance(node, ast.Tuple | ast.List) else [node])), "or")

    def _operand(self, node: ast.expr) -> str:
        """In brackets where it could be read as ending elsewhere."""
        is_open = isinstance(node, ast.BinOp | ast.IfExp | ast.BoolOp | ast.Compare | ast.Dict)
        is_open |= isinstance(node, ast.List | ast.Tuple) and len(node.elts) > 1
        return f"({self._value(node)})" if is_open else self._value(node)

    def _value(self, node: ast.expr) -> str:
        if (value := literal(node)) is not ...:
            return (
                f"the list {self.constant(value)}"
                if isinstance(value, list | tuple) and value[1:]
                else "an empty list"
                if value == []
                else self.constant(value)
            )
        match node:
            case ast.Name(name):
                return self.name(name)
            case ast.Call(ast.Name(name)) if name in self.graph.terms or name == "default":
                return self._call(node)
            case ast.IfExp(test, body, ast.IfExp() as rest):
                return f"{self._operand(body)} if {self._claim(test)}; otherwise {self._value(rest)}"
            case ast.IfExp(test, body, otherwise):
                return f"{self._operand(body)} if {self._claim(test)}, and otherwise {self._operand(otherwise)}"
            case _ if self.is_test(node):
                return f"whether {self._claim(node)}"
            case ast.BoolOp(ast.Or(), values):
                return ", or failing that ".join(map(self._operand, values))
            case ast.BoolOp():
                return f"whether {self._claim(node)}"
            case ast.UnaryOp(ast.USub(), operand):
                return f"minus {self._operand(operand)}"
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.Attribute(owner, field):
                return f"the {self.exact(field)} of {self._operand(owner)}"
            case ast.Subscript(whole, index):
                return self._part(self._operand(whole), index)
            case ast.List(items) | ast.Tuple(items):
                return f"a list of {listed(list(map(self._operand, items)))}"
            case ast.Dict(keys, values) if all(keys):
                pairs = (f"{self._operand(k)}: {self._value(v)}" for k, v in zip(keys, values, strict=True) if k)
                return f"a table with {'; '.join(pairs)}"
            case ast.JoinedStr(parts):
                return self._template(parts)
            case ast.Call():
                return self._call(node)
        raise _NoWords

    def _arithmetic(self, node: ast.BinOp) -> str:
        is_run = isinstance(node.left, ast.BinOp) and type(node.left.op) is type(node.op) in (ast.Add, ast.Mult)
        left = self._value(node.left) if is_run else self._operand(node.left)
        if isinstance(node.op, ast.Add) and isinstance(node.right, ast.List) and node.right.elts:
            return f"{left} with {listed(list(map(self._operand, node.right.elts)))} added at its end"
        sides = (node.left, node.right)
        is_joining = any(isinstance(side, ast.JoinedStr | ast.List) or isinstance(literal(side), str) for side in sides)
        form = "{} followed by {}" if is_joining and isinstance(node.op, ast.Add) else _ARITHMETIC[type(node.op)]
        return form.format(left, self._operand(node.right))

    def _part(self, whole: str, index: ast.expr) -> str:
        if isinstance(index, ast.Slice):
            match tuple(bound and literal(bound) for bound in (index.lower, index.upper, index.step)):
                case (1, None, None):
                    return f"{whole} without its first item"
                case (None, -1, None):
                    return f"{whole} without its last item"
                case (None, None, -1):
                    return f"{whole} in reverse order"
            if index.upper and not (index.lower or index.step or isinstance(index.upper, ast.UnaryOp)):
                return f"the first {self._operand(index.upper)} of {whole}"
            raise _NoWords
        if type(key := literal(index)) is int and key in _ORDINALS:
            return f"the {_ORDINALS[key]} of {whole}"
        if isinstance(key, str):
            return f"the {self.exact(key)} of {whole}"
        return f"the entry for {self._operand(index)} in {whole}"

    def _template(self, parts: list[ast.expr]) -> str:
        """Letters stand for the values, so that the text itself is quoted exactly."""
        text, meanings = "", dict[str, str]()
        for part in parts:
            if not isinstance(part, ast.FormattedValue):
                text += str(literal(part))
                continue
            form = re.fullmatch(r"f['\"]\.(\d)f['\"]", ast.unparse(part.format_spec)) if part.format_spec else None
            if (part.format_spec and not form) or part.conversion not in (-1, ord("s")) or len(meanings) == 26:
                raise _NoWords
            said = self._operand(part.value) + (f" with {form[1]} decimals" if form else "")
            text += meanings.setdefault(said, f"[{chr(ord('A') + len(meanings))}]")
        where = listed([f"{letter} is {said}" for said, letter in meanings.items()])
        return f"the text {self.quoted(text)} (where {where})" if where else self.constant(text)

    def _call(self, node: ast.Call) -> str:
        match node:
            case ast.Call(ast.Name(name), positional, named) if name in self.graph.terms:
                given = [f"{self._operand(each.value)} as {self.defined(spaced(str(each.arg)))}" for each in named]
                return f"{self.name(name)} (for {listed([*map(self._operand, positional), *given])})"
            case ast.Call(ast.Name("field"), [ast.Constant(str(name))]):
                return self.exact(name)
            case ast.Call(ast.Name(name), given_values, []) if (name, len(given_values)) in _CALLS:
                return _CALLS[name, len(given_values)].format(*map(self._operand, given_values))
            case ast.Call(ast.Attribute(owner, name), given_values, []) if (name, len(given_values)) in _METHODS:
                return _METHODS[name, len(given_values)].format(*map(self._operand, [owner, *given_values]))
        raise _NoWords


def _operations(tree: ast.expr) -> int:
    """The values in a text or a table are said one by one, so the longest counts."""
    if isinstance(tree, ast.JoinedStr | ast.Dict):
        return max(map(_operations, tree.values), default=0)
    if isinstance(tree, ast.Call) and len(tree.args) == 1 and isinstance(tree.args[0], ast.Dict):
        return 1 + _operations(tree.args[0])
    kinds = ast.Compare | ast.BinOp | ast.Call | ast.Subscript | ast.IfExp
    return sum(len(n.values) - 1 if isinstance(n, ast.BoolOp) else isinstance(n, kinds) for n in ast.walk(tree))
