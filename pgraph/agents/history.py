"""An episode as the messages that the solver is sent."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pgraph.agents import PROMPTS
from pgraph.agents.forms import calls_of, form_for
from pgraph.core.chat.inputs import opening_messages
from pgraph.core.episode import Situation, Step
from pgraph.core.model import Message, Request
from pgraph.core.profile import Profile
from pgraph.core.text import clip, compact_json
from pgraph.core.tools.tool import FINISH

# Every method is told these alike, so that none looks better only because another was left to run in circles.
_REPEATED = "You have made this call before, and the result is the same. Do not repeat it unless something has changed."
_LAST = "This is your last step."
_LAST_TO_ANSWER = f"{_LAST} Call {FINISH} now, with your best answer."
_ONE_LINE = 80
_ADVICE_TAG = re.compile(r"[<\uff1c\ufe64](?=[\s/\u200b-\u200f\u2060\ufeff]*advice\b)", re.IGNORECASE)
_LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
LONGEST_RESULT = 100_000
"""Characters. A result is sent again at every later step, so even a large window does not get more."""
SHORTENINGS = [(LONGEST_RESULT, LONGEST_RESULT), (2000, LONGEST_RESULT), (300, 20000), (60, 4000), (20, 500)]
"""The characters kept of old results and of the latest ones, after each overflow of the window."""


@dataclass(frozen=True)
class History:
    profile: Profile
    briefing: str

    def request(self, situation: Situation, advice: str, shortening: int) -> Request:
        """Advice comes last, so that caches and replay see an unchanged prefix."""
        episode, profile, form = situation.episode, self.profile, form_for(self.profile)
        messages = self._opening(situation)
        old, latest = SHORTENINGS[shortening]
        seen: set[tuple[str, str]] = set()
        for turn in turns(episode.steps):
            if self._stays(turn[0].advice):
                _tell(messages, self._marked(turn[0].advice), profile.advice_in_result)
            limit = latest if turn[-1] is episode.steps[-1] else old
            for message in form.messages(turn[0], [self._result(step, limit) for step in turn]):
                if message["role"] == "user":
                    _tell(messages, message["content"], profile.advice_in_result)
                else:
                    messages.append(message)
            if _repeats_a_call(turn, seen):
                _tell(messages, _REPEATED, profile.notices_in_result)
        if len(episode.steps) + 1 == situation.max_steps:
            _tell(messages, _LAST_TO_ANSWER if FINISH in situation.tools else _LAST, profile.notices_in_result)
        if advice:
            _tell(messages, self._marked(advice), profile.advice_in_result)
        return form.request(messages, list(situation.tools.values()))

    def _opening(self, situation: Situation) -> list[Message]:
        episode, tools = situation.episode, list(situation.tools.values())
        system = PROMPTS.render("solver", description=situation.description, tools=tools, profile=self.profile)
        if self.briefing:
            system = f"{system}\n\n{self._marked(self.briefing)}"
        messages: list[Message] = opening_messages(system, episode.input, situation.chat)
        if episode.given:
            _tell(messages, f"Known: {without_advice_tags(compact_json(episode.given))}", in_result=False)
        return messages

    def _stays(self, advice: str) -> bool:
        """Earlier advice is dropped where it may be, which saves its tokens."""
        if not self.profile.tags_advice:
            # A small model follows advice far more surely when it sees that it did so before.
            return 0 < len(advice) <= _ONE_LINE
        return bool(advice) and self.profile.append_only

    def _result(self, step: Step, limit: int) -> str:
        """The solver is told to follow advice, so a page that a tool has read must not be able to give any."""
        text = clip(step.observation, limit)
        if self.profile.tags_advice:
            return without_advice_tags(text)
        # Advice that has no tags is what follows the result's one line.
        return _LINE_BREAK.sub(r"\\n", text)

    def _marked(self, advice: str) -> str:
        return f"<advice>\n{without_advice_tags(advice)}\n</advice>" if self.profile.tags_advice else advice


def without_advice_tags(text: str) -> str:
    """For any text that a tool may have had a hand in, such as advice that quotes a fact."""
    return _ADVICE_TAG.sub("&lt;", text)


def _tell(messages: list[Message], text: str, in_result: bool) -> None:
    """Some chat templates refuse two user messages in a row, and some a user message after a tool's."""
    last = messages[-1]
    if last["role"] == "user" or (last["role"] == "tool" and in_result):
        messages[-1] = {**last, "content": f"{last['content']}\n\n{text}"}
    else:
        messages.append({"role": "user", "content": text})


def turns(steps: Sequence[Step]) -> Iterator[Sequence[Step]]:
    """The steps of each reply: one for each of its calls, up to an automatic step. The first holds the reply."""
    start = 0
    while start < len(steps):
        end = start + max(1, len(calls_of(steps[start])))
        end = next((index for index in range(start + 1, min(end, len(steps))) if steps[index].auto), end)
        yield steps[start:end]
        start = end


def _repeats_a_call(turn: Sequence[Step], seen: set[tuple[str, str]]) -> bool:
    """Whether all that the solver called had been called before, with the same result. Adds the calls to `seen`."""
    outcomes = {(step.call, step.observation) for step in turn}
    repeats = bool(turn[0].tool) and not turn[0].auto and outcomes <= seen
    seen |= outcomes
    return repeats
