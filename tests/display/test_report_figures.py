"""The report's figures, against the run's database."""

import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

import pgraph
from tests.support.pages import slide
from tests.support.parcels import HELPFUL, all_roles, edges, environment, evolve, role_of, tasks
from tests.support.scripted import Scripted

pytestmark = pytest.mark.slow


class Priced(Scripted):
    """A call costs 5 cents, and 55 are set aside until it ends."""

    def most_usd(self, request):
        return 0.55

    async def complete(self, request):
        return replace(await super().complete(request), usd=0.05)


def stored(query, folder="run"):
    with closing(sqlite3.connect(f"{folder}/run.db")) as db:
        return db.execute(query).fetchall()


def snapshot(name, folder="run"):
    """Writes a report, and returns what it must show."""
    pgraph.report(folder, f"{name}.html")
    [(calls, tokens, usd)] = stored(
        "SELECT count(*), sum(input_tokens + output_tokens), sum(usd) FROM calls WHERE seconds IS NOT NULL", folder
    )
    return {
        "figures": {"cost": usd, "model calls": calls, "tokens": tokens},
        "looks": stored("SELECT count(*) FROM test_looks", folder)[0][0],
        "stages": stored("SELECT count(*), avg(score) FROM episodes GROUP BY purpose, graph ORDER BY min(id)", folder),
    }


def figures(page):
    names, values = (page.locator(f".figures {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return {name: float(re.sub("[$,%]", "", value)) for name, value in zip(names, values, strict=True)}


def checked(page, expected, status):
    assert page.inner_text("header .badge") == status
    assert {name: figures(page)[name] for name in expected["figures"]} == pytest.approx(expected["figures"])
    assert f"Looks at the test split: {expected['looks']}." in page.inner_text("#summary")
    for position, (episodes, score) in enumerate(expected["stages"], 1):
        page.select_option("#stage", index=position)
        assert page.inner_text("#count").endswith(f"of {episodes} episodes, mean score {score:.2f}")
    assert page.locator("#stage option").count() == len(expected["stages"]) + 1
    return page


def test_a_stopped_running_finished_and_resumed_run_show_what_is_stored(visit):
    expected = {}

    def script(body):
        if role_of(body) == "refiner" and "running" not in expected and "finished" in expected:
            expected["running"] = snapshot("running")
        return all_roles(HELPFUL)(body)

    with pytest.raises(pgraph.Stopped):
        evolve(model=Priced(script), rounds=0, max_calls=20)
    expected["stopped"] = snapshot("stopped")
    evolve(model=Priced(script), rounds=0)
    expected["finished"] = snapshot("finished")
    evolve(model=Priced(script), rounds=1)
    expected["resumed"] = snapshot("resumed")

    assert "No verdict" in checked(visit("stopped.html"), expected["stopped"], "stopped").inner_text(".verdict")
    assert figures(checked(visit("finished.html"), expected["finished"], "finished"))["graph, on test"] == 0.5
    running = checked(visit("running.html"), expected["running"], "unfinished")
    assert "No verdict" in running.inner_text(".verdict")
    assert "under way or were cut off, 1. They may cost up to $0.5500 more." in running.inner_text("#summary")
    resumed = checked(visit("resumed.html"), expected["resumed"], "finished")
    for stage, score in (("test graph (graph 0)", 0.5), ("test graph (graph 1)", figures(resumed)["graph, on test"])):
        resumed.select_option("#stage", stage)
        assert resumed.inner_text("#count") == f"1-8 of 8 episodes, mean score {score:.2f}"
        assert len(pgraph.show("run", stage=stage).episodes) == 8


def compare(script=None, env=None, **settings):
    settings = {"model": Priced(script or all_roles(HELPFUL)), "out": "run", "progress": False} | settings
    return pgraph.bench(env or environment(), **settings)


def test_a_comparison_that_was_started_again_or_stopped_has_no_verdict(visit):
    expected = {}

    def script(body):
        if role_of(body) == "refiner" and not expected:
            expected.update(snapshot("again"))
        return all_roles(HELPFUL)(body)

    compare(rounds=0)
    compare(script, rounds=1)
    assert "No verdict" in checked(visit("again.html"), expected, "unfinished").inner_text(".verdict")

    whole = compare(out="whole", methods="react,pgraph,guide-only").calls
    for out, most in (("late", sum(whole.values()) - 1), ("early", 25)):
        with pytest.raises(pgraph.Stopped):
            compare(out=out, methods="react,pgraph,guide-only", max_calls=most, rounds=int(out == "late"))
    late = snapshot("late", "late")
    page = checked(visit("late.html"), late, "stopped")
    assert page.inner_text(".verdict").startswith("No verdict. Not scored: guide-only.")
    early = snapshot("early", "early")
    assert early["looks"] == 1
    checked(visit("early.html"), early, "stopped")


def test_a_verdict_agrees_with_the_corrected_p_and_the_best_method_is_first(visit):
    env = environment(tasks={"train": tasks("train", 8), "validation": tasks("val", 6), "test": tasks("test", 12)})
    alone = compare(env=env).methods["pgraph"].against_react
    assert alone.outcome == "clear gain"
    compare(env=env, methods="react,rap,guide-only,pgraph", repeats=2)
    page = visit(pgraph.report("run").page)
    paired = page.locator(".grid:has-text('Paired by task')")
    holm = next(at for at, name in enumerate(paired.locator("th").all_inner_texts()) if "Holm" in name)
    p = paired.locator("tr:has-text('pgraph')").last.locator("td").nth(holm).inner_text()
    verdict = page.inner_text(".verdict.no-clear-gain")
    assert float(p) > 0.05 and f"all the pairs that were compared, p is {p}." in verdict
    table = page.locator(".grid").first
    scores = table.locator("td:nth-child(2)").all_inner_texts()
    assert scores == sorted(scores, reverse=True) and table.locator(".leading td").first.inner_text() == "pgraph"


def test_a_score_is_rounded_alike_everywhere(visit):
    evolve(env=environment(score=lambda task, episode: float(task.id[-1] < "5")), rounds=0)
    page = visit(pgraph.report("run").page)
    page.select_option("#stage", "test graph")
    assert "scored 0.62" in page.inner_text(".verdict") and page.inner_text("#count").endswith("mean score 0.62")


def test_one_of_two_parallel_edges_is_removed_and_counted_in_its_own_graph(visit):
    rare, usual = edges(*(("track", "resend", {"when": f'state == "{state}"'}) for state in ("stolen", "lost")))
    start = pgraph.Edits(**HELPFUL).apply(pgraph.Graph.smallest())
    start = start.replace(edges=[start.edges[0], rare, *start.edges[1:]])
    env = environment(score=lambda task, episode: 0.5)
    evolve({"delete_edges": [rare], "add_edges": [usual]}, env=env, graph=start)
    page = visit(pgraph.report("run").page)
    slide(page, 1, "Round 1")
    assert page.locator(".frame:visible li").all_inner_texts() == ["- edge track -> resend, when 'state == \"stolen\"'"]
    assert "stolen" in page.inner_text(".edges tr:has(.removed)")
    [(old,), (new,)] = stored("SELECT count(*) FROM episodes WHERE graph != '' GROUP BY graph ORDER BY min(id)")
    counted = page.inner_text(".counted")
    assert f"Counted in the {new} episodes of graph 1." in counted
    assert f"Removed edges are counted in the {old} episodes of graph 0." in counted
