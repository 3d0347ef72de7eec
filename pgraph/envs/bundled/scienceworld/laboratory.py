"""One episode. Each verb of the simulator is a tool, so that an action can be located in a graph."""

import asyncio
from typing import Any, Literal

from pgraph.core.episode import Episode
from pgraph.core.task import Score
from pgraph.core.tools.declaration import ToolError
from pgraph.core.tools.tool import Functions, tool
from pgraph.core.world import World
from pgraph.envs.bundled.scienceworld.simulators import Simulator, pool

_UNKNOWN = "No known action matches that input."


class Actions:
    over = False
    server: Any = None

    def play(self, command: str) -> str:
        observation = str(self.server.step(command))
        self.over = self.server.getCompleted() or self.server.getScore() < 0
        if observation == _UNKNOWN:
            raise ToolError(observation)
        return observation

    @tool(effect="read")
    def look_around(self) -> str:
        """See the room that you are in."""
        return self.play("look around")

    @tool(effect="read")
    def look_at(self, object: str) -> str:
        """Look closely at an object."""
        return self.play(f"look at {object}")

    @tool(effect="read")
    def look_in(self, container: str) -> str:
        """See what is in a container."""
        return self.play(f"look in {container}")

    @tool(effect="read")
    def inventory(self) -> str:
        """See what you carry."""
        return self.play("inventory")

    def teleport(self, room: str) -> str:
        """Go to any room at once."""
        return self.play(f"teleport to {room}")

    def go(self, room: str) -> str:
        """Walk to a neighbouring room."""
        return self.play(f"go to {room}")

    def open(self, object: str) -> str:
        """Open a door or container."""
        return self.play(f"open {object}")

    def close(self, object: str) -> str:
        """Close a door or container."""
        return self.play(f"close {object}")

    def pick_up(self, object: str) -> str:
        """Move an object to your inventory."""
        return self.play(f"pick up {object}")

    def put_down(self, object: str) -> str:
        """Drop an object that you carry."""
        return self.play(f"put down {object}")

    def move(self, object: str, container: str) -> str:
        """Move an object into or onto another."""
        return self.play(f"move {object} to {container}")

    def pour(self, source: str, container: str) -> str:
        """Pour a liquid, or all that a container holds, into a container."""
        return self.play(f"pour {source} in {container}")

    def dunk(self, container: str, liquid: str) -> str:
        """Fill a container by dipping it."""
        return self.play(f"dunk {container} in {liquid}")

    def mix(self, container: str) -> str:
        """Mix what a container holds."""
        return self.play(f"mix {container}")

    def activate(self, device: str) -> str:
        """Turn a device on."""
        return self.play(f"activate {device}")

    def deactivate(self, device: str) -> str:
        """Turn a device off."""
        return self.play(f"deactivate {device}")

    def connect(self, terminal: str, other: str) -> str:
        """Connect two electrical terminals, such as 'battery anode' and 'red wire terminal 1'."""
        return self.play(f"connect {terminal} to {other}")

    def disconnect(self, object: str) -> str:
        """Undo an object's electrical connections."""
        return self.play(f"disconnect {object}")

    def use(self, tool: str, object: str = "") -> str:
        """Use a tool, on an object if one is given."""
        return self.play(f"use {tool} on {object}" if object else f"use {tool}")

    def read(self, object: str) -> str:
        """Read a note or book."""
        return self.play(f"read {object}")

    def eat(self, food: str) -> str:
        """Eat it."""
        return self.play(f"eat {food}")

    def flush(self, object: str) -> str:
        """Flush a toilet."""
        return self.play(f"flush {object}")

    def focus_on(self, object: str) -> str:
        """Name an object where the task asks you to focus on one. Focusing on any other fails the task."""
        return self.play(f"focus on {object}")

    def wait(self, ticks: Literal[1, 10] = 10) -> str:
        """Let time pass."""
        return self.play("wait1" if ticks == 1 else "wait")

    def choose(self, number: int) -> str:
        """Right after an 'Ambiguous request', say which of its numbered actions you meant."""
        return self.play(str(number))


class Laboratory(World):
    _simulator: Simulator | None = None

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._actions = Actions()

    @property
    def over(self) -> bool:  # type: ignore[override]
        return self._actions.over

    def tools(self) -> Functions:
        verbs = (name for name, member in vars(Actions).items() if callable(member) and name != "play")
        return [getattr(self._actions, name) for name in verbs]

    async def start(self) -> str:
        self._simulator = await pool().take()
        self._actions.server = server = self._simulator.server
        await asyncio.to_thread(server.load, self.task.data["type"], self.task.data["variation"], "easy", False)
        return f"{server.getTaskDescription()}\n\n{self._actions.look_around()}"

    def score(self, episode: Episode) -> Score:
        """The simulator gives -1 for a failed task, which counts as 0."""
        server = self._actions.server
        score, goals = (
            round(server.getScore(), 2),
            (line.split("\t") for line in server.getGoalProgressStr().split("\n")),
        )
        unmet = "; ".join(goal[-1] for goal in goals if goal[1:2] == ["false"])
        failure = "The task failed. " if score < 0 else ""
        feedback = "" if score == 1 else f"{failure}Not done, some of them optional: {unmet}."
        return Score(max(0.0, score), feedback, {"ticks": server.getNumMoves()})

    def close(self) -> None:
        if self._simulator:
            pool().give_back(self._simulator)
            self._simulator = None
