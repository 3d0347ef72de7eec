"""What is shown of a run that was resumed, scored anew or repeated under several seeds is still true."""

import re

import pytest

import pgraph
from tests.evolution.test_workbench import SETTLES, refiner
from tests.runtime.test_spoiled import TASKS, Judge, Judged, settings
from tests.support.benching import compare, desk
from tests.support.pages import column
from tests.support.parcels import HELPFUL, all_roles, edges, environment, evolve, score
from tests.support.scripted import Scripted, call, text_of

pytestmark = pytest.mark.slow
FIRST_ONLY = edges(("track", "resend", {"when": 'state == "lost" and "1" in task'}))
HALF = HELPFUL | {"add_edges": [*FIRST_ONLY, *(each for each in HELPFUL["add_edges"] if each["target"] != "resend")]}
REST = {"delete_edges": edges(("track", "resend")), "add_edges": HELPFUL["add_edges"][1:2]}


def printed(folder="run", **wanted):
    return " ".join(str(pgraph.show(folder, **wanted)).split())


def refusing(sign, script):
    def answer(body):
        if sign in text_of(body):
            raise pgraph.Refused("stopped here")
        return script(body)

    return answer


def test_a_resumed_run_that_stops_does_not_pass_an_old_test_off_as_its_own(visit):
    evolve(HALF)
    assert "Resumed" not in printed()
    with pytest.raises(pgraph.PgraphError):
        evolve(script=refusing("This is round 3", all_roles(HALF, REST)), rounds=3)
    page = visit(pgraph.report("run").page)
    for text in (printed(), page.inner_text("body")):
        assert "graph 2, is untested. The last test was of graph 1." in text and "Resumed once" in text
    assert "test ReAct" in (so_far := page.inner_text(".grid:has-text('So far')")) and "test graph" not in so_far
    assert "test graph (graph 1)" in printed()
    assert re.search(r"written on \d{4}-\d\d-\d\d \d\d:\d\d", page.inner_text(".history"))


def test_a_stopped_comparison_does_not_deny_the_scores_that_it_shows(visit):
    compare(methods="react", workbench=False)
    with pytest.raises(pgraph.PgraphError, match="stopped here"):
        compare(Scripted(refusing("add_nodes", desk)), methods="react,pgraph", workbench=False)
    for text in (printed("out"), visit(pgraph.report("out").page).inner_text("#summary")):
        assert "test react" in text and "no method was scored" not in text


def seeds():
    env = environment(tasks=environment().tasks | {"test": [*map(parcel, range(14))]})
    options = {"seeds": "0,1,2", "split_seed": 0, "split": None, "workbench": False, "out": "run"}
    compare(Scripted(all_roles(HELPFUL)), env, methods="react,static,local-raw,pgraph", **options)


def parcel(number):
    return {"id": f"t{number}", "input": f"Where is T{number}", "answer": "resend" if number % 2 else "apologise"}


def test_every_seed_has_react_beside_it(visit, shared):
    page = visit(shared(seeds) / "report.html")
    page.select_option("#stage", "test pgraph")
    for run in pgraph.show(shared(seeds)).runs:
        page.select_option("#run", run.folder.name)
        page.select_option("#outcome", "")
        assert "-" not in column(page, 7)
        page.select_option("#outcome", "better than ReAct")
        assert len(column(page, 1)) == 7


def test_only_the_graphs_own_method_is_counted_on_its_edges(visit, shared):
    first = pgraph.show(shared(seeds)).runs[0]
    own = sum(each["episodes"] for each in first.stages if each["graph"] == first.rounds[0].candidate) - 2 * 14
    assert (first.edges[0].offered, first.edges[0].taken) == (own, own)
    assert "left the graph" not in printed(
        first.folder, episode=pgraph.show(first.folder, stage="test static").episodes[1].id
    )
    page = visit(shared(seeds) / "report.html")
    page.locator(".viewer:visible .edges [title=taken] .link").first.click()
    assert f"of {own} episodes" in page.inner_text("#count")


def test_a_link_keeps_its_meaning_or_says_that_it_has_none(visit):
    evolve(HALF)
    page = visit(pgraph.report("run").page)
    page.click(".edges tr:has-text('track → apologise') [title=taken] .link")
    address, opened = page.evaluate("location.hash"), page.inner_text(".opened")
    evolve(HALF, REST)
    page = visit(pgraph.report("run").page, fragment=address)
    assert "track → apologise" in page.inner_text("#edge") and set(column(page, 4)) == {"graph 1"}
    assert page.is_hidden("#missing") and page.inner_text(".opened").split()[:2] == opened.split()[:2]
    for fragment in ("#episode=9999", "#episode=1&key=0123456789ab", "#took=3&edge=track"):
        page.evaluate("hash => (location.hash = hash)", fragment)
        page.wait_for_selector("#missing .message")
        assert page.is_hidden("#pair")
        page.evaluate("location.hash = '#episode=2'")
        page.wait_for_selector("#pair h3:has-text('episode 2')")


def test_an_ablation_made_before_the_scorer_changed_is_not_shown_as_current(visit):
    def halved(task, episode):
        return score(task, episode)[0] / 2

    def ablate(env):
        pgraph.ablate("run", env=env, model=Scripted(all_roles(HELPFUL)), progress=False)

    evolve(HELPFUL)
    ablate(environment())
    assert "0/3/3" in printed()
    evolve(HELPFUL, env=environment(score=halved))
    page = visit(pgraph.report("run").page)
    assert page.locator(".worth, .helps-here").count() == 0 and pgraph.show("run").runs[0].ablation is None
    assert all("before the run's scorer" in text for text in (printed(), page.inner_text(".outdated")))
    ablate(environment(score=halved))
    assert "-0.25" in printed() and "before the run's scorer" not in printed()


def test_episodes_that_were_left_out_are_listed_and_enter_no_mean(visit):
    env = pgraph.Environment(tasks=TASKS, world=Judged, roles=["judge"], simulated=True)
    pgraph.evolve(env, judge_model=Judge(), **settings())
    assert len(pgraph.show("run").runs[0].left_out) == len(re.findall(r"\d left out", printed())) == 2
    page = visit(pgraph.report("run").page)
    assert page.inner_text("#count").endswith("mean score 1.00 without the 2 left out")
    page.click(".left-out summary")
    page.locator(".left-out a").first.click()
    page.wait_for_selector("#pair .text:text-is('poison')")
    page.select_option("#outcome", "less than full")
    assert page.inner_text("#count") == "No episodes."


def test_the_refiners_notebook_and_what_it_was_served_are_shown(visit):
    model = refiner(
        call("try", text=SETTLES), call("note", text="Lost <b>ones</b> go again."), call("submit", done=True)
    )
    result = pgraph.evolve(environment(), model="none", refiner_model=model, out="run", progress=False)
    for text in (printed(), visit(pgraph.report("run").page).inner_text("body")):
        assert "Lost <b>ones</b> go again." in text and f"{result.served:,}" in text
