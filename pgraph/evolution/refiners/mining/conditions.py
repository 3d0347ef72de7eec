"""The conditions that a call might have: earlier calls, facts, and its own arguments. Each knows whom it refuses."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from pgraph.core.episode import Episode
from pgraph.core.tools.tool import FINISH
from pgraph.evolution.refiners.mining.readings import RARE, FactReading, Reader, Readings, is_number, literal
from pgraph.evolution.refiners.mining.rules import round_number_between
from pgraph.graph.ledger import FactLedger

_READING_VERBS = {
    *("get", "list", "search", "find", "check", "look", "lookup", "read", "view", "fetch", "show", "query"),
    *("describe", "count", "is", "has", "calculate", "convert", "think"),
}

Runs = int
"""A set of runs, as one bit for each."""


class Predicate(NamedTuple):
    tool: str
    when: str
    reason: str
    refused: Runs
    judged: Runs
    """Those in which it had something to test."""
    rivals: int = 0
    """Among how many values and thresholds it was found. 0 for the usual kinds: an earlier call, or a check's no."""


class _Call(NamedTuple):
    run: Runs
    before: frozenset[str]
    """The tools that had worked."""
    known: Readings


def union(sets: Iterable[Runs]) -> Runs:
    return reduce(or_, sets, 0)


def may_write(tool: str) -> bool:
    """Logs do not say what a tool changes, so this goes by its name."""
    return _READING_VERBS.isdisjoint(word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", tool))


def conditions(episodes: Sequence[Episode], read: Reader, good: Runs) -> Iterator[Predicate]:
    calls: defaultdict[str, list[_Call]] = defaultdict(list)
    sources: defaultdict[str, set[str]] = defaultdict(set)
    for number, episode in enumerate(episodes):
        ledger, before = FactLedger.of(episode.given, episode.observed), frozenset[str]()
        for step in episode.steps:
            if step.tool and step.error != "reply":
                calls[step.tool].append(_Call(1 << number, before, read(ledger.facts | {"arguments": step.arguments})))
                step.record_in(ledger)
                if not step.error:
                    before |= {step.tool}
                    for name in step.facts.keys() - {"arguments", *episode.given}:
                        sources[name].add(step.tool)
    for tool in sorted(calls.keys() - _closing(episodes)):
        yield from _earlier_calls(tool, calls[tool])
        found = list(_known_facts(tool, calls[tool], sources, good))
        searched = [each for each in found if each.rivals]
        yield from (each for each in found if not each.rivals)
        if may_write(tool):
            yield from (each._replace(rivals=len(searched)) for each in searched)


def _closing(episodes: Sequence[Episode]) -> set[str]:
    """An agent must be free to stop, also where the logs' harness has its own tool for that."""
    last = [episode.actions[-1] for episode in episodes if episode.actions]
    bare = Counter(step.tool for step in last if not step.arguments)
    return {FINISH, *(tool for tool, count in bare.items() if tool and count > len(last) / 2)}


def _earlier_calls(tool: str, calls: Sequence[_Call]) -> Iterator[Predicate]:
    judged = union(call.run for call in calls)
    for earlier in sorted({name for call in calls for name in call.before} - {tool}):
        refused = union(call.run for call in calls if earlier not in call.before)
        yield Predicate(tool, _called([earlier]), f"Call {earlier} first.", refused, judged)


def _known_facts(tool: str, calls: Sequence[_Call], sources: Mapping[str, set[str]], good: Runs) -> Iterator[Predicate]:
    """A fact is tested only once a tool that gives it has been called. Whether one must be is another condition."""
    for reading in dict.fromkeys(reading for call in calls for reading in call.known):
        givers = sorted(sources.get(reading.path[0], ()))
        if givers == [tool]:
            continue  # once refused, it could never change the fact
        asked = [call for call in calls if not givers or not call.before.isdisjoint(givers)]
        judged = union(call.run for call in asked)
        unknown = union(call.run for call in asked if reading not in call.known)
        guard = f"not {_called(givers)} or " if givers else ""
        for test, refused, is_usual in _tests(reading, [call for call in asked if reading in call.known], good):
            yield Predicate(tool, guard + test, f"It needs {test}.", refused | unknown, judged, 0 if is_usual else 1)


def _tests(reading: FactReading, calls: Sequence[_Call], good: Runs) -> Iterator[tuple[str, Runs, bool]]:
    """Each with the runs that fail it, and whether it is of a usual kind."""
    runs_with: defaultdict[Any, Runs] = defaultdict(int)
    for call in calls:
        runs_with[call.known[reading]] |= call.run

    def having(values: Iterable[Any]) -> Runs:
        return union(runs_with[value] for value in values)

    text, in_good = reading.text, [value for value, runs in runs_with.items() if runs & good]
    if not in_good:
        return
    if all(map(is_number, runs_with)):
        low, high = min(in_good), max(in_good)
        if below := [value for value in runs_with if value < low]:
            yield f"{text} > {round_number_between(max(below), low)}", having(below), False
        if above := [value for value in runs_with if value > high]:
            yield f"{text} <= {round_number_between(high, min(above))}", having(above), False
        if reading.path[0] == "arguments":
            yield from _limits(reading, calls)
    elif all(isinstance(value, frozenset) for value in runs_with):
        for member in sorted(frozenset().union(*runs_with), key=literal):
            yield f"{literal(member)} not in {text}", having(each for each in runs_with if member in each), False
            yield f"{literal(member)} in {text}", having(each for each in runs_with if member not in each), False
    else:
        noes = [value for value in runs_with if value is False or (isinstance(value, tuple) and not all(value))]
        others = [value for value in runs_with if value is not RARE and not isinstance(value, frozenset)]
        for values, is_usual in (noes, True), ([value for value in others if value not in in_good], False):
            if values:
                listed = sorted(map(literal, values))
                test = f"not in [{', '.join(listed)}]" if listed[1:] else f"!= {listed[0]}"
                if not listed[1:] and all(isinstance(value, bool) for value in runs_with):
                    test = f"== {literal(not values[0])}"
                yield f"{text} {test}", having(values), is_usual


def _limits(amount: FactReading, calls: Sequence[_Call]) -> Iterator[tuple[str, Runs, bool]]:
    """An argument that stays within a fact, as a refund does within the order's total."""
    for limit in calls[0].known:
        if limit.path[0] != "arguments" and all(is_number(call.known.get(limit)) for call in calls):
            over = union(call.run for call in calls if call.known[amount] > call.known[limit])
            yield f"{amount.text} <= {limit.text}", over, False


def _called(tools: Sequence[str]) -> str:
    test = f"in {literal(tools)}" if tools[1:] else f"== {literal(tools[0])}"
    return f"any(call.tool {test} and not call.failed for call in calls)"
