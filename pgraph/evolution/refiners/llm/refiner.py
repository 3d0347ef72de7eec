"""The refiner that asks a model for edits in one request: a small model, or one that reads logs."""

from dataclasses import dataclass, field, replace

from pgraph.core.model import Model, Reply
from pgraph.evolution.parts import Evidence, Refiner, UnreadableReply
from pgraph.evolution.refiners.llm.asking import Inquiry
from pgraph.evolution.refiners.llm.contrasts import paired, ranked
from pgraph.evolution.refiners.llm.fitting import CHARACTERS_PER_TOKEN
from pgraph.evolution.refiners.llm.prompt import Assignment, write_prompt
from pgraph.evolution.refiners.llm.replies import PLAIN_EDITS, read_edits
from pgraph.graph.edits import Edits
from pgraph.runtime.settings import Settings

_CORRECTIONS = 2


@dataclass(frozen=True)
class ModelRefiner(Refiner):
    tokens: int
    """The size that the prompt is fitted to."""
    assignment: Assignment = field(default_factory=Assignment)
    small: bool = False
    """A small model is taught only nodes, edges and `when`, and its reply is held to a schema."""

    @classmethod
    def of(cls, model: Model, settings: Settings, assignment: Assignment) -> "ModelRefiner":
        limits = {name: getattr(settings, name) for name in ("max_edits", "max_nodes", "max_edges")}
        limited = replace(assignment, max_replies=settings.max_refiner_calls, **limits)
        return cls(settings.refiner_room(model), limited, small=not model.profile.writes_code)

    async def propose(self, evidence: Evidence) -> Edits:
        """After the last correction, edits that will be refused are returned as they are."""
        cases = paired(evidence.episodes) if self.assignment.from_logs else ranked(evidence.episodes)
        conversation = Inquiry(
            evidence,
            lambda characters: write_prompt(self.assignment, evidence, cases, characters, plain=self.small),
            self.tokens * CHARACTERS_PER_TOKEN,
            PLAIN_EDITS if self.small else None,
        )
        sent_back: set[str] = set()
        for _ in range(1 + _CORRECTIONS):
            reply = await conversation.ask()
            edits, cause = _reviewed(reply, evidence)
            if not cause or reply.text in sent_back:  # the same request would only get its stored reply
                break
            sent_back.add(reply.text)
            conversation.send_back(reply, cause)
        if edits is None:
            raise UnreadableReply(cause)
        return edits


def _reviewed(reply: Reply, evidence: Evidence) -> tuple[Edits | None, str | None]:
    """The reply's edits and their fault. No edit at all says that nothing is left to improve, which is no fault."""
    try:
        edits = read_edits(reply, evidence.graph)
    except UnreadableReply as cause:
        return None, str(cause)
    return edits, evidence.objection(edits) if edits.count else None
