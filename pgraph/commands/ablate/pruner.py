"""The graph without the edges that do nothing. They go one at a time, and each time the whole result is checked."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pgraph.commands.ablate.options import Wishes
from pgraph.commands.ablate.removal import cut_off, stranded, without
from pgraph.commands.ablate.safeguards import safeguards
from pgraph.commands.ablate.subject import SEEDS, Subject
from pgraph.commands.ablate.trials import Trials, effect_of
from pgraph.documents.files import file_ending
from pgraph.errors import InputError
from pgraph.formats.written.provenance import IMPORTED
from pgraph.graph.checks import reachable
from pgraph.graph.files import RETAINED_GRAPH
from pgraph.graph.schema import Graph
from pgraph.results.ablate import EdgeWorth, Pruned
from pgraph.training.continuation import is_run_folder
from pgraph.training.held_out import SEEN


class _Cut(NamedTuple):
    """Some edges, with the nodes that only they lead to and the edges of those nodes."""

    numbers: frozenset[int]
    nodes: list[str]
    graph: Graph

    @classmethod
    def of(cls, graph: Graph, numbers: frozenset[int]) -> "_Cut":
        nodes = cut_off(graph, without(graph, numbers))
        numbers |= {number for number, edge in enumerate(graph.all_edges, 1) if {edge.source, edge.target} & set(nodes)}
        return cls(numbers, nodes, without(graph, numbers, nodes))


def require_new_file(file: Path, source: object) -> None:
    """Before anything is paid for."""
    if file_ending(file) not in (".yaml", ".yml", ".json") or os.path.isdir(file):  # noqa: PTH112 - `is_dir` raises on a long name
        raise InputError(f"{file}: the pruned graph needs a file whose name ends in .yaml or .json.")
    is_of_a_run = is_run_folder(file.parent) and file.name in (RETAINED_GRAPH, "settings.yaml")
    if is_of_a_run or (isinstance(source, str | Path) and file.resolve() == Path(source).resolve()):
        raise InputError(f"{file}: the pruned graph would replace what it comes from. Give --prune another name.")


async def prune(
    subject: Subject, trials: Trials, worths: Sequence[EdgeWorth], wishes: Wishes, file: Path
) -> tuple[Graph, Pruned]:
    graph, cut, kept = subject.graph, _Cut.of(subject.graph, frozenset()), {}
    unexercised = [each.number for each in worths if each.verdict == "not exercised"]
    untaken = {each.number: "was not exercised" for each in worths if not each.used}
    idle = [each.number for each in worths if each.verdict == "no effect"]
    spared = safeguards(subject) | untaken
    if wishes.prune_unexercised:
        spared = {number: why for number, why in spared.items() if number not in untaken}
    effect = effect_of(await trials.pairs(graph, "whole graph"))
    for number in [*unexercised, *idle] if wishes.prune_unexercised else idle:
        if number in cut.numbers:
            continue
        further = _Cut.of(graph, cut.numbers | {number})
        if number in spared:
            kept[number] = f"it {spared[number]}"
            continue
        if objection := _objection(graph, further, spared):
            kept[number] = objection
            continue
        found = effect_of(await trials.pairs(further.graph, f"pruned of edge {number}"))
        if found.is_nothing(wishes.margin):
            cut, effect = further, found
        elif found.is_unseen:
            kept[number] = "the tasks are too few to rule out a loss"
        else:
            kept[number] = "episodes change when it goes" + (" along with the others" if cut.numbers else "")
    pruned = Pruned(
        file=file,
        edges=[graph.all_edges[number - 1] for number in sorted(cut.numbers)],
        nodes=cut.nodes,
        kept={number: why for number, why in kept.items() if number not in cut.numbers},
        validation=(trials.score or 0) + effect.diff,
        effect=effect,
    )
    return _with_origin(cut.graph, subject, pruned, wishes.margin), pruned


def _objection(graph: Graph, cut: _Cut, spared: Mapping[int, str]) -> str:
    """What would be lost that the validation tasks cannot speak for."""
    if not graph.ends & reachable(cut.graph):
        return "no way would lead to an end"
    if dead_ends := stranded(graph, cut.graph):
        return f"no way would lead from {dead_ends[0]} to an end"
    if lost := sorted(cut.numbers & spared.keys()):
        return f"it is the way to {graph.all_edges[lost[0] - 1]}, which {spared[lost[0]]}"
    for node in map(graph.by_id.__getitem__, cut.nodes):
        if node.set or node.ask or node.postcondition:
            return f"it is the way to {node.id}, which sets, asks for or checks facts"
    return ""


def _with_origin(graph: Graph, subject: Subject, pruned: Pruned, margin: float) -> Graph:
    """A test score of the whole graph is not one of this graph, so the old origin is passed on only in part."""
    env = subject.experiment.env
    origin: dict[str, Any] = {
        "pruned_from": subject.graph.digest,
        **({"run": subject.run.resolve().name} if subject.run else {}),
        **{key: value for key, value in subject.graph.origin.items() if key in IMPORTED},
        "environment": env.name,
        **subject.experiment.settings.model_dump(include=SEEDS, exclude_none=True),
        "removed": [*map(str, pruned.edges), *(f"node {name}" for name in pruned.nodes)],
        "validation": pruned.validation,
        "margin": margin,
        SEEN: " ".join(sorted(subject.seen)),
    }
    return graph.presented(env.name, env.description).replace(origin=origin)
