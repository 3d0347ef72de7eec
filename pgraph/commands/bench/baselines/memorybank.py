"""MemoryBank (Zhong et al., 2023): summaries of past episodes, which fade unless they are recalled."""

import math

from pgraph.commands.bench.baselines.method import Experience, Method
from pgraph.commands.bench.baselines.retrieval import Index, best_first
from pgraph.commands.bench.baselines.texts import ReplyForm, bounded, listing, step_line, task_text
from pgraph.core.episode import Episode, Situation

_RECALLED = 3
_DAYS = 2
"""How long all of training counts as, on the forgetting curve."""


class Summary(ReplyForm):
    summary: str = bounded(maxLength=400)


class MemoryBank(Method):
    async def learn(self, experience: Experience) -> None:
        self._memories: list[str] = []
        cues: list[str] = []
        for episode in experience.episodes[: experience.most_calls]:
            if reply := await experience.consult("memorybank", Summary, traces=experience.traces([episode])):
                self._memories.append(f"(score {episode.score:.2f}) {reply.summary}")
                cues.append(f"{_cue(episode)} {reply.summary}")
        self._index, self._room = Index(cues), experience.room
        self._retention = self._rehearse(cues)

    def _rehearse(self, cues: list[str]) -> list[float]:
        """Each episode recalls earlier ones, which adds 1 to their strength S and resets their age t: exp(-t/S)."""
        strength, last_used = [1] * len(cues), list(range(len(cues)))
        for now, cue in enumerate(cues):
            for earlier in best_first(self._index.similarities(cue)[:now])[:_RECALLED]:
                strength[earlier], last_used[earlier] = strength[earlier] + 1, now
        ages = [_DAYS * (1 - used / len(cues)) for used in last_used]
        return [math.exp(-age / held) for age, held in zip(ages, strength, strict=True)]

    async def advise(self, situation: Situation) -> str:
        similarities = self._index.similarities(_cue(situation.episode))
        weights = [similar * kept for similar, kept in zip(similarities, self._retention, strict=True)]
        recalled = (self._memories[position] for position in best_first(weights)[:_RECALLED])
        return listing("Memories of similar tasks, with their scores from 0 to 1:", recalled, self._room)


def _cue(episode: Episode) -> str:
    return " ".join([task_text(episode), *(step_line(step, 300) for step in episode.steps[-5:])])
