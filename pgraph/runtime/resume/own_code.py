"""Telling the user's own files from Python's, from installed packages and from pgraph."""

import sys
import sysconfig
from functools import cache
from pathlib import Path

PGRAPH = str(Path(__file__).parents[2])
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


@cache
def is_own_file(file: str) -> bool:
    """Code that was typed into a notebook or a prompt counts too."""
    path = Path(file)
    is_installed = bool({"site-packages", "dist-packages"} & set(path.parts)) or file.startswith("<frozen")
    return not (is_installed or path.is_relative_to(_STANDARD_LIBRARY) or path.is_relative_to(PGRAPH))


def is_own_class(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return is_own_file(file) if file else kind.__module__ == "__main__"
