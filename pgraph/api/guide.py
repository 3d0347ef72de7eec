"""`load_guide`: a graph's advice for any agent, outside a run."""

from pathlib import Path
from typing import Any

from pgraph.agents.guidance import ResolvedAdviser
from pgraph.agents.options import OptionsAdviser
from pgraph.core.episode import Episode, Situation
from pgraph.core.model import Ask, Model, Reply, Request, Role, no_model
from pgraph.core.progress import Progress
from pgraph.core.tools.foreign import declared_spec
from pgraph.core.tools.tool import FINISH
from pgraph.errors import InputError
from pgraph.graph.files import usable_graph
from pgraph.graph.schema import Graph
from pgraph.runtime.concurrency import background_loop
from pgraph.runtime.external.guide import Guide


def load_guide(
    graph: str | Path | Graph, /, model: str | dict[str, Any] | Model | None = None, api_base: str | None = None
) -> Guide:
    """From a graph, its file or a run folder. A `model` is asked at forks; with none, they are stated as options."""
    if api_base and not model:
        raise InputError("An address alone names no guide model. Give the model too.")
    graph = usable_graph(graph)
    named = (
        FINISH,
        *(node.tool for node in graph.all_nodes if node.tool),
        *(rule.tool for rule in graph.preconditions),
    )
    tools = {name: declared_spec({"name": name}) for name in named}
    situation = Situation(
        graph.description, tools, Episode("chat", ""), _asking(model, api_base) if model else no_model
    )
    adviser = ResolvedAdviser(graph) if model else OptionsAdviser(graph)
    return Guide(adviser, situation, background_loop(), FINISH if graph.nodes_for(FINISH) else None)


def _asking(model: Any, api_base: str | None) -> Ask:
    # Imported here, so that advice with no model loads no database.
    from pgraph.runtime.llm.budget import Budget
    from pgraph.runtime.llm.gateway import ModelGateway
    from pgraph.runtime.llm.roles import build_models
    from pgraph.store.database import open_database
    from pgraph.store.journal import CallPosition, Journal
    from pgraph.training.prepare import make_settings

    settings = make_settings({"model": model, "api_base": api_base})
    models = build_models(settings, ["guide"], Progress())

    async def ask(role: Role, request: Request) -> Reply:
        # A gateway for each call: a service that runs for weeks must remember neither old replies nor an old outage.
        with open_database(None) as db:
            gateway = ModelGateway(models, Journal(db), Budget(None, None, {}), settings.retries, Progress())
            return await gateway.ask(role, request, CallPosition("", 0, 0))

    return ask
