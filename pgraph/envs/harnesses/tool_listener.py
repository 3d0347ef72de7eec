"""Finding the tools of an agent that shows them only to its model."""

from collections.abc import Awaitable, Callable
from typing import Any

from aiohttp import web

from pgraph.core.tools.foreign import declared_spec, finishing
from pgraph.errors import InputError


async def offered_tools(run: Callable[[str, str], Awaitable[str]]) -> list[Any]:
    """`run` starts the agent with an address and a key, and gives its error. What answers there only refuses."""
    asked: list[list[Any]] = []

    async def note(request: web.Request) -> web.Response:
        asked.append((await request.json()).get("tools") or [])
        return web.json_response({"error": {"message": "pgraph has only listed the tools."}}, status=400)

    application = web.Application(client_max_size=0)
    application.router.add_post("/{path:.*}", note)
    await (runner := web.AppRunner(application, access_log=None)).setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        outcome = await run(f"http://127.0.0.1:{runner.addresses[0][1]}/v1", "none")
    finally:
        await runner.cleanup()
    if not asked:
        cause = outcome or "its agent must use the model that it is given"
        raise InputError(f"The harness asked no model on its first task: {cause}.")
    own_finish = finishing({spec.name: spec for spec in map(declared_spec, asked[0])})
    return [tool for tool in asked[0] if declared_spec(tool).name != own_finish]
