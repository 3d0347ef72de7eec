"""Seconds for each command, and of its Python call, as Markdown tables.

python -m experiments.timings [graphs|runs|batches|logs|others ...]
"""

import os
import shutil
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path
from random import Random
from statistics import median_low
from tempfile import TemporaryDirectory

import click

from experiments.timings.jobs import SERIES

MOST_START_SECONDS, MOST_GROWTH = 0.6, 12
ENOUGH_SECONDS = 5
TIMED_CALL = """
import os, sys, time, pgraph
for folder in sys.argv[1:]:  # the first, which is small, only loads the modules
    os.chdir(folder)
    start = time.perf_counter()
    pgraph.{call}
print(time.perf_counter() - start)
"""


def spawn(job, arguments, *folders):
    """Runs Python in the last of the folders. Returns what it printed, how long it took and what it used."""
    for folder in folders:
        for old in folder.glob("out*"):
            shutil.rmtree(old) if old.is_dir() else old.unlink()
        if job.changes:
            shutil.copytree(folder / job.changes, folder / "out")
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    started = time.perf_counter()
    child = subprocess.Popen([sys.executable, *arguments], cwd=folders[-1], **pipes)
    printed = child.stdout.read()
    _, status, used = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"This failed: {job}\n{printed.decode()[-2000:]}")
    return printed, time.perf_counter() - started, used


def command(job, folder):
    _, seconds, used = spawn(job, ["-m", "pgraph", *job.command.split()], folder)
    return seconds, used.ru_maxrss / 1e3


def call(job, warm_up, folder):
    printed, *_ = spawn(job, ["-c", TIMED_CALL.format(call=job.call), warm_up, folder], warm_up, folder)
    return (float(printed.split()[-1]),)


def median(tries, measure, *arguments):
    """Of a few tries, or of one that is long."""
    results = [measure(*arguments)]
    while len(results) < tries and sum(each[0] for each in results) < ENOUGH_SECONDS:
        results.append(measure(*arguments))
    return median_low(results)


def row(series, job, tries, warm_up, folders):
    commands = [median(tries, command, job, folder) for folder in folders]
    calls = [median(tries, call, job, warm_up, folder)[0] for folder in folders]
    cells = [f"{seconds:.2f} / {inside:.3f}" for (seconds, _), inside in zip(commands, calls, strict=True)]
    if commands[0][0] >= MOST_START_SECONDS and not series.calls_a_model:
        cells[0] = f"**{cells[0]}**"
    growth = "" if len(calls) < 3 else f"{calls[-1] / calls[-2]:.1f}"
    return [*cells, f"**{growth}**" if float(growth or 0) > MOST_GROWTH else growth, f"{commands[-1][1]:,.0f}"]


def table(series, sizes, only, tries, seed, root):
    warm_up, *folders = [root / str(number) for number in range(len(sizes) + 1)]
    for folder, size in zip([warm_up, *folders], [sizes[0], *sizes], strict=True):
        folder.mkdir()
        with chdir(folder):
            series.write(size, Random(f"{seed}:{folder.name}"))
    yield ["Command / Python call", *(f"{size:,} {series.unit}" for size in sizes), "Growth", "Peak MB"]
    yield ["---"] * (len(sizes) + 3)
    for name, job in series.jobs.items():
        if name.startswith(only):
            yield [name, *row(series, job, tries, warm_up, folders)]


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(SERIES))
@click.option("--only", multiple=True, default=[""], help="Time only the jobs whose names begin with this.")
@click.option("--sizes", default=4, help="How many of each series' sizes to use, from the smallest.")
@click.option("--tries", default=3, help="The most for each figure.")
@click.option("--seed", default=0, help="Another seed draws other inputs.")
def main(names, only, sizes, tries, seed):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled once
    for series in map(SERIES.get, names or SERIES):
        with TemporaryDirectory() as root:
            for cells in table(series, series.sizes[:sizes], only, tries, seed, Path(root)):
                print(f"| {' | '.join(cells)} |", flush=True)
        print()


main()
