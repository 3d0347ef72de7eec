"""How long a report on 10,000 episodes and a graph of 131 nodes takes to build, and to open in Chromium.

python experiments/speed/report_speed.py [FOLDER]

The run is a real `evolve` with a scripted model. With FOLDER, it is kept there and reused.
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import pgraph

STAGES, ROUNDS, TRIES = 8, 10, 3
WORDS = "account booking charge date flight customer policy refund record seat status the of and before after".split()  # noqa: SIM905


def prose(draw, words):
    return " ".join(draw.choices(WORDS, k=words)).capitalize() + "."


def large_graph(nodes=131, edges=265):
    """As large as the largest published graph: stages of tools, with edges between neighbours and a few back."""
    draw, names = random.Random(0), [f"tool_{number}" for number in range(nodes - 2)]
    stages = [["Start"], *(names[at::STAGES] for at in range(STAGES)), ["End"]]
    pairs = {}
    for before, after in pairwise(stages):
        for at in range(max(len(before), len(after))):
            pairs[before[at % len(before)], after[at % len(after)]] = None
    while len(pairs) < edges:
        stage = draw.randrange(2, STAGES)
        at = draw.randrange(len(stages[stage]))
        onward = stages[stage + draw.choice([1] * 8 + [2, -1])]
        pairs[stages[stage][at], onward[(at + draw.randint(-3, 3)) % len(onward)]] = None
    return pgraph.Graph(
        nodes=[{"id": "Start", "type": "STATE"}, *({"id": name} for name in names), {"id": "End", "type": "STATE"}],
        edges=[{"source": a, "target": b, "condition": prose(draw, 6), "guidance": prose(draw, 20)} for a, b in pairs],
    )


class Wanderer(pgraph.Model):
    """As solver, walks the graph at random. As guide, writes prose. As refiner, rewords an edge and adds one."""

    name, concurrency = "scripted", 1

    def __init__(self, graph):
        self.graph = graph

    async def complete(self, request):
        text = json.dumps(request.messages)
        draw, message = random.Random(text), {"role": "assistant"}
        if request.tools:
            calls = [call for each in request.messages for call in each.get("tool_calls") or ()]
            tool = draw.choice(self.graph.edges_from(calls[-1]["function"]["name"] if calls else "Start")).target
            function = {"name": "finish", "arguments": '{"answer": "done"}'} if tool == "End" else {"name": tool}
            message["tool_calls"] = [{"id": "1", "type": "function", "function": {"arguments": "{}"} | function}]
        elif re.search(r"This is round \d", text):
            old, other = draw.sample(self.graph.edges[20:-40], 2)
            reworded = old.model_dump() | {"guidance": prose(draw, 12)}
            added = {"source": old.source, "target": other.target, "guidance": prose(draw, 12)}
            message["content"] = json.dumps({"delete_edges": [old.model_dump()], "add_edges": [reworded, added]})
        else:
            message["content"] = prose(draw, 40)
        return pgraph.Reply(message, "complete", len(text) // 4, 40)


def make_run(folder, episodes=10_000):
    graph, draw = large_graph(), random.Random(1)

    def tool(name):
        def function() -> str:
            return prose(draw, 60)

        function.__name__, function.__doc__ = name, "Looks something up."
        return function

    # Under the paper's protocol every batch runs in full, so the number of episodes is known.
    size = episodes // (2 * ROUNDS + 5)
    split = {"train": size, "validation": size, "test": 2 * size}
    tasks = {
        part: [{"id": f"{part}-{number}", "input": prose(draw, 30)} for number in range(count)]
        for part, count in split.items()
    }
    env = pgraph.Environment(
        name="large",
        description="Walk.",
        tasks=tasks,
        tools=[tool(node.id) for node in graph.nodes if node.tool],
        score=lambda task, episode: float(len(episode.steps) <= STAGES + 1),
        simulated=True,
    )
    settings = {"graph": graph, "protocol": "paper", "rounds": ROUNDS, "batch": size, "out": folder}
    pgraph.evolve(env, model=Wanderer(graph), progress=False, **settings)


def build(folder):
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "pgraph", "report", folder], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit("pgraph report failed")
    return time.perf_counter() - started, used.ru_utime + used.ru_stime


def open_page(browser, file):
    """Until the graph, the list and the first episode are shown."""
    page = browser.new_page()
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.goto(file.resolve().as_uri())
    page.wait_for_selector("body[data-ready]")
    seconds = page.evaluate("performance.now()") / 1000
    metrics = {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}
    listed = page.inner_text("#count")
    page.close()
    return seconds, metrics["ProcessTime"], listed


def measure(folder):
    if not folder.exists():
        make_run(folder)
    built = [build(folder) for _ in range(TRIES)]
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        opened = [open_page(browser, folder / "report.html") for _ in range(TRIES)]
    print(f"{opened[0][2]}; {(folder / 'report.html').stat().st_size / 1e6:.1f} MB. Medians of {TRIES}:")
    for name, times in (("build", built), ("open", opened)):
        print(f"{name}: {median(each[0] for each in times):.2f} s, {median(each[1] for each in times):.2f} CPU s")


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        measure(Path(sys.argv[1] if sys.argv[1:] else f"{temporary}/run"))
