"""Benchmarks that have no package, and are imported from their source."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from pgraph.errors import InputError, blame


def import_from(folder: Path, benchmark: str, package: str, *modules: str) -> Any:
    """The package that lies in the folder, with these of its modules loaded."""
    sys.path.insert(0, str(folder))
    try:
        imported = import_module(package)
        if Path(imported.__path__[0]).is_relative_to(folder):
            for module in modules:
                import_module(f"{package}.{module}")
            return imported
    except Exception as error:
        raise InputError(f"{folder}: {benchmark} cannot be imported: {blame(error)}") from error
    finally:
        sys.path.remove(str(folder))
    raise InputError(f"{folder}: this process has already imported {benchmark} from {imported.__path__[0]}.")
