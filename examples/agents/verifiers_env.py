"""The desk as an environment of verifiers 0.1. Nothing in it knows of pgraph."""

import desk
import verifiers as vf

from datasets import Dataset


def remedy(completion, answer):
    called = [call["function"]["name"] for message in completion for call in message.get("tool_calls") or ()]
    return desk.grade(called, answer)


def load_environment():
    rows = [{"question": ticket["input"], "answer": ticket["answer"]} for ticket in desk.TICKETS]
    return vf.ToolEnv(dataset=Dataset.from_list(rows), tools=desk.tools([]), rubric=vf.Rubric([remedy]), max_turns=8)
