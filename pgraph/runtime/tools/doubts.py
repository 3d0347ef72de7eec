"""A write that was begun and gave no sure result. The tool's `verify` says whether it happened, or else a person."""

from dataclasses import replace

from pgraph.core.episode import Step
from pgraph.core.text import clip
from pgraph.errors import Stopped
from pgraph.runtime.tools.call import ToolCall
from pgraph.runtime.tools.outcome import Outcome, success
from pgraph.store.questions import Question, Questions

VERIFY = "verify"
"""Stands for who answered, where no person had to."""


class Waiting(Stopped):
    """Nothing more happens until a person answers."""

    def __init__(self, question: Question, step: Step) -> None:
        super().__init__(question.describe())
        self.question, self.step = question, step


async def settle(
    questions: Questions, call: ToolCall, begun: int, outcome: Outcome | None = None, can_verify: bool = True
) -> Outcome | None:
    """The write's outcome, or None if it did not happen and is to be made again. Raises Waiting.

    `outcome` is what the try gave, unless an earlier process made it.
    """
    seen = call.with_types(outcome or Outcome())
    key = f"{call.key}:doubt:{begun}"
    question = questions.ask(key, "doubt", call.name, call.step.arguments, _reason(seen), seen.stored())
    if outcome is None and not call.undoing:
        call.restore(seen := Outcome.from_stored(question.outcome))
    # After a timeout or a lost connection, the write may yet land. After any other error, it would fail again.
    has_ended = bool(seen.kind) and not seen.outage

    if question.answer is None and can_verify:
        is_there = await call.verify_without_result()
        if is_there is (not call.undoing):
            result = None if seen.output is not None else call.found
            question = questions.answer(question, True, VERIFY, result=result)
        elif is_there is False and has_ended:
            question = questions.answer(question, False, VERIFY)

    if question.answer is None:
        raise Waiting(question, call.step)
    if not question.answer:
        return replace(seen, without_effect=True) if has_ended else None
    if seen.took_effect and question.result == seen.output:
        return seen
    if not call.undoing:
        call.restore(success(question.result))
    return replace(success(question.result), settled=True)


def _reason(outcome: Outcome) -> str:
    if outcome.took_effect:
        return "could not be verified"
    if outcome.kind:
        return "timed out" if outcome.kind == "timeout" else f"failed ({clip(outcome.message, 300)})"
    return "was begun before a crash"
