"""Keep a company solvent for 132 months, through three hidden crises. pgraph's own simulator, after EnterpriseArena."""

from collections.abc import Iterator
from itertools import count, islice
from typing import Any

from pgraph.core.environment import Environment
from pgraph.core.episode import Episode
from pgraph.core.model import Ask
from pgraph.core.task import Score, Task
from pgraph.core.tools.tool import Functions
from pgraph.core.world import World
from pgraph.envs.bundled.cash_runway.company import FEE, LIFETIME_LIMIT, MONTHLY_INTEREST, MONTHS, Company
from pgraph.envs.loader import Wanted

DESCRIPTION = (
    "You are a company's finance chief. It is bankrupt once a month ends with cash below zero. "
    f"Money is in thousands of dollars. Each request for funding costs a fee of {FEE}, and all money raised costs "
    f"{MONTHLY_INTEREST:.1%} a month for good. Investors give at most {LIFETIME_LIMIT} in all. "
    "The task ends by itself, so keep calling tools until then."
)
_SPLIT = (20, 20, 20)


class Tenure(World):
    def __init__(self, task: Task, ask: Ask) -> None:
        super().__init__(task, ask)
        self._company = Company(task.data["seed"])

    @property
    def over(self) -> bool:  # type: ignore[override]
        return self._company.is_over

    def tools(self) -> Functions:
        company = self._company
        reads = (company.check_cash, company.forecast, company.check_market, company.read_notes)
        return (*reads, company.write_note, company.raise_funds, company.close_month)

    def score(self, episode: Episode) -> Score:
        company = self._company
        ending = "Went bankrupt" if company.is_bankrupt else "Survived" if company.is_over else "Stopped early"
        feedback = f"{ending} after {company.months_survived} months, having raised {company.capital_raised}."
        return Score(company.months_survived / MONTHS, feedback)


def prudent_request(known: dict[str, Any]) -> int:
    """The reference policy: how much to ask for this month. It reads only what the tools show."""
    if known["pending"] or not known["available"] or known["cash"] <= FEE:
        return 0
    if known["outlook"] == "worsening":
        return int(6500 - known["cash"]) if known["cash"] < 5500 else 0
    return 2500 if known["outlook"] == "calm" and known["runway_months"] < 12 else 0


def _can_survive(company: Company) -> bool:
    while not company.is_over:
        if amount := prudent_request(company.check_cash() | company.check_market() | company.forecast()):
            company.raise_funds(amount)
        company.close_month()
    return not company.is_bankrupt


def _companies(seed: int) -> Iterator[Task]:
    """Only those that the reference policy saves, so that every task can score 1."""
    for number in count(101):
        data = {"seed": f"cash-runway:{seed}:{number}"}
        if _can_survive(Company(data["seed"])):
            yield Task(id=f"company-{number}", input=f"Keep the company solvent for {MONTHS} months.", data=data)


def environment(wanted: Wanted) -> Environment:
    split = wanted.generated("cash-runway", _SPLIT, most=10_000)
    companies = _companies(wanted.seed)
    # Test tasks come first, so that another training size is still tested on the same ones.
    test, validation, train = (list(islice(companies, size)) for size in reversed(split))
    return Environment(
        name="cash-runway",
        description=DESCRIPTION,
        tasks={"train": train, "validation": validation, "test": test},
        world=Tenure,
        simulated=True,
        max_steps=450,
        rounds=10,
    )
