"""The exported module, run in real LangGraph beside pgraph's strict execution."""

import json
import runpy
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

import pgraph
from pgraph.api.export import export
from pgraph.envs.bundled import order_desk
from pgraph.graph.schema import Edge, Graph, Node, Precondition
from tests.formats.samples import AWKWARD, DESK, END, LIBRARY, PARCEL, RESEARCH, START, chain, exported

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def real_langgraph(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    pytest.importorskip("langgraph")


def module(graph):
    return runpy.run_path(str(export(graph, "flow.py").files[0]))


def agreed(graph, flow, tools, facts):
    result, state = pgraph.run(graph, tools, facts), flow["run"](tools, facts)
    assert (state["path"], state["status"], state["facts"]) == (result.path, result.status, result.facts)
    return state["status"], tuple(state["path"])


def test_order_desk_tickets_take_the_same_paths():
    flow = module(DESK)
    outcomes = {agreed(DESK, flow, order_desk.tools(task), {}) for task in order_desk.tickets(20, seed=0)}
    assert len(outcomes) > 2


def test_the_module_is_short():
    assert len(exported(Graph.smallest(), "flow.py").splitlines()) < 60


def through(*nodes):
    ids = ["Start", *(node.id for node in nodes), "End"]
    return Graph(nodes=(START, END, *nodes), edges=[Edge(source=one, target=other) for one, other in pairwise(ids)])


def started(graph, tools, facts):
    """The first state, and a function that answers an interrupt."""
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    app, thread = module(graph)["build"](tools).compile(InMemorySaver()), {"configurable": {"thread_id": "1"}}
    return app.invoke({"facts": facts}, thread), lambda answer: app.invoke(Command(resume=answer), thread)


@pytest.mark.parametrize(
    ("answer", "status", "last"), [({"approved": True, "by": "dana"}, "done", "wipe"), (False, "denied", "release")]
)
def test_an_approval_is_an_interrupt_and_repeats_no_write(answer, status, last):
    made = []
    hold = pgraph.tool(lambda: made.append("hold"), undo=lambda: made.append("release"))
    wipe = pgraph.tool(lambda: made.append("wipe"), risk="critical")
    state, resume = started(through(Node(id="hold"), Node(id="wipe")), {"hold": hold, "wipe": wipe}, {})
    assert (state["status"], state["__interrupt__"][0].value["tool"]) == ("waiting", "wipe")
    assert [call["tool"] for call in state["calls"]] == ["hold"]
    assert "__interrupt__" in resume("no")
    assert (resume(answer)["status"], made) == (status, ["hold", last])


def test_a_question_and_a_write_in_doubt_are_interrupts():
    paid = []

    def pay(amount: int) -> None:
        paid.append(amount)
        raise TimeoutError

    state, resume = started(through(Node(id="pay", ask={"amount": "How much?"})), [pay], {})
    assert state["__interrupt__"][0].value["question"] == "How much?"
    assert resume(12)["__interrupt__"][0].value["kind"] == "doubt"
    assert (resume({"happened": True})["status"], paid) == ("done", [12])


def test_a_judge_is_not_asked_again_after_an_interrupt():
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    graph, verdicts = through(Node(id="pay")), [True]
    graph = graph.replace(edges=[Edge(source="Start", target="pay", condition="It is fair"), graph.edges[1]])
    tools, thread = {"pay": pgraph.tool(lambda: None, risk="high")}, {"configurable": {"thread_id": "1"}}
    app = module(graph)["build"](tools, lambda step, edge, facts: verdicts.pop()).compile(InMemorySaver())
    app.invoke({"facts": {}}, thread)
    assert app.invoke(Command(resume=True), thread)["status"] == "done"


def test_awkward_text_stays_text():
    graph, noted = chain(AWKWARD), []
    rules = [Precondition(tool="note", when=f"arguments.text in {AWKWARD!r}", reason=text) for text in AWKWARD]
    graph = graph.replace(preconditions=rules, description="$steps ''' " + graph.description)

    def note(text: str) -> None:
        noted.append(text)

    flow = module(graph)
    assert agreed(graph, flow, [note], {"label": 0})[0] == "done"
    assert noted == AWKWARD * 2
    assert flow["FLOW"].graph == graph


def test_a_judge_decides_conditions_in_words():
    run, tools = module(RESEARCH)["run"], {"search": lambda: None}
    assert run(tools)["status"] == "waiting"
    state = run(tools, judge=lambda step, edge, facts: "known" in edge.condition)
    assert (state["status"], state["path"]) == ("done", ["Start", "search", "weigh", "End"])
    with pytest.raises(pgraph.InputError, match="search"):
        run([])


def test_a_graph_that_computes_gives_those_facts_too():
    def get_loan(loan: str) -> dict:
        return {"days_late": int(loan[1:])}

    tools = {"get_loan": get_loan, "renew": lambda loan: None}
    state = module(LIBRARY)["run"](tools, {"reader": {"kind": "kind 0"}}, task="L0 and L3, please")
    assert (state["status"], state["answer"][:10], state["facts"]["overdue"]) == ("done", "1 overdue!", ["L3"])


def test_it_runs_from_a_shell():
    exported(PARCEL, "flow.py")
    Path("tools.py").write_text(
        "def track_parcel(parcel_id: str): return {'state': 'lost', 'value': 500}\n"
        "def resend_parcel(parcel_id: str): ...\ndef open_case(parcel_id: str): ...\n"
    )
    ran = subprocess.run([sys.executable, "flow.py", "tools.py", '{"parcel_id": 7}'], capture_output=True, check=True)
    assert json.loads(ran.stdout)["path"] == ["look_up", "escalate", "end"]


def test_a_case_that_waits_with_no_checkpointer_goes_on_as_its_message_says():
    @pgraph.tool(risk="high")
    def pay() -> None: ...

    flow = module(through(Node(id="pay")))
    out = flow["run"]([pay], {"n": 1}, task="Pay.")["out"]
    pgraph.approve(out, by="dana")
    assert pgraph.run(flow["FLOW"].graph, [pay], {"n": 1}, request="Pay.", out=out).status == "done"
