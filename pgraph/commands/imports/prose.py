"""One import of prose, from the settings to a graph that knows its origin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from pgraph.commands.imports.brief import Brief
from pgraph.commands.imports.reader import ProseReader, best_of
from pgraph.commands.imports.sample import Sample
from pgraph.core.environment import Environment
from pgraph.core.loops import run_blocking
from pgraph.core.model import Model, Usage, estimated_tokens
from pgraph.core.progress import Progress
from pgraph.core.text import digest
from pgraph.core.tools.tool import Tool, toolbox, with_finish
from pgraph.documents.files import read_text
from pgraph.errors import InputError, PgraphError
from pgraph.formats.written.provenance import PROCEDURE, tagged
from pgraph.formats.written.sop_md import CARRIED
from pgraph.graph.schema import Graph
from pgraph.models.text.exchanges import FOLDER, exchanges_in
from pgraph.runtime.llm.roles import build_models
from pgraph.runtime.resume.folder import open_run
from pgraph.runtime.settings import Settings
from pgraph.store.journal import CallPosition
from pgraph.store.records import Records
from pgraph.training.held_out import SEEN, task_fingerprint
from pgraph.training.prepare import make_settings

_MAX_CHARACTERS = 400_000
"""About 150 pages. No reply could hold the graph of a longer text."""
_REMINDER = "A model wrote this graph. Code checked its structure, not its meaning: read it before use."


def import_prose(
    path: str | Path | None,
    text: str,
    functions: Mapping[str, Any] | None,
    env: str | Environment | None,
    code_only: bool,
    repairs: int,
    options: Mapping[str, Any],
) -> tuple[Graph, list[str], Usage]:
    """The graph, its warnings, and what it cost. With no `path`, the procedure is the environment's description."""
    settings = make_settings(options)
    if not (settings.has_model or settings.refiner_model):
        other = " If it is a diagram or a Strands SOP, give --format dot, mermaid or sop-md." if path else ""
        raise InputError(f"{path or '--env'}: a procedure in prose needs a model: give --model.{other}")
    if repairs < 0:
        raise InputError(f"--repairs is 0 or more, not {repairs}.")
    if not env and (settings.data or settings.columns or settings.split):
        raise InputError("--data, --column and --split choose an environment's tasks, so they need --env.")
    source, sample, text = str(path), None, CARRIED.sub("", text)  # an export's graph is not its words
    tools: Mapping[str, Tool] | None = toolbox(with_finish([*functions.values()])) if functions else None
    if env:
        sample = Sample.of(env, settings)
        tools = sample.tools
        if not path:
            source, text = sample.env.name, sample.env.description
    if not text.strip():
        raise InputError(f"{source} has no description to import. Give the file that holds the procedure.")
    if len(text) > _MAX_CHARACTERS:
        raise InputError(
            f"{source}: the procedure has {len(text):,} characters, and the limit is {_MAX_CHARACTERS:,}. "
            "Import its parts one by one."
        )
    return run_blocking(_Import(source, text, tools, sample, settings, code_only, repairs).run())


def _as_first_worded(records: Records, subject: str, request: str, replies: Sequence[str]) -> str:
    key = f"request {digest([subject, list(replies)])}"
    if not records.get(key):
        records.set(key, request)
    return str(records.get(key))


@dataclass(frozen=True)
class _Import:
    source: str
    """The file's path, or the name of the environment whose description is the procedure."""
    text: str
    tools: Mapping[str, Tool] | None
    sample: Sample | None
    settings: Settings
    code_only: bool
    repairs: int

    async def run(self) -> tuple[Graph, list[str], Usage]:
        brief, progress = await self._brief(), Progress()
        request = brief.request()
        tasks = [task.id for task in self.sample.tasks] if self.sample else []
        subject = digest([replace(brief, episodes=()).request(), tasks])
        settings = self.settings.model_copy(update={"out": self.settings.out or self._folder(subject)})
        models = build_models(settings, ["refiner"], progress)
        model = models["refiner"]
        self._require_recording_of_this_text(model)
        # The estimate errs high, and a model that finds the request too long says so itself.
        if model.window and estimated_tokens(request) > 2 * model.window:
            raise InputError(
                f"{self.source}: the request has about {estimated_tokens(request):,} tokens, and the window of "
                f"{model.name} holds {model.window:,}. Split the procedure, or use a larger model."
            )
        asked = {"name": model.name, **self._tuning()} if self._tuning() else model.name
        identity = {"command": "import", "text": digest(self.text), "refiner model": asked}
        with open_run(settings, identity, models, progress) as run:
            reader = ProseReader(
                lambda request: run.models.ask("refiner", request, CallPosition("", 0, 0)),
                partial(_as_first_worded, run.records, subject),
                brief,
                self.sample,
                self.repairs,
                constrained=model.tool_format == "json",
            )
            graph, faults, _, style = best_of(await reader.read())
            usage = run.budget.spent["refiner"]
        kept = []
        if settings.out:
            kept = [
                f"The replies are kept in {settings.out}, and used again. Delete it to have the model asked afresh."
            ]
        if graph is None:
            raise PgraphError("\n".join(["The model wrote no usable graph. In its last reply:", *faults[:5], *kept]))
        return self._with_origin(graph, model), [*faults, *style, " ".join([_REMINDER, *kept])], usage

    async def _brief(self) -> Brief:
        specs = {name: tool.spec for name, tool in self.tools.items()} if self.tools else None
        if not self.sample:
            return Brief(self.text, specs, max_steps=self.settings.max_steps, code_only=self.code_only)
        env, episodes = self.sample.env, await self.sample.survey()
        max_steps = self.settings.max_steps or env.max_steps
        observers = [name for name, tool in self.sample.tools.items() if tool.declared.observer]
        return Brief(self.text, specs, env.description, episodes, max_steps, self.code_only, observers)

    def _require_recording_of_this_text(self, model: Model) -> None:
        kind, _, folder = model.name.partition(":")
        if kind != "recorded":
            return
        root = Path(folder).expanduser()
        for first in (exchanges_in(root / FOLDER, "refiner") or exchanges_in(root, "refiner"))[:1]:
            if first.request.exists() and tagged(self.text) not in read_text(first.request):
                raise InputError(
                    f"{self.source}: the replies in {folder} are to another text, which {first.request} shows. "
                    "Their graph would not be this procedure's. Give a model that can read it."
                )

    def _folder(self, subject: str) -> Path | None:
        """One that the same command finds again. A recording needs none, and a model's object has no lasting name."""
        model = self.settings.model_for("refiner")
        if isinstance(model, Model) or model.name.startswith("recorded:"):
            return None
        asked = model.model_dump(mode="json", exclude_defaults=True, include={"name", "api_base"}) | self._tuning()
        return Path("runs") / f"import-{digest([subject, asked])[:8]}"

    def _tuning(self) -> dict[str, Any]:
        """What else changes a reply, such as the length at which it is cut off."""
        model = self.settings.model_for("refiner")
        if isinstance(model, Model):
            return {}
        return model.model_dump(mode="json", exclude_defaults=True, exclude={"name", "api_base", "price", "timeout"})

    def _with_origin(self, graph: Graph, model: Model) -> Graph:
        source, sample = Path(self.source), self.sample
        origin = {"imported_from": source.name, "read_by": model.name}
        if sample:
            origin[SEEN] = " ".join(sorted(task_fingerprint(task, sample.env) for task in sample.tasks))
        if not sample or self.text.strip() not in sample.env.description:
            origin[PROCEDURE] = self.text.strip()
        return graph.replace(name=source.stem, origin=origin)
