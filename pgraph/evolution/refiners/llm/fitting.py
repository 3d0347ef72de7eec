"""Fitting trajectories and rejections into the refiner's window."""

import sys
from collections.abc import Iterator, Sequence

from pgraph.agents.history import LONGEST_RESULT
from pgraph.core.episode import Episode
from pgraph.core.text import clip
from pgraph.evolution.history import Round
from pgraph.evolution.refiners.llm import PROMPTS

CHARACTERS_PER_TOKEN = 3
_FEWEST_TRAJECTORIES = 4
_DETAIL = [(2000, 50), (600, 15), (200, 6), (80, 3), (40, 2)]
"""Characters of an observation, and steps kept at each end of an episode."""
_WHOLE = (LONGEST_RESULT, sys.maxsize)
"""As much as the solver saw."""
_SHORTEST = 100
_CUT = "[The beginning is left out.]\n"


def trajectories_tail(episodes: Sequence[Episode], characters: int) -> str:
    """Whole and in order. What does not fit is cut from the beginning, but the room of a short one always stays."""
    text = "\n\n".join(_written(episode, *_WHOLE) for episode in episodes)
    room = max(characters - len(_CUT), 10 * _SHORTEST)
    return text if len(text) <= room else _CUT + text[-room:]


def every_trajectory(episodes: Sequence[Episode], characters: int) -> str:
    """All of them in order, in as much detail as fits."""
    for detail in (_WHOLE, *_DETAIL):
        texts = [_written(episode, *detail) for episode in episodes]
        if len(whole := "\n\n".join(texts)) <= characters:
            return whole
    half = max(characters // max(1, len(texts)) - len("...\n\n"), _SHORTEST) // 2
    return "\n\n".join(text if len(text) <= 2 * half else f"{text[:half]}...{text[-half:]}" for text in texts)


def fit_trajectories(episodes: Sequence[Episode], characters: int) -> list[str]:
    """The worst and the best in turn, as many as fit and at least one of each. Best first."""
    share = characters // max(1, min(len(episodes), _FEWEST_TRAJECTORIES))
    chosen: list[tuple[float, str]] = []
    for episode in _extremes_first(episodes):
        text = _within(episode, share)
        characters -= len(text)
        if characters < 0 and len(chosen) >= 2:
            break
        chosen.append((episode.score, text))
    return [text for _, text in sorted(chosen, key=lambda pair: -pair[0])]


def _extremes_first(episodes: Sequence[Episode]) -> Iterator[Episode]:
    ranked = sorted(episodes, key=lambda episode: episode.score)
    for turn in range(len(ranked)):
        yield ranked[-1 - turn // 2 if turn % 2 else turn // 2]


def _within(episode: Episode, characters: int) -> str:
    for limit, ends in _DETAIL:
        text = _written(episode, limit, ends)
        if len(text) <= characters:
            break
    return text


def _written(episode: Episode, limit: int, ends: int) -> str:
    return PROMPTS.render("trajectory", episode=episode, limit=limit, ends=ends)


def fit_memory(memory: Sequence[Round], characters: int) -> list[str]:
    """The newest that fit, and always the very newest. Oldest first."""
    entries: list[str] = []
    for past in reversed(memory):
        edits = past.edits.model_dump_json(exclude_defaults=True) if past.edits else "(unreadable)"
        entry = f"- Round {past.number}, {past.decision}: {clip(past.reason, 600)} {clip(edits, max(characters, 300))}"
        characters -= len(entry)
        if characters < 0 and entries:
            break
        entries.append(entry)
    return entries[::-1]
