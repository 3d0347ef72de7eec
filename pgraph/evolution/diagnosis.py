"""What went wrong most often in a graph's training episodes."""

import re
from collections import Counter
from collections.abc import Sequence

from pgraph.core.episode import Episode
from pgraph.core.text import clip

_LONGEST = 300
_FACTS = re.compile(r" The facts are \{.*(\}|left out\])\.", re.DOTALL)
"""A strict run's cause lists them, and they differ from task to task."""


def diagnose(episodes: Sequence[Episode]) -> list[str]:
    """The commonest tool error, cause and feedback of those below the full score, as sentences."""
    failed = [episode for episode in episodes if episode.score < 1]
    lines = []
    if errors := [step for episode in failed for step in episode.steps if step.error == "tool"]:
        tool, _ = Counter(step.tool for step in errors).most_common(1)[0]
        error, count = _commonest([step.observation.removeprefix("Error: ") for step in errors if step.tool == tool])
        calls = sum(step.tool == tool for episode in episodes for step in episode.steps)
        lines.append(f"Commonest tool error, in {count} of {calls} calls of {tool}: {error}")

    # A cause that only repeats a tool's error would hide the next one.
    unexplained = [episode for episode in failed if not any(step.error == "tool" for step in episode.steps[-2:])]
    cause, causes = _commonest(list(map(cause_of, unexplained)))
    feedback, feedbacks = _commonest([episode.feedback for episode in failed])
    if causes:
        lines.append(f"Commonest cause, in {causes} of {len(failed)} failed episodes: {cause}")
    if feedbacks > causes:
        lines.append(f"Commonest feedback, in {feedbacks} of {len(failed)} failed episodes: {feedback}")
    return lines


def cause_of(episode: Episode) -> str:
    return _FACTS.sub("", episode.cause)


def _commonest(texts: Sequence[str]) -> tuple[str, int]:
    """One example on one line, and how many are like it. Texts that differ only in their numbers are alike."""
    alike: dict[str, list[str]] = {}
    for text in filter(None, texts):
        alike.setdefault(re.sub(r"\d+", "0", text), []).append(text)
    if not alike:
        return "", 0
    most = max(alike.values(), key=len)
    example = clip(" ".join(most[0].split()), _LONGEST)
    return example if len(set(most)) == 1 else f"{example} (The numbers vary.)", len(most)
