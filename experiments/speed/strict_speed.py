"""Steps per second of strict execution and of LangGraph, on the same graph, tools and cases.

    pip install langgraph langgraph-checkpoint-sqlite
    python experiments/speed/strict_speed.py

A step is a tool call. The graph computes: it reads a list from text, works through it, and keeps a sum.
The LangGraph side is written by hand and as lean as it can be: plain nodes and conditional
edges, compiled once, with no argument checks. Each side logs to one SQLite file that stays open.
"""

import argparse
import asyncio
import random
import re
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph

import pgraph
from pgraph.agents.strict import StrictPolicy
from pgraph.core.progress import Progress
from pgraph.core.purpose import Purpose
from pgraph.core.tools.tool import toolbox
from pgraph.core.world import BareWorld
from pgraph.runtime.bare_episode import walk
from pgraph.runtime.resume.folder import open_run, open_runner
from pgraph.runtime.settings import Settings

GRAPH = {
    "start": "look_up",
    "nodes": [
        {"id": "look_up", "set": {"items": "find_all('item [0-9]+', note)", "weight": "0"}},
        {"id": "pack", "action": "pack(item=items[0])", "set": {"items": "items[1:]", "weight": "weight + grams"}},
        {"id": "ship", "action": "ship(order, label=f'{weight} g')"},
        {"id": "escalate"},
        {"id": "End"},
    ],
    "edges": [
        {"source": "look_up", "target": "escalate", "when": "total > 200"},
        {"source": "look_up", "target": "pack"},
        {"source": "pack", "target": "pack", "when": "len(items) > 0"},
        {"source": "pack", "target": "ship"},
        {"source": "escalate", "target": "End"},
        {"source": "ship", "target": "End"},
    ],
    "preconditions": [{"tool": "ship", "when": "not items"}],
}
POLICY = StrictPolicy(pgraph.Graph.model_validate(GRAPH))


def make_tools(effect):
    """With "write", the last call of each case is a write, whose intent pgraph syncs to the disk first."""

    @pgraph.tool(effect="read")
    def look_up(order: int) -> dict[str, int | str]:
        return {"total": order % 250, "note": ", ".join(f"item {number}" for number in range(1 + order % 9))}

    @pgraph.tool(effect="read")
    def pack(item: str) -> dict[str, int]:
        return {"grams": 10 * len(item)}

    @pgraph.tool(effect=effect)
    def ship(order: int, label: str) -> dict[str, str]:
        return {"outcome": f"shipped {label}"}

    @pgraph.tool(effect=effect)
    def escalate(order: int) -> dict[str, str]:
        return {"outcome": "escalated"}

    return [look_up, pack, ship, escalate]


def pgraph_plain(tools, orders, folder):
    agent, box = POLICY, toolbox(tools)

    async def cases():
        return [await walk(agent, box, {"order": order}) for order in orders]

    return timed(lambda: [(len(each.tools), each.facts["outcome"]) for each in asyncio.run(cases())])


def pgraph_logged(tools, orders, folder):
    """The runner of `pgraph run`: every call journaled, under its timeout, and every episode stored."""
    tasks = [pgraph.Task(id=str(order), input="Go.", facts={"order": order}) for order in orders]
    env = pgraph.Environment(tasks=tasks, world=partial(BareWorld, tools=list(toolbox(tools).values())))
    settings, agent = Settings(out=folder / "run"), POLICY
    with open_run(settings, {}, {}, Progress()) as run, open_runner(run, env, settings, Progress()) as runner:
        batch = partial(runner.batch, agent, tasks, Purpose("speed"))
        return timed(lambda: [(len(each.tools), each.facts["outcome"]) for each in asyncio.run(batch())])


class State(TypedDict, total=False):
    order: int
    total: int
    items: list[str]
    weight: int
    outcome: str
    calls: int


def langgraph(tools, orders, saver=None):
    look_up, pack, ship, escalate = tools

    def looked_up(state):
        found = look_up(state["order"])
        return {"total": found["total"], "items": re.findall("item [0-9]+", found["note"]), "weight": 0}

    nodes = {
        "look_up": looked_up,
        "pack": lambda s: {"items": s["items"][1:], "weight": s["weight"] + pack(s["items"][0])["grams"]},
        "ship": lambda s: ship(s["order"], f"{s['weight']} g"),
        "escalate": lambda s: escalate(s["order"]),
    }
    builder = StateGraph(State)
    for name, node in nodes.items():
        builder.add_node(name, lambda s, node=node: {**node(s), "calls": s["calls"] + 1})
    builder.add_edge(START, "look_up")
    builder.add_conditional_edges("look_up", lambda s: "escalate" if s["total"] > 200 else "pack")
    builder.add_conditional_edges("pack", lambda s: "pack" if s["items"] else "ship")
    builder.add_edge("escalate", END)
    builder.add_edge("ship", END)
    app = builder.compile(checkpointer=saver)

    def case(order):
        config = {"configurable": {"thread_id": str(order)}} if saver else None
        state = app.invoke({"order": order, "calls": 0}, config)
        return state["calls"], state["outcome"]

    return timed(lambda: [case(order) for order in orders])


def langgraph_plain(tools, orders, folder):
    return langgraph(tools, orders)


def langgraph_logged(tools, orders, folder, synced=False):
    """Unless `synced`, with pgraph's `synchronous = NORMAL`, which is faster than LangGraph's default."""
    with closing(sqlite3.connect(folder / "checkpoints.db", check_same_thread=False)) as connection:
        saver = SqliteSaver(connection)
        saver.setup()
        if not synced:
            connection.execute("PRAGMA synchronous = NORMAL")
        return langgraph(tools, orders, saver)


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    outcomes = work()
    steps = sum(calls for calls, _ in outcomes)
    return outcomes, steps / (time.perf_counter() - wall), steps / (time.process_time() - cpu)


def compare(label, effect, sides, orders, repeats):
    tools, rates = make_tools(effect), []
    for _ in range(repeats + 1):
        with tempfile.TemporaryDirectory() as folder:
            ours, theirs = (side(tools, orders, Path(folder)) for side in sides)
        if ours[0] != theirs[0]:
            raise SystemExit(f"{label}: the two took different paths")
        rates.append((ours[1], theirs[1], ours[1] / theirs[1], ours[2] / theirs[2]))
    ours, theirs, ratio, cpu_ratio = map(statistics.median, zip(*rates[1:], strict=True))  # the first warms up
    print(f"| {label} | {ours:,.0f} | {theirs:,.0f} | {ratio:.1f} | {cpu_ratio:.1f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=300)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    orders = random.Random(0).sample(range(10**6), options.cases)
    print(f"| Steps per second | pgraph | LangGraph {version('langgraph')} | Ratio | Ratio in CPU time |")
    print("|---|---|---|---|---|")
    as_shipped = partial(langgraph_logged, synced=True)
    for row in (
        ("No persistence", "read", (pgraph_plain, langgraph_plain)),
        ("SQLite log, neither syncs", "read", (pgraph_logged, langgraph_logged)),
        ("SQLite log, a write in each case, both at their defaults", "write", (pgraph_logged, as_shipped)),
        ("SQLite log, a write in each case, only pgraph syncs", "write", (pgraph_logged, langgraph_logged)),
    ):
        compare(*row, orders, options.repeats)


if __name__ == "__main__":
    main()
