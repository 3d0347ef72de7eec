"""What mining reads and writes beyond the order of tools: lists, arguments and preconditions."""

import json
import random
import re
from dataclasses import replace
from pathlib import Path
from typing import Literal

import pytest

import pgraph
from pgraph.envs.bundled import order_desk
from pgraph.graph.readability import unreadable
from tests.support.gold import load
from tests.support.scripted import Scripted, advised, called, calls, say, text_of

REMEDIES = ("refund", "reship", "send_coupon", "escalate")


def record(task, score, made):
    """A call is a tool's name, its arguments and its result. A result that is text is logged as it is."""
    messages = [{"role": "user", "content": "Help me."}]
    for name, arguments, result in made:
        content = result if isinstance(result, str) else json.dumps(result)
        messages += [calls((name, json.dumps(arguments))), {"role": "tool", "content": content}]
    return {"task_id": task, "score": score, "messages": messages}


def learned(records, **options):
    Path("logs.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    pgraph.learn("logs.jsonl", "graph.yaml", **options)
    graph = pgraph.check("graph.yaml").graph
    assert options or unreadable(graph) == []
    return graph


def in_a_list(task):
    desk = order_desk.Desk(task.data)

    def look_up_order() -> list[dict]:
        return [desk.look_up_order()]

    return [look_up_order, *order_desk.tools(task)[1:]]


def as_an_argument(task):
    desk = order_desk.Desk(task.data)

    def resolve(remedy: Literal[REMEDIES]) -> None: ...

    return [desk.look_up_order, desk.check_customer, resolve, desk.finish]


def as_free_text(task):
    def resolve(remedy: str) -> None: ...

    return [resolve if tool.__name__ == "resolve" else tool for tool in as_an_argument(task)]


def desk(tools):
    def score(task, episode):
        steps = [replace(step, tool=step.arguments.get("remedy", step.tool)) for step in episode.steps]
        return order_desk.score(task, replace(episode, steps=steps))

    env, _ = load("order-desk")
    sizes = {"split": (48, 16, 24), "max_steps": 6, "batch": 12, "rounds": 4}
    return pgraph.Environment(name="desk", tasks=env.tasks, tools=tools, score=score, simulated=True, **sizes)


def guessing(body):
    """Follows advice, and guesses whatever that leaves open."""
    draw = random.Random(text_of(body))
    tool = advised(body) or draw.choice([each["function"]["name"] for each in body["tools"]])
    remedy = re.search(r'Call it as: resolve\(remedy="(\w+)"\)', str(body["messages"][-1]["content"]))
    arguments = {"remedy": remedy[1] if remedy else draw.choice(REMEDIES)} if tool == "resolve" else {}
    return calls((tool, json.dumps(arguments)))


@pytest.mark.slow
@pytest.mark.parametrize("tools", [in_a_list, as_an_argument, as_free_text])
def test_exploration_finds_a_policy_that_reads_a_list_or_gives_an_argument(tools):
    result = pgraph.evolve(desk(tools), model=Scripted(guessing), refiner="mine", progress=False)
    assert result.test.graph >= 0.9
    assert unreadable(result.retained) == [] and result.retained.parameters


@pytest.mark.parametrize("tools", [in_a_list, as_an_argument])
def test_logs_give_that_policy_too(tools):
    def records():
        for task in order_desk.tickets(120, seed=77):
            own = {tool.__name__: tool for tool in tools(task)}
            names = order_desk.required_calls(task.data)
            made = [(name, {}, own[name]()) if name in own else ("resolve", {"remedy": name}, None) for name in names]
            yield record(task.id, 1, made)

    learned(records())
    assert pgraph.evolve(desk(tools), graph="graph.yaml", model="none", rounds=0, progress=False).test.graph >= 0.9


@pytest.mark.parametrize(
    ("result", "when"),
    [
        (lambda items, odd: {"tags": [*items, "torn" if odd else "new", *items]}, '"torn" in tags'),
        (
            lambda items, odd: {"rows": [{"state": each} for each in [*items, "torn" if odd else "new", *items]]},
            '"torn" in each_state_in_rows',
        ),
        (lambda items, odd: {"rows": [] if odd else items}, "len(rows) <= 1"),
        (lambda items, odd: str((True, "torn" if odd else "new")), 'look_up[1] == "torn"'),
    ],
)
def test_a_rule_reads_inside_a_list(result, when):
    def made(number):
        items = random.Random(number).choices(["new", "used"], k=2 + number % 3)
        return [("look_up", {}, result(items, number % 2)), ("refund" if number % 2 else "close", {}, None)]

    edges = learned(record(number, 1, made(number)) for number in range(60)).edges
    assert [edge.when for edge in edges if edge.target == "refund"] in ([when], [when.replace('== "torn', '!= "new')])


def test_an_argument_is_the_fact_that_it_followed_and_never_its_value():
    def made(number):
        found = {"orders": [{"id": f"KX{number}Q", "total": 10 + number}]}
        arguments = {"order": f"KX{number}Q", "amount": 10 + number, "note": f"Sorry, {number}", "speed": "fast"}
        return [("look_up", {}, found), ("refund", arguments, None)]

    graph = learned(record(number, 1, made(number)) for number in range(20))
    assert graph.by_id["refund"].action == "refund(order=orders[0].id, amount=orders[0].total)"


@pytest.mark.parametrize(
    "place",
    [
        lambda who: ({"rows": [{"name": who.lower()}]}, {}),
        lambda who: ({"names": [who.lower()]}, {}),
        lambda who: ({"names": {"Marigold": who == "Marigold"}}, {}),
        lambda who: ({"row": [who, 1]}, {}),
        lambda who: ({"rows": [[{"email": who.lower()}]]}, {}),
        lambda who: ({"vip": who == "Marigold"}, {"to": who}),
        lambda who: ({"vip": who == "Marigold"}, {"customer": who.lower()}),
    ],
)
def test_no_list_argument_or_precondition_names_a_person(place):
    def records():
        for number in range(60):
            who, right, wrong = [("Marigold", "refund", "reship"), ("Thaddeus", "reship", "refund")][number % 2]
            found, arguments = place(who)
            for score, tool in (1, right), (0, wrong):
                yield record(
                    number, score, [("look_up", {}, found), (tool, arguments, None), ("tell", arguments, None)]
                )

    learned(records())
    assert not re.search("marigold|thaddeus", Path("graph.yaml").read_text(), re.IGNORECASE)


def bank_logs():
    """A payment needs a login that worked, and must stay within the balance."""
    for number in range(80):
        draw = random.Random(number)
        is_known, balance, amount = number % 4 > 0, draw.randint(10, 90), draw.randint(10, 90)
        login, look = ("log_in", {}, str(is_known)), ("get_balance", {}, {"balance": balance})
        pay = ("pay", {"amount": amount}, None)
        is_allowed = is_known and amount <= balance
        yield record(number, 1, [login, look, pay] if is_allowed else [login, look])
        yield record(number, 0, [look, pay] if is_allowed else [login, look, pay])


@pytest.mark.parametrize(
    ("tools", "is_known", "amount", "reason"),
    [
        (["log_in", "get_balance"], True, 50, ""),
        (["get_balance"], True, 50, "Call log_in first."),
        (["log_in", "get_balance"], False, 50, "Call it only if log_in is true."),
        (["log_in", "get_balance"], True, 51, "Call it only if the call's amount is at most balance."),
    ],
)
def test_learned_preconditions_refuse_what_only_bad_runs_did(tools, is_known, amount, reason):
    paid = []

    def log_in() -> bool:
        return is_known

    def get_balance() -> dict:
        return {"balance": 50}

    def pay(amount: int) -> None:
        paid.append(amount)

    replies = [*(calls((tool, "{}")) for tool in tools), calls(("pay", json.dumps({"amount": amount}))), say("Done.")]
    model = Scripted(lambda body: replies[len(called(body))] if body["tools"] else say("Go on."))
    pgraph.run(learned(bank_logs()), [log_in, get_balance, pay], request="Pay.", model=model, mode="advised")
    assert paid == ([] if reason else [amount])
    assert (f"pay is refused. {reason}" in text_of(model.requests[-1])) == bool(reason)


def test_the_command_lists_preconditions_and_can_leave_them_out(cli):
    learned(bank_logs())
    assert "pay can be refused: Call log_in first." in cli("learn", "logs.jsonl", "--out", "graph.yaml").stdout
    assert cli("learn", "logs.jsonl", "--out", "graph.yaml", "--advice-only").exit_code == 0
    assert not pgraph.load_graph("graph.yaml").preconditions


def test_scores_that_owe_nothing_to_the_calls_give_no_precondition():
    draw = random.Random(0)
    assert not learned(each | {"score": draw.randint(0, 1)} for each in bank_logs()).preconditions


def test_a_fact_that_hides_the_calls_gives_no_precondition():
    assert not learned(each | {"facts": {"calls": 3}} for each in bank_logs()).preconditions


def test_a_model_sees_each_bad_run_beside_a_good_one_of_its_task_and_few_look_alikes():
    def run(task, score, tool):
        return record(task, score, [("look_up", {}, {"about": f"topic-{task}"}), (tool, {}, None)])

    solved = [run(f"s{number}", 1, "refund") for number in range(20)]
    mixed = [run(task, score, tool) for score, tool in [(1, "refund"), (0, "reship")] for task in "abc"]
    edges = [{"source": "Start", "target": "look_up"}, {"source": "look_up", "target": "End"}]
    model = Scripted(lambda body: say(json.dumps({"add_nodes": [{"id": "look_up"}], "add_edges": edges})))
    learned([*solved, *mixed], model=model)
    shown = re.findall(r"Score (\d)\.00.*?topic-(\w)", text_of(model.requests[0]), re.DOTALL)
    assert shown == [(score, task) for task in "abc" for score in "01"] + [("1", "s")] * 3
