"""One run, as each harness saves it."""

import json
import random
from pathlib import Path

import pytest

import pgraph
from pgraph.formats.logs import ScoreFile, log_files, read_logs
from tests.formats.samples import DESK
from tests.support.scripted import Scripted, say, text_of

ASK = "Where is my parcel?"
MADE = [("unlock", {"box": 1}, "No such box", True), ("track", {"box": 2}, '{"state": "late"}', False)]
USER = {"role": "user", "content": ASK}


def called(number, name, arguments):
    return {"role": "assistant", "tool_calls": [{"id": f"c{number}", "name": name, "arguments": arguments}]}


def told(text, failed):
    """For a format that has no flag."""
    return f"Error: {text}" if failed else text


def tau2():
    messages = [say("Hi! How can I help you today?"), USER]
    messages += [called(9, "restart_phone", {}) | {"role": "user"}, {"role": "tool", "id": "c9", "requestor": "user"}]
    for n, (name, arguments, text, failed) in enumerate(MADE):
        result = {"role": "tool", "id": f"c{n}", "content": text, "error": failed, "requestor": "assistant"}
        messages += [called(n, name, arguments), {"role": "tool", "tool_messages": [result]} if n else result]
    simulation = {"id": "s", "task_id": "0", "reward_info": {"reward": 1.0}, "messages": messages}
    return "results.json", {
        "info": {"environment_info": {"policy": "Be kind."}},
        "tasks": [],
        "simulations": [simulation],
    }


def swe_agent():
    history = [{"role": "user", "content": "A demonstration.", "is_demo": True}, USER]
    history += [called(0, name, arguments) | {"action": f"{name} it"} for name, arguments, *_ in MADE]
    steps = [{"action": f"{name} it\n", "observation": told(text, failed)} for name, _, text, failed in MADE]
    return "run.traj", {"trajectory": steps, "history": history, "info": {}}


def mini_swe_agent():
    messages = [USER, called(0, *MADE[0][:2])]
    messages.append({"role": "tool", "tool_call_id": "c0", "content": MADE[0][2], "extra": {"exception_info": "x"}})
    messages += [called(1, *MADE[1][:2]), {"role": "exit", "content": MADE[1][2]}]
    return "run.traj.json", {"trajectory_format": "mini-swe-agent-1.1", "messages": messages}


def sharegpt():
    turns = [{"from": "human", "value": ASK}]
    for name, arguments, text, failed in MADE:
        turns.append({"from": "function_call", "value": json.dumps({"name": name, "arguments": arguments})})
        turns.append({"from": "observation", "value": told(text, failed)})
    return "run.json", {"conversations": turns}


def hermes():
    calls = [f"<tool_call>\n{json.dumps({'name': name, 'arguments': given})}\n</tool_call>" for name, given, *_ in MADE]
    results = [json.dumps({"name": name, "content": told(text, failed)}) for name, _, text, failed in MADE]
    turns = [("system", "Answer in <tool_response></tool_response> tags."), ("human", ASK), ("gpt", "\n".join(calls))]
    turns.append(("tool", "\n".join(f"<tool_response>\n{result}\n</tool_response>" for result in results)))
    return "run.json", {"conversations": [{"from": speaker, "value": value} for speaker, value in turns]}


def atif():
    steps = [{"source": "user", "message": ASK}]
    for n, (name, arguments, text, failed) in enumerate(MADE):
        calls = [{"tool_call_id": f"c{n}", "function_name": name, "arguments": arguments}]
        results = [{"source_call_id": f"c{n}" if n else None, "content": told(text, failed)}]
        steps.append({"source": "agent", "message": "", "tool_calls": calls, "observation": {"results": results}})
    return "run.json", {"schema_version": "ATIF-v1.6", "session_id": "run", "agent": {}, "steps": steps}


def bedrock():
    messages = [{"role": "user", "content": [{"text": ASK}, {"cachePoint": {"type": "default"}}]}]
    for n, (name, arguments, text, failed) in enumerate(MADE):
        use = {"toolUse": {"toolUseId": f"t{n}", "name": name, "input": arguments}}
        content = [{"text": text} if failed else {"json": json.loads(text)}]
        result = {"toolResult": {"toolUseId": f"t{n}", "status": "error" if failed else "success", "content": content}}
        messages += [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    return "run.json", messages


def span_list(with_tools=True, with_messages=True, same_id=False):
    """Each as its start, its attributes and whether it failed."""
    history = [{"role": "user", "parts": [{"type": "text", "content": ASK}]}]
    spans = [(0, {"gen_ai.input.messages": json.dumps(history)}, False)]
    for n, (name, arguments, text, failed) in enumerate(MADE):
        call_id = "c" if same_id else f"c{n}"
        reply = {
            "role": "assistant",
            "parts": [{"type": "tool_call", "id": call_id, "name": name, "arguments": arguments}],
        }
        result = {"type": "tool_call_response", "id": call_id, "response": text if with_tools else told(text, failed)}
        if with_messages:
            spans.append((10 * n + 2, {"gen_ai.output.messages": json.dumps([reply])}, False))
            history += [reply, {"role": "tool", "parts": [result]}]
            spans.append((10 * n + 8, {"gen_ai.input.messages": json.dumps(history)}, False))
        if with_tools:
            given = {"name": name, "call.arguments": json.dumps(arguments), "call.result": text}
            spans.append((10 * n + 5, {f"gen_ai.tool.{key}": value for key, value in given.items()}, failed))
    random.Random(0).shuffle(spans)
    return spans


def otlp(**options):
    spans = [
        {"traceId": "run", "spanId": str(at), "startTimeUnixNano": str(at), "endTimeUnixNano": str(at + 1)}
        | {"attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]}
        | {"status": {"code": 2 if failed else 0}}
        for at, attributes, failed in span_list(**options)
    ]
    return "spans.json", {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def otlp_with_no_tool_spans():
    return otlp(with_tools=False, same_id=True)


def jaeger():
    spans = [
        {"traceID": "run", "spanID": str(at), "startTime": at, "duration": 1}
        | {"tags": [{"key": key, "value": value} for key, value in (attributes | {"error": failed}).items()]}
        for at, attributes, failed in span_list(with_messages=False)
    ]
    return "spans.json", {"data": [{"traceID": "run", "spans": spans}], "total": 0}


def python_sdk():
    return "spans.json", [
        {"context": {"trace_id": "0xrun", "span_id": str(at)}, "attributes": attributes}
        | {"start_time": f"2026-01-01T00:00:{at:02}Z", "end_time": f"2026-01-01T00:00:{at + 1:02}Z"}
        | {"status": {"status_code": "ERROR" if failed else "UNSET"}}
        for at, attributes, failed in span_list()
    ]


HARNESSES = [tau2, swe_agent, mini_swe_agent, sharegpt, hermes, atif, bedrock]
HARNESSES += [otlp, otlp_with_no_tool_spans, jaeger, python_sdk]


def saved(name, data):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(data if isinstance(data, str) else json.dumps(data))
    return Path(name)


def episodes(path, scores=None):
    return [log.episode for log in read_logs(path, scores and ScoreFile(scores))]


@pytest.mark.parametrize("harness", HARNESSES)
def test_every_call_has_its_result(harness):
    (episode,) = episodes(saved(*harness()), None if harness is tau2 else saved("scores.json", {"run": 1}))
    steps = [step for step in episode.steps if step.tool]
    assert [(step.tool, step.arguments, bool(step.error)) for step in steps] == [(*m[:2], m[3]) for m in MADE]
    assert MADE[0][2] in steps[0].observation
    assert (episode.input, episode.facts, episode.score) == (ASK, {"state": "late"}, 1)


def damaged(data, draw):
    if not isinstance(data, dict | list) or not data or draw.random() < 0.15:
        return draw.choice([None, 7, "x", [], {}, [7], {"x": 7}, [[]], True])
    key = draw.choice(list(data)) if isinstance(data, dict) else draw.randrange(len(data))
    copy = data.copy()
    copy[key] = damaged(data[key], draw)
    return copy


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_damaged_file_is_read_or_refused_by_name(harness):
    draw, (name, data), scores, refusals = random.Random(0), harness(), saved("scores.json", {"resolved": []}), []
    for _ in range(150):
        try:
            episodes(saved(name, json.dumps(damaged(data, draw))), scores)
        except pgraph.InputError as error:
            refusals.append(str(error))
    assert refusals
    assert all(refusal.startswith(name) for refusal in refusals)


def test_commands_in_text_are_calls():
    none = saved("scores.json", {"resolved": []})
    steps = [{"action": "find_file x", "observation": "Found"}, {"action": "./run", "observation": "Ran"}]
    (episode,) = episodes(saved("a.traj", {"trajectory": steps, "history": [USER]}), none)
    assert [(step.tool, step.observation) for step in episode.actions] == [("find_file", "Found"), ("bash", "Ran")]
    messages = [USER, say("No command."), USER, say("So:\n```bash\nls\n```"), {"role": "user", "content": "a.py"}]
    (episode,) = episodes(saved("a.traj.json", messages), none)
    assert [(step.call, step.observation) for step in episode.actions] == [('bash(command="ls")', "a.py")]


def test_the_folder_of_a_job_is_read_without_its_indexes():
    saved("job/result.json", {})
    for trial, reward in (("a__1", 1), ("a__2", 0)):
        saved(f"job/{trial}/agent/trajectory.json", atif()[1])
        saved(f"job/{trial}/result.json", {"task_name": "a", "verifier_result": {"rewards": {"reward": reward}}})
    learned = pgraph.learn("job")
    assert (learned.runs, learned.tasks, [node.id for node in learned.graph.nodes if node.tool]) == (2, 1, ["track"])
    for name in ("swe/x-1/x-1.traj", "swe/preds.json", "swe/report.json"):
        saved(name, {})
    assert log_files(["swe"], "swe/report.json") == [Path("swe/x-1/x-1.traj")]


RUNS = [{"id": 2, "task_id": 1, "messages": [USER]}, {"id": 1, "task_id": 2, "messages": [USER], "score": 1}]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("s.csv", "\ufeffTask ID;Score\r\n1;1\r\n\r\n 2 ;0.0\r\n"),
        ("s.tsv", "id\tpassed\n2\ttrue\n1\tfalse\n"),
        ("s.jsonl", '{"task_id": 1.0, "reward": 1}\n{"task_id": "2", "reward": 0}'),
        ("s.json", [{"id": 1, "task_id": 1, "score": 0}, {"id": 2, "task_id": 1, "score": 1}]),
    ],
)
def test_scores_are_joined_by_the_id_that_their_file_names(name, data):
    assert [episode.score for episode in episodes(saved("runs.json", RUNS), saved(name, data))] == [1, 0]


@pytest.mark.parametrize(
    "data",
    [
        {"a": 1, "b": 0},
        {"a": {"resolved": True}, "b": {"resolved": False}},
        {"resolved_ids": ["a"], "submitted_ids": ["a", "b"]},
        {"resolved": ["a"]},
    ],
)
def test_scores_as_a_mapping_or_as_swe_bench_reports_them(data):
    runs = saved("runs.json", [{"instance_id": name, "messages": [USER]} for name in "ab"])
    assert [episode.score for episode in episodes(runs, saved("s.json", data))] == [1, 0]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("s.csv", "id,score\n2,1", r"runs.json: record 2: the record has no score in s.csv, under its ids \['1'\]"),
        ("s.csv", "id,score\n1,1\n1,0", "s.csv:3: '1' has two different scores"),
        ("s.csv", "id,score\n1,0,5", "s.csv:2: more cells"),
        ("s.csv", "name,score\n1,1", "s.csv:1: a score needs its run's id"),
        ("s.csv", "id,points\n1,1", "s.csv:2: '1' has no score .* --score"),
        ("s.json", {"1": 1, "2": 0}, "record 1: its ids have different scores"),
        ("s.json", {"1": 85}, "s.json: the score 85 is not from 0 to 1"),
    ],
)
def test_scores_that_do_not_fit_are_refused(name, data, message):
    with pytest.raises(pgraph.InputError, match=message):
        episodes(saved("runs.json", RUNS), saved(name, data))


@pytest.mark.parametrize("ids", [({}, {}), ({"id": "c1"}, {"id": "c0"}), ({"name": "b"}, {"name": "a"})])
def test_a_result_finds_its_call_by_id_name_or_order(ids):
    results = [
        {"role": "tool", "content": text, **each} for text, each in zip("BA" if ids[0] else "AB", ids, strict=True)
    ]
    messages = [called(7, "unanswered", {}), say("So."), called(0, "a", {}), called(1, "b", {}), *results]
    (episode,) = episodes(saved("run.json", {"score": 1, "messages": messages}))
    assert [step.observation for step in episode.actions] == ["", "A", "B"]


def test_a_result_with_no_call_is_never_dropped_in_silence():
    stray, guide = {"role": "tool", "tool_call_id": "lost", "content": "Error: no"}, pgraph.load_guide(DESK)
    with pytest.raises(pgraph.InputError, match="record 1: message 2: the call of the result 'lost' cannot be found"):
        pgraph.learn(saved("run.json", {"score": 1, "messages": [USER, stray]}))
    with pytest.raises(pgraph.InputError, match="message 3: the call of the result 'lost'"):
        guide.advise([USER, called(0, "look_up_order", {}), stray])
    with pytest.warns(UserWarning, match="Was the history trimmed"):
        assert "look_up_order" in guide.advise([stray, USER])


def test_a_guide_reads_bedrock_blocks_and_a_strands_session():
    use = {"toolUse": {"toolUseId": "t", "name": "look_up_order", "input": {}}}
    result = {"toolResult": {"toolUseId": "t", "status": "success", "content": [{"json": {"total": 300}}]}}
    messages = [bedrock()[1][0], {"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    for chat in (messages, [{"message": message, "message_id": 0} for message in messages]):
        assert "Next step: call escalate" in pgraph.load_guide(DESK).advise(chat)


def test_a_list_of_records_is_a_result_whatever_their_fields():
    rows = [{"type": "economy", "text": "row 9"}]
    messages = [called(0, "seats", {}), {"role": "tool", "content": rows}]
    assert episodes(saved("run.json", {"score": 1, "messages": messages}))[0].facts == {"seats": rows}


@pytest.mark.parametrize(
    "observation",
    [
        '["Error: no box", "late"]',
        '<tool_response>{"name": "track", "content": "late"}</tool_response>'
        '<tool_response>{"name": "unlock", "content": "Error: no box"}</tool_response>',
    ],
)
def test_sharegpt_calls_that_were_made_together_each_get_their_own_result(observation):
    turns = [("human", ASK), ("function_call", '[{"name": "unlock"}, {"name": "track"}]'), ("observation", observation)]
    record = {"score": 1, "conversations": [{"from": speaker, "value": value} for speaker, value in turns]}
    Path("runs.jsonl").write_text(json.dumps(record))
    [log] = read_logs(Path("runs.jsonl"))
    assert [(step.observation, step.error) for step in log.episode.steps[:2]] == [
        ("Error: no box", "tool"),
        ("late", None),
    ]


def test_an_exception_as_the_agents_sdk_reports_it_is_a_failed_call():
    call = {"type": "function_call", "call_id": "c", "name": "unlock", "arguments": "{}"}
    result = {"type": "function_call_output", "call_id": "c", "output": "An error occurred while running the tool."}
    Path("runs.jsonl").write_text(json.dumps({"score": 1, "messages": [USER, call, result]}))
    [log] = read_logs(Path("runs.jsonl"))
    assert log.episode.steps[0].error == "tool"


LATE = '{"state": "late"}'
RESPONSE = {"type": "tool_call_response", "id": "c1", "response": LATE}


def tool_span(**attributes):
    return {"trace_id": "t", "span_id": "s", "attributes": {"gen_ai.tool.name": "track", **attributes}}


def traced(span):
    Path("scores.csv").write_text("Scores of March\n\nTrace ID;Score\nt;0,5\n")
    Path("spans.json").write_text(json.dumps([span]))
    return "spans.json"


@pytest.mark.parametrize(
    "attributes",
    [
        {"gen_ai.tool.input": '{"box": 2}', "gen_ai.tool.output": LATE},
        {"tool_arguments": '{"box": 2}', "tool_response": LATE},
        {"input.value": '{"box": 2}', "output.value": LATE},
        {"content": '{"box": 2}', "message": json.dumps([{"text": LATE}])},
        *(
            {
                "gen_ai.input.messages": [{"parts": [{"type": "tool_call", "name": "track", "arguments": {"box": 2}}]}],
                "gen_ai.output.messages": json.dumps([message]),
            }
            for message in (RESPONSE, {"parts": [RESPONSE]}, {"role": "tool", "parts": [RESPONSE]}, {"content": LATE})
        ),
    ],
)
def test_a_tools_span_gives_its_result_under_any_usual_key(attributes):
    [log] = read_logs(Path(traced(tool_span(**attributes))), ScoreFile(Path("scores.csv")))
    [step] = log.episode.actions
    assert (step.arguments, step.facts, log.episode.score) == ({"box": 2}, {"state": "late"}, 0.5)


def test_a_log_whose_results_are_lost_says_so():
    lost = pgraph.learn(traced(tool_span(kept_elsewhere=LATE)), scores="scores.csv")
    assert len(lost.warnings) == 1 and "track" in lost.warnings[0]
    assert not pgraph.learn(traced(tool_span(tool_response=LATE)), scores="scores.csv").warnings


@pytest.mark.parametrize("wrap", [lambda listing: listing, lambda listing: {"jsonrpc": "2.0", "result": listing}])
def test_a_saved_answer_to_tools_list_declares_the_tools(wrap):
    listing = {"tools": [{"name": "track", "description": "Find the parcel.", "inputSchema": {"type": "object"}}]}
    Path("tools.json").write_text(json.dumps(wrap(listing)))
    learned = pgraph.learn(traced(tool_span(tool_response=LATE)), scores="scores.csv", tools="tools.json")
    assert learned.graph.nodes_for("track")


@pytest.mark.parametrize(
    ("result", "facts"),
    [
        ({"content": [{"type": "text", "text": LATE}], "isError": False}, {"state": "late"}),
        ({"content": [], "structuredContent": {"state": "late"}}, {"state": "late"}),
        ({"content": [{"type": "text", "text": "3"}], "structuredContent": {"result": 3}}, {"track": 3}),
        ({"content": [{"type": "text", "text": LATE}], "isError": True}, None),
        ({"content": [{"type": "text", "text": '{"error": "No such box"}'}]}, None),
    ],
)
@pytest.mark.parametrize("as_sent", [json.dumps, dict])
def test_a_whole_mcp_result_is_read_as_what_it_holds(result, facts, as_sent):
    messages = [USER, called(1, "track", {}), {"role": "tool", "tool_call_id": "c1", "content": as_sent(result)}]
    [episode] = episodes(saved("runs.json", [{"messages": messages, "score": 1}]))
    step = episode.steps[0]
    assert (step.facts, step.error) == (facts or {}, None if facts else "tool") and "content" not in step.observation


def test_keys_of_the_process_that_wrote_a_log_reach_no_model():
    key, password = "sk-live-4f9a8b7c6d5e", "hunter2hunter2"
    found = {"api_key": key, "note": f"Use {key}.", "url": f"https://desk:{password}@example.com", "state": "late"}
    messages = [USER, called(1, "track", {}), {"role": "tool", "tool_call_id": "c1", "content": json.dumps(found)}]
    edits = {"add_nodes": [{"id": "track"}], "add_edges": [{"source": "Start", "target": "track"}]}
    edits["add_edges"].append({"source": "track", "target": "End"})
    model = Scripted(lambda body: say(json.dumps(edits)))
    pgraph.learn(saved("runs.json", [{"messages": messages, "score": 1}]), model=model)
    sent = text_of(model.requests[0])
    assert '"late"' in sent and key not in sent and password not in sent
