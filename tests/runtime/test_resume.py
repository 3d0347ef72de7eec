import math
import sqlite3
from pathlib import Path

import pytest

import pgraph
from tests.support import parcels
from tests.support.parcels import HARMFUL, HELPFUL, all_roles, decisions, environment, evolve
from tests.support.scripted import Scripted


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"env": environment(tasks=parcels.tasks("other", 12))}, "data"),
        ({"env": environment(tools=[parcels.track, parcels.apologise])}, "tools"),
        ({"env": environment(description="Be curt.")}, "task description"),
        ({"graph": pgraph.Edits.model_validate(HARMFUL).apply(pgraph.Graph.smallest())}, "graph"),
        ({"model": Scripted(all_roles(HELPFUL), "another")}, "solver model"),
        ({"protocol": "paper"}, "protocol"),
    ],
)
def test_a_changed_run_is_refused_naming_what_changed(change, named):
    first, _ = evolve(HELPFUL)
    with pytest.raises(pgraph.InputError, match=f"differs in: {named}"):
        evolve(HELPFUL, **change)
    assert evolve(HELPFUL)[0] == first


def test_changed_prompts_are_refused(monkeypatch):
    evolve(HELPFUL)
    monkeypatch.setattr("pgraph.core.prompts.Prompts.digest", lambda self: "reworded")
    with pytest.raises(pgraph.InputError, match="differs in: prompts"):
        evolve(HELPFUL)


@pytest.mark.slow
def test_more_rounds_continue_and_each_new_graph_is_a_look_at_the_test():
    assert evolve(HARMFUL, test=False)[0].test_looks == 0
    assert evolve(HARMFUL)[0].test_looks == evolve(HARMFUL)[0].test_looks == 1
    longer, _ = evolve(HARMFUL, HELPFUL)
    assert (decisions(longer), longer.test_looks) == (["rejected", "accepted"], 2)
    with pytest.raises(pgraph.InputError, match="has 2 rounds already"):
        evolve(HARMFUL)
    assert pgraph.load_graph("run").edges == longer.retained.edges


@pytest.mark.slow
def test_without_out_a_run_is_new():
    assert evolve(HELPFUL, out=None)[0].out != evolve(HELPFUL, out=None)[0].out


@pytest.mark.slow
@pytest.mark.parametrize("bad", [math.nan, None, 1.5, -1, "1", (None, "text"), ZeroDivisionError("oops")])
def test_a_bad_score_is_an_error_naming_the_task_and_the_scorer_can_be_mended(bad):
    def broken(task, episode):
        if task.id != "validation-case-3":
            return 0.25
        if isinstance(bad, Exception):
            raise bad
        return bad

    with pytest.raises(pgraph.InputError, match="validation-case-3"):
        evolve(HELPFUL, env=environment(score=broken))
    mended, clean = evolve(HELPFUL)[0], evolve(HELPFUL, out="clean")[0]
    assert (mended.rounds, mended.calls) == (clean.rounds, clean.calls)


@pytest.mark.slow
def test_real_reads_are_journaled_so_that_changing_results_still_replay():
    reads = []

    @pgraph.tool(effect="read")
    def track(parcel: str) -> dict:
        reads.append(parcel)
        return {**parcels.track(parcel), "at": len(reads)}

    env = environment(
        tools=[track, parcels.resend, parcels.apologise], simulated=False, allow_writes=["resend", "apologise"]
    )
    first, _ = evolve(HELPFUL, env=env)
    with sqlite3.connect("run/run.db") as db:
        db.execute("DELETE FROM episodes")
        db.execute("DELETE FROM steps")
    count = len(reads)
    again, model = evolve(HELPFUL, env=env)
    played_twice = first.model_copy(update={"training_steps": 2 * first.training_steps})
    assert (again, model.requests, len(reads)) == (played_twice, [], count)


def test_a_damaged_or_newer_database_is_refused_and_left_as_it_is():
    evolve(HELPFUL)
    with sqlite3.connect("run/run.db") as db:
        db.execute("INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('pgraph', 'format_999')")
    db.close()
    with pytest.raises(pgraph.InputError, match="newer pgraph"):
        evolve(HELPFUL)
    Path("run/run.db").write_bytes(b"rubbish" * 999)
    with pytest.raises(pgraph.InputError, match="damaged"):
        evolve(HELPFUL)
    assert Path("run/run.db").read_bytes() == b"rubbish" * 999


def test_a_users_own_graph_in_the_run_folder_is_not_overwritten():
    graph = pgraph.Edits.model_validate(HARMFUL).apply(pgraph.Graph.smallest())
    pgraph.save_graph(graph, "run/graph.yaml")
    with pytest.raises(pgraph.InputError, match="would be lost"):
        evolve(HELPFUL)
    with pytest.raises(pgraph.InputError, match="would write over its starting graph"):
        evolve(HELPFUL, graph="run/graph.yaml")
    assert pgraph.load_graph("run/graph.yaml") == graph
