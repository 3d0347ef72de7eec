"""Mining runs that we did not make: noisy ones, with private data in them and no gate to follow."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pgraph.core.episode import Episode, Step
from pgraph.core.tools.tool import FINISH, ToolSpec
from pgraph.documents.files import well_formed
from pgraph.evolution.refiners.mining.arguments import ArgumentMiner
from pgraph.evolution.refiners.mining.preconditions import mine_preconditions
from pgraph.evolution.refiners.mining.privacy import Vocabulary
from pgraph.evolution.refiners.mining.refiner import high_scoring, mine
from pgraph.evolution.refiners.mining.style import readable
from pgraph.evolution.refiners.mining.verbs import Verbs
from pgraph.evolution.transitions import Transition, transitions
from pgraph.graph.expressions import expression
from pgraph.graph.schema import Edge, Graph


def essentials(episode: Episode) -> Episode:
    """Only what `mine_logs` reads, so that large logs fit in memory. An observation only has to be there."""
    steps = [
        Step(step.tool, step.arguments, observation=step.observation[:1], error=step.error, facts=step.facts)
        for step in episode.steps
    ]
    return Episode(episode.task_id, "", episode.given, steps=steps, status=episode.status, score=episode.score)


def mine_logs(episodes: Sequence[Episode], tools: Mapping[str, ToolSpec], hidden: set[str], advice_only: bool) -> Graph:
    """Each edge says how often good runs took it, since that is all that stands behind it."""
    verbs, as_called = Verbs(episodes, hidden), episodes
    episodes = verbs.episodes(episodes)
    vocabulary, good = Vocabulary(episodes, hidden), high_scoring(episodes, with_ties=True)
    descriptions = {name: well_formed(spec.description) for name, spec in tools.items()}
    graph = mine(Graph.smallest(), episodes, descriptions, vocabulary).apply(Graph.smallest())
    graph = ArgumentMiner(tools, vocabulary, logs=True).fill(graph, good, episodes)
    moves: defaultdict[str | None, list[tuple[Transition, bool]]] = defaultdict(list)
    for episode in good:
        for move, spoke in zip(transitions(episode), _spoke_first(episode), strict=True):
            moves[move.source].append((move, spoke))

    def explained(edge: Edge) -> Edge:
        source, target = graph.by_id[edge.source].tool, graph.by_id[edge.target].tool
        open_to = [pair for pair in moves[source] if _is_open(edge, pair[0].facts)]
        taken = Counter(spoke for move, spoke in open_to if move.target == (target or FINISH))
        if not (source or target):
            return edge  # with a text, `Start -> End` would be advice to do nothing
        talk = ", mostly after an exchange with the user" if taken[True] > taken[False] else ""
        return edge.model_copy(
            update={"guidance": f"Good runs did this {taken.total()} of {len(open_to)} times{talk}."}
        )

    preconditions = [] if advice_only else mine_preconditions(as_called, vocabulary.read)
    graph = graph.replace(edges=tuple(map(explained, graph.edges)), preconditions=tuple(preconditions))
    return readable(verbs.together(graph, Graph.smallest()), Graph.smallest())


def _spoke_first(episode: Episode) -> list[bool]:
    """For each transition, whether the user was heard from during it. The end is never marked."""
    actions, spoke = set(map(id, episode.actions)), [False]
    for step in episode.steps:
        if id(step) in actions:
            spoke.append(False)
        elif not step.tool and step.observation:
            spoke[-1] = True
    return [*spoke[:-1], False]


def _is_open(edge: Edge, facts: dict[str, Any]) -> bool:
    try:
        return not edge.when or bool(expression(edge.when).holds(facts))
    except ValueError:
        return False
