"""How a user names a model."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, field_serializer, model_validator

from pgraph.core.model import Price
from pgraph.core.privacy import redact_command, without_secrets
from pgraph.core.profile import Family, ToolFormat
from pgraph.documents.schema import Schema

EMBEDDED = "embedded"


def is_embedded(name: str) -> bool:
    return name.partition(":")[0] == EMBEDDED


def _not_negative(price: Price) -> Price:
    if min(price) < 0:
        raise ValueError("a price cannot be negative")
    return price


def _is_url(text: str) -> str:
    if not text.startswith(("http://", "https://")):
        raise ValueError("give a URL that starts with http:// or https://")
    return text


COMMA_SEPARATED = BeforeValidator(lambda value: value.split(",") if isinstance(value, str) else value)
PriceSetting = Annotated[Price, COMMA_SEPARATED, AfterValidator(_not_negative)]
Url = Annotated[str, AfterValidator(_is_url)]


class ModelSpec(Schema):
    name: str = Field(min_length=1)
    """A litellm name, or one of the others that docs/models.md lists."""
    api_base: Url | None = None
    """This model's server."""
    price: PriceSetting | None = None
    """Dollars for a million tokens, in and out."""
    max_tokens: int | None = Field(None, gt=0)
    """The longest reply, reasoning included. The default depends on the model and its role."""
    timeout: float = Field(300, gt=0)
    """Seconds for a call, or for a stream's longest silence. The default grows with the room for a reply."""
    tool_format: ToolFormat = "native"
    """`json` asks for one constrained JSON object, for servers with no tool calling."""
    terse: bool = False
    """For a small model: prompts are short, and advice is the next step alone."""
    takes_images: bool | None = None
    """Whether it is sent images. By default it is, if litellm says that it takes them or does not list it."""
    family: Family | None = None
    """`claude`, `gpt`, `gemini`, `qwen`, `deepseek` or `other`, if the name does not tell."""
    params: dict[str, JsonValue] = Field(default_factory=dict)
    """Passed to litellm as they are, such as `reasoning_effort`."""
    pass_env: Annotated[list[str], COMMA_SEPARATED] = Field(default_factory=list)
    """The providers' keys that a `command:` program may have, by the names of their variables."""

    @model_validator(mode="wrap")
    @classmethod
    def _from_name(cls, data: Any, validate: Any) -> Any:
        return validate({"name": data} if isinstance(data, str) else data)

    @field_serializer("name")
    def _hide_secrets_in_command(self, name: str) -> str:
        return redact_command(name)

    @field_serializer("params", "api_base")
    def _hide_secrets(self, value: Any) -> Any:
        return without_secrets(value)
