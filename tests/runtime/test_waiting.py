"""Outages and rate limits, on a clock that jumps."""

import asyncio
import selectors
from contextlib import closing

import pytest

import pgraph
from tests.models.test_troubles import Notes
from tests.support.parcels import HARMFUL, HELPFUL, all_roles, environment, evolve
from tests.support.scripted import Scripted
from tests.support.stored import findings

pytestmark = pytest.mark.slow


class Hurried(asyncio.SelectorEventLoop):
    """When all that is left is to wait, its clock jumps ahead."""

    now = 0.0

    def __init__(self):
        loop = self

        class Selector(selectors.DefaultSelector):
            def select(self, timeout=None):
                loop.now += timeout or 0
                return super().select(timeout and 0)

        super().__init__(Selector())

    def time(self):
        return self.now


class Provider:
    def __init__(self):
        self.loop, self.notes, self.served, self.refused = Hurried(), Notes(), [], 0

    def evolve(self, fault, retries=None):
        def script(body):
            if error := fault():
                self.refused += 1
                raise error
            self.served.append(self.loop.now)
            return all_roles(HARMFUL, HELPFUL)(body)

        settings = {"model": Scripted(script), "out": "run", "rounds": 2, "progress": self.notes, "retries": retries}
        return self.loop.run_until_complete(pgraph.evolve_async(environment(thread_safe=False), **settings))

    def outage(self, minutes, after=40, retry_after=None):
        def fault():
            is_down = len(self.served) == after and self.loop.now < 60 * minutes
            return is_down and pgraph.Unavailable("503: under repair", retry_after)

        return fault

    def agrees_with_a_clean_run(self, result):
        clean, model = evolve(HARMFUL, HELPFUL, out="clean", workbench=None)
        return (findings(result), len(self.served)) == (findings(clean), len(model.requests))


@pytest.fixture
def provider():
    with closing((provider := Provider()).loop):
        yield provider


@pytest.mark.parametrize("retry_after", [None, 1])
def test_an_outage_of_half_an_hour_is_waited_out_calmly_and_aloud(provider, retry_after):
    assert provider.agrees_with_a_clean_run(provider.evolve(provider.outage(30, retry_after=retry_after)))
    assert "is unavailable after 29 min. Waiting 30 s" in provider.notes.text
    assert provider.refused < 8 * 80


@pytest.mark.parametrize(("retries", "after", "minutes"), [(None, 40, 45), (None, 0, 1), (7, 40, 1)])
def test_a_longer_outage_stops_the_run_sooner_if_it_never_worked_or_retries_are_given(
    provider, retries, after, minutes
):
    with pytest.raises(pgraph.Stopped, match=r"model 'scripted' is unavailable .* under repair"):
        provider.evolve(provider.outage(120, after), retries)
    assert minutes <= provider.loop.now / 60 < minutes + 1
    assert provider.agrees_with_a_clean_run(provider.evolve(lambda: None))


@pytest.mark.parametrize("says_how_long", [True, False])
def test_a_limit_of_five_calls_a_minute_is_kept_to(provider, says_how_long):
    def fault():
        wait = provider.served[-5] + 60 - provider.loop.now if len(provider.served) >= 5 else 0
        return wait > 0 and pgraph.Unavailable("429", wait + 1 if says_how_long else None, rate_limited=True)

    assert provider.agrees_with_a_clean_run(provider.evolve(fault))
    assert "is at its rate limit" in provider.notes.text
    assert provider.loop.now < 1.5 * 60 * len(provider.served) / 5
