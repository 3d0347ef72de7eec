"""Parameters, terms, procedures and handlers: how they load, save, run and advise."""

import json
from pathlib import Path

import pytest
import yaml

import pgraph
from pgraph.agents.strict import StrictPolicy, trace
from pgraph.core.loops import run_blocking
from pgraph.core.tools.tool import toolbox
from pgraph.runtime.bare_episode import walk
from tests.graph.test_walker import chat

LIBRARY = """\
parameters:
  fines: {value: {1: 0.25, 2: 1}, means: the daily fine for each class of loan}
  most_owed: {value: 5, means: the most that a reader may owe}
terms:
  fine: {of: [days], means: the fine for these days, is: "days * fines[class_]"}
  is_busy: {means: the catalogue is busy, is: '"busy" in result'}
handlers:
  - {when: is_busy, run: wait_a_while()}
procedures:
  check_loan:
    description: Look one loan up.
    inputs: [loan]
    outputs: [due]
    nodes:
      - {id: Start, type: STATE, set: {owed: -1}}
      - {id: read, action: get_loan(loan=loan), set: {due: fine(days_late)}}
      - {id: End, type: STATE}
    edges: [{source: Start, target: read}, {source: read, target: End}]
  wait_a_while:
    description: Wait until the catalogue answers.
    nodes: [{id: Start, type: STATE}, {id: wait}, {id: End, type: STATE}]
    edges: [{source: Start, target: wait}, {source: wait, target: End}]
nodes:
  - {id: Start, type: STATE, set: {loans: 'find_all("L[0-9]+", task)', owed: 0}}
  - {id: check, run: "check_loan(loan=loans[0])", set: {owed: owed + due, loans: "loans[1:]"}}
  - {id: refuse, action: refuse(owed)}
  - {id: renew}
  - {id: End, type: STATE}
edges:
  - {source: Start, target: check}
  - {source: check, target: check, when: len(loans) > 0}
  - {source: check, target: refuse, when: owed > most_owed, guidance: "The limit is {most_owed}, not {{most_owed}}."}
  - {source: check, target: renew, when: ALWAYS}
  - {source: refuse, target: End}
  - {source: renew, target: End}
"""
FAILED_CHECK = ("  - {source: renew,", "  - {source: check, target: refuse, on_error: true}\n  - {source: renew,")


def get_loan(loan: str):
    if loan == "L404":
        raise pgraph.ToolError("no such loan")
    return "busy" if loan == "L0" else {"days_late": int(loan[1:]), "class_": 1, "most_owed": 999}


def wait():
    return {"days_late": 6, "class_": 2, "note": "still busy"}


def refuse(owed: float): ...
def renew(): ...


def library(*changes):
    text = LIBRARY
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    Path("library.yaml").write_text(text)
    return pgraph.load_graph("library.yaml")


def play(graph, request):
    return run_blocking(walk(StrictPolicy(graph), toolbox([get_loan, wait, refuse, renew]), {}, request))


def test_a_procedure_keeps_its_facts_to_itself_and_no_fact_hides_a_parameter():
    episode = play(graph := library(), "L4 L20")
    assert (episode.status, episode.steps[2].call) == ("done", "refuse(owed=6.0)")
    assert trace(graph, episode).path[:4] == ["Start", "check", "check_loan/read", "check_loan/End"]
    assert "no fact 'days_late'" in play(library(("owed + due", "days_late")), "L4").cause
    assert "no fact 'loans'" in play(library(("fine(days_late)", "len(loans)")), "L4").cause


def test_a_handler_runs_once_and_its_result_stands_for_the_call():
    assert [step.call for step in play(library(), "L0").actions] == ['get_loan(loan="L0")', "wait()", "refuse(owed=6)"]


def test_a_failure_inside_is_one_of_the_node_that_ran_the_procedure():
    assert play(library(), "L404").status == "escalated"
    assert play(library(FAILED_CHECK), "L4 L404").actions[-1].call == "refuse(owed=1.0)"


def test_an_error_edge_comes_before_a_handler():
    handled = ("{when: is_busy,", "{on_error: true,")
    assert play(library(handled), "L404").tools == ["wait", "refuse"]
    assert play(library(handled, FAILED_CHECK), "L404").tools == ["refuse"]


def test_a_precondition_reads_the_main_graph_and_what_any_procedure_was_told():
    rules = "preconditions: [{tool: get_loan, when: owed == 0}, {tool: renew, when: days_late < 3}]\nedges:\n  -"
    graph = library(("edges:\n  -", rules))
    assert [play(graph, request).status for request in ("L2", "L3", "L2 L1")] == ["done", "denied", "denied"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("outputs: [due]", "outputs: [due, total]"), "At 'check', in the output 'total' of check_loan: there is no"),
        (("loan=loans[0]", "loan=loans[5]"), "At 'check', in the input 'loan' of check_loan"),
        (("when: is_busy", "when: state == 'busy'"), "in the `when` of a handler: there is no fact 'state'"),
        (("{source: wait, target: End}", "{source: wait, target: wait}, {source: wait, target: End}"), "100 steps"),
    ],
)
def test_what_cannot_be_found_on_reading_ends_the_run_with_its_place(change, cause):
    episode = play(library(change), "L0")
    assert cause in episode.cause and not {"refuse", "renew"} & set(episode.tools)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("'\"busy\" in result'", "not is_busy"), "6: The term 'is_busy' reaches itself"),
        (("{id: wait}", "{id: wait, run: wait_a_while}"), "The procedure 'wait_a_while' reaches itself"),
        (("is {most_owed}", "is {most_owd}"), "32: {most_owd} is no parameter. Did you mean 'most_owed'"),
        (("check_loan(loan=loans[0])", "check_loan()"), r"25: check_loan\(loan\) needs its input 'loan'"),
        (("check_loan(loan=", "check_loan(lone="), "25: .* has no input 'lone'"),
        (("run: wait_a_while", "run: wait_awhile"), "8: There is no procedure .* Did you mean 'wait_a_while'"),
        (("fine(days_late)", "fine"), r"16: The term 'fine' takes arguments: write fine\(days\)"),
        (("fine(days_late)", "fine(day=1)"), r"16: The term 'fine' is written fine\(days\)"),
        (("owed: 0", "most_owed: 0"), "24: 'most_owed' is a parameter"),
        (("  is_busy:", "  result: {is: 1}\n  is_busy:"), "6: The name 'result' is built in"),
        (("when: is_busy, ", ""), "8: .*a handler needs `when`"),
        (("{id: renew}", "{id: renew, action: renew, run: wait_a_while}"), "27: .*not both"),
    ],
)
def test_faults_are_named_with_their_line(change, message):
    with pytest.raises(pgraph.InputError, match=message):
        library(change)


def test_terms_that_double_each_other_are_stopped(monkeypatch):
    monkeypatch.setattr("pgraph.graph.expressions.limits.MAX_WORK", 5000)
    terms = {f"t{n}": {"of": ["x"], "is": f"t{n + 1}(x) + t{n + 1}(x)"} for n in range(19)}
    terms["t19"] = {"of": ["x"], "is": "x"}
    graph = pgraph.Graph(terms=terms, nodes=[{"id": "Start", "set": {"x": "t0(1)"}, "terminal": True}])
    assert "units of work" in play(graph, "").cause


def test_a_loop_may_look_many_keys_up_in_a_large_term():
    terms = {"even": {"is": "{2 * n: true for n in range(size)}"}}
    count = "len([n for n in range(2 * size) if n not in even])"
    nodes = [{"id": "Start", "set": {"size": 5000, "odd": count}}, {"id": "End", "set": {"size": 1, "n": "len(even)"}}]
    graph = pgraph.Graph(terms=terms, nodes=nodes, edges=[{"source": "Start", "target": "End"}])
    assert play(graph, "").steps[0].computed == {"size": 1, "odd": 5000, "n": 1}


def test_advice_says_where_and_why_and_looks_into_and_out_of_a_procedure():
    guide, late = pgraph.load_guide(library()), {"days_late": 40, "class_": 1}
    first = guide.advise(chat())
    assert 'get_loan(loan="L1")' in first and "Look one loan up." in first
    assert all(tool in first.splitlines()[-1] for tool in ("get_loan", "refuse", "renew"))
    waiting = guide.advise(chat(("get_loan", {"loan": "L1"}, "busy")))
    assert "call wait" in waiting and "check loan > wait a while" in waiting and "the catalogue is busy" in waiting
    last = guide.advise(chat(("get_loan", {"loan": "L1"}, late), ("get_loan", {"loan": "L2"}, late)))
    assert "refuse(20.0)" in last and "over most owed (5)" in last and "The limit is 5, not {most_owed}." in last


@pytest.mark.parametrize("name", ["saved.yaml", "saved.json"])
def test_a_saved_graph_reads_back_whole(name):
    asking = "{id: renew, ask: {a: Why?, b: {question: Sure?, type: boolean}}}"
    pgraph.save_graph(graph := library(("{id: renew}", asking)), name)
    assert pgraph.load_graph(name) == graph and pgraph.load_graph(name).digest == graph.digest
    assert graph.digest != library(("{id: renew}", asking), ("value: 5", "value: 6")).digest


@pytest.mark.parametrize(
    ("node", "when", "number"),
    [({}, "a.b > 2 and c in ['x']", 1), ({}, "'x' in task", 2), ({}, "len(a) > 2", 2), ({"auto": True}, "", 2)],
)
def test_a_file_says_format_1_only_if_the_first_release_runs_it_rightly(node, when, number):
    graph = pgraph.Graph(
        nodes=[{"id": "Start", **node}, {"id": "End"}], edges=[{"source": "Start", "target": "End", "when": when}]
    )
    for name in ("g.yaml", "g.json"):
        pgraph.save_graph(graph, name)
    in_json = json.loads(Path("g.json").read_text())
    assert yaml.safe_load(Path("g.yaml").read_text())["format"] == in_json["format"] == number
    assert not {"run", "set", "ask"} & in_json["nodes"][0].keys() and "procedures" not in in_json


@pytest.mark.parametrize(("name", "digest"), [("parcel", "b320b9e225f0e4a1"), ("goodwill", "fe4ac3060b167638")])
def test_a_graph_of_format_1_keeps_its_digest(pytestconfig, name, digest):
    assert pgraph.load_graph(pytestconfig.rootpath / f"tests/support/format_1/{name}.yaml").digest == digest
