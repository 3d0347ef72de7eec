"""Which of Python's syntax an expression may use, and which of its names are facts."""

import ast
import difflib
import inspect
from collections.abc import Collection
from typing import Any

from pgraph.graph.expressions.functions import FUNCTIONS, TAKE_KEY, TAKE_PATTERN
from pgraph.graph.expressions.limits import TOO_LARGE
from pgraph.graph.expressions.methods import METHODS
from pgraph.graph.expressions.patterns import checked_pattern

MAX_DEPTH = 100

_MAX_LITERAL_BITS = 10_000
_WORDS = {"always": True, "true": True, "false": False, "null": None, "none": None}
_ALLOWED = (
    *(ast.BoolOp, ast.And, ast.Or, ast.UnaryOp, ast.Not, ast.USub, ast.UAdd, ast.IfExp),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.BitOr),
    *(ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn),
    *(ast.Subscript, ast.Slice, ast.JoinedStr, ast.FormattedValue, ast.Load),
)
_NO_SETS = "there are no sets; use a list, or unique(...)"
_REFUSALS = {
    ast.Lambda: "a lambda can only be the key of sorted, min or max",
    ast.NamedExpr: ":= is not allowed; write `for name in [value]` in a comprehension, or set a fact",
    ast.Starred: "* can only unpack into a list",
    ast.Set: _NO_SETS,
    ast.SetComp: _NO_SETS,
    ast.BitAnd: "& is not allowed; write `and`",
    ast.BitXor: "^ is not allowed; a power is written **",
    ast.Invert: "~ is not allowed; write `not`",
}
_INSTEAD = {
    **dict.fromkeys(["search", "match", "fullmatch", "group", "groups"], "find(pattern, text)"),
    **dict.fromkeys(["findall", "finditer"], "find_all(pattern, text)"),
    **dict.fromkeys(["append", "extend", "insert", "add"], "items + [item]"),
    **dict.fromkeys(["map", "filter", "remove"], "a comprehension"),
    **dict.fromkeys(["format", "format_map", "repr"], "an f-string"),
    **dict.fromkeys(["strptime", "fromisoformat", "date", "datetime"], "days_between(start, end)"),
    **{"set": "unique(items)", "tuple": "list(items)", "sort": "sorted(items)", "pop": "items[-1] and items[:-1]"},
    **{"loads": "from_json(text)", "dumps": "to_json(value)", "update": "old | new", "contains": "part in whole"},
}

Variables = frozenset[str]


class CheckedSyntax:
    """Checks a tree and rewrites it in place. Raises ValueError with the cause."""

    def __init__(self, tree: ast.expr) -> None:
        self.facts: set[str] = set()
        self.term_calls: list[ast.Call] = []
        """The calls of all but the language's own functions. Only a graph can say whether they name its terms."""
        self._depth = 0
        self.tree: ast.expr = self._check(tree, frozenset())

    def _check(self, node: Any, variables: Variables) -> Any:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise ValueError("it is nested too deeply")
        match node:
            case ast.Constant(value):
                if not isinstance(value, str | int | float | None):
                    raise ValueError(f"{value!r} is not text or a number")
                if isinstance(value, int) and value.bit_length() > _MAX_LITERAL_BITS:
                    raise ValueError(TOO_LARGE)
            case ast.Name() | ast.Attribute():
                node = self._name(node, variables)
            case ast.List() | ast.Tuple() | ast.Dict():
                self._collection(node, variables)
            case ast.Compare():
                self._comparison(node, variables)
            case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
                self._comprehension(node, variables)
            case ast.Call(ast.Name("field")):
                node = self._named_fact(node)
            case ast.Call():
                self._call(node, variables)
            case _ if isinstance(node, _ALLOWED):
                for field, child in ast.iter_fields(node):
                    if isinstance(child, list):
                        setattr(node, field, [self._check(each, variables) for each in child])
                    elif isinstance(child, ast.AST):
                        setattr(node, field, self._check(child, variables))
            case _:
                raise ValueError(_REFUSALS.get(type(node), f"{type(node).__name__} is not allowed"))
        self._depth -= 1
        return node

    def _name(self, node: ast.Name | ast.Attribute, variables: Variables) -> ast.expr:
        root: ast.expr = node
        fields: list[str] = []
        while isinstance(root, ast.Attribute):
            if root.attr.startswith("__"):
                raise ValueError(f"'.{root.attr}' does not name a field")
            fields.append(root.attr)
            root = root.value
        if isinstance(root, ast.Name) and root.id not in variables and root.id.lower() not in _WORDS:
            name = ".".join([root.id, *reversed(fields)])
            self.facts.add(name)
            return ast.Name(name, ast.Load())
        if isinstance(node, ast.Name):
            return node if node.id in variables else ast.Constant(_WORDS[node.id.lower()])
        node.value = self._check(node.value, variables)
        if isinstance(node.value, ast.Constant):
            raise ValueError(f"'.{node.attr}' does not name a field")
        return node

    def _named_fact(self, node: ast.Call) -> ast.Name:
        match node:
            case ast.Call(args=[ast.Constant(str(name))], keywords=[]) if name:
                self.facts.add(name)
                return ast.Name(name, ast.Load())
        raise ValueError('field() takes a fact\'s name in quotes, as in field("Order ID"). In a dict, write row["a b"]')

    def _collection(self, node: ast.List | ast.Tuple | ast.Dict, variables: Variables) -> None:
        if isinstance(node, ast.Dict):
            node.keys = [key and self._check(key, variables) for key in node.keys]
            node.values = [self._check(value, variables) for value in node.values]
        else:
            for index, item in enumerate(node.elts):
                if isinstance(item, ast.Starred):
                    item.value = self._check(item.value, variables)
                else:
                    node.elts[index] = self._check(item, variables)

    def _comparison(self, node: ast.Compare, variables: Variables) -> None:
        node.left = self._check(node.left, variables)
        for index, (sign, right) in enumerate(zip(node.ops, node.comparators, strict=True)):
            if isinstance(sign, ast.In | ast.NotIn) and isinstance(right, ast.Set):
                right = ast.List(right.elts, ast.Load())
            node.comparators[index] = right = self._check(right, variables)
            is_word = isinstance(right, ast.Constant) and isinstance(right.value, bool | None)
            if isinstance(sign, ast.Is | ast.IsNot) and not is_word:
                raise ValueError("`is` compares only with None, True or False; write ==")

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp | ast.DictComp, variables: Variables) -> None:
        for loop in node.generators:
            if loop.is_async:
                raise ValueError("async is not allowed")
            loop.iter = self._check(loop.iter, variables)
            variables |= _bound_by(loop.target)
            loop.ifs = [self._check(test, variables) for test in loop.ifs]
        if isinstance(node, ast.DictComp):
            node.key, node.value = self._check(node.key, variables), self._check(node.value, variables)
        else:
            node.elt = self._check(node.elt, variables)

    def _call(self, node: ast.Call, variables: Variables) -> None:
        names = [keyword.arg for keyword in node.keywords if keyword.arg]
        if len(set(names)) < len(node.keywords):
            raise ValueError("each named argument needs its own name")
        function = ""
        if isinstance(node.func, ast.Attribute):
            if node.func.attr not in METHODS:
                raise ValueError(no_such("method", node.func.attr, METHODS))
            node.func.value = self._check(node.func.value, variables)
        elif isinstance(node.func, ast.Name) and node.func.id in FUNCTIONS:
            function = node.func.id
        elif isinstance(node.func, ast.Name):
            self.term_calls.append(node)
        else:
            raise ValueError("only a function or a method can be called")
        node.args = [self._check(argument, variables) for argument in node.args]
        for keyword in node.keywords:
            check = self._key if keyword.arg == "key" and function in TAKE_KEY else self._check
            keyword.value = check(keyword.value, variables)
        if function:
            _check_arguments(function, node.args, names)

    def _key(self, node: ast.expr, variables: Variables) -> ast.Lambda:
        if isinstance(node, ast.Name | ast.Attribute):  # such as len, prices.get or str.lower
            item = ast.Name("_item_", ast.Load())
            match node:
                case ast.Attribute(ast.Name("str"), method):
                    call = ast.Call(ast.Attribute(item, method, ast.Load()), [], [])
                case _:
                    call = ast.Call(node, [item], [])
            node = ast.Lambda(ast.arguments([], [ast.arg(item.id)], None, [], [], None, []), call)
        match node:
            case ast.Lambda(ast.arguments([], [ast.arg(name)], None, [], [], None, [])):
                node.body = self._check(node.body, variables | _bound_by(ast.Name(name)))
                return node
        raise ValueError("a key is written as in key=lambda item: item.price")


def _bound_by(target: ast.expr) -> Variables:
    if isinstance(target, ast.Tuple | ast.List):
        return frozenset().union(*map(_bound_by, target.elts))
    if not isinstance(target, ast.Name) or target.id.lower() in _WORDS:
        raise ValueError("a variable must be a plain name, and no reserved word")
    return frozenset({target.id})


def no_such(kind: str, name: str, known: Collection[str]) -> str:
    """What to say of a function or method that does not exist."""
    if name in _INSTEAD:
        hint = f"use {_INSTEAD[name]}"
    elif name in FUNCTIONS or name in METHODS:
        hint = f"write {name}(value)" if name in FUNCTIONS else f"write value.{name}()"
    elif close := difflib.get_close_matches(name[:80], known, n=1):
        hint = f"did you mean {close[0]}()?"
    else:
        hint = f"such a call is not allowed. The {kind}s are {', '.join(sorted(known))}"
    return f"there is no {kind} {name[:80]}(); {hint}"


def _check_arguments(function: str, arguments: list[ast.expr], names: list[str]) -> None:
    try:
        inspect.signature(FUNCTIONS[function]).bind("budget", *arguments, **dict.fromkeys(names))
    except TypeError as error:
        raise ValueError(f"{function}() is called wrongly: {error}") from None
    match arguments:
        case [ast.Constant(str(pattern)), *_] if function in TAKE_PATTERN:
            checked_pattern(pattern)
