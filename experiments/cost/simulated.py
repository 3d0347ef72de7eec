"""One simulated run of one arm: its test score against its tokens."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from operator import mul
from statistics import fmean
from typing import NamedTuple

from experiments.cost.arms import SETTINGS, opened, optimize
from experiments.cost.models import SimulatedGuide, SimulatedSolver, instructions_in, odds
from experiments.cost.procedures import PROCEDURES, Procedure, Rule, applying
from experiments.cost.proposer import SimulatedProposer, rule_of
from experiments.cost.quick import QuickRunner
from pgraph import Graph, Task
from pgraph.core.tools.tool import FINISH
from pgraph.training.prepare import prepare

Curve = list[tuple[int, float]]
TRAIN, TEST = 200, 100
MARKS = (0.5, 0.75)
"""Shares of the way from ReAct's score to that of perfect advice. A run ends at the last."""
CUT_OFF = 15_000_000
"""The tokens at which a run ends short of it."""


@dataclass
class Examiner:
    """The expected test score, with no sampling: walk the right path, and multiply the solver's odds."""

    procedure: Procedure
    tasks: Sequence[Task]

    def score(self, learned: Graph | str) -> float:
        """Of a graph, or of instructions for the system prompt."""
        if isinstance(learned, str):
            return self._score(instructions_in(learned))
        rules = [rule_of(edge.model_dump()) for edge in learned.edges if edge.guidance]
        return self._score(rules, {node.tool or FINISH for node in learned.nodes if node.auto})

    def share(self, learned: Graph | str) -> float:
        return (self.score(learned) - self.react) / (self.ceiling - self.react)

    @cached_property
    def react(self) -> float:
        return self._score([])

    @cached_property
    def ceiling(self) -> float:
        """With the right advice at every step."""
        return self._score([*self.procedure.rules, *self.procedure.usual_steps(self.procedure.rules)])

    def _score(self, rules: Sequence[Rule], automatic: Collection[str] = ()) -> float:
        scores = []
        for task in self.tasks:
            called, chances = list[str](), []
            for due in self.procedure.due(task):
                rule = applying(rules, due.after, task.data.get(due.after, {}))
                told = rule.tool if rule else None
                chances.append(told == due.tool if told in automatic else odds(self.procedure, called, told)[due.tool])
                called.append(due.tool)
            so_far = list(accumulate(chances, mul))
            scores.append(fmean(so_far) if self.procedure.graded else so_far[-1])
        return fmean(scores)


class Cell(NamedTuple):
    """All that a run depends on, besides the code."""

    arm: str
    env: str
    validation: int
    proposer: str
    """`erring`, or `flawless` for one that writes no harmful edge."""
    seed: int


def simulate(cell: Cell, quick: bool = True) -> Curve:
    """The tokens of all roles, and the share of the way to perfect advice, after each round."""
    procedure, seed = PROCEDURES[cell.env], cell.seed
    solver, proposer = SimulatedSolver(procedure, seed), SimulatedProposer(procedure, seed, cell.proposer == "erring")
    models = {"solver": solver, "guide": SimulatedGuide(procedure, seed), "refiner": proposer}
    env = procedure.environment((TRAIN, cell.validation, TEST), seed)
    settings = {"model": solver, "refiner": "model", "seed": seed, "rounds": 1000, "test": False, "workbench": False}
    experiment = prepare(env, settings | SETTINGS[cell.arm])
    examiner = Examiner(procedure, experiment.splits.test)
    curve: Curve = [(0, 0.0)]
    last: Graph | str = ""

    def report(learned: Graph | str) -> bool:
        nonlocal last
        tokens = sum(used.tokens for used in run.budget.spent.values())
        share = curve[-1][1] if learned == last else examiner.share(learned)
        curve.append((tokens, share))
        last = learned
        return share >= MARKS[-1] or tokens >= CUT_OFF

    with opened(experiment, models) as (run, full_runner):
        runner = QuickRunner.like(full_runner, run.budget, procedure) if quick else full_runner
        optimize(cell.arm, experiment, run, runner, report)
    return curve
