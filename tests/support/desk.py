"""The example desk, with a graph that has advice, an automatic step and a precondition, and models for it."""

import json
import re
import sys
import time
from importlib import import_module

import pgraph
from tests.conftest import ROOT
from tests.support.scripted import called, calls, say, text_of

EXAMPLES = ROOT / "examples" / "agents"
OFFLINE = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "HF_HUB_OFFLINE": "1",
    "HF_DATASETS_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "OTEL_SDK_DISABLED": "true",
    "DO_NOT_TRACK": "1",
}
"""No framework may send anything but to the test's servers."""
GRAPH = pgraph.Graph(
    nodes=[
        *({"id": name} for name in ("Start", "look_up_order", "refund", "End")),
        {"id": "send_coupon", "description": "Apologize."},
        {"id": "reship", "action": "reship(order=order)", "auto": True},
    ],
    edges=[
        {"source": "Start", "target": "look_up_order"},
        {"source": "look_up_order", "target": "reship", "when": 'status == "lost"'},
        {"source": "look_up_order", "target": "send_coupon", "when": 'status == "late"'},
        {"source": "look_up_order", "target": "refund", "when": 'status == "damaged"'},
        *({"source": name, "target": "End"} for name in ("reship", "send_coupon", "refund")),
    ],
    preconditions=[{"tool": "refund", "when": 'status == "damaged"', "reason": "Only damage is paid for."}],
)


def example(name):
    sys.path.insert(0, str(EXAMPLES))
    try:
        return import_module(name)
    finally:
        sys.path.remove(str(EXAMPLES))


desk = example("desk")


def use(body, *names):
    order = json.dumps({"order": re.search(r"A1\d\d", text_of(body))[0]})
    ids = [f"call_{len(called(body)) + number}" for number in range(len(names))]
    return calls(*((name, order) for name in names), ids=ids)


def answer(body):
    own = [each["function"]["name"] for each in body.get("tools", ())]
    for name in {"final_answer", "submit"}.intersection(own):
        return calls((name, '{"answer": "Sorted."}'), ids=["call_last"])
    return say("Sorted.")


def obedient(body):
    """Follows advice. Left alone, it looks the order up and refunds it."""
    told = str(body["messages"][-1].get("content"))
    names = re.findall(r"Next step: call (\w+)", told) or ["look_up_order", "refund"][len(called(body)) :]
    if "Next step: give your final answer" in told or not names or names[0] in ("final_answer", "submit"):
        return answer(body)
    return use(body, names[0])


def half_taught(body):
    """Left alone, it knows the remedy for every second order, so that there is something to mine."""
    order = re.search(r"A1\d\d", text_of(body))[0]
    knows = len(called(body)) == 1 and int(order[1:]) % 2 and "Next step" not in str(body["messages"][-1])
    return use(body, desk.REMEDIES[desk.ORDERS[order]]) if knows else obedient(body)


def hasty(body):
    """Tries a refund before anything else."""
    return obedient(body) if called(body) else use(body, "refund")


class Overlapping:
    """A slow script, which notes the most requests that it had at once."""

    def __init__(self, script):
        self.script, self.now, self.most = script, [], 0

    def __call__(self, body):
        self.now.append(body)
        self.most = max(self.most, len(self.now))
        time.sleep(0.1 if self.most < 2 else 0)
        self.now.pop()
        return self.script(body)
