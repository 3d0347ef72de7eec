"""Plans with dependencies and expectations, reads at once, and tools' rate limits."""

import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest

import pgraph
from tests.runtime.test_waiting import Hurried
from tests.support.refund_desk import staff, step
from tests.support.scripted import Scripted, call, text_of


def carry_out(tools, *plans, graph=None, **settings):
    model = Scripted(staff(plans=plans))
    return pgraph.run(graph, tools, mode="planned", model=model, out="run", **settings), model.requests


def free(tool, **arguments):
    return step(tool, **arguments) | {"after": []}


@pytest.fixture
def log():
    return []


@pytest.fixture
def tools(log):
    @pgraph.tool(effect="read", parallel=True, risk=lambda n: "high" if n > 100 else "low")
    def read(n: int) -> dict:
        log.append(("read", n))
        return {"value": n}

    def write(n: int) -> None:
        log.append(("write", n))

    return [read, write]


@pytest.mark.parametrize("is_async", [False, True])
def test_independent_reads_are_under_way_together(is_async):
    threads, tasks = threading.Barrier(4, timeout=20), asyncio.Barrier(4)

    def blocking(n: int) -> dict:
        threads.wait()
        return {"value": n}

    async def waiting(n: int) -> dict:
        await tasks.wait()
        return {"value": n}

    read = pgraph.tool(waiting if is_async else blocking, effect="read", parallel=True)
    result, _ = carry_out([read], [free(read.__name__, n=n) for n in range(4)])
    assert (result.status, [each.facts["value"] for each in result.episode.actions]) == ("done", [0, 1, 2, 3])


def test_a_read_that_needs_its_own_thread_still_works():
    with closing(sqlite3.connect(":memory:")) as db:

        @pgraph.tool(effect="read", parallel=True)
        def read(n: int) -> int:
            return db.execute("SELECT ?", [n]).fetchone()[0]

        result, _ = carry_out([read], [free("read", n=1), free("read", n=2)], guards={"tool_retries": 0})
    assert [each.observation for each in result.episode.actions] == ["1", "2"]


def test_no_read_passes_a_write_and_none_is_made_twice(tools, log):
    carry_out(tools, [free("read", n=1), free("read", n=2), free("write", n=3), free("read", n=4)])
    assert (sorted(log[:2]), log[2:]) == ([("read", 1), ("read", 2)], [("write", 3), ("read", 4)])


def test_a_step_does_not_take_an_equal_read_from_before_what_it_needs():
    looked, ready = asyncio.Event(), []

    @pgraph.tool(effect="read", parallel=True)
    async def wait() -> None:
        await looked.wait()
        ready.append(True)

    @pgraph.tool(effect="read", parallel=True)
    async def status() -> dict:
        looked.set()
        return {"ready": bool(ready)}

    result, _ = carry_out([wait, status], [step("wait"), step("status"), free("status")])
    assert result.episode.actions[1].facts == {"ready": True}


@pytest.mark.parametrize("is_undo", [False, True])
def test_a_write_waits_for_the_reads_of_a_plan_that_was_given_up(log, is_undo):
    begun, written = threading.Event(), threading.Event()

    @pgraph.tool(effect="read", parallel=True)
    def read(n: int) -> dict:
        if n == 1:
            begun.wait(20)
        else:
            begun.set()
            written.wait(0.3)
            log.append("read")
        return {"value": n}

    def change() -> None:
        if begun.is_set():
            log.append("write")
            written.set()

    write = pgraph.tool(change, undo=change)
    first = [free("read", n=1) | {"expect": "value > 1"}, free("read", n=2)]
    if is_undo:
        carry_out([read, write], [step("change"), *first], [step("unknown")])
    else:
        carry_out([read, write], first, [step("change")])
    assert log == ["read", "write"]


@pytest.mark.parametrize("guard", ["approval", "precondition", "step limit"])
def test_a_read_does_not_run_ahead_of_its_guards(tools, log, guard):
    rules = [pgraph.Precondition(tool="read", when="arguments.n == 1")] if guard == "precondition" else []
    plan = [free("read", n=1), free("read", n=500 if guard == "approval" else 2)]
    graph = pgraph.Graph.smallest().replace(preconditions=rules)
    carry_out(tools, plan, graph=graph, max_steps=1 if guard == "step limit" else 9)
    assert set(log) == {("read", 1)}


def test_a_step_sees_only_the_steps_that_it_comes_after(tools, log):
    carry_out(
        tools,
        [
            step("write", n={"fact": "value"}) | {"after": [2, 4]},
            *(free("read", n=n) for n in (2, 3)),
            free("write", n=4),
        ],
    )
    assert log[-2:] == [("write", 4), ("write", 2)]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"after": [2]}, "in a cycle"),
        ({"after": [1]}, "in a cycle"),
        ({"after": [3]}, "the steps are 1 to 2"),
        ({"expect": "step2.value > 0"}, "'step2.value' is not known"),
        ({"expect": "value >"}, "step 1"),
    ],
)
def test_a_plan_that_cannot_run_is_refused(tools, log, changes, cause):
    result, _ = carry_out(tools, [step("read", n=1) | changes, step("read", n=2)])
    assert (result.status, log) == ("escalated", []) and cause in result.message


def test_a_result_that_is_not_as_expected_stops_the_plan(tools, log):
    first, second = ([step("read", n=n) | {"expect": "value > 1"}, step("write", n=n)] for n in (1, 2))
    result, requests = carry_out(tools, first, second)
    assert (result.status, log) == ("done", [("read", 1), ("read", 2), ("write", 2)])
    assert "`value > 1` does not hold" in text_of(requests[1])


@pytest.mark.slow
@pytest.mark.parametrize("simulated", [True, False])
def test_the_episodes_of_a_run_share_a_rate_limit(simulated):
    times = []

    @pgraph.tool(effect="read", parallel=True, rate_limit=(2, 60), timeout=1)
    async def search() -> None:
        times.append(loop.now)

    model = Scripted(lambda body: call("finish", answer="") if body["messages"][2:] else call("search"))
    tasks = {"validation": [{"input": each} for each in "abcde"]}
    env = pgraph.Environment(
        tasks=tasks, tools=[search], score=lambda task, episode: 1, simulated=simulated, thread_safe=False
    )
    with closing(loop := Hurried()):
        loop.run_until_complete(pgraph.evolve_async(env, model=model, rounds=0, test=False, progress=False))
    assert [round(each) for each in times] == [0, 0, 60, 60, 120]


def test_the_wait_for_a_rate_limit_ends_with_the_episodes_time(log):
    @pgraph.tool(rate_limit=(1, 3600))
    async def write(n: int) -> None:
        log.append(n)

    model = Scripted(staff(plans=[[step("write", n=1), step("write", n=2)]]))
    with closing(loop := Hurried()):
        work = pgraph.run_async(None, [write], mode="planned", model=model, guards={"max_seconds": 600})
        assert (loop.run_until_complete(work).status, log) == ("over_budget", [1])


@pytest.mark.parametrize("rate", [5, (0, 1), (1, 0), (1.5, 1), "10/s"])
def test_a_bad_rate_limit_is_refused(rate):
    with pytest.raises(pgraph.InputError, match="calls and seconds"):
        pgraph.tool(lambda: None, rate_limit=rate)


@pytest.mark.parametrize("has_node", [True, False])
def test_a_refused_finish_costs_a_plan_and_repeats_no_write(tools, log, has_node):
    nodes = [{"id": "Start"}, {"id": "End", "action": "finish(answer='')" if has_node else ""}]
    rule = pgraph.Precondition(tool="finish", when="sent", reason="Nothing was sent.")
    graph = pgraph.Graph(nodes=nodes, edges=[{"source": "Start", "target": "End"}], preconditions=[rule])
    result, requests = carry_out(tools, [step("write", n=1)], graph=graph, input={"sent": False}, max_steps=10)
    assert (result.status, log, len(requests)) == ("failed", [("write", 1)], 2)
    assert "Nothing was sent." in result.message
    assert pgraph.run(graph, tools, {"sent": False}, out="strict").status == "denied"
