import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgraph.agents.guidance import ResolvedAdviser
from pgraph.envs.bundled.cash_runway.company import FEE, LARGEST_ROUND, LIFETIME_LIMIT, MONTHS, Company
from pgraph.envs.loader import expert_graph
from pgraph.errors import InputError
from pgraph.graph.files import load_graph
from tests.support.gold import load, play, play_expert, play_guided
from tests.support.scripted import advised, call, say


@pytest.fixture(scope="module")
def runway():
    env, splits = load("cash-runway")
    assert list(map(len, splits)) == [20, 20, 20]
    return env, splits.test


def obedient(body):
    """Does what the expert graph says, and nothing else."""
    if (tool := advised(body)) != "raise_funds":
        return call(tool)
    if "6500 less the cash" not in body["messages"][-1]["content"]:
        return call(tool, amount=2500)
    report = next(m["content"] for m in reversed(body["messages"]) if m["role"] == "tool" and '"cash"' in m["content"])
    return call(tool, amount=6500 - json.loads(report)["cash"])


@pytest.mark.slow
def test_following_the_expert_graph_scores_1_with_no_guide_call_in_a_small_window(runway):
    env, tasks = runway
    played = play_expert(env, tasks[0], solver=obedient)
    assert (played.episode.score, played.episode.status) == (1, "done")
    assert played.episode.feedback.startswith("Survived after 132 months, having raised")
    assert not any(step.missed or step.error for step in played.episode.steps)
    assert not played.requests["guide"]
    assert len(json.dumps(played.requests["solver"][-1])) < 120_000


@pytest.mark.slow
def test_the_expert_graph_saves_every_test_company(runway):
    env, tasks = runway
    adviser = ResolvedAdviser(load_graph(expert_graph("cash-runway")))
    assert {play(env, task, adviser=adviser, solver=obedient).episode.score for task in tasks} == {1}


def test_doing_nothing_scores_0(runway):
    env, tasks = runway
    episode = play(env, tasks[0], [say("All is well.")]).episode
    assert (episode.score, episode.feedback) == (0, "Stopped early after 0 months, having raised 0.")


def test_never_raising_ends_in_bankruptcy_and_scores_the_same_twice(runway):
    env, tasks = runway
    first, second = (play(env, tasks[0], [call("close_month", months=3)] * 44).episode for _ in range(2))
    assert first == second
    assert first.feedback.startswith("Went bankrupt")
    assert first.score == (first.facts["bankrupt_in_month"] - 1) / MONTHS


@pytest.mark.parametrize("amount", [300, 800, 2500, LARGEST_ROUND])
def test_always_raising_does_not_win(runway, amount):
    survivors = 0
    for task in runway[1]:
        company = Company(task.data["seed"])
        while not company.is_over:
            state = company.check_cash() | company.check_market()
            if not state["pending"] and state["available"] and state["cash"] > FEE:
                company.raise_funds(amount)
            company.close_month()
        survivors += not company.is_bankrupt
    assert survivors <= 1


def test_the_future_reaches_neither_solver_nor_guide(runway):
    env, tasks = runway
    moves = [call(name) for name in ("check_cash", "forecast", "check_market", "close_month")]
    played = play_guided(env, tasks[0], [*moves, call("raise_funds", amount=900)])
    assert not played.saw(tasks[0].data["seed"])
    told = json.dumps([body["messages"] for role in played.requests.values() for body in role])
    assert "crisis" not in told.replace(Company.check_market.__doc__, "")  # it names every outlook
    assert played.episode.steps[4].facts.keys() == {"granted", "cash", "pending"}


def test_notes_are_kept_and_a_second_request_is_refused(runway):
    env, tasks = runway
    moves = [call("write_note", text="asked"), *[call("raise_funds", amount=10**6)] * 2, call("read_notes")]
    steps = play(env, tasks[0], moves).episode.steps
    assert steps[1].facts["granted"] == LARGEST_ROUND
    assert "pending already" in steps[2].observation
    assert steps[3].observation == "Month 0: asked"


@pytest.mark.slow
@given(st.text(max_size=5), st.integers(1, 10**6))
def test_funding_takes_one_to_six_months_and_is_capped(seed, amount):
    company, asked = Company(seed), 0
    while not company.is_over:
        state = company.check_cash() | company.check_market()
        if not state["pending"] and state["available"] and state["cash"] > FEE:
            assert company.raise_funds(amount)["granted"] == min(amount, state["available"])
            assert company.capital_raised == state["raised"]
            asked = state["month"]
        elif state["pending"]:
            assert state["month"] - asked < 6
        company.close_month()
    assert company.capital_raised <= LIFETIME_LIMIT


def test_the_test_tasks_do_not_depend_on_the_training_size(runway):
    assert {task.id for task in load("cash-runway", split=(2, 2, 20))[1].test} == {task.id for task in runway[1]}


def test_data_and_huge_splits_are_refused(tmp_path):
    with pytest.raises(InputError, match="takes no --data"):
        load("cash-runway", tmp_path)
    with pytest.raises(InputError, match="at most 10,000"):
        load("cash-runway", split=(10**9, 1, 1))
