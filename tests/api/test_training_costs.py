import pytest

from tests.support.benching import compare, desk
from tests.support.scripted import Scripted

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_figures")]


def test_a_baseline_learns_and_costs_the_same_with_or_without_the_graph():
    model = Scripted(desk)
    alone = compare(model, methods="awm", out="alone").methods["awm"]
    beside = compare(methods="awm,pgraph", refiner="mine", detours=4).methods["awm"]
    assert (beside.training, beside.scores) == (alone.training, alone.scores)
    assert alone.training.calls == len(model.requests) - alone.usage["solver"].calls


def test_the_graph_bears_all_of_its_training_however_it_is_run():
    result = compare(methods="pgraph")
    graph = result.methods["pgraph"]
    assert graph.training.calls == sum(result.calls.values()) - sum(used.calls for used in graph.usage.values())
    assert compare(methods="rap,pgraph", out="reused", reuse="out").methods["pgraph"].training == graph.training
    sealed = compare(methods="pgraph", test=False, out="sealed")
    assert sealed.methods["pgraph"].training.calls == sum(sealed.calls.values())


def test_rounds_that_are_added_later_cost_what_they_would_have_at_once():
    whole = compare(methods="pgraph", test=False, out="whole")
    compare(methods="pgraph", test=False, rounds=0)
    added = compare(methods="pgraph", test=False)
    assert (added.methods["pgraph"].training, added.calls) == (whole.methods["pgraph"].training, whole.calls)


@pytest.mark.parametrize("protocol", ["default", "paper"])
@pytest.mark.parametrize("most", [8_000, 30_000])
def test_training_tokens_are_a_hard_limit_however_often_the_run_is_started(protocol, most):
    settings = {"methods": "pgraph", "protocol": protocol, "rounds": 40, "batch": 2, "training_tokens": most}
    first, again = compare(**settings), compare(**settings)
    assert 0 < first.methods["pgraph"].training.tokens <= most and first.status == "finished"
    assert again.methods["pgraph"].training == first.methods["pgraph"].training
