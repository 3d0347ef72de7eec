"""One conversation from both sides. The agent never sees advice or refused calls, and the model sees them all."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

from pgraph.agents.forms import NativeForm, calls_of
from pgraph.agents.history import turns
from pgraph.core.chat.frameworks import LOST_CALL
from pgraph.core.chat.messages import text_of, value_of
from pgraph.core.chat.transcript import Transcript
from pgraph.core.episode import Situation, Step
from pgraph.core.model import Message, Request
from pgraph.core.profile import Profile
from pgraph.core.text import digest
from pgraph.core.tools.tool import FINISH, RESPOND
from pgraph.runtime.external.chat import disarmed, with_asides
from pgraph.runtime.external.guide import Guide
from pgraph.runtime.external.memory import Memory
from pgraph.runtime.external.proxy.chat_request import ChatRequest
from pgraph.runtime.external.proxy.errors import BadRequest
from pgraph.runtime.external.proxy.writes import Writes, is_write

_NOT_RUN = "Not run: the conversation went on before this call's turn came."
_SHOWN = ("content", "refusal", "annotations", "reasoning_content")
"""Signed reasoning stays here, since it holds only after the messages that the model saw."""


class Exchange(NamedTuple):
    """A reply that the agent got, and what the agent added to it."""

    reply: Message
    results: list[Message]
    others: list[Message]


class Conversation:
    """`memory` has the steps behind each reply. Where it has lost them, the agent's messages are taken as they are."""

    def __init__(self, request: ChatRequest, guide: Guide, memory: Memory[list[Step]], writes: Writes) -> None:
        self.request, self._memory, self._writes = request, memory, writes
        self._opening, exchanges = _split(request.messages)
        self._results: dict[int, Any] = {}
        self._others: dict[int, list[Message]] = {}
        """Both by the id of their step."""
        self.guide = guide.offering(request.tools)
        self.reply_id = ""
        """Of the latest reply. It stands for all that led to it."""
        self.position = digest([_gist(message) for message in self._opening])
        """Stands for all the agent's messages."""
        self.is_whole = not any(message["role"] == "tool" for message in self._opening)
        """Whether each of its calls was given here, after these very messages."""
        self.may_write = True
        """Whether an automatic step may be a write."""
        steps: list[Step] = []
        for exchange in exchanges:
            self._hear(exchange, steps)
        user_spoke = bool(exchanges and exchanges[-1].others) and steps[-1].tool != RESPOND
        self.takes_automatic = not (user_spoke or any(LOST_CALL in step.text for step in steps))
        """Not after what no graph has foreseen, nor after a call that is unknown and may have been this one."""
        self.situation: Situation = self.guide.after(_input_of(self._opening), steps)
        self.heard = len(steps)
        """The steps before this request."""

    @property
    def steps(self) -> list[Step]:
        return self.situation.episode.steps

    def for_model(self, advice: str, profile: Profile) -> Request:
        messages, asides = [each if each["role"] == "system" else disarmed(each) for each in self._opening], {}
        for turn in turns(self.steps):
            asides[len(messages)] = turn[0].advice if profile.append_only else ""
            if calls_of(turn[0]) or turn[0].error == "reply":
                results = [self._results.get(id(step), step.observation) for step in turn]
                reply, *rest = NativeForm().messages(turn[0], results)
            else:
                reply, rest = turn[0].message or {}, []
            rest += [message for step in turn for message in self._others.get(id(step), ())]
            messages += [reply, *map(disarmed, rest)]
        asides[len(messages)] = advice
        joined = ("user", "tool") if profile.advice_in_result else ("user",)
        first, params = len(self._opening), self.request.params
        asides[first] = f"{self.guide.adviser.briefing}\n\n{asides[first]}".strip()
        asides = {count: self.guide.worded(text) for count, text in asides.items()}
        return Request(with_asides(messages, asides, joined), list(self.request.tools.values()), params=params)

    def written(self, step: Step) -> Step:
        """A step of the graph's as the agent takes it, which is plain text if it lacks the tool for that."""
        if step.tool == FINISH:
            tool = self.guide.answer_tool
            return replace(step, tool=tool, text=step.text if tool else step.answer)
        if step.tool == RESPOND and RESPOND not in self.request.tools:
            return replace(step, tool=None, text=str(step.arguments.get("message", "")))
        return step

    def may_repeat(self, step: Step) -> bool:
        """Whether an automatic step might be a write that was made in messages which are no longer there."""
        if not is_write(step, self.situation):
            return False
        return not self.may_write or self._writes.has(step, self.steps, self.situation.episode.input)

    def hand_over(self) -> Message:
        """The reply for the agent: the last step's, with no call but its own. Remembers the steps behind it."""
        *_, turn = turns(self.steps)
        message = {key: value for key, value in (turn[-1].message or {}).items() if key in _SHOWN}
        message = {"role": "assistant", "content": None, **message}
        for call in calls_of(turn[0])[len(turn) - 1 : len(turn)]:
            message["tool_calls"] = [{"id": call["id"], "type": "function", "function": call["function"]}]
        step, graph = turn[-1], self.guide.graph
        if graph and is_write(step, self.situation) and any(node.auto for node in graph.nodes_for(str(step.tool))):
            self._writes.add(step, self.steps[:-1], self.situation.episode.input)
        self.reply_id = self._id_of(message)
        self._memory.put(self.reply_id, [copy(step) for step in self.steps[self.heard :]])
        return message

    def _hear(self, exchange: Exchange, steps: list[Step]) -> None:
        self.reply_id = self._id_of(exchange.reply)
        self.position = digest([self.reply_id, [_gist(each) for each in (*exchange.results, *exchange.others)]])
        heard, behind = _steps_in(exchange), self._memory.get(self.reply_id)
        self.is_whole &= bool(behind) or not exchange.reply.get("tool_calls")
        if behind and (behind[0].message or _waiting(steps)):
            *unseen, decided = behind
            steps += map(copy, unseen)
            heard[0].message, heard[0].advice, heard[0].auto = decided.message, decided.advice, decided.auto
        else:
            steps += passed_over(steps)
        steps += map(self.guide.read, heard)
        contents = {result.get("tool_call_id"): result.get("content") for result in exchange.results}
        for step, call in zip(heard, exchange.reply.get("tool_calls") or (), strict=False):
            self._results[id(step)] = contents[call["id"]] or ""
        if exchange.others:
            self._others[id(heard[-1])] = exchange.others
            steps += passed_over(steps)

    def _id_of(self, reply: Message) -> str:
        calls = reply.get("tool_calls") or ()
        said = [(call["id"], call["function"]["name"], value_of(call["function"]["arguments"])) for call in calls]
        return digest([self.position, said or _gist(reply)])


def _split(messages: Sequence[Message]) -> tuple[list[Message], list[Exchange]]:
    opening: list[Message] = []
    exchanges: list[Exchange] = []
    for message in messages:
        if message["role"] != "assistant":
            last = exchanges[-1] if exchanges else Exchange({}, opening, opening)
            (last.results if message["role"] == "tool" else last.others).append(message)
        elif exchanges and not (exchanges[-1].results or exchanges[-1].others):
            exchanges.append(Exchange(_joined(exchanges.pop().reply, message), [], []))
        else:
            exchanges.append(Exchange(message, [], []))
    return opening, exchanges


def _joined(first: Message, second: Message) -> Message:
    """Some clients keep a reply's text and its calls as messages of their own."""
    text = "\n".join(filter(None, [text_of(first.get("content")), text_of(second.get("content"))]))
    calls = [*(first.get("tool_calls") or ()), *(second.get("tool_calls") or ())]
    return {**first, **second, "content": text or None, **({"tool_calls": calls} if calls else {})}


def _input_of(opening: Sequence[Message]) -> str:
    try:
        return Transcript([message for message in opening if message["role"] != "tool"]).input
    except ValueError as error:
        raise BadRequest(f"The messages cannot be read: {error}.") from None


def _steps_in(exchange: Exchange) -> list[Step]:
    answered = {result.get("tool_call_id") for result in exchange.results}
    if lacking := [call["id"] for call in exchange.reply.get("tool_calls") or () if call["id"] not in answered]:
        raise BadRequest(f"The call {lacking[0][:60]!r} is not followed by its result.")
    try:
        steps = Transcript([exchange.reply, *exchange.results, *exchange.others], whole=True).steps or [Step()]
    except ValueError as error:
        raise BadRequest(f"The messages cannot be read: after a reply, {error}.") from None
    steps[0].message = exchange.reply
    return steps


def _waiting(steps: Sequence[Step]) -> list[dict[str, Any]]:
    """The calls of the model's latest reply that the agent has not been given yet."""
    start = next((index for index in reversed(range(len(steps))) if steps[index].message), None)
    return [] if start is None else calls_of(steps[start])[len(steps) - start :]


def passed_over(steps: Sequence[Step]) -> list[Step]:
    return [Step(call["function"]["name"], error="reply", observation=_NOT_RUN) for call in _waiting(steps)]


def _gist(message: Message) -> tuple[str, str]:
    """Clients move cache marks about, and write one text as a string or as parts."""
    return message["role"], text_of(message.get("content")).strip()
