"""An industry as data: its tools, the requests that it gets, and the policy for each."""

from functools import cache
from pathlib import Path
from typing import Any

from pgraph.documents.parser import read_document
from pgraph.documents.schema import Schema
from pgraph.graph.expressions import ALWAYS, Facts, expression
from pgraph.graph.schema import ExpressionText

ESCALATE = "escalate"


class LookUp(Schema):
    about: str
    facts: dict[str, list[Any] | dict[str, int]]


class Rule(Schema):
    when: ExpressionText = ALWAYS
    calls: list[str]


class RequestKind(Schema):
    about: str
    phrasings: list[str]
    rules: list[Rule]


class Industry(Schema):
    prefix: str
    look_ups: dict[str, LookUp]
    actions: dict[str, str]
    requests: dict[str, RequestKind]

    @property
    def first_look_up(self) -> str:
        return next(iter(self.look_ups))

    def required_calls(self, intent: str, record: Facts) -> list[str]:
        if intent not in self.requests:
            return [ESCALATE]
        rule = next(rule for rule in self.requests[intent].rules if expression(rule.when).holds(record))
        return [self.first_look_up, *rule.calls]

    def written_policy(self) -> str:
        """For measuring an agent that is handed the policy as text."""
        lines = [f"For each of these requests, call {self.first_look_up} first. Then follow the first line that fits."]
        for request in self.requests.values():
            lines.append(request.about)
            for rule in request.rules:
                *checks, action = rule.calls
                case = "Otherwise" if rule.when == ALWAYS else f"If {rule.when}"
                is_checked = checks and rule.when != ALWAYS
                lines.append(
                    f"- Call {checks[0]}. {case}, call {action}." if is_checked else f"- {case}, call {action}."
                )
        return "\n".join([*lines, f"For any other request, only call {ESCALATE}. Last of all, call finish."])


@cache
def industries() -> dict[str, Industry]:
    data = read_document(Path(__file__).with_name("industries.yaml")).data
    return {name: Industry.model_validate(fields) for name, fields in data.items()}
