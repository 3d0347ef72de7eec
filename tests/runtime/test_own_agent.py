import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import pgraph
from pgraph.store.database import read_database
from tests.support.chats import anthropic
from tests.support.scripted import Scripted, say, text_of

TASKS = [{"input": f"Case {n}.", "answer": ("refund", "reship")[n % 2], "lost": bool(n % 2)} for n in range(16)]
TOOLS = ["look_up", {"name": "refund", "input_schema": {}}, {"type": "function", "function": {"name": "reship"}}]
FORK = pgraph.Graph(
    nodes=[{"id": name} for name in ("Start", "refund", "reship", "End")],
    edges=[{"source": a, "target": b} for t in ("refund", "reship") for a, b in (("Start", t), (t, "End"))],
)


class Agent:
    """Follows advice. With none, it looks up and refunds."""

    def __init__(self, crash_at=None):
        self.runs, self.heard, self.crash_at = 0, [], crash_at

    def run(self, task, guide):
        self.runs += 1
        if self.runs == self.crash_at:
            raise ConnectionError("rate limit")
        made = []
        for usual in ("look_up", "refund", None):
            self.heard.append(advice := guide.advise(anthropic(made, task.input)))
            tool = (re.findall(r"call (\w+)", advice) or [usual])[0]
            if not tool or advice.startswith("Next step: give"):
                break
            made.append((tool, {"lost": task.data["lost"]} if tool == "look_up" else "ok"))
        names = [name for name, _ in made]
        return anthropic(made, task.input, "Done."), (names[:1] == ["look_up"]) / 2 + (names[1:] == [task.answer]) / 2


def evolve(function, simulated=True, **settings):
    env = pgraph.Environment(tasks=TASKS, tools=TOOLS, agent=function, simulated=simulated)
    defaults = {"split": (8, 4, 4), "rounds": 1, "concurrency": 1, "out": "run", "progress": False}
    return pgraph.evolve(env, **defaults | settings)


def test_it_needs_no_extra_and_is_announced_as_the_solver(monkeypatch, capsys):
    monkeypatch.setattr("pgraph.models.embedded.find_spec", lambda name: None)
    assert evolve(Agent().run, progress=True).status == "finished"
    assert "solver: your agent" in capsys.readouterr().err


def paying(paid, usd=0.25, swallows=False):
    """An agent that reports two model calls in each episode."""

    def run(task, guide):
        for _ in range(2):
            paid.append(usd)
            try:
                guide.record_usage(input_tokens=100, output_tokens=10, usd=usd)
            except pgraph.Stopped:
                if not swallows:
                    raise
                break
        return Agent().run(task, guide)

    return run


@pytest.mark.parametrize("swallows", [False, True])
@pytest.mark.parametrize("budget", [{"max_calls": 7}, {"budget_usd": 1.8}])
def test_what_it_reports_is_held_to_the_budget_over_all_starts(budget, swallows):
    agent = paying(paid := [], swallows=swallows)
    for _ in range(2):
        with pytest.raises(pgraph.Stopped, match="cannot buy") as stop:
            evolve(agent, concurrency=3, rounds=0, **budget)
        assert 0 < stop.value.result.usage["solver"].usd == sum(paid) <= 1.75
    assert evolve(agent, rounds=0).usage["solver"].tokens == 110 * len(paid)


def test_both_sides_of_the_test_are_of_the_mended_agent():
    def broken(task, guide):
        if guide.advise([]):
            raise ValueError("a bug")
        return [], 0

    with pytest.raises(pgraph.Stopped, match="a bug"):
        evolve(broken, graph=FORK, rounds=0, split=(0, 0, 4))
    assert evolve(lambda task, guide: ([], 1), graph=FORK, rounds=0, split=(0, 0, 4)).test.react == 1


def test_no_score_is_kept_of_an_agent_that_gave_a_bad_one():
    scores, settings = iter([1, 50]), {"rounds": 0, "split": (0, 2, 0), "test": False}
    with pytest.raises(pgraph.InputError, match="gave 50"):
        evolve(lambda task, guide: ([], next(scores)), **settings)
    assert evolve(lambda task, guide: ([], 0.5), **settings).validation == 0.5


def test_a_budget_that_cannot_be_kept_is_refused():
    agent = Agent()
    with pytest.raises(pgraph.InputError, match="reported no usage"):
        evolve(agent.run, max_calls=100, concurrency=4)
    assert agent.runs == 1
    with pytest.raises(pgraph.InputError, match="no `usd`"):
        evolve(paying([], usd=None), budget_usd=1, out="other")


def test_it_is_evolved_with_no_model_and_its_steps_are_stored_with_their_advice():
    result = evolve(Agent().run, concurrency=4)
    assert result.test.graph == 1 > result.test.react
    assert result.retained.origin["model"] == "your agent"
    assert not any(result.calls.values())
    with read_database(Path("run")) as db:
        steps = db.execute("SELECT node, tool, advice FROM steps WHERE episode = (SELECT max(id) FROM episodes)")
        start, second, last = steps.fetchall()
    assert start[:2] == (None, "look_up") and "call look_up" in start[2]
    assert second[0] == "look_up" and f"call {second[1]}" in second[2]
    assert last == (second[1], None, "Next step: give your final answer.")


@pytest.mark.slow
def test_a_crash_is_no_score_and_a_mended_agent_keeps_its_training_episodes():
    whole, broken = Agent(), Agent(crash_at=9)
    expected = evolve(whole.run, out="whole")
    with pytest.raises(pgraph.Stopped, match=r"failed on task .*ConnectionError: rate limit \(.*test_own_agent"):
        evolve(broken.run)
    mended = lambda task, guide: broken.run(task, guide)  # noqa: E731
    assert evolve(mended).test == expected.test
    assert whole.runs + 1 <= broken.runs < whole.runs + 9
    with pytest.raises(pgraph.InputError, match="differs in: agent"):
        evolve(whole.run)


def test_a_worse_graph_is_rejected_and_remembered():
    edits = {
        "add_nodes": [{"id": "refund"}],
        "add_edges": [{"source": "Start", "target": "refund"}, {"source": "refund", "target": "End"}],
    }
    refiner = Scripted(lambda body: say(json.dumps(edits)))
    result = evolve(Agent().run, refiner_model=refiner, rounds=2, workbench=False)
    assert [each.decision for each in result.rounds] == ["rejected", "duplicate"]
    assert "Round 1, rejected" in text_of(refiner.requests[-1])
    assert 'look_up() -> {"lost": ' in text_of(refiner.requests[0])


def test_a_fork_goes_to_the_guide_model_only_if_one_is_named():
    plain, guided = Agent(), Agent()
    evolve(plain.run, graph=FORK, rounds=0)
    result = evolve(guided.run, graph=FORK, rounds=0, out="guided", guide_model=Scripted(lambda _: say("Think.")))
    assert any("whichever of these fits" in advice for advice in plain.heard)
    assert "Think." in guided.heard and result.calls["guide"] >= 4


def test_the_budget_stops_an_agent_that_swallows_errors():
    def careless(task, guide):
        guide.record_usage(calls=0)
        try:
            return Agent().run(task, guide)
        except pgraph.Stopped:
            return [], 0

    with pytest.raises(pgraph.Stopped, match="--max-calls 1"):
        evolve(careless, graph=FORK, rounds=0, guide_model=Scripted(lambda _: say("Think.")), max_calls=1)


async def blocks_the_loop(task, guide):
    guide.advise([])


@pytest.mark.parametrize(
    ("function", "settings", "cause"),
    [
        (Agent().run, {"refiner": "model"}, "needs a model"),
        (Agent().run, {"protocol": "paper"}, "Name its model"),
        (Agent().run, {"simulated": False}, "many times"),
        (lambda task, guide: 1.0, {}, "must return `messages, score`"),
        (lambda task, guide: ([{}], 1.0), {}, "task 'task-.*message 1"),
        (lambda task, guide: ([], float("nan")), {}, "number from 0 to 1"),
        (lambda task, guide: (anthropic([("refund", 1)]), 1), {}, "never asked for advice"),
        (blocks_the_loop, {}, "must await"),
    ],
)
def test_mistakes_are_named(function, settings, cause):
    with pytest.raises(pgraph.InputError, match=cause):
        evolve(function, **settings)


@pytest.mark.slow
def test_an_interrupt_does_not_hang_on_an_agent_that_waits_for_advice():
    Path("busy.py").write_text(
        "import pgraph\n"
        "def run(task, guide):\n"
        "    print('asking', flush=True)\n"
        "    while True:\n"
        "        guide.advise([])\n"
        "env = pgraph.Environment(tasks={'test': [{'input': 'Go.'}]}, tools=['a'], agent=run, simulated=True)\n"
    )
    command = [sys.executable, "-m", "pgraph", "evolve", "busy.py", "--rounds=0"]
    default = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731 - a background job ignores it
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=default) as process:
        try:
            assert any("asking" in line for line in process.stderr)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 3
        finally:
            process.kill()


@pytest.mark.slow
@pytest.mark.parametrize("happened", [False, True])
def test_an_interrupted_episode_with_real_writes_is_put_to_a_person(happened):
    agent = Agent(crash_at=2)
    writes = ["look_up", "refund", "reship"]
    env = pgraph.Environment(tasks={"validation": TASKS[:3]}, tools=TOOLS, agent=agent.run, allow_writes=writes)

    def start():
        return pgraph.evolve(env, rounds=0, test=False, concurrency=1, out="run", progress=False)

    with pytest.raises(pgraph.Stopped, match="rate limit"):
        start()
    with pytest.raises(pgraph.Stopped, match=r"(?s)your_agent\(task=.*pgraph settle run"):
        start()
    assert agent.runs == 2
    pgraph.settle("run", happened, by="dana")
    assert start().status == start().status == "finished"
    assert agent.runs == (3 if happened else 4)
    assert [each["score"] > 0 for each in pgraph.episodes("run")] == [True, not happened, True]
