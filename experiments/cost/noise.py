"""An ablation of the gate under noise, at equal cost: python -m experiments.cost.noise

Each row takes one rule out of the default gate, or adds one. The round loop and the gate are pgraph's own, and an
episode is one weighted coin.
"""

import asyncio
import math
import random
from collections.abc import Sequence
from statistics import fmean, stdev

import click

from pgraph import Candidate, Edge, Edits, Episode, Gate, Graph, Judgement, Search, Step, Task
from pgraph.core.model import Usage
from pgraph.core.purpose import Purpose
from pgraph.evolution.gates import DefaultGate, PaperGate, training_pairs, validation_pairs
from pgraph.evolution.history import mean_score
from pgraph.evolution.loop import Evolution
from pgraph.evolution.pairs import Pair, chunks, cross_section, gain
from pgraph.evolution.parts import Evidence, Refiner, RefinerModel
from pgraph.evolution.proposals import FirstProposal
from pgraph.evolution.use import GraphUse
from pgraph.evolution.vetting import Vetting

TRAIN, TEST, BATCH = 100, 100, 20
REACH = 0.3
"""The share of tasks that an edit touches."""
PROPOSAL = 3
"""What the refiner's call costs, in episodes."""


class Coins(Refiner):
    """Tasks of varied difficulty, and a blind refiner: an edit is as likely to harm as to help."""

    def __init__(self, seed: int, spread: float, bundle: int, validation: int) -> None:
        self._draw, self._edits, self._spread = random.Random(f"coins:{seed}"), random.Random(f"edits:{seed}"), spread
        self.tasks = [Task(id=str(number), input="A task.") for number in range(TRAIN + validation + TEST)]
        self._base = {task.id: self._edits.betavariate(2, 2) for task in self.tasks}
        self._effects: dict[str, dict[str, float]] = {}
        self._played: dict[tuple[str, int, str], Episode] = {}
        self._bundle, self.spent = bundle, 0

    async def propose(self, evidence: Evidence) -> Edits:
        self.spent += PROPOSAL
        names = [f"edit{evidence.number}.{part}" for part in range(self._bundle)]
        for name in names:
            effect = self._edits.gauss(0, self._spread)
            self._effects[name] = {task.id: effect for task in self.tasks if self._edits.random() < REACH}
        return Edits(add_edges=tuple(Edge(source="Start", target="End", guidance=name) for name in names))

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


def lead(pairs: Sequence[Pair]) -> float:
    """The gain, in standard deviations of what chance would give. Four wins and no loss make 2."""
    return gain(pairs) / (math.hypot(*(pair.difference for pair in pairs)) or 1.0)


class NoTieBreak(DefaultGate):
    async def break_tie(self, candidate: Candidate, search: Search) -> Judgement:
        return Judgement(False, "")


class NoScreen(DefaultGate):
    async def passes_screen(self, graph: Graph, search: Search) -> bool:
        return True


class EarlyStop(DefaultGate):
    """Stops validating a candidate that is two standard deviations behind, or that full scores could not save."""

    async def judge(self, candidate: Candidate, search: Search) -> Judgement:
        for tasks in chunks(search.validation, 10) if await self.passes_screen(candidate.graph, search) else ():
            best = sum(candidate.scores.values()) + len(search.validation) - len(candidate.episodes)
            if lead(validation_pairs(candidate, search)) <= -2 or best < sum(search.parent.scores.values()):
                return Judgement(False, "")
            await search.validate(candidate, len(candidate.episodes) + len(tasks))
        return await super().judge(candidate, search)


class Confirm(DefaultGate):
    """Unless the lead is clear, both graphs run afresh where they differed, in up to three draws."""

    async def judge(self, candidate: Candidate, search: Search) -> Judgement:
        verdict, pairs = await super().judge(candidate, search), validation_pairs(candidate, search)
        if not verdict.accepted or lead(pairs) >= 2:
            return verdict
        pairs = pairs if gain(pairs) else await training_pairs(candidate.graph, search)
        fresh: list[Pair] = []
        for draw, most in enumerate((4, 8, 8), 1):
            if abs(lead(fresh)) < 1.4:
                tasks, repeat = [pair.task for pair in cross_section(pairs, most)], 3 * search.number + draw
                runs = [await search.run(each.graph, tasks, "confirm", repeat) for each in (search.parent, candidate)]
                fresh += map(Pair, tasks, *runs)
        return Judgement(lead(fresh) >= 0.5, "")


class TakeBack(DefaultGate):
    """Judges a rejected bundle again, without each edit whose removal mends three of its training failures."""

    async def judge(self, candidate: Candidate, search: Search) -> Judgement:
        verdict, bundle = await super().judge(candidate, search), candidate.graph
        added = [edge for edge in bundle.edges if edge not in search.parent.graph.parts]
        if verdict.accepted or len(added) < 2:
            return verdict
        pairs = await training_pairs(bundle, search)
        failed = [pair for pair in pairs if pair.candidate is not pair.retained and pair.candidate.score < 1]
        worst = sorted(failed, key=lambda pair: pair.difference)[:3]
        best = mean_score([pair.candidate for pair in worst])
        for edge in added if worst else ():
            rest = candidate.graph.replace(edges=tuple(each for each in candidate.graph.edges if each != edge))
            score = mean_score(await search.run(rest, [pair.task for pair in worst], "split"))
            if score > best and rest.parts != search.parent.graph.parts:
                candidate.graph, candidate.episodes, candidate.score, best = rest, [], None, score
        return verdict if candidate.graph is bundle else await super().judge(candidate, search)


GATES: dict[str, tuple[type[Gate], bool]] = {
    "default": (DefaultGate, True),
    "- replay": (DefaultGate, False),
    "- screen": (NoScreen, True),
    "- tie-break": (NoTieBreak, True),
    "+ early stop": (EarlyStop, True),
    "+ confirm": (Confirm, True),
    "+ take back": (TakeBack, True),
    "paper": (PaperGate, False),
}
"""Each with whether unchanged episodes are replayed."""
WORLDS = [(0.1, 1, 20), (0.25, 1, 20), (0.25, 3, 20), (0.25, 1, 100)]
"""The spread of an edit's effect, the edits in a proposal, and the validation tasks."""


async def trial(name: str, seed: int, spread: float, bundle: int = 1, size: int = 20) -> float:
    """The true gain on the test tasks, for the episodes of ten rounds of the paper's protocol."""
    budget = size + 10 * (BATCH + PROPOSAL + size)
    coins, first, (gate, replays) = Coins(seed, spread, bundle, size), Graph.smallest(), GATES[name]
    train, validation, test = coins.tasks[:TRAIN], coins.tasks[TRAIN:-TEST], coins.tasks[-TEST:]
    search, last = Search(first, validation, coins.evaluate), first
    drafter = FirstProposal(search, train, Vetting({}, GraphUse()), RefinerModel(), "", (), coins)
    evolution = Evolution(search, drafter, gate(), train, BATCH, seed, replays)
    await evolution.start()
    async for _ in evolution.run(budget):
        if coins.spent > budget:
            break
        last = evolution.graph
    return fmean(coins.chance(last, task) - coins.chance(first, task) for task in test)


@click.command(help=__doc__)
@click.option("--runs", default=80)
@click.option("--first-seed", default=20_000, help="Lower seeds were used to choose the rules.")
def main(runs: int, first_seed: int) -> None:
    seeds = range(first_seed, first_seed + runs)
    click.echo("| Spread of effects | Edits at once | Validation | Gate | True gain | Beside the default | End worse |")
    for spread, bundle, size in WORLDS:
        gains: dict[str, list[float]] = {}
        for name in (name for name in GATES if bundle > 1 or name != "+ take back"):
            own = gains[name] = [asyncio.run(trial(name, seed, spread, bundle, size)) for seed in seeds]
            apart = [ours - theirs for ours, theirs in zip(own, gains["default"], strict=True)]
            click.echo(
                f"| {spread} | {bundle} | {size} | {name} | {fmean(own):+.3f} "
                f"| {fmean(apart):+.3f} ± {stdev(apart) / runs**0.5:.3f} | {fmean(each < 0 for each in own):.0%} |"
            )


if __name__ == "__main__":
    main()
