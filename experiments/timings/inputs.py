"""Inputs of any size, drawn from a seed. Each function writes its files to the working folder."""

import json
import subprocess
import sys
from collections import deque
from functools import cache
from itertools import count
from pathlib import Path
from threading import Thread

from tests.support.scripted import call, called, say
from tests.support.server import Server

TOOLS = [f"tool_{letter}" for letter in "abcdefghijklmnopqrst"]
WORDS = "check the order and then ask whether a customer paid for each late parcel before any refund is sent".split()  # noqa: SIM905
TOOL = '''

@pgraph.tool(effect="read")
def {name}(key: int) -> dict[str, int]:
    """Look something up."""
    return {{"level": key * {number} % 100}}
'''
ENVIRONMENT = """
import pgraph
import tools

functions = [function for name, function in vars(tools).items() if name.startswith("tool_")]
env = pgraph.Environment(
    tasks="tasks.jsonl", tools=functions, score=lambda task, episode: episode.facts.get("level", 0) > 30
)
"""
RISKY_TOOLS = """
import pgraph

@pgraph.tool(risk="high")
def pay():
    pass

def send():
    raise TimeoutError
"""


def pgraph(command, exit_code=0):
    done = subprocess.run([sys.executable, "-m", "pgraph", *command.split()], capture_output=True, text=True)
    if done.returncode != exit_code:
        sys.exit(f"pgraph {command}: {done.stderr}")


def _save(name, data):
    Path(name).write_text(json.dumps(data))


def _words(chance, number):
    return " ".join(chance.choices(WORDS, k=number))


def _graph(nodes, chance):
    """A tenth of the nodes hang on the start. Each step forks to some of the next ten, by rule, prose or failure."""
    names = [*(f"step_{number}" for number in range(nodes - 2)), "End"]
    edges = [{"source": "Start", "target": name, "when": f"key == {-n}"} for n, name in enumerate(names[: nodes // 10])]
    edges.append({"source": "Start", "target": names[0], "when": "ALWAYS"})
    for number, source in enumerate(names[:-1]):
        ahead, low = names[number + 1 : number + 11], chance.randrange(90)
        rule = {"when": f"{low} < level <= {low + 10} and key >= {chance.randrange(nodes)}"}
        worded = {"condition": _words(chance, 6), "when": "level < 0"}  # with prose alone, `run` would ask a person
        others = chance.sample([worded, {"on_error": True}], chance.randrange(3))
        edges += [{"source": source, "target": chance.choice(ahead), **way} for way in (rule, *others)]
        edges.append({"source": source, "target": ahead[0], "when": "ALWAYS", "guidance": _words(chance, 12)})
    steps = [{"id": n, "action": f"{chance.choice(TOOLS)}(key)", "description": _words(chance, 8)} for n in names[:-1]]
    return {"nodes": [{"id": "Start", "type": "STATE"}, *steps, {"id": "End", "type": "STATE"}], "edges": edges}


def _procedure(nodes, chance):
    Path("tools.py").write_text("import pgraph\n" + "".join(TOOL.format(name=t, number=n) for n, t in enumerate(TOOLS)))
    _save("graph.json", _graph(nodes, chance))
    pgraph("export graph.json --out graph.yaml")


def graphs(nodes, chance):
    _procedure(nodes, chance)
    _save("other.json", _graph(nodes, chance))
    _save("cases.json", [{"facts": {"key": key}} for key in chance.sample(range(100), 3)])
    for ending in ("dot", "mmd", "sop.md"):
        pgraph(f"export graph.json --out graph.{ending}")


def _tasks(number, chance):
    _procedure(10, chance)
    with Path("tasks.jsonl").open("w") as file:
        for key in range(number):
            print(json.dumps({"input": f"{_words(chance, 20)} {key}", "facts": {"key": key}}), file=file)
    Path("env.py").write_text(ENVIRONMENT)


def runs(episodes, chance):
    """A finished run of as many episodes, each a task of its own."""
    _tasks(episodes, chance)
    without_a_model = {"mode": "strict", "refiner": "mine", "test": False}  # the test would run ReAct
    _save(
        "strict.yaml",
        {"env": "env.py", "graph": "graph.yaml", "once": True, "split": [episodes, 0, 0], **without_a_model},
    )
    pgraph("evolve strict.yaml --out run")


@cache
def _server():
    """An instant, simulated model on loopback. It ends with this process."""
    server = Server(lambda body: say("Done.") if called(body) or "tools" not in body else call("tool_a", key=1))
    server.requests = deque(maxlen=0)  # a child's peak memory counts what this process holds
    Thread(target=server.serve_forever, daemon=True).start()
    return server


def batches(tasks, chance):
    """Half of the tasks are for the test, and a quarter each for training and validation."""
    _tasks(tasks, chance)
    model = {"name": "openai/simulated", "api_base": _server().url}
    _save("batch.yaml", {"env": "env.py", "model": model, "refiner": "mine", "rounds": 1, "batch": tasks})


def waiting_runs(_, chance):
    """One waits for approval, and one has a write in doubt."""
    Path("tools.py").write_text(RISKY_TOOLS)
    for tool, folder in (("pay", "run"), ("send", "doubt")):
        _save("graph.json", {"start": tool, "nodes": [{"id": tool}]})
        pgraph(f"run graph.json --tools tools.py --out {folder}", exit_code=3)


def _logged_run(number, chance):
    """About 15 kB, like a tool-using conversation of tau-bench."""
    messages = [{"role": "system", "content": " ".join(WORDS * 50)}, {"role": "user", "content": _words(chance, 40)}]
    tool = 0
    for step in range(chance.randint(3, 15)):
        items = [{"sku": f"S{chance.randrange(10**6)}", "price": chance.randrange(500)} for _ in range(8)]
        result = {"total": chance.randrange(400), "status": chance.choice(WORDS[:5]), "items": items}
        function = {"name": TOOLS[tool], "arguments": json.dumps({"order_id": f"A{number}"})}
        messages += [
            {"role": "assistant", "content": _words(chance, 30), "tool_calls": [{"id": step, "function": function}]},
            {"role": "tool", "tool_call_id": step, "content": json.dumps(result)},
        ]
        tool = (tool + 1 + (result["total"] > 200) if chance.random() < 0.8 else chance.randrange(99)) % len(TOOLS)
    return {"task_id": number // 4, "score": chance.random() < 0.6, "messages": messages}


def logs(megabytes, chance):
    with Path("logs.jsonl").open("w") as lines, Path("logs.json").open("w") as listed:
        for number in count():
            text = json.dumps(_logged_run(number, chance))
            if number and listed.tell() + len(text) + 2 > megabytes * 1e6:
                break
            lines.write(f"{text}\n")
            listed.write(("," if number else "[") + text)
        listed.write("]")
