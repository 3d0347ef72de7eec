"""The names of text models, and what a file may say of them."""

from pathlib import Path
from typing import Any

from pgraph.core.model import Model, Role
from pgraph.core.progress import Progress
from pgraph.documents.parser import Document
from pgraph.documents.schema import Place
from pgraph.errors import InputError
from pgraph.models.spec import ModelSpec
from pgraph.models.text.command import CommandModel
from pgraph.models.text.external import ExternalModel
from pgraph.models.text.recorded import RecordedModel

EXTERNAL = "external"
_COMMAND = "command:"
RECORDED = "recorded:"


def text_model(spec: ModelSpec, role: Role, run: Path | None, progress: Progress) -> Model | None:
    """The model, if the name is a text model's."""
    if spec.name.startswith(_COMMAND):
        return CommandModel(spec, role, run)
    if spec.name.startswith(RECORDED):
        return RecordedModel(spec.name, role, run, spec.price, progress)
    if spec.name != EXTERNAL:
        return None
    if run is None:
        raise InputError(f"The {role} model 'external' needs a run folder, and there is none here.")
    return ExternalModel(spec.name, role, run, spec.price)


def with_safe_models(document: Document, folder: Path) -> Any:
    """An experiment file's data, with `recorded:` relative to `folder`. A file that names a program is refused."""

    def checked(value: Any, place: Place) -> Any:
        if isinstance(value, dict):
            return {key: checked(each, [*place, key]) for key, each in value.items()}
        if isinstance(value, list):
            return [checked(each, [*place, index]) for index, each in enumerate(value)]
        if not isinstance(value, str):
            return value
        if any(name.strip().startswith(_COMMAND) for name in value.split(",")):  # `models` may be one text
            raise InputError(
                f"{document.where(place)}: a file cannot start a program. If you trust {value!r}, take it out of the "
                "file and give it on the command line, such as with --refiner-model."
            )
        if value.startswith(RECORDED):
            return f"{RECORDED}{folder / Path(value.removeprefix(RECORDED)).expanduser()}"
        return value

    return checked(document.data, [])
