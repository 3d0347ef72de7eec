import asyncio
import os
import sys
from contextlib import closing
from pathlib import Path

import pytest

import pgraph
from pgraph.core.tools.results import unpacked
from pgraph.core.tools.tool import schema_spec
from pgraph.runtime.external import mcp_shapes
from pgraph.runtime.external.mcp import McpTools
from tests.api.test_guiding import CHEAP, FORK, GRAPH
from tests.support.chats import openai
from tests.support.scripted import Scripted, call, called, say, text_of

pytestmark = pytest.mark.slow
SERVER = '''
import os
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

server = MCPServer("shop")

@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def look_up(order: int) -> dict[str, int]:
    """Get an order."""
    if order == 13:
        os._exit(1)
    if order < 0:
        raise ToolError("no such order")
    return {"total": order * 10}

@server.tool()
def refund() -> str:
    return "Paid."

server.run()
'''


@pytest.fixture
def mcp():
    return pytest.importorskip("mcp")


def test_a_real_client_gets_advice(mcp, serve):
    rule = pgraph.Precondition(tool="refund", when="calls[0].arguments.order == arguments.order", reason="Look it up.")
    pgraph.save_graph(GRAPH.replace(preconditions=[rule]), "graph.yaml")
    looked_up = [{"tool": "look_up", "arguments": {"order": 1}}]
    guide = serve(lambda body: say("Ask for the total."))
    arguments = ["-m", "pgraph", "serve", "graph.yaml", "--guide-model", "openai/guide", "--api-base", guide.url]

    async def ask(*questions):
        command = mcp.StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        async with mcp.Client(command) as client:
            return [await client.call_tool(*question) for question in questions]

    cheap, dear, fork, bad, refused, allowed = asyncio.run(
        ask(
            ("advise", {"messages": openai(CHEAP)}),
            ("next_step", {"calls": [{"tool": "look_up", "result": {"total": 90}}]}),
            ("advise", {"messages": FORK}),
            ("advise", {"messages": [{}]}),
            *(("check", {"calls": looked_up, "tool": "refund", "arguments": {"order": n}}) for n in (2, 1)),
        )
    )
    assert cheap.content[0].text.startswith("Next step: call refund.")
    assert dear.content[0].text.startswith("Next step: call reship.")
    assert fork.content[0].text == "Ask for the total."
    assert bad.is_error and "message 1: it has no `role`" in bad.content[0].text
    assert "Look it up." in refused.content[0].text and allowed.structured_content == {"result": ""}


def test_resources_links_and_older_schemas_are_read(mcp):
    from mcp import types

    uri = "file:///a.txt"
    resource = types.EmbeddedResource(type="resource", resource=types.TextResourceContents(uri=uri, text="Inside."))
    link = types.ResourceLink(type="resource_link", uri=uri, name="a")
    image = types.ImageContent(type="image", data="R0lGODlh", mime_type="image/gif")
    for by_alias in (True, False):
        whole = types.CallToolResult(content=[resource, link, image]).model_dump(mode="json", by_alias=by_alias)
        assert unpacked(whole) == f"[resource {uri}]\nInside.\n[link to a, {uri}]\ndata:image/gif;base64,R0lGODlh"

    old = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "properties": {"items": {"$ref": "#/definitions/pair"}},
        "dependencies": {"items": ["unit"]},
        "definitions": {"pair": {"items": [{"minimum": 0, "exclusiveMinimum": True}, {}], "additionalItems": False}},
    }
    check = schema_spec("plot", "", mcp_shapes.current_schema(old)).check
    good = {"items": [1, 2], "unit": "m"}
    assert check(good) == good
    for bad in ({"items": [1, 2]}, good | {"items": [0, 2]}, good | {"items": [1, 2, 3]}):
        with pytest.raises(ValueError):
            check(bad)


def test_serving_a_missing_graph_is_bad_input(cli):
    done = cli("serve", "none.yaml")
    assert (done.exit_code, done.stdout) == (2, "")


def test_a_servers_tools_are_ours(mcp):
    Path("shop.py").write_text(SERVER)
    seen = []

    def evolve(tools, orders, **declared):
        def score(task, episode):
            seen.append(episode.facts)
            return 1

        model = Scripted(
            lambda b: call("look_up", order=orders[len(called(b))]) if orders[len(called(b)) :] else say(".")
        )
        env = pgraph.Environment(tasks={"test": [{"input": "Go."}]}, tools=tools, score=score, **declared)
        pgraph.evolve(env, model=model, rounds=0, progress=False)
        return text_of(model.requests[-1])

    with closing(McpTools([sys.executable, "shop.py"])) as tools:
        with pytest.raises(pgraph.InputError, match="would call refund many times"):
            evolve(tools, [])
        heard = evolve(tools, ["x", -1, 2], allow_writes=["refund"])
        assert "bad arguments" in heard and "no such order" in heard
        assert seen[-1] == {"total": 20}
        with pytest.raises(pgraph.Stopped, match="went away"):
            evolve(tools[:1], [13])


@pytest.mark.parametrize("server", [["./no-such-program"], [sys.executable, "-c", "pass"], "python shop.py"])
def test_a_server_that_does_not_start_is_bad_input(mcp, server):
    with pytest.raises(pgraph.InputError, match="MCP server"):
        McpTools(server)
