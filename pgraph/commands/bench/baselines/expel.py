"""ExpeL (Zhao et al., 2023): insights that are added, edited and voted on, and similar successes as examples."""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Annotated, Literal

from pydantic import BeforeValidator

from pgraph.commands.bench.baselines.method import Experience, Method
from pgraph.commands.bench.baselines.retrieval import Index
from pgraph.commands.bench.baselines.texts import ReplyForm, bounded, example, groups, listing, task_text
from pgraph.core.episode import Situation

_MOST_INSIGHTS = 20
_SUCCESSES_IN_A_CALL = 8
_EXAMPLES = 2


class Operation(ReplyForm):
    operation: Annotated[Literal["ADD", "EDIT", "UPVOTE", "DOWNVOTE"], BeforeValidator(lambda name: str(name).upper())]
    number: int | None = None
    insight: Annotated[str, bounded(maxLength=240), BeforeValidator(lambda text: text or "")] = ""


class Operations(ReplyForm):
    operations: list[Operation] = bounded(minItems=1, maxItems=4)


@dataclass
class Insight:
    text: str
    votes: int = 2


class Expel(Method):
    async def learn(self, experience: Experience) -> None:
        insights: list[Insight] = []
        in_turn = zip_longest(experience.contrasts, groups(experience.successes, _SUCCESSES_IN_A_CALL))
        lessons = [(each, each is pair) for pair, group in in_turn for each in (pair, group) if each]
        for episodes, is_contrast in lessons[: experience.most_calls]:
            reply = await experience.consult(
                "expel", Operations, traces=experience.traces(episodes), is_contrast=is_contrast, insights=insights
            )
            insights = _revised(insights, reply.operations if reply else [])
        self.briefing = listing("Insights from earlier tasks:", (each.text for each in insights), experience.room // 2)
        self._runs, self._room = experience.successes, experience.room - len(self.briefing)
        self._tasks = Index([task_text(run) for run in self._runs])

    async def advise(self, situation: Situation) -> str:
        similar = (self._runs[at] for at in self._tasks.ranked(task_text(situation.episode))[:_EXAMPLES])
        examples = (example(run, run.steps, self._room // (_EXAMPLES + 1)) for run in similar)
        return listing("Similar tasks that were solved:", examples, self._room)


def _revised(insights: list[Insight], operations: list[Operation]) -> list[Insight]:
    """A new insight has two votes, and goes when it has none. The most trusted comes first."""
    numbered: dict[int | None, Insight] = dict(enumerate(insights, 1))
    by_text = {each.text: each for each in insights}
    for each in operations:
        if each.operation == "ADD" and each.insight in by_text:
            by_text[each.insight].votes += 1
        elif each.operation == "ADD" and each.insight:
            by_text[each.insight] = Insight(each.insight)
        elif each.operation != "ADD" and (insight := numbered.get(each.number)):
            insight.votes += -1 if each.operation == "DOWNVOTE" else 1
            insight.text = each.insight if each.operation == "EDIT" and each.insight else insight.text
    return sorted((each for each in by_text.values() if each.votes > 0), key=lambda each: -each.votes)[:_MOST_INSIGHTS]
