"""`init`: a small, working task to edit."""

import os
from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel

from pgraph.documents.files import write_text
from pgraph.errors import InputError

_TEMPLATES = {"task.py": "task.py.txt", "tasks.jsonl": "tasks.jsonl"}


class Started(BaseModel, frozen=True):
    files: list[Path]


def init(folder: str | Path = ".", /) -> Started:
    """If any of the files exists, none is written."""
    targets = {Path(folder, name): files(__package__) / source for name, source in _TEMPLATES.items()}
    if taken := [path for path in targets if os.path.lexists(path)]:
        raise InputError(f"{taken[0]} exists already, so nothing was written. Give a new folder: pgraph init DIR")
    for path, source in targets.items():
        write_text(path, source.read_text("utf-8"))
    return Started(files=list(targets))
