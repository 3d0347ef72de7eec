"""Routes in words, for whoever decides the step. Every text on them is kept."""

from collections.abc import Sequence

from pgraph.agents import PROMPTS
from pgraph.agents.tracker import UNKNOWN, tool_of, written_arguments
from pgraph.core.episode import Situation
from pgraph.core.text import compact_json
from pgraph.core.tools.tool import FINISH
from pgraph.graph.neighbourhood import Route, beyond
from pgraph.graph.schema import Node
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
        branches=[branch for branch in route.branches if branch.number >= 0],
        rejoins=len(last_way_in) < len(edges),
        thoughts={edge: graph.by_id[name].description for name, edge in last_way_in.items() if name != route.target.id},
        description=own_description(route.target, situation),
        later=[] if terse else _later(route.position),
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


def _later(position: Position) -> list[str]:
    tools = list(dict.fromkeys(node.tool or FINISH for node in beyond(position))) if position.node.tool else []
    return [*tools[:_MOST_LATER_STEPS], "another step"] if tools[_MOST_LATER_STEPS:] else tools
