"""Whole runs against a mock of each family's API."""

import json
import re
from dataclasses import replace
from functools import partial

import pytest

import pgraph
from pgraph.core.profile import family_of
from pgraph.models.hosted.options import Options
from tests.support import parcels
from tests.support.families import MOCKS, claude, responses, thinking
from tests.support.parcels import edges
from tests.support.server import failure

CLAUDE = "anthropic/claude-sonnet-5-5"
EDITS = {
    "add_nodes": [
        {"id": "track", "action": "track(parcel=task.split()[2])", "auto": True},
        *({"id": name} for name in ("resend", "apologise")),
    ],
    "add_edges": edges(
        ("Start", "track"),
        ("track", "resend", {"condition": "It is gone."}),
        ("track", "apologise", {"condition": "It will still come."}),
        ("resend", "End"),
        ("apologise", "End"),
    ),
    "delete_edges": edges(("Start", "End")),
}
GRAPH = {"nodes": [{"id": "Start"}, *EDITS["add_nodes"], {"id": "End"}], "edges": EDITS["add_edges"]}


@pytest.fixture(autouse=True)
def keys(isolated, monkeypatch):
    for provider in ("ANTHROPIC", "OPENAI", "GEMINI", "MISTRAL", "DEEPSEEK", "OPENROUTER", "AZURE"):
        monkeypatch.setenv(f"{provider}_API_KEY", "not-a-real-key")


def note() -> str:
    """Write in the log."""
    return "noted"


def script(told, called):
    """The solver says nothing once, repeats a call, makes two at once, and needs every step that it has."""
    if called is None:
        if "add_edges" in told[0]:
            return json.dumps(EDITS)
        return "Next step: call resend." if re.search(r"Where is [A-Z]+1", told[0]) else "Next step: call apologise."
    if not told[0].startswith("Where is"):  # the refiner, at its workbench
        if not called:
            return [("note", {"text": "Track first."}), ("query", {"sql": "SELECT 1"})]
        return [("submit", {"done": True, "text": json.dumps(GRAPH)})]
    if "track" not in called:
        return [("track", {"parcel": told[0].split()[2]})]
    if not any("was empty" in text for text in told):
        return ""
    if called.count("note") < 2:
        return [("note", {})]
    if not {"resend", "apologise"} & set(called):
        advice = re.findall(r"Next step: call (\w+)", told[-1])
        return [(advice[-1] if advice else "apologise", {}), ("note", {})]
    return [("finish", {"answer": "done"})]


def run(server, model, tools=(parcels.track,), **settings):
    def score(task, episode):
        return episode.tools == ["track", "note", "note", task.answer, "note"] and episode.answer == "done"

    tasks = {split: parcels.tasks(split, 2) for split in parcels.SPLIT}
    tools = [*tools, parcels.resend, parcels.apologise, note]
    env = parcels.environment(tasks=tasks, tools=tools, score=score, max_steps=7, batch=2)
    return pgraph.evolve(env, model=model, api_base=server.url.removesuffix("/v1"), progress=False, **settings)


def enforcing(mock):
    def answer(body):
        try:
            return mock(script, body)
        except AssertionError as broken:
            if "/v1/responses" in str(broken):
                return failure(400, str(broken))
            raise

    return answer


@pytest.mark.slow
@pytest.mark.parametrize("model", MOCKS)
def test_every_family_carries_a_whole_run_to_the_same_result(serve, model):
    server = serve(enforcing(MOCKS[model]))
    result = run(server, model, out="run", retries=0)
    assert result.rounds[0].decision == "accepted"
    assert (result.test.react, result.test.graph) == (0.5, 1)
    react, graph = result.test.arms.values()
    assert react.troubles == {"unusable replies": 2}
    assert graph.troubles.keys() == {"unusable replies", "steps outside the graph"}
    assert graph.automatic == 1 / 7 and graph.usage["guide"].calls > 0
    assert (react.usage["solver"].calls, graph.usage["solver"].calls) == (2 * 6, 2 * 5)
    assert all(notice in json.dumps(server.requests) for notice in ("made this call before", "your last step"))
    paid = len(server.requests)
    assert run(server, model, out="run").test == result.test and len(server.requests) == paid


@pytest.mark.slow
@pytest.mark.parametrize("model", MOCKS)
def test_every_family_carries_a_refiner_that_thinks_for_30000_tokens_and_ten_minutes(serve, monkeypatch, model):
    """A minute is a tenth of a second here, for the default timeouts too."""
    seconds = 1 / 600
    timeout = Options._timeout
    monkeypatch.setattr(Options, "_timeout", lambda self, room: timeout(self, room) * (seconds if self._streams else 1))
    slow = serve(enforcing(thinking(MOCKS[model], 30_000, 600 * seconds)))
    refiner = {"name": model, "api_base": slow.url.removesuffix("/v1")}
    result = run(serve(enforcing(MOCKS[model])), model, refiner_model=refiner, retries=0)
    assert result.rounds[0].decision == "accepted"
    assert (result.test.react, result.test.graph) == (0.5, 1)
    assert result.usage["refiner"].output_tokens > 30_000


@pytest.mark.slow
@pytest.mark.parametrize("model", MOCKS)
def test_a_streamed_turn_goes_back_as_it_came(serve, model):
    server = serve(enforcing(MOCKS[model]))
    arm = run(server, {"name": model, "params": {"stream": True}}, rounds=0, retries=0).test.arms["react"]
    assert (arm.score, arm.troubles) == (0.5, {"unusable replies": 2})


@pytest.mark.slow
@pytest.mark.parametrize("model", MOCKS)
@pytest.mark.parametrize("stream", [False, True])
def test_a_reply_that_breaks_off_is_asked_for_again_and_counted(serve, model, stream):
    def broken_once(body):
        raw = enforcing(MOCKS[model])(body)
        is_first = raw.status == 200 and not broken
        broken.extend([raw] * is_first)
        return replace(raw, breaks_off=is_first)

    broken = []
    spec = {"name": model, "params": {"stream": stream}, "price": (1, 1000)}
    result = run(serve(broken_once), spec, rounds=0, retries=1)
    assert (result.test.react, result.test.arms["react"].troubles) == (0.5, {"unusable replies": 2})
    assert result.usage["solver"].usd > 4


@pytest.mark.slow
def test_a_refiner_that_never_ends_a_stream_is_asked_three_times(serve):
    """With tools and an effort, litellm asks the Responses API. This server answers it as a chat."""
    server = serve(lambda body: {"role": "assistant", "content": "I do not know."})
    refiner = {"name": "openai/gpt-6.2-sol", "params": {"reasoning_effort": "low"}}
    with pytest.raises(pgraph.Stopped):
        run(server, "openai/gpt-6.1-terra", refiner_model=refiner, rounds=1)
    assert sum(body["model"] == "gpt-6.2-sol" for body in server.requests) == 3


@pytest.mark.slow
def test_awkward_schemas_are_sent_as_each_provider_takes_them(serve):
    def track(parcel: str, größe: tuple[float, str] = (1, "kg"), tags: list = (), either=None) -> dict:
        return parcels.track(parcel)

    union = {"anyOf": [{"properties": {"a": {"type": ["array", "null"]}}}, {"required": ["b"]}]}
    other = pgraph.tool(lambda **_: "", schema={"name": "other", "parameters": union})
    for model, mock in MOCKS.items():
        server = serve(enforcing(mock))
        assert run(server, model, tools=[track, other], rounds=0, out=model.replace("/", "-")).test.react == 0.5
        if "gemini" in model:
            sent = server.requests[0]["tools"][0]["function_declarations"][0]["parameters"]["properties"]
            assert [each["type"] for each in sent["größe"]["items"]["anyOf"]] == ["number", "string"]
            assert "string" in json.dumps(sent["tags"]) and "string" in json.dumps(sent["either"])


def test_an_argument_that_claude_knows_by_a_plainer_name_reaches_the_tool(serve):
    def weigh(größe: int) -> int:
        return größe

    def weighing(told, called):
        return told[-1] if called else [("weigh", {"gr__e": 7})]

    env = parcels.environment(tasks={"test": [{"input": "Go."}]}, tools=[weigh], score=lambda _, ran: ran.answer == "7")
    url = serve(partial(claude, weighing)).url.removesuffix("/v1")
    assert pgraph.evolve(env, model=CLAUDE, api_base=url, rounds=0, progress=False).test.react == 1


@pytest.mark.slow
def test_claude_keeps_its_reasoning_and_is_asked_to_cache_what_the_solver_will_send_again(serve):
    result = run(server := serve(partial(claude, script)), CLAUDE, budget_usd=50)
    assert result.usage["refiner"].usd == pytest.approx(result.usage["refiner"].calls * (100 * 2e-6 + 10 * 10e-6))
    for body in (body for body in server.requests if "tools" in body):
        replies = [message["content"] for message in body["messages"] if message["role"] == "assistant"]
        assert all(blocks[0]["type"] == "thinking" for blocks in replies if blocks[-1]["id"].startswith("toolu"))
        blocks = [block for message in body["messages"] for block in message["content"]]
        assert [block for block in blocks if "cache_control" in block] == blocks[-1:]
        assert "cache_control" in body["system"][-1]
    assert "cache_control" not in json.dumps([body for body in server.requests if "tools" not in body])


def test_claudes_reasoning_is_left_out_once_shortening_has_changed_what_came_before_it(serve):
    def track(parcel: str) -> dict:
        return {**parcels.track(parcel), "history": "x" * 30_000}

    def small_window(body):
        too_long = "tools" in body and len(json.dumps(body)) > 25_000
        return failure(400, "prompt is too long") if too_long else claude(script, body)

    arm = run(serve(small_window), CLAUDE, tools=[track], rounds=0).test.arms["react"]
    assert (arm.score, arm.troubles) == (0.5, {"unusable replies": 2, "episodes shortened to fit the window": 2})


def test_openai_gets_its_reasoning_back_and_marks_for_its_cache(serve):
    # litellm sends the marks to OpenAI's own address, or to any other if there are options for the cache.
    model = {"name": "openai/responses/gpt-6.1-terra", "params": {"prompt_cache_options": {"mode": "implicit"}}}
    run(server := serve(partial(responses, script)), model, rounds=0)
    last = server.requests[-1]["input"]
    assert [item.get("type") for item in last].count("reasoning") == 4
    assert "prompt_cache_breakpoint" in json.dumps(last[-1])


@pytest.mark.parametrize(
    ("family", "names"),
    [
        ("claude", ["bedrock/us.anthropic.claude-sonnet-5-5", "openrouter/anthropic/claude-opus-5.5"]),
        ("gpt", ["azure/gpt-6.1-terra", "openrouter/openai/gpt-5.6"]),
        ("gemini", ["vertex_ai/gemini-4-carbon", "gemini/gemini-flash-latest"]),
        ("qwen", ["ollama_chat/qwen3:8b"]),
        ("other", ["groq/openai/gpt-oss-120b", "azure/gpt-35-turbo", "openai/Qwen2.5-7B", "openai/my-alias"]),
    ],
)
def test_a_family_is_known_under_any_provider(family, names):
    assert {family_of(name) for name in names} == {family}
