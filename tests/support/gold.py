"""Playing scripted moves through pgraph's own solver, episode loop and scoring."""

import json
from typing import NamedTuple

from pgraph.agents.advice import Adviser
from pgraph.agents.guidance import PaperAdviser, ResolvedAdviser
from pgraph.agents.solver import Solver
from pgraph.core.episode import Episode
from pgraph.core.loops import run_blocking
from pgraph.core.progress import Progress
from pgraph.core.purpose import Purpose
from pgraph.envs.loader import Wanted, expert_graph, load_environment
from pgraph.envs.splits import split_tasks
from pgraph.graph.files import load_graph
from pgraph.graph.schema import Graph
from pgraph.runtime.resume.folder import open_run, open_runner
from pgraph.runtime.settings import Settings
from tests.support.scripted import Scripted, say


class Played(NamedTuple):
    episode: Episode
    requests: dict[str, list[dict]]
    """What each role was sent."""

    def saw(self, text):
        """Whether the text is anywhere in a request to the solver or the guide, tool declarations included."""
        return json.dumps(text)[1:-1] in json.dumps([self.requests["solver"], self.requests["guide"]])


def load(name, data=None, split=None, seed=0):
    """An environment and its splits, as a command would have them."""
    env = load_environment(name, Wanted(data, split, seed))
    return env, split_tasks(env, split, seed)


def play(env, task, moves=(), *, adviser=None, max_steps=None, **scripts):
    """One scored episode. `moves` are the solver's replies, made by `call` and `say`; after them it says "Done."

    `scripts` stand in for other roles, as in `judge=lambda body: say("...")`.
    """
    remaining = iter(moves)
    scripts = {"solver": lambda _: next(remaining, say("Done.")), "guide": lambda _: say("Go on."), **scripts}
    models = {role: Scripted(script) for role, script in scripts.items()}
    settings, progress = Settings(max_steps=max_steps, concurrency=2, retries=0), Progress()

    async def run():
        with open_run(settings, {}, models, progress) as opened, open_runner(opened, env, settings, progress) as runner:
            return await runner.episode(Solver(adviser or Adviser()), task, Purpose("test"))

    return Played(run_blocking(run()), {role: model.requests for role, model in models.items()})


def play_guided(env, task, moves=(), **options):
    """The same, with the guide asked at every step: for showing that nothing hidden reaches it."""
    played = play(env, task, moves, adviser=PaperAdviser(Graph.smallest()), **options)
    assert played.requests["guide"]
    return played


def play_expert(env, task, moves=(), **options):
    """The same, advised by the environment's expert graph. Each step's `node` and `missed` say where it stood."""
    tools = {name: tool.spec for name, tool in env.open(task).toolbox().items()}
    return play(env, task, moves, adviser=ResolvedAdviser(load_graph(expert_graph(env.name), tools)), **options)
