"""Expressions: a subset of Python that reads facts, changes nothing, and is bounded in time and memory."""

from pgraph.graph.expressions.facts import AbsentFact, Facts, LookupTable, Scope, describe_facts, fact, has_fact
from pgraph.graph.expressions.language import ALWAYS, Expression, ExpressionError, Unsettled, expression
from pgraph.graph.expressions.parser import syntax
from pgraph.graph.expressions.reference import REFERENCE

__all__ = [
    "ALWAYS",
    "REFERENCE",
    "AbsentFact",
    "Expression",
    "ExpressionError",
    "Facts",
    "LookupTable",
    "Scope",
    "Unsettled",
    "describe_facts",
    "expression",
    "fact",
    "has_fact",
    "syntax",
]
