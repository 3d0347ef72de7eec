"""The tools of one game, and its score."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from pgraph.core.episode import Episode
from pgraph.core.model import Ask
from pgraph.core.task import Score, Task
from pgraph.core.tools.tool import Functions, tool
from pgraph.core.world import World
from pgraph.envs.bundled.mars.game import MarsGame, Sight
from pgraph.envs.bundled.mars.maps import LENGTH

Placed = Literal["stone", "table", "furnace", "plant"]
Made = Literal["wood_pickaxe", "stone_pickaxe", "iron_pickaxe", "wood_sword", "stone_sword", "iron_sword"]
Block = Literal["stone", "coal", "iron", "tree", "diamond", "water", "lava", "grass", "sand", "ripe-plant"]
Bearing = Literal["north", "south", "west", "east", "north-west", "north-east", "south-west", "south-east"]
Count = Annotated[int, Field(ge=1, le=LENGTH)]


class Player(World):
    def __init__(self, checkout: Path, variant: str, task: Task, ask: Ask) -> None:
        super().__init__(task, ask)
        self._checkout, self._variant = checkout, variant

    @property
    def over(self) -> bool:  # type: ignore[override]
        return self._game.over

    def tools(self) -> Functions:
        actions = (self.move, self.interact, self.place, self.make, self.sleep, self.wait)
        moves = (self.mine, self.attack, self.explore, self.go_and_place, self.go_and_make, self.sleep_until_awake)
        return (self.look, *actions, *moves)

    async def start(self) -> str:
        self._game = MarsGame(self._checkout, self._variant, self.task.data["map"])
        return self.task.input

    @tool(effect="read", observer=True)
    def look(self) -> Sight:
        """See where you are, which takes no step. Every other tool returns the same facts."""
        return self._game.sight()

    def move(self, direction: Literal["left", "right", "up", "down"]) -> Sight:
        """One step: face that way, and enter the cell if it can be entered. There is no other way to turn."""
        return self._game.act(f"move_{direction}")

    def interact(self) -> Sight:
        """One step: mine, drink, eat or strike what is ahead."""
        return self._game.act("do")

    def place(self, thing: Placed) -> Sight:
        """One step: try to place it in the cell ahead."""
        return self._game.act(f"place_{thing}")

    def make(self, tool: Made) -> Sight:
        """One step: try to make it where you stand. A table or furnace counts if it is in the 8 cells around you."""
        return self._game.act(f"make_{tool}")

    def sleep(self) -> Sight:
        """One step: try to fall asleep. While you sleep, steps pass and your actions do nothing."""
        return self._game.act("sleep")

    def wait(self) -> Sight:
        """One step: do nothing."""
        return self._game.act("noop")

    def mine(self, block: Block, amount: Count = 1) -> Sight:
        """Many steps: take a random step, head for the nearest such block and interact with it, `amount` times.

        Wanders at random if it sees or reaches none. Heeds no danger, and finds no way round an obstacle.
        """
        return self._game.control(self._game.controller.mine, block, amount)

    def attack(self, creature: Literal["cow", "zombie", "skeleton", "plant"], amount: Count = 1) -> Sight:
        """Many steps: chase the nearest such creature and strike it up to ten times. It walks as `mine` does."""
        return self._game.control(self._game.controller.attack, creature, amount)

    def explore(self, direction: Bearing, steps: Count) -> Sight:
        """Many steps: walk that way until something blocks you. North is up. Heeds no danger."""
        return self._game.control(self._game.explore, direction, steps)

    def go_and_place(self, thing: Literal["table", "furnace"]) -> Sight:
        """Many steps: try to place it, in up to three spots, a furnace beside a table in view. Heeds no danger."""
        return self._game.control(self._game.place, thing)

    def go_and_make(self, tool: Made) -> Sight:
        """Many steps: walk straight to the table and furnace in view, and try to make it. Heeds no danger."""
        return self._game.control(self._game.make, tool)

    def sleep_until_awake(self) -> Sight:
        """Many steps: try to fall asleep, and wait until you wake."""
        return self._game.control(self._game.controller.sleep)

    def score(self, episode: Episode) -> Score:
        """The benchmark has no way to leave a game, so leaving costs what dying does."""
        last, achievements = self._game.sight(), self._game.achievements
        reward = round(self._game.reward - (0 if self.over else last["health"] / 10), 1)
        end = "Stopped playing" if not self.over else "Alive" if last["health"] else "Died"
        achieved = ", ".join(last["achieved"]) or "nothing"
        feedback = f"{end} at step {last['steps']}, with a reward of {reward}. Achieved: {achieved}."
        measures = {
            "reward": reward,
            "steps": last["steps"],
            **{name: count > 0 for name, count in achievements.items()},
        }
        # A healing creature can lift health past its limit at the last step, and the reward past the achievements.
        return Score(min(1.0, max(0.0, reward) / len(achievements)), feedback, measures)
