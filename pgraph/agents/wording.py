"""Routes in words, for whoever decides the step. Every text on them is kept."""

from collections.abc import Sequence

from pgraph.agents import PROMPTS
from pgraph.agents.reasons import Reasons, whereabouts
from pgraph.agents.tracker import UNKNOWN, tool_of, written_arguments
from pgraph.core.episode import Situation
from pgraph.core.profile import Profile
from pgraph.core.text import compact_json
from pgraph.core.tools.tool import FINISH
from pgraph.graph.branches import NO_NUMBER
from pgraph.graph.neighbourhood import Route, beyond
from pgraph.graph.schema import Edge, Graph, Node
from pgraph.graph.walker import Position

_MOST_LATER_STEPS = 5


def next_step(route: Route, situation: Situation, profile: Profile) -> str:
    position, graph = route.position, route.position.graph
    # A way out of a procedure leads to a node whose words were given on the way in.
    onward = [b for b in route.branches if b.number != NO_NUMBER or b.doubt or b.faults or _enters(graph, b.edge)]
    branches = [branch._replace(edge=graph.filled(branch.edge)) for branch in onward]
    edges = [branch.edge for branch in branches]
    last_way_in = {edge.target: edge for edge in edges}
    begins = bool(edges) and edges[0].source == graph.start and not graph.by_id[graph.start].tool
    passed = [graph.filled(graph.by_id[name]) for name in last_way_in if name != route.target.id]
    reasons = Reasons.of(graph, situation)
    return PROMPTS.render(
        "next_step",
        tool=tool_of(route),
        call=call_text(position),
        where=whereabouts(position, profile.looks_around),
        why=reasons.why(route, profile.most_reasons),
        said=reasons.said,
        opening=graph.fill(graph.by_id[graph.start].description) if begins else "",
        branches=branches,
        rejoins=len(last_way_in) < len(edges),
        thoughts={last_way_in[node.id]: node.description for node in passed},
        questions=_questions(position, [*[graph.by_id[graph.start]] * begins, *passed, route.target]),
        description=own_description(graph.filled(route.target), situation),
        later=_later(position) if profile.looks_around else [],
    )


def _enters(graph: Graph, edge: Edge) -> bool:
    target = graph.by_id[edge.target]
    return (
        edge.source != edge.target and edge.target == graph.routines[target.routine].start and bool(target.description)
    )


def _questions(position: Position, nodes: list[Node]) -> list[str]:
    asked = (each for node in nodes for name, each in node.ask.items() if name not in position.past.stand_ins)
    return [position.graph.fill(each.question) for each in asked]


def options(routes: Sequence[Route], situation: Situation, profile: Profile) -> str:
    steps = list(dict.fromkeys(next_step(route, situation, profile) for route in routes))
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
    nodes = beyond(position) if position.node.tool not in (None, FINISH) else []
    tools = list(dict.fromkeys(node.tool or FINISH for node in nodes))
    return [*tools[:_MOST_LATER_STEPS], "another step"] if tools[_MOST_LATER_STEPS:] else tools
