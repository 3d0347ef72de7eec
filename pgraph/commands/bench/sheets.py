"""What is known so far of one environment and model, seed by seed, and the table that it makes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from pgraph.commands.bench.plan import RunPlan
from pgraph.compare.comparison import spoiled_tasks, without
from pgraph.compare.outcomes import Outcomes
from pgraph.compare.seeds import over_seeds, task_names
from pgraph.compare.standings import Standing, with_contrasts
from pgraph.core.task import Task
from pgraph.envs.splits import content_digest
from pgraph.results.bench import Table


@dataclass
class Page:
    """Of one seed. Its runs fill it in as they go, so that a run that stops still shows what it finished."""

    plan: RunPlan
    """The first of its runs."""
    table: Table
    """All but the methods."""
    outcomes: dict[str, Outcomes] = field(default_factory=dict)

    @property
    def tasks(self) -> Sequence[Task]:
        return self.plan.tasks

    @property
    def is_finished(self) -> bool:
        return len(self.outcomes) == len(self.table.planned)

    def filled(self) -> Table:
        methods = {name: Standing.measure(self.scored(name)) for name in self.table.planned if name in self.outcomes}
        counts = {"n": len(self.tasks) - len(self.spoiled), "left_out": len(self.spoiled)}
        return self.table.model_copy(update={"methods": with_contrasts(methods), **counts})

    @property
    def spoiled(self) -> set[str]:
        return spoiled_tasks([episode for each in self.outcomes.values() for episode in each.episodes])

    def scored(self, name: str) -> Outcomes:
        """On the tasks that were spoiled for no method."""
        outcomes, spoiled = self.outcomes[name], self.spoiled
        courses = {task: each for task, each in outcomes.courses.items() if task not in spoiled}
        episodes, overall = without(spoiled, outcomes.episodes), self.plan.experiment.env.overall
        return replace(outcomes, episodes=episodes, courses=courses, tasks=self.tasks, overall=overall)


class Sheet:
    def __init__(self, runs: Sequence[RunPlan]) -> None:
        self._is_over_seeds = runs[0].is_one_of_seeds
        self.pages: dict[int, Page] = {}
        for plan in runs:
            page = self.pages.setdefault(plan.seed, Page(plan, _empty_table(plan)))
            page.table.planned += [each.name for each in plan.methods]

    def on_same_tasks(self, seed: int) -> dict[int, Page]:
        """The pages of the other seeds that are tested on just this seed's tasks."""
        tasks = self.pages[seed].tasks
        return {other: page for other, page in self.pages.items() if other != seed and page.tasks == tasks}

    def table(self) -> Table | None:
        """Over the seeds that are finished, so that all rows rest on the same tasks. Until one is, of the first."""
        pages = {seed: page for seed, page in self.pages.items() if page.is_finished}
        pages = pages or dict([(seed, page) for seed, page in self.pages.items() if page.outcomes][:1])
        if not pages:
            return None
        tables = [page.filled() for page in pages.values()]
        if not self._is_over_seeds:
            return tables[0]
        names = task_names({seed: _contents(page) for seed, page in pages.items()})
        methods = {
            name: over_seeds({seed: page.scored(name) for seed, page in pages.items()}, names)
            for name in tables[0].methods
        }
        floors = [each.floor for each in tables if each.floor is not None]
        pooled = {
            "n": len({name for each in names.values() for name in each.values()}),
            "left_out": sum(each.left_out for each in tables),
            "seed": None,
            "seeds": tables,
            "unfinished_seeds": [seed for seed in self.pages if seed not in pages],
            "methods": with_contrasts(methods),
            "floor": fmean(floors) if floors else None,
            "graphs": {f"{name}, seed {each.seed}": path for each in tables for name, path in each.graphs.items()},
            "rounds": {},
            "test_looks": max(page.table.test_looks for page in self.pages.values()),
        }
        return tables[0].model_copy(update=pooled)


def _empty_table(plan: RunPlan) -> Table:
    shown = plan.settings.model_dump(include={"repeats", "horizon"})
    env, model = plan.table
    return Table(env=env, model=model, split=plan.split, n=len(plan.tasks), seed=plan.seed, **shown)


def _contents(page: Page) -> dict[str, str]:
    env, spoiled = page.plan.experiment.env, page.spoiled
    return {task.id: content_digest(task, env) for task in page.tasks if task.id not in spoiled}
