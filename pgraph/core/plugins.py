"""Calling a user's own part of pgraph, such as a refiner or a method."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from pgraph.core.loops import awaited, outside_the_loop
from pgraph.errors import InputError, PgraphError, blame

_PART_OF = {"propose": "refiner", "select": "gate", "measure": "gate", "judge": "gate", "advise": "adviser"}


class PartError(InputError):
    """A user's own part failed. If `part` names its setting, the run can be resumed once it is mended."""

    def __init__(self, message: str, part: str = "") -> None:
        super().__init__(message)
        self.part = part


@contextmanager
def blamed(name: str, but: type[Exception] = PgraphError, part: str = "") -> Iterator[None]:
    """An exception in the block becomes an error that names the part and the line, with no traceback."""
    try:
        yield
    except (PgraphError, but):
        raise
    except (Exception, SystemExit) as error:
        raise PartError(f"{name} failed: {blame(error)}", part) from error


async def call_part(part: object, method: str, *arguments: Any, but: type[Exception] = PgraphError) -> Any:
    """The result of a method that may be plain or async. A fault in one of our own parts keeps its traceback."""
    is_ours = type(part).__module__.startswith("pgraph.")
    with nullcontext() if is_ours else blamed(f"{type(part).__name__}.{method}", but, _PART_OF.get(method, "")):
        with outside_the_loop():
            result = getattr(part, method)(*arguments)
        return await awaited(result)
