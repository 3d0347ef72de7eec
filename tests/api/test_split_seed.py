import pytest

from pgraph import Listener, evolve
from pgraph.errors import InputError
from tests.support.benching import desk
from tests.support.scripted import Scripted

pytestmark = pytest.mark.slow


def tickets_in_turn(out, **settings):
    """Those that were run anew, in training and in the test."""
    trained = []

    class Watching(Listener):
        def on_episode(self, episode, purpose):
            trained.append((purpose.phase, episode.input))

    small = {"split": (6, 2, 3), "rounds": 1, "batch": 6, "concurrency": 1, "progress": False}
    evolve("order-desk", model=Scripted(desk), out=out, listener=Watching(), **small, **settings)
    return {phase: list(dict.fromkeys(text for each, text in trained if each == phase)) for phase in ("train", "test")}


def test_the_split_seed_fixes_the_tasks_and_the_seed_their_order():
    plain, reordered = tickets_in_turn("a", seed=3), tickets_in_turn("b", seed=1, split_seed=3)
    assert reordered["test"] == plain["test"] != tickets_in_turn("c", seed=1)["test"]
    assert sorted(reordered["train"]) == sorted(plain["train"])
    assert reordered["train"] != plain["train"]


def test_naming_the_default_resumes_a_run_and_another_split_is_refused():
    tickets_in_turn("a", seed=3)
    assert tickets_in_turn("a", seed=3, split_seed=3) == {"train": [], "test": []}
    with pytest.raises(InputError, match="differs in: data"):
        tickets_in_turn("a", seed=3, split_seed=4)
