"""What GEPA reflects on. Nothing is cut that its model has room for."""

from collections.abc import Iterable, Iterator, Sequence

from pgraph.core.episode import Episode
from pgraph.core.model import estimated_tokens
from pgraph.core.text import clip, compact_json
from pgraph.core.tools.summary import describe_tools
from pgraph.core.tools.tool import ToolSpec

_WHOLE = 2**24
_SHORTEST = 40


def setting(description: str, tools: Iterable[ToolSpec]) -> str:
    described = [f"- {entry}" for entry in describe_tools(tools, _WHOLE)]
    return "\n".join(["# The agent's task", description or "See the trajectories.", "", "# Tools", *described])


def trajectories(episodes: Sequence[Episode], tokens: int) -> list[str]:
    """Whole if they fit in that many tokens. Otherwise their longest texts are shortened until they do."""
    longest = _WHOLE
    while True:
        texts = ["\n".join(_lines(episode, longest)) for episode in episodes]
        if longest <= _SHORTEST or sum(map(estimated_tokens, texts)) <= tokens:
            return texts
        longest = min(longest, max(map(len, texts))) * 3 // 4


def _lines(episode: Episode, longest: int) -> Iterator[str]:
    yield "## No score" if episode.is_spoiled else f"## Score {episode.score:.2f}"
    yield f"Task: {clip(episode.input, longest)}"
    if episode.given:
        yield f"Known: {clip(compact_json(episode.given), longest)}"
    for number, step in enumerate(episode.steps, 1):
        said = " ".join(clip(text, longest) for text in (step.text, step.call if step.tool else "") if text)
        yield f"{number}. {said} -> {clip(step.observation, longest)}".removesuffix(" -> ")
    if episode.cause:
        yield f"Ended: {clip(episode.cause, longest)}"
    if episode.feedback:
        yield f"Feedback: {clip(episode.feedback, longest)}"
