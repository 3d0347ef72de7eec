"""Retrieval-augmented planning (Kagaya et al., 2024): the matching part of the most similar successes."""

from pgraph.commands.bench.baselines.method import Experience, Method
from pgraph.commands.bench.baselines.retrieval import Index
from pgraph.commands.bench.baselines.texts import example, listing, step_line, task_text
from pgraph.core.episode import Situation

_EXAMPLES = 3
_STEPS_BEFORE, _STEPS_AFTER = 2, 5
_TASK_WEIGHT = 0.5


class Rap(Method):
    async def learn(self, experience: Experience) -> None:
        self._runs, self._room = experience.successes, experience.room
        self._tasks = Index([task_text(run) for run in self._runs])
        self._moments = [(run, at) for run, each in enumerate(self._runs) for at in range(len(each.steps))]
        self._steps = Index([step_line(self._runs[run].steps[at]) for run, at in self._moments])

    async def advise(self, situation: Situation) -> str:
        share = self._room // (_EXAMPLES + 1)
        windows = (
            example(self._runs[run], self._runs[run].steps[max(0, at - _STEPS_BEFORE) : at + _STEPS_AFTER], share)
            for run, at in self._matches(situation)[:_EXAMPLES]
        )
        return listing("The matching steps of similar tasks that were solved:", windows, self._room)

    def _matches(self, situation: Situation) -> list[tuple[int, int]]:
        """Each run with the position after its step that is most like the latest one. The best comes first."""
        episode = situation.episode
        by_task = self._tasks.similarities(task_text(episode))
        closest = dict.fromkeys(range(len(self._runs)), (0.0, 0))
        if episode.steps:
            latest = episode.steps[-1]
            for (run, at), similarity in zip(self._moments, self._steps.similarities(step_line(latest)), strict=True):
                score = similarity + (self._runs[run].steps[at].tool == latest.tool)
                if score > closest[run][0]:
                    closest[run] = score, at + 1
        ranked = sorted(closest, key=lambda run: -closest[run][0] - _TASK_WEIGHT * by_task[run])
        return [(run, closest[run][1]) for run in ranked]
