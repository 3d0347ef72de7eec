"""The two gates under noise, at equal cost: python -m experiments.cost.noise

The round loop, the gates and the final verdict are pgraph's own. An episode is one weighted coin.
"""

import asyncio
import random
from collections.abc import Sequence
from statistics import fmean, stdev

import click
from pgraph.evolution.proposer import Proposer
from pgraph.evolution.round_rules import DEFAULT, PAPER, RoundRules

from pgraph import Edge, Edits, Episode, Graph, Step, Task
from pgraph.compare.comparison import Comparison
from pgraph.core.model import Usage
from pgraph.core.purpose import Purpose
from pgraph.evolution.loop import Evolution
from pgraph.evolution.parts import Evidence, Refiner
from pgraph.evolution.search import Search
from pgraph.evolution.vetting import StructuralVetting

TRAIN, VALIDATION, TEST, BATCH = 100, 20, 100, 20
REACH = 0.3
"""The share of tasks that an edit touches."""
PROPOSAL = 3
"""What the refiner's call costs, in episodes."""
BUDGET = VALIDATION + 10 * (BATCH + PROPOSAL + VALIDATION)
"""Ten rounds of the paper's protocol. Its guide calls are not charged, so that only the gates differ."""


class Coins(Refiner):
    """Tasks of varied difficulty, and a blind refiner: an edit is as likely to harm as to help."""

    def __init__(self, seed: int, spread: float) -> None:
        self._draw, self._edits, self._spread = random.Random(f"coins:{seed}"), random.Random(f"edits:{seed}"), spread
        self.tasks = [Task(id=str(number), input="A task.") for number in range(TRAIN + VALIDATION + TEST)]
        self._base = {task.id: self._edits.betavariate(2, 2) for task in self.tasks}
        self._effects: dict[str, dict[str, float]] = {}
        self._played: dict[tuple[str, int, str], Episode] = {}
        self.spent = 0

    async def propose(self, evidence: Evidence) -> Edits:
        self.spent += PROPOSAL
        name, effect = f"edit{evidence.number}", self._edits.gauss(0, self._spread)
        self._effects[name] = {task.id: effect for task in self.tasks if self._edits.random() < REACH}
        return Edits(add_edges=(Edge(source="Start", target="End", guidance=name),))

    def _touching(self, graph: Graph, task: Task) -> list[str]:
        return [edge.guidance for edge in graph.edges if task.id in self._effects.get(edge.guidance, ())]

    def chance(self, graph: Graph, task: Task) -> float:
        shift = sum(self._effects[name][task.id] for name in self._touching(graph, task))
        return min(1.0, max(0.0, self._base[task.id] + shift))

    async def evaluate(self, graph: Graph, tasks: Sequence[Task], purpose: Purpose, repeat: int) -> list[Episode]:
        return [self._play(graph, task, repeat) for task in tasks]

    def _play(self, graph: Graph, task: Task, repeat: int) -> Episode:
        """As in the journal: the same advice under the same repeat number is replayed, for nothing."""
        key = (task.id, repeat, " ".join(self._touching(graph, task)))
        if key not in self._played:
            self.spent += 1
            won = self._draw.random() < self.chance(graph, task)
            step = Step(text="right" if won else "wrong", advice=key[2])
            usage = {"solver": Usage(calls=1, input_tokens=1000)}
            self._played[key] = Episode(task.id, task.input, steps=[step], status="done", score=float(won), usage=usage)
        return self._played[key]


async def trial(rules: RoundRules, seed: int, spread: float) -> tuple[float, bool, int]:
    """The true gain on the test tasks, whether the verdict claims one, and the edits kept."""
    coins, first = Coins(seed, spread), Graph.smallest()
    train, validation, test = coins.tasks[:TRAIN], coins.tasks[TRAIN:-TEST], coins.tasks[-TEST:]
    search, last = Search(first, validation, coins.evaluate), first
    proposer = Proposer(coins, StructuralVetting(()), search)
    evolution = Evolution(rules, search, proposer, rules.gate(), train, BATCH, seed, revisions=0)
    await evolution.start()
    async for _ in evolution.run(BUDGET):
        if coins.spent > BUDGET:
            break
        last = evolution.graph
    react = await coins.evaluate(first, test, Purpose("test"), 0)
    verdict = Comparison.of(react, await coins.evaluate(last, test, Purpose("test"), rules.repeat(1))).verdict
    gain = fmean(coins.chance(last, task) - coins.chance(first, task) for task in test)
    return gain, verdict == "clear gain", len(last.edges) - 1


@click.command(help=__doc__)
@click.option("--runs", default=400)
@click.option("--first-seed", default=10_000, help="Seeds below 10,000 were used in tuning.")
def main(runs: int, first_seed: int) -> None:
    click.echo("| Spread of effects | Gate | True gain | End worse | Verdict claims a gain | Edits kept |")
    for spread in (0.1, 0.25, 0.0):
        for name, rules in (("paper", PAPER), ("default", DEFAULT)):
            trials = [asyncio.run(trial(rules, first_seed + run, spread)) for run in range(runs)]
            gains, claims, kept = zip(*trials, strict=True)
            click.echo(
                f"| {spread} | {name} | {fmean(gains):+.3f} ± {stdev(gains) / runs**0.5:.3f} "
                f"| {fmean(gain < 0 for gain in gains):.1%} | {fmean(claims):.1%} | {fmean(kept):.1f} |"
            )


if __name__ == "__main__":
    main()
