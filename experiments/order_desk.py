"""The README's first command on several seeds, beside ReAct with the written policy and the learned graph alone.

python experiments/order_desk.py 0 1 2

With --floor it asks no model, and scores the best script that makes the same calls on every ticket.
"""

import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import fmean

import click

import pgraph
from pgraph.envs.bundled import order_desk
from pgraph.envs.loader import Wanted
from pgraph.envs.splits import split_tasks


def constant_script(seed: int) -> list[object]:
    """Chosen on the training tasks, and scored on the test tasks. No ticket needs more than three calls."""
    splits = split_tasks(order_desk.environment(Wanted(seed=seed)), None, seed)
    tools = dict.fromkeys(tool for task in splits.train for tool in order_desk.required_calls(task.data))

    def score(script: tuple[str, ...], tasks: Sequence[pgraph.Task]) -> float:
        episode = pgraph.Episode("", "", steps=[pgraph.Step(tool) for tool in script], status="done")
        return fmean(order_desk.score(task, episode)[0] for task in tasks)

    scripts = (script for length in (1, 2, 3) for script in product(tools, repeat=length))
    best = max(scripts, key=lambda script: score(script, splits.train))
    return [seed, ", ".join(best), f"{score(best, splits.test):.2f}"]


def row(seed: int, model: str, out: Path) -> list[object]:
    env = order_desk.environment(Wanted(seed=seed))
    started = time.perf_counter()
    learned = pgraph.evolve(env, seed=seed, model=model, out=out / f"seed{seed}")
    minutes = (time.perf_counter() - started) / 60

    informed = replace(env, description=f"{env.description}\n\n{order_desk.WRITTEN_POLICY}")
    told = pgraph.evolve(informed, seed=seed, model=model, rounds=0, out=out / f"seed{seed}-policy")

    # `test` runs on the validation split, so the test tasks are handed to it as that.
    on_test_tasks = replace(env, tasks={"validation": split_tasks(env, None, seed).test}, split=None)
    (exported,) = pgraph.export(learned.out, out / f"seed{seed}.yaml").files
    alone = pgraph.test(exported, env=on_test_tasks, scenarios=0).score

    arms = [learned.test.arms["graph"], learned.test.arms["react"], told.test.arms["react"]]
    scores = [f"{arm.score:.2f} ({arm.solved:.0%})" for arm in arms]
    gain = "{:+.2f} ({:+.2f} to {:+.2f})".format(learned.test.diff, *learned.test.interval)
    return [seed, *scores[:2], gain, scores[2], f"{alone:.2f}", sum(learned.calls.values()), f"{minutes:.1f}"]


@click.command(help=__doc__)
@click.argument("seeds", type=int, nargs=-1, required=True)
@click.option("--model", default="embedded")
@click.option("--out", type=Path, default="runs/order-desk")
@click.option("--floor", is_flag=True)
def main(seeds: tuple[int, ...], model: str, out: Path, floor: bool) -> None:
    if floor:
        print("| Seed | Constant script | Test score |")
    else:
        print("| Seed | Graph | ReAct | Gain | ReAct with the policy | Graph alone | Calls | Minutes |")
    for seed in seeds:
        cells = constant_script(seed) if floor else row(seed, model, out)
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
