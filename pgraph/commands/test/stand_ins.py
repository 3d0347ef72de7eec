"""Cases as an environment, in which a tool that might change something is replaced by a stand-in."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import chain, repeat
from typing import Any

from pgraph.commands.test.reads import arguments_read, expressions_at
from pgraph.commands.test.suite import Case
from pgraph.core.environment import Environment
from pgraph.core.task import Task
from pgraph.core.tools.declaration import Declaration
from pgraph.core.tools.tool import FINISH, Tool, ToolSpec, toolbox, with_finish
from pgraph.core.world import BareWorld
from pgraph.graph.actions import parse_action
from pgraph.graph.edits import reassembled
from pgraph.graph.schema import Graph
from pgraph.runtime.bare_episode import MAX_STEPS, NO_REQUEST


def step_limit(graph: Graph) -> int:
    return max(MAX_STEPS, 2 * len(graph.all_nodes))


def tools_of(graph: Graph) -> list[str]:
    """Those of its nodes, and `finish` if a precondition may refuse it."""
    guarded = [rule.tool for rule in graph.preconditions if rule.tool == FINISH]
    return list(dict.fromkeys([*(node.tool for node in graph.all_nodes if node.tool), *guarded]))


def stand_in(name: str, result: Callable[[], Any], real: Tool | None = None, parameters: Sequence[str] = ()) -> Tool:
    """It takes the arguments that the real tool takes, if that is known, and otherwise any."""
    schema = {"type": "object", "properties": {parameter: {} for parameter in parameters}}
    spec = real.spec if real else ToolSpec(name, "", schema, dict)
    spec = ToolSpec(name, spec.description, spec.parameters, spec.check)
    return Tool(spec, lambda **arguments: result(), Declaration(effect="read"))


def without_signatures(graph: Graph) -> Graph:
    """For stand-ins that have none. A case need not give a fact that is only passed on to a tool."""
    looked_at = {rule.tool for rule in graph.preconditions if arguments_read(graph, rule)}
    reads_calls = any("calls" in each.facts for each in expressions_at(graph, graph.by_id))
    actions = [_by_name(node.action, whole=reads_calls or node.tool in looked_at) for node in graph.all_nodes]
    pairs = zip(graph.all_nodes, actions, strict=True)
    return reassembled(graph, (node.model_copy(update={"action": action}) for node, action in pairs))


def _by_name(action: str, whole: bool) -> str:
    """The action with each argument named. Unless `whole`, a plain fact that is absent is passed as its name."""
    if "(" not in action or (parsed := parse_action(action)).tool == FINISH:
        return action
    numbered = enumerate(parsed.positional, 1)
    named = {each.text if each.text.isidentifier() else f"argument_{n}": each for n, each in numbered}
    named |= dict(parsed.named)
    kept = [
        f"{name}={each.text}" if whole or each.text not in each.facts else f"{name}=default({each.text}, {each.text!r})"
        for name, each in named.items()
    ]
    return f"{parsed.tool}({', '.join(kept)})"


def is_called(tool: Tool, allow_writes: Collection[str]) -> bool:
    return tool.declared.effect == "read" or tool.spec.name in allow_writes


def case_tasks(cases: Sequence[Case]) -> list[Task]:
    """A task's id is its case's index."""
    return [Task(id=str(i), input=case.request or NO_REQUEST, facts=case.facts) for i, case in enumerate(cases)]


def case_environment(
    graph: Graph, cases: Sequence[Case], real: Mapping[str, Tool], allow_writes: Collection[str]
) -> Environment:
    names, real = tools_of(graph), toolbox(with_finish([*real.values()]))
    read = [(rule.tool, name) for rule in graph.preconditions for name in arguments_read(graph, rule) if "." in name]

    def tool(name: str, case: Case) -> Tool:
        if name in real and is_called(real[name], allow_writes) and name not in (*case.returns, *case.fails):
            return real[name]
        result = _fail if name in case.fails else _in_turn(case.returns.get(name))
        return stand_in(name, result, real.get(name), [fact.split(".")[1] for of, fact in read if of == name])

    return Environment(
        tasks=case_tasks(cases),
        world=lambda task, ask: BareWorld(task, ask, [tool(name, cases[int(task.id)]) for name in names]),
        description=graph.description,
        allow_writes=allow_writes,
        max_steps=step_limit(graph),
    )


def _in_turn(given: Any) -> Callable[[], Any]:
    results = given if isinstance(given, list) and given else [given]
    return chain(results, repeat(results[-1])).__next__


def _fail() -> None:
    raise RuntimeError("the case says that this tool fails")
