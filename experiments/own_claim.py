"""The method's own claim, with a small solver: one learned procedure, given to it in four ways.

\b
    python experiments/serve_openvino.py smollm3 &
    python experiments/own_claim.py house-rules 50 react sop advice automatic
    python experiments/own_claim.py alfworld 134 advice automatic --data "$(python experiments/data.py alfworld)"

`react` has no procedure, `sop` has its written form in the system prompt, `advice` is told the next step and makes
every call itself, and `automatic` lets code make the calls. On ALFWorld, `react` writes a thought and is shown the
admissible commands, as published baselines are.
"""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

import click

import pgraph
from pgraph.envs.bundled import alfworld
from pgraph.envs.loader import Wanted

SOLVER = {"name": "openai/smollm3", "api_base": "http://127.0.0.1:8080/v1", "tool_format": "json", "timeout": 3600}
TERSE, THINKING = SOLVER | {"terse": True, "max_tokens": 96}, SOLVER | {"max_tokens": 256}
WAYS = {
    "react": {"methods": ["react"]},
    "sop": {"methods": ["static"]},
    "advice": {"methods": ["pgraph"], "advice_only": True},
    "automatic": {"methods": ["strict"]},
}
GAMES = {}


class WatchedHousehold(alfworld.Household):
    async def start(self):
        GAMES[self.task.id] = self._game
        return await super().start()


class AdmissibleCommands(pgraph.Method):
    """Only the latest list is in a request, under the names of the tools."""

    async def advise(self, situation):
        by_tool = defaultdict(list)
        for command in GAMES[situation.episode.task_id].admissible_commands:
            verb, _, rest = command.replace("go to", "go_to").partition(" ")
            by_tool["put" if verb == "move" else verb].append(rest)
        lines = (f"{tool} {', '.join(each)}".strip() for tool, each in by_tool.items() if tool in situation.tools)
        return "\n".join(["The admissible commands:", *lines])


class Steps(pgraph.Listener):
    def __init__(self):
        self.advised = []

    def on_episode(self, episode, purpose):
        self.advised += [step for step in episode.steps if step.advice.startswith("Next step:")]


def names_the_call(step):
    """Whether the advice leaves no argument to the solver."""
    return "=<" not in step.advice and all(f"{name}=" in step.advice for name in step.arguments)


def house_rules(out):
    drafts = Path(__file__).parent / "learned/house-rules/seed-10"
    options = {"model": "none", "refiner_model": f"recorded:{drafts}", "test": False}
    return {"graph": pgraph.evolve("house-rules", seed=10, out=out / "learned", **options).out, "seed": 10}


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(["house-rules", "alfworld"]))
@click.argument("tasks", type=int)
@click.argument("ways", type=click.Choice(list(WAYS)), nargs=-1, required=True)
@click.option("--data", type=Path)
@click.option("--validation", is_flag=True, help="Leave the test split sealed.")
@click.option("--out", type=Path, default="runs/own-claim")
def main(name, tasks, ways, data, validation, out):
    split = (0, tasks, 0) if validation else (0, 0, tasks)
    learned = house_rules(out / name) if name == "house-rules" else {"graph": "learned", "data": data}
    for way in ways:
        env, steps = name, Steps()
        options = {"model": TERSE, "split": split, "rounds": 0, "concurrency": 32, **learned, **WAYS[way]}
        if (name, way) == ("alfworld", "react"):
            env = alfworld.environment(Wanted(options.pop("data"), split))
            env = replace(env, world=partial(WatchedHousehold, *env.world.args))
            options |= {"model": THINKING, "methods": [AdmissibleCommands]}
        result = pgraph.bench(env, test=not validation, listener=steps, out=out / name / f"{way}-{tasks}", **options)
        for method, each in result.methods.items():
            print(f"{way} ({method}): {each.score:.3f}, with {each.tokens:,.0f} tokens an episode")
        if steps.advised:
            print(f"{fmean(map(names_the_call, steps.advised)):.1%} of {len(steps.advised)} hints name the exact call")


if __name__ == "__main__":
    main()
