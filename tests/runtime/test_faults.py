import json
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

import pgraph
from tests.support import depot_runs
from tests.support.parcels import HARMFUL, HELPFUL, all_roles, evolve
from tests.support.scripted import Scripted, say, text_of
from tests.support.stored import episodes, findings

FILL_A_DISK = """
import os, sys, pgraph
from tests.support.parcels import HARMFUL, HELPFUL, all_roles, evolve
from tests.support.stored import findings

asked = []
def filling(body):
    asked.append(body)
    if len(asked) == 40:
        with open("disk/film", "wb") as film:
            disk = os.statvfs("disk")
            film.write(bytes(disk.f_bavail * disk.f_frsize - int(sys.argv[1])))
    return all_roles(HARMFUL, HELPFUL)(body)

try:
    evolve(HARMFUL, HELPFUL, script=filling, out="disk/run")
except pgraph.Stopped as stop:
    print(stop)
    assert stop.result is None or sum(stop.result.calls.values()) == len(asked)
os.remove("disk/film")
resumed, _ = evolve(HARMFUL, HELPFUL, script=filling, out="disk/run")
clean, model = evolve(HARMFUL, HELPFUL)
assert findings(resumed) == findings(clean)
print(len(asked) - len(model.requests), "paid twice")
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("left", "said"),
    [(2**21, ["the disk is nearly full", "0 paid twice"]), (0, ["database or disk is full", "1 paid twice"])],
)
def test_a_full_disk_stops_the_run_and_it_resumes(left, said):
    Path("disk").mkdir()
    mounted = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=32m tmpfs disk && exec "$@"']
    if not shutil.which("unshare") or subprocess.run([*mounted, "sh", "true"]).returncode:
        pytest.skip("namespaces cannot be made here")
    ran = subprocess.run([*mounted, "sh", sys.executable, "-c", FILL_A_DISK, str(left)], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert [words for words in said if words not in ran.stdout] == [], ran.stdout


@pytest.mark.slow
@pytest.mark.parametrize("request_", ["Customer, reply", "Judge"])
def test_a_full_database_is_never_blamed_on_a_tool_or_the_scorer(request_, monkeypatch):
    depot_runs.copy_depot(monkeypatch)
    connections, connect = [], sqlite3.connect

    def connecting(path, **options):
        connection = connect(path, **options)
        connections.extend([connection] * (Path(path).name == "run.db"))
        return connection

    def filling(body):
        if text_of(body).startswith(request_):
            connections[0].execute("PRAGMA max_page_count = 1")
            return say("long " * 9999)
        return depot_runs.everyone(body)

    monkeypatch.setattr(sqlite3, "connect", connecting)
    with pytest.raises(pgraph.Stopped, match=r"run\.db: database or disk is full"):
        pgraph.evolve("depot/depot.py:environment", model=Scripted(filling), out="run", rounds=0, progress=False)
    assert findings(depot_runs.evolve("run", rounds=0)) == findings(depot_runs.evolve("clean", rounds=0))
    assert episodes("run") == episodes("clean")


def overwrite_a_page(file):
    with file.open("r+b") as opened:
        opened.seek(-2 * 4096, 2)
        opened.write(b"\xff" * 4096)


def sql(statement):
    def damage(file):
        with closing(sqlite3.connect(file)) as db, db:
            db.execute(statement)

    return damage


@pytest.mark.slow
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (overwrite_a_page, "damaged"),
        (lambda file: file.write_bytes(file.read_bytes()[:-9000]), "damaged"),
        (sql("DROP TABLE run"), "damaged: no such table"),
        (sql("UPDATE run SET value = '{' WHERE key = 'identity'"), "damaged"),
        (sql("DROP TABLE _sqlite_migrations"), "not pgraph's"),
        (sql("INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('pgraph', 'format_9')"), "newer pgraph"),
    ],
)
def test_a_damaged_or_newer_database_is_refused_before_any_call_or_write(damage, cause):
    evolve(HARMFUL)
    damage(file := Path("run/run.db"))
    before, model = file.read_bytes(), Scripted(all_roles(HARMFUL, HELPFUL))
    with pytest.raises(pgraph.InputError, match=rf"run\.db.*{cause}"):
        evolve(HARMFUL, HELPFUL, model=model)
    assert (model.requests, file.read_bytes()) == ([], before)


@pytest.mark.parametrize("own", [b"env: order-desk\n", b"\xff\xfe", b""])
def test_a_users_own_settings_file_is_left_as_it_is(own):
    Path("run").mkdir()
    Path("run/settings.yaml").write_bytes(own)
    evolve(HELPFUL)
    assert Path("run/settings.yaml").read_bytes() == own


@pytest.mark.slow
def test_the_runs_settings_file_is_kept_up_to_date_until_it_is_edited(capsys):
    file = Path("run/settings.yaml")
    evolve(HELPFUL, max_calls=1000)
    evolve(HELPFUL, max_calls=2000)
    assert "max_calls: 2000" in file.read_text()
    file.write_text(edited := file.read_text() + "# the best run so far\n")
    evolve(HELPFUL, max_calls=3000, progress=True)
    assert file.read_text() == edited
    assert "settings.yaml is yours" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("name", ["evolve", "bench"])
def test_ctrl_c_stops_at_once_says_how_to_resume_and_loses_only_calls_in_flight(name, cli, serve):
    reached, released, script = threading.Event(), threading.Event(), all_roles(HELPFUL)

    def hanging(body):
        if len(server.requests) > 40:
            reached.set()
            released.wait(300)
        return script(body)

    def command(server, out):
        options = ["--model=openai/m", f"--api-base={server.url}", "--concurrency=3", f"--out={out}", "--json"]
        return [name, "task.py:environment", *options]

    Path("task.py").write_text("from tests.support.parcels import environment")
    server, clean = serve(hanging), serve(script)
    with subprocess.Popen(
        [sys.executable, "-m", "pgraph", *command(server, "run")],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        try:
            assert reached.wait(200)
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate(timeout=60)
        finally:
            released.set()
            process.kill()
    assert (process.returncode, json.loads(output)["status"]) == (3, "stopped")
    assert "Run folder: run" in errors and "To resume" in errors and "Traceback" not in errors

    assert cli(*command(server, "run")).exit_code == cli(*command(clean, "clean")).exit_code == 0
    assert episodes("run") == episodes("clean")
    assert len(server.requests) <= len(clean.requests) + 3
