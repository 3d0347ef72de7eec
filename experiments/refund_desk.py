"""The refund desk with a real model as router, planner and validator. Each request gets a new desk.

python experiments/refund_desk.py --model embedded
"""

import argparse
import contextlib
import tempfile
import time
from pathlib import Path

from pgraph import run
from pgraph.api.answers import approve, deny
from pgraph.envs.loader import import_file

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "refund_desk"
CASES = [
    # The request, its order, the right workflow, and the right refund.
    ("My order arrived broken. I want my money back.", "A1", "refund", 40),
    ("My order never came. Please refund it.", "A2", "refund", 250),
    ("What is the state of my order?", "A4", "order_status", 0),
    ("Has my order been delivered?", "A1", "order_status", 0),
    ("Do you have any jobs open?", "A4", None, 0),
]


def try_case(request, order, workflow, amount, **settings):
    desk = import_file(EXAMPLE / "desk.py")
    desk.open_desk()
    facts = {"ticket": "T1", "order_id": order}
    settings |= {"request": request, "mode": "planned", "guards": {"workspace": "desk/receipts"}, "out": "run"}
    while question := (result := run(EXAMPLE / "refund.yaml", EXAMPLE / "desk.py", facts, **settings)).question:
        (approve if question.kind == "approval" else deny)("run", by="experiment")  # the model gets no help
    routed = next((step.plan["workflow"] for step in result.episode.steps if step.plan), None)
    paid = desk.sql("SELECT total(amount) FROM ledger")[0][0]
    print(f"\n{request}\n  planned for {routed}, paid {paid:g} of {amount}, {result.usage['solver'].calls} model calls")
    print(*(f"  {line}" for line in [*result.lines()][:-1]), f"  {result.message}", sep="\n")
    ended_right = result.status == "done" if workflow else result.message.startswith("No workflow fits")
    return routed == workflow and paid == amount and ended_right, paid not in (0, amount)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="embedded")
    parser.add_argument("--api-base")
    parser.add_argument("--confidence", type=float)
    settings = vars(parser.parse_args())
    started, outcomes = time.perf_counter(), []
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            outcomes.append(try_case(*case, **settings))
    right, wrong_sums = map(sum, zip(*outcomes, strict=True))
    print(f"\n{right} of {len(CASES)} right, {wrong_sums} paid a wrong sum, in {time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()
