"""ALFWorld: household tasks in a text game, won within 50 steps.

Each verb of the game is a tool, so that an action can be located in a graph.
"""

import random
import re
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

from pgraph.core.environment import Environment
from pgraph.core.episode import Episode
from pgraph.core.model import Ask
from pgraph.core.task import Score, Task
from pgraph.core.text import digest
from pgraph.core.tools.tool import Functions
from pgraph.core.world import World
from pgraph.documents.files import read_bytes
from pgraph.documents.parser import parse_json
from pgraph.envs.archives import fetch_folder
from pgraph.envs.bundled.alfworld import engine
from pgraph.envs.downloads import cache_folder
from pgraph.envs.loader import Wanted
from pgraph.errors import InputError, blame, lacking_extra

GAMES_URL = "https://github.com/alfworld/alfworld/releases/download/0.4.0/json_2.1.2_tw-pddl.zip"
DESCRIPTION = (
    "You are in a household and have one task. Name things as the game does, with their number, as in 'cabinet 2'. "
    "You can carry one object at a time, and act only where you are. "
    "The game ends by itself once the task is done, so keep calling tools until then."
)
_NO_ENGINE = lacking_extra("ALFWorld", "alfworld") + ". It compiles for a few minutes."
_NO_GAMES = "ALFWorld's games are absent. Run `pgraph envs --setup alfworld`, or give their folder as --data."
_SPLIT = (238, 60, 134)
_FOLDERS = {"train": ("train", "valid_train"), "validation": ("valid_seen",), "test": ("valid_unseen",)}
_GAME_FILES = "*/*/game.tw-pddl"
_GOAL = re.compile(r'Your task is to: [^"]+')


class HouseholdGame:
    """One loaded game, and the tools that play it."""

    won = False
    _engine: Any = None

    def begin(self, path: Path) -> str:
        self._engine, state = engine.load(path)
        self._templates = state["command_templates"]
        return str(state.feedback).removeprefix("-= Welcome to TextWorld, ALFRED! =-").strip()

    @property
    def admissible_commands(self) -> list[str]:
        """No tool gives these. They are for a baseline that is shown them."""
        return list(self._engine.state["admissible_commands"])

    def end(self) -> None:
        if self._engine is not None:
            engine.release(self._engine)
            self._engine = None

    def _play(self, command: str) -> str:
        state, _, _ = self._engine.step(" ".join(command.lower().split()))
        self.won = state["won"]
        if state.feedback == "Nothing happens.":
            raise ValueError(state.feedback)  # as an error, it leaves the agent where it was in the graph
        return str(state.feedback)

    def go_to(self, receptacle: str) -> str:
        """Walk to a receptacle, and see what is on it."""
        return self._play(f"go to {receptacle}")

    def open(self, receptacle: str) -> str:
        """Open the receptacle that you are at, and see what is in it."""
        return self._play(f"open {receptacle}")

    def close(self, receptacle: str) -> str:
        """Close the receptacle that you are at."""
        return self._play(f"close {receptacle}")

    def take(self, object: str, receptacle: str) -> str:
        """Pick up an object from the receptacle that you are at."""
        return self._play(f"take {object} from {receptacle}")

    def put(self, object: str, receptacle: str) -> str:
        """Put the object that you carry in or on the receptacle that you are at."""
        is_reworded = "move {o} to {r}" in self._templates  # the games of release 0.4.0 and later
        return self._play(f"move {object} to {receptacle}" if is_reworded else f"put {object} in/on {receptacle}")

    def clean(self, object: str, receptacle: str) -> str:
        """Clean the object that you carry with the receptacle that you are at."""
        return self._play(f"clean {object} with {receptacle}")

    def heat(self, object: str, receptacle: str) -> str:
        """Heat the object that you carry with the receptacle that you are at."""
        return self._play(f"heat {object} with {receptacle}")

    def cool(self, object: str, receptacle: str) -> str:
        """Cool the object that you carry with the receptacle that you are at."""
        return self._play(f"cool {object} with {receptacle}")

    def use(self, object: str) -> str:
        """Switch on an object that is where you are."""
        return self._play(f"use {object}")

    def examine(self, thing: str) -> str:
        """Look closely at an object or a receptacle."""
        return self._play(f"examine {thing}")

    def look(self) -> str:
        """See where you are."""
        return self._play("look")

    def inventory(self) -> str:
        """See what you carry."""
        return self._play("inventory")


class Household(World):
    def __init__(self, folder: Path, task: Task, ask: Ask) -> None:
        super().__init__(task, ask)
        self._path, self._game = folder / task.id / "game.tw-pddl", HouseholdGame()

    @property
    def over(self) -> bool:  # type: ignore[override]
        return self._game.won

    def tools(self) -> Functions:
        game = self._game
        acts = (game.go_to, game.open, game.close, game.take, game.put, game.clean, game.heat, game.cool, game.use)
        return (*acts, game.examine, game.look, game.inventory)

    async def start(self) -> str:
        try:
            return self._game.begin(self._path)
        except Exception as error:
            raise InputError(f"{self._path}: ALFWorld cannot load this game: {blame(error)}") from error

    def score(self, episode: Episode) -> Score:
        if self._game.won:
            return Score(1.0)
        solution = f" One way to do it: {'; '.join(map(str, self.task.answer))}." if self.task.answer else ""
        return Score(0.0, f"The task was not done.{solution}")

    def close(self) -> None:
        self._game.end()


def _games(folder: Path, split: str, seed: int) -> Iterator[Task]:
    """In a seeded order, and lazily: there are thousands. Those that the benchmark leaves out are left out."""
    paths = next(filter(None, (sorted((folder / name).glob(_GAME_FILES)) for name in _FOLDERS[split])), [])
    random.Random(f"alfworld:{seed}").shuffle(paths)
    for path in paths:
        name = path.parent.relative_to(folder).as_posix()
        if "movable" in name or "Sliced" in name:
            continue
        game = parse_json(read_bytes(path), path)
        if not isinstance(game, dict) or not (goal := _GOAL.search(str(game.get("grammar")))):
            raise InputError(f"{path}: not an ALFWorld game: it states no task.")
        if game.get("solvable"):
            yield Task(id=name, input=goal[0], answer=game.get("walkthrough"), data={"game": digest(game)})


def _splits_folder(data: Path) -> Path:
    for folder in (data, *sorted(data.glob("json_*"))):
        if any((folder / "valid_unseen").glob(_GAME_FILES)):
            return folder.resolve()
    raise InputError(f"{data}: there is no valid_unseen/{_GAME_FILES} in it. {_NO_GAMES}")


def _downloaded() -> Path:
    return cache_folder() / "alfworld-0.4.0"


def missing() -> str | None:
    return _NO_ENGINE if not find_spec("alfworld") else None if _downloaded().exists() else _NO_GAMES


def set_up() -> None:
    fetch_folder(GAMES_URL, _downloaded())


def environment(wanted: Wanted) -> Environment:
    if not find_spec("alfworld"):
        raise InputError(_NO_ENGINE)
    if not wanted.data and not _downloaded().exists():
        raise InputError(_NO_GAMES)
    folder = _splits_folder(wanted.data or _downloaded())
    counts = zip(_FOLDERS, wanted.split or _SPLIT, strict=True)
    return Environment(
        name="alfworld",
        description=DESCRIPTION,
        tasks={split: list(islice(_games(folder, split, wanted.seed), count)) for split, count in counts},
        world=partial(Household, folder),
        simulated=True,
        distinctive=lambda task: [task.id],  # a walkthrough's commands are the game's own vocabulary
        kind=lambda task: task.id.split("/")[1].partition("-")[0],
        thread_safe=False,
        max_steps=50,
    )
