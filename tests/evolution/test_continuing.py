"""Going on from a run folder, starting from another run, and what must not be lost or leak on the way."""

import shutil
import sys
from pathlib import Path

import pytest

import pgraph
from tests.support.parcels import HARMFUL, HELPFUL, all_roles, decisions, environment, evolve, prompts, tasks
from tests.support.scripted import Scripted

TASK = "from tests.support.parcels import environment\nenv = environment()\n"


@pytest.mark.slow
def test_a_run_folder_goes_on_with_its_settings_from_anywhere(monkeypatch):
    Path("project").mkdir()
    Path("project/task.py").write_text(TASK)
    pgraph.save_graph(pgraph.Edits(**HARMFUL).apply(pgraph.Graph.smallest()), "start.yaml")
    settings = {"model": "none", "seed": 3, "split": (6, 4, 4), "graph": "start.yaml", "progress": False}
    first = pgraph.evolve("project/task.py:env", rounds=0, test=False, out="project/run", **settings)
    Path("start.yaml").unlink()
    shutil.move("project", "moved")
    monkeypatch.chdir("moved/run")
    assert pgraph.evolve(".", progress=False).validation == first.validation
    later = pgraph.evolve(".", rounds=1, test=True, progress=False)
    assert (len(later.rounds), later.test.n, later.retained.origin["seed"]) == (1, 4, 3)
    assert pgraph.evolve(".", progress=False) == later


@pytest.mark.slow
def test_a_run_folder_starts_no_program_unless_it_is_named_again(cli):
    Path("refine.py").write_text("open('started', 'a').write('x')\nprint('{\"add_edges\": []}')\n")
    program = f"command:{sys.executable} {Path('refine.py').resolve()}"
    pgraph.evolve("order-desk", model="none", refiner_model=program, rounds=0, out="run", progress=False)
    refused = cli("evolve", "run", "--rounds", 1)
    assert refused.exit_code == 2 and "cannot start a program" in refused.stderr
    assert cli("evolve", "run", "--rounds", 1, "--refiner-model", program).exit_code == 0
    assert pgraph.evolve("run", refiner_model=program, progress=False).calls["refiner"] == 1


@pytest.mark.slow
def test_what_cannot_be_stored_is_asked_for_again():
    evolve(HELPFUL)
    with pytest.raises(pgraph.InputError, match="Repeat the command or call"):
        pgraph.evolve("run")
    Path("task.py").write_text(TASK)
    first, model = evolve(HELPFUL, env="task.py", out="named")
    with pytest.raises(pgraph.InputError, match="give model again"):
        pgraph.evolve("named")
    assert pgraph.evolve("named", model=Scripted(model.script), progress=False).rounds == first.rounds


@pytest.mark.slow
def test_a_new_run_starts_from_anothers_graph_and_rejections():
    undo = {"delete_nodes": ["resend"]}
    first, _ = evolve(HELPFUL, undo, revisions=0, batch=8)
    assert decisions(first) == ["accepted", "rejected"]
    second, model = evolve({"add_edges": []}, start_from="run", out="second")
    assert second.retained.digest == first.retained.digest
    assert "in an earlier run" in prompts(model, "refiner")[0]


@pytest.mark.slow
def test_a_graph_is_never_tested_on_tasks_that_it_has_seen():
    def tasks_of(folder, *phases):
        return {each["task"] for each in pgraph.episodes(folder) if each["stage"].startswith(phases)}

    env = environment(tasks=tasks("pool", 40), batch=8)
    first, _ = evolve(HELPFUL, env=env)
    seen = tasks_of("run", "round", "validate")
    assert "POOL" not in first.graph.read_text() and len(first.retained.origin["seen"].split()) == len(seen)

    pgraph.versions("run", 1, out="version.yaml")
    evolve({"add_edges": []}, env=env, graph="run", seed=2, out="child")
    for number, graph in enumerate(["run", "version.yaml", "child"]):
        result, _ = evolve(env=env, graph=graph, rounds=0, seed=1, out=f"again{number}")
        assert 0 < result.test.n < 10 and not tasks_of(f"again{number}", "test") & seen

    variants = {"fixed": {"graph": "run", "rounds": 0}}
    options = {"methods": ["react"], "variants": variants, "seed": 1, "out": "bench", "progress": False}
    (table,) = pgraph.bench(env, model=Scripted(all_roles()), **options).tables
    assert table.methods["react"].scores.keys() == table.methods["fixed"].scores.keys() == tasks_of("again0", "test")

    renamed = [{**each, "id": f"new{n}"} for n, each in enumerate(tasks("pool", 40)) if each["id"] in seen]
    with pytest.raises(pgraph.InputError, match="No test task is held out"):
        evolve(env=environment(tasks={"test": renamed}), graph="run", rounds=0, out="renamed")


@pytest.mark.parametrize("given_splits", [False, True])
def test_copies_of_a_task_count_once(given_splits):
    copies = [
        {**each, "id": f"{each['id']}-{n}", "input": each["input"] + " " * n}
        for each in tasks("x", 12)
        for n in range(5)
    ]
    env = environment(tasks={"train": tasks("train", 6), "test": copies} if given_splits else copies)
    assert evolve(HELPFUL, env=env)[0].test.n == (12 if given_splits else 3)


@pytest.mark.slow
@pytest.mark.parametrize("command", [pgraph.evolve, pgraph.bench])
@pytest.mark.parametrize(("old", "new"), [("Help with parcels.", "My own words."), ("nodes:", "# A note.\nnodes:")])
def test_an_edited_graph_file_is_never_written_over(command, old, new):
    def run():
        command(environment(), model=Scripted(all_roles(HELPFUL)), out="run", progress=False)

    run()
    file = Path("run/graph.yaml")
    file.write_text(edited := file.read_text().replace(old, new))
    with pytest.raises(pgraph.InputError, match="would be lost"):
        run()
    assert file.read_text() == edited
