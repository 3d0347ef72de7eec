"""The model of each role."""

from collections.abc import Collection
from pathlib import Path

from pgraph.core.model import Model, Price, Role
from pgraph.core.progress import Progress
from pgraph.core.text import digest
from pgraph.errors import InputError
from pgraph.models.factory import build_model
from pgraph.models.text.names import EXTERNAL
from pgraph.runtime.settings import Settings


def build_models(settings: Settings, roles: Collection[Role], progress: Progress) -> dict[Role, Model]:
    models = {}
    for role in roles:
        models[role] = model = _build(settings, role, progress)
        if settings.budget_usd is not None and model.price is None:
            option = "--price " if model.name == settings.model.name else f"--set {role}_model.price="
            if isinstance(settings.model_for(role), Model):
                option = "its class's price = "
            raise InputError(
                f"The {role} model {model.name!r} has no known price, so --budget-usd could not hold. Give its "
                f"dollars for a million tokens in and out, such as {option}3,15, or use --max-calls."
            )
    return models


def with_reply_folder(settings: Settings, command: str, inputs: object) -> Settings:
    """For commands with no run folder. `external` needs one that the same command finds again."""
    if settings.out or settings.model_for("refiner").name != EXTERNAL:
        return settings
    return settings.model_copy(update={"out": Path("runs") / f"{command}-{digest(inputs)[:8]}"})


def _build(settings: Settings, role: Role, progress: Progress) -> Model:
    chosen = settings.model_for(role)
    if isinstance(chosen, Model):
        price = settings.price if settings.price and chosen.name == settings.model.name else chosen.price
        if price is not None:
            chosen.price = Price(*price)
        return chosen
    return build_model(chosen, role, progress, settings.out)
