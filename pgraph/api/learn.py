"""`learn`: a graph from scored logs, with no environment and so with no validation."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from pydantic import BaseModel, Field

from pgraph.api.options import ModelOptions
from pgraph.core.episode import Episode
from pgraph.core.loops import run_blocking
from pgraph.core.model import Model, Usage
from pgraph.core.privacy import redact_command
from pgraph.core.tools.foreign import declared_spec
from pgraph.core.tools.tool import ToolSpec
from pgraph.documents.backups import write_with_backup
from pgraph.documents.parser import read_document
from pgraph.envs.parts import load_part
from pgraph.errors import InputError, PgraphError
from pgraph.evolution.corpus import Corpus
from pgraph.evolution.parts import Refiner
from pgraph.formats.logs import ScoreFile, log_files
from pgraph.formats.logs.fields import first
from pgraph.graph import checks
from pgraph.graph.files import file_text
from pgraph.graph.schema import Graph
from pgraph.runtime.settings import REFINERS, Settings
from pgraph.training.from_logs import refine_logs
from pgraph.training.prepare import make_settings


class LearnOptions(ModelOptions, total=False):
    """The settings that have a meaning for `learn`. docs/reference.md describes each."""

    refiner: str | Refiner | type[Refiner] | None
    refiner_model: str | Mapping[str, Any] | Model | None
    max_refiner_calls: int | None
    advice_only: bool
    refiner_tokens: int
    max_edits: int
    max_nodes: int
    max_edges: int


class Learned(BaseModel, frozen=True):
    graph: Graph = Field(exclude=True, repr=False)
    out: Path | None
    refiner: str
    runs: int
    tasks: int
    skipped: int
    """Runs that broke off with an error."""
    nodes: int
    edges: int
    validated: bool = False
    usage: dict[str, Usage]
    warnings: list[str] = []


def learn(
    logs: str | Path | Iterable[str | Path],
    /,
    out: str | Path | None = None,
    *,
    score: str | None = None,
    scores: str | Path | None = None,
    tools: str | Path | None = None,
    **options: Unpack[LearnOptions],
) -> Learned:
    """Learn a graph from scored logs. See docs/your-agent.md.

    `score` names the score's field, `scores` a second file that has the scores, and `tools` a file of declarations.
    """
    settings, refiner, own = _settings(options)
    files = log_files([logs] if isinstance(logs, str | Path) else logs, scores)
    out = Path(out) if out else None
    if out and any(out.resolve() == Path(given).resolve() for given in (*files, scores, tools) if given):
        raise InputError(f"{out}: the graph would be written over an input. Give another --out.")
    declarations = _declarations(Path(tools)) if tools else []
    corpus = Corpus.read(files, ScoreFile(Path(scores), score) if scores else score, whole=refiner != "mine")
    corpus.tools |= {spec.name: spec for spec in declarations}
    _require_evidence(corpus.episodes, files, refiner)

    usage: dict[str, Usage] = {}
    if refiner == "mine":
        graph = corpus.mined(settings.advice_only)
    else:
        graph, usage = run_blocking(refine_logs(corpus, settings, own))
    if errors := checks.errors(graph):
        raise PgraphError(f"The logs gave no usable graph. {errors[0].message}")
    counts = {"runs": len(corpus.episodes), "tasks": len({episode.task_id for episode in corpus.episodes})}
    model = {"model": redact_command(settings.model_for("refiner").name)} if refiner == "model" or usage else {}
    graph = graph.replace(origin={"learned_from": "logs", "validated": False, "refiner": refiner, **model, **counts})
    warnings = [*_lost_results(corpus.episodes), *(write_with_backup(out, file_text(graph, out)) if out else ())]
    sizes = {"nodes": len(graph.nodes), "edges": len(graph.edges), "skipped": corpus.skipped}
    return Learned(graph=graph, out=out, refiner=refiner, usage=usage, warnings=warnings, **counts, **sizes)


def _settings(options: Mapping[str, Any]) -> tuple[Settings, str, Refiner | None]:
    """With the refiner's name, and the refiner itself if it is the user's own."""
    settings = make_settings(options)
    if unused := sorted(settings.model_fields_set - LearnOptions.__optional_keys__):
        raise InputError(f"Bad setting: {unused[0]} has no meaning when learning from logs.")
    if settings.refiner not in (None, *REFINERS):
        own = load_part(settings.refiner, Refiner)
        return settings, type(own).__name__, own
    named = settings.has_model or settings.refiner_model
    if settings.refiner == "model" and not named:
        raise InputError("The model refiner needs a model. Name one with --model, or give --refiner mine.")
    return settings, settings.refiner or ("model" if named else "mine"), None


def _lost_results(episodes: Sequence[Episode]) -> Iterator[str]:
    if lost := Counter(str(step.tool) for episode in episodes for step in episode.actions if not step.observation):
        yield (
            f"The logs have no result for {lost.total():,} calls of {', '.join(sorted(lost)[:10])}, so no rule can "
            "rest on what those returned. Is the recording of tools' results switched off?"
        )


def _declarations(path: Path) -> list[ToolSpec]:
    """A list, or an MCP server's answer to `tools/list`."""
    listed = read_document(path).data
    listed = first(listed, "tools", "result.tools") or listed
    if not isinstance(listed, list):
        raise InputError(f"{path}: expected a list of tool declarations.")
    try:
        return list(map(declared_spec, listed))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _require_evidence(episodes: Sequence[Episode], files: Sequence[Path], refiner: str) -> None:
    where = f"{files[0]}{' and the rest' * (len(files) > 1)}" if files else "the logs"
    if not episodes:
        raise InputError(f"{where}: there is no scored run.")
    if not any(episode.actions for episode in episodes):
        raise InputError(f"{where}: no run has a tool call that worked, so there is no procedure to learn.")
    if refiner == "mine" and not any(episode.score for episode in episodes):
        raise InputError(f"{where}: every run scored 0, and mining learns from good ones. Try --refiner model.")
