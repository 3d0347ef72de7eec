"""The refund desk example, models that work it in each mode, and a person who answers its questions."""

import json
import re
from pathlib import Path

from pgraph.api.answers import approve, deny, reply, settle
from pgraph.api.run import run
from pgraph.envs.loader import import_file
from tests.support.scripted import Scripted, advised, call, text_of

EXAMPLE = Path(__file__).parent.parent.parent / "examples" / "refund_desk"
MODES = ("strict", "advised", "planned")
desk = import_file(EXAMPLE / "desk.py")


def offered(body):
    return [tool["function"]["name"] for tool in body["tools"]]


def staff(route="refund", plans=(), verdicts=("satisfied",), confidence=None):
    """A router, planner and validator. The second plan and verdict, if given, come after the first fell short."""
    confidence = {"router": 1, "planner": 1, "validator": 1} | (confidence or {})
    judged = []

    def script(body):
        if "hand_over" in offered(body):
            return call(route, confidence=confidence["router"])
        if "submit_plan" in offered(body):
            plan = plans[-1 if "fell short" in text_of(body) else 0]
            return call("submit_plan", steps=plan, confidence=confidence["planner"])
        judged.append(body)
        return call(verdicts[min(len(judged), len(verdicts)) - 1], message="So.", confidence=confidence["validator"])

    return script


def step(tool, when=None, **arguments):
    return {"tool": tool, "arguments": arguments} | ({"when": when} if when else {})


TICKET, ORDER, AMOUNT = {"fact": "ticket"}, {"fact": "order_id"}, {"fact": "step1.refundable"}
PLAN = [
    step("look_up_order", order_id=ORDER),
    step("hold_order", ticket=TICKET, order_id=ORDER),
    step("refund", ticket=TICKET, order_id=ORDER, amount=AMOUNT),
    step("write_receipt", path={"fact": "receipt"}, order_id=ORDER, amount=AMOUNT),
    step("notify_customer", order_id=ORDER),
]


def unsure(body):
    """Staff that doubt all they do. The validator asks for the amount before it judges."""
    is_told = "A person has answered" in text_of(body)
    doubts = dict.fromkeys(["router", "planner", "validator"], 0.3)
    plan = PLAN[:4] if is_told else PLAN[:2]
    return staff(plans=[plan], verdicts=["satisfied" if is_told else "needs_information"], confidence=doubts)(body)


def follows_advice(body):
    known = json.loads(re.search(r"Known: (\{.*\})", text_of(body))[1])
    known |= {"amount": {"A1": 40, "A2": 250, "A3": 180}[known["order_id"]], "path": f"{known['order_id']}.txt"}
    name = advised(body)
    [parameters] = [tool["function"]["parameters"] for tool in body["tools"] if tool["function"]["name"] == name]
    return call(name, **{each: known.get(each, "Refunded.") for each in parameters["properties"]})


def start(mode, order, tools=EXAMPLE / "desk.py", graph="refund.yaml", **settings):
    scripts = {"advised": follows_advice, "planned": staff(plans=[PLAN])}
    model = {"model": Scripted(scripts[mode])} if mode in scripts else {}
    settings = {
        "mode": mode,
        "out": "run",
        "max_steps": 14,
        "guards": {"workspace": "desk/receipts"},
        **model,
        **settings,
    }
    return run(EXAMPLE / graph, tools, {"ticket": "T1", "order_id": order}, **settings)


def see_through(mode, order, approves=True, **settings):
    """Run to the end. The person settles a doubt by looking at the desk."""
    while question := (result := start(mode, order, **settings)).question:
        if question.kind == "approval":
            (approve if approves else deny)("run", by="dana")
        elif question.kind == "confidence":
            (approve if approves or question.tool != "validator" else deny)("run", by="dana")
        elif question.kind == "information":
            reply("run", text="40", by="dana")
        else:
            settle("run", _TRACES[question.tool](question.arguments.get("amount", 0)), by="dana")
    return result


def state():
    """The ledger's entries, the receipts and the messages sent."""
    receipts = sorted(path.name for path in Path("desk/receipts").iterdir())
    return desk.sql("SELECT kind, amount FROM ledger"), receipts, Path("desk/outbox.txt").read_text().splitlines()


def _booked(kind, sign=1):
    return lambda amount: (kind, sign * amount) in state()[0]


_TRACES = {
    "hold_order": _booked("hold"),
    "refund": _booked("refund"),
    "notify_customer": lambda _: bool(state()[2]),
    "undo hold_order": _booked("release"),
    "undo refund": _booked("reversal", -1),
    "undo write_receipt": lambda _: not state()[1],
}
