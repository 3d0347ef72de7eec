"""An agent that makes the refiner's calls, after the first steps of a stored episode."""

from collections.abc import Sequence
from dataclasses import dataclass

from pgraph.core.episode import Situation, Step
from pgraph.core.text import digest
from pgraph.core.tools.tool import ToolSpec
from pgraph.evolution.workbench.tables import Mistake
from pgraph.graph.actions import by_parameter, parse_action
from pgraph.graph.expressions import AbsentFact


@dataclass(frozen=True)
class Probe:
    steps: Sequence[Step]

    @property
    def key(self) -> str:
        return f"probe:{digest([step.call for step in self.steps])}"

    async def decide(self, situation: Situation) -> Step:
        if (count := len(situation.episode.steps)) == len(self.steps):
            return Step(ends="done", auto=True)
        return Step(self.steps[count].tool, dict(self.steps[count].arguments), auto=True)


def step_for(call: str, tools: dict[str, ToolSpec]) -> Step:
    """From a text such as `move(direction="left")`."""
    try:
        if (name := parse_action(call).tool) not in tools:
            raise ValueError(f"there is no tool {name!r}")
        sources = by_parameter(call, list(tools[name].parameters.get("properties", ())))
        return Step(name, {parameter: source.value({}) for parameter, source in sources.items()})
    except AbsentFact as absent:
        raise Mistake(f"In {call}: a probe reads no facts. If {absent} is text, put it in quotes.") from None
    except ValueError as error:
        raise Mistake(f"In {call}: {error}") from None
