"""The arguments that good runs gave: each a fact, or one of a few values that the facts decide."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pgraph.core.episode import Episode
from pgraph.core.tools.tool import ToolSpec
from pgraph.evolution.refiners.mining.privacy import FEWEST_TASKS, MOST_KINDS, Vocabulary, is_label
from pgraph.evolution.refiners.mining.readings import Reader, can_be_written, literal
from pgraph.evolution.refiners.mining.rules import learn_rules, sampled
from pgraph.evolution.transitions import Transition, transitions
from pgraph.graph.actions import parse_action
from pgraph.graph.expressions import AbsentFact, expression
from pgraph.graph.schema import Graph, Node

_RIGHT = 0.9
_RIGHT_IN_LOGS = 0.98
"""The share of the good calls that an argument's expression must give. From logs, no gate checks it."""
_FEWEST_TASKS_IN_LOGS = 10
"""In fewer, the record that was looked up last may well have been the right one by chance."""


def declared_values(tool: ToolSpec, name: str) -> list[Any]:
    """The few values that a parameter's schema allows, or none."""
    schema = tool.parameters.get("properties", {}).get(name) or {}
    values: list[Any] = []
    for option in schema.get("anyOf", [schema]) if isinstance(schema, dict) else ():
        if "$ref" in option:
            option = tool.parameters.get("$defs", {}).get(option["$ref"].rpartition("/")[2], {})
        values += [True, False] if option.get("type") == "boolean" else option.get("enum", [])
    return values if len(values) <= MOST_KINDS else []


def call_text(tool: str, sources: Mapping[str, str]) -> str:
    return f"{tool}({', '.join(f'{name}={text}' for name, text in sources.items())})" if sources else tool


def written(node: Node) -> dict[str, str]:
    """The expression of each argument that the node's action names."""
    return {name: source.text for name, source in parse_action(node.action).named} if node.action else {}


@dataclass
class ArgumentMiner:
    tools: Mapping[str, ToolSpec]
    vocabulary: Vocabulary
    logs: bool = False
    is_graph_alone: bool = False
    """No model fills in an argument that the graph leaves out, so even a doubtful constant is better than none."""

    def fill(self, graph: Graph, good: Sequence[Episode], everything: Sequence[Episode]) -> Graph:
        """A tool that has several nodes, or arguments by position, is its author's and stays as it is."""
        good_calls, all_calls = _by_tool(good), _by_tool(everything)
        nodes, fewest = [], _FEWEST_TASKS_IN_LOGS if self.logs else FEWEST_TASKS
        for node in graph.nodes:
            tool = node.tool or ""
            is_ours = len(graph.nodes_for(tool)) == 1 and not (node.action and parse_action(node.action).positional)
            if is_ours and _tasks(good_calls[tool]) >= fewest and re.fullmatch(r"[\w.-]+", tool):
                node = self._filled(node, tool, sampled(good_calls[tool]), all_calls[tool])
            nodes.append(node)
        return graph.replace(nodes=tuple(nodes))

    def _filled(self, node: Node, tool: str, calls: Sequence[Transition], others: Sequence[Transition]) -> Node:
        old, new = written(node), {}
        given = [name for name in calls[0].arguments if all(name in call.arguments for call in calls)]
        for name in filter(can_be_written, given):
            is_settled = name in old and _share_given(old[name], name, calls) == 1
            if not is_settled and (source := self._fact(name, calls) or self._choice(tool, name, calls, others)):
                new[name] = source
        kept = {name: text for name, text in old.items() if self._is_right(text, name, calls)}
        if (sources := kept | new) == old:
            return node
        action = call_text(tool, sources)
        changes = {"action": "" if action == node.id else action, "auto": node.auto and old.keys() <= sources.keys()}
        return Node(**node.model_dump() | changes)

    def _is_right(self, text: str, name: str, calls: Sequence[Transition]) -> bool:
        return _share_given(text, name, calls) >= (_RIGHT_IN_LOGS if self.logs else _RIGHT)

    def _fact(self, name: str, calls: Sequence[Transition]) -> str | None:
        """One of the parameter's name comes first. Any other must have followed it through several values."""
        if all(name in call.facts for call in calls) and self._is_right(name, name, calls):
            return name
        if len({repr(call.arguments[name]) for call in calls}) < FEWEST_TASKS:
            return None
        read = self.vocabulary.read_names
        matches = [reading for reading, value in read(calls[0].facts).items() if value == calls[0].arguments[name]]
        for reading in sorted(matches, key=lambda reading: (reading.path[-1] != name, len(reading.path))):
            if all(reading in read(call.facts) for call in calls) and self._is_right(reading.text, name, calls):
                return reading.text
        return None

    def _choice(self, tool: str, name: str, calls: Sequence[Transition], others: Sequence[Transition]) -> str | None:
        """A conditional expression over a few values, which are declared or which several tasks share."""
        calls_with = defaultdict(list)
        for call in calls:
            calls_with[literal(call.arguments[name]) if _is_scalar(call.arguments[name]) else ""].append(call)
        if "" in calls_with or len(calls_with) > MOST_KINDS:
            return None
        read = self.vocabulary.read if self.logs else Reader()
        rules = learn_rules([call._replace(target=literal(call.arguments[name])) for call in calls], read, self.logs)
        whens = defaultdict(list)
        for rule in rules:
            whens[rule.commonest].append(rule.when)
        declared = declared_values(self.tools[tool], name) if tool in self.tools else []
        for text in whens:
            value = calls_with[text][0].arguments[name]
            is_shared = _tasks(calls_with[text]) >= FEWEST_TASKS and is_label(name, value, self.vocabulary.hidden)
            if not (value in declared or is_shared):
                return None
        *branches, default = whens
        if not (branches or self.is_graph_alone or _did_worse_otherwise(name, calls_with[default], others)):
            return None
        source = "".join(f"{text} if {' or '.join(whens[text])} else " for text in branches) + default
        return source if self._is_right(source, name, calls) else None


def _did_worse_otherwise(name: str, calls: Sequence[Transition], others: Iterable[Transition]) -> bool:
    """Without that, a constant may only be what these few tasks asked for."""
    scores, value = {call.task: call.score for call in calls}, calls[0].arguments[name]
    return any(other.arguments.get(name) != value and other.score < scores.get(other.task, 0) for other in others)


def _share_given(text: str, name: str, calls: Iterable[Transition]) -> float:
    """Of the calls where the expression can be worked out: an author's may read what only the graph sets."""
    agree = []
    for call in calls:
        with suppress(AbsentFact, ValueError):
            agree.append(expression(text).value(call.facts) == call.arguments.get(name))
    return sum(agree) / len(agree) if agree else 1


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | int | None)


def _tasks(calls: Iterable[Transition]) -> int:
    return len({call.task for call in calls})


def _by_tool(episodes: Iterable[Episode]) -> defaultdict[str, list[Transition]]:
    calls = defaultdict(list)
    for episode in episodes:
        for move in transitions(episode):
            if move.arguments:
                calls[move.target].append(move)
    return calls
