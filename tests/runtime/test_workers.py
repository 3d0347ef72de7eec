import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

import pgraph
from pgraph.runtime.workers.local import local_cluster
from tests.support import parcels
from tests.support.depot_runs import copy_depot, events, everyone, evolve
from tests.support.scripted import Scripted, call, called
from tests.support.stored import episodes, findings

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_spec("distributed"), reason="the dask extra is absent")]


@pytest.fixture(scope="module")
def scheduler():
    with local_cluster(2) as address:
        yield address


@pytest.fixture
def depot(monkeypatch):
    return copy_depot(monkeypatch)


def processes(lines):
    return {int(process) for process, *_ in lines}


def test_workers_give_the_result_and_episodes_of_one_process(depot, scheduler):
    alone = evolve("alone")
    assert processes(events()) == {os.getpid()}
    spread = evolve("spread", scheduler=scheduler)
    lines = events()
    assert (findings(spread), spread.usage, episodes("spread")) == (findings(alone), alone.usage, episodes("alone"))
    assert (spread.test.diff, spread.calls["user"] > 0, spread.calls["judge"] > 0) == (0.5, True, True)
    assert len(processes(lines) - {os.getpid()}) == len(processes(lines)) == 2
    assert Counter(event for *_, event in lines)["close"] == len(episodes("spread"))
    assert "Error: Jammed: shelf 1: jammed" in {step.observation for run in episodes("spread") for step in run.steps}


def test_a_budget_holds_and_the_run_resumes_without_workers(depot, scheduler):
    with pytest.raises(pgraph.Stopped, match="--max-calls 9") as stop:
        evolve("run", scheduler=scheduler, rounds=0, max_calls=9)
    assert sum(stop.value.result.calls.values()) == 9
    resumed, alone = evolve("run", rounds=0), evolve("alone", rounds=0)
    assert (findings(resumed), resumed.usage) == (findings(alone), alone.usage)


def test_an_edited_file_reaches_workers_that_ran_the_old_one(depot, scheduler):
    evolve("old", scheduler=scheduler, rounds=0)
    (depot / "shelves.py").write_text((depot / "shelves.py").read_text().replace('"late"', '"early"'))
    evolve("new", scheduler=scheduler, rounds=0)
    assert {run.facts["state"] for run in episodes("new")} == {"lost", "early"}


def test_bench_takes_an_environment_from_python(scheduler):
    def bench(out, **settings):
        env = parcels.environment(score=lambda task, episode: parcels.score(task, episode))
        model = Scripted(parcels.all_roles(parcels.HELPFUL))
        methods = pgraph.bench(env, model=model, out=out, progress=False, **settings).tables[0].methods
        assert all(each.latency for each in methods.values())
        return {name: each.model_dump(exclude={"latency"}) for name, each in methods.items()}

    assert bench("spread", scheduler=scheduler) == bench("alone")


def test_alfworld_plays_on_two_workers_as_in_one_process(real_data, scheduler):
    pytest.importorskip("alfworld")

    def wander(body):
        return call("go_to", receptacle=f"drawer {len(called(body)) + 1}")

    settings = {"data": real_data / "alfworld", "split": (0, 2, 0), "rounds": 0, "test": False, "max_steps": 3}
    for out, where in {"alone": None, "spread": scheduler}.items():
        model = Scripted(lambda body: wander(body) if body["tools"] else parcels.say("Go on."))
        pgraph.evolve("alfworld", model=model, out=out, scheduler=where, progress=False, **settings)
    assert episodes("spread") == episodes("alone")
    assert any("drawer 2" in step.observation for run in episodes("spread") for step in run.steps)


LOCK = threading.Lock()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"simulated": False, "allow_writes": ["track", "resend", "apologise"]}, "Real writes run in one process"),
        ({"score": lambda task, episode: LOCK.locked()}, "cannot be sent to workers"),
        ({"score": lambda task, episode: 1 / 0}, "scorer failed on task .* ZeroDivisionError"),
        ({"score": None, "agent": lambda task, guide: None}, "own agent runs in one process"),
    ],
)
def test_mistakes_are_named(changes, cause, scheduler):
    with pytest.raises(pgraph.InputError, match=cause):
        parcels.evolve(parcels.HELPFUL, env=parcels.environment(**changes), scheduler=scheduler)


def test_a_scheduler_that_does_not_answer_is_named():
    import dask

    with socket.socket() as unanswered, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        unanswered.bind(("127.0.0.1", 0))
        with pytest.raises(pgraph.Stopped, match="No Dask scheduler answers"):
            parcels.evolve(parcels.HELPFUL, scheduler=f"tcp://127.0.0.1:{unanswered.getsockname()[1]}")
    with pytest.raises(pgraph.InputError, match="Give an address such as"):
        parcels.evolve(parcels.HELPFUL, scheduler="tcp://127.0.0.1:port")


def test_killed_workers_change_nothing_and_no_call_is_paid_twice(depot, scheduler):
    alone = evolve("alone")
    orders = [depot / "kill-validation1-resend", depot / "kill-test2-score"]
    for order in orders:
        order.touch()
    spread = evolve("spread", scheduler=scheduler)
    assert not any(order.exists() for order in orders)
    assert (findings(spread), spread.usage, episodes("spread")) == (findings(alone), alone.usage, episodes("alone"))


def test_a_world_is_rebuilt_by_its_reads_after_a_worker_is_lost(depot, scheduler):
    (depot / "kill-test0-score").touch()
    evolve("run", "depot/depot.py:real", scheduler=scheduler, rounds=0, concurrency=1)
    counts = Counter(event for _, task, event in events() if task == "test0")
    # Both arms and the second try each need a world that has seen the read, since its scorer may look there.
    assert (counts["track"], counts["score"]) == (3, 3)


def test_a_task_that_kills_every_worker_stops_the_run(depot, scheduler, monkeypatch):
    monkeypatch.setattr("pgraph.runtime.workers.remote._TRIES", 2)
    (depot / "always-kill-test1-track").touch()
    with pytest.raises(pgraph.Stopped, match="'test1' lost its worker 2 times"):
        evolve("run", scheduler=scheduler, rounds=0, concurrency=1)


def test_local_workers_listen_on_loopback_leave_the_json_alone_and_end_with_the_run(depot, serve):
    family, listening = [], set()

    def watching(body):
        if not family:
            family.extend(psutil.Process(run.pid).children(recursive=True))
            sockets = [each for process in family for each in process.net_connections()]
            listening.update(each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN)
        return everyone(body)

    command = [sys.executable, "-m", "pgraph", "evolve", "depot/depot.py:environment", "--workers=2", "--json"]
    run = subprocess.Popen([*command, "--model=openai/m", "--api-base", serve(watching).url], stdout=subprocess.PIPE)
    assert json.loads(run.communicate(timeout=300)[0])["test"]["diff"] == 0.5
    assert len(processes(events()) & {process.pid for process in family}) == 2
    assert listening == {"127.0.0.1"}
    assert [each for each in psutil.wait_procs(family, 10)[1] if each.status() != psutil.STATUS_ZOMBIE] == []


def test_a_cluster_in_network_namespaces_gives_the_result_of_one_process(depot):
    apart = ["unshare", "--map-root-user", "--net", "--mount", "--pid", "--kill-child", "--mount-proc"]
    if not (shutil.which("ip") and shutil.which("unshare")) or subprocess.run([*apart, "true"]).returncode:
        pytest.skip("namespaces cannot be made here")
    script = Path(__file__).with_name("cluster_in_namespaces.sh")
    ran = subprocess.run([*apart, "sh", script, sys.executable], capture_output=True, text=True, timeout=300)
    assert ran.returncode == 0, ran.stderr
    assert len({line.split()[0] for line in Path("empty/events").read_text().splitlines()}) == 2
    assert not (depot / "events").exists()
    alone = evolve("alone").model_dump(mode="json", exclude={"out", "graph"})
    assert alone.items() <= json.loads(ran.stdout).items()
    assert episodes("cluster") == episodes("alone")


def test_a_tools_own_retryable_error_keeps_its_kind(scheduler):
    @pgraph.tool(effect="read")
    def busy() -> None:
        raise pgraph.ToolError("try later", retryable=True)

    env = pgraph.Environment(tasks={"test": [{"input": "Go."}]}, tools=[busy], score=lambda *_: 0, simulated=True)
    model = Scripted(lambda body: call("busy"))
    pgraph.evolve(env, model=model, rounds=0, max_steps=1, scheduler=scheduler, out="run", progress=False)
    failure = {"kind": "unavailable", "message": "ToolError: try later", "retryable": True}
    assert [run.steps[0].failure for run in episodes("run")] == [failure] * 2
