"""What lies behind a position: the calls that were made, and the nodes that wait for a procedure to end."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pgraph.graph.expressions import Facts
from pgraph.graph.ledger import FactLedger
from pgraph.graph.schema import Handler, Node


class PastCall(NamedTuple):
    """A call that was made, and what came of it."""

    tool: str
    arguments: Facts
    observation: str
    facts: Facts
    failure: Facts | None = None

    @property
    def gave_fields(self) -> bool:
        """It returned an object, or nothing, so its text is only a rendering."""
        return self.tool not in self.facts and (bool(self.facts) or self.observation in ("Done.", "{}"))


@dataclass(slots=True)
class Past:
    """What all the positions of an episode share. Only a call that was really made changes it."""

    given: Facts = field(default_factory=dict)
    ledger: FactLedger = field(default_factory=FactLedger)
    """The facts of the task and of every call, in whichever procedure."""
    built_in: dict[str, Any] = field(default_factory=dict)
    declared: Mapping[str, Collection[str]] = field(default_factory=dict)
    """By tool, the built-in names that its declared result has too."""
    stand_ins: Facts = field(default_factory=dict)
    """The task's answers to the graph's questions, for where nobody is there to ask."""
    calls: list[dict[str, Any]] = field(default_factory=list)
    latest: PastCall | None = None

    def add(self, call: PastCall) -> None:
        self.latest, failed = call, call.failure is not None
        self.ledger.record(call.tool, call.facts)
        self.calls.append(
            {"tool": call.tool, "arguments": dict(call.arguments), "result": call.observation, "failed": failed}
        )
        if "result" in self.built_in:
            self.built_in["result"] = call.observation
        self.give_up_names(call.tool, call.facts)

    def give_up_names(self, tool: str, facts: Collection[str]) -> None:
        """Once a tool is called, a name that it gives or declares is its own, also where it leaves that out."""
        for name in self.built_in.keys() & {*facts, *self.declared.get(tool, ())}:
            del self.built_in[name]

    @property
    def contested(self) -> list[str]:
        """The built-in names that may as well mean a field which has not come."""
        names = [name for declared in self.declared.values() for name in declared]
        return [*names, "result"] if self.latest and self.latest.gave_fields else names

    def fresh_ledger(self) -> FactLedger:
        """What a procedure begins with: the task's facts that no call has replaced."""
        now = self.ledger
        names = [name for name, value in self.given.items() if name in now.facts and now.facts[name] is value]
        observed: dict[str, list[str]] = {}
        for name in names:
            for tool in now.givers.get(name, ()):
                observed.setdefault(tool, []).append(name)
        return FactLedger.of({name: now.facts[name] for name in names}, observed)


class Frame(NamedTuple):
    """A node that waits for a procedure to end."""

    node: Node
    ledger: FactLedger
    caller: Frame | None
    path: tuple[str, ...]
    """The ids of all the nodes that wait, outermost first."""
    handler: Handler | None
    """The one that interrupted the node, unless the node runs the procedure itself."""
    calls_before: int

    def without(self, tool: str) -> Frame:
        """A tool's old facts end everywhere. Its new ones belong to the procedure that called it."""
        ledger = self.ledger
        if ledger.by_tool.get(tool):
            (ledger := ledger.copy()).record(tool, {})
        return self._replace(ledger=ledger, caller=self.caller and self.caller.without(tool))
