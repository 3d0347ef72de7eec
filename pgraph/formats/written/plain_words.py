"""An expression as a person would say it, in Markdown, or as code where words would not be plainer."""

import ast
import json
from itertools import pairwise

from pgraph.formats.written.layout import flat, is_long, laid_out
from pgraph.formats.written.markup import code, code_block, escaped, listed
from pgraph.graph.expressions import expression

RULE_BELOW = "the rule below holds"
CODE_BELOW = "the code below"
_COMPARISONS = {
    ast.Eq: "is",
    ast.NotEq: "is not",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.Gt: "is over",
    ast.GtE: "is at least",
    ast.Lt: "is under",
    ast.LtE: "is at most",
    ast.In: "is in",
    ast.NotIn: "is not in",
}


class _NoWords(Exception):
    pass


def plain_words(when: str) -> str:
    """Empty for an expression that does more than compare facts."""
    try:
        return _claim(expression(when).tree)
    except _NoWords:
        return ""


def claim(when: str) -> str:
    """A clause for a sentence, under which `below` must stand."""
    return RULE_BELOW if is_long(when) else plain_words(when) or f"{code(flat(when))} is true"


def quoted(text: str) -> str:
    """A value or a call for a sentence, under which `below` must stand."""
    return CODE_BELOW if is_long(text) else code(flat(text))


def below(text: str, indent: str = "  ") -> list[str]:
    """The lines of what was too long for its sentence."""
    return [indent + line for line in code_block(laid_out(text))] if is_long(text) else []


def _claim(node: ast.expr, nested: bool = False) -> str:
    match node:
        case ast.BoolOp(operator, values):
            parts = [_claim(value, nested=True) for value in values]
            joint = " and " if isinstance(operator, ast.And) else " or "
        case ast.Compare(left, operators, rights):
            pairs = zip(operators, pairwise([left, *rights]), strict=True)
            parts, joint = [_comparison(operator, *sides) for operator, sides in pairs], " and "
        case ast.UnaryOp(ast.Not(), ast.Name(name)):
            return f"{code(name)} is false or empty" if not nested else f"({code(name)} is false or empty)"
        case ast.UnaryOp(ast.Not(), operand):
            return f"it is not so that ({_claim(operand)})"
        case _:
            return f"{_value(node)} is true"
    return f"({joint.join(parts)})" if nested and parts[1:] else joint.join(parts)


def _comparison(operator: ast.cmpop, left: ast.expr, right: ast.expr) -> str:
    if isinstance(operator, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Tuple) and right.elts:
        options = [_value(item) for item in right.elts]
        if isinstance(operator, ast.In):
            return f"{_value(left)} is {'either ' if options[1:] else ''}{listed(options, 'or')}"
        return f"{_value(left)} is {'neither' if options[1:] else 'not'} {listed(options, 'nor')}"
    return f"{_value(left)} {_COMPARISONS[type(operator)]} {_value(right)}"


def _value(node: ast.expr) -> str:
    match node:
        case ast.Constant(value):
            return escaped(json.dumps(value, ensure_ascii=False))
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float())):
            return ast.unparse(node)
        case ast.Name(name):
            return code(name)
        case ast.Call(ast.Name("len"), [ast.Name(name)]):
            return f"the length of {code(name)}"
    raise _NoWords
