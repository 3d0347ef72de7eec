"""The user's code is ordinary Python, and scores the same however it is run."""

import asyncio
import json
import os
import sqlite3
import subprocess
import sys
from collections import namedtuple
from itertools import count
from pathlib import Path

import pytest

import pgraph
from tests.support.scripted import Scripted, call, say

TASKS = [{"input": f"Check order {number}.", "answer": "late"} for number in range(8)]
BOTH = """
import json, pathlib
from tests.support.awkward import scores
pathlib.Path("scores.json").write_text(json.dumps([scores(1), scores(8)]))
"""


def relay(body):
    last = body["messages"][-1]
    return say(last["content"]) if last["role"] == "tool" else call("look_up")


def tested(found=lambda: "late", score=lambda task, episode: task.answer in episode.answer, **options):
    """The solver calls one tool on each task, and answers with what it was told."""

    @pgraph.tool(effect="read")
    def look_up():
        return found()

    model = options.pop("model", None) or Scripted(relay)
    env = options.pop("env", None) or pgraph.Environment(tasks=TASKS, tools=[look_up], score=score)
    return pgraph.evolve(env, model=model, rounds=0, split=(0, 0, 8), progress=False, **options).test.react


tested.__test__ = False


@pytest.mark.slow
def test_awkward_tools_score_alike_at_any_concurrency_in_a_script_and_a_notebook():
    from jupyter_client.manager import run_kernel

    subprocess.run([sys.executable, "-c", BOTH], check=True)
    in_a_script = json.loads(Path("scores.json").read_text())
    Path("scores.json").unlink()
    with run_kernel() as kernel:
        reply = kernel.execute_interactive(BOTH, timeout=120)
    assert reply["content"]["status"] == "ok", reply["content"]
    in_a_notebook = json.loads(Path("scores.json").read_text())
    assert len(in_a_script[0]) == 48
    assert [*in_a_script, *in_a_notebook] == [dict.fromkeys(in_a_script[0], 1)] * 4


def test_every_hook_may_be_async_and_shares_the_callers_loop():
    loops, opened, heard = set(), [], []

    class Desk(pgraph.World):
        async def start(self):
            opened.append(self)
            return self.task.input

        async def tools(self):
            async def look_up():
                loops.add(asyncio.get_running_loop())
                return "late"

            return [look_up]

        async def score(self, episode):
            return episode.answer == "late"

        async def close(self):
            loops.add(asyncio.get_running_loop())
            opened.remove(self)

    class Heard(pgraph.Listener):
        async def on_episode(self, episode, purpose):
            loops.add(asyncio.get_running_loop())
            heard.append(episode.task_id)

    async def build(task, ask):
        return Desk(task, ask)

    assert tested(env=pgraph.Environment(tasks=TASKS, world=build, simulated=True), listener=Heard()) == 1
    assert (len(loops), opened, len(set(heard))) == (1, [], 8)


@pytest.mark.parametrize("concurrency", [1, 8])
def test_an_exit_in_the_scorer_names_the_task(concurrency):
    with pytest.raises(pgraph.InputError, match=r"task-\d.*SystemExit"):
        tested(score=lambda task, episode: sys.exit(0), concurrency=concurrency)


def test_a_score_may_pass_1_only_by_rounding():
    assert tested(score=lambda task, episode: 1 + 2e-16) == 1
    with pytest.raises(pgraph.InputError, match="from 0 to 1"):
        tested(score=lambda task, episode: 1.01)


def told(result):
    """What the solver is sent of a tool's result."""
    model = Scripted(relay)
    tested(lambda: result, model=model)
    return json.loads(model.requests[-1]["messages"][-1]["content"])


class Order:
    def __init__(self, number, client=None):
        self.number, self.client, self._token = number, client, "private"


def a_row():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    return database.execute("SELECT 7 AS id, 'late' AS state, 8 AS id").fetchall()


@pytest.mark.parametrize(
    ("result", "data"),
    [
        ({"order": namedtuple("Row", "id state")(7, "late")}, {"order": {"id": 7, "state": "late"}}),
        (a_row(), [{"id": 7, "state": "late", "id_2": 8}]),
        (Order(7, Order(8)), {"number": 7, "client": "[Order]"}),
    ],
)
def test_rows_and_objects_reach_the_solver_with_their_names(result, data):
    assert told(result) == data


@pytest.mark.slow
def test_tables_reach_the_solver_whole():
    import pandas
    import pyarrow

    rows = [{"id": number, "state": f"state {number}"} for number in range(100)]
    table = pandas.DataFrame(rows)
    for result in (table, table.set_index("state"), pyarrow.Table.from_pylist(rows), table.to_records(index=False)):
        assert told(result) == rows
    assert told(table.iloc[7]) == rows[7]
    assert told(table[table.id > 97].id) == [98, 99]
    assert told(table.set_index("state").id)["state 7"] == 7
    env = pgraph.Environment(tasks=pandas.DataFrame(TASKS), tools=[], score=lambda task, episode: task.answer == "late")
    assert tested(env=env, model=Scripted(lambda body: say("no"))) == 1


@pytest.mark.parametrize("concurrency", [1, 8])
def test_a_tool_that_always_fails_alike_stops_the_run_and_leaves_no_score(concurrency, monkeypatch):
    def found():
        return os.environ["DESK_STATE"]

    with pytest.raises(pgraph.Stopped, match=r"look_up.*KeyError.*DESK_STATE"):
        tested(found, out="run", concurrency=concurrency)
    monkeypatch.setenv("DESK_STATE", "late")
    assert tested(found, out="run", concurrency=concurrency) == 1


def test_a_tool_that_refuses_every_call_is_scored():
    def refuse():
        raise pgraph.ToolError("Ask for the order's number first.")

    assert tested(refuse) == 0


def test_a_tool_that_is_bound_to_a_thread_stops_the_run_even_if_some_calls_work():
    database, calls = sqlite3.connect(":memory:"), count()
    with pytest.raises(pgraph.Stopped, match="thread_safe=False"):
        tested(lambda: database.execute("SELECT 1") if next(calls) else "late", concurrency=8)
