"""Scored logs of an agent's runs, as chat messages or as other harnesses save them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pgraph.core.chat.messages import text_of, value_of
from pgraph.core.chat.transcript import Transcript
from pgraph.core.episode import Episode
from pgraph.core.privacy import without_keys
from pgraph.documents.schema import field_name
from pgraph.errors import InputError
from pgraph.formats.logs.fields import MESSAGES, TASKS, Record, first, id_text
from pgraph.formats.logs.files import log_files, records_in
from pgraph.formats.logs.harnesses import as_chat
from pgraph.formats.logs.scores import ScoreFile, no_score, score_in

__all__ = ["Log", "ScoreFile", "log_files", "read_logs"]

_ANSWERS = ("answer", "expected", "target", "info.task.outputs")


class Log(NamedTuple):
    """One run of an agent."""

    episode: Episode
    answers: list[str]
    """What the record says was expected."""
    system: str
    tools: list[Any]
    """Their declarations, if the record has them."""


def read_logs(path: Path, score: str | ScoreFile | None = None, for_a_model: bool = False) -> Iterator[Log | None]:
    """`score` is the records' field, or a second file. None stands for a run that broke off, with no true score."""
    for place, record in records_in(path):
        try:
            yield _log(without_keys(record) if for_a_model else record, place, score)
        except ValueError as error:
            raise InputError(f"{place}: {error}.") from None


def _log(record: Any, place: str, source: str | ScoreFile | None) -> Log | None:
    if not isinstance(record, dict):
        raise ValueError(f"a record is an object with `messages` and a `score`, not {type(record).__name__}")
    fields = as_chat({field_name(key): value for key, value in record.items()})
    messages, task = first(fields, *MESSAGES), first(fields, *TASKS)
    if isinstance(source, ScoreFile):
        found = source.of(fields) or {}
        score, task = found.get("score"), found.get("task") if task is None else task
        cause = f"has no score in {source.path}, under its ids {source.ids(fields)}"
    else:
        score = score_in(record, source)
        cause = no_score(source) if source else f"{no_score(source)}, or a file of scores with --scores"
    if first(fields, "error", "info.error") and (not messages or score is None):
        return None
    if not messages:
        raise ValueError(f"the record has no messages, under one of the names {', '.join(MESSAGES)}")
    if score is None:
        raise ValueError(f"the record {cause}")
    episode = Episode(place if task is None else id_text(task), "", score=score)
    if isinstance(fields.get("facts"), dict):
        episode.given, episode.facts = fields["facts"], dict(fields["facts"])
    episode.feedback = str(fields.get("feedback") or "")
    transcript = Transcript(messages, whole=True)
    transcript.end(episode)
    expected, system = first(fields, *_ANSWERS), text_of(first(fields, "system", "system_prompt"))
    answers = [str(each) for each in (expected if isinstance(expected, list) else [expected]) if each is not None]
    return Log(episode, answers, system or transcript.system, _declarations(fields))


def _declarations(fields: Record) -> list[Any]:
    """ShareGPT has them as JSON text, and Bedrock wraps each twice."""
    tools = first(fields, "tools", "toolconfig.tools")
    tools = value_of(tools) if isinstance(tools, str) else tools
    return [
        {**spec, "parameters": first(spec, "inputSchema.json")}
        if isinstance(spec := first(tool, "toolSpec"), dict)
        else tool
        for tool in (tools if isinstance(tools, list) else ())
    ]
