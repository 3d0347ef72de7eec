"""Agent workflow memory (Wang et al., 2024), offline: reusable routines induced from successes."""

from typing import Annotated

from pgraph.commands.bench.baselines.method import Experience, Method
from pgraph.commands.bench.baselines.texts import ReplyForm, bounded, fitting, groups, listing

_SUCCESSES_IN_A_CALL = 8


class InducedWorkflow(ReplyForm):
    goal: str = bounded(maxLength=160)
    steps: list[Annotated[str, bounded(maxLength=120)]] = bounded(minItems=2, maxItems=8)

    def __str__(self) -> str:
        return "\n  ".join([self.goal, *(f"{number}. {step}" for number, step in enumerate(self.steps, 1))])


class Workflows(ReplyForm):
    workflows: list[InducedWorkflow] = bounded(minItems=1, maxItems=3)


class WorkflowMemory(Method):
    async def learn(self, experience: Experience) -> None:
        workflows: dict[str, str] = {}
        for episodes in groups(experience.successes, _SUCCESSES_IN_A_CALL)[: experience.most_calls]:
            known = fitting(workflows.values(), experience.room)
            if len(known) < len(set(workflows.values())):
                break  # more could not be shown
            reply = await experience.consult("awm", Workflows, traces=experience.traces(episodes), workflows=known)
            workflows |= {each.goal: str(each) for each in (reply.workflows if reply else ()) if each.steps}
        self.briefing = listing("Workflows that solved earlier tasks:", workflows.values(), experience.room)
