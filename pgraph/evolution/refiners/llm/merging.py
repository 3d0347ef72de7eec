"""Joining the edits that were proposed for the parts of one batch."""

from collections.abc import Sequence

from pgraph.evolution.parts import Evidence
from pgraph.graph.edits import Edits


def merged(proposals: Sequence[Edits], evidence: Evidence) -> Edits:
    """Where two change the same thing, the earlier wins. One that would make the whole unusable is left out."""
    graph, whole = evidence.graph, Edits()
    for proposal in proposals:
        joined = Edits.between(graph, _apart_from(proposal, whole).apply(whole.apply(graph)))
        if not evidence.objection(joined):
            whole = joined
    return whole if whole.count else proposals[0]


def _apart_from(later: Edits, earlier: Edits) -> Edits:
    nodes = {*earlier.delete_nodes, *(node.id for node in earlier.add_nodes)}
    pairs = {(edge.source, edge.target) for edge in (*earlier.add_edges, *earlier.delete_edges)}
    tools = {*earlier.delete_preconditions, *(each.tool for each in earlier.add_preconditions)}
    needed = nodes.union(*pairs)
    return Edits(
        add_nodes=tuple(node for node in later.add_nodes if node.id not in nodes),
        delete_nodes=tuple(name for name in later.delete_nodes if name not in needed),
        add_edges=tuple(edge for edge in later.add_edges if (edge.source, edge.target) not in pairs),
        delete_edges=tuple(edge for edge in later.delete_edges if (edge.source, edge.target) not in pairs),
        add_preconditions=tuple(each for each in later.add_preconditions if each.tool not in tools),
        delete_preconditions=tuple(tool for tool in later.delete_preconditions if tool not in tools),
        start=None if earlier.start else later.start,
    )
