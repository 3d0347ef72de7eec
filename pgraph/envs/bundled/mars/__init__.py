"""Mars: Crafter with scrambled rules, in seven worlds. With no variant, the rules are Crafter's own.

Tang et al. 2024, MIT. The agent gets the game's actions, the moves of the benchmark's controller, and its 9 by 7 view.
"""

import math
import random
from collections.abc import Mapping
from functools import partial
from statistics import fmean

from pgraph.core.environment import Environment
from pgraph.core.task import Splits, Task
from pgraph.envs.bundled.mars.checkout import WORLDS, constants, find_checkout, missing, set_up
from pgraph.envs.bundled.mars.maps import LENGTH
from pgraph.envs.bundled.mars.player import Player
from pgraph.envs.bundled.mars.wording import rules_in_words
from pgraph.envs.loader import Wanted

__all__ = ["VARIANTS", "crafter_score", "environment", "missing", "rules", "set_up"]

VARIANTS = tuple(filter(None, WORLDS))
DESCRIPTION = (
    "You play a survival game on a grid. Unlock as many different achievements as you can, and stay alive. "
    "The game ends when health is 0, or after {length:,} steps. Stopping sooner counts as dying. "
    "The reward is 1 for each new achievement, plus a tenth of the change in health.\n"
    "The achievements: {achievements}.\n"
    "The world's rules may defy common sense: what can be walked on, what harms or feeds you, what a block gives "
    "and needs, and what things are made from. They are the same on every map.\n"
    "You see 4 cells to the left and right, and 3 up and down. dx grows to the right, and dy downwards. "
    "A cell shows one of: {cells}. Vitals and items run from 0 to 9."
)
_SEEN = ("player", "cow", "zombie", "skeleton", "arrow", "plant", "ripe-plant", "boundary")
_SPLIT = (24, 6, 20)


def crafter_score(means: Mapping[str, float]) -> dict[str, float]:
    """The geometric mean of the achievements' success rates, in percent, with 1 added to each and taken off again."""
    rates = [rate for name, rate in means.items() if name not in ("reward", "steps")]
    return {"crafter_score": math.expm1(fmean(math.log1p(100 * rate) for rate in rates))} if rates else {}


def _maps(split: str, count: int, seed: int) -> list[Task]:
    draw = random.Random(f"mars:{split}:{seed}")
    numbers = (3 * number + Splits._fields.index(split) for number in draw.sample(range(10**8), count))
    return [
        Task(id=f"map-{each}", input="Unlock achievements, and stay alive.", data={"map": each}) for each in numbers
    ]


def rules(wanted: Wanted) -> str:
    return rules_in_words(constants(find_checkout(wanted.data), wanted.variant))


def environment(wanted: Wanted) -> Environment:
    checkout, name = find_checkout(wanted.data), f"mars-{wanted.variant}".rstrip("-")
    world = constants(checkout, wanted.variant)
    counts = zip(Splits._fields, wanted._replace(data=None).generated(name, _SPLIT, most=100_000), strict=True)
    return Environment(
        name=name,
        description=DESCRIPTION.format(
            length=LENGTH, achievements=", ".join(world["achievements"]), cells=", ".join([*world["materials"], *_SEEN])
        ),
        tasks={split: _maps(split, count, wanted.seed) for split, count in counts},
        world=partial(Player, checkout, wanted.variant),
        simulated=True,
        thread_safe=False,
        overall=crafter_score,
        max_steps=LENGTH,
        batch=4,
        rounds=10,
    )
