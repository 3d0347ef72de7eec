"""Tools' rate limits. One holds for all the episodes of a run."""

import asyncio
from collections import defaultdict, deque

from pgraph.core.tools.tool import Tool


class RateLimits:
    def __init__(self) -> None:
        self._begun: defaultdict[str, deque[float]] = defaultdict(deque)
        self._queues: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def turn(self, tool: Tool) -> None:
        """Waits until the tool may be called once more, and counts that call."""
        if not tool.declared.rate_limit:
            return
        calls, seconds = tool.declared.rate_limit
        begun, now = self._begun[tool.spec.name], asyncio.get_running_loop().time
        async with self._queues[tool.spec.name]:
            if len(begun) >= calls:
                await asyncio.sleep(begun[0] + seconds - now())
                begun.popleft()
            begun.append(now())
