"""Settings with every default filled in, and the user's own parts loaded."""

from pgraph.agents.advice import Adviser
from pgraph.core.environment import Environment
from pgraph.core.task import Splits
from pgraph.envs.parts import load_part
from pgraph.errors import InputError
from pgraph.evolution.parts import Gate, Refiner
from pgraph.evolution.protocols import Protocol
from pgraph.runtime.llm.no_model import NoModel
from pgraph.runtime.resume.folder import new_folder
from pgraph.runtime.settings import REFINERS, Settings
from pgraph.training.own_agent import for_own_agent

_NO_REFINER_MODEL = "The model refiner needs a model. Name one with --refiner-model, or give --refiner mine."


def resolved(settings: Settings, env: Environment, splits: Splits) -> Settings:
    parts = _own_parts(settings)
    settings = settings if env.attachment.runs_tools else for_own_agent(settings, env.attachment)
    if lacking := [role for role in env.roles if isinstance(settings.model_for(role), NoModel)]:
        raise InputError(f"{env.name} needs a {lacking[0]} model. Name one with --{lacking[0]}-model.")
    schedule = Protocol.of(settings).schedule(env, splits)
    if settings.test and not splits.test:
        raise InputError("The test split is empty. Add tasks, or give --no-test.")
    defaults = {
        "rounds": schedule.rounds,
        "batch": schedule.batch,
        "max_steps": env.max_steps,
        "refiner": _usual_refiner(settings),
        "out": new_folder(env.name),
        "reuse": settings.start_from,
    }
    unset = {name: value for name, value in defaults.items() if getattr(settings, name) is None}
    return settings.model_copy(update={**unset, **parts, "split": tuple(map(len, splits))})


def _own_parts(settings: Settings) -> dict[str, object]:
    bases = {"refiner": Refiner, "gate": Gate, "adviser": Adviser}
    given = {name: getattr(settings, name) for name in bases}
    return {name: load_part(part, bases[name]) for name, part in given.items() if part not in (None, *REFINERS)}


def _usual_refiner(settings: Settings) -> str:
    if not isinstance(settings.model_for("refiner"), NoModel):
        return Protocol.of(settings).embedded_refiner if settings.is_embedded("refiner") else "model"
    if settings.refiner == "model":
        raise InputError(_NO_REFINER_MODEL)
    return "mine"
