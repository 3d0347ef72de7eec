"""The forms that are read as text: the Markdown procedure, the skill and the Strands SOP."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from markdown_it import MarkdownIt
from skills_ref import validate

from pgraph.api.export import export
from pgraph.formats.written.markdown import procedure_text
from pgraph.formats.written.markup import escaped, one_line
from pgraph.formats.written.procedure import WrittenProcedure
from pgraph.graph.expressions import expression
from pgraph.graph.files import load_graph
from pgraph.graph.readability.phrases import Phrases
from pgraph.graph.schema import Edge, Graph, Node, Precondition
from tests.formats.samples import (
    AWKWARD,
    DESK,
    END,
    LIBRARY,
    PARCEL,
    RENEWALS,
    RESEARCH,
    START,
    chain,
    exported,
    graphs,
    texts,
)


def test_a_readable_graph_is_all_words_and_leaves_out_no_name_or_constant():
    text = procedure_text(RENEWALS)
    assert all(re.fullmatch(r"[\w ]+", span) for span in re.findall("`(.*?)`", text))
    assert re.findall("^## (.*)", text, re.MULTILINE)[:4] == ["Parameters", "Steps", "Check loan", "Wait for catalogue"]
    for needed in ("`get_loan`", "`loan`", "`days_late`", '"try later"', "0.25 for each late day", "the limit is 5"):
        assert needed in text
    assert "`owed > most_owed`" in procedure_text(RENEWALS, with_code=True)


def test_rules_stand_in_the_order_tried_with_their_edges_and_evidence():
    evidence = {"digest": RENEWALS.digest, "episodes": 9, "edges": {"2": [2, 0.5], "3": [7, 1]}}
    graph = RENEWALS.replace(origin={"evidence": evidence})
    rules = WrittenProcedure.of(graph).sections[0].steps[1].rules
    assert [(rule.edges, rule.node, rule.taken) for rule in rules] == [
        ((1,), None, (0, 0)),
        ((2, 4), "refuse", (2, 0.5)),
        ((3, 5), "renew", (7, 1)),
    ]
    assert "[2 episodes, 0.50]" in procedure_text(graph)
    assert "episode" not in procedure_text(graph.replace(parameters=graph.parameters | {"most_owed": 6}))


@settings(max_examples=30, derandomize=True)
@given(graphs())
def test_every_call_is_told_once_and_no_edge_twice(graph):
    steps = WrittenProcedure.of(graph).sections[0].steps
    rules = [rule for step in steps for rule in step.rules]
    told = [each.node for each in (*steps, *rules) if each.node and graph.by_id[each.node].tool]
    assert sorted(told) == sorted(node.id for node in graph.nodes if node.tool)
    edges = [number for each in (*steps, *rules) for number in each.edges]
    assert len(edges) == len(set(edges))


def test_a_procedure_in_prose_keeps_its_advice_and_says_where_judgement_is_needed():
    written = WrittenProcedure.of(RESEARCH)
    again, done = written.sections[0].steps[-1].rules
    assert (again.case, "Do not repeat a query." in again.action) == ("A fact is missing", True)
    assert "Answer in a few words." in done.action
    assert "Search for the first entity" in procedure_text(RESEARCH)
    assert written.judgement and not WrittenProcedure.of(DESK).judgement


def test_what_has_no_words_stays_as_code_and_the_export_says_so():
    assert "`any(call.failed for call in calls)`" in procedure_text(LIBRARY)
    assert "pgraph check" in export(LIBRARY, "p.md").warnings[0]
    assert export(RENEWALS, "q.md").warnings == []


def test_a_tested_graph_has_its_score():
    assert "got 0.75 when pgraph ran this graph, and 0.25 without it: clear gain (+0.50," in procedure_text(DESK)


def test_a_graph_that_was_scored_alone_claims_no_gain():
    alone = {"n": 9, "graph": 1, "graph_interval": [0.7, 1], "react": None, "diff": None, "verdict": None}
    text = procedure_text(DESK.replace(origin=DESK.origin | {"model": "none", "test": alone}))
    assert "with no solver" in text
    assert "this graph got 1.00 alone, with no model (95% interval 0.70 to 1.00). It was compared with nothing." in text


def test_a_file_called_skill_md_is_a_skill():
    assert export(LIBRARY, "skills/loans/SKILL.md").files[0] == Path("skills/loans/SKILL.md")
    assert validate(Path("skills/loans")) == []
    assert exported(LIBRARY, "skills/loans/SKILL.md", "markdown").startswith("# Library")


def test_failures_open_choices_and_dead_ends():
    edges = [("Start", "End", False), ("Start", "a", False), ("a", "End", True), ("a", "b", False), ("a", "c", False)]
    edges = [Edge(source=source, target=target, on_error=failed) for source, target, failed in edges]
    nodes = (START, END, Node(id="a"), Node(id="b", terminal=True), Node(id="c"))
    written = WrittenProcedure.of(Graph(nodes=nodes, edges=edges))
    first, *_, last = written.sections[0].steps
    assert [rule.case for rule in first.rules] == ["If you see fit", "If you see fit", "If the call fails"]
    assert "No way on" in last.then and len(written.judgement) == 1


@pytest.mark.parametrize(
    ("when", "words"),
    [
        ("1 < n <= 5", "1 is under n and n is at most 5"),
        ("a and (b == null or c >= -2)", "a is true and (b is null or c is at least -2)"),
        ("not (a > 1 and y != 'z')", 'a is at most 1 or y is "z"'),
        ("'vip' not in tags.lower()", 'tags does not contain "vip" (in any letter case)'),
        ("s not in [1, 2, 3]", "s is neither 1, 2 nor 3"),
        ("not len(rows) > 0 or len(cells) != 0", "rows is empty or cells is not empty"),
        ("a - (b - c) * 2 > most_owed", "(a minus ((b minus c) times 2)) is over most owed (5)"),
        ("not is_busy", "it is not busy"),
        ("find('a', task) == 'a'", ""),
    ],
)
def test_conditions_in_words(when, words):
    assert Phrases(RENEWALS).condition(expression(when)) == words


@given(texts)
def test_text_stays_text_in_markdown(text):
    tokens = MarkdownIt("commonmark").enable("strikethrough").parse(escaped(text))
    assert [token.tag for token in tokens] in ([], ["p", "", "p"])
    assert [(child.type, child.content) for token in tokens for child in token.children or ()] in (
        [("text", one_line(text))] * bool(one_line(text)),
    )


@pytest.mark.parametrize("name", ["p.md", "p.sop.md"])
def test_awkward_text_adds_no_markup_to_a_document(name):
    graph = chain(AWKWARD)
    rules = [Precondition(tool=text, when=f"{text!r} in {AWKWARD!r}", reason=text) for text in AWKWARD]
    html = MarkdownIt().render(exported(graph.replace(preconditions=rules), name))
    assert set(re.findall(r"<(\w+)", html)) <= {"h1", "h2", "h3", "p", "ol", "ul", "li", "strong", "em", "code"}
    assert html.count("<h1>") == 1


@settings(max_examples=20)
@given(graphs())
def test_every_skill_is_valid(graph):
    export(graph, "my-skill", "skill")
    assert validate(Path("my-skill")) == []


@pytest.mark.slow
@pytest.mark.parametrize("graph", [DESK, PARCEL, RESEARCH, Graph.smallest(), chain(AWKWARD), chain(["-" * 200])])
def test_the_real_validator_passes(graph):
    export(graph.replace(description=graph.description * 9), "123", "skill")
    command = [Path(sys.executable).with_name("agentskills"), "validate", "123"]
    assert "Valid skill" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_long_skill_is_short_and_carries_its_reference_and_its_graph():
    graph = chain([f"s{n}" for n in range(120)])
    skill, reference, carried = export(graph, "long", "skill").files
    assert skill.read_text().count("\n") < 80 and "references/procedure.md" in skill.read_text()
    assert "pgraph run assets/graph.yaml" in skill.read_text()
    assert reference.read_text() == procedure_text(graph) and load_graph(carried).digest == graph.digest
    assert validate(Path("long")) == []


def test_a_strands_sop_has_the_required_sections_and_a_reason_for_each_prohibition():
    text = exported(PARCEL, "p.sop.md")
    assert re.findall("^## (.*)", text, re.MULTILINE)[:3] == ["Overview", "Parameters", "Steps"]
    assert "- **parcel_id** (required)" in text
    assert "**Constraints for parameter acquisition:**" in text
    assert text.count("**Constraints:**") == len(re.findall(r"^### \d\. ", text, re.MULTILINE)) > 1
    assert text.count("MUST NOT") == len(re.findall("MUST NOT .* because", text)) > 0
