"""Tokens to reach the same test score, with simulated models: python -m experiments.cost.tokens"""

import itertools
import json
from collections import defaultdict
from pathlib import Path

import click

from experiments.cost import summary
from experiments.cost.arms import SETTINGS
from experiments.cost.procedures import PROCEDURES
from experiments.cost.simulated import MARKS, Cell, Curve, simulate


def curve_of(cell: Cell, out: Path) -> Curve:
    file = out / cell.arm / f"{cell.env}-{cell.validation}-{cell.proposer}-{cell.seed}.json"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(simulate(cell)))
    return [(tokens, share) for tokens, share in json.loads(file.read_text())]


@click.command(help=__doc__)
@click.option("--env", "envs", multiple=True, type=click.Choice(list(PROCEDURES)), default=list(PROCEDURES))
@click.option("--arm", "arms", multiple=True, type=click.Choice(list(SETTINGS)), default=list(SETTINGS))
@click.option("--validation", "sizes", multiple=True, type=click.IntRange(1), default=[20, 100])
@click.option("--seeds", type=click.IntRange(1), default=5)
@click.option("--first-seed", default=100, help="Seeds below 100 were used in tuning.")
@click.option("--out", type=Path, default="runs/cost", help="Keeps the runs. Delete an arm's folder to run it again.")
@click.option("--plot", "picture", type=Path)
def main(
    envs: list[str], arms: list[str], sizes: list[int], seeds: int, first_seed: int, out: Path, picture: Path | None
) -> None:
    results: summary.Results = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for seed, size, proposer, env, arm in itertools.product(range(seeds), sizes, ("erring", "flawless"), envs, arms):
        results[size, proposer][env][arm].append(curve_of(Cell(arm, env, size, proposer, first_seed + seed), out))
    for mark in MARKS:
        click.echo(f"\nMillion tokens to get {mark:.0%} of the way from ReAct's score to that of perfect advice\n")
        click.echo(summary.tokens_table(results, mark))
        click.echo("\nAs shares of each peer's tokens, from the lowest environment to the highest\n")
        click.echo(summary.shares_table(results, mark))
    if picture:
        summary.plot(results, MARKS[-1], picture)


if __name__ == "__main__":
    main()
