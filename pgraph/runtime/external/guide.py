"""Advice for an agent that is not ours, given its chat messages so far."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from pgraph.agents.advice import Advice, Adviser, advice_from
from pgraph.agents.tracker import Tracker
from pgraph.core.chat.transcript import Messages, Transcript
from pgraph.core.episode import Episode, Situation, Step
from pgraph.core.text import digest
from pgraph.core.tools.foreign import finishing
from pgraph.core.tools.tool import FINISH, RESPOND, ToolSpec
from pgraph.errors import InputError
from pgraph.graph.expressions import Facts
from pgraph.graph.schema import Graph
from pgraph.runtime.external.chat import advised_before, aside, with_asides, with_results_disarmed
from pgraph.runtime.external.memory import Memory
from pgraph.secrecy import hide

_ANSWER = "give your final answer."
_ONLY_IN_A_RUN = "Only the guide of an episode has an address. Outside `evolve` and `bench`, start `pgraph proxy`."


@dataclass
class Guide:
    """Works out where the agent stands from the messages alone, so it serves many conversations and threads."""

    adviser: Adviser
    situation: Situation
    """As it is before any message."""
    loop: asyncio.AbstractEventLoop
    """Where the guide model is called, whichever thread or loop asks."""
    answer_tool: str | None = None
    """The agent's name for `finish`. With none, it ends by giving its answer."""
    _given: Memory[str] = field(default_factory=Memory, kw_only=True, repr=False)
    """The advice that `with_advice` gave. A guide model would not word it the same way twice."""

    @property
    def base_url(self) -> str:
        """In a run, the address of the episode's proxy, for an OpenAI or Anthropic client."""
        raise InputError(_ONLY_IN_A_RUN)

    @property
    def api_key(self) -> str:
        """The key to that address, until the episode ends."""
        raise InputError(_ONLY_IN_A_RUN)

    def advise(self, messages: Messages, facts: Facts | None = None) -> str:
        """What to do next, or "" if the graph has nothing to say. `facts` are known beside what tools returned."""
        with suppress(RuntimeError):
            if asyncio.get_running_loop() is self.loop:
                raise InputError("An async agent must await `guide.advise_async` or `guide.with_advice_async`.")
        return self._submit(self._after_chat(messages, facts)).result().text

    async def advise_async(self, messages: Messages, facts: Facts | None = None) -> str:
        return (await asyncio.wrap_future(self._submit(self._after_chat(messages, facts)))).text

    def with_advice(self, messages: Messages, facts: Facts | None = None) -> list[Any]:
        """A copy of the messages, with the advice last. Send it to the model, and keep your own history."""
        chat, advice = _listed(messages), {}
        for count, key in _places(chat, facts).items():
            text = self._given.get(key)
            advice[count] = self._given.put(key, self.advise(chat[:count], facts) if text is None else text)
        return self._advised(chat, advice)

    async def with_advice_async(self, messages: Messages, facts: Facts | None = None) -> list[Any]:
        chat, advice = _listed(messages), {}
        for count, key in _places(chat, facts).items():
            if (text := self._given.get(key)) is None:
                text = await self.advise_async(chat[:count], facts)
            advice[count] = self._given.put(key, text)
        return self._advised(chat, advice)

    def record_usage(
        self, *, input_tokens: int = 0, output_tokens: int = 0, usd: float | None = None, calls: int = 1
    ) -> None:
        """Count a model call that did not pass `base_url` against a run's budget. Outside a run it does nothing."""

    def check(self, messages: Messages, tool: str, arguments: Facts, facts: Facts | None = None) -> str:
        """Why the graph's preconditions refuse a call, or "". If they do, give that to your agent as the result."""
        situation, step = self._after_chat(messages, facts, before_calls=True), self.read(Step(tool, dict(arguments)))
        self.adviser.vet(situation, step)
        return hide(step.observation)

    @property
    def graph(self) -> Graph | None:
        return getattr(self.adviser, "graph", None)

    def offering(self, tools: Mapping[str, ToolSpec]) -> "Guide":
        """For an agent that has these tools at present."""
        known = self.situation.tools
        answer_tool = FINISH if FINISH in tools else finishing({n: t for n, t in tools.items() if n not in known})
        specs = {name: known[name] for name in (FINISH, RESPOND) if name in known}
        for name, spec in tools.items():
            only_reads = name in known and known[name].only_reads
            specs[FINISH if name == answer_tool else name] = replace(spec, only_reads=True) if only_reads else spec
        return Guide(self.adviser, replace(self.situation, tools=specs), self.loop, answer_tool, _given=self._given)

    def read(self, step: Step) -> Step:
        """A step of the agent's, under the graph's names for its tools."""
        if step.tool and step.tool == self.answer_tool:
            step.tool = FINISH
        elif step.text and not step.tool and RESPOND in self.situation.tools and not self.answer_tool:
            step.tool, step.arguments, step.text = RESPOND, {"message": step.text}, ""
        return step

    def after(self, text: str, steps: Sequence[Step], facts: Facts | None = None) -> Situation:
        """Where a conversation stands that began with this text."""
        start = self.situation.episode
        given = {**start.given, **(facts or {})}
        return self.follow(Episode(start.task_id, text or start.input, given, dict(given)), steps)

    def follow(self, episode: Episode, steps: Sequence[Step]) -> Situation:
        """Adds the steps to the episode, each with the node where it was decided and what the graph computed."""
        situation, ledger = replace(self.situation, episode=episode, cache={}), episode.recount()
        for step in map(self.read, steps):
            if self.graph:
                tracker = Tracker.of(self.graph, situation)
                step.node, step.missed = tracker.node, tracker.missed
                tracker.annotate(step)
            episode.steps.append(step)
            step.record_in(ledger)
        return situation

    def worded(self, advice: str) -> str:
        """As this agent's model is told it."""
        return hide(advice).replace(f"call {FINISH}.", f"call {self.answer_tool}." if self.answer_tool else _ANSWER)

    def _submit(self, situation: Situation) -> "Future[Advice]":
        return asyncio.run_coroutine_threadsafe(self._advise(situation), self.loop)

    async def _advise(self, situation: Situation) -> Advice:
        advice = await advice_from(self.adviser, situation)
        return advice._replace(text=self.worded(f"{self.adviser.briefing}\n\n{advice.text}".strip()))

    def _after_chat(self, messages: Messages, facts: Facts | None, before_calls: bool = False) -> Situation:
        try:
            transcript = Transcript(messages)
        except ValueError as error:
            raise InputError(f"The guide cannot read the chat: {error}.") from None
        steps = transcript.steps
        # Calls that have no result yet, such as one that is being checked, have not moved the agent.
        while before_calls and steps and steps[-1].tool and not (steps[-1].observation or steps[-1].error):
            steps.pop()
        return self.after(transcript.input, steps, facts)

    def _advised(self, chat: list[Any], advice: Mapping[int, str]) -> list[Any]:
        for text in filter(None, advice.values()):
            self._given.put(aside(text), text)
        return with_asides([with_results_disarmed(message, self._given.get) for message in chat], advice)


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
