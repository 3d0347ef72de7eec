"""What the user's agent did in one episode, from what it returned and from what the proxy saw."""

from typing import Any, SupportsFloat

from pgraph.core.chat.transcript import Transcript
from pgraph.core.episode import Episode
from pgraph.core.privacy import redact
from pgraph.core.tools.tool import FINISH
from pgraph.errors import InputError
from pgraph.runtime.external.episode_guide import EpisodeGuide

_HOW_TO_ATTACH = (
    "Give its client `guide.base_url` and `guide.api_key`, or send `guide.with_advice(messages)` to its model at each "
    "step."
)


def messages_and_score(result: Any) -> tuple[Any, Any]:
    """The messages are None if there are none."""
    if isinstance(result, tuple) and len(result) in (2, 3) and not isinstance(result[0], SupportsFloat):
        return result[0], result[1:] if result[2:] else result[1]
    return None, result


def fill_in(episode: Episode, guide: EpisodeGuide, messages: Any) -> None:
    """The proxy's account comes first, since it has the refused calls and says which steps were automatic."""
    if seen := guide.conversation:
        transcript = Transcript(())
        transcript.input, transcript.steps = seen.situation.episode.input, seen.steps
    else:
        transcript = _read(messages, episode.task_id)
        guide.follow(episode, transcript.steps)
    for step in transcript.steps:
        if step.error:
            step.observation = redact(step.observation)
    transcript.end(episode)
    if episode.actions and not guide.was_asked:
        raise InputError(
            f"Your agent never asked for advice on task {episode.task_id!r}, so no graph could change what it does. "
            f"{_HOW_TO_ATTACH}"
        )
    for position, advice in guide.given().items():
        if position < len(episode.steps):
            episode.steps[position].advice = advice.text
    _require_binding(episode, guide)


def _read(messages: Any, task: str) -> Transcript:
    if messages is None:
        raise InputError(
            f"Your agent sent nothing to `guide.base_url` on task {task!r}, so it must return `messages, score` or "
            f"`messages, score, feedback`. {_HOW_TO_ATTACH}"
        )
    try:
        return Transcript(messages)
    except ValueError as error:
        raise InputError(f"What your agent returned for task {task!r} cannot be read: {error}.") from None


def _require_binding(episode: Episode, guide: EpisodeGuide) -> None:
    """A score would otherwise stand for a graph whose rules did nothing."""
    guarded = {rule.tool for rule in guide.graph.preconditions} if guide.graph else set()
    if not guide.conversation:
        guarded &= {step.tool or FINISH for step in episode.steps if step.tool or step.text} - guide.checked
        how = "calls it without asking `guide.check`. Ask before each call, give its client `guide.base_url`"
    elif guide.attachment.refuses:
        return
    else:
        how = "sends its model no `tools`, so the proxy cannot see its calls. Have it call tools natively"
    if guarded:
        raise InputError(
            f"The graph's precondition on {min(guarded)} cannot bind: your agent {how}, or give --advice-only."
        )
