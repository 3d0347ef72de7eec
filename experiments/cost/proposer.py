"""The simulated proposer. `revise` does all its thinking, in every arm; the rest reads and writes each arm's form."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from experiments.cost.models import FACT, Simulated, billed, instructions_in
from experiments.cost.procedures import Procedure, Rule, applying
from pgraph import Reply, Request
from pgraph.core.tools.tool import FINISH
from pgraph.graph.schema import END, START

LESSONS = 3
"""The most mistakes that one proposal deals with."""
GARBLED = 0.25
"""How often a proposer that errs names a tool at random."""
THINKING = 500
"""Tokens of reasoning that each proposal is billed for."""

_STEP = re.compile(r'^(\d+)\. (?:".*?" )?(\w+)\(.*', re.MULTILINE)
_FEEDBACK = re.compile(r"Step (\d+) was wrong: the policy calls (\w+) there(?:, because (\w+) is)?")
_MEMORY = re.compile(r"^- Round \d+, .*", re.MULTILINE)
_EDGE = re.compile(r'\{"source":[^{}]*\}')
_HOW = "Do this before anything else, and read its result with care."


class Move(NamedTuple):
    """A step that the prompt shows to be right."""

    after: str
    facts: dict[str, str]
    tool: str
    missed: bool = False
    reason: str | None = None


def moves_in(prompt: str) -> Iterator[Move]:
    for trajectory in prompt.split("## Score ")[1:]:
        trajectory = _MEMORY.sub("", trajectory)  # its lessons quote the feedback of other episodes
        steps = {int(step[1]): (step[2], dict(FACT.findall(step[0]))) for step in _STEP.finditer(trajectory)}
        steps[0] = (START, {})
        wrong = _FEEDBACK.search(trajectory)
        for number, (tool, _) in steps.items():
            if number - 1 in steps and (number < int(wrong[1]) if wrong else trajectory.startswith("1.00")):
                yield Move(*steps[number - 1], tool)
        if wrong and int(wrong[1]) - 1 in steps:
            yield Move(*steps[int(wrong[1]) - 1], wrong[2], True, wrong[3])


def rejected_in(prompt: str) -> set[Rule]:
    """The rules of the proposals that the prompt lists as not kept."""
    rules = (rule_of(json.loads(edge)) for entry in _MEMORY.findall(prompt) for edge in _EDGE.findall(entry))
    return {rule for rule in rules if rule.fact}


class SimulatedProposer(Simulated):
    """It makes no use of the statistics in pgraph's prompt, and is billed for them."""

    def __init__(self, procedure: Procedure, seed: int, errs: bool = True) -> None:
        """One that `errs` guesses which fact decided a step, and garbles some lessons. The other is always right."""
        super().__init__(procedure, seed)
        self.errs = errs

    async def complete(self, request: Request) -> Reply:
        prompt = request.messages[0]["content"]
        write = self._edits if "# The current graph" in prompt else self._instructions
        return billed(request, {"role": "assistant", "content": write(prompt)}, THINKING)

    def revise(self, old: Sequence[Rule], prompt: str) -> list[Rule]:
        """Mends the commonest mistakes. A lesson that was once rejected waits until no other needs its place."""
        rules, moves, rejected = [rule for rule in old if rule.fact], list(moves_in(prompt)), rejected_in(prompt)
        mistakes = [move for move in moves if move.missed and not self._leads_to(rules, move)]
        counts = Counter((move.after, move.tool) for move in mistakes)
        tried = {rule[:2] for rule in rejected}
        examples = {(move.after, move.tool): move for move in mistakes}
        for key in sorted(counts, key=lambda key: (key in tried, -counts[key]))[:LESSONS]:
            move = examples[key]
            while (wrong := applying(rules, move.after, move.facts)) and wrong.tool != move.tool:
                rules.remove(wrong)
            if not self._leads_to(rules, move):
                rules.append(self._lesson(move, moves, rejected))
        return list(dict.fromkeys([*rules, *self.procedure.usual_steps(rules)]))

    def _leads_to(self, rules: Sequence[Rule], move: Move) -> bool:
        rule = applying([*rules, *self.procedure.usual_steps(self.procedure.rules)], move.after, move.facts)
        return bool(rule and rule.tool == move.tool)

    def _lesson(self, move: Move, moves: Sequence[Move], rejected: Collection[Rule]) -> Rule:
        if not self.errs and (right := applying(self.procedure.rules, move.after, move.facts)):
            return right

        def doubt(rule: Rule) -> tuple[int, bool, int, float]:
            """The fewest examples against it, then one not yet rejected, then the most for it, then a guess."""
            alike = [
                m.tool == move.tool for m in moves if m.after == move.after and m.facts.get(rule.fact) == rule.value
            ]
            return alike.count(False), rule in rejected, -alike.count(True), self.draw.random()

        facts = [move.reason] if move.reason else move.facts
        rule = min((Rule(move.after, move.tool, fact, move.facts[fact]) for fact in facts), key=doubt)
        garbled = rule._replace(tool=self.draw.choice(self.procedure.tools))
        return garbled if self.draw.random() < GARBLED and garbled not in rejected else rule

    def _how(self, rule: Rule, rejected: Collection[Rule] = ()) -> str:
        """A rule that comes back has other words, so no rejected proposal is ever made again."""
        if rule in rejected or (self.procedure.rewords_start and rule.after == START):
            return f"{_HOW} (Wording {self.draw.getrandbits(16)}.)"
        return _HOW

    def _instructions(self, prompt: str) -> str:
        lines = []
        for rule in self.revise(instructions_in(prompt), prompt):
            condition = f"if {rule.fact} is {rule.value}, " if rule.fact else ""
            lines.append(f"- After {rule.after}, {condition}call {rule.tool}. {self._how(rule)}")
        return "\n".join(["```", *lines, "```"])

    def _edits(self, prompt: str) -> str:
        parts = [json.loads(line) for line in re.findall(r'^\{"(?:id|source)":.*', prompt, re.MULTILINE)]
        old = [rule_of(part) for part in parts if part.get("guidance")]
        new, rejected = self.revise(old, prompt), rejected_in(prompt)
        cut = {r[:2] for r in old if r not in new or (self.procedure.rewords_start and r.after == START)}
        if not old:
            cut.add((START, FINISH))
        added = [rule for rule in new if rule not in old or rule[:2] in cut]
        before, after = ({_node(rule.tool) for rule in rules} for rules in (old, new))
        automatic = {"auto": True} if "- `auto`:" in prompt else {}
        nodes = [{"id": name, "type": "ACTION", **automatic} for name in sorted(after - before - {END})]
        if automatic and not old:
            nodes.append({"id": END, "type": "STATE", **automatic})
        return json.dumps(
            {
                "add_nodes": nodes,
                "delete_nodes": sorted(before - after),
                "add_edges": [self.edge(rule, '"when": ""' in prompt, rejected) for rule in added],
                "delete_edges": [{"source": source, "target": _node(tool)} for source, tool in sorted(cut)],
            }
        )

    def edge(self, rule: Rule, may_use_when: bool, rejected: Collection[Rule] = ()) -> dict[str, str]:
        edge = {"source": rule.after, "target": _node(rule.tool), "guidance": self._how(rule, rejected)}
        if rule.fact:
            edge["condition"] = f"{rule.fact} is {rule.value}"
        if may_use_when:
            edge["when"] = f'{rule.fact} == "{rule.value}"' if rule.fact else "ALWAYS"
        return edge


def _node(tool: str) -> str:
    return END if tool == FINISH else tool


def rule_of(edge: dict[str, Any]) -> Rule:
    fact, _, value = edge.get("condition", "").partition(" is ")
    return Rule(edge["source"], FINISH if edge["target"] == END else edge["target"], fact, value)
