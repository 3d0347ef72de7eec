"""The algorithm, from the first validation to the last. It never sees the test split."""

import random
from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pgraph.core.plugins import PartError, call_part
from pgraph.core.task import Task
from pgraph.envs.splits import kinds_in_turn
from pgraph.errors import Stopped
from pgraph.evolution.drafts import Draft, Drafter
from pgraph.evolution.history import Decision, Round
from pgraph.evolution.parts import Gate, Judgement, UnreadableReply
from pgraph.evolution.search import Candidate, Search
from pgraph.graph.schema import Graph
from pgraph.models.text.external import AwaitingReply


@dataclass
class Evolution:
    search: Search
    drafter: Drafter
    gate: Gate
    train: Sequence[Task]
    batch: int
    seed: int = 0
    replays: bool = True
    """Whether all rounds share the replies to identical requests."""
    ending: str = ""
    """Why training ended before its last round, if it did."""

    @property
    def graph(self) -> Graph:
        """The retained graph."""
        return self.search.retained.graph

    async def start(self) -> None:
        await call_part(self.gate, "measure", self.search.retained, self.search)

    async def run(self, count: int, rewrites: Collection[int] = ()) -> AsyncIterator[tuple[Round, Graph | None]]:
        """Yields each round with its candidate. One that is cut short is yielded as `no_verdict`.

        A closing rewrite is a round beyond the `count`. `rewrites` are the numbers of those that a resumed run has had.
        """
        search = self.search
        while aim := self._next_aim(count, rewrites):
            search.number = len(search.rounds) + 1
            search.repeat = 0 if self.replays else search.number
            search.parent = await call_part(self.gate, "select", search) if aim == "score" else search.retained
            if not isinstance(search.parent, Candidate):
                raise PartError(f"{type(self.gate).__name__}.select must return a candidate of search.pool.", "gate")
            known: dict[str, Any] = {"parent": search.parent.graph.digest, "rewrite": aim == "rewrite"}
            try:
                outcome = await self._round(known)
            except AwaitingReply:  # the round goes on once the reply is there
                raise
            except Stopped as stop:
                yield self._record(known, "no_verdict", str(stop))
                raise
            if outcome:
                yield self._record(known, *outcome)

    def _next_aim(self, count: int, rewrites: Collection[int]) -> Literal["score", "rewrite"] | None:
        rounds = self.search.rounds
        has_rounds = not self.ending and self._rounds_for_score < count
        if not self.drafter.has_replies:
            if has_rounds:
                self.ending = "Training ends here: the refiner has given as many replies as max_refiner_calls allows."
            return None
        if len(rounds) + 1 in rewrites:
            return "rewrite"
        if has_rounds:
            return "score"
        is_due = count and not (rounds and rounds[-1].rewrite) and self.drafter.would_rewrite(self.graph)
        return "rewrite" if is_due else None

    async def _round(self, known: dict[str, Any]) -> tuple[Decision, str] | None:
        """Fills in what becomes known of the round. None if there is no need for it."""
        search, is_rewrite = self.search, known["rewrite"]
        parent = Draft(search.parent.graph)
        await parent.run(self._batch(max(1, self._rounds_for_score + (not is_rewrite))), search, "train")
        await self.drafter.study(parent)
        known["train"], search.batch = parent.score, list(parent.runs.values())
        if not is_rewrite and search.is_free(parent.episodes) and await self.drafter.is_solved(parent):
            self.ending = "Nothing is left to learn: the graph fails no training task, and spends no tokens."
            return None

        try:
            draft = await self.drafter.draft(parent, is_rewrite)
        except UnreadableReply as cause:
            return "invalid", str(cause)
        known.update(edits=draft.edits, candidate=draft.graph)
        if draft.is_last and draft.graph.digest == parent.graph.digest:
            self.ending = self.ending or "Nothing is left to learn: the refiner proposes no edit."
        if draft.objection:
            return draft.objection

        candidate = Candidate(draft.graph)
        accepted, reason = await self._judge(candidate)
        known.update(validation_before=search.parent.score, validation=candidate.score)
        if not accepted:
            known["lesson"] = draft.lesson(parent) if draft.scores else ""
            return "rejected", reason
        search.accept(candidate)
        if draft.is_last:
            self.ending = self.ending or "Training ends here: the refiner is done."
        return "accepted", reason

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
        graph, number = known.pop("candidate", None), self.search.number
        outcome = Round(number=number, decision=decision, reason=reason, candidate=graph and graph.digest, **known)
        self.search.rounds.append(outcome)
        return outcome, graph

    @property
    def _rounds_for_score(self) -> int:
        return sum(not each.rewrite for each in self.search.rounds)

    def _batch(self, number: int) -> list[Task]:
        """The next tasks in turn, with one of each kind after another. Each later pass is shuffled anew."""
        size = min(self.batch, len(self.train))
        lap, index = divmod(number - 1, -(-len(self.train) // size))
        order, seed = list(self.train), f"{self.seed}:{lap}"
        if any(task.kind for task in order):
            order = kinds_in_turn(order, lambda task: task.kind, seed)
        elif lap:
            order = random.Random(seed).sample(order, len(order))
        return (order + order)[index * size : (index + 1) * size]
