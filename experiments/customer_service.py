"""Path and outcome accuracy on customer-service's free-text cases: the strict graph with a chooser, beside ReAct.

    python experiments/customer_service.py [--model M] [--cases 20] [--out DIR]

A case takes about ten model calls over the three arms. The same command with the same --out resumes.
"""

import json
from dataclasses import replace
from statistics import fmean
from typing import Any

import click
from scipy.stats import binomtest

from pgraph.agents.advice import Adviser
from pgraph.agents.chooser import Chooser
from pgraph.agents.solver import Solver
from pgraph.agents.strict import StrictPolicy
from pgraph.cli.options import model_options, settings_from
from pgraph.core.episode import Episode
from pgraph.core.loops import run_blocking
from pgraph.core.purpose import Purpose
from pgraph.core.task import Task
from pgraph.display.progress import watching
from pgraph.envs.bundled import customer_service
from pgraph.envs.bundled.customer_service.industry import industries
from pgraph.envs.loader import Wanted, expert_graph
from pgraph.graph.files import load_graph
from pgraph.runtime.llm.roles import build_models
from pgraph.runtime.resume.folder import open_run, open_runner
from pgraph.runtime.resume.identity import model_identity
from pgraph.training.prepare import make_settings


def with_policy(task: Task) -> Task:
    """The policy comes first, where a prefix cache can keep it."""
    policy = industries()[task.facts["industry"]].written_policy()
    return task.model_copy(update={"id": f"{task.id}+policy", "input": f"{policy}\n\nThe request: {task.input}"})


def figures(tasks: list[Task], episodes: list[Episode]) -> dict[str, Any]:
    verdicts = list(map(customer_service.verdict, tasks, episodes))
    found: dict[str, Any] = {"n": len(tasks)}
    for name in ("path", "outcome"):
        right = sum(getattr(verdict, name) for verdict in verdicts)
        interval = binomtest(right, len(tasks)).proportion_ci(method="wilson")
        found[name] = {"accuracy": right / len(tasks), "interval": [round(float(end), 2) for end in interval]}
    for name in ("calls", "tokens"):
        found[f"{name}_per_case"] = fmean(sum(getattr(used, name) for used in e.usage.values()) for e in episodes)
    return found


async def measure(count: int, **options: Any) -> dict[str, Any]:
    settings = make_settings(options)
    free_text = [task for task in customer_service.cases(2 * count, settings.seed) if "intent" not in task.facts]
    tasks = sorted(free_text, key=lambda task: task.facts["industry"])
    env = replace(customer_service.environment(Wanted()), tasks=tasks)
    graph = load_graph(expert_graph(env.name) or "")
    with watching(True) as progress:
        models = build_models(settings, ["solver"], progress)
        model = models["solver"]
        react = Solver.of(model, Adviser())
        arms = {
            "strict graph with a chooser": (StrictPolicy(graph, Chooser.of(model)), tasks),
            "ReAct with the written policy": (react, list(map(with_policy, tasks))),
            "ReAct": (react, tasks),
        }
        identity = {"seed": settings.seed, "graph": graph.digest, **model_identity(settings)}
        with open_run(settings, identity, models, progress) as run, open_runner(run, env, settings, progress) as runner:
            results = {
                name: figures(tasks, await runner.batch(*arm, Purpose("test", method=name)))
                for name, arm in arms.items()
            }
    return {"model": model.name, "seed": settings.seed, "arms": results}


@click.command(help=__doc__)
@click.option("--cases", "count", type=click.IntRange(1), default=20, show_default=True)
@click.option("--seed", type=int, default=0)
@click.option("--out", metavar="DIR")
@model_options
def main(count: int, **options: Any) -> None:
    click.echo(json.dumps(run_blocking(measure(count, **settings_from(options))), indent=2))


if __name__ == "__main__":
    main()
