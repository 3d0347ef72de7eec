"""One script that plays every role of a comparison on order-desk."""

import json
import re

from pgraph import bench
from tests.support.scripted import Scripted, advised, call, called, say, text_of

SMALL = {"split": (6, 4, 4), "rounds": 1, "batch": 6, "out": "out", "progress": False}
RULE = "Always call look_up_order first."
EDITS = {
    "add_nodes": [{"id": "look_up_order"}, {"id": "escalate"}],
    "delete_edges": [{"source": "Start", "target": "End"}],
    "add_edges": [
        {"source": "Start", "target": "look_up_order"},
        {"source": "look_up_order", "target": "escalate"},
        {"source": "escalate", "target": "End"},
    ],
}
REPLIES = {
    '{"add_nodes"': EDITS,
    '{"summary"': {"summary": f"Summary: {RULE}"},
    '{"operations"': {"operations": [{"operation": "add", "insight": f"Insight: {RULE}"}]},
    '"guideline": text': {"context": "Nothing is known.", "guideline": f"Guideline: {RULE}"},
    '"numbers"': {"context": "A new ticket.", "numbers": [1, 99]},
    '{"workflows"': {"workflows": [{"goal": "Settle a ticket", "steps": [f"Workflow: {RULE}", "Act."]}]},
    '{"rules"': {"rules": [f"Rule: {RULE}"]},
}


def desk(body):
    """The solver escalates every ticket. It first looks up the odd ones, and all if any advice names that tool."""
    text = text_of(body)
    if not body.get("tools"):
        return say(next((json.dumps(reply) for sign, reply in REPLIES.items() if sign in text), "Be careful."))
    done = called(body)
    if "escalate" in done:
        return call("finish")
    looks = not done and ("look_up_order" in text or int(re.search(r"Ticket (\d+)", text)[1]) % 2)
    return call(advised(body) or ("look_up_order" if looks else "escalate"))


def compare(model=None, env="order-desk", **settings):
    solver = {} if "models" in settings else {"model": model or Scripted(desk)}
    return bench(env, **{**SMALL, **solver, **settings})
