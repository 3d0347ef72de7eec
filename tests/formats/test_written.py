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
from pgraph.formats.written.markup import escaped, one_line
from pgraph.formats.written.plain_words import plain_words
from pgraph.formats.written.procedure import procedure_text
from pgraph.graph.schema import Edge, Graph, Node, Precondition
from tests.formats.samples import AWKWARD, DESK, END, LIBRARY, PARCEL, RESEARCH, START, chain, exported, graphs, texts


def test_a_mined_graph_reads_as_ordered_steps_with_its_score():
    text = procedure_text(DESK)
    steps = re.findall(r"^\d\. \*\*(.*?)\.\*\*", text, re.MULTILINE)
    assert steps == ["Look up order", "Escalate", "Check customer", "Refund", "Send coupon", "Reship"]
    assert "- If `total` is over 200, go to step 2 (Escalate)." in text
    assert "Call `refund`. Then finish." in text
    assert "No branch needs a model's judgement" in text
    assert "got 0.75 when pgraph ran this graph, and 0.25 without it: clear gain (+0.50," in text


def test_a_loop_in_prose_keeps_its_pitfalls_and_says_where_judgement_is_needed():
    text = procedure_text(RESEARCH)
    assert (
        "1. **Search.** Call `search`.\n"
        "   - How, coming from the start: Search for the first entity in the question.\n"
        "   - Pitfall, coming from step 2: Do not repeat a query.\n"
        "   - Then go to step 2 (Weigh).\n"
    ) in text
    assert "- Both facts are known: finish.\n     - How: Answer in a few words." in text
    assert "- Step 2: a condition is in words" in text
    assert "No test score is recorded" in text


def test_a_graph_that_computes_reads_in_the_order_of_the_work():
    text = procedure_text(LIBRARY)
    assert (
        "2. **Read.** Call `get_loan(loan=loans[0])` automatically.\n"
        "   - How, coming from step 1: Begin with the oldest.\n"
        "   - Pitfall: Read none twice.\n"
        "   - Set `overdue` to `overdue + [loans[0]] if days_late > 0 else overdue`.\n"
        "   - Set `loans` to `loans[1:]`.\n"
        "   - If the length of `loans` is over 0, go back to step 2 (Read).\n"
        "   - If the rule below holds, go to step 3 (Tell).\n"
        "     ```python\n"
        '     (len(overdue) > 0 and reader.kind == "kind 0")\n'
        '     or (len(overdue) > 1 and reader.kind == "kind 1")\n'
    ) in text
    assert "- If `any(call.failed for call in calls)` is true, go to step 3" in text
    assert "- How, coming from branch 3 of step 2: Apologise." in text
    assert "     {\n         'book 0': 'shelf, `0`',\n         'book 1':" in text
    assert "- Call `renew` only if `arguments.loan` is not in `overdue`. An overdue loan cannot be renewed." in text
    assert "`task` is the text of the request." in text
    assert "`find_all(pattern, text)` is" in text
    assert "`days_between" not in text


def test_a_graph_that_was_scored_alone_claims_no_gain():
    alone = {"n": 9, "graph": 1, "graph_interval": [0.7, 1], "react": None, "diff": None, "verdict": None}
    text = procedure_text(DESK.replace(origin=DESK.origin | {"model": "none", "test": alone}))
    assert "with no solver" in text
    assert "this graph got 1.00 alone, with no model (95% interval 0.70 to 1.00). It was compared with nothing." in text


def test_a_file_called_skill_md_is_a_skill():
    assert export(LIBRARY, "skills/loans/SKILL.md").files == [Path("skills/loans/SKILL.md")]
    assert validate(Path("skills/loans")) == []
    assert exported(LIBRARY, "skills/loans/SKILL.md", "markdown").startswith("# Library")


def test_fallbacks_failures_and_open_choices():
    assert "- Otherwise, go to step 4 (End)." in procedure_text(PARCEL)
    edges = [("Start", "End", False), ("Start", "a", False), ("a", "End", True), ("a", "b", False), ("a", "c", False)]
    edges = [Edge(source=source, target=target, on_error=failed) for source, target, failed in edges]
    nodes = (START, END, Node(id="a"), Node(id="b", terminal=True), Node(id="c"))
    text = procedure_text(Graph(nodes=nodes, edges=edges))
    assert "You may go to step 2 (B).\n   - You may go to step 3 (C).\n   - If the call fails, finish." in text
    assert "- Step 1: the procedure does not say which way to go on." in text
    assert "No way on is laid down" in text


@pytest.mark.parametrize(
    ("when", "words"),
    [
        ("1 < n <= 5", "1 is under `n` and `n` is at most 5"),
        ("a and (b == null or c >= -2)", "`a` is true and (`b` is null or `c` is at least -2)"),
        ("not (a.b in ['x'] and y != 'z')", 'it is not so that (`a.b` is "x" and `y` is not "z")'),
        ("'vip' not in tags", '"vip" is not in `tags`'),
        ("s not in [1, 2, 3]", "`s` is neither 1, 2 nor 3"),
    ],
)
def test_plain_words(when, words):
    assert plain_words(when) == words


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
    assert set(re.findall(r"<(\w+)", html)) <= {"h1", "h2", "h3", "p", "ol", "ul", "li", "strong", "code", "pre"}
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


def test_a_long_skill_moves_its_steps_to_a_reference():
    skill, steps = export(chain([f"s{n}" for n in range(120)]), "long", "skill").files
    assert skill.read_text().count("\n") < 500
    assert "references/steps.md" in skill.read_text()
    assert "121. **S119.**" in steps.read_text()
    assert validate(Path("long")) == []


def test_a_strands_sop_has_the_required_sections_and_a_reason_for_each_prohibition():
    text = exported(PARCEL, "p.sop.md")
    assert re.findall("^## (.*)", text, re.MULTILINE)[:3] == ["Overview", "Parameters", "Steps"]
    assert "- **parcel_id** (required)" in text
    assert "**Constraints for parameter acquisition:**" in text
    assert text.count("**Constraints:**") == len(re.findall(r"^### \d\. ", text, re.MULTILINE)) == 4
    assert text.count("MUST NOT") == len(re.findall("MUST NOT .* because", text)) > 0
