"""Where each run of a comparison is kept, and where it finds earlier replies. No two seeds share any."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pgraph.core.text import digest
from pgraph.models.spec import ModelSpec
from pgraph.models.text.names import RECORDED
from pgraph.runtime.settings import Settings
from pgraph.store.database import DATABASE, read_database
from pgraph.store.records import Records


@dataclass(frozen=True)
class BenchPart:
    """One run of a comparison."""

    label: str
    seed: int
    is_one_of_seeds: bool

    def folder_in(self, parent: Path) -> Path:
        """A run keeps its folder, whether its seed is later given alone or among others."""
        plain = parent / f"{re.sub(r'[^A-Za-z0-9]+', '-', self.label)[:100].strip('-')}-{digest(self.label)[:4]}"
        seeded = plain.with_name(f"{plain.name}-seed-{self.seed}")
        if _seed_in(plain) == self.seed:
            return plain
        return seeded if self.is_one_of_seeds or seeded.is_dir() else plain

    def reused(self, source: Path | None) -> Path | None:
        """This run's part of an earlier comparison, or else that run itself, unless it is another seed's."""
        if source is None:
            return None
        if (part := self.folder_in(source)).is_dir():
            return part
        if self.is_one_of_seeds and (source / DATABASE).is_file() and _seed_in(source) != self.seed:
            return None
        return source

    def recordings(self, settings: Settings) -> dict[str, ModelSpec]:
        """For each `recorded:DIR`, this run's folder in DIR: as an earlier comparison named it, or else `seed-N`."""
        found = {}
        for field, model in settings:
            if isinstance(model, ModelSpec) and model.name.startswith(RECORDED):
                parent = Path(model.name.removeprefix(RECORDED)).expanduser()
                if (part := self.folder_in(parent)).is_dir():
                    found[field] = model.model_copy(update={"name": f"{RECORDED}{part}"})
                elif self.is_one_of_seeds:
                    found[field] = model.model_copy(update={"name": f"{RECORDED}{parent / f'seed-{self.seed}'}"})
        return found


def whole_of(folder: Path) -> Path:
    """The comparison that a run is a part of, or else the run itself."""
    return folder.parent if folder.name in (_stored(folder.parent, "runs") or ()) else folder


def _seed_in(folder: Path) -> Any:
    return (_stored(folder, "identity") or {}).get("seed")


def _stored(folder: Path, key: str) -> Any:
    if not (folder / DATABASE).is_file():
        return None
    with read_database(folder) as db:
        return Records(db).get(key)
