"""An expression: read once, and then evaluated on any facts."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from pgraph.graph.expressions.evaluator import Evaluation, truth_of, value_of
from pgraph.graph.expressions.facts import AbsentFact, Facts, Formula, Unknown, fact, has_fact, in_brief
from pgraph.graph.expressions.grammar import CheckedSyntax
from pgraph.graph.expressions.limits import SCALARS, as_data
from pgraph.graph.expressions.parser import syntax

ALWAYS = "ALWAYS"

T = TypeVar("T")

_CAUSES = {
    ZeroDivisionError: "it divides by zero",
    OverflowError: "a number is too large",
    RecursionError: "a value is nested too deeply",
    MemoryError: "it takes too much memory",
}


class ExpressionError(ValueError):
    """An expression failed on the facts that it was given, for any cause but an absent fact."""


class Unsettled(ExpressionError):
    """The facts were at fault, and not the expression: a key was missing, or a value of another type."""


@dataclass(frozen=True)
class Expression:
    text: str
    tree: ast.expr
    """Checked syntax, in which each fact is one `ast.Name` whose id may hold dots."""
    facts: frozenset[str]
    """The names that it reads. In a graph, some of them may be parameters or terms."""
    term_calls: tuple[ast.Call, ...] = field(repr=False, compare=False)

    @cached_property
    def names(self) -> frozenset[str]:
        """What it reads or calls, without any fields."""
        called = (ast.unparse(call.func) for call in self.term_calls)
        return frozenset((*(name.partition(".")[0] for name in self.facts), *called))

    def value(self, facts: Facts) -> Any:
        """Data that shares no list or dict with the facts. Raises AbsentFact or ExpressionError."""
        return self._evaluate(facts, self._as_data)

    def verdict(self, facts: Facts) -> bool:
        """Raises AbsentFact or ExpressionError."""
        return self._evaluate(facts, lambda run: bool(truth_of(self.tree)(run, {})))

    def holds(self, facts: Facts) -> bool | None:
        """True or false, or None when that rests on an absent fact. Raises ExpressionError."""
        try:
            return self.verdict(facts)
        except AbsentFact:
            return None

    def as_term(self, of: tuple[str, ...]) -> Formula:
        return Formula(of, self.tree)

    def _evaluate(self, facts: Facts, finish: Callable[[Evaluation], T]) -> T:
        try:
            return finish(Evaluation(facts))
        except (ValueError, TypeError, ArithmeticError, RecursionError, MemoryError) as error:
            kind = Unsettled if isinstance(error, Unknown) else ExpressionError
            raise kind(self._failure(facts, _CAUSES.get(type(error), str(error)))) from None

    def _as_data(self, run: Evaluation) -> Any:
        if type(value := value_of(self.tree)(run, {})) in SCALARS:
            return value
        is_defined = not self.names.isdisjoint(run.scope.definitions)
        return as_data(value, is_new=is_defined or not isinstance(self.tree, ast.Name))

    def _failure(self, facts: Facts, cause: str) -> str:
        known = [name for name in sorted(self.facts) if has_fact(facts, name)][:8]
        values = ", ".join(f"{name!r}: {in_brief(fact(facts, name))}" for name in known)
        given = f" with {{{values}}}" if known else ""
        return f"cannot evaluate {_opening(self.text, 200)!r}{given}: {_opening(cause, 300)}"


@lru_cache(maxsize=65536)
def expression(text: str) -> Expression:
    """Parse and check an expression. Raises ValueError with the cause."""
    try:
        checked = CheckedSyntax(syntax(text))
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise ValueError(f"{_opening(text, 80)!r} is not a valid expression: {cause}") from None
    return Expression(text, checked.tree, frozenset(checked.facts), tuple(checked.term_calls))


def _opening(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}..."
