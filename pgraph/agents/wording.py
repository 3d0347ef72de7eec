"""Routes in words, for whoever decides the step. Every text on them is kept."""

from collections.abc import Sequence

from pgraph.agents import PROMPTS
from pgraph.agents.tracker import UNKNOWN, tool_of, written_arguments
from pgraph.core.episode import Situation
from pgraph.core.text import compact_json
from pgraph.graph.expressions import ALWAYS
from pgraph.graph.neighbourhood import Route, next_steps
from pgraph.graph.schema import Graph, Node
from pgraph.graph.walker import Position

_MOST_LATER_STEPS = 5


def next_step(route: Route, situation: Situation, terse: bool = False) -> str:
    graph, edges = route.position.graph, route.edges
    last_way_in = {edge.target: edge for edge in edges}
    begins = bool(edges) and edges[0].source == graph.start and not graph.by_id[graph.start].tool
    return PROMPTS.render(
        "next_step",
        tool=tool_of(route),
        call=call_text(route.position),
        opening=graph.by_id[graph.start].description if begins else "",
        branches=route.branches,
        rejoins=len(last_way_in) < len(edges),
        thoughts={edge: graph.by_id[name].description for name, edge in last_way_in.items() if name != route.target.id},
        description=own_description(route.target, situation),
        later=[] if terse else _later(graph, route.target),
    )


def options(routes: Sequence[Route], situation: Situation, terse: bool = False) -> str:
    steps = list(dict.fromkeys(next_step(route, situation, terse) for route in routes))
    return steps[0] if len(steps) == 1 else PROMPTS.render("options", steps=steps)


def suggest(action: str) -> str:
    """The advice to make a call, with nothing more said."""
    tool, has_arguments, _ = action.partition("(")
    return f"Next step: call {tool}." + (f"\nCall it as: {action}" if has_arguments else "")


def call_text(position: Position) -> str:
    """The node's action with the values that are known, or "" if it fixes no argument."""
    parts = []
    for name, source, value in written_arguments(position):
        text = f"<{source.text}>" if value is UNKNOWN else compact_json(value)
        parts.append(f"{name}={text}" if name else text)
    return f"{position.node.tool}({', '.join(parts)})" if parts else ""


def own_description(node: Node, situation: Situation) -> str:
    """Nothing, if it only repeats its tool's, which the reader has."""
    tool = situation.tools.get(node.tool or "")
    return "" if tool and node.description in tool.description else node.description


def _later(graph: Graph, node: Node) -> list[str]:
    onward = next_steps(graph, node.id, {}) if node.tool else []
    # Naming only the usual way on keeps this text the same when a branch is added there, so the step replays.
    usual = [route for route in onward if all(edge.when in ("", ALWAYS) for edge in route.edges)]
    return list(dict.fromkeys(map(tool_of, usual or onward)))[:_MOST_LATER_STEPS]
