"""Plans that met a request, kept in a folder that any number of runs share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pgraph.core.text import compact_json
from pgraph.documents.files import write_text
from pgraph.documents.parser import read_document
from pgraph.documents.schema import Schema


class CachedPlan(Schema):
    known: str
    """A digest of the facts that the planner saw."""
    workflow: str | None = None
    steps: list[dict[str, Any]]


@dataclass(frozen=True)
class PlanCache:
    folder: Path
    request: str
    """A digest of the request and of all that its plan depends on."""

    def get(self) -> CachedPlan | None:
        return read_document(self._file).parse(CachedPlan) if self._file.exists() else None

    def keep(self, plan: CachedPlan) -> None:
        write_text(self._file, compact_json(plan.model_dump()))

    def forget(self) -> None:
        self._file.unlink(missing_ok=True)

    @property
    def _file(self) -> Path:
        return self.folder / f"{self.request}.json"
