"""One game on Mars's own engine and controller, and what the player can see of it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from pgraph.envs.bundled.mars.checkout import private_modules
from pgraph.envs.bundled.mars.maps import find_map, official_env

DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_VITALS = ("health", "food", "drink", "energy")
_OFFSETS = sorted(
    ((dx, dy) for dx in range(-4, 5) for dy in range(-3, 4) if dx or dy), key=lambda at: abs(at[0]) + abs(at[1])
)


class Offset(TypedDict):
    dx: int
    dy: int
    distance: int


class Sight(TypedDict):
    succeeded: Annotated[bool, Field(description="Whether the call did what it is for")]
    changes: Annotated[dict[str, int], Field(description="What the call added to or took from vitals and inventory")]
    steps: Annotated[int, Field(description="Game steps so far")]
    health: int
    food: int
    drink: int
    energy: int
    sleeping: bool
    inventory: Annotated[dict[str, int], Field(description="Every item, with 0 for those not held")]
    achieved: list[str]
    position: Annotated[list[int], Field(description="[x, y], counted from where the game began")]
    facing: Annotated[str, Field(description="left, right, up or down")]
    standing_on: str
    ahead: Annotated[str, Field(description="What is in the cell that you face")]
    around: Annotated[dict[str, str], Field(description="What is one cell left, right, up and down")]
    nearest: Annotated[dict[str, Offset], Field(description="For each kind of thing in view, the nearest one")]
    view: Annotated[list[list[str]], Field(description="7 rows of 9 cells: view[dy + 3][dx + 4]")]


class _GameOver(Exception):
    """The controller would play on after the end."""


class MarsGame:
    def __init__(self, checkout: Path, variant: str, seed: int) -> None:
        self._mars = mars = private_modules(checkout, variant, seed)
        mars.worldgen.generate_world = partial(find_map(checkout, variant, seed).lay_out, mars.objects)
        self._env = env = official_env(mars, seed)
        self._official_step, env.step = env.step, self._step
        balance = env._balance_chunk
        # A chunk's creatures are a set, whose order would differ from one process to the next.
        env._balance_chunk = lambda chunk, creatures: balance(chunk, sorted(creatures, key=lambda one: tuple(one.pos)))
        # The controller's list misspells `skeleton` and lacks `sand`.
        mars.utils.BLOCK_NAME[:] = mars.utils.OBJ2ID
        self.controller = mars.controller.AgentController(env)
        self.walker = self.controller._envwapper
        self._origin = env.info["player_pos"]

    @property
    def over(self) -> bool:
        return bool(self._env.info["done"])

    @property
    def reward(self) -> float:
        return float(self._env.all_reward)

    @property
    def achievements(self) -> dict[str, int]:
        return dict(self._env.info["achievements"])

    def act(self, action: str) -> Sight:
        """One of the game's own actions."""
        start = tuple(self._env.info["player_pos"])

        def step() -> bool:
            info = self._step(self._env.action_names.index(action))[-1]
            if action.startswith("move_"):
                return tuple(info["player_pos"]) != start
            return action == "noop" or self._completed()

        return self._play(step)

    def control(self, move: Callable[..., bool | None], *arguments: Any) -> Sight:
        """One of the controller's moves. It knows only of a table or furnace that is in view."""

        def steps() -> bool:
            self.controller.reset()
            self._env.info["task_complete"] = "success"
            return move(*arguments) is not False and self._completed()

        return self._play(steps)

    def place(self, thing: str) -> None:
        """The controller's own `place` raises where it should walk to the table."""
        table = self.controller.table_pos
        is_beside = self.walker.isSurrounded(self._env.info["player_pos"], table)
        if thing == "furnace" and self.controller._see_table and not is_beside:
            any(self.walker.getToPos(table + offset) for offset in self._mars.utils.MOVE_LIST.values())
        self.walker.placeBlock(thing)

    def make(self, tool: str) -> None:
        if not self.controller._see_table:  # the controller would look for a lone furnace at the table's position
            self.controller.table_pos = self.controller.furnace_pos
        self.controller.craft(tool)

    def explore(self, direction: str, steps: int) -> bool:
        went = bool(self.walker.exploreUntil(None, direction, steps))
        self._env.info["task_complete"] = "success"
        return went

    def sight(self, succeeded: bool = True, before: dict[str, int] | None = None) -> Sight:
        info, names = self._env.info, self._mars.utils.ID2OBJ
        held, before = info["inventory"], before or info["inventory"]
        view = [[names[cell] for cell in row] for row in self.walker.get_fov().T.tolist()]
        around = {name: view[dy + 3][dx + 4] for name, (dx, dy) in DIRECTIONS.items()}
        facing = next(name for name, offset in DIRECTIONS.items() if offset == tuple(info["player_facing"]))
        nearest: dict[str, Offset] = {}
        for dx, dy in _OFFSETS:
            if (name := view[dy + 3][dx + 4]) not in nearest:
                nearest[name] = Offset(dx=dx, dy=dy, distance=abs(dx) + abs(dy))
        return Sight(
            succeeded=succeeded,
            changes={name: count - before[name] for name, count in held.items() if count != before[name]},
            steps=self._env._step,
            health=held["health"],
            food=held["food"],
            drink=held["drink"],
            energy=held["energy"],
            sleeping=info["sleeping"],
            inventory={name: count for name, count in held.items() if name not in _VITALS},
            achieved=[name for name, count in info["achievements"].items() if count],
            position=(info["player_pos"] - self._origin).tolist(),
            facing=facing,
            standing_on=info["walk_in"],
            ahead=around[facing],
            around=around,
            nearest=nearest,
            view=view,
        )

    def _completed(self) -> bool:
        return bool(self._env.info["task_complete"] == "success")

    def _play(self, steps: Callable[[], bool]) -> Sight:
        before, succeeded = self._env.info["inventory"], False
        with suppress(_GameOver, IndexError):  # the controller looks past the edge of the map
            succeeded = steps()
        return self.sight(succeeded, before)

    def _step(self, action: int) -> Any:
        if self.over:
            raise _GameOver
        outcome = self._official_step(action)
        walkable = self._mars.constants.walkable
        walkable[:] = dict.fromkeys(walkable)  # every move of a cow or skeleton appends to it
        return outcome
