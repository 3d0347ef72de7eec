"""KnowAgent (Zhu et al., 2024), without its fine-tuning: rules on which action may follow which."""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import Annotated

from pgraph.commands.bench.baselines.method import Experience, Method
from pgraph.commands.bench.baselines.texts import ReplyForm, bounded, listing
from pgraph.core.episode import Episode, Situation
from pgraph.graph.schema import START

_STEPS_OF_PATH = 8


class Rules(ReplyForm):
    rules: list[Annotated[str, bounded(maxLength=200)]] = bounded(minItems=1, maxItems=8)


class KnowAgent(Method):
    async def learn(self, experience: Experience) -> None:
        self._followers: dict[str, Counter[str]] = defaultdict(Counter)
        for episode in experience.successes:
            for action, following in pairwise(_path(episode)):
                self._followers[action][following] += 1
        moves = [f"{action}: ({self._after(action)})" for action in self._followers]
        traces = experience.traces([*experience.successes, *(worse for _, worse in experience.contrasts)])
        reply = await experience.consult("knowagent", Rules, traces=traces, moves=moves)
        room = experience.room * 2 // 5
        parts = [
            listing("Each action, and the actions that may follow it:", moves, room),
            listing("Rules for choosing among them:", reply.rules if reply else (), room),
        ]
        self.briefing = "\n".join(filter(None, parts))

    async def advise(self, situation: Situation) -> str:
        path = _path(situation.episode)
        allowed = f"\nActions that may follow: {self._after(path[-1])}" if path[-1] in self._followers else ""
        return f"Action path: {' -> '.join(path[-_STEPS_OF_PATH:])}{allowed}"

    def _after(self, action: str) -> str:
        return ", ".join(name for name, _ in self._followers[action].most_common())


def _path(episode: Episode) -> list[str]:
    return [START, *(step.tool for step in episode.steps if step.tool and not step.error)]
