"""Running methods on the test tasks, without paying under every seed for episodes that only repeat."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pgraph.compare.outcomes import Kind, Outcomes, course
from pgraph.core.episode import Agent, Episode
from pgraph.core.model import ENVIRONMENT_ROLES
from pgraph.core.purpose import Purpose
from pgraph.core.task import Task
from pgraph.models.text.external import ExternalModel
from pgraph.models.text.recorded import RecordedModel
from pgraph.runtime.runner import Runner

_CHECKED = 10
"""The tasks that must take the same course under a second seed, for the first seed's run to stand for it."""


@dataclass(frozen=True)
class Scoring:
    runner: Runner
    tasks: Sequence[Task]
    repeats: int
    has_seeds: bool

    async def run(self, kind: Kind, agent: Agent, purpose: Purpose) -> Outcomes:
        episodes: list[Episode] = []
        for repeat in range(self.repeats):
            episodes += await self.runner.batch(agent, self.tasks, purpose, repeat, outlined=True)
        outcomes = Outcomes(kind, episodes, is_timed=self._are_timed(episodes))
        if self.repeats == 1 and not self.has_seeds:
            return outcomes
        courses = {
            task.id: [course(await self.runner.episode(agent, task, purpose, repeat)) for repeat in range(self.repeats)]
            for task in self.tasks
        }
        return replace(outcomes, courses=courses)

    def _are_timed(self, episodes: Sequence[Episode]) -> bool:
        """An agent may ask its model out of our sight, and a reply from a file takes no time."""
        roles = {role for episode in episodes for role in episode.usage} - set(ENVIRONMENT_ROLES)
        models = [model for role, model in self.runner.models.models.items() if role in roles]
        from_files = any(isinstance(each, ExternalModel | RecordedModel) for each in models)
        return self.runner.attachment.asks_model and not from_files

    async def copy(self, agent: Agent, purpose: Purpose, earlier: dict[int, Outcomes]) -> Outcomes | None:
        """The first seed's outcomes, if this agent is seen to be deterministic.

        `earlier` has those of the same agent on the same tasks, under the seeds so far.
        """
        (seed, first), *later = earlier.items()
        courses = first.courses
        if any(len(set(each)) > 1 for each in courses.values()) or any(each.courses != courses for _, each in later):
            return None
        if not later:
            checked = await self.runner.batch(agent, self.tasks[:_CHECKED], purpose)
            if any(course(episode) != courses[episode.task_id][0] for episode in checked):
                return None
        return replace(first, copied_from_seed=seed)
