"""A cases file: cases, invariants, and the values that scenarios are drawn from."""

import random
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, ValidationError, model_validator

from pgraph.commands.test.reads import expressions_at, root
from pgraph.documents.files import file_ending
from pgraph.documents.parser import Document, read_document
from pgraph.documents.schema import Place, Schema, explain
from pgraph.envs.task_files import read_records
from pgraph.errors import InputError, suggestion
from pgraph.graph.expressions import ALWAYS, expression
from pgraph.graph.probes import OTHER, probes, spelt_out
from pgraph.graph.schema import ExpressionText, Graph, Text

THRESHOLD_SHARE = 0.1
RUN_FACTS = ("run.path", "run.calls", "run.status", "run.answer")


class Case(Schema):
    id: Text = ""
    facts: dict[str, JsonValue] = Field(default_factory=dict)
    request: Text = ""
    needs_model: bool = False
    returns: dict[str, JsonValue] = Field(default_factory=dict)
    """What stands in for a tool's result. A list gives one for each call, and its last is repeated."""
    fails: tuple[Text, ...] = ()

    path: tuple[Text, ...] | None = None
    calls: tuple[Text, ...] | None = None
    outcome: Text = ""
    """The last tool that was called, or the node where the run ended."""
    expect: ExpressionText = ""
    status: Literal["done", "failed", "denied", "escalated", "step_limit"] = "done"

    @property
    def states_outcome(self) -> bool:
        return bool(self.model_fields_set & {"outcome", "expect", "status"})


class Invariant(Schema):
    name: Text = ""
    when: ExpressionText = ALWAYS
    require: Annotated[ExpressionText, Field(min_length=1)]

    def __str__(self) -> str:
        return self.name or self.require + ("" if self.when == ALWAYS else f" when {self.when}")


class Values(Schema):
    """Where a scenario's fact is drawn from."""

    one_of: tuple[JsonValue, ...] = ()
    min: int | float | None = None
    max: int | float | None = None

    @model_validator(mode="after")
    def _is_a_list_or_a_range(self) -> Self:
        if not self.one_of and (self.min is None or self.max is None or self.min > self.max):
            raise ValueError("give a list of values, or `min` and a `max` that is no smaller")
        return self

    def draw(self, chance: random.Random, telling: Sequence[Any]) -> Any:
        """Mistakes hide at thresholds, which a range would seldom hit, so some draws are of `telling` values."""
        low, high = self.min, self.max
        if low is None or high is None:
            return chance.choice(self.one_of)
        kinds = (int,) if isinstance(low, int) and isinstance(high, int) else (int, float)
        inside = [value for value in telling if type(value) in kinds and low <= value <= high]
        if inside and chance.random() < THRESHOLD_SHARE:
            return chance.choice(inside)
        return chance.uniform(low, high) if float in kinds else chance.randint(int(low), int(high))


_LIST_OR_RANGE = BeforeValidator(lambda given: {"one_of": given} if isinstance(given, list) else given)


class Suite(Schema):
    cases: tuple[Case, ...] = ()
    invariants: tuple[Invariant, ...] = ()
    scenarios: dict[str, Annotated[Values, _LIST_OR_RANGE]] = Field(default_factory=dict)
    escalations: tuple[Text, ...] | None = None
    """The nodes that hand a case to a person. By default, those with "escalat" in their id or tool."""


def read_suite(path: Path, graph: Graph | None = None) -> Suite:
    """With a graph, the names of nodes and tools are checked against it."""
    document = _lines_as_document(path) if file_ending(path) in (".jsonl", ".ndjson") else read_document(path)
    if not document.data:
        raise InputError(f"{path}: the file holds no cases, invariants or scenarios.")
    is_bare_list = isinstance(document.data, list)
    if is_bare_list:
        document.data = {"cases": document.data}
    suite = document.parse(Suite)
    for place, name, known in _names(suite, graph) if graph else ():
        if name not in known:
            where = document.where(place[is_bare_list:])
            raise InputError(f"{where}: {name!r} is not in the graph.{suggestion(name, known)}")
    return suite


def _lines_as_document(path: Path) -> Document:
    cases = []
    for place, fields in read_records(path):
        try:
            cases.append(Case.model_validate(fields))
        except ValidationError as error:
            raise InputError(f"{place}: {explain(error)}") from None
    return Document(path, b"", cases)


def _names(suite: Suite, graph: Graph) -> Iterator[tuple[Place, str, Collection[str]]]:
    """A misspelt name could make a check pass whatever the graph does."""
    nodes, tools = graph.by_id, {node.tool for node in graph.all_nodes if node.tool}
    either = {*nodes, *tools}

    def mentioned(place: Place, text: str) -> Iterator[tuple[Place, str, Collection[str]]]:
        parsed = expression(text or ALWAYS)
        yield from ((place, name, RUN_FACTS) for name in parsed.facts if name.startswith("run."))
        values = probes([parsed]).values
        for fact, known in (("run.path", nodes), ("run.calls", tools)):
            yield from ((place, str(name), known) for each in values.get(fact, ()) for name in _listed(each))

    for index, case in enumerate(suite.cases):
        for key, known in (("path", nodes), ("calls", tools), ("returns", tools), ("fails", tools)):
            yield from ((("cases", index, key), name, known) for name in getattr(case, key) or ())
        if case.outcome:
            yield ("cases", index, "outcome"), case.outcome, either
        yield from mentioned(("cases", index, "expect"), case.expect)
    for index, invariant in enumerate(suite.invariants):
        for key in ("when", "require"):
            yield from mentioned(("invariants", index, key), getattr(invariant, key))
    texts = [text for each in suite.invariants for text in (each.when, each.require) if text]
    texts += [rule.when for rule in graph.preconditions]
    read = {
        fact
        for each in (*expressions_at(graph, nodes), *(spelt_out(graph, text) for text in texts))
        for fact in each.facts
    }
    read |= set(map(root, read))
    yield from ((("scenarios", name), name, read) for name in suite.scenarios)
    yield from ((("escalations",), name, nodes) for name in suite.escalations or ())


def _listed(value: Any) -> list[Any]:
    return [each for each in value if each != OTHER] if isinstance(value, list) else []
