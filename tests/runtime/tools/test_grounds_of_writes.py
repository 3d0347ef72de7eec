"""What a write rests on, where procedures, handlers, questions, secrets and waits meet."""

import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from typing_extensions import TypedDict

import pgraph
from tests.support.chains import counted, go, score_one
from tests.support.scripted import Scripted, call, called, say


def part(*ways, **nodes):
    """Each way is a source, a target and perhaps a `when`. A keyword describes the node of its name."""
    names = dict.fromkeys(name for way in ways for name in way[:2])
    edges = [dict(zip(("source", "target", "when"), (*way, "ALWAYS"), strict=False)) for way in ways]
    return {"nodes": [{"id": name, **nodes.get(name, {})} for name in names], "edges": edges}


def unless(test, then="pay", **nodes):
    """Looks, and goes on to pay unless the test holds."""
    onward = [(then, "pay")] * (then != "pay")
    return part(("Start", "look"), ("look", "End", test), ("look", then), *onward, ("pay", "End"), **nodes)


def graph_of(*parts, **sections):
    return pgraph.Graph.model_validate({key: value for each in (*parts, sections) for key, value in each.items()})


def calling(*names):
    def script(body):
        rest = names[len(called(body)) :]
        return call(rest[0]) if rest and body["tools"] else say("Done.")

    return Scripted(script)


def read(*outcomes, name="look", **declared):
    return counted(*outcomes, name=name, effect="read", **declared)


@pytest.fixture
def pay():
    return counted(name="pay")


@pytest.mark.parametrize(
    ("calls", "auto"),
    [(["look", "quote", "pay"], False), (["pay"], False), (["quote", "pay"], False), (["quote", "pay"], True)],
)
def test_a_scored_episode_fails_at_a_write_past_an_unjudged_edge(calls, auto, pay):
    graph = graph_of(unless("blocked", "quote", pay={"auto": auto}))
    episode = score_one(graph, [read({}), read(name="quote"), pay], "advised", calling(*calls))
    assert (episode.status, pay.calls) == ("failed", 0)
    assert "'blocked'" in episode.cause and "'blocked'" in episode.steps[-1].faults[-1]


@pytest.mark.parametrize("calls", [["quote", "look", "quote", "pay"], ["look", "look", "pay"], ["look", "pay"]])
def test_another_order_of_calls_is_no_guess(calls, pay):
    tools = [read({"blocked": False}), read(name="quote"), pay]
    episode = score_one(graph_of(unless("blocked", "quote")), tools, "advised", calling(*calls))
    assert (episode.status, pay.calls) == ("done", 1)


@pytest.mark.parametrize(
    "main",
    [
        part(("Start", "one"), ("one", "two"), ("two", "End"), one={"run": "settle"}, two={"run": "settle"}),
        part(("Start", "look"), ("look", "End")) | {"handlers": [{"when": "due", "run": "settle"}]},
    ],
    ids=["two callers", "a handler"],
)
def test_a_write_that_strays_into_a_procedure_waits(main, pay):
    graph = graph_of(main, procedures={"settle": unless("blocked")})
    result = pgraph.run(graph, [read({}), pay], mode="advised", model=calling("pay"))
    assert (result.status, pay.calls) == ("waiting", 0)


def test_a_call_that_strays_does_not_escape_an_unjudged_handler(pay):
    main = part(("Start", "look"), ("look", "quote"), ("quote", "pay"), ("pay", "End"))
    graph = graph_of(main, handlers=[{"when": "fraud", "description": "Mind."}])
    episode = score_one(graph, [read({}), read(name="quote"), pay], "advised", calling("look", "pay"))
    assert (episode.status, pay.calls) == ("failed", 0)


class Ticket(TypedDict, total=False):
    task: str
    calls: int


@pytest.mark.parametrize("test", ["task == 'hold'", "not calls", "'hold' in task"])
@pytest.mark.parametrize("observer", [False, True])
def test_a_declared_field_that_has_not_come_is_not_the_built_in(test, observer, pay):
    @pgraph.tool(effect="read", observer=observer)
    def look() -> Ticket:
        return {}

    graph = graph_of(unless(test, look={"type": "STATE"} if observer else {}))
    assert (pgraph.run(graph, [look, pay]).status, pay.calls) == ("waiting", 0)


def test_the_request_can_be_searched_until_a_tool_that_declares_its_name_is_called(pay):
    def look() -> Ticket:
        return {}

    graph = graph_of(part(("Start", "pay", "'pay' in task"), ("Start", "look"), ("look", "End"), ("pay", "End")))
    assert (pgraph.run(graph, [look, pay], request="Please pay.").status, pay.calls) == ("done", 1)


def test_a_handler_does_not_take_the_text_of_a_result_for_its_field(pay):
    main = part(("Start", "look"), ("look", "pay"), ("pay", "End"))
    graph = graph_of(main, handlers=[{"when": "result == 'fail'", "description": "Mind."}])
    assert (pgraph.run(graph, [read({"id": 1}), pay]).status, pay.calls) == ("waiting", 0)


ASK = {"type": "STATE", "ask": {"agreed": "Pay?"}}
IN_TURN = ("Start", "one"), ("one", "two"), ("two", "End")
PAY_IF_AGREED = unless("not agreed")


@pytest.mark.parametrize(
    ("main", "procedure", "given", "found"),
    [
        (part(*IN_TURN, one=ASK, two={"run": "p"}), PAY_IF_AGREED, {"agreed": True}, {}),
        (part(*IN_TURN, one=ASK, two={"run": "p"}), PAY_IF_AGREED | {"inputs": ["agreed"]}, {}, {"agreed": True}),
        (unless("not agreed", look={"run": "p"}), part(("Start", "a"), ("a", "End"), a=ASK), {"agreed": True}, {}),
    ],
    ids=["the input, inside", "a tool, inside", "the input, outside"],
)
def test_a_no_holds_across_procedures(main, procedure, given, found, pay):
    graph, tools = graph_of(main, procedures={"p": procedure}), [read(found), pay]
    pgraph.run(graph, tools, given, out="run")
    pgraph.reply("run", text="no", by="dana")
    assert (pgraph.run(graph, tools, given, out="run").status, pay.calls) == ("done", 0)


def test_no_input_answers_for_a_person_in_an_advised_run(pay):
    graph = graph_of(unless("not agreed", look=ASK, pay={"auto": True}))
    result = pgraph.run(graph, [pay], {"agreed": True}, mode="advised", model=calling("pay"))
    assert (result.status, pay.calls) == ("waiting", 0)


def on_error(test):
    main = part(("Start", "look"), ("look", "hold", test), ("look", "pay"), ("hold", "End"), ("pay", "End"))
    failing = [edge | {"on_error": edge["source"] == "look"} for edge in main["edges"]]
    return graph_of(main, edges=[*failing, {"source": "look", "target": "End"}])


@pytest.mark.parametrize("test", ["ledger in error", "ledger in error.message", "ledger in result"])
@pytest.mark.parametrize("value", ["DISPUTES", "PAYMENTS_DISPUTES"])
def test_a_secret_in_an_error_changes_no_branch_even_after_a_wait(test, value, pay, monkeypatch):
    monkeypatch.setenv("LEDGER_KEY", value)
    hold = counted(name="hold", risk="high")
    tools = [read(pgraph.ToolError(f"https://bank.test/?key={value} is closed")), hold, pay]
    assert pgraph.run(on_error(test), tools, {"ledger": value}, out="run").question.tool == "hold"
    pgraph.approve("run", by="dana")
    assert pgraph.run(on_error(test), tools, {"ledger": value}, out="run").status == "done"
    assert (hold.calls, pay.calls) == (1, 0) and value not in Path("run/audit.jsonl").read_text()


def test_an_error_whose_secret_is_gone_is_not_judged(pay, monkeypatch):
    monkeypatch.setenv("LEDGER_KEY", "DISPUTES")
    tools = [read(pgraph.ToolError("DISPUTES is closed")), counted(name="hold", risk="high"), pay]
    pgraph.run(on_error("'DISPUTES' in error"), tools, out="run")
    monkeypatch.delenv("LEDGER_KEY")
    assert (pgraph.run(on_error("'DISPUTES' in error"), tools, out="run").question.kind, pay.calls) == (
        "information",
        0,
    )


def test_an_observers_error_is_read_whole(pay, monkeypatch):
    monkeypatch.setenv("LEDGER_KEY", "DISPUTES")
    tools = [read(pgraph.ToolError("DISPUTES is closed"), name="watch", observer=True), read(), pay]
    assert (pgraph.run(graph_of(unless("'DISPUTES' in watch_error")), tools).status, pay.calls) == ("done", 0)


def test_a_fault_shows_no_part_of_a_long_secret(pay, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", key := "made-up-" + "q7z" * 40)
    assert "q7z" not in pgraph.run(graph_of(unless("note > 3")), [read({"note": key}), pay]).model_dump_json()


@pytest.mark.parametrize(
    ("later", "answer", "paid"),
    [
        ({"refunded": False}, None, 1),
        ({"refunded": True}, pgraph.deny, 0),
        ({"refunded": True}, pgraph.approve, 1),
        (pgraph.ToolError("It is down."), pgraph.deny, 0),
    ],
)
def test_a_write_after_a_wait_is_asked_about_again_if_its_reads_have_changed(later, answer, paid):
    look, pay = read({"refunded": False}, later), counted(name="pay", risk="high")

    def resume():
        return pgraph.run(graph_of(unless("refunded")), [look, pay], out="run", guards={"max_read_age": 0})

    resume()
    pgraph.approve("run", by="dana")
    result = resume()
    if answer:
        assert (result.status, pay.calls) == ("waiting", 0) and "look()" in result.question.reason
        answer("run", by="dana")
        result = resume()
    assert (result.status, pay.calls, look.calls) == ("done" if paid else "denied", paid, 2)


def test_verify_is_not_believed_where_an_earlier_call_satisfies_it():
    refunds = []

    @pgraph.tool(verify=lambda order: bool(refunds))
    def refund(order: str, amount: int) -> None:
        if refunds:
            raise ConnectionError("reset")
        refunds.append(amount)

    graph = graph_of(part(*IN_TURN, one={"action": "refund('A', 5)"}, two={"action": "refund('A', 7)"}))
    assert pgraph.run(graph, [refund]).question.kind == "doubt"


@pytest.mark.slow
def test_a_write_that_lands_after_a_person_looked_is_not_made_again():
    may_land, begun = threading.Event(), []

    @pgraph.tool(timeout=0.2)
    def pay() -> dict:
        begun.append(1)
        may_land.wait(30)
        return {"receipt": 7}

    with ThreadPoolExecutor(1) as pool:  # only the main thread's calls can be interrupted
        assert pool.submit(go, pay).result().question.kind == "doubt"
        pgraph.settle("run", False, by="dana")
        with pytest.raises(pgraph.Stopped, match="still running"):
            pool.submit(go, pay).result()
        may_land.set()
        result = pool.submit(go, pay).result()
    assert (result.status, result.facts, begun) == ("done", {"receipt": 7}, [1])


def test_an_error_that_an_earlier_release_stored_as_a_result_gives_no_facts():
    look, pay = read({"blocked": False}), counted(name="pay", risk="high")
    pgraph.run(graph_of(unless("blocked")), [look, pay], out="run")
    with closing(sqlite3.connect("run/run.db")) as db, db:
        db.execute("UPDATE tool_calls SET outcome = ?", [json.dumps({"output": {"blocked": False, "error": "Old."}})])
    pgraph.approve("run", by="dana")
    assert (pgraph.run(graph_of(unless("blocked")), [look, pay], out="run").status, pay.calls) == ("escalated", 0)


@pytest.mark.slow
def test_the_next_case_of_a_langgraph_thread_has_none_of_the_last_ones_results(pay, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    saver = pytest.importorskip("langgraph.checkpoint.memory").InMemorySaver()
    app = pgraph.LangGraphFlow(graph_of(unless("blocked"))).build([read({"blocked": False}, {}), pay]).compile(saver)
    states = [app.invoke({"task": task}, {"configurable": {"thread_id": "1"}}) for task in ("One.", "Two.")]
    assert ([state["status"] for state in states], pay.calls) == (["done", "waiting"], 1)
