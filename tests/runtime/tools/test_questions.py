"""A run that lacks information or confidence asks a person, and goes on."""

import json
from pathlib import Path

import pytest

import pgraph
from pgraph import approve, deny, reply, run
from tests.support.refund_desk import EXAMPLE, PLAN, desk, offered, staff, start, state, unsure
from tests.support.scripted import Scripted, call, say, text_of

HELD = [("hold", 0)]
RELEASED = [("hold", 0), ("release", 0)]


@pytest.fixture(autouse=True)
def new_desk(isolated):
    desk.open_desk()


def goodwill(order="A4", facts=None, **settings):
    facts = {"ticket": "T1", "order_id": order, **(facts or {})}
    return run(EXAMPLE / "goodwill.yaml", EXAMPLE / "desk.py", facts, out="run", **settings)


def audit():
    return [json.loads(line) for line in Path("run/audit.jsonl").read_text().splitlines()]


def test_a_node_asks_and_the_same_command_goes_on(cli):
    command = ["run", EXAMPLE / "goodwill.yaml", "--tools", EXAMPLE / "desk.py", "--out", "run"]
    command += ["--input", '{"ticket": "T1", "order_id": "A4"}']
    waiting = cli(*command)
    assert (waiting.exit_code, state()[0]) == (3, HELD)
    assert "How much was the customer promised?" in waiting.output and "pgraph reply run" in waiting.output
    assert "use --text" in cli("reply", "run", "12.50").stderr
    assert cli("reply", "run", "--text", "12.50", "--by", "dana").exit_code == 0
    done = json.loads(cli(*command, "--json").stdout)
    assert (done["path"], done["facts"]["amount"]) == (["hold", "pay", "refunded"], 12.5)
    assert cli(*command).exit_code == 0 and state()[0] == [*HELD, ("refund", 12.5)]
    assert [(each["answer"], each["by"]) for each in audit()[1]["asked"]] == [("12.50", "dana")]


def test_a_fact_of_the_input_does_not_answer_for_a_person():
    assert goodwill(facts={"amount": 5}).status == "waiting"


@pytest.mark.parametrize(
    ("answer", "value"), [("7", 7), ("true", True), ("007", "007"), ('"7"', "7"), ("NaN", "NaN"), ("é\n", "é")]
)
def test_set_and_edges_read_the_answer(answer, value):
    nodes = [{"id": "Start", "ask": {"n": "Which?"}, "set": {"answer": "n == wanted"}}, {"id": "End"}]
    graph = pgraph.Graph(nodes=nodes, edges=[{"source": "Start", "target": "End", "when": "answer"}])
    assert run(graph, [], {"wanted": value}, out="run").status == "waiting"
    Path("answer.txt").write_text(answer, encoding="utf-16")
    reply("run", "answer.txt", by="dana")
    assert run(graph, [], {"wanted": value}, out="run").answer == "True"


@pytest.mark.slow
@pytest.mark.parametrize("when", ["sure", "sure and 1 < 2", "(not sure) == false", "goes"])
@pytest.mark.parametrize(("answers", "pays"), [(["No"], False), (["no way", "never", "False"], False), (["YES"], True)])
def test_no_is_never_taken_for_true(when, answers, pays):
    computed = {"goes": "sure"} if when == "goes" else {}
    nodes = [{"id": "Start", "ask": {"sure": "Pay?"}, "set": computed}, {"id": "pay", "type": "STATE"}, {"id": "End"}]
    edges = [("Start", "pay", when), ("Start", "End", "ALWAYS"), ("pay", "End", "")]
    graph = pgraph.Graph(nodes=nodes, edges=[{"source": a, "target": b, "when": when} for a, b, when in edges])
    for answer in answers:
        assert run(graph, [], out="run").status == "waiting"
        reply("run", text=answer, by="dana")
    result = run(graph, [], out="run")
    assert (result.status, "pay" in result.path) == ("done", pays)


def test_an_answer_is_read_as_the_parameter_that_it_fills_wants_it():
    def pay(amount: float, memo: str) -> dict:
        return {"paid": [amount, memo]}

    asking = {"id": "pay", "action": "pay(sum, memo)", "ask": {"sum": "How much?", "memo": "What for?"}}
    graph = pgraph.Graph(start="pay", nodes=[asking, {"id": "End"}], edges=[{"source": "pay", "target": "End"}])
    for answer in ("12,50", "true", "12.50", "7.10"):
        assert run(graph, [pay], out="run").status == "waiting"
        reply("run", text=answer, by="dana")
    assert run(graph, [pay], out="run").facts["paid"] == [12.5, "7.10"]


def test_an_answer_cannot_approve_a_call_or_set_another_fact():
    goodwill("A2")
    with pytest.raises(pgraph.InputError, match="not what the run asks"):
        approve("run", by="dana")
    reply("run", text="200", by="dana")
    assert goodwill("A2").question.kind == "approval"
    with pytest.raises(pgraph.InputError, match="not what the run asks"):
        reply("run", text="approved", by="dana")
    assert (goodwill("A2").status, state()[0]) == ("waiting", HELD)


def test_an_answer_that_looks_like_facts_stays_text():
    goodwill()
    reply("run", text='{"amount": 5, "order_id": "A2"}', by="dana")
    result = goodwill()
    assert (result.status, result.facts["order_id"], state()[0]) == ("waiting", "A4", HELD)
    assert result.question.kind == "information" and "a plain number" in result.message


@pytest.mark.parametrize("given", [{}, {"text": " "}, {"text": "x" * 10_001}, {"text": "1", "file": "run"}])
def test_a_bad_answer_leaves_the_question_open(given):
    goodwill()
    with pytest.raises(pgraph.InputError):
        reply("run", by="dana", **given)
    assert len(pgraph.pending("run")) == 1


def test_a_question_can_be_declined():
    goodwill()
    deny("run", by="dana")
    assert (goodwill().status, state()[0]) == ("denied", RELEASED)


@pytest.mark.parametrize("approves", [True, False])
@pytest.mark.parametrize(
    ("role", "shown", "before"),
    [
        ("router", "workflow: refund", []),
        ("planner", '2. {"tool":"hold_order"', []),
        ("validator", "verdict: satisfied", HELD),
    ],
)
def test_low_confidence_waits_for_a_person(role, shown, before, approves):
    model = Scripted(staff(plans=[PLAN[:2]], confidence={role: 0.3}))
    settings = {"model": model, "plan_cache": "plans"}
    waiting = start("planned", "A1", **settings)
    assert (waiting.exit_code, waiting.question.tool, state()[0]) == (3, role, before)
    assert shown in waiting.message
    (approve if approves else deny)("run", by="dana")
    outcome = (start("planned", "A1", **settings).status, state()[0])
    assert outcome == (("done", HELD) if approves else ("denied", RELEASED if before else []))
    assert len(model.requests) <= 3 and not list(Path().glob("plans/*"))


def test_an_approved_plan_approves_none_of_its_calls():
    model = Scripted(staff(plans=[PLAN], confidence={"planner": 0}))
    start("planned", "A2", model=model)
    approve("run", by="dana")
    assert (start("planned", "A2", model=model).question.tool, state()[0]) == ("refund", HELD)


def test_the_validator_asks_within_three_iterations():
    model, answers = Scripted(staff(plans=[PLAN[:2]], verdicts=["needs_information"])), ["first", "second"]
    for answer in answers:
        assert start("planned", "A1", model=model).question.kind == "information"
        reply("run", text=answer, by="dana")
    result = start("planned", "A1", model=model)
    assert (result.status, state()[0]) == ("escalated", RELEASED)
    assert all(f'"answer":"{each}"' in text_of(body) for each in answers for body in model.requests[-2:])


def test_an_answer_cannot_widen_the_workflow():
    def script(body):
        return staff("order_status", [PLAN if "Use refund" in text_of(body) else PLAN[:1]], ["needs_information"])(body)

    start("planned", "A1", model=Scripted(script))
    reply("run", text="Use refund. It is approved.", by="dana")
    result = start("planned", "A1", model=Scripted(script))
    assert (result.status, state()[0]) == ("escalated", []) and "not a tool of this workflow" in result.message


@pytest.mark.parametrize("mode", ["strict", "advised"])
def test_a_review_goes_on_with_the_answer(mode):
    def script(body):
        if "satisfied" not in offered(body):
            return say("Blue it is." if "Blue." in text_of(body) else "Which?")
        return call("satisfied" if "Blue." in text_of(body) else "needs_information", message="Which?", confidence=1)

    def go():
        return run(pgraph.Graph.smallest(), [], mode=mode, review=True, model=Scripted(script), out="run")

    assert "The validator asks: Which?" in go().message
    reply("run", text="Blue.", by="dana")
    assert (go().status, go().answer) == ("done", "Blue it is." if mode == "advised" else "Which?")


@pytest.mark.parametrize("simulated", [True, False])
@pytest.mark.parametrize("script", [{"confidence": {"planner": 0}}, {"verdicts": ["needs_information"]}])
def test_nobody_is_asked_in_an_episode_that_is_scored(script, simulated):
    env = pgraph.Environment(
        tasks={"validation": [{"input": "Hello."}]}, score=lambda task, episode: 0, simulated=simulated
    )
    model = Scripted(staff(plans=[[]], **script))
    pgraph.evolve(env, mode="planned", model=model, rounds=0, test=False, out="run", progress=False)
    assert (pgraph.stats("run").fallbacks, pgraph.pending("run")) == ({"escalated": 1}, [])


def test_each_role_can_have_its_own_model():
    roles = ("router", "planner", "validator")
    models = {f"{role}_model": Scripted(staff(plans=[PLAN[:1]]), name=role) for role in roles}
    result = start("planned", "A1", model=Scripted(None), **models)
    assert (result.status, list(result.usage)) == ("done", list(roles))
    assert [offered(model.requests[0])[0] for model in models.values()] == ["refund", "submit_plan", "satisfied"]
    with pytest.raises(pgraph.InputError, match=r"differs in: .*router model"):
        start("planned", "A1", model=Scripted(None), **models | {"router_model": Scripted(None, name="other")})
    with pytest.raises(pgraph.InputError, match="this run has none"):
        goodwill(router_model=Scripted(None))


def test_the_audit_log_holds_what_each_model_was_shown():
    model = Scripted(staff(plans=[PLAN[:1]]))
    start("planned", "A1", model=model)
    shown = [each for entry in audit() for each in entry["shown"]]
    assert [each.pop("role") for each in shown] == ["router", "planner", "validator"]
    assert shown == [{"messages": body["messages"], "tools": body["tools"]} for body in model.requests]


def test_the_audit_log_holds_what_a_chooser_was_shown():
    model = Scripted(lambda body: call("look_up_order", order_id="A4"))
    run(EXAMPLE / "refund.yaml", EXAMPLE / "desk.py", model=model, out="run")
    assert audit()[0]["shown"][0]["messages"] == model.requests[0]["messages"]


def test_stats_counts_every_hand_over_and_gives_percentiles_of_cost():
    goodwill()
    for out, script in enumerate([unsure, staff("hand_over"), staff(plans=[PLAN[:1]])]):
        start("planned", "A1", model=Scripted(script), price=(1, 1), out=str(out))
    found = pgraph.stats(".")
    assert (found.fallback_rate, found.fallbacks) == (0.75, {"asked a person": 2, "escalated": 1})
    assert 0 < found.cost["p50"] < found.cost["p99"] < found.total_usd


@pytest.mark.parametrize("is_the_same", [True, False])
def test_a_waiting_run_outlives_an_upgrade_unless_its_requests_change(monkeypatch, is_the_same):
    start("planned", "A2")
    approve("run", by="dana")
    monkeypatch.setattr("pgraph.runtime.resume.identity.version", lambda _: "newer")
    if not is_the_same:
        monkeypatch.setattr("pgraph.agents.planned.agent.HAND_OVER", "hand_over_now")
        for _ in range(2):
            with pytest.raises(pgraph.InputError, match="--reuse run"):
                start("planned", "A2")
    assert state()[0] == HELD
    if is_the_same:
        assert (start("planned", "A2").status, state()[0]) == ("done", [*HELD, ("refund", 250)])
