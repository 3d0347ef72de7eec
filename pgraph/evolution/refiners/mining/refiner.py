"""From scored trajectories to edits."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean

from pgraph.core.episode import Episode
from pgraph.core.tools.tool import FINISH, ToolSpec
from pgraph.evolution.parts import Evidence, Refiner
from pgraph.evolution.refiners.mining.arguments import ArgumentMiner, written
from pgraph.evolution.refiners.mining.branches import Rewiring
from pgraph.evolution.refiners.mining.exploration import Explorer
from pgraph.evolution.refiners.mining.privacy import Vocabulary
from pgraph.evolution.refiners.mining.readings import Reader
from pgraph.evolution.refiners.mining.rules import MinedRule, learn_rules
from pgraph.evolution.refiners.mining.style import readable, with_choices_in_arguments
from pgraph.evolution.refiners.mining.verbs import Verbs
from pgraph.evolution.transitions import Transition, transitions
from pgraph.graph.edits import Edits
from pgraph.graph.schema import Graph, Node

_REMEMBERED = 500
"""Episodes of earlier rounds. With all of them, each round would take longer than the one before."""
_SHARE_OF_A_FORK = 0.25
"""Where facts do not settle the next step, each step with this share of the good runs gets an edge."""
_SHARE_IN_LOGS = 0.05
"""Of the tasks, not the moves: a look-up that is repeated many times must not crowd out what follows it."""


@dataclass
class MiningRefiner(Refiner):
    descriptions: dict[str, str]
    """Of the tools, by name."""
    explorer: Explorer | None = None
    automatic: Collection[str] = ()
    """The tools whose calls code may make in the solver's place, once their arguments are known."""
    _episodes: list[Episode] = field(default_factory=list)

    async def propose(self, evidence: Evidence) -> list[Edits]:
        """The mined graph with automatic steps, as advice, and with no new arguments: a solver may know better."""
        self._episodes = [*self._episodes[-_REMEMBERED:], *evidence.episodes]
        if self.explorer:
            self._episodes += await self.explorer.explore(evidence)
        graph, tools = with_choices_in_arguments(evidence.graph), {tool.name: tool for tool in evidence.tools}
        verbs = Verbs(self._episodes)
        apart = verbs.apart(graph)
        rewired = verbs.together(mine(apart, verbs.episodes(self._episodes), self.descriptions).apply(apart), graph)
        is_graph_alone = all(step.auto for episode in self._episodes for step in episode.steps)
        miner = ArgumentMiner(tools, Vocabulary(self._episodes, set()), is_graph_alone=is_graph_alone)
        filled = miner.fill(rewired, high_scoring(self._episodes), self._episodes)
        hardened = self._hardened(filled, tools)
        steps = [(hardened, filled), (filled, rewired)]
        graphs = [*(bolder for bolder, plainer in steps if bolder.parts != plainer.parts), rewired]
        readables = (evidence.graph if each.parts == graph.parts else readable(each, evidence.graph) for each in graphs)
        return [Edits.between(evidence.graph, each) for each in readables]

    def _hardened(self, graph: Graph, tools: Mapping[str, ToolSpec]) -> Graph:
        def hardened(node: Node) -> Node:
            tool = node.tool or (FINISH if node.id in graph.ends else "")
            if tool in self.automatic and written(node).keys() >= tools[tool].parameters.get("properties", {}).keys():
                return node.model_copy(update={"auto": True})
            return node

        if graph.parts == Graph.smallest().parts:
            return graph
        return graph.replace(nodes=tuple(map(hardened, graph.nodes)))


def mine(
    graph: Graph, episodes: Sequence[Episode], descriptions: dict[str, str], vocabulary: Vocabulary | None = None
) -> Edits:
    """Rewrite the edges of each node that does not already lead where the high-scoring runs went.

    Logs come with a `vocabulary`. No gate follows there, so a rule needs more evidence, and a fork keeps more options.
    """
    logs, read = vocabulary is not None, vocabulary.read if vocabulary else Reader()
    best = high_scoring(episodes, logs)
    good = _by_source(best)
    everything = _by_source(episodes)
    rewiring = Rewiring(graph, descriptions)
    for source, moves in good.items():
        if not all(rewiring.already_advises(move) for move in moves):
            targets = _common if logs else partial(_paying, everything=everything[source])
            rules = learn_rules(moves, read, wary=logs)
            rewiring.rewire(source, [(rule.when, target) for rule in rules for target in targets(rule)])
    if not rewiring.can_end():
        endings = Counter(move.source for moves in good.values() for move in moves if move.target == FINISH)
        rewiring.add_ending([source for source, _ in endings.most_common()])
    if best and not rewiring.can_end():
        rewiring.add_way_out(best[0].tools)
    return rewiring.edits()


def high_scoring(episodes: Sequence[Episode], with_ties: bool = False) -> list[Episode]:
    """Each task's best episode, unless it is below the mean of those. Of equals, only the shortest or else all."""
    best: dict[str, Episode] = {}
    for episode in sorted(episodes, key=lambda episode: (-episode.score, len(episode.steps))):
        best.setdefault(episode.task_id, episode)
    bar = fmean(episode.score for episode in best.values()) - 1e-9
    chosen = [each for each in episodes if each.score == best[each.task_id].score] if with_ties else best.values()
    return [episode for episode in chosen if episode.score > 0 and episode.score >= bar]


def _by_source(episodes: Iterable[Episode]) -> dict[str | None, list[Transition]]:
    by_source = defaultdict(list)
    for episode in episodes:
        for move in transitions(episode):
            by_source[move.source].append(move)
    return by_source


def _common(rule: MinedRule) -> list[str]:
    """In logs, a step that goes with low scores may only be one that hard tasks need, so it is not dropped."""
    moves = rule.transitions
    tasks = Counter(target for _, target in {(move.task, move.target) for move in moves})
    fewest = max(2, _SHARE_IN_LOGS * len({move.task for move in moves}))
    ranked = [target for target, _ in Counter(move.target for move in moves).most_common()]
    way_on = next((target for target in ranked if target != moves[0].source), None)
    return [target for target in ranked if tasks[target] >= fewest or target in (ranked[0], way_on)]


def _paying(rule: MinedRule, everything: Sequence[Transition]) -> Iterator[str]:
    """The commonest next step, and other common ones unless runs that took them scored less."""
    (first, _), *others = Counter(move.target for move in rule.transitions).most_common()
    yield first
    for target, count in others:
        if count >= _SHARE_OF_A_FORK * len(rule.transitions):
            scores = [move.score for move in everything if move.target == target]
            if fmean(scores) >= fmean(move.score for move in everything) - 1e-9:
                yield target
