"""Diagrams and SOPs that other people wrote."""

import json
import re

import pytest

from pgraph.api.imports import import_graph
from pgraph.errors import InputError
from pgraph.graph.files import load_graph
from tests.formats.samples import DOT, MERMAID, SOP, arrows, imported


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "labelled"),
    [("tech_support_path1_no_service.dot", 33, 42, 22), ("tech_support_path2_mobile_data.dot", 60, 84, 47)],
)
def test_real_procedures_keep_every_node_and_labelled_edge(real_data, name, nodes, edges, labelled):
    path = real_data / "tau2-bench" / name
    text = path.read_text(encoding="utf-8").replace("\\n", " ")
    graph = import_graph(path).graph
    assert {node.id: node.description for node in graph.nodes} == dict(re.findall(r'\n +(\w+) \[label="(.*?)"', text))
    assert arrows(graph) == re.findall(r'(\w+) -> (\w+)(?:.*label="(.*?)")?', text)
    assert (len(graph.nodes), len(graph.edges), sum(bool(e.condition) for e in graph.edges)) == (nodes, edges, labelled)
    assert graph.start == "Start"
    assert {"End_Resolve", "End_Escalate_Tech"} <= graph.ends


def test_dot():
    graph = imported("g.gv", DOT).graph
    assert arrows(graph) == [
        ("node1", "is ok", ""),
        ("is ok", "a", "n > 1"),
        ("is ok", "b", "n > 1"),
        ("a", "-1.5", 'say "hi" & go'),
        ("b", "-1.5", 'say "hi" & go'),
    ]
    assert [(node.type, node.description) for node in graph.nodes][:2] == [("STATE", "A & B"), ("REASONING", "All ok?")]
    assert (graph.name, graph.start, graph.ends) == ("My flow", "node1", {"-1.5"})


def test_dot_edges_that_are_reversed_merged_or_only_for_layout():
    text = "strict digraph { b -> a [dir=back]; b -> c; b -> c [xlabel=x]; a -> c [style=invis] }"
    assert arrows(imported("g.dot", text).graph) == [("a", "b", ""), ("b", "c", "x")]


def test_mermaid():
    graph = imported("g.mmd", MERMAID).graph
    assert arrows(graph) == [
        ("A", "B", ""),
        ("B", "C", "n > 1"),
        ("B", "step-2", "No, not yet"),
        ("C", "E", "a|b; c"),
        ("step-2", "E", "a|b; c"),
        ("E", "B", "retry"),
        ("E", "F", "done"),
        ("F", "G", ""),
    ]
    described = {node.id: node.description for node in graph.nodes}
    assert described == {
        "A": "Begin",
        "B": "All ok?",
        "C": 'Say "hi" (twice)',
        "step-2": "Log",
        "E": "",
        "F": "Pack",
        "G": "Bye",
    }
    assert (graph.name, graph.start, graph.ends) == ("My flow", "A", {"G"})


@pytest.mark.parametrize(
    ("name", "text"), [("g.dot", 'digraph { a -> b [label="n > 1"] }'), ("g.mmd", "graph LR; a -->|n > 1| b")]
)
def test_a_label_is_an_expression_only_where_the_user_says_so(name, text):
    def edge(text, **options):
        return imported(name, text, **options).graph.edges[0].model_dump(include={"when", "condition"})

    assert edge(text) == {"when": "", "condition": "n > 1"}
    assert edge(text, labels="expressions") == {"when": "n > 1", "condition": ""}
    assert edge(text.replace("n > 1", "when `n > 1`")) == {"when": "n > 1", "condition": ""}


def test_a_step_calls_a_tool_only_where_the_user_says_so():
    def pay() -> None: ...

    assert [node.tool for node in imported("g.dot", "digraph { pay -> b }").graph.nodes] == [None, None]
    assert [node.tool for node in imported("g.dot", "digraph { pay -> b }", tools=[pay]).graph.nodes] == ["pay", None]
    with pytest.raises(InputError, match=r"g.dot:1: .* Did you mean 'pay'"):
        imported("g.dot", 'digraph { a [label="call `pai`"] }', tools=[pay])


def test_a_mermaid_block_in_markdown_keeps_its_lines():
    assert arrows(imported("README.md", "# Hi\n\n```mermaid\ngraph TD\na-->b\n```\n").graph) == [("a", "b", "")]
    with pytest.raises(InputError, match=r"README.md:5: "):
        imported("README.md", "# Hi\n\n```mermaid\ngraph TD\na->b\n```\n")


@pytest.mark.parametrize("fence", ["```dot", "```graphviz", "````DOT title=x", "```{dot}"])
def test_dot_in_markdown(fence):
    page = f"# Hi\n\n{fence}\ndigraph {{ a -> b }}\n````\nMore text.\n"
    graph, warnings, _ = imported("README.md", page)
    assert (arrows(graph), warnings[0][:30]) == ([("a", "b", "")], "README.md:3: Only this diagram")
    with pytest.raises(InputError, match=r"README.md:4: not valid DOT"):
        imported("README.md", page.replace("->", ">"))


@pytest.mark.parametrize("apart", ["", "End", "legend"])
def test_a_diagram_with_no_end_gets_one_and_a_warning(apart):
    _, warnings, _ = imported("g.dot", f"digraph {{ plan -> act -> review -> plan; {apart} }}", out="g.yaml")
    assert arrows(load_graph("g.yaml"))[-1] == ("review", "End", "The task is done")
    assert "the edge review -> End was added" in warnings[0]


def test_escaped_ids_with_no_label_to_explain_them():
    graph = imported("g.mmd", r"graph TD; __start__ --> Sort\20all --> desk\3abox --> caf\e9 --> \4e2d\6587").graph
    assert list(graph.by_id) == ["__start__", "Sort all", "desk:box", "café", "中文"]


@pytest.mark.slow
def test_what_langgraph_draws():
    langgraph = pytest.importorskip("langgraph.graph")
    names, inner, outer = ["Sort all", "字 éλ"], *(langgraph.StateGraph(dict) for _ in "ab")
    inner.add_sequence([(name, lambda state: state) for name in ("add up", "reply")]).set_entry_point("add up")
    outer.add_sequence([(name, lambda state: state) for name in names]).set_entry_point(names[0]).add_node(
        "desk", inner.compile()
    )
    outer.add_conditional_edges(names[1], lambda state: "done", {"more to do": "desk", "done": langgraph.END})
    drawn = outer.compile().get_graph(xray=True)
    graph = imported("g.mmd", drawn.draw_mermaid()).graph
    assert sorted(arrows(graph)) == sorted((edge.source, edge.target, edge.data or "") for edge in drawn.edges)
    assert (graph.start, graph.ends) == ("__start__", {"__end__"})


def test_a_mermaid_link_may_share_its_id_with_a_node():
    assert arrows(imported("g.mmd", "graph TD\na a@--> b").graph) == [("a", "b", "")]


@pytest.mark.slow
def test_openings_that_never_close_are_read_in_one_pass():
    assert imported("g.mmd", "graph TD\n" + "%%{\n" * 200_000 + "a").graph.start == "a"
    sop = "## Steps\n### 1. A\n- If " + "(in code: `x " * 50_000 + ", you MUST finish"
    assert not imported("g.sop.md", sop).graph.edges[1].when


def test_json_as_the_papers_code_saves_and_reads_it():
    nodes = [{"id": name, "type": "STATE", "description": "", "metadata": {"n": 1}} for name in ("Start", "End")]
    edge = {"source": "Start", "target": "End", "guidance": None, "purpose": "Answer.", "metadata": {}}
    graph = imported("g.json", json.dumps({"nodes": nodes, "edges": [edge]})).graph
    assert arrows(graph, "guidance") == [("Start", "End", "Answer.")]


def test_a_strands_sop():
    graph, warnings, _ = imported("claims.sop.md", SOP)
    assert arrows(graph) == [
        ("Start", "read_the_claim", ""),
        ("read_the_claim", "pay_3", "amount > 50"),
        ("read_the_claim", "pay", "Otherwise"),
        ("pay", "pay_3", ""),
        ("pay_3", "End", ""),
    ]
    assert not any(edge.when for edge in graph.edges)
    assert (graph.nodes[1].action, graph.nodes[1].description) == ("get_claim(claim_id)", "Open it and read it.")
    assert graph.edges[0].pitfalls == "You MUST NOT edit the claim because it is a record"
    assert "### 9. Not a step" in graph.edges[2].guidance
    assert "claim_id" in graph.description
    assert [warning.split(": ")[0] for warning in warnings] == ["claims.sop.md:25", "claims.sop.md:29"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.dot", "digraph {\na -> b\nb -> [\n}", "g.dot:3: not valid DOT: unexpected '\\['"),
        ("g.dot", "digraph {\na -> b", "g.dot:2: not valid DOT: it ends early"),
        ("g.dot", "graph { a -- b }", "an undirected graph"),
        ("g.dot", "digraph {}", "no nodes"),
        ("g.dot", 'digraph {\na [pgraph_set="{"] }', "g.dot:2: "),
        ("g.dot", 'digraph { pgraph_preconditions="7"; a }', "g.dot:1: preconditions"),
        ("g.sop.md", "## Steps\n### 1. A\n- How, coming from step 4: so", "g.sop.md:3: step 4 does not lead to"),
        ("g.dot", 'digraph {\na -> b [label="when `f()`"] }', "g.dot:2: .*there is no function f"),
        ("g.dot", "digraph {\na -> b [pgraph_guidence=x] }", "g.dot:2: .*Did you mean 'guidance'"),
        pytest.param("g.dot", "digraph" + "{" * 900 + "}" * 900, "nested more than 100 levels", id="deep"),
        pytest.param(
            "g.dot", "digraph { N -> N }".replace("N", ",".join(map(str, range(300)))), "more than", id="wide"
        ),
        pytest.param("g.dot", " " * 20_000_001, "larger than the limit", id="large"),
        ("g.mmd", "sequenceDiagram\nA->>B: hi", "g.mmd:1: .*Other kinds of diagram"),
        ("g.mmd", "graph TD\na --> b[x (y)]", "g.mmd:2: .*Put quotes around"),
        ("g.mmd", "graph TD\nsubgraph s\na\nend\ns --> b", "g.mmd:5: 's' is a subgraph"),
        ("g.mmd", "graph TD\n%% pgraph node [1]\na", "g.mmd:2: a pgraph comment"),
        ("g.mmd", " \n", "the file is empty"),
        ("g.sop.md", "# Title\n1. Do it", "no steps"),
        ("g.sop.md", "## Steps\n### 1. A\n- You MUST go to step 7", "g.sop.md:3: there is no step 7"),
        ("g.sop.md", "## Steps\n### 1. A\n### 1. B", "g.sop.md:3: there are two steps numbered 1"),
        ("g.txt", "First do this.", "needs a model: give --model"),
    ],
)
def test_bad_input_names_the_place_and_the_cause(name, text, message):
    with pytest.raises(InputError, match=message):
        imported(name, text)
