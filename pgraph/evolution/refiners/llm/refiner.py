"""The refiner that asks a model for edits."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pgraph.core.model import Reply
from pgraph.evolution.parts import Evidence, Refiner, UnreadableReply
from pgraph.evolution.refiners.llm.asking import Conversation
from pgraph.evolution.refiners.llm.contrasts import Case, paired, ranked
from pgraph.evolution.refiners.llm.fitting import CHARACTERS_PER_TOKEN
from pgraph.evolution.refiners.llm.merging import merged
from pgraph.evolution.refiners.llm.prompt import Assignment, Prompt, write_prompt
from pgraph.evolution.refiners.llm.replies import PLAIN_EDITS, as_edits, proposals_in
from pgraph.graph.edits import Edits
from pgraph.graph.schema import Graph

_CORRECTIONS = 2
_MOST_PARTS = 3


@dataclass(frozen=True)
class ModelRefiner(Refiner):
    tokens: int
    """The size that the prompt is fitted to."""
    assignment: Assignment = field(default_factory=Assignment)
    small: bool = False
    """A small model is taught only nodes, edges and `when`, and its reply is held to a schema."""

    async def propose(self, evidence: Evidence) -> Edits | list[Edits]:
        parts = self._parts(evidence)
        if len(parts) > 1:
            return await self._in_parts(replace(evidence, drafts=1), parts)
        alternatives = await self._consult(evidence, parts[0])
        return alternatives if len(alternatives) > 1 else alternatives[0]

    def _parts(self, evidence: Evidence) -> list[list[Case]]:
        """A further part costs a reply, so it is only for kinds of failure that would go unseen."""
        parts = [paired(evidence.episodes) if self.assignment.from_logs else ranked(evidence.episodes)]
        # Two first graphs would be rivals, which no merge can join.
        if self.assignment.max_replies or evidence.graph.parts == Graph.smallest().parts:
            return parts
        while len(parts) < _MOST_PARTS:
            unseen = self._prompt(evidence, parts[-1], self.tokens * CHARACTERS_PER_TOKEN).unseen
            if not any(case.is_new and case.failed for case in unseen):
                break
            parts.append(unseen)
        return parts

    async def _in_parts(self, evidence: Evidence, parts: Sequence[Sequence[Case]]) -> Edits:
        # Every reply is waited for, since it is paid for even if another part stops the run.
        outcomes = await asyncio.gather(*(self._consult(evidence, part) for part in parts), return_exceptions=True)
        for outcome in outcomes:
            if isinstance(outcome, BaseException) and not isinstance(outcome, UnreadableReply):
                raise outcome
        proposals = [outcome[0] for outcome in outcomes if isinstance(outcome, list)]
        if not proposals:
            raise UnreadableReply(str(outcomes[0]))
        return merged(proposals, evidence)

    async def _consult(self, evidence: Evidence, cases: Sequence[Case]) -> list[Edits]:
        """The usable alternatives. After the last correction, edits that will be refused are returned as they are."""
        conversation = Conversation(
            evidence,
            lambda characters: self._prompt(evidence, cases, characters).text,
            self.tokens * CHARACTERS_PER_TOKEN,
            PLAIN_EDITS if self.small else None,
        )
        sent_back: set[str] = set()
        for _ in range(1 + _CORRECTIONS):
            reply = await conversation.ask()
            review = _Review.of(reply, evidence)
            if review.usable:
                return review.usable[: evidence.drafts]
            if reply.text in sent_back:  # the same request would only get its stored reply
                break
            sent_back.add(reply.text)
            conversation.send_back(reply, review.cause)
        if not review.refused:
            raise UnreadableReply(review.cause)
        return review.refused[:1]

    def _prompt(self, evidence: Evidence, cases: Sequence[Case], characters: int) -> Prompt:
        return write_prompt(self.assignment, evidence, cases, characters, plain=self.small)


@dataclass
class _Review:
    """A reply's proposals, sorted by whether they can be run."""

    usable: list[Edits] = field(default_factory=list)
    refused: list[Edits] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, reply: Reply, evidence: Evidence) -> "_Review":
        review = cls()
        try:
            for proposal in proposals_in(reply):
                review._add(proposal, evidence)
        except UnreadableReply as cause:
            review.faults.append(str(cause))
        return review

    @property
    def cause(self) -> str:
        return " ".join(dict.fromkeys(self.faults))

    def _add(self, proposal: object, evidence: Evidence) -> None:
        try:
            edits = as_edits(proposal, evidence.graph)
        except UnreadableReply as cause:
            self.faults.append(str(cause))
            return
        # No edit at all says that nothing is left to improve, which is no fault.
        if edits.count and (objection := evidence.objection(edits)):
            self.refused.append(edits)
            self.faults.append(objection)
        else:
            self.usable.append(edits)
