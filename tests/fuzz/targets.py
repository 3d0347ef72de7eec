"""Each parser, with valid inputs to start from. A target returns, or raises one of REFUSALS; all else is a finding."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

import pgraph
from pgraph.agents.forms import JsonForm, NativeForm
from pgraph.documents.parser import parse_yaml
from pgraph.envs.splits import split_tasks
from pgraph.errors import InputError
from pgraph.evolution.parts import UnreadableReply
from pgraph.evolution.refiners.llm.replies import read_edits
from pgraph.graph import checks
from pgraph.graph.expressions import AbsentFact, ExpressionError, expression
from pgraph.graph.probes import probes
from pgraph.graph.schema import Edge, Graph, Node
from tests.formats.samples import DOT, END, MERMAID, PARCEL, RESEARCH, SOP, START, exported
from tests.support.chats import SHAPES
from tests.support.scripted import calls, say

REFUSALS = (InputError, UnreadableReply)
GRAPHS = Path(__file__).parents[2] / "datasets" / "graphs"
FACTS = json.dumps({"n": 7, "s": "L1, é L22", "day": "2025-01-31", "rows": [{"a": 2, "b": "x"}], "d": {"a": [1.5]}})
COMPUTING = [
    "max([r.a * n ** 2 // 3 for r in rows if r.b in s or n % 2], key=lambda v: -v, default=0) if rows else null",
    r"""find_all("(?i)\b(l)(\d{1,3})", s)[-1][::2] + [sub(r"(\w+),", r"\1;", s), find("[^a-z]+$", s)]""",
    """f"{s!r:>12} {d.a[0]:.2f} {n:0{n}d}" + ", ".join(s.lower().replace("l", "ab" * 9).split()).center(40)""",
    "{k: sorted(v + [*range(n)], reverse=True) for i, (k, v) in enumerate({**d, 'b': []}.items())} | dict(zip(s, s))",
    "days_between(day, '2025-03-01') > round(sum(from_json(to_json(d)).a), 1) and d.get('z') is None",
    "next((c for c in reversed(unique(s))\n if c.isdigit()), '\n') * int(float(str(len(rows) + 1)))",
]


class Target(NamedTuple):
    read: Callable[[str], object]
    seeds: list[str]


def _saved(name, text):
    Path(name).write_bytes(text.encode(errors="surrogatepass"))
    return name


def _use(graph, text):
    """A graph that was accepted can be checked and written out, and comes back the same."""
    if checks.errors(graph):
        return
    list(checks.warnings(graph))
    endings = ["yaml", "json", "dot", "mmd", "sop.md", "md", "py"]
    ending = endings[len(text) % len(endings)]  # one for each input, to stay quick
    pgraph.export(graph, f"out.{ending}")
    if ending not in ("md", "py"):
        try:
            back = pgraph.import_graph(f"out.{ending}").graph
        except InputError as error:
            raise AssertionError(f"its own export was refused: {error}") from None
        assert ending == "sop.md" or back.digest == graph.digest, f"{ending} changed the graph"


def _around(text, when="", action=""):
    try:
        edges = [Edge(source="Start", target="a", when=when), Edge(source="a", target="End")]
        graph = Graph(nodes=(START, Node(id="a", action=action), END), edges=edges)
    except ValidationError as error:
        raise InputError(str(error)) from None
    _use(graph, text)
    return graph


def condition(text):
    if when := _around(text, when=text).edges[0].when:
        for value in (None, 2, "a", ["a"], {"b": 1}):
            with suppress(ExpressionError):
                expression(when).holds(dict.fromkeys(expression(when).facts, value))


def value(text):
    """Only data comes out, and the facts stay as they were."""
    try:
        read = expression(text)
    except ValueError as error:
        raise InputError(str(error)) from None
    facts = json.loads(FACTS)
    with suppress(AbsentFact, ExpressionError):
        json.dumps(read.value(facts))
    assert facts == json.loads(FACTS), "the facts changed"
    probes([read])


def action(text):
    _around(text, action=text)


def graph_file(name, text):
    _use(pgraph.import_graph(_saved(name, text)).graph, text)


def cases(name, text):
    pgraph.test(GRAPHS / "parcel.yaml", _saved(name, text), scenarios=3).model_dump(mode="json")


def tasks(name, text):
    split_tasks(pgraph.Environment(tasks=_saved(name, text), score=lambda task, episode: 1), None, 0)


def logs(name, text):
    _use(pgraph.learn(_saved(name, text)).graph, text)


def _reply(form, message):
    step = form.read(pgraph.Reply(message), 0)
    json.dumps(step.arguments, allow_nan=False)
    assert step.error or step.tool or step.text, "the step neither acts nor complains"
    for each in form.messages(step, "seen")[0].get("tool_calls", ()):
        assert isinstance(json.loads(each["function"]["arguments"]), dict)


def refiner_reply(text):
    _use(read_edits(pgraph.Reply(say(text))).apply(RESEARCH), text)


def _runs(shape):
    def run(n):
        made = [("look_up", {"total": 100 * n, "kind": "ab"[n % 2]}), ("refund" if n < 4 else "escalate", "ok")]
        tools = [{"name": "refund", "description": "Pay back.", "input_schema": {"properties": {}}}]
        return {"id": n, "score": 1, "answer": "So.", "facts": {"n": n}, "tools": tools, "messages": shape(made)}

    return [run(n) for n in range(8)]


def targets():
    """Writes to the working folder."""
    payment = pgraph.check(GRAPHS / "payment.yaml").graph
    sop = (Path(__file__).parents[1] / "support" / "format_1" / "parcel.yaml").read_text()
    suite = (GRAPHS / "parcel_cases.yaml").read_text()
    records = [{"id": n, "input": f"Add {n}", "answer": n, "facts": {"n": n}, "data": {"a": 1}} for n in range(4)]
    table = 'Title\nid;Question;answer;facts\n01;"a; b";3,5;{}\n02;c;1.000,25;\n03;d;x;"{""a"": 1}"\n'
    arguments = json.dumps({"id": "A1", "amount": 12.5, "items": [{"n": 1}]})
    call = f'{{"thought": "So.", "tool": "pay", "arguments": {arguments}}}'
    edges = [{"source": "search", "target": "read", "when": "hits > 0"}, {"source": "read", "target": "End"}]
    edits = json.dumps({"add_nodes": [{"id": "read"}], "add_edges": edges, "delete_nodes": ["weigh"]})
    conditions = ['a.b in ["x", -1.5] or not c', "0 < n <= 10 and 'x' not in s", "é != null"]
    actions = ["open_case(order.id, level='high', n=[1, -2.5])", "my-tool.v2", "f(µ, a=not b)"]
    inspect = {"eval": {"task": "t"}, "plan": {}, "samples": _runs(SHAPES[0])[:2]}

    def diagram(ending, *written):
        own = [exported(graph, f"seed.{ending}") for graph in (PARCEL, RESEARCH, payment)]
        return Target(partial(graph_file, f"in.{ending}"), [*written, *own])

    return {
        "condition": Target(condition, [*conditions, "len(a) * 2 > n - 1", *COMPUTING]),
        "value": Target(value, COMPUTING),
        "action": Target(action, [*actions, *(f"f(µ={text})" for text in COMPUTING)]),
        "yaml": diagram("yaml", sop),
        "json": diagram("json", json.dumps(parse_yaml(sop.encode(), "seed"))),
        "dot": diagram("dot", DOT),
        "mermaid": diagram("mmd", MERMAID),
        "sop-md": diagram("sop.md", SOP),
        "cases": Target(partial(cases, "in.json"), [json.dumps(parse_yaml(suite.encode(), "seed"))]),
        "tasks-csv": Target(partial(tasks, "in.csv"), [table, table.replace(",", ".").replace(";", ",")]),
        "tasks-json": Target(partial(tasks, "in.json"), [json.dumps(records)]),
        "logs-json": Target(partial(logs, "in.json"), [*map(json.dumps, [inspect, *map(_runs, SHAPES)])]),
        "logs-jsonl": Target(partial(logs, "in.jsonl"), [json.dumps(_runs(shape)[0]) for shape in SHAPES]),
        "native-call": Target(lambda text: _reply(NativeForm(), calls(("pay", text))), [arguments]),
        "json-call": Target(lambda text: _reply(JsonForm(True), say(text)), [call, f"<think>Hm.</think>So: {call}"]),
        "refiner-reply": Target(refiner_reply, [edits, f"Here:\n```json\n{edits}\n```"]),
    }
