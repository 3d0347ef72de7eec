import pytest

import pgraph
from tests.support.parcels import HARMFUL, HELPFUL, all_roles, decisions, edges, environment, evolve, tasks
from tests.support.scripted import Scripted

REWORDINGS = [edges(("Start", "track", {"guidance": f"Wording {n}."})) for n in range(8)]
PROPOSALS = [HELPFUL, *({"delete_edges": edges(("Start", "track")), "add_edges": new} for new in REWORDINGS)]


@pytest.mark.slow
@pytest.mark.parametrize("limit", range(0, 200, 13))
def test_calls_are_never_overspent_with_retries_and_calls_in_flight(limit):
    def flaky(body):
        if len(model.requests) % 5 == 0:
            raise pgraph.Unavailable("busy", retry_after=0)
        return all_roles(*PROPOSALS)(body)

    model = Scripted(flaky)
    try:
        result, _ = evolve(*PROPOSALS, model=model, max_calls=limit)
    except pgraph.Stopped as stop:
        result = stop.result
    assert result.status == "stopped"
    assert sum(result.calls.values()) == len(model.requests) <= limit


def test_a_budget_that_cannot_buy_a_round_says_so_before_any_call():
    model = Scripted(all_roles(HELPFUL))
    with pytest.raises(pgraph.Stopped, match="cannot buy one round"):
        evolve(model=model, max_calls=20)
    assert not model.requests


@pytest.mark.slow
def test_enough_is_held_back_for_the_test_and_more_budget_continues():
    whole, _ = evolve(*PROPOSALS, out="whole")
    limit = sum(whole.calls.values()) - 20
    stopped, _ = evolve(*PROPOSALS, max_calls=limit)
    assert (stopped.status, stopped.test.graph, decisions(stopped)[-1]) == ("stopped", 1, "no_verdict")

    again, model = evolve(*PROPOSALS, max_calls=limit)
    assert (again.test, decisions(again), model.requests) == (stopped.test, decisions(stopped), [])

    resumed, _ = evolve(*PROPOSALS)
    assert (resumed.rounds, resumed.test, resumed.calls) == (whole.rounds, whole.test, whole.calls)


@pytest.mark.slow
def test_a_finished_run_reopens_under_a_budget_that_it_used_up():
    first, _ = evolve(HARMFUL, HELPFUL)
    again, model = evolve(HARMFUL, HELPFUL, max_calls=sum(first.calls.values()))
    assert (again, model.requests) == (first, [])


@pytest.mark.parametrize("usage", [(), (100_000, 4000), (100_000, 4000, 0.36)], ids=["none", "tokens", "dollars"])
@pytest.mark.parametrize(("own", "given"), [((30, 15), None), (None, (30, 15))])
def test_a_priced_model_class_is_held_to_a_dollar_budget(usage, own, given):
    def script(body):
        return pgraph.Reply(all_roles(HELPFUL)(body), "complete", *usage)

    model, budget = Scripted(script, price=own), 10 if usage else 0.3
    with pytest.raises(pgraph.Stopped) as stop:
        evolve(model=model, price=given, budget_usd=budget, env=environment(tasks={"test": tasks("t", 99)}), rounds=0)
    spent = stop.value.result.usage["solver"]
    assert 0 < spent.usd <= budget and spent.calls == len(model.requests)
    expected = 0.36 * spent.calls if usage[2:] else (30 * spent.input_tokens + 15 * spent.output_tokens) / 1e6
    assert spent.usd == pytest.approx(expected)
