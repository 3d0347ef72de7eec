"""Where all calls are of one tool such as `step(command)`, each verb is mined as if it were a tool."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from pgraph.core.episode import Episode, Step
from pgraph.core.tools.commands import command_in, verb_node, verb_of
from pgraph.evolution.refiners.mining.arguments import call_text
from pgraph.evolution.refiners.mining.privacy import FEWEST_TASKS
from pgraph.evolution.refiners.mining.readings import literal
from pgraph.graph.schema import Graph, Node


class Verbs:
    """With any other tools, it changes nothing. Words that few tasks share may be private, and are never written."""

    def __init__(self, episodes: Sequence[Episode], hidden: Collection[str] = ()) -> None:
        steps = [(episode.task_id, step) for episode in episodes for step in episode.actions]
        has_one_tool = len({step.tool for _, step in steps}) == 1
        self._tool = str(steps[0][1].tool) if has_one_tool else ""
        calls, tasks = defaultdict(list), defaultdict(set)
        for task, step in steps if has_one_tool else ():
            if (verb := verb_of(command_in(step.arguments) or "")) and verb not in hidden:
                calls[verb].append(step.arguments)
                tasks[verb].add(task)
        shared = [verb for verb in calls if len(tasks[verb]) >= FEWEST_TASKS]
        self._nodes = {node.id: node for node in (self._node(verb, calls[verb], hidden) for verb in shared)}

    def __bool__(self) -> bool:
        return bool(self._nodes)

    def episodes(self, episodes: Sequence[Episode]) -> Sequence[Episode]:
        return [replace(each, steps=list(map(self._step, each.steps))) for each in episodes] if self else episodes

    def apart(self, graph: Graph) -> Graph:
        """With each verb's node as a call of a tool of that name."""
        nodes = [Node(**node.model_dump() | {"action": ""}) if node.id in self._nodes else node for node in graph.nodes]
        return graph.replace(nodes=tuple(nodes))

    def together(self, mined: Graph, before: Graph) -> Graph:
        """The opposite. A node that was there before stays as it was."""
        nodes = self._nodes | {node.id: node for node in before.nodes if node.id in self._nodes}
        return mined.replace(nodes=tuple(nodes.get(node.id, node) for node in mined.nodes))

    def _node(self, verb: str, calls: list[dict[str, str]], hidden: Collection[str]) -> Node:
        name, ((parameter, command),) = verb_node(self._tool, verb), calls[0].items()
        if all(call == calls[0] for call in calls) and not any(word in command.lower() for word in hidden):
            return Node(id=name, action=call_text(self._tool, {parameter: literal(command)}))
        return Node(id=name, action=self._tool, description=f'A {parameter} that begins with "{verb}".')

    def _step(self, step: Step) -> Step:
        name = verb_node(self._tool, verb_of(command_in(step.arguments) or ""))
        return replace(step, tool=name, arguments={}) if step.tool == self._tool and name in self._nodes else step
