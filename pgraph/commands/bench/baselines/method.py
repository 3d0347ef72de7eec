"""What a method is, and what it may learn from."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pgraph.commands.bench.baselines import PROMPTS
from pgraph.commands.bench.baselines.retrieval import Index
from pgraph.commands.bench.baselines.texts import ReplyT, form_request, read_reply, task_text
from pgraph.core.episode import Episode, Situation
from pgraph.core.model import Reply, Request
from pgraph.core.tools.tool import ToolSpec


class Method:
    """Subclass this. An instance learns once and then serves many episodes at once, so `advise` keeps no state."""

    briefing: str = ""
    """Text for the system prompt, the same in every episode."""

    async def learn(self, experience: "Experience") -> None:
        """Called once, before the test."""

    async def advise(self, situation: Situation) -> str:
        """Text for the solver's next step."""
        return ""


@dataclass
class Experience:
    """Training data only. Every method gets the same."""

    description: str
    tools: Sequence[ToolSpec]
    episodes: Sequence[Episode]
    """One for each task."""
    room: int
    """The characters that a briefing and one step's advice may have together."""
    most_calls: int | None
    """How many times a built-in method asks the model."""
    traces: Callable[[Sequence[Episode]], list[str]]
    """Episodes as the refiner would see them, best first, within the same token budget."""
    model: Callable[[Request], Awaitable[Reply]]
    constrained: bool = False
    """Whether replies are held to a schema."""
    constrained_guide: bool = False
    unreadable: int = 0

    async def ask(self, prompt: str) -> str:
        """One call of the refiner model: journaled, budgeted, and counted as this method's training cost."""
        return (await self.model(Request([{"role": "user", "content": prompt}]))).text

    async def consult(self, template: str, form: type[ReplyT], /, **values: Any) -> ReplyT | None:
        """A built-in prompt's reply, with one corrective retry like the refiner's."""
        prompt = PROMPTS.render(template, description=self.description, tools=self.tools, **values)
        for text in (prompt, f"{prompt}\n\n{PROMPTS.render('retry')}"):
            if found := read_reply(await self.model(form_request(text, form, self.constrained)), form):
                return found
        self.unreadable += 1
        return None

    @cached_property
    def successes(self) -> list[Episode]:
        """The episodes with the full score. Where under a quarter have it, the top quarter, if above 0."""
        scores = sorted((episode.score for episode in self.episodes), reverse=True)
        return [each for each in self.episodes if each.score > 0 and each.score >= scores[(len(scores) - 1) // 4]]

    @cached_property
    def contrasts(self) -> list[tuple[Episode, Episode]]:
        """(better, worse): each episode beside the most similar success, where that scored higher."""
        if not self.successes:
            return []
        similar = Index([task_text(episode) for episode in self.successes])
        pairs = [(self.successes[similar.ranked(task_text(each))[0]], each) for each in self.episodes]
        return [(better, worse) for better, worse in pairs if better.score > worse.score]
