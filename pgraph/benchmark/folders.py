"""Where each run of a comparison is kept, and where it finds earlier replies. No two seeds share any."""

import re
from pathlib import Path
from typing import Any

from pgraph.core.text import digest
from pgraph.models.spec import ModelSpec
from pgraph.models.text.naming import RECORDED
from pgraph.runtime.settings import Settings
from pgraph.store.database import DATABASE, read_database
from pgraph.store.records import Records


def folder_in(parent: Path, label: str, seed: int | None) -> Path:
    """`seed` is None without `seeds`. A run that began so keeps its folder when seeds are added."""
    plain = parent / f"{re.sub(r'[^A-Za-z0-9]+', '-', label)[:100].strip('-')}-{digest(label)[:4]}"
    return plain if seed is None or _seed_in(plain) == seed else plain.with_name(f"{plain.name}-seed-{seed}")


def reused(source: Path | None, label: str, seed: int | None) -> Path | None:
    """This run's part of an earlier comparison, or else that run itself, unless it is another seed's."""
    if source is None:
        return None
    if (part := folder_in(source, label, seed)).is_dir():
        return part
    if seed is not None and (source / DATABASE).is_file() and _seed_in(source) != seed:
        return None
    return source


def own_recordings(settings: Settings, label: str, seed: int | None) -> dict[str, ModelSpec]:
    """For each `recorded:DIR`, this run's folder in DIR: as an earlier comparison named it, or else `seed-N`."""
    found = {}
    for field, model in settings:
        if isinstance(model, ModelSpec) and model.name.startswith(RECORDED):
            parent = Path(model.name.removeprefix(RECORDED)).expanduser()
            if (part := folder_in(parent, label, seed)).is_dir():
                found[field] = model.model_copy(update={"name": f"{RECORDED}{part}"})
            elif seed is not None:
                found[field] = model.model_copy(update={"name": f"{RECORDED}{parent / f'seed-{seed}'}"})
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
