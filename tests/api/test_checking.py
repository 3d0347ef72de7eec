import json
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pgraph
from pgraph.graph.checks import warnings
from pgraph.graph.expressions import expression
from tests.graph.test_conditions import FORMULAS
from tests.graph.test_edits import edge, graph

SOP = """\
root: look
nodes:
  look:
    action: track(parcel)
    edges:
      - {condition: value > 100, to: wait}
      - {condition: value > 200, to: end}
      - {condition: 50 < value <= 150, to: stuck}
  wait:
    edges: [{to: again}]
  again:
    edges: [{to: wait}]
  stuck:
  lonely:
    edges: [{to: end}]
  end: {terminal: true}
"""


def test_each_warning_has_its_line_and_none_blocks(cli):
    Path("s.yaml").write_text(SOP)
    result = cli("check", "s.yaml", "--json")
    assert result.exit_code == 0
    found = json.loads(result.stdout)
    assert found["readability"][0].startswith("s.yaml:6: In the `when` of look -> wait, the number 100 has no name.")
    assert found["warnings"] == [
        "s.yaml:9: The node 'wait' is in a loop with no exit (again, wait).",
        "s.yaml:13: The node 'stuck' is a dead end.",
        "s.yaml:14: The node 'lonely' cannot be reached from 'look'.",
        "s.yaml:3: The node 'look' has a gap: no edge applies when value is 50.",
        "s.yaml:7: The edge look -> end when value > 200 is shadowed: look -> wait when value > 100 comes first. "
        "To give it priority, move it above that edge.",
    ]
    shown = cli("check", "s.yaml").stdout
    assert "warning: s.yaml:13:" in shown and found["readability"][0] in shown


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("trak(parcel)", "s.yaml:4: The node 'look' calls 'trak', which is no tool. Did you mean 'track'?"),
        ("track(parcle=id)", "s.yaml:4: At the node 'look', track(parcel) has no 'parcle'. Did you mean 'parcel'?"),
        ("track(a, b)", "s.yaml:4: At the node 'look', track(a, b) does not fit track(parcel)"),
    ],
)
def test_tools_are_checked_and_not_called(cli, action, message):
    Path("tools.py").write_text("def track(parcel: str):\n    raise SystemExit(9)")
    Path("s.yaml").write_text(SOP)
    assert cli("check", "s.yaml", "--tools", "tools.py").exit_code == 0
    Path("s.yaml").write_text(SOP.replace("track(parcel)", action))
    result = cli("check", "s.yaml", "--tools", "tools.py")
    assert (result.exit_code, result.stderr.strip()) == (2, message)


def test_tools_of_an_environment(cli):
    pgraph.save_graph(graph(edge("Start", "refnud"), edge("refnud", "End")), "g.yaml")
    result = cli("check", "g.yaml", "--env", "order-desk")
    assert result.exit_code == 2 and "Did you mean 'refund'?" in result.stderr


def problems(*whens, **more):
    edges = [edge("Start", f"n{rank}", when, **more) for rank, when in enumerate(whens)]
    return list(warnings(graph(*edges, *(edge(each.target, "End") for each in edges))))


@pytest.mark.parametrize(
    ("whens", "expected"),
    [
        (["a > 1", "a <= 1"], []),
        (["a > 1", "a <= 1", "ALWAYS"], []),
        (["paid", "not paid"], []),
        (["s in ['a', 'b']", "s not in ['a', 'b']"], []),
        (["a == null", "a != null and a > 1", "ALWAYS"], []),
        (["a > b", "a <= b"], []),
        (["'x' in tags", "ALWAYS"], []),
        (["a > 1", ""], []),
        (["", "a > 1"], ["is shadowed in a strict run"]),
        (["a > 1", "a < 1"], ["no edge applies when a is 1"]),
        (["a > b", "a < b"], ["no edge applies"]),
        (["a <= 1", "a >= 2"], ["no edge applies when a is 1.5"]),
        (["s == 'a'", "s == 'b'"], ["no edge applies when s is '(other)'"]),
        (["ALWAYS", "a > b"], ["is shadowed"]),
        (["a > 1", "a > 1", "ALWAYS"], ["is shadowed"]),
        (["a > 2 and a < 1", "ALWAYS"], ["can never apply"]),
        (["s == 'a' or 'b'", "s == 'c'"], ["is shadowed"]),
        (["'x' in tags", "'y' in tags", "ALWAYS"], []),
    ],
)
def test_forks(whens, expected):
    found = [each.message for each in problems(*whens)]
    assert len(found) == len(expected) and all(part in text for part, text in zip(expected, found, strict=True)), found


def test_a_choice_left_to_a_model_is_no_overlap():
    assert problems("ALWAYS", "ALWAYS", condition="If it seems wise.") == []


@pytest.mark.slow
@given(st.lists(FORMULAS, min_size=1, max_size=3))
def test_gaps_and_shadows_agree_with_trying_every_value(whens):
    values = [half / 2 for half in range(-6, 7)]
    winners = {
        next((rank for rank, when in enumerate(whens) if expression(when).holds({"a": a, "b": b})), None)
        for a, b in product(values, values)
    }
    found = problems(*whens)
    assert any("has a gap" in each.message for each in found) == (None in winners)
    never = {each.place[1] for each in found if "shadowed" in each.message or "never apply" in each.message}
    assert never == set(range(len(whens))) - winners
