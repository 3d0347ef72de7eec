"""`gepa` in `bench`: the real package, with scripted models."""

import asyncio
import json
import re
import sys
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

import pgraph
from pgraph.cli import main
from pgraph.core.model import Refused
from pgraph.errors import InputError, Stopped
from tests.support.benching import desk
from tests.support.scripted import Scripted, call, say, text_of

pytest.importorskip("gepa")
pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_figures")]

SMALL = {"split": (7, 4, 4), "rounds": 2, "batch": 6, "out": "out", "progress": False, "methods": "react,gepa"}
LESSON = "Call look_up_order first. " + "Take care. " * 60 + "That is all."


def is_reflection(body):
    return "write a new instruction" in text_of(body)


def script(body):
    return say(f"Here:\n```\n{LESSON}\n```") if is_reflection(body) else desk(body)


def run(model=None, env="order-desk", **settings):
    return pgraph.bench(env, **{**SMALL, "model": model or Scripted(script), **settings})


def history(folder="out"):
    return json.loads(Path(folder, "gepa.json").read_text())


def outcome(result):
    return result.methods["gepa"].scores, result.methods["gepa"].training


def test_its_instructions_reach_the_solver_whole_and_a_resumed_run_is_free(capsys):
    model = Scripted(script)
    result = run(model, advice_tokens=100)
    assert result.methods["gepa"].score > result.methods["react"].score
    assert LESSON in model.requests[-1]["messages"][0]["content"]
    assert Path("out/gepa-instructions.md").read_text() == LESSON + "\n"
    first, second = history()["best"]
    assert (first["instructions"], second["instructions"]) == ("", LESSON)
    assert first["tokens"] < second["tokens"] <= result.methods["gepa"].training.tokens == history()["tokens"]
    assert not capsys.readouterr().out

    again = Scripted(script)
    assert run(again, advice_tokens=100) == result
    assert not again.requests


def test_it_reflects_on_training_tasks_with_their_feedback_and_is_charged_for_all_before_the_test():
    model = Scripted(script)
    result = run(model)
    tested = {task.replace("ticket-", "Ticket ") for task in result.methods["gepa"].scores}
    is_test = [bool(tested & set(re.findall(r"Ticket \d+", text_of(body)))) for body in model.requests]
    calls = result.methods["gepa"].training.calls
    assert is_test == [False] * calls + [True] * (len(is_test) - calls)
    prompt = text_of(next(filter(is_reflection, model.requests)))
    assert prompt.count("## Score") == 3
    assert "Feedback:" in prompt and "- escalate(" in prompt


@pytest.mark.parametrize("test", [True, False])
def test_it_gets_at_least_the_graphs_tokens_and_no_other_method_pays_for_it(test):
    without = run(methods="rap,pgraph", out="without", test=test).methods
    methods = run(methods="gepa,rap,pgraph", test=test).methods
    assert {name: methods[name].training for name in without} == {name: without[name].training for name in without}
    assert methods["gepa"].training.tokens >= history()["budget"]["tokens"] == methods["pgraph"].training.tokens
    assert run(methods="gepa,rap,pgraph", test=test).methods == methods


def test_like_the_graph_it_pays_once_for_a_request_that_it_makes_again():
    model = Scripted(script)
    calls = run(model, methods="gepa", rounds=4).methods["gepa"].training.calls
    asked = [json.dumps(body) for body in model.requests[:calls] if not is_reflection(body)]
    assert len(asked) == len(set(asked))
    assert calls == len(asked) + history()["reflections"]


def test_with_no_graph_it_gets_the_episodes_of_the_rounds():
    run()
    assert history()["budget"] == {"episodes": 2 * 6 + 3 * 4, "tokens": 0}
    assert 24 <= history()["episodes"] < 24 + 2 * 3 + 4


def test_a_graph_that_trains_cheaply_does_not_starve_it():
    class Idle(pgraph.Refiner):
        def propose(self, evidence):
            return pgraph.Edits()

    methods = run(methods="gepa,pgraph", refiner=Idle, split=(4, 8, 4), batch=2).methods
    alone = run(methods="gepa", out="alone", split=(4, 8, 4), batch=2).methods["gepa"].training
    assert history()["episodes"] >= 2 * 2 + 3 * 8
    assert methods["pgraph"].training.tokens < alone.tokens
    assert methods["gepa"].training == alone


def test_a_stated_budget_can_be_raised_and_lowered_with_nothing_paid_twice():
    whole = run(training_tokens=150_000, out="whole")
    poor = run(training_tokens=1).methods["gepa"]
    assert "it kept no instructions, so this is ReAct" in poor.notes
    raised = run(training_tokens=150_000)
    assert (outcome(raised), raised.calls, history()) == (outcome(whole), whole.calls, history("whole"))

    best, model = history()["best"][-1], Scripted(script)
    assert run(model, training_tokens=best["tokens"]).methods["gepa"].training.tokens == best["tokens"]
    assert history()["best"][-1] == best and not model.requests


def test_each_seed_has_a_search_of_its_own():
    model = Scripted(script)
    run(model, seeds=[0, 1], split_seed=0, learning_calls=1)
    assert len({text_of(body) for body in model.requests if is_reflection(body)}) == 2
    assert len(list(Path("out").rglob("gepa.json"))) == 2


def test_learning_calls_limit_its_reflections():
    assert run(training_tokens=10**9, learning_calls=2).calls["refiner"] == 2


def test_it_stops_at_the_full_validation_score_and_bears_fewer_tasks_than_a_minibatch():
    def answer(body):
        if is_reflection(body):
            return say("```\nSay yes.\n```")
        return call("finish", answer="yes" if "Say yes." in text_of(body) else "no")

    tasks = [pgraph.Task(id=str(number), input=f"Question {number}") for number in range(5)]
    env = pgraph.Environment(name="yes", tasks=tasks, score=lambda task, episode: float(episode.answer == "yes"))
    result = run(Scripted(answer), env, split=(1, 2, 2), training_tokens=10**9)
    assert (result.methods["gepa"].score, result.calls["refiner"], history()["episodes"]) == (1, 1, 6)


def test_it_instructs_a_users_own_agent_which_has_no_floor():
    def agent(task, guide):
        messages = [{"role": "user", "content": task.input}]
        is_taught = LESSON in str(guide.with_advice(messages))
        guide.record_usage(input_tokens=10)
        return [*messages, {"role": "assistant", "content": "Done."}], float(is_taught)

    def look_up_order() -> str:
        return "Found."

    tasks = [{"input": f"Question {number}"} for number in range(15)]
    env = pgraph.Environment(tasks=tasks, agent=agent, tools=[look_up_order], simulated=True)
    with pytest.raises(InputError, match="strict takes the solver's place"):
        run(env=env, methods="react,strict")
    result = run(env=env, seeds=[0, 1])
    assert {name: each.score for name, each in result.methods.items()} == {"react": 0, "gepa": 1}
    assert result.methods["gepa"].training.calls == 4 + 3 + 1 + 3 + 4
    assert result.tables[0].floor is None
    assert "Doing nothing" not in Path("out/bench.md").read_text()
    assert run(env=env, seeds=[0, 1]) == result


def test_the_runs_budget_stops_it_at_a_reflection_or_an_episode():
    model = Scripted(script)
    whole = run(model, out="whole", concurrency=1)
    before = [is_reflection(body) for body in model.requests].index(True)
    for most in (before, before + 3):
        with pytest.raises(Stopped, match="--max-calls") as stop:
            run(max_calls=most, concurrency=1)
        assert (sum(stop.value.result.calls.values()), stop.value.result.test_looks) == (most, 0)
    resumed = run()
    assert (outcome(resumed), resumed.calls) == (outcome(whole), whole.calls)


def test_a_refused_reflection_ends_the_run():
    def refuse(body):
        raise Refused("wrong key")

    with pytest.raises(InputError, match="wrong key"):
        run(refiner_model=Scripted(refuse, "other"))


def test_empty_reflections_are_noted():
    blank = Scripted(lambda body: say(" "), "other")
    notes = run(refiner_model=blank, learning_calls=1).methods["gepa"].notes
    assert "reflections that were empty or not whole: 1" in notes


def test_an_interrupt_ends_its_thread_and_the_run_resumes():
    class Interrupting(Scripted):
        interrupt = None

        async def complete(self, request):
            if Interrupting.interrupt and not request.tools:
                Interrupting.interrupt()
                await asyncio.Event().wait()
            return await super().complete(request)

    async def interrupted():
        Interrupting.interrupt = asyncio.current_task().cancel
        await pgraph.bench_async("order-desk", model=Interrupting(script), **SMALL)

    whole, threads = run(out="whole"), set(threading.enumerate())
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(interrupted())
    assert not {each for each in set(threading.enumerate()) - threads if each.name.startswith("asyncio")}
    Interrupting.interrupt = None
    resumed = run(Interrupting(script), reuse="out")
    assert (outcome(resumed), resumed.calls["solver"]) == (outcome(whole), whole.calls["solver"])


def test_external_replies_carry_it_on_and_can_be_replayed():
    model = Scripted(script)
    for turn in range(2):
        with pytest.raises(Stopped, match="pgraph reply"):
            run(model, refiner_model="external", training_tokens=10**9, learning_calls=2)
        assert (LESSON in Path("out/request.md").read_text()) == bool(turn)
        assert CliRunner().invoke(main, ["reply", "out", "--text", f"```\n{LESSON}\n```"]).exit_code == 0
    result = run(model, refiner_model="external", training_tokens=10**9, learning_calls=2)
    assert (result.calls["solver"], result.calls["refiner"]) == (len(model.requests), 2)
    replayed = run(refiner_model="recorded:out", training_tokens=10**9, learning_calls=2, out="replayed")
    assert (outcome(replayed), history("replayed")) == (outcome(result), history())


def test_what_it_lacks_is_named_before_any_call(monkeypatch):
    model = Scripted(script)
    with pytest.raises(InputError, match="validation split is empty, and gepa"):
        run(model, split=(6, 0, 4), rounds=0)
    with pytest.raises(InputError, match="--refiner-model"):
        run(model, refiner_model="none")
    monkeypatch.setitem(sys.modules, "gepa", None)
    with pytest.raises(InputError, match=re.escape('pip install ".[gepa]"')):
        run(model, methods="all,gepa")
    assert not model.requests


def test_the_estimate_grows_by_its_budget():
    def tokens(*options):
        command = ["bench", "order-desk", "--model", "external", "--split", "7,4,4", "--estimate", "--json", *options]
        return json.loads(CliRunner().invoke(main, command).stdout)["estimate"]["tokens"]

    small, large = (tokens("--methods", "gepa", "--training-tokens", str(each)) for each in (10**7, 3 * 10**7))
    assert large - small == pytest.approx(2 * 10**7, rel=0.05)
    assert tokens("--methods", "pgraph,gepa") > 1.8 * tokens("--methods", "pgraph")
    limited = tokens("--methods", "pgraph", "--rounds", "9", "--training-tokens", "1")
    assert limited == tokens("--methods", "pgraph", "--rounds", "1")
