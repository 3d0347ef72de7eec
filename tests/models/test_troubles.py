"""What a provider's errors and odd replies lead to: one episode's end, an adaptation, or a stop that names the fix."""

import json
import socket
import threading
from dataclasses import replace
from pathlib import Path

import pytest

import pgraph
from pgraph.core.progress import Progress
from pgraph.core.tools.tool import as_tool
from tests.support import parcels
from tests.support.parcels import HELPFUL, all_roles, edges
from tests.support.scripted import Scripted, call, called, say, text_of
from tests.support.server import Raw, completion, failure

SCRIPT = all_roles(HELPFUL)


class Notes(Progress):
    def __init__(self):
        self.text = ""

    def note(self, text, details=()):
        self.text += f"{text}\n"

    def trouble(self, text):
        self.note(text)


def run(server, model="openai/m", tasks=2, env=None, **settings):
    env = env or parcels.environment(tasks={"test": parcels.tasks("test", tasks)})
    url = getattr(server, "url", server)
    settings = {"rounds": 0, "retries": 0, "progress": False, "out": "run"} | settings
    return pgraph.evolve(env, model=model, api_base=url, **settings)


def ending(reason, **message):
    return completion({"model": "m"}, say(None) | message, reason)


@pytest.mark.parametrize(
    ("response", "name"),
    [
        (failure(400, "Failed to call a function. Please adjust your prompt.", "tool_use_failed"), "a malformed call"),
        (failure(500, "Gemini finished with MALFORMED_FUNCTION_CALL"), "a malformed call"),
        (failure(400, "Content Exists Risk"), "a content filter"),
        (failure(403, "This model requires moderation. Your input was flagged."), "a content filter"),
        (ending("content_filter"), "a content filter"),
        (ending("stop", refusal="I cannot help with that."), "a refusal"),
        (failure(400, "prompt is too long"), "a request that does not fit the window"),
        (failure(400, "Something that nobody has seen before"), "a request that the provider rejected"),
    ],
)
def test_the_trouble_of_one_task_ends_its_episode_even_at_the_first_call(serve, response, name):
    def script(body):
        return response if body["messages"] == server.requests[0]["messages"] else say("Done.")

    server = serve(script)
    env = parcels.environment(tasks={"test": parcels.tasks("test", 3)}, score=lambda _, ran: ran.answer == "Done.")
    result = run(server, env=env)
    arm = result.test.arms["react"]
    assert (arm.score, arm.troubles) == (2 / 3, {f"episodes ended by {name}": 1})
    assert sum(result.calls.values()) == len(server.requests)


@pytest.mark.parametrize("first_bad_step", [0, 1])
def test_a_request_that_is_rejected_whatever_the_task_stops_the_run_and_is_never_a_score(serve, first_bad_step):
    def picky(body):
        return failure(400, "Unexpected role") if len(body["messages"]) > 2 * first_bad_step else SCRIPT(body)

    with pytest.raises(pgraph.InputError, match=r"refused the call: .*Unexpected role"):
        run(serve(picky))
    mended = run(serve(SCRIPT)).test.arms["react"]
    assert (mended.score, mended.troubles) == (0.5, {})


def test_a_model_that_answers_no_task_stops_the_run():
    model = Scripted(lambda body: pgraph.Reply(say(""), "cut_off"))
    with pytest.raises(pgraph.InputError, match=r"has answered no task.*max_tokens"):
        run(None, model, tasks=30)


def test_advice_that_overflows_the_window_counts_against_the_candidate():
    wordy = {
        **HELPFUL,
        "add_edges": [*edges(("Start", "track", {"guidance": "Look. " * 150})), *HELPFUL["add_edges"][1:]],
    }

    def small(body):
        overflows = body["tools"] and "Look. " * 99 in text_of(body)
        return pgraph.Reply({}, "overflow") if overflows else all_roles(wordy)(body)

    result, _ = parcels.evolve(script=small)
    assert (parcels.decisions(result), result.status) == (["rejected"], "finished")


@pytest.mark.parametrize(
    ("ending", "score", "trouble"),
    [
        ("cut_off", 0.5, "guide replies that were cut off"),
        ("overflow", 0, "episodes ended by a request that does not fit the window"),
    ],
)
def test_a_guides_trouble_is_counted(ending, score, trouble):
    nodes = [{"id": name} for name in ("Start", "track", "resend", "End")]
    fork = edges(("Start", "track"), ("Start", "resend"), ("track", "End", {"when": "false"}), ("resend", "End"))
    model = Scripted(lambda body: SCRIPT(body) if body["tools"] else pgraph.Reply(say(""), ending))
    arm = run(None, model, graph=pgraph.Graph(nodes=nodes, edges=fork)).test.arms["graph"]
    assert (arm.score, arm.troubles[trouble]) == (score, 2)


def test_a_server_that_returns_calls_as_text_stops_the_run_at_its_first_reply(serve):
    server = serve(lambda body: say('<tool_call>\n{"name": "track", "arguments": {"parcel": "P1"}}\n</tool_call>'))
    with pytest.raises(pgraph.InputError, match="--enable-auto-tool-choice"):
        run(server)
    assert len(server.requests) == 1


def test_a_prompt_that_the_server_cuts_in_silence_is_shortened_instead(serve):
    def track(parcel: str) -> dict:
        return {**parcels.track(parcel), "history": "in transit " * 4000}

    def cutting(body):
        raw = completion(body, SCRIPT(body))
        raw.body["usage"]["prompt_tokens"] = min(4096, raw.body["usage"]["prompt_tokens"])
        return raw

    env = parcels.environment(tasks={"test": parcels.tasks("test", 2)}, tools=[track, parcels.apologise])
    arm = run(serve(cutting), env=env, progress=(notes := Notes())).test.arms["react"]
    assert (arm.score, arm.troubles) == (0.5, {"episodes shortened to fit the window": 2})
    assert "silently cut the prompt to 4096 tokens" in notes.text


@pytest.mark.parametrize(
    ("objects", "complaint", "said", "own_setting"),
    [
        (
            lambda body: body["max_tokens"] > 3000,
            "This model's maximum context length is 4096 tokens. However, you requested 4846 tokens.",
            "window of 4096 tokens",
            {"max_tokens": 4000},
        ),
        (
            lambda body: "temperature" in body,
            "Unsupported value: 'temperature' does not support 0 with this model.",
            "does not take temperature 0",
            {"params": {"temperature": 0}},
        ),
    ],
)
def test_a_default_that_the_server_refuses_is_changed_but_a_users_own_setting_is_not(
    serve, objects, complaint, said, own_setting
):
    server = serve(lambda body: failure(400, complaint) if objects(body) else SCRIPT(body))
    assert run(server, progress=(notes := Notes())).test.react == 0.5
    assert notes.text.count(said) == sum(map(objects, server.requests)) == 1
    with pytest.raises(pgraph.InputError, match=complaint[:40]):
        run(server, {"name": "openai/m", **own_setting}, out="own")


def test_ollama_is_asked_for_a_window_and_for_real_tool_calls(serve):
    reply = {"model": "m", "message": say("Done."), "done": True, "prompt_eval_count": 100, "eval_count": 10}
    server = serve(lambda body: Raw(200, reply))
    run(server.url.removesuffix("/v1"), "ollama/llama3.2")
    sent = next(body for body in server.requests if "messages" in body)
    assert sent["options"]["num_ctx"] == 32768 and sent["tools"]


@pytest.mark.parametrize("terse", [False, True])
def test_a_small_model_on_a_server_can_be_spared_its_thoughts(serve, terse):
    server = serve(lambda body: say('{"tool": "finish", "arguments": {"answer": "done"}}'))
    run(server, {"name": "openai/m", "tool_format": "json", "terse": terse})
    assert {"thought" in json.dumps(body) for body in server.requests} == {not terse}


def test_tools_with_dots_and_halves_of_emoji_are_sent_as_providers_take_them(serve):
    def page() -> str:
        return "cut \ud83d"

    def script(body):
        json.dumps(body, ensure_ascii=False).encode()
        names = [tool["function"]["name"] for tool in body["tools"]]
        assert len(set(names)) == 3 and "." not in "".join([*names, *called(body)])
        return call(names[len(called(body))]) if len(called(body)) < 2 else say("Done.")

    tool = as_tool(page)
    tools = [replace(tool, spec=replace(tool.spec, name=name)) for name in ("a.b", "a_b")]
    env = parcels.environment(
        tasks={"test": [{"input": "Go."}]}, tools=tools, score=lambda task, episode: episode.tools == ["a.b", "a_b"]
    )
    assert run(serve(script), env=env).test.react == 1


@pytest.mark.parametrize(("fault", "billed"), [(failure(504), True), (Raw(0), True), (failure(503), False)])
@pytest.mark.parametrize("model", ["openai/m", "hosted_vllm/m"])
def test_a_call_that_may_have_been_served_is_not_free(serve, model, fault, billed):
    with pytest.raises(pgraph.Stopped) as stop:
        run(serve(lambda body: fault), model, price=(3, 15))
    assert (stop.value.result.usage["solver"].usd > 0) == billed


@pytest.mark.parametrize("model", ["openai/m", "hosted_vllm/m"])
def test_a_server_that_is_not_there_costs_nothing_and_its_token_is_not_kept(model):
    token = "tok3n-made-up-for-this-test-42"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(pgraph.Stopped) as stop:
            run(f"http://127.0.0.1:{closed.getsockname()[1]}/{token}/v1?key={token}", model, price=(3, 15))
    assert stop.value.result.usage["solver"].usd == 0
    assert token not in str(stop.value) + everything_in("run")


def everything_in(folder):
    return "".join(path.read_text(errors="replace") for path in Path(folder).iterdir() if path.is_file())


@pytest.mark.parametrize("kind", [pgraph.Refused, pgraph.Unavailable, RuntimeError])
def test_a_key_in_the_error_of_a_users_model_is_shown_nowhere(kind, monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "made-up-key-from-the-environment")

    def failing(body):
        raise kind("401 for made-up-key-from-the-environment and made-up-key-of-the-class")

    model = Scripted(failing, api_key="made-up-key-of-the-class")
    with pytest.raises(pgraph.PgraphError, match="401 for") as stop:
        run(None, model, retries=1, progress=(notes := Notes()))
    assert "made-up-key" not in f"{stop.value}{notes.text}{everything_in('run')}"


def test_the_price_in_use_is_shown_and_a_given_one_keeps_the_caches_discount(serve):
    def cached(body):
        raw = completion(body, say("Done."))
        raw.body["usage"] = {
            "prompt_tokens": 900,
            "completion_tokens": 0,
            "prompt_tokens_details": {"cached_tokens": 800},
        }
        return raw

    listed = run(serve(cached), "openai/gpt-6.1-terra", tasks=1, progress=(notes := Notes()))
    given = run(serve(cached), "openai/gpt-6.1-terra", tasks=1, price=(2, 10), out="given")
    assert "$1 in and $5 out" in notes.text
    assert given.usage["solver"].usd == pytest.approx(2 * listed.usage["solver"].usd)


def test_a_retired_name_gets_its_successor(serve):
    with pytest.raises(pgraph.InputError, match=r"shut down on 2026-12-11\. Its successor is openai/gpt-6\.1-terra"):
        run(serve(lambda body: failure(404, "No such model")), "openai/gpt-5-mini")


@pytest.mark.slow
def test_a_slow_reply_is_given_up_and_asked_for_again(serve):
    asked_again = threading.Event()

    def slow_once(body):
        asked_again.wait(30) if len(server.requests) == 1 else asked_again.set()
        return SCRIPT(body)

    server = serve(slow_once)
    assert run(server, {"name": "openai/x", "timeout": 3}, retries=5).test.react == 0.5
    assert server.requests[0] == server.requests[1]


def test_a_prompt_whose_vowels_are_marks_is_not_taken_as_cut(serve):
    def track(parcel: str) -> dict:
        return {**parcels.track(parcel), "history": "वितरित किया " * 2000}

    def counting(body):
        raw = completion(body, SCRIPT(body))
        raw.body["usage"]["prompt_tokens"] = int(1.5 * len(json.dumps(body["messages"]).split()))
        return raw

    env = parcels.environment(tasks={"test": parcels.tasks("test", 2)}, tools=[track, parcels.apologise])
    assert run(serve(counting), env=env).test.arms["react"].troubles == {}


def test_a_limit_in_params_is_the_only_one_that_is_sent(serve):
    limit = {"max_completion_tokens": 500}
    run(server := serve(SCRIPT), {"name": "openai/m", "params": limit})
    assert {name: value for name, value in server.requests[0].items() if "max" in name} == limit


@pytest.mark.slow
@pytest.mark.parametrize(
    "first",
    [
        say("<think>Hm.</think>Done."),
        failure(400, "This model's maximum context length is 4096 tokens."),
        failure(429),
        failure(401),
        Raw(200, {"error": {"message": "The engine died", "code": 500}}),
        Raw(200, {"choices": []}),
        Raw(0),
        replace(ending("stop"), breaks_off=True),
    ],
)
def test_a_vllm_server_gets_the_same_with_and_without_a_plug_in_to_litellm(serve, monkeypatch, first):
    def outcome(out):
        server = serve(lambda body: first if len(server.requests) == 1 else SCRIPT(body))
        try:
            result = run(server, "hosted_vllm/m", retries=1, concurrency=1, price=(1, 1), out=out)
        except pgraph.PgraphError as error:
            return type(error), server.requests
        return result.test.react, result.usage["solver"].calls, server.requests

    plain = outcome("plain")
    monkeypatch.setattr("pgraph.models.library.litellm.failure_callback", [lambda *event: None])
    assert outcome("plugged") == plain
