import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import pgraph
from pgraph.api.guide import load_guide
from pgraph.api.learn import learn
from pgraph.envs.bundled import order_desk
from tests.support.chats import SHAPES, openai
from tests.support.scripted import Scripted, advised, call, say, text_of


def desk_logs(shape=openai, count=90):
    """Runs that follow the policy, and on every third task a failed one too."""
    for number, task in enumerate(order_desk.tickets(count, seed=77)):
        made = [(name, getattr(order_desk.Desk(task.data), name)()) for name in order_desk.required_calls(task.data)]
        yield {"task_id": task.id, "score": 1, "messages": shape(made, task.input, "Done.")}
        if number % 3 == 0:
            yield {"task_id": task.id, "score": 0, "messages": shape([("refund", None)], task.input, "Done.")}


def saved(records, name="logs.jsonl"):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


@pytest.mark.slow
def test_a_learned_graph_is_marked_and_starts_an_evolve(cli):
    done = cli("learn", saved(desk_logs()), "--out", "graph.yaml", "--json")
    assert json.loads(done.stdout).items() >= {"runs": 120, "tasks": 90, "validated": False}.items()
    assert pgraph.load_graph("graph.yaml").origin["validated"] is False
    obedient = Scripted(lambda body: call(advised(body) or "finish"))
    result = pgraph.evolve("order-desk", graph="graph.yaml", model=obedient, rounds=0, progress=False)
    assert result.test.graph > 0.9 and result.test.react == 0


def test_every_shape_and_way_of_saving_gives_one_graph():
    records = list(desk_logs(count=30))
    expected = learn(saved(records)).graph
    Path("list.JSON").write_text("\ufeff" + json.dumps(records, indent=1), newline="\r\n")
    Path("wrapped.json.gz").write_bytes(gzip.compress(json.dumps({"model": "m", "runs": records}).encode()))
    Path("each").mkdir()
    for number, record in enumerate(records):
        saved([record], f"each/{number:03}.json")
    tau = [{"task_id": r["task_id"], "Reward": r["score"], "traj": r["messages"], "info": {}} for r in records]
    broken = {"task_id": 9, "reward": 0.0, "traj": [], "info": {"error": "timeout"}}
    shapes = [saved(desk_logs(shape, 30), f"{shape.__name__}.jsonl") for shape in SHAPES]
    for source in ("list.JSON", "wrapped.json.gz", "each", saved([*tau, broken], "tau.jsonl"), *shapes):
        assert learn(source).graph == expected
    assert learn("tau.jsonl").skipped == 1
    assert any(edge.when for edge in expected.edges)


GOOD = {"score": 1, "messages": openai([("look_up", {})])}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"score": 1,', "not valid JSON"),
        ([1], "a record is an object"),
        ({"score": 1}, "no messages"),
        ({"messages": GOOD["messages"]}, "no score"),
        (GOOD | {"score": 85}, "85 is not from 0 to 1"),
        (GOOD | {"score": float("nan")}, "nan is not from 0 to 1"),
        (GOOD | {"score": "good"}, "'good' is no number"),
        (GOOD | {"score": {"f1": 1, "em": 0}}, "as in --score score.f1"),
        (GOOD | {"messages": [say("Hi."), {"role": "robot"}]}, "message 2: the role 'robot'"),
        (GOOD | {"messages": [{"role": "assistant", "tool_calls": [{}]}]}, "message 1: a tool call has no name"),
    ],
)
def test_a_malformed_record_is_named_with_its_cause(cli, line, cause):
    Path("logs.jsonl").write_text(f"{json.dumps(GOOD)}\n\n{line if isinstance(line, str) else json.dumps(line)}\n")
    done = cli("learn", "logs.jsonl", "--out", "graph.yaml")
    assert done.exit_code == 2 and done.stderr.startswith("logs.jsonl:3: ") and cause in done.stderr
    assert not Path("graph.yaml").exists()


@pytest.mark.parametrize(
    ("records", "options", "cause"),
    [
        ([], {}, "no scored run"),
        ([GOOD | {"score": 0}], {}, "every run scored 0"),
        ([{"score": 1, "messages": [say("Hi.")]}], {}, "no run has a tool call"),
        ([GOOD], {"refiner": "model"}, "needs a model"),
        ([GOOD], {"out": "./logs.jsonl"}, "written over an input"),
        ([GOOD], {"rounds": 3}, "no meaning"),
    ],
)
def test_what_cannot_be_learned_is_refused(records, options, cause):
    with pytest.raises(pgraph.InputError, match=cause):
        learn(saved(records), **options)


def test_a_file_past_the_limit_is_refused_unread():
    os.truncate(saved([GOOD]), 500_000_001)
    with pytest.raises(pgraph.InputError, match="limit of 500 MB"):
        learn("logs.jsonl")


def test_the_score_may_be_anywhere():
    assert learn(saved([{"messages": GOOD["messages"], "metrics": {"f1": 0.5}}]), score="metrics.f1").runs == 1


def private_logs(**extra):
    """Who the customer is decides the next step, and each customer has many tasks."""
    for number in range(40):
        who, code, tool = [("Marigold", "KX71Q", "refund"), ("Thaddeus", "PL92Z", "reship")][number % 2]
        found = {"firstName": who, "booking": code, "cards": {code: {"left": 5}}, "user_id": 9000 + number % 2}
        found |= {name: values[number % 2] for name, values in extra.items()}
        messages = openai([("look_up", found), (tool, None)], answer="Done.")
        yield {"id": f"case-{number}", "score": 1, "answer": f"Lisbon{'x' * number}", "messages": messages}


def test_mining_tests_kinds_but_never_who_someone_is():
    assert not any(edge.when for edge in learn(saved(private_logs())).graph.edges)
    graph = learn(saved(private_logs(tier=["gold", "basic"]))).graph
    assert {edge.when for edge in graph.edges} == {"", 'tier == "gold"', 'tier != "gold"'}


def proposal(guidance):
    edges = [{"source": "Start", "target": "look_up", "guidance": guidance}, {"source": "look_up", "target": "End"}]
    return say(json.dumps({"add_nodes": [{"id": "look_up"}], "add_edges": edges}))


@pytest.mark.parametrize("copied", ["Marigold", "kx71q", "case-17", "Lisbon", "9001"])
def test_a_model_that_copies_from_the_logs_is_asked_again(copied):
    model = Scripted(lambda body: proposal("Be brief." if "is copied" in text_of(body) else f"Think of {copied}."))
    learned = learn(saved(private_logs()), model=model)
    assert learned.usage["refiner"].calls == 2
    assert "Be brief." in load_guide(learned.graph).advise([])


def test_a_model_that_never_gives_a_graph_fails_and_writes_nothing():
    with pytest.raises(pgraph.PgraphError, match="The reply holds no JSON"):
        learn(saved([GOOD]), "graph.yaml", model=Scripted(lambda body: say("No.")))
    assert not Path("graph.yaml").exists()


def test_a_model_may_use_finish_and_any_argument_that_a_run_gave():
    asking = [{"role": "assistant", "tool_calls": [{"id": "x", "name": "look_up", "arguments": {"deep": True}}]}]
    later = {"score": 1, "messages": [*GOOD["messages"][:1], *asking, {"role": "tool", "content": "ok"}]}
    first = {"score": 1, "messages": openai([("look_up", None)])}
    nodes = [{"id": "look", "action": "look_up(deep=true)"}, {"id": "finish"}]
    edges = [{"source": a, "target": b} for a, b in [("Start", "look"), ("look", "finish"), ("finish", "End")]]
    model = Scripted(lambda body: say(json.dumps({"add_nodes": nodes, "add_edges": edges})))
    learn(saved([first, later]), "graph.yaml", model=model)
    assert pgraph.check("graph.yaml").nodes == 4 and len(model.requests) == 1


def test_the_external_model_is_answered_in_a_folder_that_the_same_command_finds(cli):
    command = ("learn", saved(private_logs()), "--model", "external", "--out", "graph.yaml")
    assert cli(*command).exit_code == 3
    (request,) = Path("runs").glob("learn-*/request.md")
    assert "look_up" in request.read_text()
    Path("reply.md").write_text(proposal("Be brief.")["content"])
    assert cli("reply", request.parent, "reply.md").exit_code == cli(*command).exit_code == 0
    assert "Be brief." in Path("graph.yaml").read_text()


OWN_REFINER = """
import pgraph

class Mine(pgraph.Refiner):
    def propose(self, evidence):
        tool = evidence.episodes[0].tools[0]
        edges = [{"source": "Start", "target": tool}, {"source": tool, "target": "End"}]
        return [pgraph.Edits(add_edges=edges), pgraph.Edits(add_nodes=[{"id": tool}], add_edges=edges)]
"""


def test_a_refiner_of_the_users_own_needs_no_model_and_is_vetted():
    Path("mine.py").write_text(OWN_REFINER)
    learned = learn(saved(private_logs()), refiner="mine.py:Mine")
    assert (learned.refiner, learned.usage, "look_up" in learned.graph.by_id) == ("Mine", {}, True)

    class Telling(pgraph.Refiner):
        async def propose(self, evidence):
            return pgraph.Edits(add_nodes=[{"id": "look_up", "description": "Ask Marigold."}])

    with pytest.raises(pgraph.PgraphError, match="'Marigold' is copied"):
        learn(saved(private_logs()), refiner=Telling())


@pytest.mark.slow
def test_real_airline_runs_give_a_small_graph_with_nothing_of_the_customers(real_data):
    path = real_data / "tau-bench" / "gpt-4o-airline.json"
    learned = learn(path, "graph.yaml", tools=path.with_name("airline_tools.json"))
    assert (learned.runs, learned.tasks) == (200, 50)
    assert {"cancel_reservation", "update_reservation_flights"} <= learned.graph.by_id.keys()
    assert learned.edges <= 3 * learned.nodes and not pgraph.check("graph.yaml").findings
    text = Path("graph.yaml").read_text()
    assert not [run for run in json.loads(path.read_text()) if run["info"]["task"]["user_id"] in text]


INSPECT = '''
from inspect_ai import Task, eval
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, get_model
from inspect_ai.scorer import includes
from inspect_ai.tool import ToolError, tool

def make(name):
    @tool(name=name)
    def made():
        async def execute():
            """A tool."""
            if name == "broken":
                raise ToolError("it is down")
            return "ok"
        return execute
    return made()

def reply(input, tools, tool_choice, config):
    step = sum(message.role == "tool" for message in input)
    return ModelOutput.for_tool_call("m", *[("broken", {}), ("look_up", {}), ("submit", {"answer": "yes"})][step])

samples = [Sample(input="Is it?", target="yes"), Sample(input="Really?", target="never")]
for kind in ("eval", "json"):
    task = Task(dataset=samples, solver=react(tools=[make("broken"), make("look_up")]), scorer=includes(), epochs=2)
    eval(task, model=get_model("mockllm/model", custom_outputs=reply), log_dir=kind, log_format=kind, display="none")
'''


@pytest.mark.slow
def test_logs_that_inspect_itself_wrote():
    python = os.environ.get("PGRAPH_TEST_INSPECT_PYTHON", sys.executable)
    if subprocess.run([python, "-c", "import inspect_ai"], capture_output=True).returncode:
        pytest.skip("inspect-ai is absent; $PGRAPH_TEST_INSPECT_PYTHON may name a Python that has it")
    Path("make.py").write_text(INSPECT)
    subprocess.run([python, "make.py"], check=True, timeout=200)
    for kind in ("eval", "json"):
        learned = learn(kind)
        assert (learned.runs, learned.tasks) == (4, 2)
        assert [(e.target, e.guidance) for e in learned.graph.edges[:1]] == [
            ("look_up", "Good runs did this 2 of 2 times.")
        ]
    os.truncate(log := next(Path("eval").glob("*.eval")), 500)
    with pytest.raises(pgraph.InputError, match="not a readable Inspect log"):
        learn(log)


def test_a_loop_that_was_left_only_once_keeps_its_way_out():
    tools = ["edit", "shell", "read", "edit", "shell", "submit"]
    learn(saved([{"score": 1, "messages": openai([(tool, None) for tool in tools])}]), "graph.yaml")
    assert "submit -> End" in map(str, pgraph.check("graph.yaml").graph.edges)


def test_scores_may_come_from_a_second_file_which_is_never_overwritten(cli):
    logs = saved([{"id": tool, "messages": openai([(tool, None)])} for tool in ("refund", "reship")])
    Path("scores.csv").write_text("id,score\nrefund,0\nreship,1\n")
    assert cli("learn", logs, "--scores", "scores.csv", "--out", "graph.yaml").exit_code == 0
    assert pgraph.load_graph("graph.yaml").by_id.keys() == {"Start", "reship", "End"}
    with pytest.raises(pgraph.InputError, match="written over an input"):
        learn(logs, "scores.csv", scores="scores.csv")
