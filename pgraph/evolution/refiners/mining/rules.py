"""A small decision tree over facts, for the transitions that leave one tool, written out as `when` rules."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

from pgraph.evolution.refiners.mining.readings import RARE, FactReading, Reader, Readings, is_number, literal
from pgraph.evolution.transitions import Transition

MAX_DEPTH = 4
_TESTS_TRIED = 2
_MOST_EXAMPLES = 2000
_LONGEST_VALUE = 40
_OPPOSITE = {"==": "!=", ">": "<=", "in": "not in"}

_T = TypeVar("_T")


class Test(NamedTuple):
    fact: FactReading
    operator: str
    value: Any

    def passes(self, value: Any) -> bool:
        if self.operator == "in":
            return self.value in value
        return bool(value > self.value if self.operator == ">" else value == self.value)


class MinedRule(NamedTuple):
    when: str
    transitions: list[Transition]

    @property
    def commonest(self) -> str:
        return Counter(move.target for move in self.transitions).most_common(1)[0][0]


class _Example(NamedTuple):
    facts: Readings
    transition: Transition


def learn_rules(transitions: Sequence[Transition], read: Reader, wary: bool = False) -> list[MinedRule]:
    """Rules that never overlap and leave no gap. `wary` asks more evidence of a test, for runs that are noisy."""
    return _grow([_Example(read(each.facts), each) for each in sampled(transitions)], (), wary)[1]


def sampled(items: Sequence[_T]) -> Sequence[_T]:
    """At random, since logs often take their models or outcomes in turn."""
    if len(items) <= _MOST_EXAMPLES:
        return items
    return [items[index] for index in sorted(random.Random(0).sample(range(len(items)), _MOST_EXAMPLES))]


def _grow(examples: list[_Example], path: tuple[Test, ...], wary: bool) -> tuple[float, list[MinedRule]]:
    """The tree that describes the examples in the fewest bits, among those that start with a promising test."""
    moves = [example.transition for example in examples]
    best = _bits(Counter(move.target for move in moves)), [MinedRule(_conjunction(path), moves)]
    for test, charge in _promising_tests(examples, wary) if len(path) < MAX_DEPTH and best[0] else ():
        sides: dict[bool, list[_Example]] = {True: [], False: []}
        for example in examples:
            sides[test.passes(example.facts[test.fact])].append(example)
        bits_if, rules_if = _grow(sides[True], (*path, test), wary)
        bits_else, rules_else = _grow(sides[False], (*path, _opposite(test, examples)), wary)
        bits, rules = charge + bits_if + bits_else, rules_if + rules_else
        if bits < best[0] - 1e-9 and len({rule.commonest for rule in rules}) > 1:
            best = bits, rules
    return best


def _opposite(test: Test, examples: list[_Example]) -> Test:
    """Of a yes or no, `== true` reads better than `!= false`."""
    if all(isinstance(example.facts[test.fact], bool) for example in examples):
        return test._replace(value=not test.value)
    return test._replace(operator=_OPPOSITE[test.operator])


def _promising_tests(examples: list[_Example], wary: bool) -> list[tuple[Test, float]]:
    """The best test of each of the best facts, with the bits that it takes to pick it among its fact's tests.

    Without that charge a number, which offers many thresholds, would win by chance on a few examples.
    """
    everything = Counter(example.transition.target for example in examples)
    doubt = _doubt(examples, len(everything)) if wary else 0
    options = []
    for fact in examples[0].facts:
        if all(fact in example.facts for example in examples) and (tests := list(_tests(fact, examples))):
            charge = 1 + doubt + math.log2(len(tests))
            left = [(charge + _bits(passing) + _bits(everything - passing), test) for test, passing in tests]
            options.append((*min(left, key=lambda option: option[0]), charge))
    options.sort(key=lambda option: option[0])
    # A field of a list's items is read in several ways, which must not crowd out the other fields.
    by_field: dict[tuple[str, ...], tuple[Test, float]] = {}
    for bits, test, charge in options:
        if bits < _bits(everything):
            by_field.setdefault(test.fact.path, (test, charge))
    return list(by_field.values())[:_TESTS_TRIED]


def _doubt(examples: list[_Example], targets: int) -> float:
    """The bits to pick a fact and to state the next steps' shares once more, as in Schwarz's criterion.

    Moves of one task tend to repeat each other, so together they count as one observation.
    """
    tasks = len({example.transition.task for example in examples})
    return (math.log2(len(examples[0].facts) or 1) + (targets - 1) / 2 * math.log2(tasks)) * len(examples) / tasks


def _tests(fact: FactReading, examples: list[_Example]) -> Iterator[tuple[Test, Counter[str]]]:
    """Each test on a fact, with the next steps of the examples that pass it."""
    groups: defaultdict[Any, list[Transition]] = defaultdict(list)
    for example in examples:
        groups[example.facts[fact]].append(example.transition)
    targets = {value: Counter(each.target for each in group) for value, group in groups.items()}
    if all(map(is_number, groups)):
        values = sorted(groups, reverse=True)
        above: Counter[str] = Counter()
        for high, low in pairwise(values):
            above = above + targets[high]
            yield Test(fact, ">", round_number_between(low, high)), above
    elif all(isinstance(value, frozenset) for value in groups):
        for member in sorted(frozenset().union(*groups), key=literal):
            moves = [each for value, group in groups.items() if member in value for each in group]
            if _is_kind(member, moves) and len(moves) < len(examples):
                yield Test(fact, "in", member), Counter(each.target for each in moves)
    elif len(groups) > 1:
        shared = [value for value, group in groups.items() if _is_kind(value, group)]
        for value in shared[: 1 if len(groups) == 2 else None]:
            yield Test(fact, "==", value), targets[value]


def _is_kind(value: Any, moves: Sequence[Transition]) -> bool:
    """A value that only one task has is more likely a name."""
    is_short = value is not RARE and not isinstance(value, frozenset) and len(str(value)) <= _LONGEST_VALUE
    return is_short and len({each.task for each in moves}) > 1


def _bits(counts: Counter[str]) -> float:
    total = counts.total()
    return sum(count * math.log2(total / count) for count in counts.values())


def round_number_between(low: float, high: float) -> float:
    middle, slack = (low + high) / 2, (high - low) / 4
    for digits in range(1, 16):
        if abs((rounded := float(f"{middle:.{digits}g}")) - middle) <= slack:
            return int(rounded) if rounded.is_integer() else rounded
    return low


def _conjunction(path: Sequence[Test]) -> str:
    """Facts keep their order, since a later one may be known only where an earlier test holds."""
    clauses = []
    for fact in dict.fromkeys(test.fact.text for test in path):
        values = defaultdict(list)
        for test in path:
            if test.fact.text == fact:
                values[test.operator].append(test.value)
        if values["=="]:
            clauses.append(f"{fact} == {literal(values['=='][0])}")
            continue
        if excluded := values["!="]:
            clauses.append(f"{fact} not in {literal(excluded)}" if excluded[1:] else f"{fact} != {literal(*excluded)}")
        clauses += [f"{fact} {sign} {values[sign][-1]}" for sign in (">", "<=") if values[sign]]
        clauses += [f"{literal(member)} {sign} {fact}" for sign in ("in", "not in") for member in values[sign]]
    return " and ".join(clauses)
