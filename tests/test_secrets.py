"""Secrets are hidden toward models, files and screens, and change nothing that code reads."""

import json
import random
import string
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote_plus

import pytest

import pgraph
from pgraph.core.text import clip
from tests.support.chains import chain, counted, go
from tests.support.chats import openai
from tests.support.scripted import Scripted, call, called, say

NAMES = ["SHOP_API_KEY", "db_password", "GH_TOKEN", "WAREHOUSE_LOGIN"]
GRAPH = {
    "nodes": [{"id": name} for name in ("Start", "look", "save", "End")],
    "edges": [
        {"source": a, "target": b} for a, b in [("Start", "look"), ("look", "save"), ("look", "End"), ("save", "End")]
    ],
}


class Planted:
    """A secret with awkward letters, whose two ends are plain, so that any spelling or half of it can be found."""

    def __init__(self, seed, monkeypatch):
        self.draw = random.Random(seed)
        self.ends = ["".join(self.draw.choices(string.ascii_lowercase, k=11)) + "7" for _ in range(2)]
        self.value = "".join(self.draw.choices("\"'\\/+&<é %7", k=4)).join(self.ends)
        monkeypatch.setenv("PGRAPH_SECRETS", "WAREHOUSE_LOGIN")
        monkeypatch.setenv(self.draw.choice(NAMES), self.value)
        self.model = Scripted(self._reply)

    def text(self):
        spell = self.draw.choice([str, quote_plus, lambda value: json.dumps({"key": value})])
        return f"Use {spell(self.value)} here."

    def tools(self):
        text = self.text()

        @pgraph.tool(effect="read")
        def look() -> dict:
            return {"note": text, "deep": [{self.value: self.value}]}

        def save(note: str = self.value) -> None:
            raise pgraph.ToolError(text)

        look.__doc__ = text
        return [look, save]

    def chat(self):
        messages = openai([("look", {"note": self.text()})], self.text(), self.text())
        next(each for each in messages if each.get("tool_calls"))["tool_calls"][0]["function"]["arguments"] = (
            json.dumps({"key": self.value})
        )
        return messages

    def _reply(self, body):
        names = [tool["function"]["name"] for tool in body.get("tools", ())]
        if "look" in names:
            return call(["look", "save", "finish"][min(len(called(body)), 2)])
        return say(json.dumps(GRAPH))

    def found_in(self, *shown):
        places = {str(path): path.read_bytes().decode(errors="replace") for path in Path().rglob("*") if path.is_file()}
        places |= {"requests": json.dumps(self.model.requests), "screen": " ".join(map(str, shown))}
        given = ("logs.jsonl", "policy.txt")
        return [place for place, text in places.items() if place not in given and any(end in text for end in self.ends)]


def by_evolve(planted, **more):
    tasks = [{"input": f"{n}. {planted.text()}", "facts": {"key": planted.value}} for n in range(4)]
    feedback = planted.text()
    parts = more or {"score": lambda task, episode: (0, feedback)}
    env = pgraph.Environment(tasks=tasks, tools=planted.tools(), description=planted.text(), simulated=True, **parts)
    result = pgraph.evolve(env, model=planted.model, split=(2, 1, 1), rounds=1, out="run", max_refiner_calls=1)
    return result, pgraph.show("run")


def by_own_agent(planted):
    def agent(task, guide):
        planted.model.requests.append(guide.advise([{"role": "user", "content": task.input}]))
        return planted.chat(), 0

    return by_evolve(planted, agent=agent)


def by_run(planted):
    settings = {"mode": planted.draw.choice(["advised", "strict"]), "request": planted.text(), "out": "run"}
    graph = pgraph.Graph.model_validate(GRAPH).replace(description=planted.text())
    result = pgraph.run(graph, planted.tools(), {"note": planted.text()}, model=planted.model, **settings)
    return repr(result), result.model_dump_json()


def by_answer(planted):
    given = []

    @pgraph.tool(risk="high")
    def log_in(key: str) -> None:
        given.append(key)

    graph = chain(log_in)
    graph = graph.replace(
        nodes=[{**dict(node), "ask": {"key": "Which?"}} if node.id == "log_in" else node for node in graph.nodes]
    )
    pgraph.run(graph, [log_in], out="run")
    pgraph.reply("run", text=planted.value, by="dana")
    waiting = pgraph.run(graph, [log_in], out="run")
    pgraph.approve("run", by="dana", note=planted.text())
    assert (pgraph.run(graph, [log_in], out="run").status, given) == ("done", [planted.value])
    return repr(waiting), waiting.model_dump_json()


def by_learn(planted):
    records = [{"task_id": n, "score": n % 2, "messages": planted.chat()} for n in range(4)]
    Path("logs.jsonl").write_text("\n".join(map(json.dumps, records)))
    pgraph.learn("logs.jsonl", "mined.yaml")
    with suppress(pgraph.PgraphError):
        pgraph.learn("logs.jsonl", "graph.yaml", model=planted.model, max_refiner_calls=1)
    return ()


def by_guide(planted):
    graph = pgraph.Graph.model_validate(GRAPH)
    told = [edge.model_copy(update={"guidance": planted.text()}) for edge in graph.edges]
    chat = planted.chat()[:-1]
    return [
        pgraph.load_guide(graph.replace(edges=told), **model).advise(chat) for model in ({}, {"model": planted.model})
    ]


def by_import(planted):
    Path("policy.txt").write_text(planted.text())
    graph = pgraph.import_graph("policy.txt", out="graph.yaml", model=planted.model).graph
    for format in ("json", "sop-md", "dot"):
        pgraph.export(graph.replace(description=planted.text()), format=format, out=f"exported.{format}")
    return ()


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 6))])
@pytest.mark.parametrize("use", [by_evolve, by_own_agent, by_run, by_answer, by_learn, by_guide, by_import])
def test_a_secret_in_every_input_is_in_no_request_file_or_output(use, seed, monkeypatch, capsys):
    planted = Planted(f"{use.__name__} {seed}", monkeypatch)
    shown = use(planted)
    assert planted.model.requests or use is by_answer
    assert planted.found_in(*shown, *capsys.readouterr()) == []


def test_a_resumed_run_takes_the_same_branch_or_stops_and_names_the_variable(monkeypatch):
    monkeypatch.setenv("LEDGER_KEY", value := "PAYMENTS_DISPUTES")
    look, hold, pay = (
        counted({"ledger": value}, name="look", effect="read"),
        counted(name="hold", risk="high"),
        counted(name="pay"),
    )
    ways = [
        ("Start", "look", ""),
        ("look", "hold", f"ledger == '{value}'"),
        ("look", "pay", ""),
        ("hold", "End", ""),
        ("pay", "End", ""),
    ]
    edges = [{"source": source, "target": target, "when": when} for source, target, when in ways]
    graph = pgraph.Graph(nodes=[{"id": name} for name in ("Start", "look", "hold", "pay", "End")], edges=edges)
    assert pgraph.run(graph, [look, hold, pay], out="run").facts == {"ledger": value}
    pgraph.export(graph, out="saved.yaml")
    assert value not in Path("saved.yaml").read_text() and pgraph.load_graph("saved.yaml").edges == graph.edges

    monkeypatch.setenv("LEDGER_KEY", "SOMETHING_ELSE_NOW")
    pgraph.approve("run", by="dana")
    for read_back in (lambda: pgraph.run(graph, [look, hold, pay], out="run"), lambda: pgraph.load_graph("saved.yaml")):
        with pytest.raises(pgraph.InputError, match="LEDGER_KEY"):
            read_back()

    monkeypatch.setenv("LEDGER_KEY_OLD_SECRET", value)
    assert pgraph.run(graph, [look, hold, pay], out="run").status == "done"
    assert (look.calls, hold.calls, pay.calls) == (1, 1, 0)


def test_code_passes_a_secret_on_and_a_model_cannot_write_its_mark_unasked(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", key := "made-up-0123456789abcdef")
    load, saved = counted({"text": f"key={key}"}, name="load"), []

    def save(text: str) -> None:
        saved.append(text)

    assert (go(load, save).status, saved) == ("done", [f"key={key}"])
    copying = Scripted(lambda body: call("save", text="key=[hidden]") if called(body) else call("load"))
    result = pgraph.run(None, [load, save], mode="advised", model=copying, out="copied")
    assert (result.status, len(saved)) == ("waiting", 1)


@pytest.mark.parametrize(
    ("name", "value", "declared", "is_hidden"),
    [
        ("DB_PASSWORD", "tr0ub4dor", "", True),
        ("DB_PASSWORD", "postgres", "", False),
        ("DB_PASSWORD", "postgres", "db_password", True),
        ("CACHE_KEY", "invoices_of_last_year", "-CACHE_KEY", False),
        ("JIRA_PROJECT_KEY", "PAYMENTS_DISPUTES", "", False),
    ],
)
def test_what_counts_as_a_secret(name, value, declared, is_hidden, monkeypatch):
    monkeypatch.setenv(name, value)
    monkeypatch.setenv("PGRAPH_SECRETS", declared)
    go(counted({"found": value}, name="look"))
    assert (value not in Path("run/audit.jsonl").read_text()) == is_hidden


def test_a_password_in_an_address_is_hidden_before_a_text_is_cut(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", address := "postgres://shop:tr0ub4dor-and-3@db.test/shop")
    assert clip(address, 24).startswith("postgres://shop:[hidden]")
