"""Facts, each with the tools that stand for it. Every mode keeps its facts by this one rule."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pgraph.graph.expressions import Facts


@dataclass(slots=True)
class FactLedger:
    """The newest value of a name wins, and a tool's facts last until that tool is called again."""

    facts: dict[str, Any] = field(default_factory=dict)
    givers: dict[str, frozenset[str]] = field(default_factory=dict)
    """For a fact that only tools gave: those whose latest result has this very value."""
    by_tool: dict[str, tuple[str, ...]] = field(default_factory=dict)
    answers: frozenset[str] = frozenset()
    """What a person said, which no tool can overrule."""

    @classmethod
    def of(cls, given: Facts, observed: Mapping[str, Iterable[str]] | None = None) -> "FactLedger":
        """`observed` names the given facts that came from each observer."""
        by_tool = {tool: tuple(names) for tool, names in (observed or {}).items()}
        return cls(dict(given), {name: frozenset({tool}) for tool, names in by_tool.items() for name in names}, by_tool)

    def copy(self) -> "FactLedger":
        return FactLedger(dict(self.facts), dict(self.givers), dict(self.by_tool), self.answers)

    def record(self, tool: str, facts: Facts) -> None:
        """A tool's new result. One that is an error, or nothing, has no facts, and ends the old ones all the same."""
        for name in self.by_tool.pop(tool, ()):
            if (givers := self.givers.get(name)) == frozenset({tool}):
                self.forget(name)
            elif givers:
                self.givers[name] = givers - {tool}
        self.by_tool[tool] = tuple(facts)
        for name, value in facts.items():
            if name in self.answers:
                continue
            if name not in self.facts or type(self.facts[name]) is not type(value) or self.facts[name] != value:
                self.facts[name], self.givers[name] = value, frozenset({tool})
            elif name in self.givers:  # to echo a fact of the task or the graph is not to take it over
                self.givers[name] |= {tool}

    def keep(self, name: str, value: Any) -> None:
        """A fact of the graph's own."""
        self.facts[name] = value
        self.givers.pop(name, None)

    def forget(self, name: str) -> None:
        self.facts.pop(name, None)
        self.givers.pop(name, None)
