"""Sums up finished runs on Mars's worlds: the test's reward and score, and the game steps that training took.

    python experiments/learned/mars/summary.py runs/mars/* --plot mars.png

The plot has a point for each draft that the refiner tried. A replay tries only the drafts that were submitted.
"""

import argparse
import json
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure

from pgraph.envs.bundled.mars import crafter_score

COLUMNS = ("World", "Reward", "Score", "Lowest reward", "Alive at the end", "Game steps of training")


def episodes(run):
    with closing(sqlite3.connect(f"{(run / 'run.db').resolve().as_uri()}?mode=ro", uri=True)) as db:
        rows = db.execute("SELECT phase, graph, feedback, measures FROM episodes ORDER BY id").fetchall()
    return [
        {"phase": phase, "graph": graph, "feedback": feedback, **json.loads(m)} for phase, graph, feedback, m in rows
    ]


def summary(played):
    test = [each for each in played if each["phase"] == "test" and each["graph"] == played[-1]["graph"]]
    means = {name: fmean(each[name] for each in test) for name, value in test[0].items() if not isinstance(value, str)}
    return (
        means["reward"],
        crafter_score(means)["crafter_score"],
        min(each["reward"] for each in test),
        100 * fmean(each["feedback"].startswith("Alive") for each in test),
        sum(each["steps"] for each in played if each["phase"] != "test"),
    )


def curve(played):
    """Each draft's mean reward on the training maps that it ran, after the game steps that had been played by then."""
    steps, rewards, reached = 0, defaultdict(list), {}
    for each in played:
        steps += each["steps"]
        if each["phase"] in ("train", "try"):
            rewards[each["graph"]].append(each["reward"])
            reached[each["graph"]] = steps
    return sorted((reached[graph], fmean(rewards[graph])) for graph in reached)


def plot(runs, path):
    figure = Figure(figsize=(8, 3.5), layout="constrained")
    axes = figure.subplots()
    for world, played in runs.items():
        axes.plot(*zip(*curve(played), strict=True), marker="o", markersize=3, linewidth=1, label=world)
    axes.set(xlabel="Game steps played so far", ylabel="A draft's reward on training maps")
    figure.legend(frameon=False, loc="outside right upper")
    figure.savefig(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", type=Path, nargs="+")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    runs = {run.name: episodes(run) for run in options.runs}
    rows = {world: summary(played) for world, played in runs.items()}
    rows["Mean"] = tuple(map(fmean, zip(*rows.values(), strict=True)))
    print("|", " | ".join(COLUMNS), "|")
    for world, row in rows.items():
        print("| {} | {:.1f} | {:.1f} | {:.1f} | {:.0f}% | {:,.0f} |".format(world, *row))
    if options.plot:
        plot(runs, options.plot)


if __name__ == "__main__":
    main()
