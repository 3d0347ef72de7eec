"""A user's refiner, with its proposals stored. It may draw at random or pay a model of its own, and still resume."""

from dataclasses import dataclass

from pgraph.core.text import digest
from pgraph.evolution.parts import Evidence, Refiner, RefinerModel, UnreadableReply, alternatives_of
from pgraph.graph.edits import Edits
from pgraph.runtime.resume.changes import proposals_identity
from pgraph.store.records import Records


@dataclass
class StoredProposals(Refiner):
    refiner: Refiner
    records: Records
    model: RefinerModel

    async def propose(self, evidence: Evidence) -> list[Edits]:
        runs = [(episode.task_id, episode.score, episode.feedback) for episode in evidence.episodes]
        asked = [proposals_identity(self.records), evidence.number, evidence.revision, evidence.graph.digest, runs]
        key = f"proposal {digest(asked)}"
        if (stored := self.records.get(key)) is None:
            try:
                alternatives = await alternatives_of(self.refiner, evidence)
                stored = {"edits": [each.model_dump(mode="json", exclude_defaults=True) for each in alternatives]}
            except UnreadableReply as cause:
                stored = {"unreadable": str(cause)}
            stored["replies"] = self.model.replies
            self.records.set(key, stored)
        self.model.replies = stored["replies"]
        if "unreadable" in stored:
            raise UnreadableReply(stored["unreadable"])
        return [Edits.model_validate(each) for each in stored["edits"]]
