import json
import os
import re
import shutil
from pathlib import Path

import pytest

import pgraph
from pgraph.graph.changes import changes
from tests.conftest import ROOT
from tests.graph.test_edits import FORK, edge, graph
from tests.support.scripted import Scripted, call

PARCEL = ("--cases", "parcel_cases.yaml", "--tools", "parcel_tools.py", "--scenarios", 200)


@pytest.fixture(autouse=True)
def examples(isolated):
    shutil.copytree(ROOT / "datasets/graphs", ".", dirs_exist_ok=True)


def edited(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(f"new_{name}").write_text(text.replace(old, new))
    return f"new_{name}"


def suite(**content):
    Path("suite.json").write_text(json.dumps(content))
    return "suite.json"


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        ["parcel.yaml", *PARCEL[:4]],
        ["payment.yaml", "--cases", "payment_cases.yaml"],
        ["payment.yaml", "--cases", "payment_cases.yaml", "--tools", "payment_tools.py"],
        ["search.json"],
    ],
)
def test_the_examples_pass_and_every_edge_is_taken(cli, arguments):
    result = cli("test", *arguments, "--scenarios", 100)
    assert result.exit_code == 0 and re.search(r"edge coverage( +100.0%)+\n", result.stdout), result.output


@pytest.mark.slow
def test_accuracy_heat_entropy_and_escalations(cli):
    result = cli("test", edited("parcel.yaml", "value: 100", "value: 300"), *PARCEL, "--json")
    cases = json.loads(result.stdout)["cases"]
    assert result.exit_code == 1
    assert [cases[name] for name in ("path_accuracy", "outcome_accuracy", "edge_coverage")] == [3 / 4, 1 / 2, 3 / 5]
    assert [each["taken"] for each in cases["heat"]] == [0, 3, 1, 3, 0]
    assert cases["entropy"] == {"look_up": pytest.approx(0.8113, abs=1e-4)} and cases["escalation_rate"] == 1 / 5
    assert cases["failures"] == [
        {
            "case": "lost and valuable",
            "problem": "expected the path look_up -> escalate -> end",
            "path": ["look_up", "resend", "end"],
            "facts": {"state": "lost", "value": 250},
        }
    ]


@pytest.mark.slow
def test_scenarios_break_an_invariant_that_the_cases_miss(cli):
    careless = edited("parcel.yaml", "value > resend_limit", "value > resend_limit or value > 450")
    report = pgraph.test(careless, "parcel_cases.yaml", tools="parcel_tools.py", scenarios=200)
    [failure] = report.scenarios.failures
    assert (report.status, report.cases.failed) == ("failed", 0)
    assert failure.facts["state"] == "delivered" and failure.facts["value"] > 450
    assert "broke the invariant: a delivered parcel never escalates" in cli("test", careless, *PARCEL).stdout


def test_scenarios_find_a_gap_and_an_endless_loop():
    stuck = graph(edge("Start", "a", "x > 5"), edge("Start", "End", "x < 5"), edge("a", "a"))
    problems = {each.problem: each.facts for each in pgraph.test(stuck, scenarios=9).scenarios.failures}
    assert problems["ended as failed, not done. At 'Start': no edge is true."] == {"x": 5}
    assert any("step_limit" in problem for problem in problems)


def test_scenarios_are_seeded():
    first, again, other = (pgraph.test("payment.yaml", scenarios=30, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_an_invariant_that_never_applies_is_pointed_out(cli):
    cases = suite(invariants=[{"when": "value > 9", "require": "false"}], scenarios={"value": [1, 2]})
    assert "never applied" in cli("test", "parcel.yaml", "--cases", cases, "--scenarios", 9).stdout


def test_a_write_is_called_only_when_it_is_allowed_by_name():
    written = []

    def track_parcel(parcel_id: str):
        written.append(parcel_id)

    def resend_parcel(parcel_id: str): ...

    def open_case(parcel_id: str): ...

    options = {"tools": [track_parcel, resend_parcel, open_case], "scenarios": 5}
    cases = suite(cases=[{"facts": {"parcel_id": "P9"}}])
    assert "track_parcel" in pgraph.test("parcel.yaml", cases, **options).stand_ins and not written
    pgraph.test("parcel.yaml", cases, allow_writes=["track_parcel"], **options)
    assert written == ["P9"]


def test_allowing_a_write_does_not_approve_a_risky_one():
    @pgraph.tool(risk="high")
    def a():
        pytest.fail("it ran with nobody's approval")

    risky, cases = graph(edge("Start", "a"), edge("a", "End")), suite(cases=[{"calls": ["a"]}])
    assert pgraph.test(risky, cases, tools=[a], scenarios=0).status == "passed"
    with pytest.raises(pgraph.InputError, match="needs approval: nobody can give it here"):
        pgraph.test(risky, cases, tools=[a], allow_writes=["a"], scenarios=0)


def test_a_stand_in_still_checks_its_arguments():
    report = pgraph.test("parcel.yaml", suite(cases=[{"facts": {}}]), tools="parcel_tools.py", scenarios=0)
    assert "needs the fact 'parcel_id'" in report.cases.failures[0].problem


@pytest.mark.parametrize(
    ("scores", "exit_code", "closing"),
    [("0", 1, "Failed."), ("task.input == 'a'", 0, "No check failed, but"), ("1", 0, "Passed.")],
)
def test_only_a_full_score_of_the_environment_is_called_passed(cli, scores, exit_code, closing):
    Path("task.py").write_text(
        "import pgraph\ndef work(): ...\n"
        "tasks = {'train': [], 'validation': [{'id': n, 'input': n} for n in 'ab'], 'test': []}\n"
        f"env = pgraph.Environment(tasks=tasks, tools=[work], simulated=True, score=lambda task, episode: {scores})"
    )
    pgraph.save_graph(graph(edge("Start", "work"), edge("work", "End")), "work.yaml")
    result = cli("test", "work.yaml", "--env", "task.py:env", "--scenarios", 0)
    assert (result.exit_code, result.stdout.splitlines()[-1].startswith(closing)) == (exit_code, True), result.output
    assert re.findall(r"Not solved: (.*)\.", result.stdout) == {"0": ["a, b"], "1": []}.get(scores, ["b"])


def with_hours(cli, *whens):
    Path("task.py").write_text(
        "import pgraph\ndef tools(task):\n"
        "    def look(): return {'hours': int(task.input), 'shift': {'length': 8}}\n    return [look]\n"
        "tasks = {'train': [], 'validation': [{'id': f't{n}', 'input': str(n)} for n in range(3)], 'test': []}\n"
        "env = pgraph.Environment(tasks=tasks, tools=tools, simulated=True, score=lambda task, episode: 1)"
    )
    pgraph.save_graph(graph(edge("Start", "look"), *(edge("look", "End", when=when) for when in whens)), "look.yaml")
    return cli("test", "look.yaml", "--env", "task.py", "--scenarios", 0).stdout


@pytest.mark.parametrize(("typed", "near"), [("huors", ["hours"]), ("shift.lenght", ["length"]), ("fraud", [])])
def test_a_misspelt_fact_is_reported_once_with_its_near_match(cli, typed, near):
    shown = " ".join(with_hours(cli, f"{typed} > 1").split())
    assert shown.count("there is no fact") == 1 and all(f"t{n}" in shown for n in range(3))
    assert re.findall(r"Did you mean '(\w+)'", shown) == near


def test_edges_between_the_same_nodes_are_told_apart(cli):
    shown = with_hours(cli, "hours > 1", "hours <= 1")
    assert "look -> End when hours > 1" in shown and "look -> End when hours <= 1" in shown


@pytest.mark.parametrize(("whens", "dead"), [(["n > 1", "n > 2"], 1), (["n > 2", "n > 1"], 0)])
def test_an_export_warns_of_a_shadowed_edge_and_not_of_a_gap(whens, dead):
    warnings = pgraph.export(graph(*(edge("Start", "End", when=when) for when in whens)), "sop.mmd").warnings
    assert ["move it above" in warning for warning in warnings] == [True] * dead


def test_a_free_text_case_runs_only_with_a_model():
    cases = suite(cases=[{"request": "Where is P1?", "needs_model": True, "outcome": "open_case"}])
    assert pgraph.test("parcel.yaml", cases, tools="parcel_tools.py", scenarios=1).skipped == 1
    model = Scripted(lambda body: call(body["tools"][0]["function"]["name"], parcel_id="P1"))
    report = pgraph.test("parcel.yaml", cases, tools="parcel_tools.py", scenarios=0, model=model)
    assert report.cases.outcome_accuracy == 1


@pytest.mark.parametrize(("name", "form"), [("c.jsonl", "{}\n"), ("c.json", "[{}]"), ("c.yaml", "- {}")])
def test_a_plain_list_of_cases(name, form):
    Path(name).write_text(form.format('{"Facts": {"state": "damaged"}, "outcome": "resend_parcel"}'), "utf-8-sig")
    assert pgraph.test("parcel.yaml", name, scenarios=0).cases.outcome_accuracy == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("look_up, resend", "look_up, resned", ":9: 'resned' is not in the graph. Did you mean 'resend'?"),
        ('"escalate" not', '"escalte" not', ":24: 'escalte' is not in the graph. Did you mean 'escalate'?"),
        ("run.path", "run.paths", "Did you mean 'run.path'?"),
        ("outcome:", "outcom:", ":6: cases.0.outcom: unknown key. Did you mean 'outcome'?"),
        ("  value: {", "  valeu: {", ":28: 'valeu' is not in the graph. Did you mean 'value'?"),
        ("min: 1,", "min: 900,", ":28: scenarios.value: give a list of values"),
    ],
)
def test_a_broken_cases_file_gets_its_line_and_cause(cli, old, new, message):
    result = cli("test", "parcel.yaml", "--cases", edited("parcel_cases.yaml", old, new))
    assert result.exit_code == 2 and message in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--scenarios", 0], "nothing to run"),
        (["--cases", os.devnull], "holds no cases"),
        (["--scenarios", -1], "cannot be negative"),
        (["--tools", "parcel_tools.py", "--allow-writes", "open_cas"], "Did you mean 'open_case'?"),
        (["--tools", "parcel_tools.py", "--env", "order-desk"], "not both"),
    ],
)
def test_bad_options(cli, arguments, message):
    result = cli("test", "parcel.yaml", *arguments)
    assert result.exit_code == 2 and message in result.stderr


@pytest.mark.slow
def test_diff_names_the_change_and_what_it_reroutes(cli):
    new = edited("parcel.yaml", "value > resend_limit", "value >= resend_limit")
    found = pgraph.diff("parcel.yaml", new, "parcel_cases.yaml", tools="parcel_tools.py", scenarios=400)
    [change], [case], [scenario] = found.changes, found.cases, found.scenarios
    assert change.startswith("~ edge look_up -> escalate: when")
    assert (case.cases, case.before[1], case.after[1]) == (["lost at the limit"], "resend", "escalate")
    assert scenario.facts == {"state": "lost", "value": 100}
    assert "1 of 5 cases take another path" in cli("diff", "parcel.yaml", new, *PARCEL).stdout


@pytest.mark.parametrize("name", ["payment.yaml", "search.json"])
def test_chance_falls_alike_on_both_graphs(name):
    old = pgraph.load_graph(name)
    found = pgraph.diff(old, old.replace(name="renamed", nodes=old.nodes[::-1]), scenarios=40)
    assert found.changes == found.scenarios == []


def test_every_kind_of_change_is_listed():
    a, b, end, _ = FORK.edges
    new = graph(b, a, end, edge("b", "c", guidance="Go."), b={"terminal": True}).replace(start="b")
    assert changes(FORK, new) == [
        "~ start: 'Start' is now 'b'",
        "~ node b: terminal False is now True",
        "+ node c",
        "- edge a -> End",
        "+ edge b -> c, guidance 'Go.'",
        "~ node Start: its edges are now tried in the order Start -> b, Start -> a, Start -> End",
    ]
