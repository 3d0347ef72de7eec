"""Drafts from a `Refiner`, which is given its evidence and answers with edits."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from pgraph.evolution.drafts import Draft, Drafter
from pgraph.evolution.parts import Evidence, Refiner, UnreadableReply, alternatives_of
from pgraph.evolution.vetting import Objection
from pgraph.graph.edits import Edits
from pgraph.runtime.llm.budget import TrainingLimit

_REVISIONS, _FREE_REVISIONS = 3, 10
"""The most in a round, where episodes ask a model and where they do not."""
_RACED = 3


@dataclass
class FirstProposal(Drafter):
    """Takes the refiner's first usable proposal as it is."""

    refiner: Refiner

    async def draft(self, parent: Draft, is_rewrite: bool) -> Draft:
        proposed = await self._propose(parent)
        return next((each for each in proposed if not each.objection), proposed[0])

    async def _propose(self, edited: Draft, drafts: int = 1, revision: int = 0, note: str = "") -> list[Draft]:
        """At least one draft, none of which has run yet."""
        self.vetting.learn(edited.tasks, edited.episodes)

        def drafted(edits: Edits) -> Draft:
            graph = self.vetting.repaired(proposed := edits.apply(edited.graph))
            if graph != proposed:
                edits = Edits.between(edited.graph, graph)
            return Draft(graph, edits, self.vetting.objection(graph, edited.graph, edits, self.search.rounds))

        evidence = Evidence(
            *(self.search.number, edited.graph, edited.tasks, edited.episodes, self.memory, revision, note, drafts),
            description=self.description,
            tools=list(self.vetting.tools.values()),
            objection=lambda edits: (found := drafted(edits).objection) and found.reason,
            ask=partial(self.model.ask, number=self.search.number),
        )
        return [drafted(edits) for edits in await alternatives_of(self.refiner, evidence)]


@dataclass
class RevisedProposal(FirstProposal):
    """Races the refiner's drafts on training tasks, and shows it the winner's runs for as long as that pays."""

    revisions: int | None = None
    _flawed: set[str] = field(default_factory=set)
    """The digests of the graphs that have failed a training task."""

    async def study(self, parent: Draft) -> None:
        await parent.look_for_failures(self.train, self.search, "train")
        if parent.failures:
            self._flawed.add(parent.graph.digest)

    async def is_solved(self, parent: Draft) -> bool:
        return parent.graph.digest not in self._flawed and await self._has_full_validation()

    async def draft(self, parent: Draft, is_rewrite: bool) -> Draft:
        proposed = await self._propose(parent, self._worth_racing(parent))
        sound = [each for each in proposed if not each.objection]
        if not sound:
            is_last = proposed[0].graph.digest == parent.graph.digest and await self.is_solved(parent)
            return replace(proposed[0], is_last=is_last)
        if self.revisions == 0 and len(sound) == 1:
            return sound[0]
        best = await self._revised(sound, parent)
        if best.edits.apply(parent.graph) == best.graph:
            return best
        return replace(best, edits=Edits.between(parent.graph, best.graph), objection=self._repeat(best, parent))

    async def _revised(self, sound: list[Draft], parent: Draft) -> Draft:
        best = shown = parent
        tried: list[Draft] = []
        is_mending = False
        while sound:
            try:
                draft = await self._race(sound, parent, best)
            except TrainingLimit:  # a validation may still be within the limit
                return sound[0] if best is parent else best
            tried.append(draft)
            if draft.beats(best):
                best, is_mending = draft, False
            elif not draft.differs_from(shown) or is_mending:
                break
            else:
                is_mending = best.score > 0  # until something scores, any new behaviour is worth showing
            if not draft.failures or len(tried) > self._most_revisions(draft) or not self.has_replies:
                break
            shown, sound = draft, []
            with suppress(UnreadableReply, TrainingLimit):
                proposed = await self._propose(draft, self._worth_racing(draft), len(tried), _note(draft, best, parent))
                sound = [each for each in proposed if not (each.objection or self._repeat(each, parent))]
        return best if best is not parent else max(reversed(tried), key=lambda each: each.means_beside(parent)[0])

    async def _race(self, drafts: Sequence[Draft], parent: Draft, best: Draft) -> Draft:
        """All run the parent's tasks, and those that the best draft so far failed. The winner may run more."""
        tasks = list({task.id: task for task in (*parent.tasks, *best.failures)}.values())
        winner = drafts[0]
        for draft in drafts:
            await draft.run(tasks, self.search, "try")
            if draft.beats(winner) or (winner.score == 0 and not winner.differs_from(parent)):
                winner = draft
            if not winner.failures and self.search.is_free(winner.episodes):
                break
        if winner.beats(best):
            await winner.look_for_failures(self.train, self.search, "try")
        return winner

    def _repeat(self, revised: Draft, parent: Draft) -> Objection | None:
        """Revisions can lead back to the parent, or to a graph that was judged before."""
        found = self.vetting.objection(revised.graph, parent.graph, revised.edits, self.search.rounds)
        return found if found and found.decision == "duplicate" else None

    def _worth_racing(self, edited: Draft) -> int:
        return _RACED if self.search.is_free(edited.episodes) else 1

    def _most_revisions(self, draft: Draft) -> int:
        if self.revisions is not None:
            return self.revisions
        return _FREE_REVISIONS if self.search.is_free(draft.episodes) else _REVISIONS


def _note(draft: Draft, best: Draft, parent: Draft) -> str:
    """How the draft that the refiner is about to see has done."""
    rival = parent if draft is best else best
    own, theirs, count = draft.means_beside(rival)
    name = "the graph that this round began with" if rival is parent else "your best draft so far"
    sentences = [
        f"The graph is your latest draft. On {count} training tasks it scored {own:.2f}, and {name} {theirs:.2f}."
    ]
    if len(draft.scores) > len(draft.runs):
        sentences.append(f"In all it ran on {len(draft.scores)} training tasks, and failed {len(draft.failures)}.")
    if draft is not best:
        sentences.append("It is no improvement yet. Mend it, or take back the edits that did harm.")
    return " ".join(sentences)
