"""Reading graphs and episodes in the report, and finding one's way back."""

import json
from itertools import pairwise

import pytest

import pgraph
from tests.support.pages import column, slide
from tests.support.parcels import HELPFUL, all_roles, edges, environment, evolve, resend, solve, track
from tests.support.scripted import advised, call, called

HEBREW, ARABIC = "שלום עולם", "مرحبا"
PLACES_OF_FIRST_AND_LAST_LETTER = """text => [0, text.textContent.length - 1].map(at => {
    const range = new Range();
    range.setStart(text.firstChild, at);
    range.setEnd(text.firstChild, at + 1);
    return range.getBoundingClientRect().x;
})"""


def helpful(**changes):
    return pgraph.Edits(**HELPFUL | changes).apply(pgraph.Graph.smallest())


def computing():
    nodes = [
        {"id": "Start", "type": "STATE", "set": {"parcel": "task.split()[2]"}},
        {"id": "track", "action": "track(parcel=parcel)", "auto": True, "set": {"share": "1 / (len(state) - 4)"}},
        *HELPFUL["add_nodes"][1:],
    ]
    rule = {"tool": "resend", "when": f"parcel not in {['TEST1', *map(str, range(200))]}", "reason": "It is too large."}
    return helpful(add_nodes=nodes, add_preconditions=[rule])


def run_computing():
    def script(body):
        return call("finish", answer="no") if "resend" in called(body) else all_roles()(body)

    return evolve(graph=computing(), rounds=0, script=script)[0]


def test_show_marks_automatic_steps_computed_facts_faults_and_refusals(cli):
    result = run_computing()
    (record,) = pgraph.episodes("run", task="test-case-1", stage="test graph")
    text = cli("show", "run", "--episode", record["id"]).stdout
    for part in (
        "Step 1, at track, automatic",
        'set      parcel = "TEST1"',
        "fault    At 'track'",
        "refused  resend is refused",
    ):
        assert part in text
    [run], arm = pgraph.show("run").runs, result.test.arms["graph"]
    assert (run.automatic, run.troubles) == (arm.automatic, arm.troubles)
    assert f"Code took {arm.automatic:.0%} of their steps." in " ".join(cli("show", "run").stdout.split())


def test_a_run_with_no_model_is_shown_with_no_react_and_no_gain(cli):
    nodes = [{"id": "track", "action": "track(parcel=task[-1])"}, *HELPFUL["add_nodes"][1:]]
    result, _ = evolve(graph=helpful(add_nodes=nodes), rounds=0, model="none")
    assert result.verdict.startswith("With no model, the graph scored 1.00 on 8 test tasks (95% interval 0.68 to")
    for text in (cli("show", "run").stdout, pgraph.report("run").page.read_text(), result._repr_html_()):
        assert result.verdict in text and "100%" in text and "ReAct, on test" not in text


@pytest.mark.slow
def test_the_page_marks_what_a_graph_computes(visit):
    run_computing()
    page = visit(pgraph.report("run").page)
    assert "33%" in page.inner_text(".figures div:has-text('steps taken by code')")
    assert len(page.locator(".node:has-text('only if parcel')").text_content()) < 120
    page.click(".node:has-text('(automatic)')")
    assert "share = 1 / (len(state) - 4)" in page.inner_text(".chosen")
    page.click(".node:has-text('resend')")
    assert "It is too large." in page.inner_text(".chosen")
    page.fill("#search", "test1")
    page.wait_for_selector("#pair h3:text-is('test-case-1')")
    first, second, _ = page.locator(".episode").first.locator(".step").all()
    assert (first.locator(".automatic").count(), second.locator(".automatic").count()) == (1, 0)
    assert 'parcel = "TEST1"' in first.locator(".computed").inner_text()
    assert second.locator(".error .label").all_inner_texts() == ["fault", "refused"]
    assert "left the graph" not in second.inner_text()


def is_in_view(page, selector):
    part, view = (page.locator(each).first.bounding_box() for each in (selector, ".canvas"))
    return all(view[at] <= part[at] <= view[at] + view[size] for at, size in (("x", "width"), ("y", "height")))


@pytest.mark.slow
@pytest.mark.parametrize("depth", [40, 100])
def test_a_deep_graph_opens_readable_and_the_slider_goes_to_the_change(visit, depth):
    names = ["Start", *(f"step {number}" for number in range(depth)), "End"]
    nodes = [{"id": name, "type": "STATE"} for name in reversed(names)]
    reworded = {"add_nodes": [{"id": names[-5], "type": "STATE", "description": "Think."}]}
    shortcut = {"add_edges": edges((names[3], names[-9], {"condition": "It is urgent."}))}
    evolve(reworded, shortcut, graph=pgraph.Graph(nodes=nodes, edges=edges(*pairwise(names))))
    page = visit(pgraph.report("run").page)
    assert is_in_view(page, ".node:has-text('Start')")
    assert page.locator(".node text").first.bounding_box()["height"] >= 10
    slide(page, 1, "Round 1")
    assert is_in_view(page, ".node:has-text('~')")
    slide(page, 2, "Round 2")
    assert is_in_view(page, '.edge > polygon[stroke="#16794c"]')


class Talk(pgraph.World):
    def tools(self):
        return [track, resend, self.respond]

    def respond(self, message: str) -> str:
        """Say something to the customer."""
        self.over = message == "Bye."
        return f"{HEBREW} P1!"

    def score(self, episode):
        return 1.0


@pytest.mark.slow
def test_a_conversation_reads_as_one_with_both_arms_aligned(visit):
    turns = [
        call("respond", message='Hello.\nWhich "parcel"?'),
        call("track", parcel=f'{HEBREW}" {ARABIC} 1'),
        call("track", parcel="P1", **{HEBREW: ARABIC}),
        call("respond", message="Bye."),
    ]
    chat = json.dumps([{"role": "user", "content": "Help.\nPlease."}])
    env = pgraph.Environment(tasks=[{"input": f'{chat[:-3]}{n}"}}]'} for n in range(4)], world=Talk, simulated=True)
    graph = helpful(add_nodes=HELPFUL["add_nodes"][:1], add_edges=edges(("Start", "track"), ("track", "End")))
    evolve(env=env, graph=graph, rounds=0, script=lambda body: turns[len(called(body))])
    page = visit(pgraph.report("run").page)
    guided, plain = (each.locator(".step").all() for each in page.locator(".episode").all())
    assert [step.bounding_box()["y"] for step in guided] == [step.bounding_box()["y"] for step in plain]
    assert guided[0].locator(".prose").all_inner_texts() == ['to user\nHello.\nWhich "parcel"?', f"user\n{HEBREW} P1!"]
    assert "left the graph" not in guided[0].inner_text() + guided[3].inner_text()
    assert "\\" not in page.inner_text("#pair > div > .labelled")
    name, value = (each.bounding_box()["x"] for each in guided[2].locator(".call bdi").all())
    assert name < value
    first, last = guided[0].locator(".prose .text").last.evaluate(PLACES_OF_FIRST_AND_LAST_LETTER)
    assert last < first


@pytest.mark.slow
def test_links_lead_to_an_episode_and_to_ignored_advice_and_back_returns(visit):
    evolve(
        graph=helpful(), rounds=0, script=lambda body: call("apologise") if advised(body) == "resend" else solve(body)
    )
    file = pgraph.report("run").page
    page = visit(file)
    everything = column(page, 1)
    page.click(".edges tr:has-text('track → resend') [title=ignored] .link")
    assert page.inner_text("#count") == "1-4 of 4 episodes, mean score 0.00"
    page.wait_for_selector(".step:has-text('left the graph at track')")
    ignoring = column(page, 1)
    page.locator("#list tbody a").last.click()
    page.wait_for_selector(f".episode h3:has-text('episode {ignoring[-1]}')")
    address = page.evaluate("location.hash")
    page.go_back()
    page.wait_for_selector(f".episode h3:has-text('episode {ignoring[0]}')")
    page.go_back()
    page.wait_for_selector("#edge", state="hidden")
    assert column(page, 1) == everything

    passed_on = visit(file, fragment=address)
    assert (column(passed_on, 1), passed_on.inner_text(".opened a")) == (ignoring, ignoring[-1])
    oldest = visit(file, fragment="#episode=1")
    assert oldest.inner_text(".opened a") == "1" and oldest.locator("#pair").bounding_box()["y"] < 800


@pytest.mark.slow
def test_the_page_follows_a_dark_system_theme(visit):
    evolve(env=environment(), rounds=0)
    page = visit(pgraph.report("run").page)
    reds = "['color', 'backgroundColor'].map(name => parseInt(getComputedStyle(document.body)[name].slice(4)))"
    ink, ground = page.evaluate(reds)
    assert ink < 60 < 200 < ground
    page.emulate_media(color_scheme="dark")
    ink, ground = page.evaluate(reds)
    assert ground < 60 < 200 < ink
