"""A folder in which whoever answers a request may work, and hand in the reply with a command."""

from abc import ABC, abstractmethod
from pathlib import Path

from platformdirs import user_cache_path

from pgraph.core.text import digest


def workplace_of(run: Path) -> Path:
    """Away from the run folder and from the user's files, since both hold held-out tasks."""
    return user_cache_path("pgraph") / "workbench" / digest(str(run.resolve()))


class Workplace(ABC):
    @abstractmethod
    def submitted(self) -> str | None:
        """The reply, if one was handed in."""

    @abstractmethod
    def further_bytes(self) -> tuple[int, int]:
        """What was read and written there, beside the request and the reply."""
