"""The Model Context Protocol, both ways: advice as a server, and a server's tools as ours."""

import asyncio
import atexit
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field

from pgraph.core.tools.declaration import Declaration
from pgraph.core.tools.results import parts_text, unpacked
from pgraph.core.tools.tool import Tool, schema_spec
from pgraph.errors import InputError, PgraphError, Stopped, lacking_extra
from pgraph.runtime.external.guide import Guide
from pgraph.runtime.external.mcp_shapes import current_schema

if TYPE_CHECKING:
    from anyio.from_thread import BlockingPortal
    from mcp import Client
    from mcp.server import MCPServer

_SECONDS_TO_START = 60


class Call(BaseModel):
    tool: str
    arguments: dict[str, Any] = {}
    result: Any = Field(None, description="What the tool returned.")
    failed: bool = False


def advice_server(guide: Guide) -> "MCPServer[None]":
    _require_mcp()
    from mcp.server import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import ToolAnnotations

    instructions = f"Before each step of a task, call next_step for advice. {guide.situation.description}"
    server: MCPServer[None] = MCPServer("pgraph", instructions=instructions.strip(), log_level="WARNING")
    reading = server.tool(annotations=ToolAnnotations(read_only_hint=True))

    @reading
    async def advise(messages: list[dict[str, Any]], facts: dict[str, Any] | None = None) -> str:
        """Advice on the next step, given the chat messages so far. It is empty if there is none."""
        try:
            return await guide.advise_async(messages, facts)
        except PgraphError as error:
            raise ToolError(str(error)) from None  # the text of any other exception is hidden from the client

    @reading
    async def next_step(calls: list[Call], task: str = "", facts: dict[str, Any] | None = None) -> str:
        """Advice on the next step, given the tools that you have called for this task so far, oldest first."""
        return str(await advise(_chat(task, calls), facts))

    @reading
    async def check(
        calls: list[Call], tool: str, arguments: dict[str, Any], task: str = "", facts: dict[str, Any] | None = None
    ) -> str:
        """Why the procedure forbids this call after the calls so far. It is empty if the call is allowed."""
        try:
            return guide.check(_chat(task, calls), tool, arguments, facts)
        except PgraphError as error:
            raise ToolError(str(error)) from None

    return server


def _chat(task: str, calls: list[Call]) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = [{"role": "user", "content": task}]
    for call in calls:
        messages.append({"role": "assistant", "function_call": {"name": call.tool, "arguments": call.arguments}})
        # A call with no result would count as not made yet.
        result = "null" if call.result in (None, "") else call.result
        messages.append({"role": "function", "content": result, "is_error": call.failed})
    return messages


class McpTools(list[Tool]):
    """The tools of an MCP server, which stays connected until `close` or the end of the process.

    `server` is a command line, as a list, or a URL. `env` adds to the few variables that the command inherits.
    """

    def __init__(self, server: str | Sequence[str], /, env: Mapping[str, str] | None = None) -> None:
        _require_mcp()
        from anyio.from_thread import start_blocking_portal
        from mcp import Client, StdioServerParameters

        if not server or (isinstance(server, str) and not server.startswith(("http://", "https://"))):
            raise InputError('Give an MCP server as a URL, or as a list such as ["python", "server.py"].')
        target: Any = server
        if not isinstance(server, str):
            target = StdioServerParameters(command=str(server[0]), args=[*map(str, server[1:])], env=dict(env or {}))
        with ExitStack() as stack:
            # A thread of its own keeps the connection, since a run's loop begins later and there may be several.
            portal = stack.enter_context(start_blocking_portal())
            try:
                connection = Client(target, read_timeout_seconds=_SECONDS_TO_START)
                client = stack.enter_context(portal.wrap_async_context_manager(connection))
                super().__init__(_as_tool(each, client, portal) for each in portal.call(_listed, client))
            except Exception as error:
                raise InputError(f"The MCP server did not list its tools: {_cause(error)}") from error
            self.close = stack.pop_all().close
        atexit.register(self.close)


async def _listed(client: "Client") -> list[Any]:
    pages = [await client.list_tools()]
    while cursor := pages[-1].next_cursor:
        pages.append(await client.list_tools(cursor=cursor))
    return [tool for page in pages for tool in page.tools]


class McpToolError(Exception):
    """The server said that the call failed."""


def _as_tool(listed: Any, client: "Client", portal: "BlockingPortal") -> Tool:
    from mcp import MCPError
    from mcp.types import CONNECTION_CLOSED

    async def call_mcp_tool(**arguments: Any) -> Any:
        try:
            result = await asyncio.wrap_future(portal.start_task_soon(client.call_tool, listed.name, arguments, 3600.0))
        except MCPError as error:
            if error.code == CONNECTION_CLOSED:  # an outage must not become the agent's low score
                raise Stopped(f"The MCP server went away during a call of {listed.name}.") from None
            raise
        whole = result.model_dump(mode="json", include={"content", "structured_content"})
        if result.is_error:
            raise McpToolError(parts_text(whole["content"]))
        return unpacked(whole)

    reads = listed.annotations and listed.annotations.read_only_hint
    spec = schema_spec(listed.name, listed.description or "", current_schema(listed.input_schema))
    return Tool(spec, call_mcp_tool, Declaration(effect="read" if reads else "write"))


def _cause(error: BaseException) -> str:
    return _cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else str(error) or repr(error)


def _require_mcp() -> None:
    if not find_spec("mcp"):
        raise InputError(lacking_extra("MCP", "mcp"))
