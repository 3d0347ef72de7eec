"""AutoGuide (Fu et al., 2024): a guideline from where a success and a failure part, given when its context recurs."""

from pgraph.commands.bench.baselines import PROMPTS
from pgraph.commands.bench.baselines.method import Experience, Method
from pgraph.commands.bench.baselines.retrieval import Index
from pgraph.commands.bench.baselines.texts import (
    ReplyForm,
    bounded,
    fitting,
    form_request,
    listing,
    read_reply,
    step_line,
    task_text,
)
from pgraph.core.episode import Episode, Situation
from pgraph.core.text import clip

_SELECTED = 3


class Guideline(ReplyForm):
    context: str = bounded(maxLength=200)
    guideline: str = bounded(maxLength=240)


class GuidelineChoice(ReplyForm):
    context: str = bounded(maxLength=160)
    numbers: list[int] = bounded(maxItems=_SELECTED)


class AutoGuide(Method):
    async def learn(self, experience: Experience) -> None:
        cues: dict[str, str] = {}
        for better, worse in experience.contrasts[: experience.most_calls]:
            shared = _shared_steps(better, worse)
            traces = experience.traces([better, worse])
            if found := await experience.consult("autoguide", Guideline, traces=traces, step=shared + 1):
                cues[f"Context: {found.context} Guideline: {found.guideline}"] = _cue(better, shared)
        self._guidelines, self._room, self._constrained = list(cues), experience.room, experience.constrained_guide
        self._index = Index([f"{guideline} {cue}" for guideline, cue in cues.items()])

    async def advise(self, situation: Situation) -> str:
        """The guide names the present context and picks from a shortlist, in one call."""
        episode = situation.episode
        similar = (self._guidelines[at] for at in self._index.ranked(_cue(episode, len(episode.steps))))
        chosen = shortlist = fitting(similar, 2 * self._room)
        if shortlist:
            prompt = PROMPTS.render(
                "autoguide_select",
                guidelines=shortlist,
                task=clip(task_text(episode), self._room),
                steps=[step_line(step) for step in episode.steps[-3:]],
                most=_SELECTED,
            )
            reply = await situation.ask("guide", form_request(prompt, GuidelineChoice, self._constrained))
            if selection := read_reply(reply, GuidelineChoice):
                chosen = [shortlist[number - 1] for number in selection.numbers if 0 < number <= len(shortlist)]
        return listing("Guidelines for the present situation:", chosen[:_SELECTED], self._room)


def _shared_steps(better: Episode, worse: Episode) -> int:
    """On two different tasks the arguments always differ, so only the tools are compared."""
    for position, (one, other) in enumerate(zip(better.steps, worse.steps, strict=False)):
        if one.tool != other.tool:
            return position
    return min(len(better.steps), len(worse.steps)) - 1


def _cue(episode: Episode, position: int) -> str:
    return step_line(episode.steps[position - 1]) if position else task_text(episode)
