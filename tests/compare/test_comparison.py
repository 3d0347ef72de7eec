import pytest

import pgraph
from pgraph.compare.comparison import Comparison
from pgraph.core.episode import Episode, Step
from pgraph.core.model import Usage
from pgraph.display.grid import comparison_grids
from pgraph.display.terminal import summary


def test_a_graph_tested_alone_has_an_interval_and_claims_no_gain(tmp_path):
    test = Comparison.of(None, [Episode(str(n), "", steps=[Step(auto=True)], score=n > 0) for n in range(20)])
    graph = pgraph.Graph.smallest()
    places = {"env": "desk", "out": tmp_path, "graph": tmp_path / "graph.yaml"}
    result = pgraph.Result(status="finished", retained=graph, rounds=[], test=test, test_looks=1, usage={}, **places)
    data = result.model_dump(mode="json")["test"]
    assert [data[name] for name in ("react", "diff", "interval", "verdict")] == [None] * 4
    assert (list(data["arms"]), data["graph_interval"]) == (["graph"], pytest.approx([0.764, 0.991], abs=1e-3))
    for text in (str(result), result._repr_html_(), "\n".join(map(str, summary(result)))):
        assert "the graph scored 0.95 on 20 test tasks (95% interval 0.76 to 0.99)" in text
        assert "gain:" not in text and "None" not in text


def test_each_arm_shows_its_automatic_steps_tokens_and_troubles():
    refused = Step("pay", error="reply", failure={"kind": "precondition"}, faults=["one", "two"])
    usage = {"solver": Usage(1, 90, 10), "guide": Usage(1, 15, 5), "judge": Usage(1, 999, 1)}
    guided = Episode("a", "", steps=[Step("read", auto=True), refused, Step(error="reply"), Step()], usage=usage)
    test = Comparison.of([Episode("a", "", steps=[Step()], usage={"solver": Usage(1, 1500, 0)})] * 2, [guided] * 2)
    assert [row[-3:] for row in comparison_grids(test)[0].rows] == [["0%", "1,500", "0"], ["25%", "100", "20"]]
    assert test.arms["graph"].troubles == {
        "calls refused by a precondition": 2,
        "failed expressions": 4,
        "unusable replies": 2,
    }
