"""MultiChallenge: write the next reply in a long conversation, for a judge to check."""

from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator

from pgraph.core.environment import Environment
from pgraph.core.episode import Episode
from pgraph.core.task import Score, Task
from pgraph.core.tools.tool import Functions
from pgraph.core.world import World
from pgraph.envs.judge import PROMPTS, Verdict, YesOrNo, judge
from pgraph.envs.loader import Wanted
from pgraph.envs.sources import Source, locate, not_downloaded, rows
from pgraph.envs.splits import kinds_in_turn

SOURCE = Source(
    "https://huggingface.co/datasets/ScaleAI/MultiChallenge/resolve/670fd81f270314d0f8f82b34fcfe2187fd28f699"
    "/data/test-00000-of-00001.parquet",
    "multichallenge/test-00000-of-00001.parquet",
    "2711646aba61f814823297714aaf757e3a1b71c66c501402231de48490650515",
)
DESCRIPTION = (
    "You are the assistant in the conversation that you are given. Write your reply to the user's last message, "
    "and finish with it. The user sees only that reply."
)
_SPLIT = (100, 100, 56)


class Turn(BaseModel):
    role: Literal["system", "user", "assistant"]
    content: str


class MultiChallenge(BaseModel):
    question_id: str
    axis: str
    conversation: list[Turn] = Field(min_length=1)
    target_question: str
    pass_criteria: YesOrNo

    @field_validator("conversation", mode="before")
    @classmethod
    def _from_parallel_lists(cls, turns: Any) -> Any:
        if isinstance(turns, dict) and all(isinstance(values, list) for values in turns.values()):
            return [dict(zip(turns, values, strict=True)) for values in zip(*turns.values(), strict=True)]
        return turns

    def task(self) -> Task:
        return Task(
            id=self.question_id,
            input="\n\n".join(f"<{turn.role}>\n{turn.content}\n</{turn.role}>" for turn in self.conversation),
            answer=self.pass_criteria,
            data={"axis": self.axis, "question": self.target_question},
        )


class Challenge(World):
    def tools(self) -> Functions:
        return [self.take_notes, self.finish]

    def take_notes(self, notes: str) -> None:
        """Write private notes or a draft. The user does not see them."""

    def finish(self, answer: str) -> None:
        """Send your whole reply to the user."""

    async def score(self, episode: Episode) -> Score:
        value, feedback = await self._judged(episode.answer)
        return Score(value, feedback, {self.task.data["axis"].lower(): value})

    async def _judged(self, reply: str) -> tuple[float, str]:
        if not reply.strip():
            return 0.0, "There was no reply."
        prompt = PROMPTS.render("multichallenge_judge", reply=reply, question=self.task.data["question"])
        if (await judge(self, prompt, Verdict)).verdict == self.task.answer:
            return 1.0, ""
        axis, question = self.task.data["axis"].lower().replace("_", " "), self.task.data["question"]
        return 0.0, f"The reply failed a check of {axis}. The judge had to say {self.task.answer} to: {question}"


def _balanced(tasks: list[Task], count: int, seed: int) -> list[Task]:
    """One of each axis in turn, so that their plain mean is the official score: the mean of the axes' rates."""
    return kinds_in_turn(tasks, lambda task: task.data["axis"], f"multichallenge:{seed}")[:count]


def missing() -> str | None:
    return not_downloaded("multichallenge", SOURCE)


def set_up() -> None:
    SOURCE.fetch()


def environment(wanted: Wanted) -> Environment:
    path = locate(wanted.data, SOURCE, "test", "questions", "multichallenge")
    tasks = [row.task() for row in rows(path, MultiChallenge)]
    split = wanted.split or (_SPLIT if len(tasks) >= sum(_SPLIT) else None)
    test = _balanced(tasks, split[2] if split else max(1, len(tasks) // 4), wanted.seed)
    return Environment(
        name="multichallenge",
        description=DESCRIPTION,
        tasks={"train": [task for task in tasks if task not in test], "test": test},
        world=Challenge,
        roles=["judge"],
        simulated=True,
        max_steps=5,
        split=split,
    )
