"""A score is of the agent alone."""

import time

import pytest

import pgraph
from pgraph.compare.paired import Tally
from pgraph.core.model import Unavailable
from tests.support.scripted import Scripted, call, called, say

TASKS = {"test": [{"input": text} for text in ("one", "two", "poison", "four")]}


class Judge(pgraph.Model):
    async def complete(self, request):
        return pgraph.Reply(say(""), "filtered") if "poison" in str(request.messages) else pgraph.Reply(say("yes"))


class Judged(pgraph.World):
    def tools(self):
        return []

    async def score(self, episode):
        reply = await self.ask("judge", pgraph.Request([{"role": "user", "content": self.task.input}]))
        return reply.text == "yes"


def settings(**more):
    model = Scripted(lambda body: call("finish", answer="So."))
    return {"model": model, "rounds": 0, "out": "run", "progress": False, **more}


@pytest.mark.slow
def test_a_task_whose_judge_is_filtered_is_left_out_of_both_arms_and_counted():
    env = pgraph.Environment(tasks=TASKS, world=Judged, roles=["judge"], simulated=True)
    for _ in range(2):
        test = pgraph.evolve(env, judge_model=Judge(), **settings()).test
        assert (test.n, test.left_out, test.react, test.graph, str(test.tasks)) == (3, 1, 1, 1, "0/3/0")
    (table,) = pgraph.bench(env, methods=["react"], judge_model=Judge(), **settings(out="bench")).tables
    assert (table.n, table.left_out, table.methods["react"].score, table.floor) == (3, 1, 1, 1)


def test_there_is_no_score_if_every_task_is_spoiled():
    env = pgraph.Environment(tasks={"test": [{"input": "poison"}]}, world=Judged, roles=["judge"], simulated=True)
    with pytest.raises(pgraph.PgraphError, match=r"no score.*content filter"):
        pgraph.evolve(env, judge_model=Judge(), **settings())


def looks_once(body):
    return call("finish", answer="So.") if called(body) else call("look")


def test_an_episode_whose_timer_ran_out_is_run_again_alone():
    stalls = [5]

    @pgraph.tool(effect="read", timeout=0.2)
    def look() -> str:
        time.sleep(stalls.pop() if stalls else 0)
        return "found"

    env = pgraph.Environment(
        tasks=TASKS, tools=[look], score=lambda task, episode: "look" in episode.tools, simulated=True
    )
    test = pgraph.evolve(env, **settings(model=Scripted(looks_once))).test
    assert (test.react, test.arms["react"].troubles) == (1, {"episodes run again after a timeout": 1})


@pytest.mark.slow
def test_waiting_out_an_outage_costs_an_episode_no_time():
    class Flaky(pgraph.Model):
        is_down = True

        async def complete(self, request):
            was_down, self.is_down = self.is_down, False
            if was_down:
                raise Unavailable("overloaded", retry_after=0.6)
            return pgraph.Reply(call("finish", answer="So."))

    env = pgraph.Environment(tasks=TASKS, score=lambda task, episode: episode.status == "done", simulated=True)
    assert pgraph.evolve(env, **settings(model=Flaky(), guards={"max_seconds": 0.5})).test.react == 1


def test_a_persons_no_is_not_the_agents_failure():
    @pgraph.tool(effect="read", risk=lambda item: "high" if item == "poison" else "low")
    def look(item: str) -> None: ...

    def script(body):
        return call("finish", answer="So.") if called(body) else call("look", item=body["messages"][1]["content"])

    env = pgraph.Environment(tasks=TASKS, tools=[look], score=lambda task, episode: episode.status == "done")
    with pytest.raises(pgraph.Stopped):
        pgraph.evolve(env, **settings(model=Scripted(script)))
    pgraph.deny("run", by="dana")
    test = pgraph.evolve(env, **settings(model=Scripted(script))).test
    assert (test.n, test.left_out, test.react) == (3, 1, 1)


@pytest.mark.parametrize(
    ("wins", "losses", "p"), [(13, 0, 2 / 2**13), (0, 13, 2 / 2**13), (5, 1, 14 / 64), (2, 2, 1), (0, 0, 1)]
)
def test_the_sign_test_is_exact_and_two_sided(wins, losses, p):
    assert Tally.of([0.01] * wins + [0] * 7 + [-0.5] * losses).exact_p == pytest.approx(p)
