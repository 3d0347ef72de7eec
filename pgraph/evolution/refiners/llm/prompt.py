"""The model refiner's prompt, fitted to its room."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from pgraph.core.language.style import style
from pgraph.core.tools.summary import describe_tools
from pgraph.evolution.parts import Evidence
from pgraph.evolution.refiners.llm import PROMPTS, overview
from pgraph.evolution.refiners.llm.contrasts import Exhibit
from pgraph.evolution.refiners.llm.fitting import CHARACTERS_PER_TOKEN, fit_memory
from pgraph.evolution.refiners.llm.overview import within
from pgraph.evolution.refiners.llm.trajectories import excerpt, one_line, trajectory
from pgraph.evolution.use import GraphUse
from pgraph.graph.readability import unreadable

ROOM_FOR_THE_LANGUAGE = 8000
"""In fewer tokens, the whole language would crowd out the episodes."""
_FEWEST_IN_FULL = 4
_SMALLEST_SHARE = 4000
_LINE_LENGTHS = (1200, 600, 300, 160)


@dataclass(frozen=True)
class Assignment:
    """What the refiner is told of how its graph will be run and judged."""

    use: GraphUse = field(default_factory=GraphUse)
    is_tested: bool = True
    """Whether the graph is run before it is kept."""
    from_logs: bool = False
    max_edits: int = 300
    max_nodes: int = 200
    max_edges: int = 400
    max_replies: int | None = None


def write_prompt(
    assignment: Assignment, evidence: Evidence, cases: Sequence[Exhibit], characters: int, plain: bool = False
) -> str:
    """`cases` have the most telling first. A `plain` prompt teaches only nodes, edges and `when`."""
    episodes = evidence.episodes
    plain = plain or characters < ROOM_FOR_THE_LANGUAGE * CHARACTERS_PER_TOKEN
    advice = overview.recurring_advice(episodes, characters // 10)
    render = partial(
        PROMPTS.render,
        "refiner",
        run=assignment,
        evidence=evidence,
        graph=evidence.graph,
        plain=plain,
        style=style(),
        warnings=within((each.message for each in unreadable(evidence.graph)), characters // 30),
        tools=describe_tools(evidence.tools, max(400, characters // 4 // (len(evidence.tools) or 1))),
        has_calls=any(step.tool for episode in episodes for step in episode.steps),
        totals=overview.totals(episodes),
        moves=within(overview.moves(episodes, evidence.graph.start), min(2400, characters // 20)),
        faults=within(overview.faults(episodes), characters // 30),
        facts=within(overview.facts(episodes), characters // 12),
        advice={name: excerpt(text, len(text)) for text, name in advice.items()},
        memory=fit_memory(evidence.memory, characters // 6),
    )
    room = characters - len(render(trajectories=[""], lines=[""]))
    shown = _in_full(cases, advice, room)
    if len(shown) < len(cases):  # a quarter of the room goes to short lines for the rest
        shown = _in_full(cases, advice, room * 3 // 4)
    unseen = list(cases[len(shown) :])
    lines = _short_lines(unseen, room - sum(len(text) + 2 for text in shown))
    return render(trajectories=shown, lines=lines)


def _in_full(cases: Sequence[Exhibit], advice: dict[str, str], room: int) -> list[str]:
    """The first cases, and at least two. The first of each kind gets more room than the others."""
    weights = [3 if case.is_new and case.failed else 2 if case.is_new or case.failed else 1 for case in cases]
    smallest, weight_left = min(_SMALLEST_SHARE, room // _FEWEST_IN_FULL), sum(weights)
    texts: list[str] = []
    for case, weight in zip(cases, weights, strict=True):
        share = max(smallest * weight if room > 20 * smallest else smallest, room * weight // weight_left)
        text = trajectory(case, advice, min(share, room))
        room, weight_left = room - len(text) - 2, weight_left - weight
        if room < 0 and len(texts) >= 2:
            break
        texts.append(text)
    return texts


def _short_lines(cases: Sequence[Exhibit], room: int) -> list[str]:
    for limit in _LINE_LENGTHS:
        lines = within((one_line(case.episode, limit) for case in cases), room)
        if len(lines) == len(cases):
            break
    return lines
