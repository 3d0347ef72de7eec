"""What `evolve` returns, prints with `--json`, and keeps in the run's database."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, computed_field

from pgraph.compare.comparison import Comparison
from pgraph.core.model import Usage
from pgraph.errors import Stopped
from pgraph.evolution.history import Round
from pgraph.graph.schema import Graph


class EvolveRecord(BaseModel, frozen=True):
    status: Literal["running", "finished", "stopped", "failed"]
    message: str = ""
    """Why the run stopped or failed."""
    env: str
    out: Path
    graph: Path
    """The retained graph's file."""
    retained: Graph = Field(exclude=True, repr=False)
    validation: float | None = None
    """The retained graph's. The gate chose by it, so it flatters: report `test`."""
    automatic: float | None = None
    """The share of the retained graph's steps that code took, on validation. `test` has it for the test."""
    rounds: list[Round]
    diagnosis: list[str] = []
    """Below a full score: what went wrong most often when the retained graph ran on training tasks."""
    notebook: str = ""
    """The refiner's notes."""
    served: int = 0
    """The bytes that the workbench showed the refiner: its requests, and every tool's answer."""
    training_steps: int = 0
    """Of all the episodes that training ran, validation and probes included."""
    test: Comparison | None = None
    test_looks: int
    usage: dict[str, Usage]
    """What was paid for, by role, failed tries included."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def calls(self) -> dict[str, int]:
        return {role: used.calls for role, used in self.usage.items()}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> str:
        if self.test is None:
            return "No verdict: the test split was not scored."
        return str(self.test)

    @property
    def exit_code(self) -> int:
        return Stopped.exit_code if self.status == "stopped" else 0
