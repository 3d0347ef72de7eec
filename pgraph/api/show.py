"""`show`: a run, a round or some episodes, as data that also prints itself."""

import json
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from pgraph.display.inspection.folder import Folder, open_folder
from pgraph.display.inspection.run import Played, Run
from pgraph.display.inspection.views import EpisodesView, EpisodeView, ExportedEpisodes, FolderView, RoundView
from pgraph.documents.files import encoded, file_ending, write_bytes
from pgraph.errors import InputError
from pgraph.store.snapshot import Selection


def show(
    folder: str | Path,
    /,
    *,
    round: int | None = None,
    episode: int | None = None,
    step: int | None = None,
    task: str | None = None,
    stage: str | None = None,
    jsonl: str | Path | None = None,
) -> FolderView | RoundView | EpisodeView | EpisodesView | ExportedEpisodes:
    """The run; a round; an episode; or the episodes of a task, or of the stages whose names begin with `stage`.

    A long episode is printed a hundred steps at a time, from `step`.
    With `jsonl`, those episodes, or all, are written to that file instead.
    """
    if jsonl and file_ending(Path(jsonl)) != ".jsonl":
        raise InputError(f"{jsonl}: the name must end in .jsonl or .jsonl.gz.")
    if round is not None and stage is not None:
        raise InputError("Give a round or a stage, not both.")
    if step is not None and (episode is None or jsonl):
        raise InputError(
            "A step says where an episode is printed from. Give it with an episode, and with no JSONL file."
        )
    wanted = Selection(episode, task, stage, round)
    with open_folder(Path(folder)) as opened:
        if jsonl:
            return _export(_found(opened, wanted), Path(jsonl))
        if episode is not None:
            return _episode(_only_run(opened), next(_found(opened, wanted)), step)
        if task is not None or stage is not None:
            return EpisodesView.of(_found(opened, wanted))
        return FolderView.of(opened) if round is None else _round(_only_run(opened), round, wanted)


def episodes(folder: str | Path, /, *, task: str | None = None, stage: str | None = None) -> Iterator[dict[str, Any]]:
    """The records that `show` writes as JSONL, one at a time."""
    with open_folder(Path(folder)) as opened:
        yield from (each.record() for each in _played(opened.runs, Selection(task=task, stage=stage)))


def _export(found: Iterable[Played], file: Path) -> ExportedEpisodes:
    written = count()
    lines = (json.dumps(each.record(), ensure_ascii=False) + "\n" for each, _ in zip(found, written, strict=False))
    write_bytes(file, map(encoded, lines))
    return ExportedEpisodes(file=file, episodes=next(written))


def _played(runs: Iterable[Run], wanted: Selection) -> Iterator[Played]:
    return (each for run in runs for each in run.episodes(wanted))


def _found(folder: Folder, wanted: Selection) -> Iterator[Played]:
    found = _played(folder.runs, wanted)
    if not (first := next(found, None)):
        given = " and ".join(f"the {name} {value!r}" for name, value in wanted._asdict().items() if value is not None)
        raise InputError(f"{folder.path}: there is no episode {f'with {given}' if given else 'yet'}.")
    yield first
    yield from found


def _only_run(folder: Folder) -> Run:
    if len(folder.runs) != 1:
        names = "".join(f"\n  {run.folder}" for run in folder.runs)
        raise InputError(f"{folder.path} holds several runs, each with its own numbers. Give one of them:{names}")
    return folder.runs[0]


def _episode(run: Run, played: Played, step: int | None) -> EpisodeView:
    if step is not None and not 1 <= step <= (count := len(played.episode.steps)):
        raise InputError(f"{run.folder}: there is no step {step} in episode {played.entry.id}. It has {count}.")
    return EpisodeView.of(run, played, step or 1)


def _round(run: Run, number: int, wanted: Selection) -> RoundView:
    if not 1 <= number <= len(run.rounds):
        raise InputError(f"{run.folder}: there is no round {number}. Rounds so far: {len(run.rounds)}.")
    return RoundView.of(run, run.rounds[number - 1], wanted)
