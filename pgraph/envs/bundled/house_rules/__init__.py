"""A claims desk whose nine rules and fee are drawn from the seed, so that no model can know them.

Feedback names the right call. In `score-only` there is none. In `noisy`, 5% of the training and validation labels are
wrong, and the test's are true. In `free-text`, only the customer's own words give the reason for a claim.
"""

import random
from functools import partial
from pathlib import Path
from typing import TypeVar

from typing_extensions import TypedDict

from pgraph.core.environment import Environment
from pgraph.core.episode import Episode
from pgraph.core.model import Ask
from pgraph.core.task import Score, Splits, Task
from pgraph.core.tools.declaration import ToolError
from pgraph.core.tools.tool import Functions, tool
from pgraph.core.world import World
from pgraph.documents.parser import read_document
from pgraph.envs.bundled.house_rules.policy import CUE, REFUND, draw_case, draw_policy, written
from pgraph.envs.loader import Wanted

RecordT = TypeVar("RecordT")
VARIANTS = ("score-only", "noisy", "free-text")
DESCRIPTION = (
    "You work at a shop's claims desk. Look up the claim and its customer, then settle the claim with one call, "
    "as the house rules require. The first such call is final."
)
_SPLIT = (500, 200, 500)
_WRONG_LABELS = 0.05


class Claim(TypedDict):
    customer_id: str
    product: str
    channel: str
    amount: int
    days: int
    items: int
    weight: int
    tags: list[str]


class ClaimWithReason(Claim):
    reason: str


class Customer(TypedDict):
    tier: str
    region: str
    past_claims: int
    flags: list[str]


class ClaimsDesk(World):
    def __init__(self, task: Task, ask: Ask, gives_feedback: bool) -> None:
        super().__init__(task, ask)
        self._gives_feedback, self._decision = gives_feedback, ""

    def tools(self) -> Functions:
        remedies = (self.reject, self.escalate, self.inspect, self.replace, self.give_credit)
        return (self.get_claim, self.get_customer, self.refund, *remedies)

    @tool(effect="read")
    def get_claim(self, claim_id: str) -> ClaimWithReason:
        """Get the claim. `days` are those since the purchase."""
        return self._record(ClaimWithReason, "claim_id", claim_id)

    @tool(effect="read")
    def get_customer(self, customer_id: str) -> Customer:
        """Get the customer's record."""
        return self._record(Customer, "customer_id", customer_id)

    def refund(self, fee: float) -> None:
        """Pay the money back, less a handling fee in whole dollars."""
        self._settle(REFUND, fee)

    def reject(self) -> None:
        """Turn the claim down."""
        self._settle("reject")

    def escalate(self) -> None:
        """Pass the claim to a manager."""
        self._settle("escalate")

    def inspect(self) -> None:
        """Have the goods inspected."""
        self._settle("inspect")

    def replace(self) -> None:
        """Send new goods."""
        self._settle("replace")

    def give_credit(self) -> None:
        """Give credit for the shop."""
        self._settle("give_credit")

    def score(self, episode: Episode) -> Score:
        feedback = f"The right call is {self.task.answer}." if self._gives_feedback else ""
        return Score(float(self._decision == self.task.answer), feedback)

    def _record(self, shape: type[RecordT], key: str, given: str) -> RecordT:
        if given != self.task.data[key]:
            raise ToolError(f"There is no such {key} as {given!r}.")
        return shape(**{field: self.task.data[field] for field in shape.__annotations__})

    def _settle(self, remedy: str, fee: float | None = None) -> None:
        self._decision, self.over = self._decision or written(remedy, fee), True


class FreeTextDesk(ClaimsDesk):
    @tool(effect="read")
    def get_claim(self, claim_id: str) -> Claim:  # type: ignore[override]
        """Get the claim. `days` are those since the purchase. Its reason is only in the customer's message."""
        return self._record(Claim, "claim_id", claim_id)


def _claims(split: str, count: int, wanted: Wanted) -> list[Task]:
    """The variants of one seed have the same claims."""
    policy, draw = draw_policy(wanted.seed), random.Random(f"house-rules:{split}:{wanted.seed}")
    cases = [draw_case(draw) for _ in range(count)]
    labels = list(map(policy.decision, cases))
    if wanted.variant == "noisy" and split != "test":
        for index in draw.sample(range(count), round(count * _WRONG_LABELS)):
            while labels[index] == policy.decision(cases[index]):
                labels[index] = policy.decision(draw_case(draw))
    messages = read_document(Path(__file__).with_name("messages.yaml")).data if wanted.variant == "free-text" else {}
    tasks = []
    for index, (case, label) in enumerate(zip(cases, labels, strict=True)):
        number = 10_000 + 3 * index + Splits._fields.index(split)
        claim = f"C{number}"
        message = f' The customer writes: "{draw.choice(messages[case[CUE]][split])}"' if messages else ""
        data = {**case, "claim_id": claim, "customer_id": f"U{number}"}
        tasks.append(
            Task(id=claim, input=f"Settle claim {claim}.{message}", facts={"claim_id": claim}, answer=label, data=data)
        )
    return tasks


def rules(wanted: Wanted) -> str:
    return str(draw_policy(wanted.seed))


def environment(wanted: Wanted) -> Environment:
    name = f"house-rules-{wanted.variant}".rstrip("-")
    counts = zip(Splits._fields, wanted.generated(name, _SPLIT, most=100_000), strict=True)
    desk = FreeTextDesk if wanted.variant == "free-text" else ClaimsDesk
    return Environment(
        name=name,
        description=DESCRIPTION,
        tasks={split: _claims(split, count, wanted) for split, count in counts},
        world=partial(desk, gives_feedback=wanted.variant != "score-only"),
        simulated=True,
        distinctive=lambda task: [task.id, task.data["customer_id"]],
        thread_safe=False,
        max_steps=6,
        batch=100,
    )
