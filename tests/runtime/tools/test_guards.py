import asyncio
import json
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pydantic import BaseModel

import pgraph
from pgraph.agents.strict import StrictPolicy
from pgraph.api.answers import approve, pending, settle
from pgraph.api.run import machine, run
from pgraph.core.loops import run_blocking
from pgraph.core.model import Price
from pgraph.core.tools.declaration import ToolError
from pgraph.core.tools.tool import toolbox
from pgraph.runtime.bare_episode import walk
from pgraph.store.breaker import Breaker, BreakerRules
from tests.support.chains import chain, counted, go
from tests.support.refund_desk import EXAMPLE, MODES, desk, see_through, start, state
from tests.support.scripted import Scripted, call


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr("pgraph.runtime.tools.call._FIRST_PAUSE", 0.001)


@pytest.mark.parametrize("mode", MODES)
def test_a_risky_call_waits_in_every_mode(mode):
    desk.open_desk()
    for _ in range(2):
        result = start(mode, "A2")
        assert (result.status, result.exit_code, state()[0]) == ("waiting", 3, [("hold", 0)])
    assert (result.question.tool, result.question.arguments["amount"]) == ("refund", 250)
    assert (see_through(mode, "A2").status, state()[0]) == ("done", [("hold", 0), ("refund", 250)])


@pytest.mark.slow
def test_approval_denial_and_stats_from_the_command_line(cli):
    desk.open_desk()

    def refund(order):
        facts = json.dumps({"ticket": order, "order_id": order})
        files = EXAMPLE / "refund.yaml", "--tools", EXAMPLE / "desk.py"
        return cli("run", *files, "--workspace", "desk/receipts", "--input", facts, "--out", f"runs/{order}")

    waiting = refund("A2")
    assert waiting.exit_code == 3 and 'refund(ticket="A2", order_id="A2", amount=250.0)' in waiting.stderr
    for wrong in (["approve", "--id", "other"], ["settle", "--happened"], ["settle"]):
        assert cli(*wrong, "runs/A2").exit_code == 2
    assert "approved by dana at 20" in cli("approve", "runs/A2", "--by", "dana").stdout
    assert cli("deny", "runs/A2").exit_code == 2
    assert refund("A2").exit_code == 0
    assert '"by":"dana"' in Path("runs/A2/audit.jsonl").read_text()

    refund("A3")
    cli("deny", "runs/A3", "--by", "eve", "--note", "Unpaid.")
    denied = refund("A3")
    assert denied.exit_code == 1 and "eve denied refund(" in denied.stderr and "[undo done]" in denied.stdout
    refund("A1"), refund("A9")
    stats = json.loads(cli("stats", "runs", "--json").stdout)
    assert stats["statuses"] == {"done": 2, "denied": 1, "escalated": 1}
    assert (stats["completion_rate"], stats["approval_rate"], stats["fallback_rate"]) == (0.5, 0.5, 0.75)
    assert stats["tools"]["look_up_order"] == {"calls": 4, "errors": 1, "error_rate": 0.25}
    assert 0 < stats["latency"]["p50"] <= stats["latency"]["p99"]
    assert "completion   50.0%" in cli("stats", "runs").stdout
    assert cli("approve", "nowhere").exit_code == cli("stats", "desk").exit_code == 2 and not Path("nowhere").exists()


def test_an_approval_covers_one_call():
    act = counted(risk="critical")
    settings = {"mode": "advised", "model": Scripted(lambda body: call("act")), "out": "run"}
    first = run(None, [act], **settings).question
    approve("run", by="dana")
    assert (run(None, [act], **settings).question.id != first.id, act.calls) == (True, 1)


@pytest.mark.parametrize("risk", [lambda: 1 / 0, lambda: "harmless", lambda amount: "high" if amount > 100 else "low"])
def test_a_risk_fails_closed_and_sees_defaults(risk):
    def pay(amount: int = 500):
        pytest.fail("paid")

    assert go(pgraph.tool(risk=risk)(pay)).status == "waiting"


def test_a_question_stands_though_the_risk_has_fallen():
    risks = iter(["high", "low"])
    act = counted(risk=lambda: next(risks))
    assert (go(act).status, go(act).status, act.calls) == ("waiting", "waiting", 0)


def test_the_policy_can_deny_and_no_approver_means_no():
    act = counted(risk="high")
    assert go(act, guards={"policy": {"high": "deny"}}).status == "denied"
    assert run_blocking(walk(StrictPolicy(chain(act)), toolbox([act]), {})).status == "denied"
    assert act.calls == 0


@pytest.mark.parametrize(
    ("effect", "error", "calls"),
    [
        ("read", ConnectionError(), 3),
        ("idempotent", RuntimeError(), 3),
        ("read", ToolError("busy", retryable=True), 3),
        ("read", ToolError("no"), 1),
        ("read", KeyError(), 1),
        ("read", SystemExit(), 1),
    ],
)
def test_passing_faults_of_safe_calls_are_retried(effect, error, calls):
    act = counted(error, effect=effect)
    result = go(act)
    assert (result.status, act.calls, result.episode.steps[0].failure["retryable"]) == ("escalated", calls, calls > 1)


def test_a_retry_can_succeed():
    assert go(counted(ConnectionError(), {"n": 1}, effect="read")).facts == {"n": 1}


@pytest.mark.parametrize("error", [ConnectionError("reset"), RuntimeError("502 Bad Gateway")])
def test_fault_a_write_is_never_retried_even_if_the_model_insists(error):
    act = counted(error)
    result = run(None, [act], mode="advised", model=Scripted(lambda body: call("act")), max_steps=4)
    assert (result.question.kind, act.calls) == ("doubt", 1)


def test_verify_outranks_what_a_tool_says():
    undone = []
    assert go(counted("fine", verify=lambda: False, undo=lambda: undone.append(1))).status == "escalated"
    assert go(counted(ConnectionError(), verify=lambda: {"id": 7}), out="other").facts == {"id": 7}
    assert go(counted(RuntimeError(), verify=lambda: True), out="third").status == "done"
    assert undone == []


@pytest.mark.parametrize("error", [TimeoutError(), ConnectionError()])
def test_an_earlier_effect_does_not_vouch_for_the_same_write_again(error):
    act = counted(None, error, verify=lambda: True)
    result = run(None, [act], mode="advised", model=Scripted(lambda body: call("act")), max_steps=2)
    assert result.question.kind == "doubt"


def test_a_write_that_says_it_did_nothing_may_be_called_again():
    act = counted(ToolError("busy", retryable=True))
    run(None, [act], mode="advised", model=Scripted(lambda body: call("act")), max_steps=2)
    assert act.calls == 2


def test_a_client_librarys_timeout_leaves_a_write_in_doubt():
    class ReadTimeout(OSError):
        pass

    assert go(counted(ReadTimeout())).question.kind == "doubt"


def test_a_question_hides_nothing_and_its_commands_can_be_pasted():
    @pgraph.tool(risk="high")
    def pay(to: str):
        pytest.fail("paid")

    message = go(pay, facts={"to": "ana\u202e"}, out="my run").message
    assert 'pay(to="ana\\u202e")' in message and "pgraph approve 'my run' --id" in message
    with pytest.raises(pgraph.InputError, match="blank"):
        approve("my run", by=" ")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--workspace", "nowhere"], "guards.workspace"),
        (["--breaker", "desk/ledger.db"], "the database of something else"),
        (["--plan-cache", "plans"], "Give --mode planned"),
        (["--review"], "needs a model"),
    ],
)
def test_a_mistaken_option_is_refused_before_any_call(cli, options, cause):
    desk.open_desk()
    facts = '{"ticket": "T1", "order_id": "A1"}'
    result = cli("run", EXAMPLE / "refund.yaml", "--tools", EXAMPLE / "desk.py", "--input", facts, *options)
    assert (result.exit_code, state()[0]) == (2, []) and cause in result.stderr


def test_a_write_that_cannot_be_verified_waits_and_keeps_its_result():
    act = counted({"id": 7}, verify=lambda: 1 / 0)
    assert go(act).question.kind == "doubt"
    settle("run", True, by="dana")
    assert (go(act).facts, act.calls) == ({"id": 7}, 1)


@pytest.mark.parametrize(("happened", "result", "calls"), [(True, {"id": 1}, 1), (False, None, 2)])
def test_a_person_settles_a_write_in_doubt(happened, result, calls):
    act = counted(TimeoutError(), {"id": 2}, verify=lambda: act.calls > 1)
    assert [go(act).question.kind, go(act).question.kind, act.calls] == ["doubt", "doubt", 1]
    settle("run", happened, result=result, by="dana")
    assert (go(act).facts, act.calls, pending("run")) == ({"id": calls}, calls, [])


def blocks():
    time.sleep(5)


async def awaits():
    await asyncio.sleep(5)


@pytest.mark.parametrize(("tool", "in_main_thread"), [(blocks, True), (blocks, False), (awaits, True)])
def test_a_write_that_times_out_is_in_doubt(tool, in_main_thread):
    def work():
        return go(tool, guards={"timeout": 0.02})

    with ThreadPoolExecutor(1) as thread:
        assert (work() if in_main_thread else thread.submit(work).result()).question.reason == "timed out"


def test_tools_run_in_the_thread_that_made_their_connection():
    connection = sqlite3.connect(":memory:")

    def query() -> int:
        return connection.execute("SELECT 1").fetchone()[0]

    assert go(query).facts == {"query": 1}
    connection.close()


def test_rollback_goes_newest_first_and_a_failed_undo_escalates():
    undone = []
    oldest = counted(name="oldest", undo=lambda: undone.append("oldest"))
    stuck = counted(name="stuck", undo=counted(RuntimeError("locked")))
    newest = counted({"id": 7}, name="newest", undo=lambda result: undone.append(result["id"]))
    tools = oldest, stuck, newest, counted(risk="high")
    result = go(*tools, guards={"policy": {"high": "deny"}})
    assert (result.status, result.undone, undone) == ("escalated", ["newest()"], [7])
    assert "Undoing stuck() failed: RuntimeError: locked" in result.message


def test_a_write_with_a_result_of_the_wrong_type_fails_and_is_undone():
    undone = []

    @pgraph.tool(undo=lambda: undone.append(1))
    def count() -> int:
        return "many"

    result = go(count)
    assert (result.episode.steps[0].failure["kind"], result.facts, undone) == ("bad_output", {}, [1])


class Job(BaseModel):
    files: list[Path]


@pytest.mark.parametrize("path", ["../outside", "link/outside", "run/run.db", "a\0b", "ABSOLUTE"])
def test_paths_stay_inside_the_workspace(path, tmp_path):
    reached = []

    @pgraph.tool(paths=["name"])
    def save(name: str = "", job: Job | None = None):
        reached.append(name)

    Path("space").mkdir()
    Path("space/link").symlink_to(tmp_path)
    path = path.replace("ABSOLUTE", str(tmp_path / "outside"))
    for number, facts in enumerate([{"name": path}, {"job": {"files": [path]}}, {"name": "a/../b"}]):
        go(save, facts=facts, guards={"workspace": "space"}, out="space/run")
        Path("space/run").rename(f"old{number}")
    assert reached == [str(tmp_path / "space" / "b")]


@pytest.mark.parametrize(
    "declared",
    [
        {"risk": "grave"},
        {"timeout": 0},
        {"observer": True},
        {"paths": ["file"]},
        {"undo": lambda other: 0},
        {"verify": 1},
    ],
)
def test_a_wrong_declaration_is_refused_at_once(declared):
    with pytest.raises(pgraph.InputError, match="The tool 'act'"):
        counted(**declared)


def test_fault_the_cost_limit_is_checked_before_each_call():
    reply = pgraph.Reply(call("act"), usd=0.4)
    model = Scripted(lambda body: reply, price=Price(1, 1), most_usd=lambda request: 0.4)
    result = run(None, [counted(undo=lambda: None)], mode="advised", model=model, guards={"max_usd": 1})
    assert (result.status, len(model.requests), result.undone) == ("over_budget", 2, ["act()"] * 2)
    with pytest.raises(pgraph.InputError, match="no known price"):
        run(None, [], mode="advised", model=Scripted(None), guards={"max_usd": 1})


@pytest.mark.slow
def test_a_run_that_was_out_of_time_does_not_go_forward_again_when_resumed():
    @pgraph.tool(undo=counted(TimeoutError()))
    def slow():
        time.sleep(1.01)

    later = counted()
    assert go(slow, later, guards={"max_seconds": 1}).question.tool == "undo slow"
    settle("run", True, by="dana")
    with pytest.raises(pgraph.InputError, match="differs in: max_seconds"):
        go(slow, later)
    assert (go(slow, later, guards={"max_seconds": 1}).status, later.calls) == ("over_budget", 0)


def test_the_time_limit_cuts_a_model_call_short():
    model = Scripted(None, complete=lambda request: asyncio.sleep(5))
    assert run(None, [], mode="advised", model=model, guards={"max_seconds": 0.05}).status == "over_budget"


def test_a_spent_run_budget_stops_without_rollback_and_resumes():
    act = counted(undo=lambda: pytest.fail("undone"))
    model = Scripted(lambda body: call("finish", answer="ok") if act.calls else call("act"))
    with pytest.raises(pgraph.Stopped) as stop:
        run(None, [act], mode="advised", model=model, max_calls=1, out="run")
    assert (stop.value.result.status, stop.value.result.exit_code) == ("over_budget", 3)
    assert (run(None, [act], mode="advised", model=model, out="run").status, act.calls) == ("done", 1)


def test_fault_the_breaker_closes_again_even_if_a_trial_is_lost():
    now = [0]
    breaker = Breaker(Path("breaker.db"), BreakerRules(), lambda: now[0])
    for number in range(9):
        breaker.report(f"old{number}", failed=True)
    now[0] = 301
    for number in range(10):
        breaker.report(str(number), failed=number < 2)
    assert breaker.admits("at 20%, with the old ones forgotten")
    breaker.report("10", failed=True)
    assert not breaker.admits("open")
    for trial in ("lost", "fails", "works"):
        now[0] += 60
        assert breaker.admits(trial) and not breaker.admits("beside the trial")
        if trial != "lost":
            breaker.report(trial, failed=trial == "fails")
    assert breaker.admits("closed") and breaker.admits("still closed")


@pytest.mark.slow
def test_runs_share_a_breaker_and_fall_back():
    act, spare = counted(ToolError("no"), ToolError("no"), None), counted(name="spare")

    def once(out, cooldown=60, **more):
        rules = {"least_runs": 2, "cooldown": cooldown}
        result = run(chain(act), [act, spare], breaker="breaker.db", breaker_rules=rules, out=out, **more)
        return result.status, result.fallback, act.calls, spare.calls

    assert [once("a"), once("b"), once("c")][1:] == [("escalated", False, 2, 0), ("escalated", True, 2, 0)]
    assert once("d", fallback=chain(spare)) == ("done", True, 2, 1)
    assert [once("trial", cooldown=1e-6), once("c")] == [("done", False, 3, 1), ("done", False, 4, 1)]
    assert once("d", fallback=chain(spare)) == ("done", True, 4, 1)


@pytest.mark.slow
def test_a_stage_is_active_only_when_something_needs_it(cli):
    assert machine([], mode="advised").moves == [("reason", "conclude", "finished, or failed or over a limit")]
    assert list(machine([counted(effect="read")]).stages) == ["reason", "execute", "conclude"]
    assert "human_approval" not in machine([counted(risk="high")], guards={"policy": {"high": "deny"}}).stages
    assert ("evaluate", "reason", "try again") in machine([], mode="advised", review=True).moves
    assert ("evaluate", "reason", "try again") not in machine([], review=True).moves
    assert len(machine(EXAMPLE / "desk.py", mode="planned").stages) == 10
    assert "human_approval --> execute: approved" in cli("machine", "--tools", EXAMPLE / "desk.py", "--mermaid").stdout
