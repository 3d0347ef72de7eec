"""Graphs that compute, as `run`, `evolve` and a guide carry them out."""

import json
from pathlib import Path

import pytest

import pgraph
from tests.support.scripted import Scripted, call, say

LIBRARY = r"""
nodes:
  - id: Start
    type: STATE
    set:
      loans: 'find_all("L[0-9]+", task)'
      overdue: []
  - id: read
    action: get_loan(loan=loans[0])
    auto: true
    set:
      overdue: overdue + [loans[0]] if days_late > 0 else overdue
      loans: loans[1:]
  - {id: renew, description: Renew the loans that the reader asks for.}
  - {id: tell, action: 'finish(answer=f"{len(overdue)} overdue")', auto: true}
  - {id: End, type: STATE}
edges:
  - {source: Start, target: read}
  - {source: read, target: read, when: len(loans) > 0}
  - {source: read, target: tell, when: len(overdue) > 1}
  - {source: read, target: renew, when: ALWAYS}
  - {source: renew, target: End}
  - {source: tell, target: End}
preconditions:
  - {tool: renew, when: arguments.loan not in overdue, reason: An overdue loan cannot be renewed.}
  - {tool: renew, when: arguments.weeks <= 4}
"""


@pgraph.tool(effect="read")
def get_loan(loan: str) -> dict:
    """Look up a loan."""
    if loan == "L404":
        raise pgraph.ToolError("no such loan")
    return {"days_late": int(loan[1:]) // 100}


def renew(loan: str, weeks: int = 2) -> dict:
    """Renew a loan."""
    return {"renewed": loan}


def library(*changes):
    text = LIBRARY
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    Path("library.yaml").write_text(text)
    return "library.yaml"


def advised(graph, request, *replies, max_steps=10, **traits):
    """The episode that the scorer saw, and the solver."""
    seen, remaining = [], iter(replies)
    env = pgraph.Environment(
        tasks={"validation": [{"input": request}]},
        tools=[get_loan, renew],
        score=lambda task, episode: seen.append(episode) or 1,
        simulated=True,
        max_steps=max_steps,
    )
    model = Scripted(lambda body: next(remaining, say("Done.")), **traits)
    pgraph.evolve(env, model=model, graph=graph, rounds=0, test=False, progress=False)
    return seen[0], model


def strict(graph, request, *replies):
    remaining = iter(replies)
    model = {"model": Scripted(lambda body: next(remaining))} if replies else {}
    return pgraph.run(graph, [get_loan, renew], request=request, **model)


@pytest.mark.slow
def test_code_takes_every_step_and_its_facts_never_reach_the_scorer():
    episode, model = advised(library(), "Renew L100, L2 and L300.")
    assert (episode.answer, episode.tools, model.requests) == ("2 overdue", ["get_loan"] * 3, [])
    assert all(step.auto for step in episode.steps)
    assert episode.facts == {"days_late": 3}
    assert episode.steps[-1].computed == {"overdue": ["L100", "L300"], "loans": []}


def test_a_strict_run_makes_the_same_calls():
    result = strict(library(), "Renew L100, L2 and L300.")
    assert (result.status, result.answer) == ("done", "2 overdue")
    assert result.path == ["Start", "read", "read", "read", "tell", "End"]


@pytest.mark.parametrize("tool_format", ["native", "json"])
def test_automatic_steps_stand_in_the_solvers_history(tool_format):
    _, model = advised(library(), "Renew L1 and L2.", tool_format=tool_format)
    messages = model.requests[0]["messages"]
    asked = [json.dumps(message) for message in messages if message["role"] == "assistant"]
    assert [("L1" in each, "L2" in each) for each in asked] == [(True, False), (False, True)]
    assert json.dumps(messages).count("days_late") == 2
    assert "Renew the loans that the reader asks for." in messages[-1]["content"]


def test_without_auto_the_arguments_are_named_and_the_solver_decides():
    episode, model = advised(library(("auto: true\n    set", "set")), "Renew L1 and L2.", call("get_loan", loan="L1"))
    assert ['get_loan(loan="L1")' in step.advice for step in episode.steps] == [True, False]
    assert 'get_loan(loan="L2")' in episode.steps[1].advice
    assert len(model.requests) == 2


def test_an_automatic_call_that_fails_is_not_made_again_and_the_solver_takes_over():
    episode, _ = advised(library(), "Renew L404.", call("finish"), say("There is no such loan."))
    assert [(step.tool, step.auto) for step in episode.steps] == [("get_loan", True), ("finish", False), (None, False)]


def test_a_failed_call_follows_an_error_edge_and_sets_nothing():
    graph = library(("  - {source: renew,", "  - {source: read, target: tell, on_error: true}\n  - {source: renew,"))
    episode, model = advised(graph, "Renew L100 and L404.")
    assert (episode.answer, model.requests) == ("1 overdue", [])
    assert strict(graph, "Renew L100 and L404.").answer == "1 overdue"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "place"),
    [
        (("loans: loans[1:]", "loans: loans[9]"), "At 'read', in `set` of 'loans'"),
        (("loans: loans[1:]", "loans: laons[1:]"), "At 'read', in `set` of 'loans': there is no fact 'laons'"),
        (("loan=loans[0]", "loan=loans[0] / 2"), "At 'read', in the argument 'loan'"),
        (("len(loans) > 0", "loans / 2 > 0"), "At 'read', in the `when` of the edge to 'read'"),
    ],
)
def test_an_expression_that_fails_hands_over_or_ends_a_strict_run(change, place):
    episode, model = advised(library(change), "Renew L1 and L2.")
    assert model.requests and place in episode.steps[-1].faults[0]
    result = strict(library(change), "Renew L1 and L2.")
    assert result.status == "failed" and place in result.message and place in result.episode.steps[-1].faults[0]


def test_a_faulty_expression_is_found_with_its_line_when_the_file_is_read():
    with pytest.raises(pgraph.InputError, match=r"library.yaml:13: .*lenn"):
        pgraph.check(library(("loans: loans[1:]", "loans: lenn(loans)")))
    with pytest.raises(pgraph.InputError, match=r"library.yaml:25: .*Did you mean 'renew'"):
        pgraph.check(
            library(("{tool: renew, when: arguments.loan", "{tool: renwe, when: arguments.loan")), [get_loan, renew]
        )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("overdue: []", "overdue: 2024-12-25"), "a date is text"),
        (("overdue: []", "overdue: 1,200"), "with no comma"),
        (("when: len(loans) > 0", 'when: "len(loans) > 1,200"'), "always true"),
    ],
)
def test_what_python_would_misread_is_refused(change, cause):
    with pytest.raises(pgraph.InputError, match=cause):
        pgraph.check(library(change))


def test_a_precondition_refuses_with_its_reason_and_sees_the_arguments_as_the_tool_would():
    moves = [call("renew", loan="L100"), call("renew", loan="L2", weeks="9"), call("renew", loan="L2")]
    episode, _ = advised(library(), "Renew L100 and L2.", *moves)
    overdue, too_long, made = episode.steps[2:5]
    assert (
        "An overdue loan cannot be renewed. The steps that are open: renew with other arguments." in overdue.observation
    )
    assert "arguments.weeks <= 4" in too_long.observation and not too_long.faults
    assert episode.actions[2:] == [made]


def test_a_precondition_binds_a_strict_run_and_its_chooser():
    fixed = library(("{id: renew,", '{id: renew, action: renew(loan="L100"),'))
    assert strict(fixed, "Renew L100.").status == "denied"
    result = strict(
        library(),
        "Renew L100 and L2.",
        call("renew", loan="L100"),
        call("renew", loan="L2"),
        call("finish", answer="ok"),
    )
    assert (result.status, result.facts["renewed"]) == ("done", "L2")


def test_a_precondition_on_finish_also_holds_for_an_answer_in_plain_text():
    graph = library(
        ("preconditions:", "preconditions:\n  - {tool: finish, when: '\"renewed\" in result', reason: Renew.}")
    )
    episode, _ = advised(graph, "Renew L2.", say("Bye."), call("renew", loan="L2"), say("Renewed."))
    assert (episode.answer, episode.steps[1].failure["kind"]) == ("Renewed.", "precondition")


def test_a_guide_rebuilds_the_facts_from_the_messages_and_checks_a_call():
    guide, messages = pgraph.load_guide(library()), [{"role": "user", "content": "Renew L100 and L2."}]
    for loan in ("L100", "L2"):
        assert f'get_loan(loan="{loan}")' in guide.advise(messages)
        messages.append(reply := call("get_loan", loan=loan))
        messages.append(
            {"role": "tool", "tool_call_id": reply["tool_calls"][0]["id"], "content": json.dumps(get_loan(loan))}
        )
    messages.append(call("renew", loan="L100", weeks=1))
    assert "An overdue loan cannot be renewed." in guide.check(messages, "renew", {"loan": "L100", "weeks": 1})
    assert guide.check(messages, "renew", {"loan": "L2", "weeks": 1}) == ""


def counting(limit):
    nodes = [
        {"id": "Start", "set": {"n": 0}},
        {"id": "count", "type": "STATE", "set": {"n": "n + 1"}},
        {"id": "End", "set": {"answer": "str(n)"}, "auto": True},
    ]
    edges = [("Start", "count", ""), ("count", "count", f"n < {limit}"), ("count", "End", "")]
    return pgraph.Graph(nodes=nodes, edges=[dict(zip(("source", "target", "when"), e, strict=True)) for e in edges])


@pytest.mark.slow
def test_nodes_with_no_tool_may_loop_while_they_compute_but_not_for_ever():
    assert strict(counting(500), "Count.").answer == advised(counting(500), "Count.")[0].answer == "500"
    assert "edges without calling a tool" in strict(counting(10**9), "Count.").message
    assert advised(counting(10**9), "Count.")[0].answer == "Done."


def test_a_strict_chooser_reads_the_reasoning_steps_since_the_last_call():
    nodes = [{"id": "Start"}, {"id": "think", "type": "REASONING", "description": "Round up."}, {"id": "End"}]
    edges = [{"source": "Start", "target": "think"}, {"source": "think", "target": "End", "pitfalls": "Guessing."}]
    model = Scripted(lambda body: call("finish", answer="3"))
    env = pgraph.Environment(tasks={"validation": [{"input": "Sum."}]}, score=lambda task, episode: 1)
    graph = pgraph.Graph(nodes=nodes, edges=edges)
    pgraph.evolve(env, model=model, graph=graph, mode="strict", rounds=0, test=False, progress=False)
    assert "Round up. Avoid: Guessing." in model.requests[0]["messages"][0]["content"]


def test_plain_react_is_told_of_a_repeat_and_of_its_last_step():
    _, model = advised(None, "Look.", *[call("get_loan", loan=loan) for loan in ("L1", "L2", "L1")], max_steps=4)
    last = [json.dumps(body["messages"][-1]) for body in model.requests]
    assert ["made this call before" in each for each in last] == [False, False, False, True]
    assert ["your last step" in each for each in last] == [False, False, False, True]


def test_a_diff_names_computed_facts_and_preconditions():
    old = pgraph.load_graph(library())
    new = pgraph.load_graph(library(("loans[1:]", "loans[2:]"), ("<= 4", "<= 6")))
    changes = "\n".join(pgraph.diff(old, new, scenarios=0).changes)
    assert "sets loans to 'loans[2:]'" in changes and "is now 'arguments.weeks <= 6'" in changes
