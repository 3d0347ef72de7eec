"""`command:`, `external` and `recorded:` models, and `pgraph reply`."""

import json
import shlex
import sys
from pathlib import Path

import pytest

import pgraph
from tests.support.parcels import HELPFUL, decisions, environment, evolve

EDITS = json.dumps(HELPFUL, indent=1)


def saved(text, name="reply.md", **how):
    Path(name).write_text(text, **how)
    return name


def waits(**settings):
    with pytest.raises(pgraph.Stopped, match="waits for a reply") as stop:
        evolve(**{"refiner_model": "external"} | settings)
    return stop.value


def program(source, *arguments):
    return f"command:{shlex.join([sys.executable, saved(source, 'my program.py'), *arguments])}"


@pytest.mark.slow
def test_an_external_refiner_is_waited_for_at_no_cost_and_corrected_in_the_same_conversation(cli):
    stop = waits()
    assert stop.exit_code == 3 and "pgraph reply run FILE --id refiner-001" in str(stop)
    assert waits().result.usage["refiner"].calls == 0
    assert [path.name for path in Path("run").glob("request*")] == ["request.md"]
    assert "Help with parcels." in Path("run/request.md").read_text()

    assert cli("reply", "run", saved("I would ```rather``` not.")).exit_code == 0
    assert not Path("run/request.md").exists()
    waits()
    second = Path("run/request.md").read_text()
    assert "Help with parcels." in second and "````\nI would ```rather``` not.\n````" in second

    pgraph.reply("run", saved(EDITS), id="refiner-002")
    result, _ = evolve(refiner_model="external")
    assert decisions(result) == ["accepted"]
    assert result.usage["refiner"].calls == 2 and result.usage["refiner"].input_tokens > 100
    assert Path("run/replies/refiner-002-request.md").read_text() == second

    replayed, _ = evolve(refiner_model="recorded:run", out="again")
    assert replayed.retained.edges == result.retained.edges and replayed.usage == result.usage


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_reply_is_read_as_windows_saves_it(encoding):
    waits()
    stored = pgraph.reply("run", saved(f"Voilà\n{EDITS}", encoding=encoding, newline="\r\n"))
    assert stored.file.read_bytes() == f"Voilà\n{EDITS}".encode()


def test_what_cannot_be_the_reply_is_refused_and_the_request_still_waits(cli):
    waits()
    for arguments, cause in [
        (["run", saved(" \n", "empty.md", encoding="utf-8-sig")], "empty.md: the file is empty"),
        (["run", saved("Voilà", "old.md", encoding="cp1252")], "old.md: the text is neither UTF-8"),
        (["run", "absent.md"], "absent.md: No such file"),
        (["run", "run/request.md"], "this is a request"),
        (["run", saved(EDITS), "--id", "refiner-007"], "refiner-001"),
        (["elsewhere", "reply.md"], "no run folder"),
    ]:
        refused = cli("reply", *arguments)
        assert refused.exit_code == 2 and cause in refused.stderr
    assert cli("reply", "run", "reply.md").exit_code == 0
    assert "no request is waiting" in cli("reply", "run", "reply.md").stderr


def test_requests_that_are_asked_at_once_wait_together_and_each_gets_its_own_reply():
    tasks = [{"id": word, "input": f"Say {word}", "answer": word} for word in ("plum", "fig", "pear")]
    env = environment(tasks={"validation": tasks}, score=lambda task, episode: float(episode.answer == task.answer))
    settings = {"env": env, "model": "external", "refiner_model": None, "rounds": 0, "test": False}
    stop = waits(**settings)
    requests = sorted(Path("run").glob("request*.md"))
    assert len(requests) == 3 and all(str(path) in str(stop) for path in requests)
    with pytest.raises(pgraph.InputError, match="3 requests are waiting"):
        pgraph.reply("run", saved("?"))
    for path in requests:
        text = path.read_text()
        assert "JSON Schema" in text
        word = next(task["answer"] for task in tasks if task["input"] in text)
        answer = json.dumps({"tool": "finish", "arguments": {"answer": word}})
        pgraph.reply("run", saved(answer), id=text.split()[3].rstrip(","))
    assert evolve(**settings)[0].validation == 1


def test_recorded_replies_keep_their_order_across_resumes_and_say_when_they_run_out():
    def record(number, tool, **arguments):
        saved(json.dumps({"tool": tool, "arguments": arguments}), f"recording/solver-{number:03}-reply.md")

    Path("recording").mkdir()
    record(1, "track", parcel="P1")
    record(2, "resend")
    env = environment(tasks={"validation": [{"input": "Where is P1", "answer": "resend"}]})
    settings = {"env": env, "model": "recorded:recording", "rounds": 0, "test": False}
    with pytest.raises(pgraph.Stopped, match="budget"):
        evolve(max_calls=1, **settings)
    with pytest.raises(pgraph.InputError, match=r"run out\. The run asks for reply 3 of the solver"):
        evolve(**settings)
    record(3, "finish", answer="Sent again.")
    result, _ = evolve(**settings)
    assert (result.validation, result.calls["solver"]) == (1, 3)


def test_a_program_gets_the_request_and_its_arguments_with_no_shell():
    source = f"import sys\nopen('seen', 'w').write(sys.argv[1] + sys.stdin.read())\nprint({EDITS!r})"
    result, _ = evolve(refiner_model=program(source, "$HOME;*"))
    assert decisions(result) == ["accepted"]
    assert Path("seen").read_text().startswith("$HOME;*") and "Help with parcels." in Path("seen").read_text()
    assert Path("run/replies/refiner-001-reply.md").read_text().strip() == EDITS


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "timeout", "cause"),
    [
        ("raise SystemExit('Please log in')", 60, "ended with code 1. Please log in"),
        ("print('API Error: 529'); raise SystemExit('An update is out')", 60, "529 An update"),
        ("", 60, "printed nothing"),
        ("while True: print('y' * 100_000)", 60, "more than 20 MB"),
        ("import time; time.sleep(60)", 0.2, "refiner_model.timeout"),
    ],
)
def test_a_program_that_fails_stops_the_run_with_the_cause(source, timeout, cause):
    with pytest.raises(pgraph.InputError, match=cause):
        evolve(refiner_model={"name": program(source), "timeout": timeout})


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("command:", "names no program"),
        ("command:no-such-program -p", "no program 'no-such-program'"),
        ("command:cat 'open", "No closing quotation"),
        ("recorded:absent", "no folder absent"),
    ],
)
def test_a_bad_name_is_refused_before_any_call(name, cause):
    with pytest.raises(pgraph.InputError, match=cause):
        evolve(refiner_model=name, script=lambda _: pytest.fail("a call was made"))


@pytest.mark.slow
def test_keys_in_a_command_reach_the_program_and_no_file(monkeypatch):
    monkeypatch.setenv("AGENT_KEY", "s3cret-of-the-environment")
    words = ["--api-key", "s3cret one", "TOKEN=s3cret-two", "-k", "s3cret-of-the-environment", "--max-tokens", "9"]
    model = program(f"import sys; assert sys.argv[1:] == {words!r}; print({EDITS!r})", *words)
    result, _ = evolve(refiner_model=model)
    assert decisions(result) == ["accepted"]
    assert decisions(evolve(refiner_model=model)[0]) == ["accepted"]
    pgraph.report("run")
    assert [path for path in Path("run").rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()] == []
    assert "--max-tokens 9" in " ".join(Path("run/graph.yaml").read_text().split())


@pytest.mark.parametrize("passed", [[], ["ANTHROPIC_API_KEY"]])
def test_a_program_gets_only_the_providers_keys_that_are_passed_on(monkeypatch, passed):
    names = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"]
    for name in names:
        monkeypatch.setenv(name, "made-up")
    source = f"import os\nprint('has', [name for name in {names} if name in os.environ])\nraise SystemExit(1)"
    with pytest.raises(pgraph.InputError, match=r"refiner_model\.pass_env") as stop:
        evolve(refiner_model={"name": program(source), "pass_env": passed})
    assert f"has {[*passed, 'CLAUDE_CODE_OAUTH_TOKEN']}" in str(stop.value)


def test_a_child_that_a_program_leaves_running_is_not_waited_for(tmp_path):
    hold = saved("", tmp_path / "hold")
    source = f"import os, time\nif os.fork():\n    print({EDITS!r})\nelse:\n"
    source += f"    while os.path.exists({str(hold)!r}): time.sleep(0.05)"
    try:
        assert decisions(evolve(refiner_model={"name": program(source), "timeout": 20})[0]) == ["accepted"]
    finally:
        hold.unlink()
