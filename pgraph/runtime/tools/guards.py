"""What an episode may do and spend. These belong to the loop, so no graph or model can change them."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, DirectoryPath, Field, NonNegativeInt, PositiveInt

from pgraph.core.tools.tool import Tool
from pgraph.documents.schema import Schema

Ruling = Literal["allow", "ask", "deny"]


class Policy(Schema):
    """What becomes of a call of each risk."""

    low: Ruling = "allow"
    medium: Ruling = "allow"
    high: Ruling = "ask"
    critical: Ruling = "ask"


class Guards(Schema):
    policy: Policy = Policy()
    """`allow`, `ask` or `deny` for each risk. By default `low` and `medium` are allowed, and `high` and `critical`
    ask."""
    workspace: DirectoryPath = Path()
    """The folder that tools' paths must stay inside. The option is `--workspace`."""
    protected: tuple[Path, ...] = ()
    """Further paths that tools may not be given."""
    timeout: float = Field(30, gt=0, lt=1e8)
    """Seconds for a tool, without its waits for the run's models. In a simulated environment the default is 300."""
    tool_retries: NonNegativeInt = 2
    """Further tries of a read or an idempotent call."""
    parallel_reads: int = Field(8, ge=1, le=64)
    """The most reads of a plan that are under way at once."""
    max_read_age: float = Field(60, ge=0)
    """Before a resumed `run` writes, it makes again the reads that are older than this many seconds."""

    max_tokens: PositiveInt | None = None
    """An episode's limit on tokens. The option is `--max-tokens`."""
    reply_tokens: NonNegativeInt = 4096
    """The room that limits keep for a reply. The model's `max_tokens` replaces the default."""
    max_usd: float | None = Field(None, ge=0)
    """An episode's limit on dollars. The option is `--max-usd`."""
    max_seconds: float | None = Field(None, gt=0)
    """An episode's limit on time, without its waits for a person. The option is `--max-seconds`."""

    def protecting(self, *sources: object) -> "Guards":
        """Those of the sources that are paths join the protected ones."""
        paths = [Path(each) for each in sources if isinstance(each, str | Path)]
        return self.model_copy(update={"protected": (*self.protected, *paths)})

    def confine(self, tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments with their paths made absolute. Raises ValueError for one that leaves the workspace."""
        return {name: self._confine(value, name in tool.declared.paths) for name, value in arguments.items()}

    def _confine(self, value: Any, is_path: bool) -> Any:
        if isinstance(value, str):
            return str(self._inside(Path(value))) if is_path else value
        if isinstance(value, Path):
            return self._inside(value)
        if type(value) in (list, tuple, set, frozenset):
            return type(value)(self._confine(item, is_path) for item in value)
        if isinstance(value, dict):
            return {self._confine(key, False): self._confine(item, is_path) for key, item in value.items()}
        if isinstance(value, BaseModel):
            return value.model_copy(
                update={name: self._confine(getattr(value, name), False) for name in value.model_fields_set}
            )
        return value

    def _inside(self, path: Path) -> Path:
        try:
            resolved = (self.workspace / path).resolve()  # follows links, which could point outside
        except (OSError, RuntimeError) as error:
            raise ValueError(f"the path {str(path)!r} cannot be followed: {error}") from None
        if not resolved.is_relative_to(self.workspace.resolve()):
            raise ValueError(f"the path {str(path)!r} is outside the workspace")
        if any(resolved.is_relative_to(each.resolve()) for each in self.protected):
            raise ValueError(f"the path {str(path)!r} is protected")
        return resolved


DEFAULT_GUARDS = Guards()
