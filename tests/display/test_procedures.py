"""Graphs with parameters and procedures, in the report and in `show`."""

import pytest
import yaml

import pgraph
from tests.support.scripted import Scripted, advised, call

RATES = {f"shelf {number}": number / 100 for number in range(200)}
LIBRARY = yaml.safe_load("""
description: Renew a reader's loans, unless they owe too much.
parameters:
  most_owed: {value: 5, means: the most that a reader may owe}
procedures:
  check_loan:
    description: Look one loan up <img src=x class=planted> [here](x).
    inputs: [loan, table]
    outputs: [due]
    nodes:
      - {id: Start, type: STATE}
      - {id: read, action: get_loan(loan=loan), auto: true, set: {due: 0}}
      - {id: fine, type: STATE, set: {due: 'days_late * table["shelf 100"]'}}
      - {id: End, type: STATE}
    edges:
      - {source: Start, target: read}
      - {source: read, target: fine, when: days_late > 0}
      - {source: read, target: End, when: ALWAYS}
      - {source: fine, target: End}
  close:
    nodes: [{id: Start, type: STATE}, {id: finish, action: finish(answer="done"), auto: true}, {id: End, type: STATE}]
    edges: [{source: Start, target: finish}, {source: finish, target: End}]
nodes:
  - {id: Start, type: STATE, set: {left: loans, owed: 0}}
  - {id: check, run: "check_loan(loan=left, table=rates)", set: {owed: owed + due, left: left - 1}}
  - {id: refuse, run: close()}
  - {id: renew, run: close()}
  - {id: End, type: STATE}
edges:
  - {source: Start, target: check}
  - {source: check, target: check, when: left > 0}
  - {source: check, target: refuse, when: owed > most_owed, guidance: "Say that the limit is {most_owed}."}
  - {source: check, target: renew, when: ALWAYS}
  - {source: refuse, target: End}
  - {source: renew, target: End}
""")
LIBRARY["parameters"]["rates"] = {"value": RATES, "means": "the daily fine, by shelf"}
LIBRARY["nodes"][0]["set"]["codes"] = repr([f"code {number}" for number in range(200)])
TAKEN = {
    "Start -> check": 4,
    "check -> check": 1,
    "check -> refuse": 1,
    "check -> renew": 3,
    "refuse -> End": 1,
    "renew -> End": 3,
    "check_loan/Start -> check_loan/read": 4,
    "check_loan/read -> check_loan/fine": 1,
    "check_loan/read -> check_loan/End": 4,
    "check_loan/fine -> check_loan/End": 1,
    "close/Start -> close/finish": 4,
    "close/finish -> close/End": 4,
}


def get_loan(loan: int) -> dict:
    """Look a loan up."""
    return {"days_late": 9 if loan == 2 else 0}


def library(most_loans=1000, model="none"):
    tasks = [{"id": f"reader-{n}", "input": f"Renew for {n}.", "facts": {"loans": 1}} for n in range(3)]
    tasks.append({"id": "hoarder", "input": "Dear library, " * 40 + "my zebra ate it.", "facts": {"loans": most_loans}})
    env = pgraph.Environment(
        tasks={"test": tasks},
        tools=[get_loan],
        score=lambda task, episode: 1.0,
        kind=lambda task: task.id.partition("-")[0],
        simulated=True,
        max_steps=most_loans + 5,
    )
    pgraph.evolve(env, graph=pgraph.Graph.model_validate(LIBRARY), model=model, rounds=0, out="run", progress=False)


def hoarder(folder):
    return pgraph.show(folder, task="hoarder", stage="test graph").episodes[0].id


@pytest.mark.parametrize("is_advised", [False, True])
def test_edges_inside_procedures_are_counted_and_listed_in_the_order_tried(is_advised):
    library(3, Scripted(lambda body: call(advised(body) or "finish", answer="done")) if is_advised else "none")
    edges = pgraph.show("run").runs[0].edges
    assert [(f"{each.edge.source} -> {each.edge.target}", each.taken) for each in edges] == list(TAKEN.items())
    assert [each.rank for each in edges[:5]] == [None, 1, 2, 3, None]
    assert edges[2].edge.guidance == "Say that the limit is 5."


def test_show_prints_an_episode_as_a_path_without_its_tables(cli):
    library(3)
    text = " ".join(cli("show", "run", "--episode", hoarder("run")).stdout.split())
    assert "Step 1, at check_loan/read" in text and "Check, rule 2: If owed is over most owed (5)" in text
    assert text.count("the parameter rates") == 1 and "shelf 199" not in text and "code 7" not in text
    assert "hoarder 1 1.00 reader 3 1.00" in " ".join(cli("show", "run").stdout.split())


@pytest.mark.slow
def test_show_prints_a_long_episode_in_parts(cli, shared):
    episode = ["show", shared(library), "--episode", hoarder(shared(library))]
    first, last = cli(*episode).stdout, cli(*episode, "--step", 990).stdout
    assert "steps 1 to 100 of 1002" in first and "Step 101" not in first
    assert "Step 1001, at close/finish" in last and "Step 989" not in last
    assert "there is no step 2000" in cli(*episode, "--step", 2000).stderr


@pytest.mark.slow
def test_the_words_stand_beside_the_drawing_and_a_procedure_opens(visit, shared):
    page = visit(shared(library) / "report.html")
    drawing, words = (page.locator(each).bounding_box() for each in (".canvas", ".stage .procedure"))
    assert drawing["y"] == words["y"] and drawing["x"] < words["x"]
    assert "<img src=x class=planted> [here](x)" in page.inner_text(".stage .procedure")
    assert page.locator(".procedure :is(.planted, a)").count() == 0
    assert "1 took it" in page.inner_text(".stage .told[data-edge='2']")
    assert page.locator(".edges .rank").all_inner_texts()[:5] == ["", "(1)", "(2)", "(3)", ""]
    assert page.locator(".edges [title=taken]").all_inner_texts() == list(map(str, TAKEN.values()))
    assert page.locator(".node").count() == 5 and "(3) otherwise" in page.text_content(".canvas")

    page.click(".node:has-text('runs check_loan')")
    assert (page.locator(".node").count(), page.input_value(".routines")) == (4, "check_loan")
    page.click(".node:has-text('fine')")
    assert page.get_attribute(".stage .pointed", "data-node") == "check_loan/fine"
    assert page.locator(".chosen .code .text").bounding_box()["width"] > 900
    page.click(".back")
    assert page.locator(".node").count() == 5
    page.click(".stage .told[data-node='close/finish']")
    assert page.input_value(".routines") == "close" and "close/finish" in page.inner_text(".chosen h3")


@pytest.mark.slow
@pytest.mark.parametrize("width", [390, 1366])
def test_an_episode_of_a_thousand_steps_is_a_path_that_can_be_walked(visit, shared, width):
    page = visit(shared(library) / "report.html", width)
    assert "hoarder\t1\t1.00" in page.inner_text(".grid:has-text('by kind')")
    page.fill("#search", "zebra")  # far into its text
    page.wait_for_selector("#pair h3:text-is('hoarder')")
    assert page.inner_text("#count").startswith("1-1 of 1 ")
    steps = page.locator(".step")
    assert steps.count() == 25 and steps.first.bounding_box()["height"] < 300
    assert "shelf 199" not in page.inner_text(".arms") and "code 7" not in page.inner_text(".arms")
    assert "Check loan > Read" in steps.first.inner_text() and "Check, rule 1" in steps.nth(1).inner_text()
    assert "999 times" in page.inner_text(".path .on-path[data-edge='1']")
    assert page.locator(".path .on-path[data-edge='3']").count() == 0

    page.click(".path .on-path[data-edge='2']")
    assert page.inner_text(".step.pointed > .note") == "1001"
    page.fill(".pager [type=search]", "loan=500")
    page.keyboard.press("Enter")
    assert page.inner_text(".step.pointed > .note") == "501"
    page.click(".pager >> text=Later")
    assert page.inner_text(".pager .note") == "Steps 526-550 of 1,002"
    assert page.evaluate("document.documentElement.scrollWidth") == width
