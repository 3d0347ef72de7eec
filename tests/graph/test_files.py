import gzip
import json
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import pgraph
from pgraph import Edge, Graph, InputError, Node
from pgraph.documents.files import read_bytes
from pgraph.documents.parser import parse_yaml
from pgraph.documents.safe_yaml import to_yaml
from tests.conftest import ROOT

PARCEL = (ROOT / "tests/support/format_1/parcel.yaml").read_text()


def load(content, name="g.yaml"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return pgraph.load_graph(name)


def test_sop_yaml():
    graph = load(PARCEL)
    assert (graph.name, graph.start, graph.ends) == ("parcel_flow", "look_up", {"end"})
    assert [node.action for node in graph.nodes] == [
        *("track_parcel(parcel_id)", "resend_parcel(parcel_id)", "open_case(parcel_id=parcel_id)", "")
    ]
    assert [(edge.when, edge.condition, edge.target) for edge in graph.edges_from("look_up")] == [
        ('state == "lost" and value > 100', "", "escalate"),
        ('state in ["lost", "damaged"]', "", "resend"),
        ("ALWAYS", "", "end"),
    ]


def test_the_papers_json_has_prose_conditions_and_null_texts():
    nodes = [{"id": name, "type": "ACTION", "description": None} for name in ("Start", "search", "End")]
    edges = [
        {"source": "Start", "target": "search", "relation": "TRIGGERS", "condition": "x > 1", "pitfalls": None},
        {"source": "search", "target": "End", "relation": "leads to", "condition": None, "guidance": None},
    ]
    graph = load(json.dumps({"nodes": nodes, "edges": edges}), "g.json")
    assert [node.tool for node in graph.nodes] == [None, "search", None]
    assert (graph.edges[0].condition, graph.edges[0].when) == ("x > 1", "")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (PARCEL.encode("utf-8-sig"), "g.yaml"),
        (PARCEL.encode("utf-16"), "g.YML"),
        (PARCEL.replace("\n", "\r\n"), "g.yaml"),
        (PARCEL.replace("edges", "Edges").replace("root", "ROOT").replace("ALWAYS", "always"), "g.yaml"),
        (gzip.compress(PARCEL.encode()), "g.yaml.gz"),
        (gzip.compress(json.dumps(parse_yaml(PARCEL.encode(), ""), indent="\t").encode("utf-8-sig")), "g.JSON.GZ"),
    ],
    ids=["byte-order mark", "UTF-16", "CRLF", "letter case", "gzip", "gzip of JSON"],
)
def test_files_as_people_save_them(content, name):
    assert load(content, name) == load(PARCEL)


def test_names_that_yaml_would_take_for_something_else_stay_as_typed():
    names = ["1.1", "1.10", "on", "no", "007", "1:30", "2024-13-45", "7"]
    steps = "".join(f"  {a}:\n    edges:\n    - to: {b}\n" for a, b in zip(names, [*names[1:], "end"], strict=True))
    graph = load(f"root: 1.1\nnodes:\n{steps}  end: {{terminal: true}}")
    assert [edge.source for edge in graph.edges] == names
    assert [edge.target for edge in graph.edges][:-1] == names[1:]


def test_decimals_stay_numbers():
    data = parse_yaml(b"top_p: 0.90", "")
    assert (json.dumps(data), to_yaml(data)) == ('{"top_p": 0.9}', "top_p: 0.9\n")


def test_merged_keys_may_be_overridden():
    data = parse_yaml(b"a: [[&a {x: 1, y: 1}, &b {<<: *a, x: 2}]]\nc: {<<: *b, y: 3}", "")
    assert data == {"a": [[{"x": 1, "y": 1}, {"x": 2, "y": 1}]], "c": {"x": 2, "y": 3}}


AWKWARD = ["<script>", ": ", "'", '"', "{{x}}", "=SUM(1)", "#", "\n", "\r", "\t", " ", "\x85", "\u2028", "\ufeff", "\0"]
AWKWARD += ["---", "- ", "null", "no", "1.10", "1e3", "<<", "*a", "!t", "\\", "é", "😀", "~", "word " * 30]
TEXT = st.lists(st.sampled_from(AWKWARD), max_size=5).map("".join) | st.text(max_size=8)


@pytest.mark.parametrize("name", ["g.yaml", "g.json.gz"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(TEXT, TEXT.filter(lambda text: any(letter.isalnum() for letter in text) and len(text) < 200), st.floats(0, 1))
def test_round_trips(name, text, node, score):
    graph = Graph(
        name=text,
        origin={text: [text, score, None, {"n": 3}]},
        start=node,
        nodes=[Node(id=node, description=text, action=f"f({text!r})"), Node(id="the end", terminal=True)],
        edges=[Edge(source=node, target="the end", when=f"a == {text!r}", condition=text, on_error=True)],
    )
    pgraph.save_graph(graph, name)
    assert pgraph.load_graph(name) == graph


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))
BROKEN = [
    (PARCEL + "  resend: {}\n", "g.yaml", "g.yaml:19: not valid YAML: duplicate key 'resend'"),
    ('{"nodes": [],\n"edges": [],\n"nodes": []}', "g.json", "g.json:3: not valid JSON: duplicate key 'nodes'"),
    ("nodes:\nNodes: []", "g.yaml", "g.yaml:2: Nodes: this key is given twice"),
    (
        PARCEL.replace("to: resend", "to: resned"),
        "g.yaml",
        "g.yaml:8: The edge look_up -> resned names 'resned', which",
    ),
    (PARCEL.replace("root: look_up", "root: lookup"), "g.yaml", "g.yaml:2: The graph's `start` is 'lookup'"),
    (
        PARCEL.replace("terminal", "termnial"),
        "g.yaml",
        "g.yaml:18: nodes.end.termnial: unknown key. Did you mean 'termi",
    ),
    (
        PARCEL.replace("value > 100", "big(value)"),
        "g.yaml",
        "g.yaml:7: 'state == \"lost\" and big(value)' is not a valid",
    ),
    (PARCEL.replace("{parcel_id:", "{'a=1, b':"), "g.yaml", "g.yaml:13: nodes.escalate: 'a=1, b' in `args` cannot"),
    (PARCEL.replace("  resend:", "\tresend:"), "g.yaml", "Indent with spaces"),
    (PARCEL + "---\na: 1", "g.yaml", "g.yaml:19: not valid YAML: expected a single document"),
    (PARCEL.replace("id: ", "id:\xa0", 1).replace("root: ", "root:\xa0"), "g.yaml", "g.yaml:3: not valid YAML"),
    ("```yaml\n" + PARCEL, "g.yaml", "Near: '```yaml'"),
    ('{"nodes": [1,\n2,]}', "g.json", "g.json:2: not valid JSON"),
    (BOMB, "g.yaml", "aliases expand to more than 1,000,000"),
    ("a: &a [*a]", "g.yaml", "names no finished anchor"),
    ("[" * 101 + "]" * 101, "g.yaml", "nested more than 100 levels"),
    ("[" * 100_000, "g.yaml", "nest"),
    ("[" * 100_000, "g.json", "nested more than 100 levels"),
    ("a: !!python/object/apply:os.getcwd []", "g.yaml", "is not allowed"),
    ("a: !!timestamp soon", "g.yaml", "the tag !!timestamp is not allowed"),
    ("a: {{ name }}", "g.yaml", "Put quotes around text that begins with a bracket"),
    (b"a: 1\nname: caf\xe9 x", "g.yaml", "g.yaml:2: "),
    (b'{\n"name": "caf\xe9"}', "g.json", "g.json:2: not valid JSON: the text is not UTF-8"),
    ("", "g.yaml", "a graph is a mapping"),
    ("format: 3\nnodes: []", "g.yaml", "Upgrade pgraph"),
    (PARCEL, "g.yaml.gz", "not a whole gzip file"),
    (gzip.compress(PARCEL.encode())[:-20], "g.yaml.gz", "not a whole gzip file"),
]


@pytest.mark.parametrize(("content", "name", "message"), BROKEN, ids=[case[2] for case in BROKEN])
def test_a_broken_file_gets_its_line_and_cause(content, name, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(content, name)


@pytest.mark.parametrize(("name", "pack"), [("big", bytes), ("big.gz", gzip.compress)])
def test_the_size_limit_holds_for_what_is_unpacked(name, pack):
    Path(name).write_bytes(pack(b" " * 1_000_001))
    assert len(read_bytes(Path(name))) == 1_000_001
    with pytest.raises(InputError, match="larger than the limit of 1 MB"):
        read_bytes(Path(name), 1_000_000)


def test_a_failed_save_leaves_nothing_behind():
    Path("taken").mkdir()
    with pytest.raises(InputError, match="cannot be written"):
        pgraph.save_graph(Graph.smallest(), "taken")
    assert [path.name for path in Path().iterdir()] == ["taken"]
