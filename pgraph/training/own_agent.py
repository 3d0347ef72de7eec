"""What the settings of a run mean where the solver is the user's own agent."""

from pgraph.core.attachment import Attachment
from pgraph.errors import InputError
from pgraph.evolution.protocols import Protocol
from pgraph.runtime.llm.no_model import NoModel
from pgraph.runtime.settings import Settings
from pgraph.runtime.tools.guards import Guards

YOUR_AGENT = "your agent"


def for_own_agent(settings: Settings, attachment: Attachment) -> Settings:
    """`model` stands behind the proxy, and serves the other roles. None gets a model that nobody named."""
    _require_fit(settings)
    named = settings.has_model
    if attachment.asks_model and not named:
        raise InputError("The harness needs a model for its agent. Name one with --model.")
    guide = settings.model_for("guide") if named or settings.guide_model else NoModel()
    refiner = settings.model_for("refiner") if named or settings.refiner_model else NoModel()
    if isinstance(guide, NoModel) and Protocol.of(settings).asks_guide_at_every_step:
        raise InputError(f"--protocol {settings.protocol} asks a guide at every step. Name its model with --model.")
    solver = settings.model if named else NoModel(YOUR_AGENT)
    return settings.model_copy(update={"model": solver, "guide_model": guide, "refiner_model": refiner})


def _require_fit(settings: Settings) -> None:
    if settings.is_graph_alone:
        raise InputError("--model none runs the graph alone, and this environment brings its own agent. Leave it out.")
    if settings.guards != Guards():
        raise InputError("Your own agent calls its tools itself, so guards and limits could not hold.")
    if settings.workers or settings.scheduler:
        raise InputError("Your own agent runs in one process. Leave out --workers and --scheduler.")
