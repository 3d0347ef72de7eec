"""An episode as text for the refiner. What repeats is folded, and where it went wrong is never left out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from pgraph.core.episode import Episode, Step
from pgraph.core.text import compact_json
from pgraph.evolution.refiners.llm.contrasts import Exhibit, shared_steps

_DETAIL = [(6000, 200), (2000, 60), (1000, 30), (600, 15), (400, 8), (200, 5), (80, 3), (40, 1)]
"""Characters of an observation, and steps kept at each end of an episode."""
_WORTH_FOLDING = 60
_LONGEST_FACT = 160
_LONGEST_FAULT = 500
_ENDINGS = {
    "failed": "could not go on",
    "denied": "ended by a refused call",
    "escalated": "handed over to a person",
    "step_limit": "stopped at the step limit",
    "over_budget": "stopped over its budget",
}


def excerpt(text: str, limit: int) -> str:
    """On one line. The middle of a long text is left out, since its point is as often at the end."""
    if len(text) > limit + 30:
        half = limit // 2
        text = f"{text[:half]} [{len(text) - 2 * half} characters left out] {text[len(text) - half :]}"
    return text.replace("\r", "\\r").replace("\n", "\\n")


def solver_tokens(episode: Episode) -> int:
    """A judge's and a simulated user's are not the agent's."""
    return sum(used.tokens for role, used in episode.usage.items() if role in ("solver", "guide"))


def one_line(episode: Episode, limit: int) -> str:
    line = f"- {_outcome(episode)}. Task: {excerpt(episode.input, limit)}"
    if episode.given:
        line += f" | Known: {excerpt(compact_json(episode.given), limit)}"
    if episode.answer:
        line += f" | Answer: {excerpt(episode.answer, limit // 3)}"
    if episode.cause:
        line += f" | Ended: {excerpt(episode.cause, limit // 3)}"
    if episode.feedback:
        line += f" | Feedback: {excerpt(episode.feedback, limit // 2)}"
    return line


def trajectory(case: Exhibit, advice_names: Mapping[str, str], characters: int) -> str:
    """In as much detail as fits. `advice_names` stand for advice that the prompt lists once."""
    steps = case.episode.steps
    originals = _originals(steps)
    turning = _turning_points(case, originals)
    for limit, ends in _DETAIL:
        outer = {index for index in range(len(steps)) if index < ends or index >= len(steps) - ends}
        shown = turning | {index for index in outer if originals[index] == index}
        text = "\n".join(_Writer(case.episode, dict(advice_names), limit).lines(shown, turning, originals))
        if len(text) <= characters:
            break
    return text.replace("## Score", "## The same task, done better. Score", 1) if case.is_partner else text


def _outcome(episode: Episode) -> str:
    parts = [f"{episode.score:.2f}", f"{len(episode.steps)} steps"]
    if tokens := solver_tokens(episode):
        parts.append(f"{tokens} tokens")
    if episode.status in _ENDINGS:
        parts.append(_ENDINGS[episode.status])
    return ", ".join(parts)


def _originals(steps: Sequence[Step]) -> list[int]:
    """For each step, the first that made the same call at the same node, with the same result."""
    first: dict[tuple[Any, ...], int] = {}
    keys = ((step.node, step.call if step.tool else step.text, step.observation, *step.faults) for step in steps)
    return [first.setdefault(key, index) for index, key in enumerate(keys)]


def _turning_points(case: Exhibit, originals: Sequence[int]) -> set[int]:
    """The last step, and the first of each sign of trouble, with the step that led to it."""
    steps = case.episode.steps
    signs = [[bool(step.error) for step in steps], [bool(step.faults) for step in steps]]
    if case.failed:
        signs.append([step.missed for step in steps])
        signs.append([first != index for index, first in enumerate(originals)])
    points = {sign.index(True) for sign in signs if True in sign}
    if case.better:
        points.add(shared_steps(case.episode, case.better))
    points |= {point - 1 for point in points} | {len(steps) - 1}
    return {point for point in points if 0 <= point < len(steps)}


@dataclass
class _Writer:
    episode: Episode
    advice_names: dict[str, str]
    limit: int

    def __post_init__(self) -> None:
        self._results: dict[str, int] = {}
        self._facts: dict[str, Any] = {}

    def lines(self, shown: set[int], turning: set[int], originals: Sequence[int]) -> Iterator[str]:
        episode, generous = self.episode, max(self.limit * 3, 200)
        yield f"## Score {_outcome(episode)}"
        yield f"Task: {excerpt(episode.input, generous)}"
        if episode.given:
            yield f"Known: {excerpt(compact_json(episode.given), generous)}"
        for is_shown, group in groupby(range(len(episode.steps)), shown.__contains__):
            indices = list(group)
            if not is_shown:
                yield self._gap(indices, originals)
                continue
            for index in indices:
                yield from self._step(index + 1, episode.steps[index], generous if index in turning else self.limit)
        if episode.cause and all(episode.cause != step.text for step in episode.steps[-1:]):
            yield f"Ended: {excerpt(episode.cause, generous)}"
        if episode.feedback:
            yield f"Feedback: {excerpt(episode.feedback, generous)}"

    def _gap(self, indices: Sequence[int], originals: Sequence[int]) -> str:
        span = f"steps {indices[0] + 1} to {indices[-1] + 1}" if len(indices) > 1 else f"step {indices[0] + 1}"
        if all(originals[index] != index for index in indices):
            repeated = dict.fromkeys(str(originals[index] + 1) for index in indices)
            return f"[{span}: the same again as step {', '.join(repeated)}]"
        tools = dict.fromkeys(self.episode.steps[index].tool or "text" for index in indices)
        return f"[{span} left out: {', '.join(tools)}]"

    def _step(self, number: int, step: Step, limit: int) -> Iterator[str]:
        if notes := list(self._notes(number, step, limit)):
            yield f"({'; '.join(notes)})"
        parts = [f"{number}."]
        if step.text:
            parts.append(f'"{excerpt(step.text, limit // 2 if step.tool else limit)}"')
        if step.tool:
            parts.append(excerpt(step.call, limit))
        if step.observation:
            parts.append(f"-> {self._result(number, step, limit)}")
        yield " ".join(parts) if len(parts) > 1 else f"{number}. [ends with no answer]"

    def _notes(self, number: int, step: Step, limit: int) -> Iterator[str]:
        """What happened before the step's call."""
        for fault in step.faults:
            yield f"FAULT: {excerpt(fault, _LONGEST_FAULT)}"
        news = {name: value for name, value in step.computed.items() if self._facts.get(name, self) != value}
        self._facts |= news
        if news:
            briefly = min(limit // 2, _LONGEST_FACT)
            yield "set " + ", ".join(f"{name}={excerpt(compact_json(value), briefly)}" for name, value in news.items())
        if step.missed:
            yield "the step before matched no node"
        if step.node:
            yield f"at {step.node}, by code" if step.auto else f"at {step.node}"
        elif step.auto:
            yield "by code"
        if step.advice in self.advice_names:
            yield f"advice {self.advice_names[step.advice]}"
        elif step.advice:
            self.advice_names[step.advice] = f"as at step {number}"
            yield f"advice: {excerpt(step.advice, limit)}"

    def _result(self, number: int, step: Step, limit: int) -> str:
        first = self._results.setdefault(step.observation, number)
        is_repeated = first != number and len(step.observation) > _WORTH_FOLDING
        text = f"[as at step {first}]" if is_repeated else excerpt(step.observation, limit)
        if step.error:
            return f"{'FAILED' if step.error == 'tool' else 'REFUSED'} {text}"
        return text
