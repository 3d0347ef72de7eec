"""A whole workbench conversation against a mock of each family's API."""

import json
from itertools import pairwise

import pytest

from tests.evolution.test_workbench import APOLOGISES, evolve
from tests.models.test_families import enforcing, keys  # noqa: F401 - the fixture
from tests.support.families import MOCKS, unmarked
from tests.support.parcels import decisions

pytestmark = pytest.mark.slow

TURNS = [
    [("try", {"text": APOLOGISES})],
    [("query", {"sql": "SELECT feedback FROM tasks"}), ("episode", {"task": "train-case-1"})],
    [("probe", {"task": "train-case-1", "calls": ["resend()"], "after": 1})],
    [("try", {"replace": [{"old": "stolen", "new": "lost"}]})],
    [("note", {"text": "Resend what is lost."}), ("submit", {"done": True})],
]
MARKS = {"anthropic/": "cache_control", "openai/": "prompt_cache_breakpoint"}
"""The other providers cache any beginning that they have seen before."""


def script(told, called):
    return next(turn for number, turn in enumerate(TURNS) if sum(map(len, TURNS[:number])) == len(called))


@pytest.mark.parametrize("name", MOCKS)
def test_every_family_carries_a_whole_conversation_that_it_can_cache(serve, name):
    server = serve(enforcing(lambda _, body: MOCKS[name](script, body)))
    params = {"prompt_cache_options": {"mode": "implicit"}} if name.startswith("openai/") else {}
    spelt = name.replace("openai/", "openai/responses/")
    result = evolve({"name": spelt, "api_base": server.url.removesuffix("/v1"), "params": params}, retries=0)
    assert (decisions(result), result.test.graph, result.notebook) == (["accepted"], 1, "Resend what is lost.")

    bodies = server.requests[-len(TURNS) :]
    histories = [next(body[key] for key in ("messages", "input", "contents") if key in body) for body in bodies]
    for earlier, later in pairwise(histories):
        assert unmarked(later[: len(earlier)]) == unmarked(earlier)
    for mark in (mark for prefix, mark in MARKS.items() if name.startswith(prefix)):
        assert all(mark in json.dumps(history[-1]) for history in histories)
