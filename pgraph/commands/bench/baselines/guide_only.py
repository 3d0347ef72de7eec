"""A control: a guide call at every step, with no graph. It shows what a second opinion alone is worth."""

from dataclasses import dataclass
from functools import partial

from pgraph.agents.guidance import consult_guide
from pgraph.commands.bench.baselines import PROMPTS
from pgraph.commands.bench.baselines.method import Method
from pgraph.core.episode import Situation


@dataclass
class GuideOnly(Method):
    is_detailed: bool = False
    """Whether it is asked for detail, as the paper's guide is, or for three sentences, as the default one is."""

    async def advise(self, situation: Situation) -> str:
        values = {"description": situation.description, "tools": situation.tools.values(), "episode": situation.episode}
        render = partial(PROMPTS.render, "guide_only", is_detailed=self.is_detailed, **values)
        return await consult_guide(situation, render)
