"""Inspect's scorers that ask a model, and the tasksets of later versions of verifiers."""

from pathlib import Path

import pytest

import pgraph
from tests.support.desk import EXAMPLES, OFFLINE
from tests.support.scripted import Scripted, say, text_of

pytestmark = pytest.mark.slow
GRAPH = pgraph.Graph(
    nodes=[{"id": "Start"}, {"id": "End"}], edges=[{"source": "Start", "target": "End", "guidance": "Be brief."}]
)
SETTINGS = {"graph": GRAPH, "rounds": 0, "split": (0, 0, 3), "progress": False}
TASKSET = """
import verifiers.v1 as vf
from openai import AsyncOpenAI
from verifiers.v1.runtimes import ProgramResult

__all__ = ["Questions", "Asker"]


class Question(vf.Task[vf.TaskData]):
    @vf.reward
    async def is_brief(self, trace) -> float:
        return float(trace.last_reply == "Yes.")


class Questions(vf.Taskset[Question, vf.TasksetConfig]):
    def load(self):
        return [Question(vf.TaskData(prompt=f"Is {n} a number?"), self.config.task) for n in range(3)]


class Asker(vf.Harness[vf.HarnessConfig]):
    NEEDS_CONTAINER = EXECUTES_CODE = False

    async def launch(self, ctx, trace, runtime, endpoint, secret, mcp_urls, data, **_):
        async with AsyncOpenAI(base_url=endpoint, api_key=secret) as client:
            await client.chat.completions.create(model=ctx.model, messages=[{"role": "user", "content": data.prompt}])
        return ProgramResult(exit_code=0, stdout="", stderr="")
"""


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    for name, value in {**OFFLINE, "XDG_DATA_HOME": str(tmp_path / "data")}.items():
        monkeypatch.setenv(name, value)


def brief(body):
    return say("Yes." if "Be brief." in text_of(body) else "Well, that depends.")


def test_inspects_grader_is_the_judge_and_gets_no_advice():
    inspect_ai = pytest.importorskip("inspect_ai")
    from inspect_ai.dataset import Sample
    from inspect_ai.scorer import model_graded_qa

    task = inspect_ai.Task([Sample(f"Is {n} a number?", target="yes") for n in range(3)], scorer=model_graded_qa())
    judge = Scripted(lambda body: say("GRADE: I" if "that depends" in text_of(body) else "GRADE: C"), "judge")
    result = pgraph.evolve(task, model=Scripted(brief), judge_model=judge, **SETTINGS)
    assert (result.test.graph, result.test.react, result.calls["judge"]) == (1, 0, 6)
    assert not any("Be brief" in text_of(body) for body in judge.requests)


@pytest.mark.parametrize(
    ("env", "package"), [("inspect_task.py:tickets", "inspect_ai"), ("verifiers_env.py:load_environment", "verifiers")]
)
def test_its_tools_may_be_real_until_the_user_says_otherwise(env, package):
    pytest.importorskip(package)
    with pytest.raises(pgraph.InputError, match=r"refund.*--simulated"):
        pgraph.evolve(f"{EXAMPLES}/{env}", model=(model := Scripted(brief)), **SETTINGS)
    assert not model.requests


def test_a_taskset_runs_in_its_own_harness(monkeypatch):
    pytest.importorskip("verifiers.v1")
    Path("questions.py").write_text(TASKSET)
    Path("env.toml").write_text('[env.taskset]\nid = "questions"\n[env.agent.runtime]\ntype = "subprocess"\n')
    monkeypatch.syspath_prepend(Path.cwd())
    result = pgraph.evolve("verifiers:env.toml", model=Scripted(brief), **SETTINGS)
    assert (result.test.graph, result.test.react) == (1, 0)
