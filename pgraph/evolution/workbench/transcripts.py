"""One episode as text, with nothing cut out of a step."""

import re
from collections.abc import Iterable, Iterator

from pgraph.agents.tracker import Tracker
from pgraph.core.episode import Episode, Step
from pgraph.core.text import compact_json
from pgraph.evolution.trails import trail
from pgraph.evolution.workbench.tables import LONGEST_ANSWER, Mistake
from pgraph.graph.expressions import AbsentFact, expression
from pgraph.graph.schema import Graph


def span(text: str, count: int) -> range:
    """The numbers of the steps that a text such as `10-20` names. Step 0 is the beginning."""
    found = re.fullmatch(r"(\d{0,9})(-?)(\d{0,9})", text.replace(" ", ""))
    if not found:
        raise Mistake('Give steps as "7", "10-20", "10-" or, for the last five, "-5".')
    first, dash, last = found.groups()
    if not first:
        return range(max(0, count + 1 - int(last)) if last else 0, count + 1)
    if int(first) > count:
        raise Mistake(f"The episode has {count} steps.")
    return range(int(first), min(count, int(last or count) if dash else int(first)) + 1)


def transcript(graph: Graph | None, episode: Episode, chosen: range, with_facts: bool = False) -> str:
    nodes = [node for node, _ in trail(graph, episode)] if graph else [""] * len(episode.steps)
    steps = (
        (number, _step(number, episode.steps[number - 1], nodes[number - 1], with_facts) if number else _task(episode))
        for number in chosen
    )
    ending = f"Score {episode.score:.3g}, {episode.status} after {len(episode.steps)} steps."
    return "\n".join(filter(None, [_as_many_as_fit(steps), ending, _line(episode.cause), _line(episode.feedback)]))


def values(graph: Graph, episode: Episode, text: str, chosen: range) -> str:
    return _as_many_as_fit(_changes(graph, episode, text, chosen))


def _changes(graph: Graph, episode: Episode, text: str, chosen: range) -> Iterator[tuple[int, str]]:
    try:
        source = expression(text)
    except ValueError as error:
        raise Mistake(str(error)) from None
    tracker, before = Tracker(graph, episode), None
    for number in range(chosen.stop):
        if number:
            tracker.follow(episode.steps[number - 1])
        if number not in chosen:
            continue
        try:
            value = compact_json(source.value(tracker.position.scope))
        except AbsentFact as absent:
            value = f"there is no fact {absent}"
        except ValueError as error:
            value = f"it fails: {error}"
        if value != before:
            yield number, f"From step {number}: {value}"
        before = value


def _as_many_as_fit(texts: Iterable[tuple[int, str]]) -> str:
    kept: list[str] = []
    size = 0
    for number, text in texts:
        if (size := size + len(text)) > LONGEST_ANSWER and kept:
            return "\n".join([*kept, f"[No more fits one answer. Ask for the steps {number}- to go on.]"])
        kept.append(text)
    return "\n".join(kept)


def _task(episode: Episode) -> str:
    return f"Task: {_line(episode.input)}" + (f"\nGiven: {compact_json(episode.given)}" if episode.given else "")


def _step(number: int, step: Step, node: str, with_facts: bool) -> str:
    parts = [f"{number}.", node and f"[{node}]", step.text and f'"{step.text}"', step.call if step.tool else ""]
    if step.observation:
        parts += ["FAILED" if step.error else "->", step.observation]
    before = [f"FAULT: {fault}" for fault in step.faults]
    before += [f"set {compact_json(step.computed)}"] if with_facts and step.computed else []
    before += [f"advice: {step.advice}"] if step.advice else []
    return "\n".join([*(f"  ({_line(each)})" for each in before), _line(" ".join(filter(None, parts)))])


def _line(text: str) -> str:
    """A tool's text cannot then pass for a step of its own."""
    return text.replace("\r", "\\r").replace("\n", "\\n")
