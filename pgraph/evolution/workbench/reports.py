"""How a graph did on training tasks, in a few lines."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from pgraph.core.environment import Environment
from pgraph.core.episode import Episode, mean_measures
from pgraph.core.text import clip
from pgraph.evolution.diagnosis import cause_of
from pgraph.evolution.pairs import tokens
from pgraph.evolution.trails import edge_scores
from pgraph.graph.schema import Graph

_MOST_IDS = 5
_MOST_GROUPS = 5
_FEW_EDGES = 12


def scores(episodes: Sequence[Episode], kinds: Mapping[str, str], env: Environment) -> Iterator[str]:
    """`kinds` has every training task's."""
    spent = fmean(map(tokens, episodes))
    yield (
        f"On {len(episodes)} of the {len(kinds)} training tasks: score {fmean(each.score for each in episodes):.3f}, "
        f"with {sum(each.score < 1 for each in episodes)} below 1. An episode took "
        f"{fmean(len(each.steps) for each in episodes):.1f} steps{f' and {spent:.0f} tokens' if spent else ''}."
    )
    if means := mean_measures(episodes):
        figures = {**(env.overall(means) if env.overall else {}), **means}
        yield "Measures: " + ", ".join(f"{name} {value:.3g}" for name, value in figures.items())
    by_kind = defaultdict(list)
    for episode in episodes:
        by_kind[kinds[episode.task_id]].append(episode.score)
    if len(set(kinds.values())) > 1:
        ranked = sorted(by_kind.items(), key=lambda entry: (fmean(entry[1]), entry[0]))
        yield "By kind (episodes): " + ", ".join(f"{kind} {fmean(each):.2f} ({len(each)})" for kind, each in ranked)


def failures(episodes: Sequence[Episode]) -> Iterator[str]:
    """Those that differ only in their numbers are alike."""
    groups: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for episode in episodes:
        if episode.score < 1:
            fault = next((fault for step in episode.steps for fault in step.faults), "")
            text = " ".join(dict.fromkeys([fault, cause_of(episode), episode.feedback]))
            groups[re.sub(r"\d+", "0", text)].append((episode.task_id, " ".join(text.split())))
    ranked = sorted(groups.values(), key=len, reverse=True)
    for group in ranked[:_MOST_GROUPS]:
        yield f"- {len(group)} failed like {group[0][0]}: {clip(group[0][1], 300)}"
    if rest := sum(map(len, ranked[_MOST_GROUPS:])):
        yield f"- {rest} failed in other ways."


def changes(episodes: Sequence[Episode], name: str, earlier: Mapping[str, float]) -> Iterator[str]:
    if not (common := [each for each in episodes if each.task_id in earlier]):
        return
    better = [each.task_id for each in common if each.score > earlier[each.task_id]]
    worse = [each.task_id for each in common if each.score < earlier[each.task_id]]
    yield (
        f"Beside {name} on {len(common)} tasks: {fmean(earlier[each.task_id] for each in common):.3f} -> "
        f"{fmean(each.score for each in common):.3f}. Mended {len(better)}, broke {len(worse)}"
        + (f": {some(worse)}." if worse else ".")
    )


def edges(graph: Graph, episodes: Sequence[Episode], whole: bool) -> Iterator[str]:
    """Unless `whole`, only those with the lowest scores, and some that never ran."""
    taken = edge_scores(graph, episodes)
    if not taken:
        return
    pairs = Counter((edge.source, edge.target) for edge in graph.all_edges)
    names = [
        clip(str(edge), 100) if pairs[edge.source, edge.target] > 1 else f"{edge.source} -> {edge.target}"
        for edge in graph.all_edges
    ]
    mean = fmean(each.score for each in episodes)
    low = sorted((number for number in taken if taken[number][1] < mean - 0.001), key=lambda number: taken[number][1])
    if shown := list(taken) if whole else low[:_FEW_EDGES]:
        listed = "; ".join(f"{names[number]} ({taken[number][0]}, {taken[number][1]:.2f})" for number in shown)
        yield f"Edges{'' if whole else ' below the mean'} (episodes, score): {listed}"
    # A world may end the episode at a call, before the plain edge from there to the end.
    closing = {number for number, edge in enumerate(graph.all_edges) if edge.target in graph.ends and not edge.when}
    if idle := [name for number, name in enumerate(names) if number not in taken and number not in closing]:
        yield f"{len(idle)} edges never ran: {some(idle, len(idle) if whole else _FEW_EDGES, '; ')}"


def warnings(found: Sequence[str], most: int = 12) -> Iterator[str]:
    yield from (f"Warning: {each}" for each in found[:most])
    if found[most:]:
        yield f"There are {len(found) - most} more warnings."


def some(names: Sequence[str], most: int = _MOST_IDS, separator: str = ", ") -> str:
    return separator.join([*names[:most], *["..."] * (len(names) > most)])
