"""The model that a name stands for."""

from pathlib import Path

from pgraph.core.model import Model, Role
from pgraph.core.progress import Progress
from pgraph.models.spec import EMBEDDED, ModelSpec, is_embedded
from pgraph.models.text.names import text_model


def build_model(spec: ModelSpec, role: Role, progress: Progress, run: Path | None = None) -> Model:
    if model := text_model(spec, role, run, progress):
        return model
    # Imported here because litellm takes seconds to load, and mistralrs is an extra.
    if is_embedded(spec.name):
        from pgraph.models.embedded import DEFAULT, EmbeddedModel

        source = DEFAULT if spec.name == EMBEDDED else spec.name.partition(":")[2]
        return EmbeddedModel(source, role, spec.max_tokens, progress)
    from pgraph.models.hosted.model import HostedModel

    return HostedModel(spec, role)
