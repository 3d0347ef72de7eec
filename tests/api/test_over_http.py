"""The main job through the command line, litellm and a server on loopback."""

import json
import random
import re
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support import parcels
from tests.support.parcels import HARMFUL, HELPFUL, all_roles, prompts, role_of
from tests.support.scripted import call, called, text_of
from tests.support.server import Raw, failure

ENV = f"{parcels.__file__}:environment"


def command(server, *more, out="run", rounds=2, model="openai/scripted"):
    return [
        "evolve",
        ENV,
        "--model",
        model,
        "--revisions",
        "0",
        "--api-base",
        server.url,
        "--rounds",
        rounds,
        "--out",
        out,
        "--json",
        *more,
    ]


def findings(outcome):
    result = json.loads(outcome.stdout)
    return result["rounds"], result["test"]


def test_a_harmful_edit_is_rejected_and_remembered_and_a_helpful_one_is_kept(cli, serve):
    script = all_roles(HARMFUL, HELPFUL)

    def looking_back(body):
        """The refiner reads the graph that it is told was not kept."""
        named = role_of(body) == "refiner" and not called(body) and re.search(r"rejected: .* (g\d)\.", text_of(body))
        return call("query", sql=f"SELECT text FROM graphs WHERE graph = '{named[1]}'") if named else script(body)

    server = serve(looking_back)
    outcome = cli(*command(server))
    result = json.loads(outcome.stdout)

    assert outcome.exit_code == 0
    rounds = [(each["decision"], each["rewrite"]) for each in result["rounds"]]
    assert rounds == [("rejected", False), ("accepted", False), ("duplicate", True)]
    first, _, second, *_ = prompts(server, "refiner")
    assert "Give up straight away." not in first
    assert "Give up straight away." in second
    assert {key: result["test"][key] for key in ("n", "react", "graph", "diff")} == {
        "n": 8,
        "react": 0.5,
        "graph": 1,
        "diff": 0.5,
    }
    assert result["test"]["interval"][0] < 0.5 < result["test"]["interval"][1]
    assert sum(result["calls"].values()) == len(server.requests)
    assert 'state == "lost"' in Path(result["graph"]).read_text()
    assert "Round 1: rejected" in outcome.stderr


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["default", "paper"])
def test_only_training_tasks_reach_the_refiner_and_no_answer_reaches_the_solver(cli, serve, protocol):
    server = serve(all_roles(HARMFUL, HELPFUL))
    assert cli(*command(server, "--protocol", protocol)).exit_code == 0

    seen = "".join(prompts(server, "refiner"))
    assert "TRAIN" in seen and "should have used" in seen
    assert not any(mark in seen for mark in ("VALIDATION", "TEST", "validation-case", "test-case"))
    assert "should have used" not in "".join(prompts(server, "solver") + prompts(server, "guide"))


@pytest.mark.slow
def test_outages_change_no_score(cli, serve, monkeypatch):
    monkeypatch.setattr("pgraph.runtime.llm.retries._BACKOFF", lambda state: 0)
    script, draw = all_roles(HARMFUL, HELPFUL), random.Random(0)
    faults = [failure(429), failure(500), failure(503), failure(529), Raw(0), Raw(200, {"choices": []})]
    flaky = serve(lambda body: draw.choice(faults) if draw.random() < 0.2 else script(body))
    clean = serve(script)

    disturbed = cli(*command(flaky, out="flaky"))
    assert findings(disturbed) == findings(cli(*command(clean)))
    assert sum(json.loads(disturbed.stdout)["calls"].values()) == len(flaky.requests) > len(clean.requests)


@pytest.mark.slow
def test_a_lasting_outage_stops_the_run_and_it_resumes(cli, serve):
    script, down = all_roles(HARMFUL, HELPFUL), threading.Event()

    def breaking(body):
        if role_of(body) == "refiner" and len(prompts(server, "refiner")) == 2:
            down.set()
        return failure(503, "under repair") if down.is_set() else script(body)

    server = serve(breaking)
    stopped = cli(*command(server, "--set", "retries=7"))
    assert stopped.exit_code == 3
    assert "refiner model 'openai/scripted'" in stopped.stderr and "under repair" in stopped.stderr
    assert [each["decision"] for each in findings(stopped)[0]] == ["rejected", "no_verdict"]
    assert findings(cli(*command(serve(script)))) == findings(cli(*command(serve(script), out="clean")))


@pytest.mark.slow
def test_after_kill_9_the_run_ends_with_the_same_result(cli, serve):
    script, reached, killed = all_roles(HARMFUL, HELPFUL), threading.Event(), threading.Event()
    clean = serve(script)
    expected = findings(cli(*command(clean, out="clean")))

    def hanging(body):
        if len(server.requests) > len(clean.requests) // 2:
            reached.set()
            killed.wait(60)
        return script(body)

    server = serve(hanging)
    arguments = [str(each) for each in command(server, "--concurrency", 3)]
    with subprocess.Popen([sys.executable, "-m", "pgraph", *arguments], stderr=subprocess.DEVNULL) as process:
        try:
            assert reached.wait(120)
            second = cli(*arguments)
        finally:
            process.kill()
    killed.set()
    resumed = cli(*arguments)

    assert second.exit_code == 2 and "another pgraph process" in second.stderr
    assert findings(resumed) == expected
    counted = sum(json.loads(resumed.stdout)["calls"].values())
    assert len(clean.requests) < len(server.requests) <= counted <= len(clean.requests) + 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("status", "message", "code"),
    [
        (401, "Incorrect API key: {key}", "invalid_api_key"),
        (429, "Top up", "insufficient_quota"),
        (404, "No such model", None),
    ],
)
def test_a_refusal_stops_at_the_first_call_and_shows_no_key(cli, serve, monkeypatch, status, message, code):
    key = "zz-very-private-4821"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    server = serve(lambda body: failure(status, message.format(key=key), code))
    outcome = cli(*command(server, "--set", "model.params.extra_headers.X-Token=another-private-one"))

    assert outcome.exit_code == 2
    assert len(server.requests) == 1
    assert "solver model 'openai/scripted'" in outcome.stderr
    written = outcome.output + "".join(path.read_text(errors="replace") for path in Path("run").iterdir())
    assert key not in written and "another-private-one" not in written


@pytest.mark.slow
def test_a_misspelt_refiner_can_be_mended_without_losing_the_run(cli, serve):
    script = all_roles(HELPFUL)
    server = serve(lambda body: failure(404) if body["model"] == "typo" else script(body))
    assert cli(*command(server, "--refiner-model", "openai/typo", rounds=1)).exit_code == 2
    before = len(server.requests)
    assert cli(*command(server, "--refiner-model", "openai/big", rounds=1)).exit_code == 0
    assert server.requests[before]["model"] == "big"


def test_a_dollar_budget_needs_a_price(cli, serve):
    server = serve(all_roles(HELPFUL))
    for model in ("openai/scripted", "anthropic/claude-unheard-of"):
        outcome = cli(*command(server, "--budget-usd", 1, model=model))
        assert outcome.exit_code == 2 and "--price" in outcome.stderr
    assert not server.requests


@pytest.mark.parametrize("reports_usage", [True, False])
def test_a_dollar_budget_is_never_overspent(cli, serve, reports_usage):
    from tests.support.server import completion

    def script(body):
        raw = completion(body, all_roles(HELPFUL)(body))
        return raw if reports_usage else Raw(200, {key: part for key, part in raw.body.items() if key != "usage"})

    server = serve(script)
    outcome = cli(*command(server, "--budget-usd", 0.06, "--price", "10,10", "--set", "model.max_tokens=200"))
    assert outcome.exit_code == 3
    assert 0 < sum(used["usd"] for used in json.loads(outcome.stdout)["usage"].values()) <= 0.06
    assert sum(len(json.dumps(body)) // 4 for body in server.requests) * 10 / 1e6 <= 0.06


@pytest.mark.slow
def test_any_name_works_with_a_server_and_each_role_has_its_own_parameters(cli, serve):
    server = serve(all_roles(HELPFUL))
    outcome = cli(
        *command(server, "--refiner-model", "big", "--set", "refiner_model.params.top_p=0.5", model="org/tiny")
    )
    assert outcome.exit_code == 0
    sent = {(role_of(body), body["model"], body.get("top_p"), body["temperature"]) for body in server.requests}
    assert sent == {("solver", "org/tiny", None, 0), ("refiner", "big", 0.5, 0)}


@pytest.mark.slow
def test_the_run_folder_holds_every_call_step_graph_and_decision(cli, serve):
    server = serve(all_roles(HARMFUL, HELPFUL))
    cli(*command(server))
    db = sqlite3.connect("run/run.db")
    assert db.execute("SELECT count(*) FROM calls WHERE reply IS NOT NULL").fetchone() == (len(server.requests),)
    assert db.execute("SELECT decision FROM rounds").fetchall() == [("rejected",), ("accepted",), ("duplicate",)]
    assert db.execute("SELECT count(*) FROM graphs").fetchone() == (3,)
    assert db.execute("SELECT DISTINCT node FROM steps WHERE advice LIKE '%call resend%'").fetchall() == [("track",)]
    settings = Path("run/settings.yaml").read_text()
    assert "refiner: model" in settings and "litellm: " in settings
