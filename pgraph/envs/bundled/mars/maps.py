"""Mars's maps. Making one takes longer than most games on it, so each is kept in the user's cache."""

from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from pydantic import BaseModel, ValidationError

from pgraph.core.text import digest
from pgraph.documents.files import read_text, write_text
from pgraph.envs.bundled.mars.checkout import constants, private_modules
from pgraph.envs.downloads import cache_folder
from pgraph.errors import PgraphError

LENGTH = 1000


class Map(BaseModel):
    materials: list[list[int]]
    creatures: list[tuple[str, list[int]]]
    random_state: tuple[str, list[int], int, int, float]
    """Of the game's generator, once the map was made."""

    def lay_out(self, objects: Any, world: Any, player: Any) -> None:
        world._mat_map[:] = self.materials
        for kind, position in self.creatures:
            world.add(getattr(objects, kind)(world, position, player))
        world.random.set_state(self.random_state)


def official_env(mars: Any, seed: int) -> Any:
    env = mars.env.Env(seed=seed, length=LENGTH, args=SimpleNamespace(gen_world=False, load_world=Path()))
    env.reset()
    return env


def find_map(checkout: Path, variant: str, seed: int) -> Map:
    name = digest([read_text(checkout / "mars" / "worldgen.py"), constants(checkout, variant), seed])
    path = cache_folder() / "mars-maps" / f"{name}.json"
    with suppress(OSError, ValidationError):
        return Map.model_validate_json(path.read_bytes())
    world = official_env(private_modules(checkout, variant, seed), seed)._world
    algorithm, key, *rest = world.random.get_state()
    made = Map(
        materials=world._mat_map.tolist(),
        creatures=[(type(each).__name__, each.pos.tolist()) for each in world.objects[1:]],
        random_state=(algorithm, key.tolist(), *rest),
    )
    with suppress(OSError, PgraphError):  # a cache that cannot be written only costs time
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, made.model_dump_json())
    return made
