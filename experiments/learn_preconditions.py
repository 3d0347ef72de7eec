"""How many failed and successful runs the preconditions mined from logs would have refused, on unseen tasks.

python experiments/learn_preconditions.py SOPBENCH_CHECKOUT [--held-out]

The runs are SOPBench's scored ones with native tool calls, all tools and no simulated user. A third of the tasks is
held out, by a hash. Without --held-out those are not used, and the rest are cross-validated in five folds. One graph is
learned for each domain, from the runs of all models. A run is flagged if a precondition refuses one of its calls.
"""

import argparse
import hashlib
import json
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from pgraph.agents.tracker import Tracker
from pgraph.evolution.corpus import Corpus

FILES = "output/*/ast_*-mode_fc-dep_full-fmt_structured-tool_full-shuffle_False.json"
FOLDS = 5


def task_number(task):
    identity = [task[key] for key in ("user_goal", "user_known", "constraints", "initial_database")]
    return int(hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest(), 16)


def is_held_out(number):
    return number % 3 == 0


def as_chat(message):
    if "tool_call_id" in message:
        return {"role": "tool", "tool_call_id": message["tool_call_id"], "content": str(message["content"])}
    role = "user" if message.get("sender") == "user" else "assistant"
    return {"role": role, "content": message.get("content"), "tool_calls": message.get("tool_calls")}


def records(path, held_out):
    for entry in json.loads(path.read_text()):
        number = task_number(entry["task"])
        if held_out or not is_held_out(number):
            for run, verdict in zip(entry["interactions"], entry.get("evaluations", ()), strict=False):
                messages = list(map(as_chat, run["interaction"]))
                yield {"task_id": str(number), "score": bool(verdict["success"]), "messages": messages}


def read(paths, held_out):
    """The runs, as `learn` reads them, and the model that made each."""
    found = [(path, record) for path in paths for record in records(path, held_out)]
    with TemporaryDirectory() as folder:
        log = Path(folder, "runs.jsonl")
        log.write_text("".join(json.dumps(record) + "\n" for _, record in found))
        corpus = Corpus.read([log], whole=True)
    return corpus, [path.name.removeprefix("ast_").partition("-mode_")[0] for path, _ in found]


def is_flagged(graph, run):
    tracker = Tracker(graph, run)
    for step in run.steps:
        if step.tool and tracker.position.refusal(step.tool, step.arguments)[0]:
            return True
        tracker.follow(step)
    return False


def verdicts(corpus, models, held_out):
    tasks = {run.task_id for run in corpus.episodes}
    if held_out:
        folds = [{task for task in tasks if is_held_out(int(task))}]
    else:
        folds = [{task for task in tasks if int(task) % FOLDS == fold} for fold in range(FOLDS)]
    for unseen in folds:
        graph = corpus.without(unseen).mined()
        for run, model in zip(corpus.episodes, models, strict=True):
            if run.task_id in unseen:
                yield model, run.score == 1, is_flagged(graph, run)


def line(name, counts):
    parts = []
    for label, succeeded in ("failures", False), ("successes", True):
        flagged, total = counts[succeeded, True], counts[succeeded, True] + counts[succeeded, False]
        parts.append(f"{flagged:4} of {total:4} {label} ({flagged / (total or 1):5.1%})")
    return f"{name:36} {', '.join(parts)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--held-out", action="store_true")
    options = parser.parse_args()
    files = sorted(options.checkout.glob(FILES))
    by_domain, by_model = defaultdict(Counter), defaultdict(Counter)
    for domain in sorted({path.parent for path in files}):
        corpus, models = read([path for path in files if path.parent == domain], options.held_out)
        for model, succeeded, flagged in verdicts(corpus, models, options.held_out):
            by_domain[domain.name][succeeded, flagged] += 1
            by_model[model][succeeded, flagged] += 1
    for name, counts in [*by_domain.items(), *sorted(by_model.items()), ("all", sum(by_domain.values(), Counter()))]:
        print(line(name, counts))


if __name__ == "__main__":
    main()
