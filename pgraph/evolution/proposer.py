"""Asking the refiner: its evidence, its replies and their vetting."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pgraph.core.model import Reply, Request
from pgraph.core.tools.tool import ToolSpec
from pgraph.evolution.drafts import Draft
from pgraph.evolution.history import Round
from pgraph.evolution.parts import Evidence, Refiner, UnreadableReply, alternatives_of, no_refiner_model
from pgraph.evolution.search import Search
from pgraph.evolution.vetting import Objection, StructuralVetting
from pgraph.graph.edits import Edits


@dataclass
class RefinerModel:
    """Counts its replies, stored ones too, so that a resumed run meets the cap where the first start did."""

    complete: Callable[[Request, int], Awaitable[Reply]]
    """Takes the round's number too."""
    most_replies: int | None = None
    replies: int = 0

    @property
    def has_replies(self) -> bool:
        return self.most_replies is None or self.replies < self.most_replies

    async def ask(self, request: Request, number: int) -> Reply:
        if not self.has_replies:
            raise UnreadableReply(f"The refiner has given its {self.most_replies} replies.")
        self.replies += 1  # before the wait, so that requests made at once cannot pass the cap
        reply = await self.complete(request, number)
        if reply.ending == "overflow":
            self.replies -= 1
        return reply


@dataclass
class Proposer:
    refiner: Refiner
    vetting: StructuralVetting
    search: Search
    model: RefinerModel | None = None
    description: str = ""
    tools: Sequence[ToolSpec] = ()
    inherited: Sequence[Round] = ()
    """The rejections of the run that this one started from."""

    @property
    def has_replies(self) -> bool:
        return self.model is None or self.model.has_replies

    async def propose(self, edited: Draft, drafts: int = 1, revision: int = 0, note: str = "") -> list[Draft]:
        """At least one draft, none of which has run yet."""
        evidence = replace(self._evidence(edited), drafts=drafts, revision=revision, note=note)
        return [self._draft(edits, edited) for edits in await alternatives_of(self.refiner, evidence)]

    def objection(self, draft: Draft, edited: Draft, is_final: bool = False) -> Objection | None:
        """Only a final candidate is remembered as tried."""
        return self.vetting.object_to(draft.edits, draft.graph, self._evidence(edited), is_draft=not is_final)

    def _draft(self, edits: Edits, edited: Draft) -> Draft:
        return Draft(self.vetting.repaired(edits.apply(edited.graph)), edits)

    def _evidence(self, edited: Draft) -> Evidence:
        def objection(edits: Edits) -> str | None:
            found = self.objection(self._draft(edits, edited), edited)
            return found.reason if found else None

        number = self.search.number
        return Evidence(
            number,
            edited.graph,
            edited.tasks,
            edited.episodes,
            memory=[*self.inherited, *filter(None, (each.rejection for each in self.search.rounds))],
            description=self.description,
            tools=self.tools,
            objection=objection,
            ask=partial(self.model.ask, number=number) if self.model else no_refiner_model,
        )
