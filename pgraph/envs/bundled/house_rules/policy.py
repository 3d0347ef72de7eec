"""Claims, and an ordered list of rules for them that a seed draws."""

import random
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, NamedTuple

Case = dict[str, Any]

CATEGORIES = {
    "reason": ("damaged", "late", "unwanted", "wrong_item"),
    "product": ("books", "clothing", "electronics", "furniture", "toys"),
    "channel": ("app", "phone", "shop", "web"),
    "tier": ("basic", "silver", "gold"),
    "region": ("north", "south", "east", "west"),
}
NUMBERS = {"amount": (1000, 50), "days": (60, 5), "items": (8, 1), "weight": (40, 5), "past_claims": (10, 1)}
"""Each runs from 1 to the first figure. A rule's limit is a multiple of the second."""
LISTS = {
    "tags": ("bulky", "fragile", "gift", "imported", "opened", "sale"),
    "flags": ("business", "newsletter", "overdue", "student"),
}
REMEDIES = ("reject", "escalate", "inspect", "replace", "give_credit")
REFUND = "refund"
CUE = "reason"
"""At least two rules read it, so that it matters where only the customer's words give it."""

_COMMON, _RARE = (0.04, 0.14), (0.007, 0.013)
"""The least and the most of all claims that a rule decides."""
_RULES, _RARE_RULES, _SAMPLE = 9, 2, 3000


def draw_case(draw: random.Random) -> Case:
    return {
        **{field: draw.choice(values) for field, values in CATEGORIES.items()},
        **{field: draw.randint(1, most) for field, (most, _) in NUMBERS.items()},
        **{field: [value for value in values if draw.random() < 0.2] for field, values in LISTS.items()},
    }


class Condition(NamedTuple):
    field: str
    relation: Literal["is", "is over", "is at most", "include"]
    value: Any

    @classmethod
    def drawn(cls, field: str, draw: random.Random) -> "Condition":
        if field in CATEGORIES:
            return cls(field, "is", draw.choice(CATEGORIES[field]))
        if field in LISTS:
            return cls(field, "include", draw.choice(LISTS[field]))
        most, unit = NUMBERS[field]
        return cls(field, "is over" if draw.random() < 0.5 else "is at most", draw.randrange(unit, most, unit))

    def holds(self, case: Case) -> bool:
        found = case[self.field]
        if self.relation == "is":
            return bool(found == self.value)
        if self.relation == "include":
            return self.value in found
        return bool(found > self.value) == (self.relation == "is over")


class HouseRule(NamedTuple):
    conditions: tuple[Condition, ...]
    remedy: str

    def applies(self, case: Case) -> bool:
        return all(condition.holds(case) for condition in self.conditions)

    def __str__(self) -> str:
        return f"If {' and '.join(' '.join(map(str, each)) for each in self.conditions)}: {self.remedy}."


@dataclass(frozen=True)
class Fee:
    field: str
    bases: dict[str, int]
    per_item: int
    cap: int

    def of(self, case: Case) -> int:
        return min(self.cap, self.bases[case[self.field]] + self.per_item * int(case["items"]))

    def __str__(self) -> str:
        bases = ", ".join(f"{value} {base}" for value, base in self.bases.items())
        return (
            f"The fee is {self.per_item} for each item plus a base by {self.field} ({bases}), and at most {self.cap}."
        )


@dataclass(frozen=True)
class HousePolicy:
    rules: tuple[HouseRule, ...]
    shares: tuple[float, ...]
    """About how much of all claims each rule decides."""
    fee: Fee

    def decision(self, case: Case) -> str:
        """The right call, as it is written."""
        remedy = next((rule.remedy for rule in self.rules if rule.applies(case)), None)
        return written(remedy) if remedy else written(REFUND, self.fee.of(case))

    def __str__(self) -> str:
        shares = zip(self.rules, self.shares, strict=True)
        lines = [f"{number}. {rule} ({share:.0%} of claims)" for number, (rule, share) in enumerate(shares, 1)]
        return "\n".join(["The first rule that applies decides.", *lines, f"Otherwise: refund. {self.fee}"])


def written(tool: str, fee: float | None = None) -> str:
    return f"{tool}()" if fee is None else f"{tool}(fee={fee:.15g})"


@cache
def draw_policy(seed: int) -> HousePolicy:
    draw = random.Random(f"house-rules:policy:{seed}")
    sample, left = [draw_case(draw) for _ in range(_SAMPLE)], set(range(_SAMPLE))

    @cache
    def meeting(condition: Condition) -> set[int]:
        return {index for index, case in enumerate(sample) if condition.holds(case)}

    places = draw.sample(range(_RULES), _RULES)
    rare, cued = places[:_RARE_RULES], places[_RARE_RULES:][:2]
    remedies = draw.sample(REMEDIES * 2, _RULES)
    rules, shares = [], []
    for place, remedy in enumerate(remedies):
        least, most = _RARE if place in rare else _COMMON
        while True:
            rule = HouseRule(_conditions(draw, place in cued), remedy)
            decided = left.intersection(*map(meeting, rule.conditions))
            if least <= len(decided) / _SAMPLE <= most and len(decided) <= len(left) / 5:
                break
        left -= decided
        rules.append(rule)
        shares.append(len(decided) / _SAMPLE)
    return HousePolicy(tuple(rules), tuple(shares), _fee(draw))


def _conditions(draw: random.Random, is_cued: bool) -> tuple[Condition, ...]:
    fields = draw.sample([*CATEGORIES, *NUMBERS, *LISTS], draw.choice((1, 2, 2)))
    if is_cued and CUE not in fields:
        fields[0] = CUE
    return tuple(Condition.drawn(field, draw) for field in fields)


def _fee(draw: random.Random) -> Fee:
    field = draw.choice([each for each in CATEGORIES if each != CUE])
    bases = dict(zip(CATEGORIES[field], draw.sample(range(13), len(CATEGORIES[field])), strict=True))
    per_item = draw.randint(1, 4)
    return Fee(field, bases, per_item, cap=max(bases.values()) + per_item * draw.randint(5, 7))
