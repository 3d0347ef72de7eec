import json
import time
from contextlib import chdir
from pathlib import Path

import psutil
import pytest

import pgraph
from pgraph.commands.bench.baselines.script import SCRIPT, agent
from pgraph.commands.bench.baselines.script.agent import ScriptAgent
from pgraph.core.loops import run_blocking
from pgraph.core.progress import Progress
from pgraph.core.purpose import Purpose
from pgraph.envs import sandbox
from pgraph.envs.downloads import cache_folder
from pgraph.runtime.resume.folder import open_run, open_runner
from pgraph.runtime.settings import Settings
from tests.support.scripted import Scripted, call, say

pytestmark = [pytest.mark.slow, pytest.mark.skipif(bool(sandbox.missing(SCRIPT)), reason="needs the sandbox")]


def weigh(parcel: str) -> dict:
    """Weigh a parcel."""
    if not parcel.startswith("P"):
        raise pgraph.ToolError("No such parcel.")
    return {"kilos": int(parcel[1:])}


def parcels():
    tasks = [
        pgraph.Task(id=f"t{n}", input=f"Route P{n}.", facts={"parcel": f"P{n}"}, answer="van" if n % 2 else "post")
        for n in range(12)
    ]
    return pgraph.Environment(
        tasks=tasks, tools=[weigh], score=lambda task, episode: episode.answer == task.answer, simulated=True
    )


def play(body, solver=None, count=1):
    source = "def solve(task, facts, tools):\n" + "".join(f"    {line}\n" for line in body.splitlines())
    env, settings, progress = parcels(), Settings(max_steps=5), Progress()

    async def run():
        models = {"solver": solver} if solver else {}
        with open_run(settings, {}, models, progress) as opened, open_runner(opened, env, settings, progress) as runner:
            return await runner.batch(ScriptAgent(source, bool(solver)), env.tasks[:count], Purpose("train"))

    return run_blocking(run())


def test_a_policy_calls_tools_reads_facts_and_answers():
    episodes = play(
        "found = tools.weigh(facts['parcel'])\nprint(task, facts['kilos'])\n"
        "return 'van' if found['kilos'] % 2 else 'post'",
        count=4,
    )
    assert [episode.score for episode in episodes] == [1] * 4
    assert episodes[3].steps[-1].computed == {"printed": "Route P3. 3\n"}


def test_a_tools_error_can_be_caught():
    (episode,) = play("try:\n    tools.weigh(parcel='x')\nexcept ToolError as error:\n    return str(error)")
    assert "No such parcel" in episode.answer


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return 1 / 0", "line 2, in solve\n    return 1 / 0"),
        ("tools.wiegh('P1')", "The tools are: weigh"),
        ("import os; os._exit(3)", "exit code 3"),
        ("import yaml", "ModuleNotFoundError"),
        ("ask('Which?')", "no model to ask"),
        ("while True: pass", "over the time limit"),
        ("tools.weigh('P' * 5_000_000)", "more than 4 MB"),
        (f"open({__file__!r})", "FileNotFoundError"),
    ],
    ids=range(8),
)
def test_a_faulty_policy_fails_its_episode_with_the_cause(body, cause, monkeypatch):
    monkeypatch.setattr(agent, "_LIMITS", sandbox.Limits(cpu_seconds=1))
    (episode,) = play(body)
    assert (episode.status, episode.score) == ("failed", 0) and cause in episode.cause


def test_a_question_to_the_solver_is_paid_for():
    (episode,) = play("return ask('Which?')", Scripted(lambda body: say("post")))
    assert episode.score == 1 and episode.usage["solver"].calls == 1


def test_no_process_outlives_an_episode_that_is_cut_short():
    assert {episode.status for episode in play("while True: tools.weigh('P1')", count=3)} == {"step_limit"}
    for _ in range(100):
        if not (left := [each for each in psutil.Process().children() if each.name() == "bwrap"]):
            break
        time.sleep(0.1)
    assert not left


POLICY = """\
def solve(task, facts, tools):
    return "van" if tools.weigh(facts["parcel"])["kilos"] % 2 else "post"
"""
COMPARISON = {"methods": ["script"], "model": "none", "split": (4, 4, 4), "progress": False}


def test_a_model_tries_revises_and_submits_a_policy_which_a_recording_replays():
    replies = iter(
        [
            call("try", text="def solve("),
            call("try", text=POLICY.replace("kilos", "pounds")),
            call("query", sql="SELECT cause FROM tasks LIMIT 1"),
            call("submit", replace=[{"old": "pounds", "new": "kilos"}], done=True),
        ]
    )
    refiner = Scripted(lambda body: next(replies))
    standing = pgraph.bench(parcels(), refiner_model=refiner, out="run", **COMPARISON).tables[0].methods["script"]
    invalid, tried, cause = (each["content"] for each in refiner.requests[-1]["messages"] if each["role"] == "tool")
    assert "not valid Python" in invalid and "score 0.000" in tried and "KeyError" in cause
    assert standing.score == 1 and standing.training.calls == 4 and Path("run/policy.py").read_text() == POLICY
    assert any("bytes" in note for note in standing.notes)
    again = pgraph.bench(parcels(), refiner_model="recorded:run", out="again", **COMPARISON)
    assert again.tables[0].methods["script"].score == 1


def test_an_external_refiner_writes_the_policy_beside_the_graph(cli):
    Path("task.py").write_text("from tests.api.test_script import parcels as env\n")
    command = ["bench", "task.py:env", "--methods", "pgraph,script", "--model", "none", "--split", "4,4,4"]
    command += ["--refiner-model", "external", "--out", "run"]
    assert cli(*command).exit_code == 3
    for folder in (cache_folder() / "workbench").iterdir():
        with chdir(folder):
            if Path("policy.py").exists():
                Path("policy.py").write_text(POLICY, encoding="utf-8-sig", newline="\r\n")
                assert "score 1.000" in cli("try").stdout
            assert cli("submit", "--done").exit_code == 0
    methods = json.loads(cli(*command, "--json").stdout)["tables"][0]["methods"]
    assert {name: each["score"] for name, each in methods.items()} == {"pgraph": 0, "script": 1}
