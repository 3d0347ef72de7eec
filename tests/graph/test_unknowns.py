"""What is not known is not false, a result ends its tool's old facts, and only a person answers a question."""

import pytest

import pgraph
from pgraph.agents.options import OptionsAdviser
from pgraph.agents.solver import Solver
from pgraph.agents.strict import StrictPolicy
from pgraph.core.loops import run_blocking
from pgraph.core.tools.tool import toolbox
from pgraph.graph.expressions import ExpressionError, expression, patterns
from pgraph.runtime.bare_episode import walk
from tests.agents.test_strict import graph
from tests.support.scripted import say

FACTS = {"yes": True, "code": "200", "flag": "False", "none": None, "rows": [{}, {"bad": True}], "Order ID": "7"}


def verdict(text):
    try:
        return expression(text).holds(FACTS)
    except ExpressionError:
        return None


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        (True, ["gone or yes", "code > 1 or yes", "not (gone and not yes)", "any(row.bad for row in rows)"]),
        (True, ["any([gone, yes])", "default(gone, 1) + default(none, 1) + default(rows[5], 1) == 3", "known(code)"]),
        (True, ["field('Order ID') == '7'", "number(code) == 200", "find(escape('a+'), 'aa+') == 'a+'"]),
        (False, ["gone and not yes", "all(not row['bad'] for row in rows)", "default(gone.x, false)", "code == 404"]),
        (False, ["known(gone)", "known(none)", "known(rows[0].bad)", "known(number('none'))"]),
        (None, ["gone or not yes", "gone and yes", "(gone or 5) == 5", "all(row.bad for row in rows)", "none > 1"]),
        (None, ["code == 200", "200 != code", "code in [200]", "200 not in [code]", "{200: 1}.get(code, 0)"]),
        (None, ["flag", "flag == false", "flag is false", "number('none') > 1", "default(1 / 0, true)"]),
        (None, ["default([*yes, gone], true)"]),
    ],
)
def test_verdicts(expected, texts):
    assert {text: verdict(text) for text in texts} == dict.fromkeys(texts, expected)


def test_a_number_is_read_from_text_or_refused():
    found = {"$1,200.50 due": 1200.5, "-$3": -3, "L-12.": 12, "about .5": 0.5, "1e3 m": 1000, "No.5": 5, "none": 0}
    assert {text: expression("number(text, 0)").value({"text": text}) for text in found} == found
    with pytest.raises(ExpressionError, match="cannot tell"):
        expression("number('3,5 kg', 0)").value({})


def test_a_search_that_is_held_up_goes_on(monkeypatch):
    compiled, pauses = patterns._compiled("[a-c]"), iter([True, True])

    class HeldUp:
        groups = 0

        def finditer(self, text, **options):
            for match in compiled.finditer(text):
                yield match
                if next(pauses, False):
                    raise TimeoutError

    monkeypatch.setattr(patterns, "_compiled", lambda pattern: HeldUp())
    assert expression("find_all('[a-c]', 'abc')").value({}) == ["a", "b", "c"]


def fork(when, *looks, **edge):
    edges = [*zip(("Start", *looks), (*looks, "look"), strict=True), ("look", "hold", {"when": when, **edge})]
    calls = {name: {"action": "look"} for name in (*looks, "look")} | {"hold": {}, "pay": {}}
    edges += [("look", "pay", {"when": "ALWAYS"}), ("hold", "End"), ("pay", "End")]
    return graph(*edges, **{name: fields | {"auto": True} for name, fields in calls.items()})


def desk(*results):
    coming = iter(results)

    @pgraph.tool(effect="read")
    def look():
        return next(coming)

    def hold(): ...
    def pay(): ...

    return [look, hold, pay]


async def gives_up(role, request):
    return pgraph.Reply(say("I cannot tell."))


@pytest.mark.parametrize("agent", [StrictPolicy, lambda graph: Solver(OptionsAdviser(graph))])
@pytest.mark.parametrize(
    ("when", "results"),
    [
        ("total > 200", [{}]),
        ("code == 7", [{"code": "7"}]),
        ("total > 200", [{"total": 1}, None]),
        ("total > 200", [{"total": 1}, {"other": 1}]),
        ("result == 'fail'", [{"state": "pending"}]),
        ("'x' in task", [{"task": "y"}, {}]),
        ("len(calls) > 5", [{"calls": []}, {}]),
    ],
)
def test_code_never_goes_past_an_edge_that_it_cannot_judge(agent, when, results):
    sop = fork(when, *["first"] * (len(results) - 1))
    episode = run_blocking(walk(agent(sop), toolbox(desk(*results)), {}, ask=gives_up))
    assert set(episode.tools) == {"look"} and "the edge to 'hold'" in episode.steps[-1].faults[0]
    assert episode.facts == (results[-1] or {})


@pytest.mark.parametrize(("edge", "answer", "tool"), [({}, "yes", "hold"), ({"condition": "it is odd"}, "no", "pay")])
def test_a_run_asks_a_person_instead(edge, answer, tool):
    sop = fork("" if edge else "total > 200", **edge)
    assert pgraph.run(sop, desk({}), out="run").status == "waiting"
    pgraph.reply("run", text=answer, by="dana")
    assert pgraph.run(sop, desk({}), out="run").episode.tools == ["look", tool]


def play(sop, *results, **facts):
    return run_blocking(walk(StrictPolicy(sop), toolbox(desk(*results)), facts))


def test_an_author_may_say_that_absent_is_no_and_an_echo_takes_no_fact_away():
    assert play(fork("default(fraud, false)"), {}).tools == ["look", "pay"]
    assert play(fork("order == 7", "first"), {"order": 7}, None, order=7).tools[-1] == "hold"
    assert play(fork("order == 7", "first"), {"order": 8}, None, order=7).status == "failed"


def test_a_doubt_that_decides_nothing_stops_nothing():
    sop = graph(("Start", "hold", {"when": "fraud"}), ("Start", "hold", {"when": "ALWAYS"}), ("hold", "End"))
    assert play(sop).tools == ["hold"]


def asking(question, when):
    edges = [("Start", "look"), ("look", "pay", {"when": when}), ("look", "End", {"when": "ALWAYS"}), ("pay", "End")]
    return graph(*edges, Start={"ask": {"sure": question}})


@pytest.mark.parametrize(
    ("question", "when", "answers", "pays"),
    [
        ("Pay?", "sure != false", ["nope", "No."], False),
        ("Pay?", "sure != 'no'", ["N"], False),
        ("Pay?", "sure == 'yes' and sure", ["Yes"], True),
        ({"question": "Pay?", "type": "text"}, "all([sure])", ["no"], False),
        ({"question": "Pay?", "type": "boolean"}, "sure", ['"x"', "no"], False),
        ({"question": "How much?", "type": "number"}, "sure > 2", ["yes", "3"], True),
        ({"question": "By?", "choices": ["card", "cash"]}, "sure == 'cash'", ["gold", "CASH"], True),
    ],
)
def test_an_answer_has_a_type_and_no_tool_overrules_it(question, when, answers, pays):
    def go():
        return pgraph.run(asking(question, when), desk({"sure": True}), out="run")

    for answer in answers:
        assert go().status == "waiting"
        pgraph.reply("run", text=answer, by="dana")
    assert (go().status, "pay" in go().path) == ("done", pays)


def test_where_nobody_is_there_the_task_answers_and_no_tool_does():
    sop = asking("Pay?", "sure")
    assert [play(sop, {}, sure=answer).tools for answer in ("no", True)] == [["look"], ["look", "pay"]]
    late = graph(("Start", "look"), ("look", "pay"), ("pay", "End"), pay={"ask": {"sure": "Pay?"}, "auto": True})
    assert play(late, {"sure": True}).status == "escalated"


def test_a_question_is_asked_each_time_round():
    loop = graph(("Start", "pay"), ("pay", "pay", {"when": "more"}), ("pay", "End"), pay={"ask": {"more": "More?"}})
    for answer in ("yes", "no"):
        assert pgraph.run(loop, desk(), out="run").status == "waiting"
        pgraph.reply("run", text=answer, by="dana")
    assert pgraph.run(loop, desk(), out="run").episode.tools == ["pay", "pay"]
