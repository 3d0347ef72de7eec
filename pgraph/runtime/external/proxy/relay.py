"""Answering one request of an agent. pgraph's solver decides, and asks the model in the agent's own words."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pgraph.agents.forms import NativeForm
from pgraph.agents.solver import Solver, with_finish_last
from pgraph.core.episode import Situation, Step
from pgraph.core.model import Ask, Ending, Message, Model, Reply, Request, Role, Usage
from pgraph.core.profile import Profile
from pgraph.errors import InputError
from pgraph.runtime.external.proxy.conversation import Conversation, passed_over
from pgraph.runtime.external.proxy.errors import BadRequest

MOST_REFUSALS = 5
"""Replies of the model for one request. After that, the agent is given the last refusal as text."""
_IF_MADE = "If the conversation says that {} has been called for this already, do not call it again."


class Completion(NamedTuple):
    id: str
    message: Message
    ending: Ending
    usage: Usage
    """Of all the calls behind it."""


class ModelFault(BadRequest):
    """A model could not answer this one request."""


def require_native_calls(model: Model) -> None:
    if model.tool_format != "native":
        raise InputError(f"The proxy needs a model that calls tools natively, and {model.name!r} does not.")


async def relay(conversation: Conversation, ask: Ask, profile: Profile) -> Completion:
    replies: list[Reply] = []

    async def counted(role: Role, request: Request) -> Reply:
        reply = await ask(role, request)
        if role == "solver":
            replies.append(reply)
        return reply

    situation = replace(conversation.situation, ask=counted)
    solver = _AgentsSolver(conversation.guide.adviser, profile, conversation=conversation)
    while (step := await solver.decide(situation)).error:
        conversation.steps.append(step)
        if len(replies) >= MOST_REFUSALS:
            conversation.steps.extend(passed_over(conversation.steps))
            step = _said(step.observation.removeprefix("Error: "))
            break
    if step.ends == "failed":
        raise ModelFault(step.text)
    conversation.steps.append(step)
    message, usage = conversation.hand_over(), sum(map(Usage.of, replies), Usage())
    return Completion(conversation.reply_id, message, replies[-1].ending if replies else "complete", usage)


@dataclass(frozen=True)
class _AgentsSolver(Solver):
    conversation: Conversation = field(kw_only=True)

    def _queued(self, situation: Situation, turn: Sequence[Step]) -> Step | None:
        step = super()._queued(situation, turn)
        return step and self._offered(step)

    def _automatic(self, situation: Situation) -> Step | None:
        conversation, steps = self.conversation, situation.episode.steps
        if not conversation.takes_automatic or _ran_out(steps, situation.max_steps):
            return None
        if not (step := super()._automatic(situation)) or conversation.may_repeat(step):
            return None
        written = conversation.written(step)
        if not conversation.request.allows(written.tool):
            return None
        step.message = NativeForm().message_for(written, len(steps)) if written.tool else _said(written.text).message
        return step

    async def _reply_to(self, situation: Situation, advice: str) -> Step:
        conversation = self.conversation
        if (due := self.adviser.automatic(situation)) and conversation.may_repeat(due):
            advice = f"{advice}\n{_IF_MADE.format(due.tool)}".strip()
        reply = await situation.ask("solver", conversation.for_model(advice, self.profile))
        if not reply.message:
            raise ModelFault(f"The model met {reply.fault.rstrip('.') or 'an empty reply'}.")
        if reply.ending == "complete" and reply.message.get("tool_calls"):
            step = NativeForm().read(reply, len(situation.episode.steps))
            return self._offered(with_finish_last(step, conversation.guide.answer_tool))
        # What is left of a call that was cut off may be valid, so only the text goes on.
        message = {key: value for key, value in reply.message.items() if key != "tool_calls"}
        return conversation.guide.read(Step(text=reply.text, message=message))

    def _offered(self, step: Step) -> Step:
        """No precondition is judged for a tool that the request lacks, and the agent might run it all the same."""
        if not step.error and step.tool not in self.conversation.request.tools:
            step.error, step.observation = "reply", f"Error: There is no tool {step.tool!r}."
            return step
        return self.conversation.guide.read(step)


def _said(text: str) -> Step:
    return Step(text=text, message={"role": "assistant", "content": text})


def _ran_out(steps: list[Step], most: int | None) -> bool:
    """An agent may have no limit on its steps, and a graph that loops costs it nothing."""
    return most is not None and len(steps) >= most and all(step.auto for step in steps[-most:])
