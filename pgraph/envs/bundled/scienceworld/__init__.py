"""ScienceWorld: 30 types of school science experiment in a text game, in its easy setting, within 100 calls.

Wang et al. 2022, Apache 2.0. The splits are drawn from the official variations, as many of each type as there can be.
"""

import shutil
from importlib.util import find_spec

from pgraph.core.environment import Environment
from pgraph.core.task import Splits, Task
from pgraph.envs.bundled.scienceworld.laboratory import Laboratory
from pgraph.envs.loader import Wanted
from pgraph.envs.splits import kinds_in_turn
from pgraph.errors import InputError, lacking_extra

DESCRIPTION = (
    "You are in a house and have a science task. The rooms are the kitchen, bathroom, workshop, art studio, "
    "greenhouse, outside, living room, bedroom, hallway and foundry. Name things as the game does. You can act only "
    "on what is in your room or your inventory. The game ends by itself once the task is done or has failed."
)
VARIATIONS = {
    "boil": 30,
    "change-the-state-of-matter-of": 30,
    "chemistry-mix": 32,
    "chemistry-mix-paint-secondary-color": 36,
    "chemistry-mix-paint-tertiary-color": 36,
    "find-animal": 300,
    "find-living-thing": 300,
    "find-non-living-thing": 300,
    "find-plant": 300,
    "freeze": 30,
    "grow-fruit": 126,
    "grow-plant": 126,
    "identify-life-stages-1": 14,
    "identify-life-stages-2": 10,
    "inclined-plane-determine-angle": 168,
    "inclined-plane-friction-named-surfaces": 1386,
    "inclined-plane-friction-unnamed-surfaces": 162,
    "lifespan-longest-lived": 125,
    "lifespan-longest-lived-then-shortest-lived": 125,
    "lifespan-shortest-lived": 125,
    "measure-melting-point-known-substance": 436,
    "measure-melting-point-unknown-substance": 300,
    "melt": 30,
    "mendelian-genetics-known-plant": 120,
    "mendelian-genetics-unknown-plant": 480,
    "power-component": 20,
    "power-component-renewable-vs-nonrenewable-energy": 20,
    "test-conductivity": 900,
    "test-conductivity-of-unknown-substances": 600,
    "use-thermometer": 540,
}
"""How many each type has in release 1.2.3. With them here, no simulator starts until an episode does."""
_SPLIT = (240, 60, 120)


def official_variations(kind: str, split: str) -> range:
    quarter = VARIATIONS[kind] // 4
    bounds, index = (0, 2 * quarter, 3 * quarter, VARIATIONS[kind]), Splits._fields.index(split)
    return range(bounds[index], bounds[index + 1])


def _tasks(split: str, count: int, seed: int) -> list[Task]:
    """An agent is given the simulator's own wording in place of the `input`."""
    every = [(kind, number) for kind in VARIATIONS for number in official_variations(kind, split)]
    return [
        Task(id=f"{kind}-v{number}", input="Do the experiment.", kind=kind, data={"type": kind, "variation": number})
        for kind, number in kinds_in_turn(every, lambda each: each[0], f"scienceworld:{split}:{seed}")[:count]
    ]


def missing() -> str | None:
    if not find_spec("scienceworld"):
        return lacking_extra("ScienceWorld", "scienceworld")
    return None if shutil.which("java") else "ScienceWorld needs Java. On Debian: apt install default-jre-headless"


def environment(wanted: Wanted) -> Environment:
    if problem := missing():
        raise InputError(problem)
    if wanted.data:
        raise InputError("scienceworld's tasks come with its package, and it takes no --data.")
    counts = zip(Splits._fields, wanted.split or _SPLIT, strict=True)
    return Environment(
        name="scienceworld",
        description=DESCRIPTION,
        tasks={split: _tasks(split, count, wanted.seed) for split, count in counts},
        world=Laboratory,
        simulated=True,
        max_steps=100,
        batch=30,
    )
