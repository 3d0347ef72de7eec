"""The display that a `progress` argument asks for."""

from collections.abc import Iterator
from contextlib import contextmanager

from pgraph.core.progress import Progress


@contextmanager
def watching(progress: bool | Progress) -> Iterator[Progress]:
    if progress is True:
        from pgraph.display.live import LiveProgress

        with LiveProgress().shown() as live:
            yield live
    else:
        yield progress or Progress()
