"""A write that was begun and gave no sure result. The tool's `verify` says whether it happened, or else a person."""

from pgraph.core.episode import Step
from pgraph.core.privacy import redact_data
from pgraph.core.text import clip
from pgraph.errors import Stopped
from pgraph.runtime.tools.attempt import ToolCall
from pgraph.runtime.tools.outcome import Outcome, kind_of, success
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
    seen: Outcome = redact_data(call.with_types(outcome or {}))
    question = questions.ask(f"{call.key}:doubt:{begun}", "doubt", call.name, call.step.arguments, _reason(seen), seen)
    if outcome is None and not call.undoing:
        call.restore(seen := question.outcome)
    # After a timeout or a lost connection, the write may yet land. After any other error, it would fail again.
    has_ended = "failure" in seen and not seen.get("outage")

    if question.answer is None and can_verify:
        is_there = await call.verify_without_result()
        if is_there is (not call.undoing):
            result = None if seen.get("output") is not None else redact_data(call.found)
            question = questions.answer(question, True, VERIFY, result=result)
        elif is_there is False and has_ended:
            question = questions.answer(question, False, VERIFY)

    if question.answer is None:
        raise Waiting(question, call.step)
    if not question.answer:
        return seen | {"without_effect": True} if has_ended else None
    if "output" in seen and question.result == seen["output"]:
        return seen
    if not call.undoing:
        call.restore(success(question.result))
    return success(question.result) | {"settled": True}


def _reason(outcome: Outcome) -> str:
    if "output" in outcome:
        return "could not be verified"
    if kind := kind_of(outcome):
        return "timed out" if kind == "timeout" else f"failed ({clip(outcome['failure']['message'], 300)})"
    return "was begun before a crash"
