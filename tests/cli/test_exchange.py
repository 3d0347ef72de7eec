import json
from pathlib import Path

import pytest
from pydantic import BaseModel

import pgraph
from pgraph.api.export import export
from pgraph.api.imports import import_graph
from tests.formats.samples import DESK, arrows, chain
from tests.support.scripted import Scripted, advised, call, say, text_of

PROSE = "- Look the order up with get_order.\n- If its total is over 200, tell a manager. {{ 7 * 7 }}"
NODES = [{"id": "look", "action": "get_order"}, {"id": "tell", "type": "REASONING"}]
EDGES = [
    {"source": "Start", "target": "look"},
    {"source": "look", "target": "tell", "when": "total > most_total"},
    {"source": "look", "target": "End", "when": "ALWAYS"},
    {"source": "tell", "target": "End"},
]
NODES = [node | {"description": f"Now {node['id']}."} for node in NODES]
LIMITS = {"most_total": {"value": 200, "means": "the most that an order may cost"}}
GOOD = json.dumps({"nodes": NODES, "edges": EDGES, "parameters": LIMITS})


@pytest.mark.slow
def test_a_run_is_exported_with_its_measured_score(cli):
    model = Scripted(lambda body: call(advised(body) or "finish"))
    result = pgraph.evolve("order-desk", model=model, graph=DESK, rounds=0, split="1,1,4", out="run", progress=False)
    assert cli("export", "run", "--format", "skill", "--out", "skills/desk/").exit_code == 0
    text = Path("skills/desk/SKILL.md").read_text()
    assert text.startswith("---\nname: desk\n")
    text = Path("skills/desk/references/procedure.md").read_text()
    assert "ran no rounds of evolution" in text
    assert f"On 4 held-out test tasks, scored from 0 to 1, the solver got {result.test.graph:.2f}" in text


def test_export_and_import_take_the_format_from_the_name(cli):
    pgraph.save_graph(DESK, "desk.yaml")
    assert cli("export", "desk.yaml", "--out", "desk.dot").stdout == "Wrote desk.dot\n"
    assert "8 nodes, 11 edges" in cli("import", "desk.dot", "--out", "again.json").stdout
    assert pgraph.load_graph("again.json").model_dump() == DESK.model_dump()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("export run/graph.yaml --format dot --out run/../run/graph.yaml", "this is the input"),
        ("export run --format dot --out run/graph.yaml", "this is the input"),
        ("export run --format dot --out run", "this is a folder"),
        ("export run --format skill --out My_Skill", "Call the folder 'my-skill'"),
        ("export run --format yaml --out g.json", "could not be read back"),
        ("export run --out g.xyz", "give --format"),
        ("export absent.yaml --out g.dot", "No such file"),
        ("import run/graph.yaml --format dot --out run/graph.yaml", "this is the input"),
        ("import run/graph.yaml --format dot --out g.yaml", "not valid DOT"),
    ],
)
def test_bad_requests_write_nothing(cli, arguments, message):
    pgraph.save_graph(DESK, "run/graph.yaml")
    result = cli(*arguments.split())
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert list(Path().rglob("*")) == [Path("run"), Path("run/graph.yaml")]
    assert pgraph.load_graph("run").digest == DESK.digest


def test_a_graph_that_mermaid_would_not_draw_gets_a_warning():
    assert "maxEdges" in export(chain([f"s{n}" for n in range(500)]), "g.mmd").warnings[0]


def from_prose(*replies, **settings):
    Path("sop.txt").write_text(PROSE)
    remaining = iter(replies)

    def script(body):
        if isinstance(reply := next(remaining), Exception):
            raise reply
        return say(reply)

    model = Scripted(script)
    return import_graph("sop.txt", "g.yaml", model=model, **settings), model.requests


def test_prose_is_read_by_a_model_whose_outage_is_retried():
    imported, requests = from_prose(pgraph.Unavailable("busy", 0), f"Here it is:\n```json\n{GOOD}\n```")
    assert PROSE in text_of(requests[0])
    assert arrows(pgraph.load_graph("g.yaml"), "when")[1] == ("look", "tell", "total > most_total")
    assert imported.graph.origin == {"imported_from": "sop.txt", "read_by": "scripted", "procedure": PROSE}
    assert imported.usage.calls == 2


@pytest.mark.parametrize("name", ["out.dot", "out.mmd", "out.md", "out.sop.md", "out.py", "out/SKILL.md"])
def test_an_export_does_not_carry_the_text_that_a_graph_was_imported_from(name):
    graph = from_prose(GOOD)[0].graph
    pgraph.export(graph.replace(origin={**graph.origin, "procedure": "Confidential"}), out=name)
    files = [file for file in Path().glob("out*") for file in (file, *file.rglob("*")) if file.is_file()]
    assert files
    assert not any("Confidential" in file.read_text() for file in files)


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("I cannot.", "holds no JSON object"),
        (GOOD.replace('"target": "tell"', '"target": "tel"'), "Did you mean 'tell'"),
        (GOOD.replace("total > most_total", "it is dear"), "not a valid expression"),
        (GOOD.replace("total > most_total", "price > most_total"), "names no fact 'price'"),
        (GOOD.replace("get_order", "fetch"), "names no tool 'fetch'"),
        (json.dumps({"nodes": NODES, "edges": EDGES[:-1]}), "'tell' is a dead end"),
    ],
)
def test_a_fault_goes_back_to_the_model(reply, fault):
    imported, requests = from_prose(reply, GOOD)
    assert fault in requests[1]["messages"][-1]["content"]
    assert len(imported.graph.edges) == 4
    assert not any(fault in warning for warning in imported.warnings)


class Order(BaseModel):
    net_total: int
    is_late: bool


def get_order(order_id: str) -> Order:
    """Look an order up."""


def test_a_graph_that_computes_and_ranks_its_branches_is_taken_at_once():
    nodes = [
        {"id": "Start", "type": "STATE", "set": {"id": "task.strip()"}},
        {"id": "look", "action": "get_order(order_id=id)", "auto": True},
        {"id": "tell", "action": "finish(answer=f'{net_total} is much')"},
    ]
    edges = [EDGES[0], {**EDGES[2], "when": "is_late"}, {**EDGES[1], "when": "net_total > most_total"}, *EDGES[2:]]
    rules = [{"tool": "finish", "when": "len(calls) > 0 and arguments.answer"}]
    nodes = [node | {"description": f"Now {node['id']}."} for node in nodes]
    reply = json.dumps({"nodes": nodes, "edges": edges, "preconditions": rules, "parameters": LIMITS})
    imported, requests = from_prose(reply, tools=[get_order])
    assert (len(requests), len(imported.warnings), len(imported.graph.preconditions)) == (1, 1, 1)
    for taught in ("{net_total: integer, is_late: boolean}", "finish(answer: string)", "## Preconditions", "find_all("):
        assert taught in text_of(requests[0])
    _, requests = from_prose(reply.replace("order_id=", "order="), reply, tools=[get_order])
    assert "order_id" in requests[1]["messages"][-1]["content"]


def test_prose_is_read_by_whoever_answers_the_request(cli):
    Path("sop.txt").write_text(PROSE)
    for reply in (GOOD.replace("total >", "price >"), GOOD):
        assert cli("import", "sop.txt", "--out", "g.yaml", "--model", "external").exit_code == 3
        (request,) = Path("runs").glob("*/request.md")
        assert PROSE in request.read_text()
        Path("reply.txt").write_text(reply)
        assert cli("reply", str(request.parent), "reply.txt").exit_code == 0
    assert cli("import", "sop.txt", "--out", "g.yaml", "--model", "external").exit_code == 0
    assert pgraph.load_graph("g.yaml").edges[1].when == "total > most_total"


def test_a_doubt_that_is_never_mended_is_a_warning():
    imported, _ = from_prose(GOOD.replace("total >", "price >"), "no", "no")
    assert "names no fact 'price'" in imported.warnings[0]


def test_no_usable_graph_or_no_budget_writes_nothing():
    with pytest.raises(pgraph.PgraphError, match="no usable graph"):
        from_prose("no", "no", "no")
    with pytest.raises(pgraph.Stopped):
        from_prose("no", GOOD, max_calls=1)
    assert not Path("g.yaml").exists()


@pytest.mark.slow
def test_prose_over_http_with_a_tools_file(cli, serve):
    Path("sop.md").write_text(PROSE)
    Path("tools.py").write_text('def get_order(order_id: str):\n    """Gives the total."""\n')
    server = serve(lambda body: say(GOOD if "get_order(order_id: string): Gives the total." in text_of(body) else "no"))
    command = ["import", "sop.md", "--out", "g.yaml", "--tools", "tools.py", "--model", "openai/x", "--api-base"]
    for _ in range(2):
        assert "Model calls: 1," in cli(*command, server.url).stdout
    assert len(server.requests) == 1
    assert pgraph.load_graph("g.yaml").by_id["look"].tool == "get_order"
