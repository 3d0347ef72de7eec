import tracemalloc

import pytest

import pgraph
from experiments.scale import endurance, simulated

pytestmark = pytest.mark.slow


def test_failing_calls_and_three_kills_end_with_the_clean_result(tmp_path):
    clean, troubled = endurance.compare(tmp_path, size=20)
    assert (troubled["digest"], troubled["replies"]) == (clean["digest"], clean["replies"])
    assert clean["verdict"].startswith("Clear gain")
    assert troubled["failed"] > clean["replies"] / 20
    assert 3 <= troubled["cut off"] <= 3 * simulated.Clerk.concurrency


@pytest.mark.parametrize(
    "shape",
    [lambda n: {"split": (4, 2, 0), "rounds": n, "test": False}, lambda n: {"split": (0, 0, 2 * n), "rounds": 0}],
)
def test_memory_does_not_hold_finished_episodes(shape):
    class Wordy(simulated.Clerk):
        async def complete(self, request):
            reply = await super().complete(request)
            reply.message["thought"] = str(len(request.messages)) * 30_000
            return reply

    def peak(size):
        tracemalloc.start()
        try:
            pgraph.evolve("order-desk", model=Wordy(), concurrency=1, protocol="paper", progress=False, **shape(size))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    pgraph.evolve("order-desk", model=Wordy(), protocol="paper", progress=False, **shape(1))  # imports
    # Twelve more episodes of three steps weigh over a million bytes.
    assert peak(5) - peak(2) < 400_000
