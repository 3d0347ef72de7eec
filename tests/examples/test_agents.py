"""The example agents and harnesses, on their real packages. Their model is a script."""

import json
import re
import subprocess
import sys

import pytest

import pgraph
from pgraph.core.loops import finished
from tests.support.desk import EXAMPLES, GRAPH, OFFLINE, Overlapping, desk, example, half_taught, hasty
from tests.support.scripted import text_of

NEEDS = {
    "openai_loop": "openai",
    "anthropic_loop": "anthropic",
    "agents_sdk": "agents",
    "pydantic_ai_agent": "pydantic_ai",
    "langgraph_agent": "langchain_openai",
    "smolagents_agent": "smolagents",
}


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    for name, value in {**OFFLINE, "XDG_DATA_HOME": str(tmp_path / "data")}.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize("name", NEEDS)
def test_at_most_two_lines_differ(name):
    lines = (EXAMPLES / f"{name}.py").read_text().split('"""', 2)[2].splitlines()
    changed = [line for line in lines if line.endswith("# pgraph")]
    assert len(changed) <= 2
    assert not [line for line in lines if line not in changed and re.search(r"pgraph|guide|address|base_url", line)]


@pytest.mark.slow
@pytest.mark.parametrize("name", NEEDS)
def test_with_only_its_environment_changed_it_gets_advice_automatic_steps_and_refusals(name, serve, monkeypatch):
    pytest.importorskip(NEEDS[name])
    upstream = serve(hasty)
    with pgraph.proxy(GRAPH, "mock", api_base=upstream.url) as (base_url, api_key):
        for provider in ("OPENAI", "ANTHROPIC"):
            monkeypatch.setenv(f"{provider}_BASE_URL", base_url)
            monkeypatch.setenv(f"{provider}_API_KEY", api_key)
        answer = finished(example(name).solve("Please sort out order A101.", desk.tools(called := [])))
    assert (answer, called) == ("Sorted.", ["look_up_order", "reship"])
    first, second, last = map(text_of, upstream.requests)
    assert "call look_up_order" in first and "Only damage" in second and "Only damage" in last


def evolve(env, upstream, *options):
    command = [sys.executable, "-m", "pgraph", "evolve", env, "--model=mock", f"--api-base={upstream.url}"]
    command += ["--refiner=mine", "--rounds=1", "--set=detours=0", "--split=18,6,6", "--out=run", "--json"]
    done = subprocess.run([*command, *options], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.slow
def test_an_agent_is_evolved_and_then_resumes_for_free(serve, monkeypatch):
    pytest.importorskip("agents")
    monkeypatch.setenv("AGENT", "agents_sdk")
    upstream = serve(half_taught)
    result = evolve(EXAMPLES / "evolve.py", upstream)
    assert result["test"]["graph"] == 1 > result["test"]["react"]
    assert sum(result["calls"].values()) == (paid := len(upstream.requests))
    assert evolve(EXAMPLES / "evolve.py", upstream)["test"] == result["test"]
    assert len(upstream.requests) == paid


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env", "package"), [("inspect_task.py:tickets", "inspect_ai"), ("verifiers_env.py:load_environment", "verifiers")]
)
def test_a_harness_is_evolved_by_one_command_with_episodes_at_once(env, package, serve):
    pytest.importorskip(package)
    upstream = serve(overlapping := Overlapping(half_taught))
    result = evolve(f"{EXAMPLES}/{env}", upstream, "--simulated")
    assert result["test"]["graph"] == 1 > result["test"]["react"]
    assert overlapping.most > 1
    paid = len(upstream.requests)
    assert evolve("run", upstream)["test"] == result["test"] and len(upstream.requests) == paid
