"""Advice for an agent that is not ours, given its chat messages so far."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Any

from pgraph.agents.advice import Advice, Adviser, advice_from
from pgraph.agents.tracker import Tracker
from pgraph.core.chat.transcript import Messages, Transcript
from pgraph.core.episode import Episode, Situation, Step
from pgraph.core.text import digest
from pgraph.core.tools.tool import FINISH, RESPOND
from pgraph.errors import InputError
from pgraph.graph.expressions import Facts
from pgraph.graph.schema import Graph
from pgraph.runtime.external.chat import advised_before, with_asides

_ANSWER = "give your final answer."
_MOST_REMEMBERED = 10_000


class _Given:
    """The latest advice that `with_advice` gave. A guide model would not word it the same way twice."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._lock = Lock()

    def get(self, key: str) -> str | None:
        return self._texts.get(key)

    def keep(self, key: str, text: str) -> str:
        """The text that counts: of two conversations that ask the same at once, the first one's."""
        with self._lock:
            text = self._texts[key] = self._texts.pop(key, text)
            if len(self._texts) > _MOST_REMEMBERED:
                del self._texts[next(iter(self._texts))]
            return text


@dataclass
class Guide:
    """Works out where the agent stands from the messages alone, so it serves many conversations and threads."""

    adviser: Adviser
    situation: Situation
    """As it is before any message."""
    loop: asyncio.AbstractEventLoop
    """Where the guide model is called, whichever thread or loop asks."""
    can_finish: bool = False
    """Whether the agent has a `finish` tool. If not, it ends by giving its answer."""
    on_advice: Callable[[int, "Future[Advice]"], None] = field(default=lambda position, advice: None, repr=False)
    _given: _Given = field(default_factory=_Given, init=False, repr=False)

    def advise(self, messages: Messages, facts: Facts | None = None) -> str:
        """What to do next, or "" if the graph has nothing to say. `facts` are known beside what tools returned."""
        with suppress(RuntimeError):
            if asyncio.get_running_loop() is self.loop:
                raise InputError("An async agent must await `guide.advise_async` or `guide.with_advice_async`.")
        return self._submit(messages, facts).result().text

    async def advise_async(self, messages: Messages, facts: Facts | None = None) -> str:
        return (await asyncio.wrap_future(self._submit(messages, facts))).text

    def with_advice(self, messages: Messages, facts: Facts | None = None) -> list[Any]:
        """A copy of the messages, with the advice last. Send it to the model, and keep your own history."""
        chat, advice = _listed(messages), {}
        for count, key in _places(chat, facts).items():
            text = self._given.get(key)
            advice[count] = self._given.keep(key, self.advise(chat[:count], facts) if text is None else text)
        return with_asides(chat, advice)

    async def with_advice_async(self, messages: Messages, facts: Facts | None = None) -> list[Any]:
        chat, advice = _listed(messages), {}
        for count, key in _places(chat, facts).items():
            if (text := self._given.get(key)) is None:
                text = await self.advise_async(chat[:count], facts)
            advice[count] = self._given.keep(key, text)
        return with_asides(chat, advice)

    def record_usage(
        self, *, input_tokens: int = 0, output_tokens: int = 0, usd: float | None = None, calls: int = 1
    ) -> None:
        """Count one of your agent's model calls against a run's budget. Outside a run it does nothing."""

    def check(self, messages: Messages, tool: str, arguments: Facts, facts: Facts | None = None) -> str:
        """Why the graph's preconditions refuse a call, or "". If they do, give that to your agent as the result."""
        situation, step = self._after(messages, facts, before_calls=True), Step(tool, dict(arguments))
        self.adviser.vet(situation, step)
        return step.observation

    def _submit(self, messages: Messages, facts: Facts | None) -> "Future[Advice]":
        situation = self._after(messages, facts)
        advice = asyncio.run_coroutine_threadsafe(self._advise(situation), self.loop)
        self.on_advice(len(situation.episode.steps), advice)
        return advice

    def _after(self, messages: Messages, facts: Facts | None, before_calls: bool = False) -> Situation:
        try:
            transcript = Transcript(messages)
        except ValueError as error:
            raise InputError(f"The guide cannot read the chat: {error}.") from None
        start = self.situation.episode
        given = {**start.given, **(facts or {})}
        episode = Episode(start.task_id, transcript.input or start.input, given, dict(given))
        steps = transcript.steps
        # Calls that have no result yet, such as one that is being checked, have not moved the agent.
        while before_calls and steps and steps[-1].tool and not (steps[-1].observation or steps[-1].error):
            steps.pop()
        return self.follow(episode, steps)

    def follow(self, episode: Episode, steps: list[Step]) -> Situation:
        """Adds the steps to the episode, each with the node where it was decided and what the graph computed."""
        graph: Graph | None = getattr(self.adviser, "graph", None)
        situation = replace(self.situation, episode=episode, cache={})
        for step in steps:
            if step.text and not step.tool and RESPOND in self.situation.tools and not self.can_finish:
                step.tool, step.arguments, step.text = RESPOND, {"message": step.text}, ""
            if graph:
                tracker = Tracker.of(graph, situation)
                step.node, step.missed = tracker.node, tracker.missed
                tracker.annotate(step)
            episode.steps.append(step)
            episode.facts.update(step.facts)
        return situation

    async def _advise(self, situation: Situation) -> Advice:
        advice = await advice_from(self.adviser, situation)
        text = f"{self.adviser.briefing}\n\n{advice.text}".strip()
        return advice._replace(text=text if self.can_finish else text.replace(f"call {FINISH}.", _ANSWER))


def _listed(messages: Messages) -> list[Any]:
    if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
        raise InputError(f"The guide cannot read the chat: the messages must be a list, not {type(messages).__name__}.")
    return list(messages)


def _places(messages: list[Any], facts: Facts | None) -> dict[int, str]:
    """After how many messages advice goes, each with a digest of all that this advice depends on."""
    digests = [digest(repr(facts))]
    for message in messages:
        digests.append(digest([digests[-1], repr(message)]))
    return {count: digests[count] for count in (*advised_before(messages), len(messages))}
