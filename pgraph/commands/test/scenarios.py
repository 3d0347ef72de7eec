"""Monte Carlo scenarios: facts are drawn, no tool is called, and a choice in prose is made at random."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from pgraph.agents.strict import StrictPolicy
from pgraph.commands.test.reads import arguments_read, computed_names, expressions_at, inputs_at, root
from pgraph.commands.test.stand_ins import stand_in, step_limit, tools_of
from pgraph.commands.test.suite import RUN_FACTS, Case, Suite, Values
from pgraph.commands.test.trials import Trial
from pgraph.core.episode import Episode, Situation, Step
from pgraph.core.text import digest
from pgraph.core.tools.tool import FINISH
from pgraph.documents.parser import collector_paused
from pgraph.graph.checks import reachable
from pgraph.graph.edits import reassembled
from pgraph.graph.expressions import ALWAYS, Expression
from pgraph.graph.probes import probes, spelt_out
from pgraph.graph.schema import Edge, Graph
from pgraph.graph.walker import BUILT_IN
from pgraph.runtime.bare_episode import walk

FAILURE_RATE = 0.2
"""Of a tool whose node has an error edge."""


class Scenarios:
    """The same number gives every one of the graphs the same facts."""

    def __init__(self, graphs: Sequence[Graph], suite: Suite, seed: int) -> None:
        self._seed, self._declared = seed, set(map(root, suite.scenarios))
        read = [each for graph in graphs for each in expressions_at(graph, graph.by_id)]
        self._telling = probes([*read, *(each for graph in graphs for each in _also_telling(graph, suite))]).values
        # A fact that only one of two graphs computes is drawn for the other.
        never_drawn = {*BUILT_IN, "arguments", *set.intersection(*map(computed_names, graphs))}
        self._values = {
            name: Values(one_of=tuple(values))
            for name, values in self._telling.items()
            if name not in RUN_FACTS and root(name) not in never_drawn
        }
        self._values |= suite.scenarios
        prose = (edge for graph in graphs for edge in graph.all_edges if _is_prose(edge))
        self._values |= {_choice_at(edge.source): Values(min=0.0, max=1.0) for edge in prose}

    async def run(self, graph: Graph, count: int) -> list[Trial]:
        playable, trials, visits = _playable(graph), list[Trial](), Counter[str]()
        policy, computed = _Watched(StrictPolicy(playable)), computed_names(graph)
        may_fail = _may_fail(graph)
        routing = playable.replace(preconditions=())  # they are judged before a call, so not on what it returns

        def visit() -> dict[str, Any] | None:
            """A loop would never end on fixed facts, so a second visit draws those that it turns on again."""
            node = policy.node
            visits[node] += 1
            moment = len(trials), node, visits[node]
            if node in may_fail and random.Random(repr((self._seed, moment))).random() < FAILURE_RATE:
                raise RuntimeError("a drawn failure")
            return self._draw(self._drawn_again(routing, node, computed), moment) if visits[node] > 1 else None

        tools = {name: stand_in(name, visit) for name in tools_of(graph)}
        for number in range(count):
            visits.clear()
            facts = self._draw(self._values, number)
            facts = {name: value for name, value in facts.items() if root(name) not in computed - self._declared}
            with collector_paused():
                episode = await walk(policy, tools, facts, max_steps=step_limit(graph))
            trials.append(self._trial(f"scenario {number + 1}", graph, episode))
        return trials

    def _trial(self, name: str, graph: Graph, episode: Episode) -> Trial:
        """A run that is handed to a person or refused by a precondition has ended as the graph intends."""
        has_faults = any(step.faults for step in episode.steps)
        is_intended = episode.status in ("escalated", "denied") and not has_faults
        trial = Trial.of(Case(id=name, status=episode.status if is_intended else "done"), graph, episode)
        needs = [] if trial.status == trial.case.status else self._lacking(graph, trial.path, has_faults)
        return replace(trial, message=trial.message.partition(" The facts are")[0], answer=None, needs=needs)

    def _lacking(self, graph: Graph, path: list[str], has_faults: bool) -> list[str]:
        """The facts that a run which went wrong would need real values of, before the graph can be blamed."""
        computed, lacking = computed_names(graph), set[str]()
        for each in expressions_at(graph, path):
            names = set(map(root, each.facts))
            lacking |= {root(name) for name in each.facts if name not in self._values} - computed
            if has_faults and not probes([each]).complete:  # only a comparison with a literal tells a fact's type
                lacking |= names - computed
        return sorted(lacking - self._declared - {"arguments", "error"})

    def _drawn_again(self, graph: Graph, node_id: str, computed: set[str]) -> list[str]:
        """Not the task, nor a list that the graph is counting its way through."""
        read = _expressions_after(graph, node_id)
        names = {name for each in read for name in each.facts if name in self._values and root(name) not in computed}
        counted = {name for each in read if not computed.isdisjoint(map(root, each.facts)) for name in each.facts}
        lists = {name for name in names & counted if any(isinstance(v, list) for v in self._values[name].one_of)}
        return sorted(names - lists - {"task"})

    def _draw(self, names: Iterable[str], moment: object) -> dict[str, Any]:
        chance = random.Random(repr((self._seed, "facts", moment)))
        return {name: self._values[name].draw(chance, self._telling.get(name, ())) for name in names}


class _Watched:
    """Lets a stand-in know at which node it is called."""

    def __init__(self, policy: StrictPolicy) -> None:
        self._policy, self.key, self.node = policy, policy.key, ""

    async def decide(self, situation: Situation) -> Step:
        step = await self._policy.decide(situation)
        self.node = step.node or ""
        return step


def _also_telling(graph: Graph, suite: Suite) -> Iterator[Expression]:
    texts = [rule.when for rule in graph.preconditions if rule.tool == FINISH]
    texts += [text for each in suite.invariants for text in (each.when, each.require) if text]
    # Comparing them gives a fact the values that tell the procedure's edges apart.
    passed = (pair for node in graph.all_nodes for pair in inputs_at(graph, node))
    texts += [f"{name} == {source.text}" for name, source in passed if source.text in source.facts]
    return (spelt_out(graph, text) for text in texts)


def _may_fail(graph: Graph) -> set[str]:
    """The nodes for whose failure the graph provides, there or where their procedure is run."""
    covered = {edge.source for edge in graph.all_edges if edge.on_error}
    for routine in graph.routines.values():
        if any(handler.on_error and not handler.when for handler in routine.handlers):
            covered |= routine.by_id.keys()
    run = {graph.by_id[name].procedure for name in covered}
    return covered | reachable(graph, [graph.routines[name].start for name in run if name])


def _playable(graph: Graph) -> Graph:
    """Without what needs a real call: arguments, preconditions on them, postconditions and questions."""
    nodes = (
        node.model_copy(update={"postcondition": "", "ask": {}, "action": node.action and node.tool})
        for node in graph.all_nodes
    )
    preconditions = [rule for rule in graph.preconditions if not arguments_read(graph, rule)]
    return reassembled(graph, nodes, _with_chance_for_prose(graph)).replace(preconditions=preconditions)


def _is_prose(edge: Edge) -> bool:
    return bool(edge.condition) and edge.when in ("", ALWAYS) and not edge.on_error


def _choice_at(node_id: str) -> str:
    return f"choice_{digest(node_id)}"


def _with_chance_for_prose(graph: Graph) -> Iterable[Edge]:
    """A node's prose edges share the range from 0 to 1 equally, and leave a share to any other edges after them."""
    ranks, in_prose = Counter[str](), Counter(edge.source for edge in graph.all_edges if _is_prose(edge))
    lasts = {edge.source: edge for edge in graph.all_edges if not edge.on_error}
    for edge in graph.all_edges:
        if _is_prose(edge):
            last = lasts[edge.source]
            shares = in_prose[edge.source] + (not _is_prose(last) and last.when in ("", ALWAYS))
            ranks[edge.source] += 1
            edge = edge.model_copy(update={"when": f"{_choice_at(edge.source)} <= {ranks[edge.source] / shares}"})
        yield edge


def _expressions_after(graph: Graph, node_id: str) -> list[Expression]:
    """From a node up to the next tool calls."""
    passed = [node_id]
    for source in passed:
        node = graph.by_id[source]
        onward = [edge.target for edge in graph.edges_from(source)]
        if node.routine and source in graph.routines[node.routine].ends:
            onward += [each.id for each in graph.all_nodes if each.procedure == node.routine]
        passed += [name for name in dict.fromkeys(onward) if not graph.by_id[name].tool and name not in passed]
    return expressions_at(graph, passed)
