"""What the guide is shown at a fork."""

import pytest

from pgraph import Edits, Graph
from tests.support.parcels import HELPFUL, edges, evolve, prompts


@pytest.mark.slow
def test_the_second_hop_is_named_without_its_texts():
    forked = edges(
        ("Start", "track"),
        ("track", "resend", {"condition": "it is lost", "pitfalls": "sending twice"}),
        ("track", "apologise", {"condition": "it is late"}),
        ("resend", "End", {"guidance": "give the new date"}),
        ("apologise", "End"),
    )
    graph = Edits.model_validate({**HELPFUL, "add_edges": forked}).apply(Graph.smallest())
    _, model = evolve(graph=graph, rounds=0)
    asked = prompts(model, "guide")[0]
    assert "it is lost" in asked and "sending twice" in asked and "resend LEADS_TO End\n" in asked
    assert "give the new date" not in asked and "give the new date" in "".join(prompts(model, "solver"))
