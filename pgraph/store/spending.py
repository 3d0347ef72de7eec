"""What runs have paid for, read from their journals."""

from collections.abc import Iterable
from pathlib import Path

from pgraph.core.model import Usage, added_up
from pgraph.store.database import DATABASE, read_database
from pgraph.store.journal import Journal


def spending(folders: Iterable[Path]) -> dict[str, Usage]:
    """By role. A folder with no run yet has spent nothing."""
    return added_up(_usage(folder) for folder in folders if (folder / DATABASE).is_file())


def _usage(folder: Path) -> dict[str, Usage]:
    with read_database(folder) as db:
        return Journal(db).usage()
