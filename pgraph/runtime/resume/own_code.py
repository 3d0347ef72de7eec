"""Telling the user's own files from Python's, from installed packages and from pgraph."""

import sys
import sysconfig
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path

PGRAPH = str(Path(__file__).parents[2])
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


@cache
def is_own_file(file: str) -> bool:
    """Code that was typed into a notebook or a prompt counts too."""
    if file.startswith("<frozen") or {"site-packages", "dist-packages"}.intersection(Path(file).parts):
        return False
    if (path := Path(file).absolute()).is_relative_to(_STANDARD_LIBRARY) or path.is_relative_to(PGRAPH):
        return False
    return not any(child.name in _installed_in(folder) for child, folder in pairwise([path, *path.parents]))


def is_own_class(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return is_own_file(file) if file else kind.__module__ == "__main__"


@cache
def _installed_in(folder: Path) -> set[str]:
    """What `pip install --target` has put there, perhaps beside the user's own files."""
    names = set()
    with suppress(OSError):
        for record in folder.glob("*.dist-info/RECORD"):
            lines = record.read_text("utf-8", errors="replace").splitlines()
            names |= {line.partition(",")[0].partition("/")[0] for line in lines}
    return names
