"""A round's conversation at the workbench: by tool calls, or in a folder with commands."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from pydantic import ValidationError

from pgraph.agents.forms import NativeForm, calls_of, step_of
from pgraph.core.model import Message, Model, Reply, Request
from pgraph.core.text import clip, digest
from pgraph.core.tools.summary import describe_tools
from pgraph.documents.files import write_text
from pgraph.documents.schema import explain
from pgraph.errors import InputError
from pgraph.evolution.drafts import Draft, Drafter
from pgraph.evolution.history import NOTEBOOK
from pgraph.evolution.parts import UnreadableReply
from pgraph.evolution.proposals import FirstProposal, RevisedProposal
from pgraph.evolution.refiners.llm.prompt import Assignment
from pgraph.evolution.refiners.llm.refiner import ModelRefiner
from pgraph.evolution.refiners.llm.replies import as_edits, proposals_in
from pgraph.evolution.vetting import Objection
from pgraph.evolution.workbench import PROMPTS
from pgraph.evolution.workbench.folder import NOTES, REQUEST, WorkFolder
from pgraph.evolution.workbench.library import LONGEST_NOTES
from pgraph.evolution.workbench.notation import Notation
from pgraph.evolution.workbench.tools import Submission, Workbench
from pgraph.graph.files import graph_data
from pgraph.graph.schema import Graph
from pgraph.models.text.base import TextModel
from pgraph.models.text.exchanges import FOLDER, ReplyFiles, exchanges_in
from pgraph.models.text.plain import as_text
from pgraph.models.text.recorded import RecordingOver
from pgraph.models.text.workplace import Workplace
from pgraph.runtime.resume.changes import proposals_identity
from pgraph.runtime.settings import Settings

MOST_TURNS = 40
_CORRECTIONS = 2
_FEW_TURNS = 3


class _Toolless(UnreadableReply):
    pass


@dataclass
class WorkbenchRefiner(Drafter, Workplace):
    workbench: Workbench
    refiner: Model
    settings: Settings
    setup: dict[str, Any]
    """What a command needs to open the run again, and `private_paths`, which nothing may show."""
    _key: str = field(default="", init=False)
    _fallback: Drafter | None = field(default=None, init=False)
    """Takes over from a model that has shown that it calls none of the tools."""

    async def study(self, parent: Draft) -> None:
        if self.search.is_free(parent.episodes) and not self.settings.training_steps:
            await parent.run([task for task in self.train if task.id not in parent.runs], self.search, "train")

    async def is_solved(self, parent: Draft) -> bool:
        return not parent.failures and (len(parent.runs) == len(self.train) or await self._has_full_validation())

    def would_rewrite(self, graph: Graph) -> bool:
        return not (self.settings.once or self._fallback) and self.workbench.notation.needs_rewrite(graph)

    async def draft(self, parent: Draft, is_rewrite: bool) -> Draft:
        """A finished conversation is stored whole, so a resumed run does not go through it again."""
        if self._fallback:
            return await self._fallback.draft(parent, is_rewrite)
        evaluator = self.workbench.evaluator
        records = evaluator.runner.records
        evaluator.used |= {task.id: task for task in self.train}  # a query can read them all
        self.workbench.set_to(parent, is_rewrite)
        run = digest(proposals_identity(records))
        self._key = digest([run, self.search.number, parent.graph.digest, is_rewrite])
        if (stored := records.get(f"conversation {self._key}")) is None:
            stored = await self._held(run, parent, is_rewrite) | {"replies": self.model.replies}
            records.set(NOTEBOOK, self.workbench.tables.get("notes") or "")
            records.set(f"conversation {self._key}", stored)
            WorkFolder.of(self.workbench.run).remove()
        self.model.replies = stored["replies"]
        if stored.get("toolless") and type(self.workbench.notation) is Notation:
            evaluator.runner.progress.note("The refiner model calls none of its tools, so it is sent its episodes.")
            self._fallback = self._with_one_request()
            return await self._fallback.draft(parent, is_rewrite)
        if "unreadable" in stored:
            raise UnreadableReply(stored["unreadable"])
        graph = Graph.model_validate(stored["graph"])
        draft = await self.workbench.tried(graph) if not stored["objection"] else self.workbench.untried(graph)
        if draft.runs:  # a later round can look it up, even if it was submitted with no `try`
            self.workbench.enter(graph, draft.episodes)
        return replace(draft, objection=stored["objection"] and Objection(*stored["objection"]), is_last=stored["done"])

    async def _held(self, run: str, parent: Draft, is_rewrite: bool) -> dict[str, Any]:
        self._open(run, parent, is_rewrite)
        try:
            draft = await (self._in_folder if isinstance(self.refiner, TextModel) else self._by_calls)(parent)
        except UnreadableReply as cause:
            return {"unreadable": str(cause), "toolless": isinstance(cause, _Toolless)}
        return {"graph": graph_data(draft.graph), "objection": draft.objection, "done": draft.is_last}

    def _with_one_request(self) -> Drafter:
        settings = self.settings
        refiner = ModelRefiner.of(self.refiner, settings, Assignment(self.vetting.use, is_tested=not settings.once))
        given = self.search, self.train, self.vetting, self.model, self.description, self.inherited, refiner
        return FirstProposal(*given) if settings.once else RevisedProposal(*given, settings.revisions)

    def _open(self, run: str, parent: Draft, is_rewrite: bool) -> None:
        """The first request is worded once, so that a resumed conversation finds its stored replies."""
        workbench, tables = self.workbench, self.workbench.tables
        if tables.get("run") != run:  # all that was scored may be stale
            tables.forget_episodes()
        tables.set(**self.setup, run=run)
        if tables.get("conversation") == self._key:
            return
        name = workbench.lay_out()
        notes = workbench.evaluator.runner.records.get(NOTEBOOK) or ""
        text = workbench.notation.write(parent.graph)
        shown = {
            "run": self,
            "brief": workbench.notation.brief(self.vetting.use),
            "tools": describe_tools(self.vetting.tools.values()),
            "in_folder": isinstance(self.refiner, TextModel),
            "is_rewrite": is_rewrite,
            "is_free": self.search.is_free(parent.episodes),
            "name": name,
            "text": text,
            "notes": notes,
            "parent": parent,
            "overview": list(workbench.overview(parent.graph, parent.episodes)),
            "memory": [(each, tables.name_of(each.candidate or "")) for each in self.memory],
            "turns": self._turns_left(0),
            "rounds_left": (self.settings.rounds or 1) - 1 - sum(not each.rewrite for each in self.search.rounds),
        }
        opening = [workbench.cleaned(PROMPTS.render(part, **shown)) for part in ("setting", "round")]
        tables.log(self._key, "opening", "", "", "\n\n".join(opening))
        tables.set(
            **{"conversation": self._key, "opening": opening, "draft": text, "notes": notes, "submission": None},
            **{"round": self.search.number, "parent": parent.graph.digest, "tasks": list(parent.runs)},
            rewrite=is_rewrite,
        )

    async def _by_calls(self, parent: Draft) -> Draft:
        workbench, form, corrections = self.workbench, NativeForm(), count()
        setting, opening = workbench.tables.get("opening")
        messages: list[Message] = [{"role": "system", "content": setting}, {"role": "user", "content": opening}]
        has_called = False
        for turn in range(MOST_TURNS):
            if turn == _CORRECTIONS and not has_called:
                raise _Toolless("The refiner called none of its tools.")
            reply = await self.model.ask(Request(list(messages), list(workbench.specs.values())), self.search.number)
            if reply.ending == "overflow" and not turn:
                raise InputError("The graph and the tools do not fit the refiner model's window.")
            if reply.ending not in ("complete", "cut_off"):
                raise UnreadableReply(f"The refiner met {reply.fault}.")
            step = form.read(reply, len(messages))
            results, has_ended = [], False
            for index, call in enumerate(map(step_of, calls_of(step))):
                has_called |= call.tool in workbench.tools
                if call.error:
                    results.append(call.observation)
                elif not has_ended:
                    answer = await workbench.serve(call.tool or "", call.arguments, f"{turn}.{index}")
                    results.append(answer.text)
                    has_ended = call.tool == "submit" and not answer.is_refusal
            if has_ended and (submitted := self.submitted()):
                self._record(submitted)
                return await self._read(Reply({"content": submitted}), parent)
            if not results:  # a reply in plain text may hold the draft
                outcome = await self._outcome(reply, parent, is_final=next(corrections) == _CORRECTIONS)
                if isinstance(outcome, Draft):
                    self._record(reply.text)
                    return outcome
                results = [f"{outcome} Go on with your tools, and end with `submit`."]
            if (left := self._turns_left(turn + 1)) <= _FEW_TURNS:
                results[-1] += f"\nYou have {left} replies left in which to submit."
            messages += form.messages(step, results)
        raise UnreadableReply(f"The refiner submitted nothing in {MOST_TURNS} replies.")

    async def _in_folder(self, parent: Draft) -> Draft:
        workbench, tables, folder = self.workbench, self.workbench.tables, WorkFolder.of(self.workbench.run)
        files = {workbench.notation.file: tables.get("draft"), NOTES: tables.get("notes")}
        folder.lay_out(workbench.run, self._key, files)
        assert isinstance(self.refiner, TextModel)
        self.refiner.workplace = self
        first: Message = {"role": "user", "content": "\n\n".join(tables.get("opening"))}
        request = Request([first])
        try:
            for corrections in count():
                write_text(folder.path / REQUEST, as_text(request))
                async with folder.attended(workbench):
                    reply = await self.model.ask(request, self.search.number)
                tables.set(notes=folder.read(NOTES)[:LONGEST_NOTES].strip())
                outcome = await self._outcome(reply, parent, is_final=corrections == _CORRECTIONS)
                if isinstance(outcome, Draft):
                    return outcome
                again = f"That reply cannot be used. {outcome} None of it was applied. Answer the request again."
                earlier = {"role": "assistant", "content": clip(reply.text, 50_000)}
                request = Request([first, earlier, {"role": "user", "content": workbench.cleaned(again)}])
        except RecordingOver:
            if not self.search.rounds:
                raise
        finally:
            self.refiner.workplace = None
        return replace(await workbench.vetted(parent.graph), is_last=True)

    async def _outcome(self, reply: Reply, parent: Draft, is_final: bool) -> Draft | str:
        """The reply's draft, or what to tell the refiner of its fault."""
        is_final = is_final or not self.has_replies
        try:
            draft = await self._read(reply, parent)
        except UnreadableReply as cause:
            if is_final:
                raise
            return str(cause)
        is_mendable = draft.objection and draft.graph.digest != parent.graph.digest
        return draft.objection.reason if draft.objection and is_mendable and not is_final else draft

    async def _read(self, reply: Reply, parent: Draft) -> Draft:
        """A submission, or else edits or a whole graph in JSON. With no edit, the refiner is done."""
        content = reply.message.get("content") or ""
        submission = Submission()
        with suppress(ValidationError):
            submission = Submission.model_validate_json(content)
        if "submitted" not in submission.model_fields_set:
            edits = as_edits(proposals_in(reply)[0], parent.graph)
            return replace(await self.workbench.vetted(edits.apply(parent.graph)), is_last=not edits.count)
        try:
            graph = Graph.model_validate(submission.submitted) if submission.submitted else parent.graph
        except ValidationError as error:
            raise UnreadableReply(f"The submitted graph is malformed: {explain(error)}") from None
        if submission.notes is not None:
            self.workbench.tables.set(notes=submission.notes)
        is_vetted = submission.submitted and content == self.submitted()
        draft = self.workbench.untried(graph) if is_vetted else await self.workbench.vetted(graph)
        return replace(draft, is_last=submission.done)

    def _record(self, text: str) -> None:
        """For `recorded:`. A text model keeps its own replies."""
        tables, folder = self.workbench.tables, self.workbench.run / FOLDER
        if not tables.get(key := f"recording of {self._key}"):
            tables.set(**{key: f"refiner-{len(exchanges_in(folder, 'refiner')) + 1:03}"})
        write_text(ReplyFiles(folder, tables.get(key)).reply, text)

    def _turns_left(self, taken: int) -> int:
        most = self.model.most_replies
        return min(MOST_TURNS - taken, MOST_TURNS if most is None else most - self.model.replies)

    def submitted(self) -> str | None:
        submission: str | None = self.workbench.tables.get("submission")
        return submission

    def further_bytes(self) -> tuple[int, int]:
        tables = self.workbench.tables
        served, written = tables.traffic(self._key)
        return served - len("\n\n".join(tables.get("opening")).encode(errors="replace")), written
