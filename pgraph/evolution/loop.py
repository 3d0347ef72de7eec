"""The algorithm, from the first validation to the last. It never sees the test split."""

import random
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from pgraph.core.plugins import PartError, call_part
from pgraph.core.task import Task
from pgraph.errors import Stopped
from pgraph.evolution.drafts import Draft
from pgraph.evolution.history import Decision, Round
from pgraph.evolution.parts import Gate, Judgement, UnreadableReply
from pgraph.evolution.proposer import Proposer
from pgraph.evolution.round_rules import RoundRules
from pgraph.evolution.search import Candidate, Search
from pgraph.graph.edits import Edits
from pgraph.graph.schema import Graph
from pgraph.models.text.external import AwaitingReply

_SOLVED = "Nothing is left to learn: the graph has full scores in training and on validation"


@dataclass
class Evolution:
    rules: RoundRules
    search: Search
    proposer: Proposer
    gate: Gate
    train: Sequence[Task]
    batch: int
    seed: int = 0
    revisions: int | None = None
    ending: str = ""
    """Why training ended before its last round, if it did."""
    _flawed: set[str] = field(default_factory=set)
    """The digests of the graphs that have failed a training task."""

    @property
    def graph(self) -> Graph:
        """The retained graph."""
        return self.search.retained.graph

    async def start(self) -> None:
        await call_part(self.gate, "measure", self.search.retained, self.search)

    async def run(self, count: int) -> AsyncIterator[tuple[Round, Graph | None]]:
        """Yields each round with its candidate. One that is cut short is yielded as `no_verdict`."""
        search = self.search
        while search.number < count and not self.ending:
            if not self.proposer.has_replies:
                self.ending = "Training ends here: the refiner has given as many replies as max_refiner_calls allows."
                return
            search.number += 1
            search.repeat = self.rules.repeat(search.number)
            search.parent = await call_part(self.gate, "select", search)
            if not isinstance(search.parent, Candidate):
                raise PartError(f"{type(self.gate).__name__}.select must return a candidate of search.pool.", "gate")
            known: dict[str, Any] = {"number": search.number, "parent": search.parent.graph.digest}
            try:
                outcome = await self._round(known)
            except AwaitingReply:  # the round goes on once the reply is there
                raise
            except Stopped as stop:
                yield self._record(known, "no_verdict", str(stop))
                raise
            if outcome:
                yield self._record(known, *outcome)

    async def finish(self) -> None:
        """See to it that the retained graph has its validation score."""
        await self.search.validate(self.search.retained)

    async def _round(self, known: dict[str, Any]) -> tuple[Decision, str] | None:
        """Fills in what becomes known of the round. None if there is no need for it."""
        search, rules = self.search, self.rules
        drafting = rules.drafting(self.proposer, search, self.train, self.revisions)

        parent = Draft(search.parent.graph)
        await parent.run(self._batch(search.number), search, "train")
        known["train"] = parent.score
        await drafting.study(parent)
        search.batch = list(parent.runs.values())
        if parent.failures:
            self._flawed.add(parent.graph.digest)
        if search.is_free(parent.episodes) and await self._is_solved(parent):
            self.ending = f"{_SOLVED}, and spends no tokens."
            return None

        try:
            draft = await drafting.draft(parent)
        except UnreadableReply as cause:
            return "invalid", str(cause)
        is_revised = draft.edits.apply(parent.graph) != draft.graph
        known["edits"] = Edits.between(parent.graph, draft.graph) if is_revised else draft.edits
        known["candidate"] = draft.graph
        if draft.graph.digest == parent.graph.digest and await self._is_solved(parent):
            self.ending = f"{_SOLVED}, and the refiner proposes no edit."
        if objection := self.proposer.objection(draft, parent, is_final=True):
            return objection

        candidate = Candidate(draft.graph)
        accepted, reason = await self._judge(candidate)
        if not accepted and (rest := await rules.split(draft.graph, search)):
            part, edits = Candidate(rest), Edits.between(parent.graph, rest)
            if not self.proposer.objection(Draft(rest, draft.edits), parent, is_final=True):
                second = await self._judge(part)
                if second.accepted:
                    candidate, accepted, reason = part, True, f"{second.reason}, without the edits that did harm"
                    known.update(edits=edits, dropped=Edits.between(rest, draft.graph), candidate=rest)

        known.update(validation_before=search.parent.score, validation=candidate.score)
        if accepted:
            search.accept(candidate)
            return "accepted", reason
        known["lesson"] = draft.lesson(parent) if draft.scores else ""
        return "rejected", reason

    async def _is_solved(self, parent: Draft) -> bool:
        return parent.graph.digest not in self._flawed and await self.rules.is_solved(parent, self.search)

    async def _judge(self, candidate: Candidate) -> Judgement:
        await call_part(self.gate, "measure", candidate, self.search)
        answer = await call_part(self.gate, "judge", candidate, self.search)
        if isinstance(answer, Judgement):
            return answer
        name = type(self.gate).__name__
        if answer not in (True, False):
            message = f"{name}.judge must return True, False or a pgraph.Judgement, and gave {answer!r}."
            raise PartError(message, "gate")
        score = "" if candidate.score is None else f"validation {candidate.score:.2f}, "
        return Judgement(bool(answer), f"{score}judged by {name}")

    def _record(self, known: dict[str, Any], decision: Decision, reason: str) -> tuple[Round, Graph | None]:
        candidate = known.pop("candidate", None)
        outcome = Round(decision=decision, reason=reason, candidate=candidate and candidate.digest, **known)
        self.search.rounds.append(outcome)
        return outcome, candidate

    def _batch(self, number: int) -> list[Task]:
        """The next tasks in turn. Each later pass over them is shuffled anew."""
        size = min(self.batch, len(self.train))
        lap, index = divmod(number - 1, -(-len(self.train) // size))
        order = random.Random(f"{self.seed}:{lap}").sample(self.train, len(self.train)) if lap else list(self.train)
        return (order + order)[index * size : (index + 1) * size]
