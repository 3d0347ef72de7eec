"""A hosted model's room and time, and what a server's objections to them lead to."""

from contextlib import suppress
from dataclasses import replace

import pytest

import pgraph
from tests.models.test_troubles import SCRIPT, Notes, run
from tests.support import parcels
from tests.support.families import output_message, response
from tests.support.scripted import Scripted, call, say
from tests.support.server import Raw, completion, failure

pytestmark = pytest.mark.slow
TOO_LARGE = "Request too large for m in organization o on tokens per min (TPM): Limit 30000, Requested 45000."


@pytest.fixture(autouse=True)
def keys(isolated, monkeypatch):
    for provider in ("OPENAI", "ANTHROPIC", "DEEPSEEK", "OPENROUTER"):
        monkeypatch.setenv(f"{provider}_API_KEY", "not-a-real-key")


def refine(server, name="openai/m", settings=None, **spec):
    refiner = {"name": name, "api_base": server.url, **spec}
    return parcels.evolve(refiner_model=refiner, **settings or {})[0]


def answered(body, **how):
    return replace(completion(body, SCRIPT(body)), **how)


@pytest.mark.parametrize(
    ("objects", "fault"),
    [
        (lambda body: body["max_tokens"] > 16384, failure(400, "max_tokens is too large. At most 16384 tokens.")),
        (lambda body: body["max_tokens"] > 9000, failure(422, "`inputs` + `max_new_tokens` is too much")),
        (lambda body: body["max_tokens"] > 20000, failure(402, "Use fewer max_tokens: you can only afford 20000.")),
        (lambda body: body["max_tokens"] > 10000, failure(429, TOO_LARGE)),
        (lambda body: body["max_tokens"] > 20000, failure(400, "n_predict of 32768 is too much")),
        (lambda body: body.get("stream"), failure(422, "stream_options: extra inputs")),
        (lambda body: body.get("stream"), failure(400, "Your organization must be verified to stream this model.")),
    ],
)
def test_our_room_and_our_stream_give_way_to_the_server(serve, objects, fault):
    server = serve(lambda body: fault if objects(body) else SCRIPT(body))
    assert parcels.decisions(refine(server, settings={"retries": 0})) == ["accepted"]
    assert 1 <= sum(bool(objects(body)) for body in server.requests) <= 2


@pytest.mark.parametrize("name", ["openai/m", "hosted_vllm/m", "openrouter/a/m"])
def test_a_server_that_cannot_stream_is_asked_for_whole_replies(serve, name):
    server = serve(lambda body: answered(body, streams=False))
    assert parcels.decisions(refine(server, name, {"retries": 0})) == ["accepted"]


def test_the_timeout_is_on_silence_and_a_lost_reply_is_bought_only_a_few_times(serve):
    assert parcels.decisions(refine(serve(lambda body: answered(body, thinks=2)), timeout=1.5)) == ["accepted"]
    silent = serve(lambda body: replace(response([output_message("{}")]), thinks=5))
    with pytest.raises(pgraph.Stopped, match=r"refiner_model\.timeout"):
        refine(silent, "openai/responses/m", {"out": "silent"}, timeout=0.5)
    assert len(silent.requests) == 3


def test_a_reply_that_is_cut_off_names_the_setting(serve):
    server = serve(lambda body: completion(body, say(""), "length"))
    with pytest.raises(pgraph.PgraphError, match="cut off"):
        refine(server, settings={"progress": (notes := Notes())})
    assert "32768 tokens" in notes.text and "refiner_model.max_tokens" in notes.text


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("name", "reason"),
    [("openrouter/a/m", "error"), ("deepseek/m", "insufficient_system_resource"), ("openai/m", "error")],
)
def test_a_reply_that_the_server_gave_up_on_is_no_answer(serve, name, reason, stream):
    server = serve(lambda body: completion(body, say("It was"), reason))
    with pytest.raises(pgraph.Stopped, match="unavailable"):
        run(server, {"name": name, "params": {"stream": stream}})


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("openai/responses/m", response([output_message("No.", kind="refusal")])),
        ("openai/m", completion({"model": "m"}, say(None) | {"refusal": "No."})),
    ],
)
def test_a_refusal_is_no_answer(serve, name, refusal, stream):
    arm = run(serve(lambda body: refusal), {"name": name, "params": {"stream": stream}}).test.arms["react"]
    assert arm.troubles == {"episodes ended by a refusal": 2}


@pytest.mark.parametrize(
    "complaint", [TOO_LARGE, "Quota exceeded: GenerateRequestsPerDayPerProjectPerModel", "Quota exceeded, limit: 0"]
)
def test_a_rate_limit_that_no_wait_mends_stops_the_run_at_once(serve, complaint):
    server = serve(lambda body: failure(429, complaint))
    with pytest.raises(pgraph.InputError, match=complaint[:14]):
        run(server, retries=None)
    assert len(server.requests) <= 2


def claudes_limit(message, status=429, headers=None, **error):
    body = {"type": "error", "error": {"type": "rate_limit_error", "message": message, **error}}
    return Raw(status, body, {"retry-after": "0", **(headers or {})})


def a_minute(kind, left):
    message = f"This request would exceed your organization's rate limit of 8,000 {kind} tokens per minute."
    return claudes_limit(message, headers={f"anthropic-ratelimit-{kind}-tokens-remaining": str(left)})


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("fault", "stop", "cause"),
    [
        (claudes_limit("Paused.", details={"error_code": "enforced_spend_limit_reached"}), "InputError", "no credit"),
        (claudes_limit("You have reached your specified API usage limits.", 400), "InputError", "no credit"),
        (a_minute("input", left=8000), "InputError", "does not fit"),
        (a_minute("input", left=1000), "Stopped", "unavailable"),
    ],
)
def test_only_those_of_anthropics_limits_that_pass_are_waited_for(serve, fault, stop, cause, stream):
    with pytest.raises(getattr(pgraph, stop), match=cause):
        run(serve(lambda body: fault), {"name": "anthropic/claude-next", "params": {"stream": stream}})


def test_the_room_shrinks_to_what_claude_may_write_in_a_minute(serve):
    server = serve(lambda body: a_minute("output", left=8000) if body["max_tokens"] > 8000 else failure(401))
    with pytest.raises(pgraph.InputError):
        refine(server, "anthropic/claude-next")
    assert [body["max_tokens"] for body in server.requests][1:] == [8000]


def test_a_turn_that_cannot_go_back_stops_the_run_though_others_like_it_did(serve):
    def picky(body):
        if any(message.get("reasoning_content") == "odd" for message in body["messages"]):
            return failure(400, "Something that nobody has seen before")
        if len(body["messages"]) > 2:
            return say("Done.")
        return call("track", parcel="P1") | {"reasoning_content": "odd" if len(server.requests) > 1 else "plain"}

    server = serve(picky)
    with pytest.raises(pgraph.InputError, match="refused the call"):
        run(server, concurrency=1)


def test_a_result_that_is_rejected_ends_only_its_episode(serve):
    def picky(body):
        is_odd = "lost" in str(body["messages"][-1]["content"]) and body["messages"][-1]["role"] == "tool"
        return failure(400, "Something that nobody has seen before") if is_odd else SCRIPT(body)

    assert run(serve(picky)).test.arms["react"].troubles == {
        "episodes ended by a request that the provider rejected": 1
    }


@pytest.mark.parametrize("stream", [False, True])
def test_a_cheaper_service_tier_is_counted_at_its_own_price(serve, stream):
    def tiered(body):
        raw = completion({"model": body["model"]}, say("Done."))
        return replace(raw, body={**raw.body, "service_tier": body["service_tier"]})

    def usd(tier):
        model = {"name": "openai/gpt-6.1-terra", "params": {"service_tier": tier, "stream": stream}}
        return run(serve(tiered), model, out=tier).usage["solver"].usd

    assert usd("flex") == pytest.approx(usd("default") / 2)


def test_a_small_budget_buys_a_shorter_reply_and_a_larger_one_buys_it_again_if_it_was_cut_off(serve):
    def wordy(body):
        return SCRIPT(body) if body["max_tokens"] > 25_000 else completion(body, say(""), "length")

    server = serve(wordy)

    def within(usd):
        solver = Scripted(SCRIPT, price=(0, 0))
        return refine(server, settings={"budget_usd": usd, "model": solver}, price=(0, 100))

    with suppress(pgraph.Stopped):
        assert within(2).status == "stopped"
    assert [19_000 < body["max_tokens"] <= 20_000 for body in server.requests] == [True]
    assert parcels.decisions(within(10)) == ["accepted"]


def test_a_setting_of_a_role_with_no_model_of_its_own_changes_the_solvers_for_it(serve):
    server = serve(SCRIPT)
    parcels.evolve(model="openai/m", api_base=server.url, refiner_model={"max_tokens": 999})
    assert {body["max_tokens"] for body in server.requests} == {999, 4096}
