"""The exported module, run in real LangGraph beside pgraph's strict execution."""

import asyncio
import json
import random
import runpy
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from pgraph.agents.strict import StrictPolicy, trace
from pgraph.api.export import export
from pgraph.core.tools.tool import toolbox
from pgraph.envs.bundled import order_desk
from pgraph.graph import checks
from pgraph.graph.schema import Edge, Graph, Node, Precondition
from pgraph.runtime.bare_episode import walk
from tests.formats.samples import AWKWARD, DESK, END, LIBRARY, PARCEL, RESEARCH, START, chain, exported

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def real_langgraph(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    pytest.importorskip("langgraph")


def module(graph):
    return runpy.run_path(str(export(graph, "flow.py").files[0]))


def agreed(graph, flow, tools, facts):
    episode = asyncio.run(walk(StrictPolicy(graph), toolbox(tools), facts))
    state = flow["run"](tools, facts)
    status = "failed" if episode.status == "step_limit" else episode.status
    assert (state["path"], state["status"], state["facts"]) == (trace(graph, episode).path, status, episode.facts)
    return status, tuple(state["path"])


def test_200_order_desk_tickets_take_the_same_paths():
    flow = module(DESK)
    outcomes = {agreed(DESK, flow, order_desk.tools(task), {}) for task in order_desk.tickets(200, seed=0)}
    assert len(outcomes) == 5


def look(n: int = 0, kind: str = "a") -> dict:
    return {"n": (n + 1) % 7, "order": {"late": n % 2 == 0}, "kind": kind}


async def count(n: int) -> int:
    return n * 2


def fragile(kind: str) -> str:
    if kind == "b":
        raise KeyError("no such kind")
    if kind == "c":
        raise ConnectionError
    return '{"kind": "b"}'


def finish(n: int) -> dict:
    return {"finished": n}


ACTIONS = [
    "",
    "",
    "look",
    "look()",
    "look(kind)",
    "look(3, kind='b')",
    "count(n)",
    "count(absent)",
    "fragile",
    "count(kind)",
]
TESTS = [
    "",
    "",
    "ALWAYS",
    "n > 2",
    "1 <= n < 4 or absent",
    "kind in ['a', 'c']",
    "not order.late",
    "count == 4",
    "kind > 1",
]


def random_graph(draw):
    names = ["Start", "a", "b:c", "d|e", "__end__", "facts", "End"]
    inner = [
        Node(id=name, type="STATE", action=draw.choice(ACTIONS), postcondition=draw.choice([""] * 9 + ["n < 5"]))
        for name in names[1:-1]
    ]
    edges = [
        Edge(
            source=source,
            target=draw.choice(names[index + 1 :] if draw.random() < 0.8 else names),
            when=draw.choice([*TESTS, "'KeyError' in error.message", "error.kind == 'rejected'", "error.retryable"]),
            condition=draw.choice([""] * 6 + ["in words"]),
            on_error=draw.random() < 0.25,
        )
        for index, source in enumerate(names[:-1])
        for _ in range(4)
    ]
    graph = Graph(nodes=(START, END, *inner), edges=edges)
    return random_graph(draw) if checks.errors(graph) else graph


def test_200_cases_on_random_graphs_with_loops_failures_and_absent_facts_take_the_same_paths():
    draw, statuses, lengths = random.Random(0), Counter(), set()
    for _ in range(50):
        flow = module(graph := random_graph(draw))
        for _ in range(4):
            facts = {"n": draw.choice([0, 1, 3, 6, "2"]), "kind": draw.choice("abc")}
            facts = {name: value for name, value in facts.items() if draw.random() < 0.9}
            status, path = agreed(graph, flow, [look, count, fragile, finish], facts)
            statuses[status] += 1
            lengths.add(len(path))
    assert statuses.keys() == {"done", "failed", "escalated"}
    assert max(lengths) > 100


def test_awkward_text_stays_text():
    graph, noted = chain(AWKWARD), []
    rules = [Precondition(tool="note", when=f"arguments.text in {AWKWARD!r}", reason=text) for text in AWKWARD]
    graph = graph.replace(preconditions=rules, description="$steps ''' " + graph.description)

    def note(text: str) -> None:
        noted.append(text)

    flow = module(graph)
    assert agreed(graph, flow, [note], {"label": 0})[0] == "done"
    assert noted == AWKWARD * 2
    assert [flow["STEPS"][node.id].description for node in graph.nodes] == [node.description for node in graph.nodes]


def test_a_judge_decides_conditions_in_words():
    run, tools = module(RESEARCH)["run"], {"search": lambda: None}
    assert run(tools)["status"] == "failed"
    state = run(tools, judge=lambda step, edge, facts: "known" in edge.condition)
    assert (state["status"], state["path"]) == ("done", ["Start", "search", "weigh", "End"])
    with pytest.raises(ValueError, match="missing: search"):
        run([])


def test_a_graph_that_computes_goes_on_from_a_checkpoint():
    from langgraph.checkpoint.memory import InMemorySaver

    def get_loan(loan: str) -> dict:
        return {"days_late": int(loan[1:])}

    tools = {"get_loan": get_loan, "renew": lambda loan: None}
    app = module(LIBRARY)["build"](tools).compile(InMemorySaver(), interrupt_after=["read"])
    thread = {"configurable": {"thread_id": "1"}}
    state = app.invoke({"task": "L0 and L3, please", "facts": {"reader": {"kind": "kind 0"}}}, thread)
    assert (state["status"], state["facts"]["loans"]) == ("running", ["L3"])
    while state["status"] == "running":
        state = app.invoke(None, thread)
    assert (state["status"], state["answer"][:10], state["facts"]["overdue"]) == ("done", "1 overdue!", ["L3"])


def test_it_runs_from_a_shell_where_pgraph_cannot_be_imported():
    exported(PARCEL, "flow.py")
    for absent in ("pgraph", "simpleeval", "regex"):
        Path(f"{absent}.py").write_text("raise ImportError")
    Path("tools.py").write_text(
        "def track_parcel(parcel_id: str): return {'state': 'lost', 'value': 500}\n"
        "def resend_parcel(parcel_id: str): ...\ndef open_case(parcel_id: str): ...\n"
    )
    ran = subprocess.run([sys.executable, "flow.py", "tools.py", '{"parcel_id": 7}'], capture_output=True, check=True)
    assert json.loads(ran.stdout)["path"] == ["look_up", "escalate", "end"]


@pytest.mark.parametrize(("facts", "status"), [({}, "escalated"), ({"n": 2}, "done")])
def test_a_fact_that_a_node_asks_for_must_be_given(facts, status):
    asking = Node(id="count", ask={"n": "How many?"})
    edges = (Edge(source="Start", target="count"), Edge(source="count", target="End"))
    graph = Graph(nodes=(START, asking, END), edges=edges)
    assert agreed(graph, module(graph), [count], facts)[0] == status
