"""Revising a proposal on its training batch, so that one validation pays for several steps of progress."""

from dataclasses import replace

from pgraph.evolution.history import Evaluate, Evidence, Refiner, UnreadableReply, mean_score
from pgraph.evolution.vetting import StructuralVetting
from pgraph.graph.edits import Edits
from pgraph.graph.schema import Edge, Graph

_MOST_REVISIONS = 3


async def revised(
    edits: Edits, evidence: Evidence, refiner: Refiner, vetting: StructuralVetting, evaluate: Evaluate
) -> Edits:
    """The refiner sees each draft's own runs, for as long as drafts score higher. Returns the best draft's edits."""
    best, score = edits, mean_score(evidence.episodes)
    for left in range(_MOST_REVISIONS, -1, -1):
        draft = edits.apply(evidence.graph)
        if score == 1 or vetting.object_to(edits, draft, evidence, is_draft=True):
            break
        episodes = await evaluate(draft, evidence.tasks, f"round {evidence.number}: try", 0)
        if mean_score(episodes) <= score:
            break
        best, score = edits, mean_score(episodes)
        if left and score < 1:
            try:
                more = await refiner.propose(replace(evidence, graph=draft, episodes=episodes))
            except UnreadableReply:
                break
            edits = between(evidence.graph, more.apply(draft))
    return best


def between(old: Graph, new: Graph) -> Edits:
    """Edits that give the old graph the new one's nodes and edges."""
    gone = [node.id for node in old.nodes if node not in new.parts]
    left = [edge for edge in old.edges if edge.source not in gone and edge.target not in gone]
    cut = dict.fromkeys((edge.source, edge.target) for edge in left if edge not in new.parts)
    kept = {edge for edge in left if (edge.source, edge.target) not in cut}
    return Edits(
        add_nodes=tuple(node for node in new.nodes if node not in old.parts),
        delete_nodes=tuple(gone),
        add_edges=tuple(edge for edge in new.edges if edge not in kept),
        delete_edges=tuple(Edge(source=source, target=target) for source, target in cut),
    )
