"""What a tool's or a world's failure does to a score, and what of it reaches the model and the files."""

import asyncio
import errno
import json
import threading
from pathlib import Path
from urllib.error import URLError

import httpx
import numpy as np
import pytest

import pgraph
from tests.support.chains import chain, counted, go
from tests.support.scripted import Scripted, advised, call, called, say

TASKS = {"test": [{"input": "What does it cost?", "answer": "30"}]}


def ask_once(body):
    return say(body["messages"][-1]["content"]) if called(body) else call("price")


def evolve(tools=(), script=ask_once, env=None, simulated=False, **settings):
    env = env or pgraph.Environment(
        tasks=TASKS, tools=tools, simulated=simulated, score=lambda task, episode: task.answer in episode.answer
    )
    defaults = {"model": Scripted(script), "rounds": 0, "retries": 0, "out": "run", "progress": False}
    return pgraph.evolve(env, **defaults | settings)


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr("pgraph.runtime.tools.call._FIRST_PAUSE", 0.001)


def answered(status):
    request = httpx.Request("GET", "http://shop.test")
    return httpx.HTTPStatusError("no", request=request, response=httpx.Response(status))


@pytest.mark.slow
@pytest.mark.parametrize(
    "error",
    [
        ConnectionError(),
        TimeoutError(),
        pgraph.ToolError("busy", retryable=True),
        httpx.ReadError("cut"),
        URLError(ConnectionRefusedError()),
        answered(503),
        RuntimeError("502 Bad Gateway"),
    ],
)
def test_an_outage_is_not_scored_stored_or_replayed(error):
    price = counted(error, error, error, 30, name="price", effect="read")
    with pytest.raises(pgraph.Stopped, match=r"price\(\) met an outage"):
        evolve([price])
    assert list(pgraph.episodes("run")) == []
    assert evolve([price]).test.react == 1


def test_a_short_outage_is_waited_out():
    assert evolve([counted(*[ConnectionError()] * 5, 30, name="price", effect="read")], retries=5).test.react == 1


@pytest.mark.parametrize("error", [answered(404), KeyError("rate limit"), pgraph.ToolError("no"), RuntimeError("odd")])
def test_any_other_failure_is_the_agents_to_handle(error):
    assert evolve([counted(error, name="price", effect="read")]).test.react == 0


def test_a_write_that_is_unavailable_is_made_when_the_run_resumes():
    price = counted(pgraph.ToolError("busy", retryable=True), 30, name="price")
    env = pgraph.Environment(tasks=TASKS, tools=[price], allow_writes=["price"], score=lambda t, e: e.answer == "30")
    with pytest.raises(pgraph.Stopped, match="outage"):
        evolve(env=env)
    assert (evolve(env=env).test.react, pgraph.pending("run")) == (1, [])


def test_a_simulator_may_act_out_an_outage_but_not_have_one():
    assert evolve([counted(ConnectionError("acted"), name="price")], simulated=True).test.react == 0
    with pytest.raises(pgraph.Stopped, match="outage"):
        evolve([counted(ConnectionError(errno.ECONNRESET, "reset"), name="price")], simulated=True, out="other")


@pytest.mark.parametrize("concurrency", [1, 2])
def test_a_simulated_tool_that_hangs_stops_the_run_and_may_be_given_longer(concurrency):
    released = threading.Event()

    def price() -> int:
        released.wait(60)
        return 30

    with pytest.raises(pgraph.Stopped, match=r"guards\.timeout"):
        evolve([price], simulated=True, guards={"timeout": 0.05}, concurrency=concurrency)
    released.set()
    assert evolve([price], simulated=True).test.react == 1


@pytest.mark.slow
def test_the_wait_for_a_model_does_not_count_against_a_tool():
    class Talk(pgraph.World):
        def tools(self):
            return [self.price]

        async def price(self) -> str:
            return (await self.ask("user", pgraph.Request([{"role": "user", "content": "?"}]))).text

        def score(self, episode):
            return episode.answer == "30"

    user = Scripted(None, complete=lambda request: asyncio.sleep(1, pgraph.Reply(say("30"))))
    env = pgraph.Environment(tasks=TASKS, world=Talk, roles=["user"], simulated=True)
    assert evolve(env=env, user_model=user, guards={"timeout": 0.5}).test.react == 1


@pytest.mark.parametrize("for_each_episode", [True, False])
def test_a_replayed_read_leaves_its_state_for_the_next(for_each_episode):
    def tools(task=None):
        page = []

        @pgraph.tool(effect="read")
        def search() -> None:
            page.append("30")

        @pgraph.tool(effect="read")
        def look() -> str:
            return page.pop() if page else "no page is open"

        @pgraph.tool(effect="read")
        def close() -> None:
            page.clear()

        return [search, look, close]

    def script(body):
        if len(called(body)) == 2:
            return say([each for each in body["messages"] if each["role"] == "tool"][-1]["content"])
        return call(advised(body) or ["search", "close"][len(called(body))])

    result = evolve(tools if for_each_episode else tools(), script, graph=chain(*tools()[:2]))
    assert (result.test.react, result.test.graph) == (0, 1)


def test_an_episode_that_did_not_answer_has_no_answer():
    price = counted({"price": 30}, name="price", effect="read")
    dead_end = chain(price).replace(
        edges=[{"source": "Start", "target": "price"}, {"source": "price", "target": "End", "when": "price < 0"}]
    )
    assert evolve([price], mode="strict", graph=dead_end).test.graph == 0
    (episode,) = pgraph.episodes("run", stage="test graph")
    assert (episode["status"], episode["answer"]) == ("failed", "") and '"price":30' in episode["cause"]


@pytest.mark.parametrize("is_raised", [True, False])
def test_a_secret_of_the_environment_reaches_no_model_and_no_file(is_raised, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", key := "made-up/shop+0123456789")
    said = f"404 for {key} at {httpx.URL('http://shop.test', params={'k': key})}"
    model = Scripted(ask_once)
    evolve([counted(ValueError(said) if is_raised else said, name="price", effect="read")], model=model)
    evolve([counted(said, name="price")], model=model, simulated=True, out="run/simulated")
    go(counted(ValueError(said) if is_raised else said), out="run/one")
    written = b"".join(path.read_bytes() for path in Path("run").rglob("*") if path.is_file())
    assert b"404 for [hidden" in written and b"0123456789" not in written + json.dumps(model.requests).encode()


@pytest.mark.parametrize("name", ["S3_KEY_PREFIX", "KEYCLOAK_REALM", "TABLE_PARTITION_KEY", "DB_SECRET_NAME"])
def test_a_setting_that_only_sounds_secret_stays_in_a_result(name, monkeypatch):
    monkeypatch.setenv(name, "reports/2026/invoices")
    found = {"file": "reports/2026/invoices/a.pdf"}
    assert go(counted(found, name="look")).facts == found


def test_a_short_password_is_hidden_in_errors_and_left_in_data(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "postgres")
    result = go(counted({"engine": "postgres"}, name="look"), counted(pgraph.ToolError("bad password postgres")))
    assert result.facts == {"engine": "postgres"} and "bad password [hidden" in result.message


@pytest.mark.parametrize(
    ("error", "kind"), [(ConnectionError("down"), pgraph.Stopped), (KeyError(), pgraph.InputError)]
)
@pytest.mark.parametrize("method", ["start", "close"])
def test_a_world_that_fails_is_an_error_with_its_place(method, error, kind):
    def fail(self):
        raise error

    world = type("Desk", (pgraph.World,), {"tools": lambda self: [], "score": lambda self, episode: 1, method: fail})
    with pytest.raises(kind, match=rf"failed to {method} .*test_scored_tools\.py"):
        evolve(script=lambda body: say("Hello."), env=pgraph.Environment(tasks=TASKS, world=world))


def test_an_array_is_no_score():
    with pytest.raises(pgraph.InputError, match="The scorer gave array"):
        evolve(env=pgraph.Environment(tasks=TASKS, score=lambda task, episode: np.array([1, 0])))


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("yield 1; raise KeyError('page 2')", "escalated"),
        ("return 10**5000", "escalated"),
        ("return '{\"a\":' * 300 + '1' + '}' * 300", "done"),
        ("return {'x': float('nan')}", "done"),
    ],
)
def test_an_odd_result_still_gives_json(body, status, cli):
    Path("tools.py").write_text(f"import pgraph\n@pgraph.tool(effect='read')\ndef act(): {body}")
    pgraph.save_graph(chain(counted()), "graph.yaml")
    printed = cli("run", "graph.yaml", "--tools", "tools.py", "--json").stdout
    assert json.loads(printed, parse_constant=pytest.fail)["status"] == status
