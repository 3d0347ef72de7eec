import json
import re
from base64 import b64decode
from html import unescape
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import pytest

import pgraph
from tests.support.benching import desk
from tests.support.pages import column, marks, slide
from tests.support.parcels import HARMFUL, HELPFUL, all_roles, edges, environment, evolve, role_of, tasks
from tests.support.scripted import Scripted, say

REWORDED = {"delete_edges": edges(("resend", "End")), "add_edges": edges(("resend", "End", {"guidance": "Then stop."}))}
MARKUP = '</script><img src="x.png" class="planted"> <b>&amp; {{ 7 * 7 }} \\N $a$'


@pytest.mark.slow
def test_a_report_and_its_figures_are_written(cli):
    result, _ = evolve(HELPFUL, HARMFUL)
    written = json.loads(cli("report", "run", "--figures", "figures", "--json").stdout)
    page = Path(written["page"]).read_text()
    assert written["page"] == "run/report.html"
    assert page.index(result.verdict) < page.index("Paid for") < page.index("Give up straight away.")
    names = [Path(file).name for file in written["figures"]]
    assert names == ["rounds.svg", "rounds.png", "graph.svg", "graph.png"]
    assert all(Path("figures", name).read_bytes().startswith(b"\x89PNG") for name in names[1::2])
    assert "resend" in "".join(ElementTree.parse("figures/graph.svg").getroot().itertext())
    for arguments, cause in [
        (["--out", "run/run.db"], "must end in .html"),
        (["--out", "run/run.db/page.html"], "cannot be written"),
        (["--figures", "run/run.db"], "cannot be written"),
    ]:
        outcome = cli("report", "run", *arguments)
        assert (outcome.exit_code, cause in outcome.stderr) == (2, True), outcome.stderr


def test_the_closing_table_names_the_report():
    from pgraph.display.terminal import summary

    assert "  pgraph report 'my run'" in map(str, summary(evolve(out="my run", rounds=0)[0]))


@pytest.mark.slow
def test_the_slider_marks_each_rounds_changes(visit):
    evolve(HELPFUL, HARMFUL, REWORDED, "no edits here", {"add_edges": edges(("track", "nowhere"))})
    page = visit(pgraph.report("run").page)
    assert (marks(page), page.locator(".canvas .node").count()) == (set(), 5)
    slide(page, 0, "Starting graph")
    assert page.locator(".canvas .node").count() == 2
    slide(page, 1, "Round 1 accepted")
    assert {"Start → End removed", "track → resend added"} < marks(page)
    slide(page, 2, "Round 2 rejected")
    assert marks(page) == {"Start → End added"}
    assert "Give up straight away." in page.inner_text(".frame:visible")
    slide(page, 3, "Round 3")
    assert marks(page) == {"resend → End reworded"}
    for number in (4, 5):
        slide(page, number, f"Round {number} invalid")
        assert marks(page) == set()
    assert all(each.reason in page.inner_text(".rounds") for each in pgraph.show("run").runs[0].rounds)


@pytest.mark.slow
def test_filters_edges_and_the_pair_lead_to_each_other(visit):
    evolve(HELPFUL)
    page = visit(pgraph.report("run").page)
    newest = column(page, 1)
    page.click("#older")
    assert int(column(page, 1)[0]) == int(newest[-1]) - 1
    page.select_option("#stage", "test ReAct")
    assert page.inner_text("#count") == "1-8 of 8 episodes, mean score 0.50"
    page.select_option("#outcome", "less than full")
    assert column(page, 6) == ["0.00"] * 4
    page.select_option("#stage", "")
    page.select_option("#outcome", "better than ReAct")
    assert (column(page, 4), column(page, 7)) == (["graph 1"] * 4, ["0.00"] * 4)
    page.fill("#search", "test3")
    page.wait_for_selector("#pair h3:text-is('test-case-3')")
    guided, plain = page.locator(".episode").all_inner_texts()
    assert "Next step: call resend." in guided and "resend()" in guided
    assert "apologise()" in plain and "Next step" not in plain
    page.select_option("#agent", "ReAct")
    assert page.inner_text("#count") == "No episodes." and page.is_hidden("#pair")

    page.click(".canvas .node:has-text('resend')")
    assert sorted(page.locator(".edges .name").all_inner_texts()) == ["resend → End", "track → resend"]
    page.fill(".edge-search", "lost")
    (taken,) = [each.taken for each in pgraph.show("run").runs[0].edges if each.edge.target == "resend"]
    page.click(f".edges [title=taken] .link:text-is('{taken}')")
    assert f"of {taken} episodes, mean score 1.00" in page.inner_text("#count")
    page.click("#edge")
    assert column(page, 1) == newest


@pytest.mark.slow
def test_text_from_tasks_and_models_stays_text(visit):
    split = {name: tasks(name, 4) for name in ("train", "validation", "test")}
    for task in split["test"]:
        task.update(id=task["id"] + MARKUP, input=f"{task['input']} {MARKUP}")
    names = [MARKUP, "<<b>bold</b>>", "ends in \\", "nul \x00 and 注文"]
    texts = {"condition": MARKUP, "guidance": MARKUP, "pitfalls": MARKUP}
    proposal = HELPFUL | {
        "add_nodes": HELPFUL["add_nodes"] + [{"id": name, "type": "STATE", "description": MARKUP} for name in names],
        "add_edges": HELPFUL["add_edges"][:3]
        + edges(("apologise", "End"), *zip(["resend", *names], [*names, "End"], [texts] * 5, strict=True)),
    }

    def script(body):
        reply = all_roles(proposal, MARKUP)(body)
        return reply | {"content": MARKUP + "\ud800"} if role_of(body) == "solver" else reply

    env = environment(name=MARKUP, tasks=split)
    result, _ = evolve(env=env, model=Scripted(script, MARKUP), rounds=2)
    page = visit(pgraph.report("run", figures="figures").page)
    page.fill("#search", "test1")
    page.wait_for_selector("#pair h3:has-text('test-case-1')")
    for place in ("h1", ".about", "#list .task", "#pair h3", ".episode", ".edges"):
        assert MARKUP in page.locator(place).first.text_content(), place
    drawn = [
        " ".join(" ".join(node.locator("text").all_text_contents()).split()) for node in page.locator(".node").all()
    ]
    assert {"<<b>bold</b>>", "ends in \\", "nul and 注文"} < set(drawn)
    assert any(label.endswith("&amp; {{ 7 * 7 }} \\N $a$") or label.startswith("</script><img") for label in drawn)
    slide(page, 1, "Round 1 accepted")
    Path("cell.html").write_text(result._repr_html_())
    assert [each.locator(".planted").count() for each in (page, visit("cell.html"))] == [0, 0]


@pytest.mark.slow
def test_a_run_that_is_still_writing_or_has_stopped(visit):
    def script(body):
        if not Path("0.html").exists() or role_of(body) == "refiner":
            pgraph.report("run", f"{len(list(Path().glob('*.html')))}.html")
        return say("{") if role_of(body) == "guide" else all_roles(HELPFUL)(body)

    evolve(script=script, rounds=2)
    first, later = visit("0.html"), visit("2.html")
    assert first.inner_text("header .badge") == later.inner_text("header .badge") == "unfinished"
    assert first.inner_text("#count") == "No episodes."
    slide(later, 1, "Round 1 accepted")
    with pytest.raises(pgraph.Stopped) as stop:
        evolve(HELPFUL, out="short", max_calls=30)
    assert visit(pgraph.report("short").page).inner_text(".message") == str(stop.value)


@pytest.mark.slow
def test_a_comparison_pairs_a_variant_with_react_from_another_run(visit):
    settings = {"methods": "react,expel,pgraph", "variants": {"mined": {"refiner": "mine"}}, "split": (4, 2, 4)}
    result = pgraph.bench("order-desk", model=Scripted(desk), rounds=1, out="study", progress=False, **settings)
    written = pgraph.report("study", figures="figures")
    assert {"score-tokens.svg", "score-tokens.png"} < {file.name for file in written.figures}
    page = visit(written.page, width=390)
    assert f"pgraph scored {result.methods['pgraph'].score:.2f}" in page.inner_text(".verdict")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.select_option("#stage", "test mined")
    assert len(column(page, 7)) == 4 and "-" not in column(page, 7)
    page.select_option("#graph-run", index=1)
    page.wait_for_selector(".viewer:visible svg")
    slide(page, 1, "Round 1")
    Path("cell.html").write_text(result._repr_html_())
    assert "mined" in visit("cell.html").inner_text("table")


@pytest.mark.slow
@pytest.mark.parametrize("width", [390, 1366])
def test_a_large_graph_fits_the_screen_and_an_edge_can_be_found_in_it(visit, width):
    from experiments.speed.report_speed import make_run

    make_run("run", episodes=125)
    page = visit(pgraph.report("run").page, width)
    assert (page.locator(".canvas .node").count(), page.evaluate("document.documentElement.scrollWidth")) == (
        131,
        width,
    )
    page.click("text=Fit")
    before = page.locator(".canvas svg").bounding_box()["width"]
    assert before <= page.locator(".canvas").bounding_box()["width"]
    page.locator(".name button").first.click()
    assert page.locator(".canvas svg").bounding_box()["width"] > before
    assert page.locator(".canvas .edge:not(.faint)").count() == 1
    page.click("#older")
    page.select_option("#stage", "validate start")  # in another pack than the newest
    page.wait_for_selector(".episode h3:has-text('validate start')")


@pytest.mark.slow
def test_a_graph_too_large_to_draw_is_listed(visit):
    names = ["Start", *map(str, range(300)), "End"]
    chain = pgraph.Graph(nodes=[{"id": name, "type": "STATE"} for name in names], edges=edges(*pairwise(names)))
    evolve(graph=chain, rounds=0)
    page = visit(pgraph.report("run").page)
    assert "is not drawn" in page.inner_text(".canvas")
    assert page.locator(".edges tbody tr").count() == 301
    page.locator(".name button").first.click()
    page.click("text=Fit")


def test_the_page_charts_each_series_that_has_a_point():
    evolve(HELPFUL)
    (picture,) = re.findall(r'alt="Score by round" src="[^,]+,([^"]+)"', pgraph.report("run").page.read_text())
    texts = [*ElementTree.fromstring(b64decode(unescape(picture))).itertext()]
    assert {"accepted", "graph, on test", "test"} <= {*texts} and "rejected" not in texts
