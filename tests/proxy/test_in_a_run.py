"""The user's own agent in `evolve` and `bench`, attached by its guide's address."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import httpx
import pytest

import pgraph
from tests.proxy.test_proxy import LOST, TOOLS, converse, only_looks
from tests.support.desk import GRAPH, desk, hasty, obedient
from tests.support.scripted import Scripted, called, say, text_of


def proxied(task, guide):
    with httpx.Client(base_url=guide.base_url, headers={"X-Api-Key": guide.api_key}, verify=False) as client:
        return desk.grade(converse(client, [{"role": "user", "content": task.input}])[0], task.answer)


def advised(checks):
    def run(task, guide):
        messages, made = [{"role": "user", "content": task.input}], []
        functions = {each.__name__: each for each in desk.tools(made)}
        while (reply := obedient({"messages": guide.with_advice(messages)})).get("tool_calls"):
            (call,) = reply["tool_calls"]
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            result = (checks and guide.check(messages, name, arguments)) or json.dumps(functions[name](**arguments))
            messages += [reply, {"role": "tool", "tool_call_id": call["id"], "content": result}]
        return messages, desk.grade(made, task.answer)

    return run


def environment(agent=proxied, **fields):
    fields = {"agent": agent} | fields if agent else {"score": lambda task, run: desk.grade(run.tools, task.answer)}
    return pgraph.Environment(tasks=desk.TICKETS, tools=desk.tools([]), simulated=True, **fields)


def evolve(env, model, **settings):
    defaults = {"split": (3, 3, 3), "rounds": 0, "refiner": "mine", "out": "run", "progress": False}
    return pgraph.evolve(env, **({"model": model} if model else {}), **defaults | settings)


def test_its_episodes_have_the_advice_the_refusals_and_the_automatic_steps():
    result = evolve(environment(), model := Scripted(hasty), graph=GRAPH, split=(0, 6, 0), test=False)
    assert result.validation == 1 and result.automatic > 0 and result.calls["solver"] == len(model.requests)
    assert result.retained.origin["model"] == "scripted"


@pytest.mark.slow
def test_it_costs_as_many_calls_as_pgraphs_solver():
    settings = {"split": (12, 9, 9), "rounds": 2}
    theirs = evolve(environment(), own := Scripted(obedient), **settings)
    ours = evolve(environment(None), solver := Scripted(finishing), out="ours", **settings)
    assert theirs.test.graph == ours.test.graph == 1 and theirs.automatic > 0
    assert len(own.requests) == pytest.approx(len(solver.requests), rel=0.1)


def finishing(body):
    """The same model, for a solver that has `finish`."""
    return say("Sorted.") if "call finish" in str(body["messages"][-1]["content"]) else obedient(body)


@pytest.mark.slow
def test_a_run_that_is_stopped_again_and_again_pays_for_no_call_twice():
    evolve(environment(), whole := Scripted(obedient), graph=GRAPH, out="whole")
    model = Scripted(obedient)
    for most in (4, 9):
        with pytest.raises(pgraph.Stopped, match="--max-calls"):
            evolve(environment(), model, graph=GRAPH, max_calls=most)
        assert len(model.requests) == most
    evolve(environment(), model, graph=GRAPH)
    assert sorted(map(json.dumps, model.requests)) == sorted(map(json.dumps, whole.requests))


KILLED = """
import os, signal, sys
from tests.proxy.test_in_a_run import *

def paid(body):
    with open("paid", "a+") as file:
        file.seek(0)
        if len(file.readlines()) == int(sys.argv[1]):
            os.kill(os.getpid(), signal.SIGKILL)
        print(json.dumps(body), file=file)
    return obedient(body)

evolve(environment(), Scripted(paid), graph=GRAPH, concurrency=1)
"""


@pytest.mark.slow
def test_a_run_that_is_killed_in_an_episode_pays_for_no_call_twice():
    Path("killed.py").write_text(KILLED)
    assert [subprocess.run([sys.executable, "killed.py", at]).returncode for at in ("4", "-1")] == [-9, 0]
    evolve(environment(), whole := Scripted(obedient), graph=GRAPH, out="whole")
    assert sorted(Path("paid").read_text().splitlines()) == sorted(map(json.dumps, whole.requests))


def test_an_agent_that_forgets_its_history_is_not_made_to_write_again():
    def forgetful(task, guide):
        with httpx.Client(base_url=guide.base_url, headers={"X-Api-Key": guide.api_key}, verify=False) as client:
            return float([converse(client, LOST)[0].count("reship") for _ in range(2)] == [1, 0])

    model = Scripted(lambda body: say("Done.") if called(body) else obedient(body))
    assert evolve(environment(forgetful), model, graph=GRAPH, split=(0, 1, 0), test=False).validation == 1


def test_nor_is_one_whose_new_history_grows_as_long_as_the_old():
    def summarising(task, guide):
        with httpx.Client(base_url=guide.base_url, headers={"X-Api-Key": guide.api_key}, verify=False) as client:
            summary = [{"role": "user", "content": "So far: A101."}, *[say("Noted."), LOST[0]] * 3]
            return float([converse(client, each)[0].count("reship") for each in (LOST, summary)] == [1, 0])

    settings = {"graph": GRAPH, "split": (0, 1, 0), "test": False}
    assert evolve(environment(summarising), Scripted(only_looks), **settings).validation == 1


def test_a_tool_that_the_environment_does_not_list_is_not_called_where_it_may_be_real():
    env = replace(environment(), tools=["look_up_order"], allow_writes=["look_up_order"], simulated=False)
    with pytest.raises(pgraph.InputError, match="about to call refund"):
        evolve(env, Scripted(obedient), split=(0, 1, 0), test=False)


PHOTO = "data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="


@pytest.mark.parametrize("shape", ["text", "parts", "its own image"])
def test_a_tasks_image_reaches_the_model_once(shape):
    def agent(task, guide):
        parts = [{"type": "text", "text": task.input}]
        if shape == "its own image":
            parts += [{"type": "image_url", "image_url": {"url": url}} for url in task.images.values()]
        with httpx.Client(base_url=guide.base_url, headers={"X-Api-Key": guide.api_key}, verify=False) as client:
            return len(converse(client, [{"role": "user", "content": task.input if shape == "text" else parts}])[0])

    env, model = replace(environment(agent), tasks=[{"input": f"Look: {PHOTO}"}]), Scripted(lambda body: say("Seen."))
    with pytest.raises(pgraph.InputError, match="takes none"):
        evolve(env, model, split=(0, 1, 0), test=False, out="blind")
    model.takes_images = True
    evolve(env, model, split=(0, 1, 0), test=False)
    assert json.dumps(model.requests).count(PHOTO) == 1


def test_an_agent_that_calls_its_model_itself_must_read_the_images():
    env = replace(environment(advised(checks=False)), tasks=[{"input": f"A100: {PHOTO}", "answer": "refund"}])
    with pytest.raises(pgraph.InputError, match=r"never read `task\.images`"):
        evolve(env, None, split=(0, 1, 0), test=False)


def test_an_outage_is_no_score_though_the_agent_catches_it():
    def careless(task, guide):
        try:
            return proxied(task, guide)
        except httpx.HTTPError:
            return 0

    def down(body):
        raise pgraph.Unavailable("down", retry_after=0)

    with pytest.raises(pgraph.Stopped, match="unavailable"):
        evolve(environment(careless), Scripted(down), retries=0)
    assert not list(pgraph.episodes("run"))


def test_one_filtered_task_fails_alone():
    first = []

    def script(body):
        first.append(body["messages"][0]["content"][:30])
        return pgraph.Reply({}, "filtered") if len(set(first)) == 2 and first[-1] != first[0] else obedient(body)

    result = evolve(environment(), Scripted(script), graph=GRAPH, split=(0, 3, 0), test=False, concurrency=1)
    assert result.validation == pytest.approx(2 / 3)


def test_an_agent_may_have_no_tools():
    def agent(task, guide):
        url, body = f"{guide.base_url}/chat/completions", {"messages": LOST}
        return float("Yes." in httpx.post(url, json=body, headers={"X-Api-Key": guide.api_key}, verify=False).text)

    env = pgraph.Environment(tasks=desk.TICKETS, tools=[], agent=agent)
    assert evolve(env, Scripted(lambda body: say("Yes.")), split=(0, 1, 0), test=False).validation == 1


def test_a_key_ends_with_its_episode_and_the_proxy_needs_a_model():
    kept = []
    evolve(environment(lambda task, guide: kept.append(guide) or proxied(task, guide)), Scripted(obedient))
    headers = {"X-Api-Key": kept[0].api_key}
    assert httpx.post(f"{kept[0].base_url}/chat/completions", json={}, headers=headers, verify=False).status_code == 401
    with pytest.raises(pgraph.InputError, match="Give --model"):
        evolve(environment(), None, out="other")


@pytest.mark.slow
def test_a_program_gets_the_address_and_not_the_providers_key(monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "upstream")
    Path("agent.py").write_text(
        "import json, os, sys, urllib.request as web\n"
        "assert 'GEMINI_API_KEY' not in os.environ\n"
        f"body = {{'messages': [{{'role': 'user', 'content': sys.stdin.read()}}], 'tools': {TOOLS}}}\n"
        "key, url = {'X-Api-Key': os.environ['OPENAI_API_KEY']}, os.environ['OPENAI_BASE_URL'] + '/chat/completions'\n"
        "print(json.load(web.urlopen(web.Request(url, json.dumps(body).encode(), key)))['choices'][0]['message'])\n"
    )
    env = environment([sys.executable, "agent.py"], score=lambda task, run: float("look_up" in run.answer))
    assert evolve(env, Scripted(hasty), graph=GRAPH).test.graph == 1
    Path("agent.py").write_text("raise SystemExit('mended badly')")
    with pytest.raises(pgraph.InputError, match="differs in: agent"):
        evolve(env, Scripted(hasty), graph=GRAPH)
    with pytest.raises(pgraph.Stopped, match="mended badly"):
        evolve(env, Scripted(hasty), out="other")


@pytest.mark.slow
def test_preconditions_are_refused_where_they_cannot_bind():
    settings = {"graph": GRAPH, "split": (0, 12, 0), "test": False}
    with pytest.raises(pgraph.InputError, match="refund cannot bind"):
        evolve(environment(advised(checks=False)), None, **settings)
    assert evolve(environment(advised(checks=False)), None, advice_only=True, out="b", **settings).validation == 1
    assert evolve(environment(advised(checks=True)), None, out="c", **settings).validation == 1


@pytest.mark.parametrize(("agent", "is_taught"), [(advised(False), False), (advised(True), True), (proxied, True)])
def test_the_refiner_is_taught_preconditions_only_where_they_bind(agent, is_taught):
    refiner = Scripted(lambda body: say('{"add_edges": [{"source": "Start", "target": "End", "guidance": "Go."}]}'))
    settings = {"refiner": "model", "refiner_model": refiner, "workbench": False, "rounds": 1, "test": False}
    evolve(environment(agent), Scripted(obedient), **settings)
    assert ("precondition" in text_of(refiner.requests[0]).lower()) == is_taught


@pytest.mark.slow
def test_bench_tests_one_solvers_graphs_on_another_with_the_mean_over_seeds(no_figures):
    settings = {"split": (12, 6, 6), "seeds": [0, 1], "progress": False}
    pgraph.bench(environment(None), model=Scripted(finishing, "teacher"), refiner="mine", rounds=1, out="a", **settings)
    pupil = Scripted(obedient, "pupil")
    (table,) = pgraph.bench(environment(), model=pupil, graphs_from="a", out="b", **settings).tables
    assert table.methods["pgraph"].score == 1 > table.methods["react"].score and len(table.seeds) == 2
    with pytest.raises(pgraph.InputError, match="no graph for task, seed 2"):
        pgraph.bench(environment(), model=pupil, graphs_from="a", **settings | {"seeds": [2]})
