"""`test` and `diff` on graphs that compute."""

import json
from pathlib import Path

import pytest

import pgraph
from tests.support.parcels import edges

LOANS = {
    "nodes": [
        {"id": "Start", "type": "STATE", "set": {"loans": 'find_all("L[0-9]+", task)', "overdue": "[]"}},
        {
            "id": "read",
            "action": "get_loan(loan=loans[0])",
            "auto": True,
            "set": {"overdue": "overdue + [loans[0]] if days_late > 0 else overdue", "loans": "loans[1:]"},
        },
        {"id": "renew", "action": "renew(loan=wanted)"},
        {"id": "tell", "action": 'finish(answer=f"{len(overdue)} overdue")', "auto": True},
        {"id": "End", "type": "STATE"},
    ],
    "edges": edges(
        ("Start", "read"),
        ("read", "read", {"when": "len(loans) > 0"}),
        ("read", "tell", {"when": "len(overdue) > 1"}),
        ("read", "renew", {"when": "ALWAYS"}),
        ("renew", "End"),
        ("tell", "End"),
    ),
    "preconditions": [{"tool": "renew", "when": "arguments.loan not in overdue", "reason": "It is overdue."}],
}
LATE, ON_TIME = {"days_late": 3}, {"days_late": 0}
ASKED = {"request": "Renew L1 or L2.", "facts": {"wanted": "L1"}}
CASES = [
    ASKED | {"returns": {"get_loan": LATE}, "expect": 'run.answer == "2 overdue" and overdue == ["L1", "L2"]'},
    ASKED | {"returns": {"get_loan": [LATE, ON_TIME]}, "status": "denied"},
    ASKED | {"returns": {"get_loan": [ON_TIME, LATE]}, "calls": ["get_loan", "get_loan", "renew"]},
]


def get_loan(loan: str) -> dict: ...


def renew(loan: str) -> None: ...


def loans(old="", new=""):
    return pgraph.Graph(**json.loads(json.dumps(LOANS).replace(old, new)))


def suite(**content):
    Path("suite.json").write_text(json.dumps(content))
    return "suite.json"


def counting(*way, start, step):
    nodes = [{"id": "Start", "type": "STATE", "set": start}, {"id": "work", "set": step}]
    return pgraph.Graph(nodes=[*nodes, {"id": "End", "type": "STATE"}], edges=edges(("Start", "work"), *way))


@pytest.mark.parametrize("tools", [None, [get_loan, renew]], ids=["no signatures", "signatures"])
def test_cases_see_computed_facts_the_answer_and_refusals(tools):
    report = pgraph.test(loans(), suite(cases=CASES), tools=tools, scenarios=0)
    assert (report.status, report.cases.failures, report.cases.edge_coverage) == ("passed", [], 1)
    assert (report.cases.automatic, report.cases.troubles) == (1, {"calls refused by a precondition": 1})
    assert report.stand_ins == ["get_loan", "renew"]


def test_a_stand_in_with_no_signature_still_computes_its_arguments():
    [failure] = pgraph.test(loans(), suite(cases=[{"request": "No loan."}]), scenarios=0).cases.failures
    assert "At 'read', in the argument 'loan'" in failure.problem


def test_scenarios_that_need_a_real_task_are_neither_failed_nor_passed(cli):
    pgraph.save_graph(loans(), "loans.yaml")
    shown = cli("test", "loans.yaml", "--cases", suite(cases=CASES), "--scenarios", 9)
    assert shown.exit_code == 0 and "real values of days_late, task" in shown.stdout, shown.output
    assert shown.stdout.splitlines()[-1].startswith("No check failed, but")
    for when, fact in (('"won" in result', "result"), ("rows[0].id == 1", "rows")):
        with pytest.raises(pgraph.InputError, match=f"without real values of {fact}"):
            pgraph.test(counting(("work", "End", {"when": when}), start={}, step={}), scenarios=5)


def test_scenarios_draw_only_what_the_graph_does_not_compute():
    invariants = [{"require": 'overdue in [[], ["L1"], ["L2"], ["L1", "L2"]]'}]
    cases = suite(scenarios={"task": ["L1", "L1 and L2"], "days_late": [0, 3]}, invariants=invariants)
    found = pgraph.test(loans(), cases, scenarios=40).scenarios
    assert (found.failures, found.unjudged, found.edge_coverage) == ([], 0, 1)


def test_a_scenario_counts_through_a_list_and_finds_a_bound_that_is_off_by_one():
    def failures(bound):
        way = ("work", "work", {"when": f"n {bound} len(items)"}), ("work", "End")
        graph = counting(*way, start={"n": 0}, step={"last": "items[n]", "n": "n + 1"})
        return pgraph.test(graph, suite(scenarios={"items": [[1], [1, 2, 3]]}), scenarios=20).scenarios.failures

    assert failures("<") == []
    assert "At 'work', in `set` of 'last'" in failures("<=")[0].problem


def test_a_loop_on_a_computed_fact_ends_and_a_refusal_is_no_failure():
    graph = counting(("work", "End", {"when": "ok"}), ("work", "work"), start={}, step={"ok": 'state == "ready"'})
    graph = graph.replace(preconditions=[{"tool": "work", "when": "age >= 18"}])
    invariant = {"when": "age < 18", "require": 'run.status == "denied"'}
    found = pgraph.test(graph, suite(invariants=[invariant]), scenarios=40).scenarios
    assert (found.failures, found.unjudged, found.edge_coverage) == ([], 0, 1)
    assert found.invariants[0].applied > 0


def test_diff_shows_an_answer_that_changed_on_the_same_path():
    [group] = pgraph.diff(loans(), loans("} overdue", "} late"), suite(cases=CASES), scenarios=0).cases
    assert (group.before == group.after, group.answer_before, group.answer_after) == (True, "2 overdue", "2 late")


def test_diff_shows_an_argument_that_changed_on_the_same_path():
    groups = pgraph.diff(loans(), loans("loan=loans[0]", "loan=loans[-1]"), suite(cases=CASES), scenarios=0).cases
    assert sum(len(each.cases) for each in groups) == 3
    assert {(each.call_before, each.call_after) for each in groups} == {('get_loan(loan="L1")', 'get_loan(loan="L2")')}


def shipping(**edits):
    """Heavy parcels are held, by a rule inside a procedure."""
    rules = edges(("Start", "hold", {"when": "is_heavy"}), ("Start", "End", {"when": "ALWAYS"}), ("hold", "End"))
    named = pgraph.Edits(
        parameters={"most_kilos": 20, "fee": 4},
        terms={"is_heavy": {"is": "kilos > most_kilos"}},
        procedures={"screen": {"inputs": ["kilos"], "nodes": [{"id": "hold"}], "edges": rules}},
        add_nodes=[{"id": "screening", "run": "screen(kilos=weight)"}, {"id": "bill", "action": "bill(amount=fee)"}],
        add_edges=edges(("Start", "screening"), ("screening", "bill"), ("bill", "End")),
    )
    return pgraph.Edits(**edits).apply(named.apply(pgraph.Graph.smallest()))


WEIGHED = [{"id": f"{kilos} kg", "facts": {"weight": kilos}} for kilos in (0, 10, 18, 30)]
EMPTY_PARCELS = {
    "add_nodes": [{"id": "empty", "type": "STATE"}, {"id": "query"}],
    "delete_edges": edges(("Start", "screening")),
    "add_edges": edges(
        ("Start", "empty"),
        ("empty", "query", {"when": "weight == 0"}),
        ("empty", "screening", {"when": "ALWAYS"}),
        ("query", "End"),
    ),
}


def test_scenarios_reach_the_rules_inside_a_procedure():
    invariant = {"when": "weight > most_kilos", "require": '"hold" in run.calls'}
    found = pgraph.test(shipping(), suite(invariants=[invariant]), scenarios=40).scenarios
    assert (found.failures, found.unjudged, found.invariants[0].applied > 0) == ([], 0, True)
    assert all(edge.taken for edge in found.heat if edge.source.startswith("screen/"))


@pytest.mark.parametrize(
    ("edits", "changed"),
    [
        ({"parameters": {"most_kilos": 15}}, ["18 kg"]),
        ({"parameters": {"fee": 5}}, ["0 kg", "10 kg", "18 kg", "30 kg"]),
        (EMPTY_PARCELS, ["0 kg"]),
    ],
)
def test_diff_shows_just_the_cases_that_an_edit_is_about(edits, changed):
    found = pgraph.diff(shipping(), shipping(**edits), suite(cases=WEIGHED), scenarios=0)
    assert sorted(case for group in found.cases for case in group.cases) == changed
