"""What `run` returns, prints with `--json`, and writes to its audit log."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, SerializerFunctionWrapHandler, computed_field, model_serializer

from pgraph.core.episode import Episode, Step, automatic_share
from pgraph.core.model import Usage
from pgraph.core.text import clip, compact_json, printable
from pgraph.core.values import without_nan
from pgraph.documents.files import well_formed
from pgraph.errors import Stopped
from pgraph.graph.schema import Graph
from pgraph.secrecy import hide
from pgraph.store.deltas import as_changes
from pgraph.store.questions import Question

_AUDITED = ("at", "seconds", "node", "allowed", "auto", "tool", "arguments", "observation")
_AUDITED_IF_SET = (
    "text",
    "plan",
    "iteration",
    "faults",
    "ruled_out",
    "failure",
    "approval",
    "asked",
    "shown",
    "reused",
    "undo",
    "ends",
)


class RunResult(BaseModel, frozen=True):
    status: Literal["done", "failed", "waiting", "denied", "escalated", "over_budget"]
    message: str = ""
    """Why the run is not done."""
    answer: str = ""
    path: list[str]
    """Node ids in a strict run, and otherwise the tools that were called."""
    facts: dict[str, Any]
    question: Question | None = None
    """What a person has to answer."""
    undone: list[str] = Field(default_factory=list)
    fallback: bool = False
    graph: str
    """The graph's digest."""
    notes: list[str] = Field(default_factory=list)
    usage: dict[str, Usage]
    out: Path
    resumable: bool = False
    episode: Episode = Field(exclude=True, repr=False)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def automatic(self) -> float:
        """The share of the steps that code took, with no model."""
        return automatic_share([self.episode])

    @model_serializer(mode="wrap", when_used="json")
    def _without_secrets(self, serialize: SerializerFunctionWrapHandler) -> Any:
        return hide(serialize(self))

    def __repr__(self) -> str:
        return hide(super().__repr__())

    def __str__(self) -> str:
        return hide(super().__str__())

    @property
    def exit_code(self) -> int:
        return Stopped.exit_code if self.resumable else int(self.status != "done")

    def lines(self) -> Iterator[str]:
        yield from (f"note: {note}" for note in self.notes)
        for step in self.episode.steps:
            if step.tool:
                undo = f"  [undo {step.undo}]" if step.undo else ""
                yield printable(f"{clip(step.call, 300)} -> {clip(step.observation, 200)}{undo}")
        status = f"{self.status} by the fallback" if self.fallback else self.status
        yield printable(f"{status}: {' -> '.join(self.path)}")
        if self.usage:
            yield f"Code took {self.automatic:.0%} of the steps."
        if self.answer:
            yield well_formed(self.answer)
        yield f"Run folder: {self.out}"


def audit_log(graph: Graph, steps: list[Step]) -> str:
    """One JSON object for each step."""
    history = as_changes(step.computed for step in steps)
    entries = (
        {
            "step": number,
            "graph": graph.digest,
            "edges": [str(graph.all_edges[index]) for index in step.edges],
            **{name: getattr(step, name) for name in _AUDITED},
            **{name: value for name in _AUDITED_IF_SET if (value := getattr(step, name))},
            **_computed(whole, changes),
        }
        for number, (step, (whole, changes)) in enumerate(zip(steps, history, strict=True), 1)
    )
    return "".join(compact_json(without_nan(entry)) + "\n" for entry in entries)


def _computed(whole: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A long value stands as a change to the last one of its name."""
    found = {"computed": {name: value for name, value in whole.items() if name not in changes}, "changes": changes}
    return {name: value for name, value in found.items() if value}
