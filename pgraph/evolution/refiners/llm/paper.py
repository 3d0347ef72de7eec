"""The refiner of the published method: one plain prompt, with whole trajectories and nothing that computes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from pgraph.evolution.history import Round
from pgraph.evolution.parts import Evidence, Refiner, UnreadableReply
from pgraph.evolution.refiners.llm import PROMPTS
from pgraph.evolution.refiners.llm.asking import Inquiry
from pgraph.evolution.refiners.llm.fitting import CHARACTERS_PER_TOKEN, every_trajectory, fit_memory, trajectories_tail
from pgraph.evolution.refiners.llm.overview import within
from pgraph.evolution.refiners.llm.replies import PROSE_EDITS, read_edits
from pgraph.graph.edits import Edits
from pgraph.graph.schema import Graph

_PUBLISHED_REPLY_TOKENS = 8192


@dataclass(frozen=True)
class PaperRefiner(Refiner):
    description: str
    """Of the agent's task, and of its mode."""
    tokens: int
    """The size that the prompt is fitted to."""
    constrained: bool = False
    """Whether the reply is held to a schema."""
    from_scratch: bool = True
    once: bool = False
    cycles: bool = True
    _parents: dict[str, Graph] = field(default_factory=dict, init=False)
    """The graphs that it has edited, since a round names its own only by digest."""

    async def propose(self, evidence: Evidence) -> Edits:
        self._parents[evidence.graph.digest] = evidence.graph
        schema = PROSE_EDITS if self.constrained else None
        prompt = partial(self._prompt, evidence)
        conversation = Inquiry(evidence, prompt, self.tokens * CHARACTERS_PER_TOKEN, schema, _PUBLISHED_REPLY_TOKENS)
        reply = await conversation.ask()
        try:
            return read_edits(reply, evidence.graph)
        except UnreadableReply as cause:
            conversation.send_back(reply, str(cause))
        return read_edits(await conversation.ask(), evidence.graph)

    def _prompt(self, evidence: Evidence, characters: int) -> str:
        render = partial(
            PROMPTS.render,
            "paper",
            run=self,
            evidence=evidence,
            graph=evidence.graph,
            tool_limit=max(400, characters // 4 // max(1, len(evidence.tools))),
            memory=fit_memory(evidence.memory, characters // 4),
            candidates=within(self._rejected_graphs(evidence.memory), characters // 8)[::-1],
        )
        fit = every_trajectory if self.once else trajectories_tail
        return render(trajectories=fit(evidence.episodes, characters - len(render(trajectories=""))))

    def _rejected_graphs(self, memory: Sequence[Round]) -> Iterator[str]:
        """Those that failed on validation, newest first."""
        for past in reversed(memory):
            if past.decision == "rejected" and past.edits and past.parent in self._parents:
                graph = past.edits.apply(self._parents[past.parent])
                parts = graph.model_dump_json(include={"nodes", "edges"}, exclude_defaults=True)
                yield f"- The graph of round {past.number}: {parts}"
