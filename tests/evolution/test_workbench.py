"""The refiner's workbench, by tool calls and in a folder."""

import json
import shlex
import sys
from contextlib import chdir
from pathlib import Path

import pytest
import yaml

import pgraph
from tests.support.parcels import decisions, environment, solve, tasks
from tests.support.scripted import Scripted, call, calls, say, text_of

SETTLES = """
description: Track a parcel, and resend it if it is lost.
nodes:
  - {id: Start, type: STATE}
  - {id: track, description: Track the parcel., action: 'track(parcel=task)'}
  - {id: resend, description: Send it again.}
  - {id: apologise, description: Say sorry.}
  - {id: End, type: STATE}
edges:
  - {source: Start, target: track}
  - {source: track, target: resend, when: 'state == "lost"'}
  - {source: track, target: apologise, when: ALWAYS}
  - {source: resend, target: End}
  - {source: apologise, target: End}
"""
APOLOGISES = SETTLES.replace('"lost"', '"stolen"')
WORDLESS = SETTLES.replace("description: Track the parcel., ", "").replace(
    "when: 'state == \"lost\"'", "when: 'len(find_all(\"l[o0]+s+t\", state)) > 0 and 17 > len(state)'"
)
TASK = "from tests.support.parcels import environment\nenv = environment(rounds=3)\n"


def refiner(*replies):
    """Gives the replies in turn, over all conversations."""
    script = iter(replies)
    return Scripted(lambda body: next(script))


def evolve(model, env=None, /, **settings):
    settings = {"model": "none", "refiner_model": model, "out": "run", "rounds": 3, "progress": False} | settings
    return pgraph.evolve(env or environment(), **settings)


def answers(model):
    return [each["content"] for each in model.requests[-1]["messages"] if each["role"] == "tool"]


def stop_here(body):
    raise pgraph.Refused("killed")


@pytest.mark.slow
def test_a_model_looks_things_up_tries_and_submits_in_one_conversation():
    model = refiner(
        call("probe", task="train-case-1", calls=["track(parcel='P1')", "resend()"]),
        call("try", text=APOLOGISES),
        call("query", sql="SELECT facts->>'state', count(*), avg(score) FROM tasks GROUP BY 1"),
        call("episode", task="train-case-1"),
        call("episode", task="train-case-1", steps="1", expression="state + '!'"),
        call("try", replace=[{"old": "stolen", "new": "lost"}], edges=True),
        calls(("note", json.dumps({"text": "Lost parcels are resent."})), ("submit", json.dumps({"done": True}))),
    )
    result = evolve(model)
    probed, first, rows, episode, value, second = answers(model)
    assert '"lost"' in probed and "Score 1" in probed
    assert "score 0.500" in first and "4 failed" in first and "never ran: track -> resend" in first
    assert rows.splitlines()[1:] == ["late|4|1", "lost|4|0"]
    assert "[apologise]" in episode and "should have used resend" in episode and '"lost!"' in value
    assert "0.500 -> 1.000. Mended 4, broke 0" in second and "track -> resend (4, 1.00)" in second

    assert decisions(result) == ["accepted"] and result.test.graph == 1
    assert result.notebook == "Lost parcels are resent."
    assert 0 <= result.served - len(text_of(model.requests[-1]).encode()) < 200
    assert result.retained.origin["evidence"]["edges"]["1"] == [4, 1.0]
    for earlier, later in zip(model.requests, model.requests[1:], strict=False):
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]

    replayed = evolve("recorded:run", out="again")
    assert (replayed.retained.digest, replayed.notebook) == (result.retained.digest, result.notebook)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        (call("query", sql="DELETE FROM all_tasks"), "only a SELECT"),
        (call("query", sql="ATTACH 'run/run.db' AS run"), "only a SELECT"),
        (call("query", sql="SELECT * FROM pragma_database_list"), "refused"),
        (call("query", sql="SELECT * FROM _state"), "only a SELECT"),
        (call("query", sql="SELECT 1; SELECT 2"), "one statement"),
        (call("query", sql="SELECT nothing_such FROM tasks"), "no such column"),
        (call("query", sql="WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n"), "16,000"),
        (call("query", sql="WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT sum(i) FROM n"), "ran"),
        (call("query", sql="SELECT 1", graph="g'9"), "no graph"),
        (call("episode", task="train-case-1", steps="ten"), "Give steps as"),
        (call("try", text="nodes: [{id: Start}]\nedges: [{source: Start, target: Nowhere}]"), "graph.yaml:2"),
        (call("try", replace=[{"old": "absent", "new": ""}]), "0 times"),
        (call("probe", task="train-case-1", calls=["track(parcel=P1)"]), "quotes"),
        (call("submit", done=True, text=SETTLES.replace("Say sorry.", "As in train-case-3.")), "copied"),
        (call("submit", done=False), "unchanged"),
        (call("note", text="n" * 5000), "Shorten"),
        (call("guess"), "no tool"),
        (call("query"), "sql"),
    ],
)
def test_a_mistake_is_refused_with_its_cause_and_the_conversation_goes_on(asked, cause, monkeypatch):
    monkeypatch.setattr("pgraph.evolution.workbench.tables.QUERY_SECONDS", 0.1)
    model = refiner(asked, call("submit", done=True, text=SETTLES))
    assert decisions(evolve(model, test=False)) == ["accepted"]
    assert cause in answers(model)[0]


def marked_environment():
    held_out = {
        split: [each | {"input": f"SEALED {each['input']}", "facts": {"mark": "SEALED"}} for each in tasks(split, 4)]
        for split in ("validation", "test")
    }
    return environment(tasks={"train": tasks("train", 8), **held_out})


def test_nothing_of_a_held_out_task_is_served():
    tables = ("tasks", "steps", "all_tasks", "all_steps", "inputs", "graphs", "sqlite_master")
    looks = [("query", json.dumps({"sql": f"SELECT * FROM {table}"})) for table in tables]
    for name in ("validation-case-1", "test-case-1", "no-such-case-1"):
        looks += [("episode", json.dumps({"task": name})), ("try", json.dumps({"tasks": name}))]
        looks += [("probe", json.dumps({"task": name, "calls": ["resend()"]}))]
    model = refiner(call("submit", done=False, text=APOLOGISES), calls(*looks), call("submit", done=True, text=SETTLES))
    assert decisions(evolve(model, marked_environment())) == ["accepted", "accepted"]
    served = "".join(map(text_of, model.requests)).encode() + Path("run/workbench.db").read_bytes()
    assert b"TRAIN1" in served and not any(mark in served for mark in (b"SEALED", b"VALIDATION", b"TEST1"))
    assert all(each.startswith("No training task has that id.") for each in answers(model)[len(tables) :])


@pytest.mark.slow
def test_a_killed_run_goes_on_with_its_notes_and_pays_for_no_reply_twice():
    replies = [call("note", text="Half are lost."), call("try", text=APOLOGISES), call("submit", done=False)]
    replies += [call("try", text=SETTLES), call("note", text="All is known."), call("submit", done=True)]
    left, seen = iter(replies), []

    def once_each_start(body):
        if len(model.requests) > 1:
            stop_here(body)
        seen.append(text_of(body))
        return next(left)

    for _ in replies[1:]:
        with pytest.raises(pgraph.InputError, match="killed"):
            evolve(model := Scripted(once_each_start))
    result = evolve(model := Scripted(once_each_start))
    assert decisions(result) == ["accepted", "accepted"] and len(seen) == len(replies)
    assert "Half are lost." in seen[3] and result.notebook == "All is known."

    later = refiner(call("submit", done=True))
    evolve(later, environment(score=lambda task, episode: 0.5), start_from="run", out="later", test=False)
    assert "All is known." in text_of(later.requests[0])


def test_a_refiner_that_never_submits_loses_only_its_round(monkeypatch):
    monkeypatch.setattr("pgraph.evolution.workbench.conversation.MOST_TURNS", 2)
    model = refiner(call("note", text="Thinking."), say("Hm."), call("submit", done=True, text=SETTLES))
    assert decisions(evolve(model)) == ["invalid", "accepted"]
    assert "Thinking." in text_of(model.requests[-1])


def test_a_model_that_calls_none_of_its_tools_is_sent_its_episodes_in_one_request():
    whole = json.dumps(yaml.safe_load(SETTLES))
    model = Scripted(lambda body: call("finish", answer="?") if body["tools"] else say(whole))
    assert decisions(evolve(model)) == ["accepted"] and len(model.requests) == 3
    assert decisions(evolve(model)) == ["accepted"] and len(model.requests) == 3


def test_training_ends_when_nothing_fails_and_goes_on_after_a_rejection():
    Path("start.yaml").write_text(APOLOGISES)
    worse = APOLOGISES.replace('== "stolen"', '== "late"')
    model = refiner(call("submit", done=True, text=worse), call("submit", done=False, text=SETTLES))
    result = evolve(model, graph="start.yaml", rounds=5)
    assert decisions(result) == ["rejected", "accepted"] and "Round 1, rejected" in text_of(model.requests[1])


def test_an_old_graph_is_rewritten_for_a_reader_and_must_make_the_same_calls():
    Path("old.yaml").write_text(WORDLESS)
    other_calls = SETTLES.replace("parcel=task", "parcel=task[-1]")
    model = refiner(call("submit", done=True, text=other_calls), call("submit", done=True, text=SETTLES))
    result = evolve(model, graph="old.yaml", rounds=1)
    assert "Warning: " in text_of(model.requests[0]) and "8 episodes differ" in answers(model)[0]
    assert [(each.decision, each.rewrite) for each in result.rounds] == [("accepted", True)]
    assert not pgraph.check(result.graph).findings
    assert evolve(refiner(), graph="old.yaml", rounds=2).rounds == result.rounds


@pytest.mark.parametrize("most", [70, 90, 120])
def test_a_limit_on_steps_binds_every_try_and_probe_and_leaves_room_for_validation(most):
    variants = [SETTLES.replace("Say sorry.", "Say sorry" + "!" * n) for n in range(1, 6)]
    tries = [call("try", text=text, tasks="all") for text in variants]
    probes = [("probe", json.dumps({"task": "train-case-1", "calls": ["resend()"] * n})) for n in range(1, 5)]
    model = refiner(*tries, calls(*probes), call("submit", done=True, text=variants[0]))
    steps = []

    class Counting(pgraph.Listener):
        def on_episode(self, episode, purpose):
            steps.append(len(episode.steps) * (purpose.phase != "test"))

    result = evolve(model, training_steps=most, listener=Counting())
    assert decisions(result) == ["accepted"] and result.status == "finished"
    assert result.training_steps == sum(steps) <= most and f"of its {most} steps" in answers(model)[-1]


def test_a_draft_that_the_steps_left_cannot_try_is_still_validated():
    variants = [SETTLES.replace("Say sorry.", "Say sorry" + "!" * n) for n in range(1, 6)]
    tries = [call("try", text=text, tasks="all") for text in variants]
    model = refiner(*tries, call("submit", done=True, text=SETTLES))
    result = evolve(model, training_steps=70)
    assert "of its 70 steps" in answers(model)[-1]
    assert decisions(result) == ["accepted"] and result.training_steps <= 70


@pytest.mark.slow
def test_a_budget_refuses_a_try_that_would_leave_too_little_for_validation_and_the_test():
    variants = [SETTLES.replace("Say sorry.", "Say sorry" + "!" * n) for n in range(1, 9)]
    tries = [("try", json.dumps({"text": text, "tasks": "all"})) for text in variants]
    model = refiner(calls(*tries), call("submit", done=True, text=variants[0]))
    result = evolve(model, rounds=1, max_calls=160, model=Scripted(solve))
    assert "score 1.000" in answers(model)[0] and "cannot buy" in answers(model)[-1]
    assert (decisions(result), result.test.graph) == (["accepted"], 1) and sum(result.calls.values()) <= 160
    assert result.retained.origin["evidence"]["edges"]["1"] == [4, 1.0]


def test_batches_are_even_by_kind_and_results_are_given_by_kind():
    env = environment(kind=lambda task: "rare" if task.id.endswith(("1", "3")) else "usual")
    model = refiner(call("try", text=APOLOGISES), call("try", tasks="rare"), call("submit", done=True))
    evolve(model, env, training_steps=1000, test=False)
    assert "rare 0.00 (2), usual" in answers(model)[0] and "On 2 of the 8" in answers(model)[1]


def waiting_folder(cli, *solver):
    stopped = cli("evolve", "task.py", *solver or ["--model", "none"], "--refiner-model", "external", "--out", "run")
    assert stopped.exit_code == 3
    return Path(stopped.stderr.split("Workbench: ")[1].splitlines()[0])


@pytest.mark.slow
def test_an_external_refiner_works_in_a_folder_of_its_own_with_no_run_alive(cli, tmp_path):
    Path("task.py").write_text("from tests.evolution.test_workbench import marked_environment as env\n")
    Path("task.py").write_text(Path("task.py").read_text() + "env = env()\nprint('SEALED')\n")
    folder = waiting_folder(cli)
    assert not folder.is_relative_to(tmp_path / "run") and "no workbench" in cli("query", "SELECT 1").stderr
    with chdir(folder):
        Path("graph.yaml").write_text(SETTLES, encoding="utf-8-sig", newline="\r\n")
        Path("notes.md").write_text("Lost parcels are resent.")
        commands = [["try"], ["query", "SELECT * FROM steps"], ["episode", "train-case-1", "--facts"]]
        shown = [cli(*each) for each in [*commands, ["probe", "train-case-1", "apologise()", "--after", 1]]]
        assert [each.exit_code for each in shown] == [0] * 4 and "score 1.000" in shown[0].stdout
        assert "2. apologise()" in shown[3].stdout and cli("query", "DROP TABLE graphs").exit_code == 2
    assert waiting_folder(cli) == folder
    with chdir(folder):
        assert cli("submit", "--done").exit_code == 0 and "is over" in cli("try").stderr
        texts = [path.read_text() for path in folder.rglob("*") if path.is_file()] + [each.output for each in shown]
    assert not [text for text in texts if "SEALED" in text or str(tmp_path) in text]

    result = pgraph.evolve("run", progress=False)
    assert decisions(result) == ["accepted"] and result.notebook == "Lost parcels are resent."
    assert result.served > len(Path("run/replies/refiner-001-request.md").read_text()) + len(shown[1].stdout)
    assert not folder.exists() and not Path("run/request.md").exists()
    assert evolve("recorded:run", marked_environment(), out="again").retained.digest == result.retained.digest


def test_a_run_that_cannot_be_opened_names_no_path_in_the_folder(cli, tmp_path):
    Path("task.py").write_text(TASK)
    folder = waiting_folder(cli)
    Path("task.py").write_text("raise ValueError('SEALED')")
    with chdir(folder):
        failed = cli("try")
    assert failed.exit_code == 1 and "SEALED" not in failed.output and "task.py" not in failed.output
    assert "SEALED" in Path("run/workbench-error.txt").read_text()


@pytest.mark.slow
def test_what_a_try_in_the_folder_asks_of_the_solver_is_counted_and_not_asked_again(cli, serve):
    Path("task.py").write_text(TASK)
    server = serve(solve)
    with chdir(waiting_folder(cli, "--model", "openai/local", "--api-base", server.url, "--training-tokens", 10**6)):
        Path("graph.yaml").write_text(SETTLES)
        assert "score 1.000" in cli("try", "--tasks", "all").stdout
        paid = len(server.requests)
        assert cli("submit", "--done").exit_code == 0 and len(server.requests) == paid
    result = pgraph.evolve("run", progress=False)
    assert decisions(result) == ["accepted"] and result.calls["solver"] == len(server.requests)


@pytest.mark.slow
def test_a_program_starts_in_the_folder_and_its_commands_reach_the_waiting_run():
    Path("agent.py").write_text(
        "import os, pathlib, subprocess\n"
        f"pathlib.Path('graph.yaml').write_text({SETTLES!r})\n"
        "tried = subprocess.check_output(['./pgraph', 'try'], text=True)\n"
        "pathlib.Path('notes.md').write_text(tried + str(sorted(os.listdir())))\n"
        "subprocess.check_call(['./pgraph', 'submit', '--done'], stdout=subprocess.DEVNULL)\n"
    )
    result = evolve(f"command:{shlex.quote(sys.executable)} agent.py")
    assert decisions(result) == ["accepted"] and result.calls["refiner"] == 1
    assert "score 1.000" in result.notebook and "agent.py" not in result.notebook
