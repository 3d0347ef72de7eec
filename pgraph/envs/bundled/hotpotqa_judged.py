"""HotpotQA, scored by a judge that compares the answer with the expected one."""

from dataclasses import replace

from pgraph.core.environment import Environment
from pgraph.core.episode import Episode
from pgraph.core.task import Score
from pgraph.core.tools.tool import Functions, with_finish
from pgraph.core.world import World
from pgraph.envs.bundled import hotpotqa
from pgraph.envs.judge import PROMPTS, Verdict, judge
from pgraph.envs.loader import Wanted

missing, set_up = hotpotqa.missing, hotpotqa.set_up


class JudgedQuestion(World):
    def tools(self) -> Functions:
        return with_finish(hotpotqa.tools(self.task))

    async def score(self, episode: Episode) -> Score:
        f1, feedback, measures = hotpotqa.score(self.task, episode)
        # With no word in common, a match is of two answers that have only articles and punctuation, or nothing.
        is_right = bool(measures["exact_match"] and f1) or await self._is_accepted(episode.answer)
        return Score(is_right, feedback, {**measures, "f1": f1})

    async def _is_accepted(self, answer: str) -> bool:
        if not answer.strip():
            return False
        prompt = PROMPTS.render("hotpotqa_judge", question=self.task.input, expected=self.task.answer, answer=answer)
        return (await judge(self, prompt, Verdict)).verdict == "YES"


def environment(wanted: Wanted) -> Environment:
    plain = hotpotqa.environment(wanted)
    return replace(plain, name="hotpotqa-judged", tools=(), score=None, world=JudgedQuestion, roles=["judge"])
