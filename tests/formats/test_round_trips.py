from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pgraph.api.export import export
from pgraph.api.imports import import_graph
from pgraph.errors import InputError
from pgraph.graph.expressions import expression
from pgraph.graph.schema import Graph, Node
from tests.formats.samples import (
    AWKWARD,
    DESK,
    LIBRARY,
    LONG_RULE,
    PARCEL,
    RENEWALS,
    RESEARCH,
    arrows,
    chain,
    exported,
    graphs,
    imported,
)

DIAGRAMS = ["g.dot", "g.mmd"]
READABLE = [*DIAGRAMS, "g.sop.md"]


@pytest.mark.parametrize("name", ["g.yaml", "g.json", *READABLE])
@settings(max_examples=20)
@given(graph=graphs())
@example(graph=chain(AWKWARD))
@example(graph=DESK)
@example(graph=LIBRARY)
@example(graph=PARCEL)
@example(graph=RENEWALS)
def test_nothing_is_lost(name, graph):
    export(graph, name)
    again = import_graph(name)
    assert again.graph.model_dump_json() == graph.model_dump_json()
    assert not [warning for warning in again.warnings if "hidden" in warning]


@pytest.mark.parametrize("name", DIAGRAMS)
def test_an_edit_to_the_visible_text_counts_and_drops_the_old_score(name):
    graph = imported(name, exported(DESK, name).replace(" 200", " 350")).graph
    assert ("look_up_order", "escalate", "total > 350") in arrows(graph, "when")
    assert graph.origin == {"imported_from": name}


@pytest.mark.parametrize("name", DIAGRAMS)
def test_an_edit_to_a_computed_fact_or_a_long_rule_counts(name):
    graph = LIBRARY.replace(preconditions=LIBRARY.preconditions[1:])
    text = exported(graph, name).replace("else overdue", "else late").replace("kind 3", "kind 9")
    again = imported(name, text).graph
    assert again.by_id["read"].set["overdue"].endswith("else late")
    assert again.edges[2].when == again.preconditions[0].when == LONG_RULE.replace("kind 3", "kind 9")


@pytest.mark.parametrize("name", READABLE)
def test_a_line_break_between_quotes_keeps_its_meaning(name):
    node = Node(id="Start", action="say-it(text='a\nb'.upper())", set={"lines": "[x\n  for x in task.split('\n')]"})
    export(Graph(nodes=(node,)), name)
    again = import_graph(name).graph.nodes[0]
    assert again.action == node.action
    assert expression(again.set["lines"]).value({"task": "a b\nc"}) == ["a b", "c"]


@pytest.mark.parametrize("name", DIAGRAMS)
def test_edges_are_numbered_as_they_are_tried_and_a_changed_number_counts(name):
    text = exported(RENEWALS, name)
    assert text.count("subgraph") == len(RENEWALS.procedures)
    swapped = text.replace("(1)", "(9)").replace("(2)", "(1)").replace("(9)", "(2)")
    assert [edge.target for edge in imported(name, swapped).graph.edges_from("check")] == ["refuse", "check", "renew"]


def test_advice_under_a_branch_is_read_as_that_of_the_edge():
    text = "## Steps\n### 1. A\n- If late, you MUST go to step 2\n  - How: Hurry\n### 2. B\n- Pitfall: Haste"
    assert [(edge.guidance, edge.pitfalls) for edge in imported("g.sop.md", text).graph.edges][1:3] == [
        ("Hurry", "Haste"),
        ("", "Haste"),
    ]


def test_edited_words_are_never_read_as_the_graph_that_they_came_from():
    text = exported(DESK, "g.sop.md")
    for edited in (text.replace("is over 200", "is over 350"), text.partition("<!--")[0]):
        with pytest.raises(InputError, match="--format prose"):
            imported("g.sop.md", edited)


def test_an_edit_that_cannot_count_is_pointed_out():
    sop = "## Steps\n### 1. A\n- If `total` is over 350 (in code: `total > 200`), you MUST finish\n### 2. B"
    assert "The code was used" in imported("g.sop.md", sop).warnings[0]
    dot = imported("g.dot", exported(chain(["two\nlines"]), "g.dot").replace("two lines", "changed"))
    assert "The hidden field was used." in dot.warnings[-1]
    text = exported(LIBRARY, "g.dot").replace("not in overdue`", "in overdue`").replace("{\\n'book 0'", "{\\n'book'")
    assert [warning.split("'")[1] for warning in imported("g.dot", text).warnings[-2:]] == ["set", "preconditions"]


@pytest.mark.parametrize("name", READABLE)
def test_files_as_windows_saves_them(name):
    clean = imported(name, exported(RESEARCH, name)).graph
    saved = Path(name.upper())
    saved.write_bytes(b"\xef\xbb\xbf" + ("\n" + Path(name).read_text() + "\n\n").replace("\n", "\r\n").encode())
    assert import_graph(saved).graph.digest == clean.digest


@pytest.mark.slow
@pytest.mark.parametrize("name", READABLE)
@pytest.mark.parametrize("graph", [RESEARCH, LIBRARY, RENEWALS])
@given(at=st.floats(0, 1), cut=st.integers(0, 30), junk=st.sampled_from([*'"{}[]()<>|\\\n;:`#0', "", *AWKWARD]))
def test_a_damaged_file_is_read_or_refused_by_name(name, graph, at, cut, junk):
    text = exported(graph, name)
    place = int(at * len(text))
    try:
        assert imported(name, text[:place] + junk + text[place + cut :]).graph.nodes
    except InputError as error:
        assert str(error).startswith(name)
