"""How often a graph mined from logs names a successful run's next tool, on tasks that it never saw.

python experiments/learn_held_out.py gpt-4o-airline.json

Tasks are cut into five folds, ten times over. Each call that worked in a held-out run with the full score is one
prediction. The baseline counts the successors of each tool in the successful training runs.
"""

import random
import sys
from collections import Counter, defaultdict
from statistics import fmean

import numpy as np

from pgraph.agents.tracker import Tracker, tool_of
from pgraph.api.guide import load_guide
from pgraph.core.tools.tool import FINISH
from pgraph.evolution.corpus import Corpus
from pgraph.evolution.transitions import transitions
from pgraph.formats.logs import log_files

FOLDS, SHUFFLES = 5, 10


def advised(guide, run):
    """Before each call, and before the end: the tools that the advice names, in its order."""
    tracker = Tracker(guide.adviser.graph, run)
    for step in run.actions:
        yield list(dict.fromkeys(map(tool_of, tracker.routes)))
        tracker.follow(step)
    yield list(dict.fromkeys(map(tool_of, tracker.routes)))


def predictions(corpus, held_out):
    training = corpus.without(held_out)
    guide = load_guide(training.mined())
    successors, overall = defaultdict(Counter), Counter()
    for move in (move for run in training.episodes if run.score == 1 for move in transitions(run)):
        successors[move.source][move.target] += 1
        overall[move.target] += 1
    for run in corpus.episodes:
        if run.task_id in held_out and run.score == 1:
            for move, named in zip(transitions(run), advised(guide, run), strict=True):
                ranked = [tool for tool, _ in (successors[move.source] or overall).most_common()]
                hits = named[:1], ranked[:1], named, ranked[: len(named)]
                yield run.task_id, move.target, [move.target in each for each in hits], len(named)


def interval(rows, ours, theirs):
    """Of the difference, by a bootstrap over tasks."""
    totals = defaultdict(lambda: np.zeros(2))
    for task, _, hits, _ in rows:
        totals[task] += hits[ours] - hits[theirs], 1
    draws = np.random.default_rng(0).choice(list(totals.values()), (10_000, len(totals))).sum(axis=1)
    return np.percentile(draws[:, 0] / draws[:, 1], [2.5, 97.5])


def main(*logs):
    corpus = Corpus.read(log_files(logs), whole=True)
    tasks, rows = sorted({run.task_id for run in corpus.episodes}), []
    for seed in range(SHUFFLES):
        order = random.Random(seed).sample(tasks, len(tasks))
        for fold in range(FOLDS):
            rows += predictions(corpus, set(order[fold::FOLDS]))
    for title, chosen in ("Tool calls", [row for row in rows if row[1] != FINISH]), ("Calls and endings", rows):
        print(f"{title}: {len(chosen) // SHUFFLES} in {len({row[0] for row in chosen})} tasks")
        for label, ours in ("first named", 0), (f"any named ({fmean(row[3] for row in chosen):.1f} on average)", 2):
            graph, baseline = (fmean(row[2][column] for row in chosen) for column in (ours, ours + 1))
            low, high = interval(chosen, ours, ours + 1)
            print(f"  {label}: graph {graph:.1%}, baseline {baseline:.1%}, difference {low:+.1%} to {high:+.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
