"""Every reader, on files as editors, spreadsheets and other programs save them."""

import gzip
import json
import unicodedata
from pathlib import Path

import pytest

import pgraph
from pgraph.commands.test.suite import read_suite
from pgraph.documents.parser import read_json_lines
from pgraph.envs.task_files import read_tasks
from pgraph.errors import InputError
from pgraph.training.prepare import prepare
from tests.formats.samples import DOT, MERMAID, SOP, imported
from tests.support.chats import openai

RUN = json.dumps({"id": "007", "score": 1, "messages": openai([("pay", 1)], "Café")}, ensure_ascii=False)
TASK = '{"id": "007", "input": "Café?", "answer": 1.5}'


def graph(path):
    return pgraph.import_graph(path).graph.digest


def tasks(path):
    return [each.task for each in read_tasks(path)]


def experiment(path):
    return prepare(path, {"out": "out"}).settings


FILES = {
    "g.yaml": (graph, "nodes:\n  - id: Start\n  - id: café\nedges:\n  - {source: Start, target: café}\n"),
    "sop.yaml": (graph, "root: café\nnodes:\n  café:\n    action: pay\n"),
    "g.json": (graph, '{"start": "café",\n"nodes": [{"id": "café"}]}\n'),
    "g.dot": (graph, DOT),
    "g.mmd": (graph, MERMAID),
    "g.sop.md": (graph, SOP),
    "t.csv": (tasks, 'id,input,answer\n007,"Café?\nYes?",1.5\n'),
    "t.json": (tasks, f"[\n{TASK}\n]\n"),
    "t.jsonl": (tasks, f"{TASK}\n{TASK}\n"),
    "c.yaml": (read_suite, "cases:\n  - id: café\n    status: failed\n"),
    "c.ndjson": (read_suite, '{"id": "café"}\n{"id": "007"}\n'),
    "e.yaml": (experiment, "env: order-desk\nsplit: [2, 2, 2]\n"),
    "l.json": (pgraph.learn, f"[\n{RUN}\n]\n"),
    "l.jsonl": (pgraph.learn, f"{RUN}\n{RUN}\n"),
}


def read(name, raw, reader):
    Path(name).write_bytes(raw if isinstance(raw, bytes) else raw.encode())
    return reader(Path(name))


@pytest.mark.parametrize("name", FILES)
def test_the_way_of_saving_does_not_matter(name):
    reader, text = FILES[name]
    clean = read(name, text, reader)
    for other in ("\ufeff" + text, text.replace("\n", "\r\n"), text.replace("\n", "\r"), f"\n{text}\n \n"):
        assert read(name, other, reader) == clean, other
    assert read(name.upper(), text, reader) == clean
    assert reader is experiment or read(f"{name}.gz", gzip.compress(text.encode()), reader) == clean


@pytest.mark.parametrize("name", FILES)
def test_another_encoding_is_named(name):
    reader, text = FILES[name]
    with pytest.raises(InputError, match=rf"^{name}:\d+: .*Save the file as UTF-8"):
        read(name, f"{text}é x".encode("cp1252"), reader)


@pytest.mark.parametrize("name", [name for name in FILES if name.endswith(("json", "jsonl", "yaml"))])
@pytest.mark.parametrize("depth", [101, 100_000])
def test_deep_nesting_is_refused(name, depth):
    with pytest.raises(InputError, match="nested more than 100 levels"):
        read(name, '{"a":' * depth + "1" + "}" * depth, FILES[name][0])


def test_nesting_by_aliases_is_refused():
    with pytest.raises(InputError, match="nested more than 100 levels"):
        read("g.yaml", f"a: &a {'[' * 60}{']' * 60}\nb: {'[' * 60}*a{']' * 60}", graph)


def test_a_packed_file_past_the_limit_is_refused_before_its_first_line():
    with pytest.raises(InputError, match="larger than the limit of 1 MB"):
        read("l.jsonl.gz", gzip.compress(b"{}\n" * 400_000), lambda path: next(read_json_lines(path, 1_000_000)))


def test_choices_may_be_in_any_letter_case():
    assert read("c.yaml", "- {Status: ' Step limit'}", read_suite).cases[0].status == "step_limit"
    assert read("e.yaml", "env: order-desk\nrefiner: Mine", experiment).refiner == "mine"


def test_an_accent_saved_after_its_letter_names_the_same_node():
    text = FILES["g.yaml"][1]
    mixed = text.replace("café", unicodedata.normalize("NFD", "café"), 1)
    assert read("g.yaml", mixed, graph) == read("g.yaml", text, graph)
    assert "café" in imported("g.sop.md", unicodedata.normalize("NFD", "## Steps\n### 1. Café")).graph.by_id


def test_no_break_spaces_and_bold_keywords_hide_no_call_or_branch():
    clean = read("g.sop.md", SOP, graph)
    assert read("g.sop.md", SOP.replace(" MUST ", "\xa0MUST\xa0"), graph) == clean
    assert read("g.sop.md", SOP.replace("MUST call", "**MUST** call").replace("MUST go", "*MUST* go"), graph) == clean
    assert list(imported("g.dot", "digraph {\n\xa0\xa0a\xa0->\xa0b\n}").graph.by_id) == ["a", "b"]


def test_a_call_that_is_kept_as_text_is_warned_of():
    assert "kept as text" in imported("g.sop.md", "## Steps\n### 1. A\n- You MUST call pay").warnings[0]


@pytest.mark.parametrize("text", ["- facts: {id:\xa0P1}", "cases:\n\xa0\xa0id: a", "cases:\xa0[]\ninvariants: []"])
def test_a_no_break_space_in_yaml_is_named(text):
    with pytest.raises(InputError, match="no-break space"):
        read("c.yaml", text, read_suite)


def test_what_pandas_writes():
    assert read("t.jsonl", '{"id": NaN, "input": "A", "answer": NaN}', tasks) == [pgraph.Task(id="task-1", input="A")]
    with pytest.raises(InputError, match="lacks the task's text"):
        read("t.jsonl", '{"input": NaN}', tasks)
    assert read("l.jsonl", "\n".join(RUN.replace('"007"', n) for n in ("7", "7.0")), pgraph.learn).tasks == 1


def test_spaces_between_thousands():
    assert read("t.csv", "input;answer\nA;1\xa0234,5", tasks)[0].answer == "1234.5"


def test_a_list_in_a_jsonl_file_is_named():
    with pytest.raises(InputError, match=r"belongs in a \.json file"):
        read("t.jsonl", FILES["t.json"][1], tasks)


def test_an_experiment_file_may_be_gzipped():
    Path("study.yaml.gz").write_bytes(gzip.compress(b"env: order-desk\nmode: strict\nrounds: 0\ntest: false"))
    assert pgraph.evolve("study.yaml.gz", progress=False).env == "order-desk"
