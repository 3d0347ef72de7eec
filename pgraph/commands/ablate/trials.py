"""Smaller graphs against the whole one on the validation tasks, with a check on the part that chance plays."""

from collections.abc import Sequence
from statistics import fmean

from pgraph.commands.ablate.subject import Subject
from pgraph.compare.paired import paired_interval
from pgraph.core.episode import Episode
from pgraph.core.purpose import Purpose
from pgraph.core.task import Task
from pgraph.evolution.history import mean_score
from pgraph.evolution.pairs import Pair, cross_section, gain, is_repeat, saving, tokens
from pgraph.graph.schema import Graph
from pgraph.results.ablate import Chance, Effect
from pgraph.runtime.runner import Runner
from pgraph.training.modes import Agents

PROBED, _PROBED_FOR_AN_EDGE = 8, 4
"""The most tasks that are paid for twice, to learn whether episodes repeat."""
_FRESH = -1
"""A draw that no round of a run makes."""


class Trials:
    def __init__(self, subject: Subject, runner: Runner) -> None:
        self._subject, self._runner = subject, runner
        self._agents = Agents.of_run(subject.experiment, runner)
        self._repeat = subject.repeat
        self._twice: dict[tuple[str, str], tuple[bool, bool]] = {}
        """By graph and task: whether the second episode differed from the first, and whether its score did."""
        self.whole: list[Episode] = []
        """The whole graph's episodes. Smaller graphs share their replies, up to the first request that differs."""

    @property
    def score(self) -> float | None:
        return mean_score(self.whole) if self.whole else None

    @property
    def chance(self) -> Chance:
        found = self._twice.values()
        return Chance(episodes=len(found), differed=sum(one for one, _ in found), rescored=sum(one for _, one in found))

    async def begin(self) -> None:
        graph, tasks = self._subject.graph, self._subject.tasks
        self.whole = await self._run(graph, tasks, "whole graph", self._repeat)
        played = list(zip(tasks, self.whole, strict=True))
        free = [(task, episode) for task, episode in played if self._is_free(episode)]
        paid = [(task, episode) for task, episode in played if not self._is_free(episode)]
        await self._probe(graph, free + paid[:PROBED])
        await self.drop_lucky_draw()

    async def drop_lucky_draw(self) -> bool:
        """The gate kept the graph for its stored episodes, so if they vary they are luckier than most.

        Any removal would then seem to do harm, merely by drawing again. So the whole graph draws again, once.
        Returns whether it did, which makes earlier effects void.
        """
        graph = self._subject.graph
        varies = any(differed for (digest, _), (differed, _) in self._twice.items() if digest == graph.digest)
        if self._repeat == _FRESH or not varies:
            return False
        self.whole = await self._probe(graph, list(zip(self._subject.tasks, self.whole, strict=True)))
        self._repeat = _FRESH
        return True

    async def pairs(self, smaller: Graph, name: str) -> list[Pair]:
        tasks = self._subject.tasks
        return list(map(Pair, tasks, self.whole, await self._run(smaller, tasks, name, self._repeat)))

    async def confirm(self, smaller: Graph, pairs: Sequence[Pair]) -> None:
        """A solver may repeat itself at easy steps and vary at a hard one, so both graphs repeat where they differ."""
        telling = cross_section(pairs, _PROBED_FOR_AN_EDGE)
        if not telling and saving(pairs) < 0:
            telling = list(filter(_is_changed, pairs))[:_PROBED_FOR_AN_EDGE]
        if telling and self._repeat != _FRESH:
            await self._probe(self._subject.graph, [(pair.task, pair.retained) for pair in telling])
        if telling and not self.chance.differed:
            await self._probe(smaller, [(pair.task, pair.candidate) for pair in telling])

    async def _probe(self, graph: Graph, played: Sequence[tuple[Task, Episode]]) -> list[Episode]:
        again = await self._run(graph, [task for task, _ in played], "drawn again", _FRESH)
        for (task, first), second in zip(played, again, strict=True):
            self._twice[graph.digest, task.id] = not is_repeat(first, second), first.score != second.score
        return again

    def _is_free(self, episode: Episode) -> bool:
        env = self._subject.experiment.env
        return env.simulated and env.attachment.asks_model and not any(used.calls for used in episode.usage.values())

    async def _run(self, graph: Graph, tasks: Sequence[Task], name: str, repeat: int) -> list[Episode]:
        purpose = self._agents.using(graph, Purpose("validate", method=name))
        return await self._runner.batch(self._agents.of(graph), tasks, purpose, repeat)


def effect_of(pairs: Sequence[Pair]) -> Effect:
    differences = [round(pair.difference, 9) for pair in pairs]
    return Effect(
        diff=gain(pairs) / len(pairs),
        interval=paired_interval(differences),
        tokens=fmean(tokens(pair.candidate) - tokens(pair.retained) for pair in pairs),
        is_dearer=saving(pairs) < 0,
        changed=sum(map(_is_changed, pairs)),
        rerouted=sum(_route(pair.retained) != _route(pair.candidate) for pair in pairs),
        better=sum(each > 0 for each in differences),
        worse=sum(each < 0 for each in differences),
    )


def _is_changed(pair: Pair) -> bool:
    """A guide or a chooser may give the same reply to another prompt, which shows only in the tokens."""
    before, after = pair.retained, pair.candidate
    return not is_repeat(before, after) or (before.status, tokens(before)) != (after.status, tokens(after))


def _route(episode: Episode) -> object:
    """A scorer may not look at a call's arguments, such as the amount of a refund."""
    return [(step.tool, step.arguments) for step in episode.steps if step.tool], episode.status
