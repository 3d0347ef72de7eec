"""`evolve` and `bench` on the planned and reviewed presets, and under guards."""

import re

import pytest

import pgraph
from tests.support import parcels
from tests.support.parcels import HELPFUL, all_roles, decisions, environment, evolve
from tests.support.refund_desk import offered, step
from tests.support.scripted import Scripted, call, text_of


def parcel_in(prompt):
    return re.search(r"Where is (\w+)", prompt)[1]


def plan_for(prompt):
    """It plans what it is told to, or what the graph says. Left alone, it apologises."""
    track = step("track", parcel=parcel_in(prompt))
    if told := re.search(r"For this request, .*?: (.*)\.", prompt):
        return [track if name == "track" else step(name) for name in re.findall("track|resend|apologise", told[1])]
    edges = re.findall(r"- track -> (resend|apologise)(?: when ([^|\n]*))?", prompt)
    other = {"resend": 'state == "lost"', "apologise": 'state == "late"'}
    branches = [step(name, other[name] if when.strip() in ("", "ALWAYS") else when) for name, when in edges]
    return [track, *(branches or [step("apologise")])]


def script(body):
    if "submit_plan" in offered(body):
        return call("submit_plan", steps=plan_for(text_of(body)), confidence=1)
    if "satisfied" in offered(body):
        return call("satisfied", message="So.", confidence=1)
    if offered(body) in (["track"], ["finish"]):  # the chooser
        return call("track", parcel=parcel_in(text_of(body))) if "track" in offered(body) else call("finish", answer="")
    return all_roles(HELPFUL)(body)


@pytest.mark.slow
@pytest.mark.parametrize("refiner", ["model", "mine"])
def test_a_graph_that_advises_a_planner_is_evolved(refiner):
    result, model = evolve(script=script, mode="planned", refiner=refiner)
    assert (decisions(result), result.test.react, result.test.graph) == (["accepted"], 0.5, 1)
    assert result.test.arms["graph"].usage["solver"].calls == 2 * result.test.n  # a plan and a verdict
    assert all("This agent is a planner" in prompt for prompt in parcels.prompts(model, "refiner"))


@pytest.mark.slow
def test_an_environments_workflows_are_routed_to():
    def routed(body):
        return call("kind", confidence=1) if "hand_over" in offered(body) else script(body)

    env = environment(workflows=[pgraph.Workflow("kind", "Be kind.", [parcels.track, parcels.apologise])])
    result, model = evolve(env=env, script=routed, mode="planned", rounds=0)
    assert (result.test.graph, result.test.arms["graph"].usage["solver"].calls) == (0.5, 3 * result.test.n)
    assert not any("resend" in text_of(body) for body in model.requests if "submit_plan" in offered(body))
    with pytest.raises(pgraph.InputError, match="'plan_for', which the environment has not"):
        evolve(env=environment(workflows=[pgraph.Workflow("odd", "", [plan_for])]), out="other")


@pytest.mark.slow
def test_a_reviewed_solver_is_evolved():
    result, _ = evolve(script=script, review=True)
    assert (result.test.graph, result.test.arms["graph"].usage["solver"].calls) == (1, 4 * result.test.n)


@pytest.mark.slow
def test_bench_compares_the_modes_and_the_planner_with_no_graph():
    settings = {
        "methods": "react,pgraph,planned,strict",
        "variants": {"planner": {"rounds": 0}, "advised": {"mode": "advised"}},
    }
    result = pgraph.bench(environment(), model=Scripted(script), mode="planned", progress=False, **settings)
    scores = {name: each.score for name, each in result.methods.items()}
    assert scores == {"react": 0.5, "planner": 0.5, "advised": 1, "pgraph": 1, "planned": 1, "strict": 1}


def risky_environment(**changes):
    sent = []

    @pgraph.tool(risk="high")
    def resend():
        sent.append(1)

    graph = pgraph.Edits(**HELPFUL).apply(pgraph.Graph.smallest())
    env = environment(tools=[parcels.track, resend, parcels.apologise], **changes)
    return {"env": env, "graph": graph, "script": script, "rounds": 0, "split": (0, 0, 2)}, sent


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["advised", "strict", "planned"])
def test_in_a_simulator_nobody_approves_unless_the_policy_allows(mode):
    settings, sent = risky_environment()
    settings |= {"mode": mode, "split": (0, 0, 8)}
    denied = evolve(**settings)[0].test
    assert (denied.graph, sent) == (0.5, [])
    assert denied.arms["graph"].troubles["episodes ended by guards.policy"] == 4
    assert evolve(**settings, out="allowed", guards={"policy": {"high": "allow"}})[0].test.graph == 1


@pytest.mark.slow
def test_a_batch_on_real_tools_waits_for_each_approval():
    settings, sent = risky_environment(simulated=False, allow_writes=["track", "resend", "apologise"])
    settings |= {"mode": "planned", "split": (0, 0, 8), "concurrency": 1}
    for approvals in range(4):
        with pytest.raises(pgraph.Stopped, match="needs approval"):
            evolve(**settings)
        assert len(sent) == approvals
        pgraph.approve("run", by="dana")
    assert (evolve(**settings)[0].test.graph, len(sent)) == (1, 4)


@pytest.mark.slow
def test_a_limit_holds_for_each_episode_of_both_arms(cli):
    result, model = evolve(rounds=0, guards={"max_tokens": 100})
    assert (result.test.react, result.test.graph, model.requests) == (0, 0, [])
    assert "guards.max_tokens" in cli("bench", "order-desk", "--max-tokens", 0).stderr
    with pytest.raises(pgraph.InputError, match="differs in: guards"):
        evolve(rounds=0)


def test_guards_that_could_not_hold_are_refused():
    own = environment(score=None, agent=lambda task, guide: pytest.fail("ran"))
    with pytest.raises(pgraph.InputError, match="calls its tools itself"):
        evolve(env=own, guards={"max_tokens": 100})
