"""What is timed: each command with its Python call, and the sizes of their input. Whatever they write is `out*`."""

from collections.abc import Callable
from typing import NamedTuple

from experiments.timings import inputs


class Job(NamedTuple):
    command: str
    call: str
    changes: str = ""
    """A folder of which the job gets a fresh copy, as `out`."""


class Series(NamedTuple):
    unit: str
    write: Callable
    sizes: list[float]
    """The first shows the time to start. Each of the last ones is ten times the one before."""
    jobs: dict[str, Job]
    calls_a_model: bool = False


def _export(format):
    return Job(f"export graph.yaml --format {format} --out out", f"export('graph.yaml', 'out', '{format}')")


def _import(ending):
    return Job(f"import graph.{ending} --out out.yaml", f"import_graph('graph.{ending}', 'out.yaml')")


def _learn(ending):
    return Job(f"learn logs.{ending} --out out.yaml", f"learn('logs.{ending}', 'out.yaml')")


GRAPHS = {
    "check": Job("check graph.yaml --tools tools.py", "check('graph.yaml', 'tools.py')"),
    **{
        f"export {format}": _export(format)
        for format in ("yaml", "json", "markdown", "skill", "sop-md", "mermaid", "dot", "langgraph")
    },
    **{f"import {ending}": _import(ending) for ending in ("dot", "mmd", "sop.md")},
    "run": Job(
        """run graph.yaml --tools tools.py --input {"key":1} --max-steps 9999 --out out""",
        "run('graph.yaml', 'tools.py', {'key': 1}, max_steps=9999, out='out')",
    ),
    "test": Job(
        "test graph.yaml --cases cases.json --tools tools.py --scenarios 20",
        "test('graph.yaml', 'cases.json', tools='tools.py', scenarios=20)",
    ),
    "diff": Job("diff graph.yaml other.json --scenarios 20", "diff('graph.yaml', 'other.json', scenarios=20)"),
}
RUNS = {
    "stats": Job("stats run", "stats('run')"),
    "versions": Job("versions run", "versions('run')"),
    "show": Job("show run", "show('run')"),
    "show round": Job("show run --round 1", "show('run', round=1)"),
    "show episode": Job("show run --episode 50", "show('run', episode=50)"),
    "show jsonl": Job("show run --jsonl out.jsonl", "show('run', jsonl='out.jsonl')"),
    "report": Job("report run --out out.html", "report('run', 'out.html')"),
    "check with tasks": Job("check run --env env.py", "check('run', env='env.py')"),
    "evolve strict": Job("evolve strict.yaml --out out", "evolve('strict.yaml', out='out', progress=False)"),
    "evolve resumed": Job("evolve strict.yaml --out out", "evolve('strict.yaml', out='out', progress=False)", "run"),
}
BATCHES = {
    name: Job(f"{name} batch.yaml --out out", f"{name}('batch.yaml', out='out', progress=False)")
    for name in ("evolve", "bench")
}
FIXED = {
    "envs": Job("envs", "list_environments()"),
    "init": Job("init out", "init('out')"),
    "machine": Job("machine --tools tools.py", "machine('tools.py')"),
    "approve": Job("approve out", "approve('out')", changes="run"),
    "deny": Job("deny out", "deny('out')", changes="run"),
    "settle": Job("settle out --happened", "settle('out', True)", changes="doubt"),
    "serve": Job("serve graph.json", "load_guide('graph.json').advise([])"),
}
SERIES = {
    "graphs": Series("nodes", inputs.graphs, [10, 50, 500, 5000], GRAPHS),
    "runs": Series("episodes", inputs.runs, [100, 1000, 10_000, 100_000], RUNS),
    "batches": Series("tasks", inputs.batches, [20, 200, 2000], BATCHES, calls_a_model=True),
    "logs": Series("MB", inputs.logs, [0.1, 5, 50, 500], {f"learn {each}": _learn(each) for each in ("jsonl", "json")}),
    "others": Series("call", inputs.waiting_runs, [1], FIXED),
}
