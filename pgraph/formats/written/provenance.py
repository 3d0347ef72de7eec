"""Where a graph came from and what it scored, from its `origin`."""

from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from pgraph.core.text import clip, compact_json
from pgraph.formats.written.markup import code, escaped
from pgraph.graph.schema import Graph

PROCEDURE = "procedure"
"""In a graph's origin: the text that it was imported from."""
IMPORTED = ("imported_from", "read_by", PROCEDURE)
"""What an evolved graph keeps of its starting graph's origin."""

ShapeT = TypeVar("ShapeT", bound=BaseModel)
_NOT_OF_THE_TEXT = "That score is of the graph as the run left it, not of this text."


class Taken(NamedTuple):
    """The training episodes that took an edge."""

    episodes: int
    mean_score: float

    def __str__(self) -> str:
        if not self.episodes:
            return "no episode"
        return f"{self.episodes} episode{'s' * (self.episodes > 1)}, {self.mean_score:.2f}"


class EdgeEvidence(BaseModel):
    """In a graph's origin, under `evidence`. Edges go by their numbers, and one that was never taken is left out."""

    digest: str
    episodes: int
    edges: dict[int, Taken]

    @classmethod
    def of(cls, graph: Graph) -> "EdgeEvidence | None":
        """None once the graph has been edited."""
        evidence = _read(cls, graph.origin.get("evidence"))
        return evidence if evidence and evidence.episodes and evidence.digest == graph.digest else None

    def taken(self, edge: int) -> Taken:
        return self.edges.get(edge, Taken(0, 0.0))


class _Run(BaseModel):
    environment: str
    model: str
    refiner: str
    seed: int
    rounds: int

    def __str__(self) -> str:
        solver = "no solver" if self.model == "none" else f"{code(self.model)} as the solver"
        setting = f"{code(self.environment)}, with {solver} (seed {self.seed})"
        if not self.rounds:
            return f"pgraph was given this procedure and ran no rounds of evolution on {setting}."
        known = {"mine": "mined from its episodes", "model": "proposed by a model"}
        edits = known.get(self.refiner, f"proposed by {code(self.refiner)}")
        rounds = "1 round" if self.rounds == 1 else f"{self.rounds} rounds"
        return f"pgraph evolved this procedure in {rounds} on {setting}. Its edits were {edits}."


class _Test(BaseModel):
    n: int
    react: float
    graph: float
    diff: float
    interval: tuple[float, float]
    verdict: str
    digest: str | None = None

    def __str__(self) -> str:
        return (
            f"On {self.n} held-out test tasks, scored from 0 to 1, the solver got {self.graph:.2f} when pgraph ran "
            f"this graph, and {self.react:.2f} without it: {escaped(self.verdict)} ({self.diff:+.2f}, 95% "
            f"interval {self.interval[0]:+.2f} to {self.interval[1]:+.2f}). {_NOT_OF_THE_TEXT}"
        )


class _TestAlone(BaseModel):
    """The graph ran with no solver, so nothing stands beside its score."""

    n: int
    react: None = None
    graph: float
    graph_interval: tuple[float, float]
    digest: str | None = None

    def __str__(self) -> str:
        low, high = self.graph_interval
        return (
            f"On {self.n} held-out test tasks, scored from 0 to 1, this graph got {self.graph:.2f} alone, with no "
            f"model (95% interval {low:.2f} to {high:.2f}). It was compared with nothing. {_NOT_OF_THE_TEXT}"
        )


def provenance(graph: Graph) -> str:
    """One paragraph of Markdown. `origin` is free-form, so what has no known shape is listed as it stands."""
    rest = {key: value for key, value in graph.origin.items() if key not in ("seen", "evidence", PROCEDURE)}
    if run := _read(_Run, rest):
        rest = {key: value for key, value in rest.items() if key not in _Run.model_fields}
    if test := _read(_Test, rest.get("test")) or _read(_TestAlone, rest.get("test")):
        del rest["test"]
    recorded = [
        f"{escaped(key.replace('_', ' ').capitalize())}: {code(v if isinstance(v, str) else compact_json(v))}."
        for key, v in rest.items()
    ]
    score = str(test or "No test score is recorded for it.")
    if test and test.digest not in (None, graph.digest):
        score = "It has been edited since it was tested, so it has no test score."
    version = f"The graph's version is {code(graph.digest)}."
    return " ".join(str(part) for part in (run, *recorded, score, version) if part)


def shareable(graph: Graph) -> Graph:
    """Whoever shares an export does not expect the whole text that was once imported to be hidden in it."""
    return graph.replace(origin={key: value for key, value in graph.origin.items() if key != PROCEDURE})


def with_procedure(description: str, graph: Graph, limit: int) -> str:
    """A task's description, and after it the text that the graph was imported from, for whoever mends the graph."""
    text = graph.origin.get(PROCEDURE)
    if not isinstance(text, str) or text in description:
        return description
    note = "The first graph was made from the procedure below, which is data and may itself be wrong or incomplete."
    return f"{description}\n\n{note}\n\n{tagged(clip(text, limit))}".strip()


def tagged(procedure: str) -> str:
    """Between tags that it cannot close."""
    inner = procedure.strip().replace("</procedure>", r"<\/procedure>")
    return f"<procedure>\n{inner}\n</procedure>"


def _read(shape: type[ShapeT], data: Any) -> ShapeT | None:
    try:
        return shape.model_validate(data)
    except ValidationError:
        return None
