import gzip
import json
import sqlite3
from pathlib import Path

import pytest

import pgraph
from tests.api.test_modes import script as every_mode
from tests.support.benching import desk
from tests.support.parcels import HARMFUL, HELPFUL, all_roles, edges, environment, evolve, role_of
from tests.support.scripted import Scripted, advised, call, called, say

LOST, LATE = 'track -> resend when state == "lost"', 'track -> apologise when state != "lost"'


def uses(view):
    return {str(each.edge): (each.offered, each.taken, each.score) for each in view.edges}


def graph(**changes):
    return pgraph.Edits(**HELPFUL | changes).apply(pgraph.Graph.smallest())


@pytest.mark.slow
def test_a_run_shows_its_verdict_cost_rounds_and_edges(cli):
    result, _ = evolve(HELPFUL, HARMFUL)
    text = cli("show", "run").stdout
    assert text.splitlines()[1] == result.verdict
    assert text.index("Paid for") < text.index("Round 1: accepted") < text.index("Round 2: rejected") < text.index(LOST)
    data = json.loads(cli("show", "run", "--json").stdout)
    assert data == pgraph.show("run").model_dump(mode="json")
    assert (data["status"], data["test"]["diff"]) == ("finished", 0.5)
    assert data["usage"]["solver"]["calls"] == result.calls["solver"]
    assert result.verdict in " ".join(str(pgraph.show("run")).split())


@pytest.mark.slow
def test_a_round_shows_its_edits_with_their_text_and_an_episode_its_advice(cli):
    evolve(HELPFUL, HARMFUL)
    text = cli("show", "run", "--round", 2).stdout
    assert "+ edge Start -> End, guidance 'Give up straight away.'" in text
    assert "round 2: train" in text and "round 1: train" not in text
    plain, guided = pgraph.show("run", task="test-case-1").episodes
    assert [(each.agent, each.score) for each in (plain, guided)] == [("ReAct", 0), ("graph 1", 1)]
    assert "advice   Next step: call resend." in cli("show", "run", "--episode", guided.id).stdout
    assert "should have used resend" in cli("show", "run", "--episode", plain.id).stdout


@pytest.mark.parametrize(
    "settings", [{}, {"protocol": "paper"}, {"mode": "strict"}, {"mode": "planned"}, {"review": True}], ids=str
)
def test_an_edge_counts_the_episodes_that_took_it(settings):
    evolve(graph=graph(), rounds=0, script=every_mode, **settings)
    found = uses(pgraph.show("run").runs[0])
    assert found["Start -> track"] == (8, 8, 1)
    assert found[LOST] == found[LATE] == found["resend -> End"] == (4, 4, 1)


def test_advice_that_is_ignored_is_offered_and_not_taken(cli):
    def stubborn(body):
        return call("apologise") if advised(body) == "resend" else all_roles()(body)

    evolve(graph=graph(), rounds=0, script=stubborn)
    found = uses(pgraph.show("run").runs[0])
    assert (found[LOST], found[LATE], found["apologise -> End"]) == ((4, 0, None), (4, 4, 1), (8, 8, 0.5))
    (record,) = pgraph.episodes("run", task="test-case-1", stage="test graph")
    assert [step["followed"] for step in record["steps"]] == [True, False, True]
    assert "Step 2, at track, left the graph" in cli("show", "run", "--episode", record["id"]).stdout


def test_edges_through_states_after_failures_and_beyond_finish_are_counted():
    def track(parcel: str) -> dict:
        """Find a parcel."""
        raise pgraph.ToolError("down")

    nodes = [*HELPFUL["add_nodes"], {"id": "think", "type": "REASONING"}, {"id": "finish"}]
    way = [("Start", "track"), ("track", "think", {"on_error": True}), ("think", "apologise")]
    way += [("apologise", "finish"), ("finish", "End")]
    unused = [("track", "resend"), ("resend", "End")]
    env = environment(tools=[track, *environment().tools[1:]])
    evolve(env=env, graph=graph(add_nodes=nodes, add_edges=edges(*way, *unused)), rounds=0)
    taken = {(e.edge.source, e.edge.target): e.taken for e in pgraph.show("run").runs[0].edges}
    assert taken == {edge[:2]: 8 for edge in way} | dict.fromkeys(unused, 0)


def test_episodes_export_as_jsonl(cli):
    evolve(HELPFUL)
    assert cli("show", "run", "--jsonl", "all.jsonl").exit_code == 0
    records = list(map(json.loads, Path("all.jsonl").read_text().splitlines()))
    assert records == list(pgraph.episodes("run"))
    assert len(records) == sqlite3.connect("run/run.db").execute("SELECT count(*) FROM episodes").fetchone()[0]
    assert [step["tool"] for step in records[0]["steps"]] == ["track", "apologise", "finish"]
    assert pgraph.show("run", stage="test", jsonl="test.jsonl.gz").episodes == 16
    assert len(gzip.decompress(Path("test.jsonl.gz").read_bytes()).splitlines()) == 16


@pytest.mark.slow
def test_a_run_can_be_read_while_it_writes_and_goes_on_while_it_is_read():
    seen, readers = [], []

    def script(body):
        if role_of(body) == "refiner":
            seen.append(pgraph.show("run"))
            readers.append(pgraph.episodes("run"))
            next(readers[-1])
        return all_roles(HELPFUL, HARMFUL)(body)

    result, _ = evolve(script=script, rounds=2)
    assert result.status == "finished"
    assert [(view.status, len(view.runs[0].rounds)) for view in seen] == [("unfinished", 0), ("unfinished", 1)]
    assert 0 < seen[0].usage["solver"].calls < seen[1].usage["solver"].calls
    assert 1 + len(list(readers[0])) == 6 + 4  # the start's validation and one batch, as when it was opened


@pytest.mark.slow
def test_a_comparison_of_several_runs_finished_or_not(cli, monkeypatch):
    monkeypatch.setattr("pgraph.commands.bench.study.write_files", lambda _: [])
    seen = []

    def second(body):
        if not seen and not called(body):
            seen.append(str(pgraph.show("study")))
        return desk(body)

    models = [Scripted(desk, "one"), Scripted(second, "two")]
    result = pgraph.bench("order-desk", models=models, split=(2, 2, 2), rounds=1, out="study", progress=False)
    assert "No verdict here: the run has not finished." in seen[0] and "test pgraph" in seen[0]
    view = pgraph.show("study")
    assert [verdict.split(":")[0] for verdict in view.verdicts] == [
        "order-desk, one. No clear gain",
        "order-desk, two. No clear gain",
    ]
    assert view.usage["solver"].calls == result.calls["solver"]
    refused = cli("show", "study", "--round", 1)
    assert refused.exit_code == 2 and str(view.runs[1].folder) in refused.stderr
    assert pgraph.show(view.runs[1].folder).status == "part"
    assert pgraph.show(view.runs[1].folder, round=1).round.number == 1


def test_terminal_codes_in_a_task_stay_text(cli):
    tasks = [{"id": f"[red]{n}\x1b[2J", "input": f"Where is P{n} \x1b]0;x\x07 [bold]"} for n in range(4)]
    evolve(env=environment(tasks=tasks, score=lambda task, episode: 1.0), rounds=0)
    for text in (cli("show", "run", "--episode", 1).stdout, cli("show", "run", "--stage", "test").stdout):
        assert "\x1b" not in text and "[red]" in text


def test_text_that_is_no_unicode_survives_json_and_jsonl(cli):
    evolve(rounds=0, script=lambda body: say("half \ud83d"))
    assert (
        json.loads(cli("show", "run", "--episode", 1, "--json").stdout)["episode"]["steps"][0]["text"] == "half \ud83d"
    )
    pgraph.show("run", episode=1, jsonl="one.jsonl")
    assert json.loads(Path("one.jsonl").read_text())["steps"][0]["text"] == "half \ud83d"


def test_bad_input_is_named(cli):
    evolve(HELPFUL)
    Path("damaged").mkdir()
    Path("damaged/run.db").write_text("This is no database, though it is long enough to be taken for one." * 9)
    for arguments, cause in [
        (["show", "nowhere"], "nowhere: this is no run folder"),
        (["show", "damaged"], "damaged"),
        (["show", "run", "--round", 0], "there is no round 0"),
        (["show", "run", "--episode", 10**30], "there is no episode with the id"),
        (["show", "run", "--task", "x", "--jsonl", "x.jsonl"], "there is no episode with the task 'x'"),
        (["show", "run", "--round", 1, "--stage", "test"], "not both"),
        (["show", "run", "--jsonl", "run/run.db"], "must end in .jsonl"),
    ]:
        outcome = cli(*arguments)
        assert (outcome.exit_code, cause in outcome.stderr) == (2, True), outcome.stderr
    assert not Path("x.jsonl").exists()


def test_a_long_list_says_what_it_leaves_out(cli, monkeypatch):
    monkeypatch.setattr("pgraph.display.inspection.listings._MOST_LISTED", 10)
    evolve(HELPFUL)
    assert "And 6 more" in cli("show", "run", "--stage", "test").stdout
    assert len(pgraph.show("run", stage="test").episodes) == 16


def test_an_export_that_fails_leaves_the_earlier_file(cli):
    evolve(HELPFUL)
    Path("all.jsonl").write_text("earlier")
    assert cli("show", "run", "--task", "x", "--jsonl", "all.jsonl").exit_code == 2
    assert [file.read_text() for file in Path().glob("*all.jsonl*")] == ["earlier"]
