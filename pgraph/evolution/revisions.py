"""From a round's batch to its candidate. Revising on training tasks lets one validation pay for several steps."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pgraph.core.task import Task
from pgraph.evolution.drafts import Draft
from pgraph.evolution.parts import UnreadableReply
from pgraph.evolution.proposer import Proposer
from pgraph.evolution.search import Search

_REVISIONS, _FREE_REVISIONS = 3, 10
"""The most in a round, where episodes ask a model and where they do not."""
_RACED = 3


@dataclass
class FirstProposal:
    """Takes the refiner's first proposal as it is."""

    proposer: Proposer
    search: Search
    train: Sequence[Task]
    revisions: int | None = None

    async def study(self, parent: Draft) -> None:
        """Learn more of the parent than its batch has shown."""

    async def draft(self, parent: Draft) -> Draft:
        proposed = await self.proposer.propose(parent)
        return next((each for each in proposed if not self.proposer.objection(each, parent)), proposed[0])


class RevisedProposal(FirstProposal):
    """Races the refiner's drafts, and shows it the winner's runs for as long as that pays."""

    async def study(self, parent: Draft) -> None:
        await parent.look_for_failures(self.train, self.search, "train")

    async def draft(self, parent: Draft) -> Draft:
        proposed = await self.proposer.propose(parent, self._worth_racing(parent))
        sound = self._sound(proposed, parent)
        if not sound or (self.revisions == 0 and len(sound) == 1):
            return (sound or proposed)[0]

        best = shown = parent
        tried: list[Draft] = []
        is_mending = False
        while sound:
            draft = await self._race(sound, parent, best)
            tried.append(draft)
            if draft.beats(best):
                best, is_mending = draft, False
            elif not draft.differs_from(shown) or is_mending:
                break
            else:
                is_mending = best.score > 0  # until something scores, any new behaviour is worth showing
            if not draft.failures or len(tried) > self._most_revisions(draft) or not self.proposer.has_replies:
                break
            shown, sound = draft, []
            with suppress(UnreadableReply):
                note = _note(draft, best, parent)
                proposed = await self.proposer.propose(draft, self._worth_racing(draft), len(tried), note)
                sound = [each for each in self._sound(proposed, draft) if not self._was_judged(each, parent)]
        if best is not parent:
            return best
        return max(reversed(tried), key=lambda each: each.means_beside(parent)[0])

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

    def _sound(self, drafts: Sequence[Draft], edited: Draft) -> list[Draft]:
        return [draft for draft in drafts if not self.proposer.objection(draft, edited)]

    def _was_judged(self, draft: Draft, parent: Draft) -> bool:
        objection = self.proposer.objection(draft, parent)
        return objection is not None and objection.decision == "duplicate"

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
