"""Mars has no gold solution. The games need a checkout, named by PGRAPH_MARS or set up by `pgraph envs`."""

import os
import random
import sys
from pathlib import Path

import pytest

from pgraph.api.environments import true_rules
from pgraph.envs.bundled import mars
from pgraph.envs.bundled.mars.checkout import find_checkout, private_modules
from pgraph.envs.bundled.mars.game import MarsGame
from pgraph.envs.bundled.mars.maps import official_env
from pgraph.errors import InputError
from tests.support.gold import load, play
from tests.support.scripted import call

MOVES = [
    call("mine", block="tree", amount=3),
    call("go_and_place", thing="table"),
    call("explore", direction="west", steps=2),
    call("go_and_place", thing="furnace"),
    call("go_and_make", tool="wood_pickaxe"),
    call("attack", creature="skeleton"),
    call("mine", block="sand"),
    call("sleep_until_awake"),
    call("move", direction="up"),
    call("interact"),
]


@pytest.fixture(params=[pytest.param(None, marks=pytest.mark.slow)])
def checkout():
    try:
        return find_checkout(Path(given) if (given := os.environ.get("PGRAPH_MARS")) else None)
    except InputError as error:
        pytest.skip(str(error))


def test_crafters_score_is_of_the_achievements_alone():
    assert mars.crafter_score({"a": 1, "b": 1, "reward": 5, "steps": 9})["crafter_score"] == pytest.approx(100)
    assert mars.crafter_score({"a": 0.99, "b": 0})["crafter_score"] == pytest.approx(9)


def test_a_folder_that_is_no_checkout_is_refused(tmp_path):
    with pytest.raises(InputError, match="pgraph envs --setup mars"):
        load("mars-all", tmp_path)


def test_stopping_at_once_is_worth_what_waiting_to_die_is(checkout):
    env, splits = load("mars", checkout)
    stopped = play(env, splits.train[0], max_steps=1).episode
    waited = play(env, splits.train[0], [call("wait")] * 1000).episode
    assert stopped.score == waited.score == 0 and stopped.measures["reward"] == waited.measures["reward"] == -0.9
    assert len(waited.measures) == 24 and waited.facts["health"] == 0 and stopped.given["view"][3][4] == "player"


def test_the_same_moves_give_the_same_episode_and_leave_the_process_as_it_was(checkout, capsys):
    env, splits = load("mars", checkout)
    state = random.getstate()
    first, second = (play(env, splits.train[0], MOVES * 3, max_steps=30).episode for _ in range(2))
    assert first == second and first.measures["collect_wood"] == 1 and first.measures["steps"] > len(first.steps)
    assert not any(step.error for step in first.steps)
    assert random.getstate() == state and "mars" not in sys.modules and not capsys.readouterr().out
    assert not list(Path().glob("*.png"))


def test_games_of_different_worlds_can_take_turns(checkout):
    def sights(game, other=None):
        for direction in ["east", "north", "west", "south"] * 3:
            yield game.control(game.explore, direction, 6)
            if other:
                other.control(other.controller.mine, "stone", 1)

    assert list(sights(MarsGame(checkout, "all", 1))) == list(
        sights(MarsGame(checkout, "all", 1), MarsGame(checkout, "tasks", 1))
    )


def test_a_stored_map_plays_as_the_engines_own(checkout):
    MarsGame(checkout, "all", 1)
    game, env = MarsGame(checkout, "all", 1), official_env(private_modules(checkout, "all", 1), 1)
    for action in ["move_left", "do", "move_up"] * 3:
        seen, info = game.act(action), env.step(env.action_names.index(action))[-1]
    assert (game._env.info["semantic"] == info["semantic"]).all() and seen["health"] == info["inventory"]["health"]
    assert game._env._world.random.uniform() == env._world.random.uniform()


def test_every_world_has_its_own_rules_and_the_same_description(checkout):
    names = [f"mars-{variant}" for variant in mars.VARIANTS]
    assert len({true_rules(name, checkout).text for name in names}) == 7
    assert len({load(name, checkout)[0].description for name in names}) == 1
