import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import pgraph
from pgraph.envs.bundled.tau2_telecom import checkout as source
from pgraph.errors import InputError
from tests.support import tau2_stand_in
from tests.support.archives import serving_zip
from tests.support.gold import load, play, play_guided
from tests.support.scripted import Scripted, call, called, say, text_of

TRANSFER = "transfer_to_human_agents"
on_the_real_one = pytest.mark.parametrize("checkout", [pytest.param("real", marks=pytest.mark.slow)], indirect=True)
on_the_stand_in = pytest.mark.parametrize("checkout", ["stand-in"], indirect=True)


@pytest.fixture(params=["stand-in", pytest.param("real", marks=pytest.mark.slow)])
def checkout(request, tmp_path, monkeypatch):
    if request.param == "stand-in":
        monkeypatch.setattr(source, "PACKAGES", ("loguru",))
        for name, text in tau2_stand_in.files().items():
            (tmp_path / "tau2" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "tau2" / name).write_text(text)
        yield tmp_path / "tau2"
    elif os.environ.get("PGRAPH_TAU2_BENCH"):
        yield Path(os.environ["PGRAPH_TAU2_BENCH"])
    else:
        pytest.skip("$PGRAPH_TAU2_BENCH names no checkout of tau2-bench")
    source.package.cache_clear()
    for name in [name for name in sys.modules if name.partition(".")[0] == "tau2"]:
        del sys.modules[name]


def gold(task):
    return [*(call(action["name"], **action["arguments"]) for action in task.answer["actions"]), call("finish")]


def official_ids(checkout):
    return [each["id"] for each in json.loads((checkout / source.TASKS).read_text())]


def with_fault(tasks, name):
    return next(task for task in tasks if name in str(task.data))


def needing(tasks, tool):
    return next(task for task in tasks if tool in [action["name"] for action in task.answer["actions"]])


def test_gold_scores_1_with_no_needless_write(checkout):
    env, splits = load("tau2-telecom", checkout)
    for task in (task for split in splits for task in split):
        episode = play(env, task, gold(task)).episode
        assert episode.score == 1
        assert episode.measures == {"tool_calls": len(task.answer["actions"]), "needless_writes": 0}


def test_doing_nothing_scores_0(checkout):
    env, splits = load("tau2-telecom", checkout)
    assert {play(env, task).episode.score for task in splits.train} == {0}


def test_the_same_twice_though_another_task_broke_the_vpn_between(checkout):
    env, splits = load("tau2-telecom", checkout)
    broken = with_fault(splits.train, "break_vpn")
    task = next(task for task in splits.train if "break_vpn" not in str(task.data))
    moves = [call("connect_vpn"), call("check_vpn_status")]
    first, between, second = (play(env, each, moves).episode for each in (task, broken, task))
    assert "poor" in between.steps[1].observation
    assert "excellent" in first.steps[1].observation
    assert first == second


def test_writes_beyond_the_reference_are_needless_and_cost_no_score(checkout):
    env, splits = load("tau2-telecom", checkout)
    task = needing(splits.train, "toggle_airplane_mode")
    extra = [call("check_vpn_status"), call("toggle_airplane_mode"), call("toggle_airplane_mode")]
    episode = play(env, task, [*extra, *gold(task)]).episode
    calls = len(task.answer["actions"]) + 3
    assert (episode.score, episode.measures) == (1, {"tool_calls": calls, "needless_writes": 2})
    assert episode.feedback == f"Tool calls: {calls}. Needless writes: 2."


def test_feedback_names_the_unmet_checks_and_not_the_remedy(checkout):
    env, splits = load("tau2-telecom", checkout)
    feedback = play(env, needing(splits.train, "toggle_airplane_mode")).episode.feedback
    assert feedback.startswith("Unmet: assert_")
    assert "airplane" not in feedback
    assert play(env, needing(splits.train, TRANSFER)).episode.feedback.startswith(f"Not called: {TRANSFER}.")


def test_a_mended_phone_scores_0_at_the_step_limit_or_after_ten_errors(checkout):
    env, splits = load("tau2-telecom", checkout)
    task = splits.train[0]
    moves = gold(task)
    assert play(env, task, moves, max_steps=len(moves)).episode.score == 1
    assert play(env, task, [call("check_vpn_status"), *moves], max_steps=len(moves)).episode.score == 0
    errors = [call("get_customer_by_id", customer_id="nobody"), call("no_such_tool")] * 5
    assert [play(env, task, [*errors[:count], *moves]).episode.score for count in (9, 10)] == [1, 0]


def test_tools_have_the_benchmarks_effects_and_finish_ends(checkout):
    env, splits = load("tau2-telecom", checkout)
    effects = {name: tool.declared.effect for name, tool in env.open(splits.train[0]).toolbox().items()}
    assert [effects[name] for name in ("check_vpn_status", "connect_vpn", TRANSFER)] == ["read", "write", "write"]
    assert "`finish`" in env.description


@pytest.mark.parametrize("workbench", [True, False])
def test_the_faults_reach_no_model(checkout, tmp_path, workbench):
    env, splits = load("tau2-telecom", checkout)
    named = {fault for each in official_ids(checkout) for fault in re.findall(r"\w+_\w+", each)}
    hidden = [*named, "PERSONA", "turn_airplane_mode_on", "break_vpn"]
    played = play_guided(env, with_fault(splits.train, "break_vpn"), [call("check_vpn_status")])
    assert not list(filter(played.saw, [*hidden, "assert_"]))

    node, edges = {"id": "check_vpn_status"}, [("Start", "check_vpn_status"), ("check_vpn_status", "End")]
    edits = {
        "add_nodes": [node],
        "delete_edges": [{"source": "Start", "target": "End"}],
        "add_edges": [{"source": source, "target": target} for source, target in edges],
    }
    looks = [
        call("try", text=pgraph.Edits(**edits).apply(pgraph.Graph.smallest()).model_dump_json()),
        *(call("query", sql=f"SELECT * FROM {table}") for table in ("inputs", "all_tasks", "all_steps")),
        call("submit", done=True),
    ]
    refiner = Scripted(lambda body: looks[len(called(body))] if workbench else say(json.dumps(edits)))
    options = {"data": checkout, "split": (3, 2, 1), "rounds": 1, "test": False, "out": tmp_path / "run"}
    pgraph.evolve("tau2-telecom", model="none", refiner_model=refiner, workbench=workbench, **options)
    requests = "\n".join(map(text_of, refiner.requests))
    assert env.description in requests
    assert "Tool calls: 1. Needless writes: 0." in requests
    assert not [each for each in hidden if each in requests]


def test_validation_takes_the_kinds_of_further_tasks_in_turn(checkout):
    _, splits = load("tau2-telecom", checkout, (3, 2, 1))
    ids, official = official_ids(checkout), json.loads((checkout / source.SPLITS).read_text())
    train, validation, test = ({ids[int(task.id.removeprefix("telecom-"))] for task in split} for split in splits)
    assert train <= set(official["train"])
    assert test <= set(official["test"])
    assert not validation & {*official["train"], *official["test"]}
    assert len({each.partition("]")[0] for each in validation}) == 2


@on_the_real_one
def test_the_official_split_tools_and_manual(checkout):
    env, splits = load("tau2-telecom", checkout)
    assert list(map(len, splits)) == [74, 60, 40]
    assert len(env.open(splits.train[0]).toolbox()) == 43 + 1
    for name in ("main_policy_solo.md", "tech_support_manual.md"):
        assert (checkout / source.DATA / name).read_text() in env.description


@on_the_real_one
def test_a_new_bill_is_the_same_when_the_evaluator_replays_it(checkout):
    env, splits = load("tau2-telecom", checkout)
    bills = call("get_bills_for_customer", customer_id="C1002")
    moves = [bills, call("refuel_data", customer_id="C1002", line_id="L1004", gb_amount=1), bills]
    before, _, after, _ = play(env, splits.train[0], moves).episode.steps
    assert len(json.loads(after.observation)) == len(json.loads(before.observation)) + 1


@on_the_stand_in
def test_it_loads_no_dotenv_and_logs_nothing(checkout):
    (checkout / ".env").write_text("A_SECRET=1\n")
    (checkout / "script.py").write_text(
        "import asyncio, os, pathlib\n"
        "from pgraph.envs.bundled.tau2_telecom import checkout\n"
        "from pgraph.envs.loader import Wanted, load_environment\n"
        "checkout.PACKAGES, before = (), dict(os.environ)\n"
        "env = load_environment('tau2-telecom', Wanted(pathlib.Path(__file__).parent))\n"
        "asyncio.run(env.open(env.tasks['train'][0]).start())\n"
        "assert os.environ == before\n"
    )
    ran = subprocess.run([sys.executable, checkout / "script.py"], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")


@on_the_stand_in
@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (source.TASKS, "[{", r"tasks\.json: this is not tau2-bench's file"),
        (source.TASKS, "[]", r"tasks\.json: it lacks 4 of the tasks"),
        (source.SPLITS, "{}", r"split_tasks\.json: this is not tau2-bench's file.*train"),
        ("src/tau2/simulator.py", "import absent", "tau2-bench cannot be imported.*absent"),
    ],
)
def test_a_damaged_checkout_is_named(checkout, name, text, message):
    (checkout / name).write_text(text)
    with pytest.raises(InputError, match=message):
        load("tau2-telecom", checkout)


def test_an_absent_or_wrong_checkout_names_the_fix(cli, tmp_path):
    result = cli("evolve", "tau2-telecom")
    assert result.exit_code == 2
    assert "--setup tau2-telecom" in " ".join(result.output.split())
    with pytest.raises(InputError, match=r"there is no src/tau2/.*0ed2fd8d"):
        load("tau2-telecom", tmp_path)


@on_the_stand_in
def test_set_up_keeps_only_what_telecom_needs(checkout, cli, tmp_path, monkeypatch):
    files = {**tau2_stand_in.files(), "data/tau2/results/large.json": ""}
    with serving_zip(tmp_path, {f"tau2-bench-{source.COMMIT}/{name}": text for name, text in files.items()}) as url:
        monkeypatch.setattr(source, "SOURCE_URL", url)
        assert cli("envs", "--setup", "tau2-telecom").exit_code == 0
    assert len(load("tau2-telecom")[1].train) == 3
    assert not (source.find_checkout(None) / "data/tau2/results").exists()
    monkeypatch.setattr(source, "PACKAGES", ("an_absent_package",))
    assert "pip install an_absent_package" in source.missing()
