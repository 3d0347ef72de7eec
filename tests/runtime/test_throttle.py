import asyncio

import pytest

import pgraph
from tests.support import parcels
from tests.support.scripted import Scripted


class Crowded(Scripted):
    """Takes four calls at once, and refuses the rest."""

    in_flight = refused = 0

    async def complete(self, request):
        if self.in_flight >= 4:
            self.refused += 1
            await asyncio.sleep(0)
            raise pgraph.Unavailable("slow down", retry_after=0, rate_limited=True)
        self.in_flight += 1
        await asyncio.sleep(0.002)
        self.in_flight -= 1
        return await super().complete(request)


@pytest.mark.slow
def test_concurrency_adapts_to_a_rate_limit():
    model = Crowded(parcels.solve)
    env = parcels.environment(tasks={"test": parcels.tasks("test", 200)})
    result = pgraph.evolve(env, model=model, rounds=0, concurrency=64, progress=False)
    assert result.test.react == 0.5
    assert 0 < model.refused < len(model.requests) / 2
