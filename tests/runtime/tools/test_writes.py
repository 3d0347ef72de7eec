"""A real write is made once, and what is said of it is true, however it fails."""

import json
import math
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import pytest
from pydantic import BaseModel

import pgraph
from tests.support.chains import chain, counted, go
from tests.support.refund_desk import staff, step
from tests.support.scripted import Scripted, call, called, calls, say

ERRORS = [ValueError("no JSON"), KeyError("id"), RuntimeError("odd"), ConnectionError("reset"), TimeoutError()]


@pytest.mark.parametrize("error", ERRORS)
def test_a_write_that_raises_after_its_effect_is_undone_in_a_rollback(error):
    undone = []
    pay = counted(error, name="pay", verify=lambda: True, undo=lambda: undone.append(1))
    result = go(pay, counted(pgraph.ToolError("no address")))
    assert (result.status, pay.calls, undone, result.undone) == ("escalated", 1, [1], ["pay()"])


@pytest.mark.parametrize("error", ERRORS)
def test_with_no_verify_a_person_says_whether_it_happened(error):
    pay = counted(error)
    assert [go(pay).question.kind, go(pay).question.kind] == ["doubt", "doubt"]
    pgraph.settle("run", True, by="dana")
    assert (go(pay).status, pay.calls) == ("done", 1)


def test_an_error_that_did_nothing_stands_and_is_not_asked_about_again():
    pay = counted(ValueError("too much"))
    assert "ValueError: too much" in go(pay).message
    pgraph.settle("run", False, by="dana")
    assert (go(pay).status, pay.calls) == ("escalated", 1)


@pytest.mark.parametrize(
    ("error", "verify", "status"),
    [
        (ValueError(), lambda: False, "escalated"),
        (ConnectionError(), lambda: False, "waiting"),
        (ValueError(), lambda result: result is not None, "waiting"),
    ],
)
def test_a_no_from_verify_counts_only_if_it_can_know(error, verify, status):
    assert go(counted(error, verify=verify)).status == status


def test_an_idempotent_call_that_keeps_failing_is_not_left_out_of_the_rollback():
    undone = []
    hold = counted(ValueError(), name="hold", effect="idempotent", undo=lambda: undone.append(1))
    tools = hold, counted(pgraph.ToolError("no"))
    assert go(*tools).question.kind == "doubt"
    pgraph.settle("run", True, by="dana")
    assert (go(*tools).undone, undone) == (["hold()"], [1])


def test_trying_again_with_a_default_spelt_out_is_the_same_call():
    paid = []

    @pgraph.tool(verify=lambda: bool(paid))
    def pay(ticket: str, currency: str = "EUR"):
        paid.append(ticket)
        raise ValueError("no JSON")

    def script(body):
        return call("pay", ticket="T1", **{"currency": "EUR"} if called(body) else {})

    result = pgraph.run(None, [pay], mode="advised", model=Scripted(script))
    assert (result.question.kind, paid) == ("approval", ["T1"]) and "repeats a write" in result.message


def test_a_write_with_a_wrong_result_is_not_made_again():
    paid = []

    def pay() -> int:
        paid.append(1)
        return "fine"

    pgraph.run(None, [pay], mode="advised", model=Scripted(lambda body: call("pay")), max_steps=3)
    assert paid == [1]


class State(Enum):
    PAID = "paid"


class Line(NamedTuple):
    amount: Decimal


class Receipt(BaseModel):
    day: date


class Plain:
    def __init__(self, number):
        self.number = number

    def __eq__(self, other):
        return self.number == other.number


@dataclass(frozen=True)
class Entry:
    id: int
    more: object


@pytest.mark.parametrize(
    "returned",
    [
        Entry(7, [State.PAID, Line(Decimal("2.50")), Receipt(day=date(2027, 1, 2)), Plain(3)]),
        {1: (b"\xff", {2}), "path": Path("a"), "list": ["lost", "x", None]},
    ],
)
def test_an_undo_gets_the_result_as_it_was_returned_also_after_a_resume(returned):
    got = []
    tools = counted(returned, name="pay", undo=lambda result: got.append(result)), counted(risk="high")
    go(*tools, out="denied at once", guards={"policy": {"high": "deny"}})
    go(*tools)
    pgraph.deny("run", by="dana")
    assert (go(*tools).status, got) == ("denied", [returned, returned])


def test_a_result_that_cannot_be_rebuilt_is_not_passed_off_as_text():
    tools = counted(Lock(), name="pay", undo=lambda result: pytest.fail("called")), counted(risk="high")
    go(*tools)
    pgraph.deny("run", by="dana")
    result = go(*tools)
    assert (result.status, result.undone) == ("escalated", []) and "a lock cannot be stored" in result.message


def test_an_allowed_write_of_a_batch_is_not_repeated_after_a_crash():
    send = counted(KeyboardInterrupt(), None, name="send")
    env = pgraph.Environment(
        tasks={"validation": [{"input": "Mail."}]}, tools=[send], allow_writes=["send"], score=lambda task, episode: 1
    )

    def evolve():
        model = Scripted(lambda body: say("Sent.") if called(body) else call("send"))
        return pgraph.evolve(env, model=model, rounds=0, test=False, concurrency=1, out="run", progress=False)

    with pytest.raises(KeyboardInterrupt):
        evolve()
    with pytest.raises(pgraph.Stopped, match="was begun before a crash"):
        evolve()
    pgraph.settle("run", True, by="dana")
    assert (evolve().status, send.calls) == ("finished", 1)


def test_an_interrupted_run_names_its_folder_and_logs_the_write_under_way(cli):
    Path("tools.py").write_text("def hold(): ...\ndef pay(): raise KeyboardInterrupt")
    pgraph.save_graph(chain(counted(name="hold"), counted(name="pay")), "graph.yaml")
    outcome = cli("run", "graph.yaml", "--tools", "tools.py")
    (folder,) = Path("runs").iterdir()
    logged = [json.loads(line) for line in (folder / "audit.jsonl").read_text().splitlines()]
    assert outcome.exit_code == 3 and f"--out {folder}" in outcome.stderr
    assert [each["tool"] for each in logged] == ["hold", "pay"] and "may have" in logged[1]["observation"]


class Order(BaseModel):
    total: Decimal


def decide(when, returned, declared=None, **settings):
    """Pays unless `when` holds."""
    look, pay = counted(returned, name="look", effect="read"), counted(name="pay")
    look.__annotations__ = {"return": declared} if declared else {}
    edges = [("Start", "look", ""), ("look", "End", when), ("look", "pay", "ALWAYS"), ("pay", "End", "")]
    graph = pgraph.Graph(
        nodes=[{"id": name} for name in ("Start", "look", "pay", "End")],
        edges=[{"source": source, "target": target, "when": when} for source, target, when in edges],
    )
    return pgraph.run(graph, [look, pay], **settings), pay.calls


@pytest.mark.parametrize(
    ("when", "returned"),
    [
        ("total == 0", Order(total=Decimal("0.00"))),
        ("total == 250.10", {"total": Decimal("250.10")}),
        ("more[0].total > 200", Entry(1, [Order(total=Decimal("250.10"))])),
        ("look > 200", Decimal("1E+3")),
        ("limit == 0.1", None),
    ],
)
def test_a_decimal_is_a_number(when, returned):
    result, paid = decide(when, returned, input={"limit": Decimal("0.10")})
    assert (result.status, paid) == ("done", 0)


@pytest.mark.parametrize("returned", [{"total": math.nan}, {"total": Decimal("NaN")}, '{"total": NaN}'])
def test_a_comparison_with_nan_stops_the_run(returned):
    result, paid = decide("total > 200", returned)
    assert (result.status, paid) == ("failed", 0) and "NaN" in result.message


def test_a_misspelt_fact_is_refused_before_the_run():
    with pytest.raises(pgraph.InputError, match=r"reads 'totl'.*Did you mean 'total'"):
        decide("totl > 200", Order(total=9000), Order)
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("when", "declared"), [("total > 200 or vip", Order), ("totals > 1", Order), ("totl or len(calls)", dict)]
)
def test_a_fact_that_the_input_or_an_undeclared_result_may_give_is_not_refused(when, declared):
    returned = {"total": 9000, "totl": True}
    assert decide(when, returned, declared, input={"totals": 2})[1] == 0


def test_a_write_that_the_graph_rules_out_needs_approval():
    model = Scripted(lambda body: [call("look"), call("pay"), say("Paid.")][len(called(body))])
    settings = {"mode": "advised", "model": model, "guide_model": Scripted(lambda body: say("On.")), "out": "run"}
    result, paid = decide("total > 200", {"total": 900}, **settings)
    assert (result.question.kind, paid) == ("approval", 0) and "ruled out by the graph" in result.message
    pgraph.approve("run", by="dana")
    assert decide("total > 200", {"total": 900}, **settings)[1] == 1


def test_a_strict_run_finishes_with_an_answer_and_logs_what_code_did():
    nodes = [
        {"id": "Start", "set": {"grade": '"Large"'}},
        {"id": "say", "action": "finish(answer=grade)"},
        {"id": "End"},
    ]
    graph = pgraph.Graph(nodes=nodes, edges=[{"source": "Start", "target": "say"}, {"source": "say", "target": "End"}])
    result = pgraph.run(graph, [], out="run")
    first = json.loads(Path("run/audit.jsonl").read_text().splitlines()[0])
    assert (result.answer, result.automatic, first["auto"], first["computed"]) == ("Large", 1, True, {"grade": "Large"})


@pytest.mark.parametrize("result", [{"error": "no funds"}, {"isError": True}, '{"error": {"code": 4}}', "Error: no"])
def test_a_result_that_declares_an_error_is_a_failure(result):
    mail = counted(None, name="mail")
    ended = go(counted(result, name="pay"), mail)
    assert (ended.status, ended.episode.steps[0].failure["kind"], mail.calls) == ("escalated", "rejected", 0)


@pytest.mark.parametrize("result", [{"error": None}, {"error": ""}, {"error": 0.02}, "Errors found: 0"])
def test_an_empty_error_or_a_measurement_is_no_failure(result):
    assert go(counted(result)).status == "done"


def test_verify_can_find_the_effect_of_a_write_that_returned_an_error():
    assert go(counted({"error": "no reply"}, verify=lambda: True)).status == "done"


@pytest.mark.parametrize(("repeatable", "status", "made"), [(False, "waiting", 1), (True, "done", 3)])
def test_a_graph_repeats_a_write_only_with_leave(repeatable, status, made):
    mail = counted(None, name="mail", repeatable=repeatable)
    graph = chain(mail)
    loop = pgraph.Edge(source="mail", target="mail", when="len(calls) < 3")
    assert (pgraph.run(graph.replace(edges=[loop, *graph.edges]), [mail]).status, mail.calls) == (status, made)


def test_writes_that_meet_an_outage_open_the_breaker():
    pay, rules = counted(ConnectionError("down")), {"least_runs": 2}
    runs = [go(pay, breaker="breaker.db", breaker_rules=rules, out=f"run{number}") for number in range(3)]
    assert ([run.fallback for run in runs], pay.calls) == ([False, False, True], 2)


def test_a_call_sent_after_finish_is_made_and_one_that_is_not_is_noted():
    mail = counted(None, name="mail")
    model = Scripted(lambda body: calls(("finish", '{"answer": "Sent."}'), ("mail", "{}")))
    assert (pgraph.run(None, [mail], mode="advised", model=model).answer, mail.calls) == ("Sent.", 1)
    assert "finish(" in pgraph.run(None, [mail], mode="advised", model=model, max_steps=1).notes[0]


def test_a_scored_episode_that_goes_another_way_asks_before_it_writes_again():
    sent = []

    @pgraph.tool(effect="read")
    def look() -> None: ...

    def mail() -> None:
        sent.append(1)

    def evolve(description, tools, **settings):
        def script(body):
            return call(tools[len(called(body))]) if len(called(body)) < len(tools) else say("Done.")

        env = pgraph.Environment(
            description=description,
            tasks={"test": [{"input": "Go.", "answer": "Done."}]},
            tools=[look, mail],
            allow_writes=["mail"],
            score=lambda task, episode: 1,
        )
        pgraph.evolve(env, model=model(script), rounds=0, split=(0, 0, 1), out="run", progress=False, **settings)

    def model(script):
        shared.script = script
        return shared

    shared = Scripted(None)
    evolve("Mail.", ["mail"])
    before = len(sent)
    with pytest.raises(pgraph.Stopped, match="another way"):
        evolve("Look, and mail.", ["look", "mail"], reuse="run")
    assert len(sent) == before > 0


@pytest.mark.parametrize(("amount", "status"), [(20, "done"), (500, "waiting")])
def test_a_plan_needs_approval_to_change_an_amount_that_the_graph_fixes(amount, status):
    def pay(amount: float) -> None: ...

    graph = chain(pay)
    graph = graph.replace(nodes=[graph.nodes[0], pgraph.Node(id="pay", action="pay(amount=owed)"), graph.nodes[2]])
    model = Scripted(staff(plans=[[step("pay", amount=amount)]]))
    assert pgraph.run(graph, [pay], {"owed": 20}, mode="planned", model=model).status == status
