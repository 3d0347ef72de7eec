"""What code can find wrong with a draft, by reading it and by running it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pgraph.agents.strict import trace
from pgraph.commands.imports.brief import Brief, answered
from pgraph.core.episode import Episode
from pgraph.core.text import clip, compact_json
from pgraph.core.tools.arguments import argument_errors
from pgraph.core.tools.known_facts import returned_facts, unknown_facts
from pgraph.core.tools.tool import FINISH
from pgraph.errors import suggestion
from pgraph.graph import checks
from pgraph.graph.expressions import expression
from pgraph.graph.places import expressions, reads
from pgraph.graph.schema import END, START, Graph
from pgraph.graph.walker import BUILT_IN

_LONGEST_CAUSE = 2500


def errors(graph: Graph, brief: Brief) -> list[str]:
    """What makes it unusable."""
    if found := checks.errors(graph, brief.tools) or list(argument_errors(graph, brief.tools or {})):
        return [each.message for each in found]
    if all(node.id in (START, END) for node in graph.nodes):
        return ["The graph has no steps."]
    return []


def doubts(graph: Graph, brief: Brief, trial: Sequence[Episode]) -> list[str]:
    """What is likely to be wrong with a usable graph."""
    return [
        *_trial_faults(graph, brief, trial),
        *_invented_tools(graph, brief),
        *_invented_facts(graph, brief, [*brief.episodes, *trial]),
        *_read_too_early(graph, brief, [*brief.episodes, *trial]),
        *(_judgements(graph) if brief.code_only else ()),
        *(each.message for each in checks.warnings(graph)),
    ]


def _invented_tools(graph: Graph, brief: Brief) -> Iterator[str]:
    if brief.tools:
        return
    for tool in dict.fromkeys([*(node.tool for node in graph.all_nodes), *(rule.tool for rule in graph.preconditions)]):
        if tool and tool != FINISH and tool.lower() not in brief.procedure.lower():
            yield f"The procedure names no tool {tool!r}. A step with no tool is of the type REASONING."


def _invented_facts(graph: Graph, brief: Brief, episodes: Sequence[Episode]) -> Iterator[str]:
    """A `when` that reads a fact which never exists is silently never true."""
    tools = brief.tools or {}
    seen = {name for episode in episodes for name in episode.facts}
    if misspelt := [each.message for each in unknown_facts(graph, tools, seen)]:
        yield from misspelt
        return
    own = {name for node in graph.all_nodes for name in (*node.set, *node.ask)}
    inputs = {name for routine in graph.routines.values() for name in routine.inputs}
    known = {*BUILT_IN, "error", "arguments", *own, *inputs, *seen}
    supplied = _supplied(brief, episodes)
    # Where all that tasks and tools supply is known, a name in the procedure's text is not yet a fact.
    is_all_known = bool(episodes) and all(tool in supplied for _, tool in _calls(graph, brief))
    mentions = compact_json([[tool.name, tool.description, tool.returns] for tool in tools.values()])
    if not is_all_known:
        mentions += brief.procedure + brief.description + compact_json([tool.parameters for tool in tools.values()])
    mentions = mentions.lower()
    used = (reads(graph, site.expression) for site in expressions(graph) if site.role != "term")
    for name in sorted({name for each in used for name in each.facts}):
        if name.partition(".")[0] in known or name.rpartition(".")[2].lower() in mentions:
            continue
        cause = "The tasks and tools supply no fact" if is_all_known else "The procedure names no fact"
        yield f"{cause} {name!r}, and no `set` computes it.{suggestion(name, known)}"


def _read_too_early(graph: Graph, brief: Brief, episodes: Sequence[Episode]) -> Iterator[str]:
    """Nor is a `when` ever true if its fact comes only from a step that cannot have been taken."""
    if not episodes:
        return
    supplied = _supplied(brief, episodes)
    given = {*BUILT_IN, "error", *(name for episode in episodes for name in episode.given)}
    sources: defaultdict[str, list[str]] = defaultdict(list, {name: [] for name in set().union(*supplied.values())})
    for node in graph.nodes:
        for name in (*node.set, *node.ask, *(graph.procedures[node.procedure].outputs if node.procedure else ())):
            sources[name].append(node.id)
    calls = [(place, tool) for place, tool in _calls(graph, brief) if not graph.by_id[place].routine]
    for place, tool in calls:
        for name in supplied.get(tool, ()):
            sources[name].append(place)
    unknown = [place for place, tool in calls if tool not in supplied]
    if graph.handlers:  # what their procedures return can arrive after any call
        unknown += [node.id for node in graph.nodes if node.tool or node.run]
    exists_at = {name: checks.reachable(graph, [*nodes, *unknown]) for name, nodes in sources.items()}
    for edge in graph.edges:
        names = {name.partition(".")[0] for name in reads(graph, expression(edge.when)).facts} if edge.when else set()
        for name in sorted((names - given) & exists_at.keys()):
            if edge.source not in exists_at[name]:
                yield f"The edge {edge} reads {name!r}, which no step before it returns or sets."


def _calls(graph: Graph, brief: Brief) -> list[tuple[str, str]]:
    """Each tool that is called, after the id of the node at which it is."""
    observed = [(graph.start, tool) for tool in brief.observers]
    return [*observed, *((node.id, node.tool) for node in graph.all_nodes if node.tool)]


def _supplied(brief: Brief, episodes: Sequence[Episode]) -> dict[str, set[str]]:
    """The facts of each tool whose results are declared or were seen."""
    declared = {name: returned_facts(tool) for name, tool in (brief.tools or {}).items()}
    supplied = {name: set(facts) for name, facts in declared.items() if facts is not None}
    for step in answered(episodes):
        supplied.setdefault(step.tool or "", set()).update(step.facts)
    return supplied


def _judgements(graph: Graph) -> Iterator[str]:
    for edge in graph.all_edges:
        if edge.condition and not edge.when:
            yield f"The edge {edge} has a `condition` and no `when`, so with no model it is never taken."


def _trial_faults(graph: Graph, brief: Brief, trial: Sequence[Episode]) -> Iterator[str]:
    """One cause for each node at which runs went wrong."""
    by_node: dict[str | None, list[str]] = {}
    for episode in trial:
        if cause := _fault_in(episode, graph, brief):
            by_node.setdefault(episode.steps[-1].node, []).append(cause)
    for causes in by_node.values():
        yield f"It went wrong on {len(causes)} of {len(trial)} training tasks. {clip(causes[0], _LONGEST_CAUSE)}"


def _fault_in(episode: Episode, graph: Graph, brief: Brief) -> str:
    if not episode.steps or episode.status == "denied":
        return ""
    last = episode.steps[-1]
    if episode.status != "done":
        return episode.cause if brief.code_only or not _is_left_to_a_model(episode, graph) else ""
    has_finished = any(step.tool == FINISH for step in episode.steps)
    if brief.code_only and FINISH in (brief.tools or ()) and last.ends and not has_finished:
        return f"It reached {last.node!r} with no answer. Put a node that calls `finish` before the end."
    return ""


def _is_left_to_a_model(episode: Episode, graph: Graph) -> bool:
    """Whether it stopped where a model or a person has a part, or passed a choice that they might have made."""
    path, last = trace(graph, episode).path, episode.steps[-1]
    has_broken = any("condition in prose" not in fault for fault in last.faults)
    passed = path[:-1] if has_broken else path
    if any(edge.condition and not edge.when for name in passed for edge in graph.edges_from(name)):
        return True
    node = graph.by_id[path[-1]]
    was_called = any(step.tool and step.node == node.id for step in episode.steps)
    return not last.faults and bool(node.ask or (node.tool and not node.auto and not was_called))
