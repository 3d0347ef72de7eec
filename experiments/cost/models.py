"""The simulated solver and guide. Each knows only the routine and what its prompt says."""

import random
import re
from collections.abc import Sequence
from functools import lru_cache

from experiments.cost.procedures import Procedure, Rule, applying
from pgraph import Model, Reply, Request
from pgraph.core.model import Message
from pgraph.core.text import compact_json
from pgraph.core.tools.tool import FINISH
from pgraph.graph.schema import END, START

OBEDIENCE = 0.95
"""The same for a rule in the system prompt, however long that is, as for advice at the step."""

FACT = re.compile(r'"(\w+_\w+)":"(\w+)"')
_INSTRUCTION = re.compile(r"^- After (\w+), (?:if (\w+) is (\w+), )?call (\w+)\.", re.MULTILINE)
_EDGE = re.compile(r"^- (\w+) LEADS_TO (\w+)(?:.*?condition: (\w+) is (\w+))?", re.MULTILINE)
_THOUGHTS = ("Looking at what I have so far", "Given the last result", "Going by the case", "As things stand")


@lru_cache(maxsize=64)
def instructions_in(text: str) -> list[Rule]:
    return [Rule(after, tool, fact, value) for after, fact, value, tool in _INSTRUCTION.findall(text)]


def _characters(messages: Sequence[Message]) -> int:
    return sum(16 + len(each["content"] or "") + 60 * len(each.get("tool_calls", ())) for each in messages)


def billed(request: Request, message: Message, thinking: int = 0) -> Reply:
    """Four characters to a token, with allowances for the framing of messages, calls and tools."""
    tools = sum(50 + len(tool.name) + len(tool.description) for tool in request.tools)
    return Reply(
        message, "complete", (_characters(request.messages) + tools) // 4, _characters([message]) // 4 + thinking
    )


class Simulated(Model):
    name = "simulated"
    concurrency = 1

    def __init__(self, procedure: Procedure, seed: int) -> None:
        self.procedure = procedure
        self.draw = random.Random(f"{type(self).__name__}:{seed}")


class SimulatedSolver(Simulated):
    """Every call is a fresh draw with a new call id, so two episodes that part never replay each other again."""

    async def complete(self, request: Request) -> Reply:
        called = [call["function"]["name"] for each in request.messages for call in each.get("tool_calls", ())]
        chances = odds(self.procedure, called, _told(request.messages, called[-1] if called else START))
        return billed(request, self.calling(self.draw.choices(list(chances), list(chances.values()))[0]))

    def calling(self, tool: str) -> Message:
        function = {"name": tool, "arguments": compact_json({})}
        return {
            "role": "assistant",
            "content": f"{self.draw.choice(_THOUGHTS)}, the sensible thing to do next is to call {tool}.",
            "tool_calls": [{"id": f"call_{self.draw.getrandbits(48):x}", "type": "function", "function": function}],
        }


def odds(procedure: Procedure, called: Sequence[str], told: str | None) -> dict[str, float]:
    """Of each tool being the solver's next call."""
    own = 1 - OBEDIENCE if told in procedure.tools else 1.0
    chances = dict.fromkeys(procedure.tools, own * procedure.slip / len(procedure.tools))
    chances[next((tool for tool in procedure.routine if tool not in called), FINISH)] += own * (1 - procedure.slip)
    if told in chances:
        chances[told] += OBEDIENCE
    return chances


def _told(messages: Sequence[Message], after: str) -> str | None:
    if advised := re.search(r"Next step: call (\w+)", messages[-1]["content"]):
        return advised[1]
    facts = dict(FACT.findall(messages[-1]["content"]))
    rule = applying(instructions_in(messages[0]["content"]), after, facts)
    return rule.tool if rule else None


class SimulatedGuide(Simulated):
    """Never misreads its part of the graph, and is not misled by the whole graph."""

    async def complete(self, request: Request) -> Reply:
        prompt = request.messages[0]["content"]
        edges = [Rule(*found) for found in _EDGE.findall(prompt) if found[:2] != (START, END)]
        at = re.search(r"The agent is at: (\w+)", prompt)
        text = "The procedure names no step here. Go on as you judge best."
        if rule := at and applying(edges, at[1], dict(FACT.findall(prompt))):
            tool = FINISH if rule.tool == END else rule.tool
            text = f"Next step: call {tool}. The procedure leads there from here. Do not skip it or repeat a step."
        return billed(request, {"role": "assistant", "content": text})
