"""`proxy`: a graph between any agent and its model."""

import asyncio
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pgraph.agents.guidance import ResolvedAdviser
from pgraph.api.guide import load_guide
from pgraph.core.model import Model, Role
from pgraph.core.progress import Progress
from pgraph.core.tools.tool import ToolSpec
from pgraph.errors import InputError, suggestion
from pgraph.evolution.use import GraphUse
from pgraph.graph.files import usable_graph
from pgraph.graph.schema import Graph
from pgraph.models.hosted.model import HostedModel
from pgraph.models.spec import ModelSpec
from pgraph.runtime.external.proxy.server import LOOPBACK, Server, new_key
from pgraph.runtime.external.proxy.service import Service
from pgraph.runtime.external.proxy.upstream import Upstream
from pgraph.runtime.llm.roles import build_models
from pgraph.training.prepare import make_settings

KEY_VARIABLE = "PGRAPH_PROXY_KEY"
_MOST_AUTOMATIC_STEPS = 200
"""In a row. After that the model decides."""

_ModelOption = str | dict[str, Any] | Model


class Address(NamedTuple):
    base_url: str
    api_key: str


@contextmanager
def proxy(
    graph: str | Path | Graph,
    /,
    model: _ModelOption,
    *,
    guide_model: _ModelOption | None = None,
    api_base: str | None = None,
    host: str = LOOPBACK,
    port: int = 0,
    reads: Collection[str] = (),
    advice_only: bool = False,
    out: str | Path | None = None,
) -> Iterator[Address]:
    """Serves in the background while the block runs. Give its `base_url` and `api_key` to the agent's client.

    A `guide_model` is asked at forks, which are otherwise stated as options. `out` is a folder for the conversations.
    The same automatic call is made only once, whatever the conversation, unless its tool is among the `reads`.
    """
    graph = GraphUse(advice_only=advice_only).allowed_part(usable_graph(graph))
    models = _models({"model": model, "guide_model": guide_model, "api_base": api_base})
    guide = load_guide(graph)
    tools = _with_reads(guide.situation.tools, [reads] if isinstance(reads, str) else reads)
    guide.situation = replace(guide.situation, tools=tools, max_steps=_MOST_AUTOMATIC_STEPS)
    if guide_model:
        guide.adviser = ResolvedAdviser(graph, models["solver"].profile)
    service = Service(guide, models, _folder(out) if out else None)
    server, key = Server(), os.environ.get(KEY_VARIABLE, "").strip() or new_key()
    server.admit(key, service.answer, models["solver"].name)

    async def stop() -> None:
        await server.stop()
        await asyncio.gather(*(each.close() for each in models.values() if isinstance(each, Upstream)))

    asyncio.run_coroutine_threadsafe(server.start(host, port), guide.loop).result()
    try:
        yield Address(server.base_url, key)
    finally:
        asyncio.run_coroutine_threadsafe(stop(), guide.loop).result()


def _with_reads(tools: Mapping[str, ToolSpec], reads: Collection[str]) -> dict[str, ToolSpec]:
    for name in reads:
        if name not in tools:
            raise InputError(f"--reads: the graph has no tool {name!r}.{suggestion(name, tools)}")
    return {name: replace(spec, only_reads=name in reads) for name, spec in tools.items()}


def _models(options: dict[str, Any]) -> dict[Role, Model]:
    settings = make_settings(options)
    models = build_models(settings, ["solver", "guide"] if settings.guide_model else ["solver"], Progress())
    if isinstance(models["solver"], HostedModel) and isinstance(spec := settings.model_for("solver"), ModelSpec):
        models["solver"] = Upstream(spec, "solver")
    return models


def _folder(out: str | Path) -> Path:
    try:
        Path(out).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{out}: no folder for the conversations can be made there: {error.strerror}.") from None
    return Path(out)
