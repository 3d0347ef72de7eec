"""GEPA's training in a comparison: what it needs, its budget, and what it leaves in the run folder."""

import json
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from pgraph.commands.bench.baselines.gepa.search import GEPA, GepaSearch
from pgraph.core.episode import Agent
from pgraph.core.model import Usage
from pgraph.documents.files import write_text
from pgraph.errors import InputError, lacking_extra
from pgraph.runtime.llm.no_model import NoModel
from pgraph.runtime.runner import Runner
from pgraph.training.prepare import Experiment


def require_ready(experiment: Experiment) -> None:
    if not find_spec(GEPA):
        raise InputError(lacking_extra(f"The method {GEPA}", GEPA))
    for split in ("train", "validation"):
        if not getattr(experiment.splits, split):
            raise InputError(f"The {split} split is empty, and {GEPA} needs it.")
    if isinstance(experiment.settings.model_for("refiner"), NoModel):
        raise InputError(f"{GEPA} reflects with the refiner model. Name one with --refiner-model.")


class Allowance(NamedTuple):
    """GEPA's budget, which is spent when both counts are reached. The iteration in which that happens is finished."""

    tokens: int
    episodes: int = 0

    @classmethod
    def of(cls, experiment: Experiment, stated_tokens: int | None, graph_tokens: int) -> "Allowance":
        """The graph's tokens alone would starve it: a graph can train on less than GEPA's first validation takes."""
        if stated_tokens:
            return cls(stated_tokens)
        settings, splits = experiment.settings, experiment.splits
        rounds = settings.rounds or experiment.env.rounds
        batch = min(settings.batch or experiment.env.batch, len(splits.train))
        return cls(graph_tokens, rounds * batch + (rounds + 1) * len(splits.validation))

    def __str__(self) -> str:
        if not self.episodes:
            return f"{self.tokens:,} tokens, given by --training-tokens"
        episodes = f"{self.episodes:,} episodes, as many as a graph's rounds could play"
        return f"{episodes}, and at least the graph's tokens" if self.tokens else episodes

    def is_spent_by(self, search: GepaSearch) -> bool:
        return search.usage.tokens >= self.tokens and search.episodes >= self.episodes


class Found(NamedTuple):
    agent: Agent
    usage: Usage
    notes: list[str]


@dataclass
class GepaTraining:
    experiment: Experiment
    runner: Runner
    allowance: Allowance
    most_reflections: int | None
    _tokens: list[int] = field(default_factory=list)
    """Spent by the end of each iteration."""

    async def run(self) -> Found:
        search = GepaSearch(self.experiment, self.runner)
        self.runner.progress.note(f"{GEPA}'s budget: {self.allowance}")

        def enough() -> bool:
            self._tokens.append(search.usage.tokens)
            return bool(self._ending(search))

        try:
            await search.run(enough)
        finally:
            if search.best:
                self._save(search)
        return Found(search.agent, search.usage, self._notes(search))

    def _ending(self, search: GepaSearch) -> str:
        """Why the search is over, or ""."""
        if search.best[-1].validation_score >= 1:  # no later candidate could take its place
            return "it had the full validation score"
        if self.allowance.is_spent_by(search):
            return "its budget was spent"
        if self.most_reflections and search.reflections >= self.most_reflections:
            return "it reached learning_calls"
        # With no failure to reflect on, all is replayed, and a budget of tokens would never run out.
        idle = self._tokens.count(search.usage.tokens) - 1
        if idle >= len(self.experiment.splits.train):
            return "it found no training task to reflect on"
        return ""

    def _notes(self, search: GepaSearch) -> list[str]:
        notes = [f"budget: {self.allowance}", f"reflections: {search.reflections}, until {self._ending(search)}"]
        if search.faulty_reflections:
            notes.append(f"reflections that were empty or not whole: {search.faulty_reflections}")
        if not search.best[-1].instructions:
            notes.append("it kept no instructions, so this is ReAct")
        elif not self.experiment.settings.test:
            notes.append("its instructions were chosen by these tasks, which flatters them")
        return notes

    def _save(self, search: GepaSearch) -> None:
        folder = self.experiment.settings.out or Path()
        history = {
            "version": version(GEPA),
            "budget": self.allowance._asdict(),
            "tokens": search.usage.tokens,
            "episodes": search.episodes,
            "reflections": search.reflections,
            "best": [asdict(each) for each in search.best],
        }
        write_text(folder / "gepa.json", json.dumps(history, indent=2) + "\n")
        write_text(folder / "gepa-instructions.md", search.best[-1].instructions + "\n")
