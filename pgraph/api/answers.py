"""A person's answers to a waiting run. They are only recorded: the run's own command resumes it."""

import getpass
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from pgraph.core.text import clip
from pgraph.documents.files import well_formed, write_text
from pgraph.errors import InputError
from pgraph.models.text.exchanges import read_reply, waiting_in
from pgraph.store.database import open_database, read_database
from pgraph.store.questions import Kind, Question, Questions

_LONGEST_ANSWER = 10_000


class StoredReply(BaseModel, frozen=True):
    id: str
    file: Path
    waiting: list[Path]
    """The requests that still have no reply."""


def reply(
    folder: str | Path,
    file: str | Path | None = None,
    *,
    text: str | None = None,
    id: str | None = None,
    by: str | None = None,
) -> StoredReply | Question:
    """Answer what a run waits with: its question to a person, or its request to an `external` model.

    The answer is the text of a file, or `text`.
    """
    folder, text = Path(folder), _text_of(file, text)
    questions = [each for each in pending(folder) if id in (None, each.id)]
    is_for_a_person = any(each.kind == "information" for each in questions)
    if not (is_for_a_person or (questions and not waiting_in(folder))):
        return _reply_for_model(folder, text, id)
    if len(text := text.strip()) > _LONGEST_ANSWER:
        raise InputError(f"The answer has {len(text):,} characters, and the most is {_LONGEST_ANSWER:,}.")
    return _answer(folder, ["information"], True, id, by, "", text)


def _text_of(file: str | Path | None, text: str | None) -> str:
    if (file is None) == (text is None):
        raise InputError("Give the answer in one way: as a file, or with --text.")
    if file is not None and not os.path.lexists(file):
        raise InputError(f"{clip(str(file), 200)}: No such file. To give the answer itself, use --text.")
    if file is not None:
        return read_reply(Path(file))
    if not isinstance(text, str) or not text.strip():
        raise InputError("--text is the answer, as text, and cannot be blank.")
    return well_formed(text)


def _reply_for_model(folder: Path, text: str, id: str | None) -> StoredReply:
    with open_database(folder):  # its lock keeps a run from changing the requests meanwhile
        waiting = waiting_in(folder)
        chosen = [path for path, exchange in waiting.items() if id in (None, exchange.id)]
        listed = "".join(f"\n  {exchange.id}  {path}" for path, exchange in waiting.items())
        if not waiting:
            raise InputError(f"{folder}: no request is waiting for a reply.")
        if not chosen:
            raise InputError(f"{folder}: no request with the id {id} is waiting. These are:{listed}")
        if len(chosen) > 1:
            raise InputError(f"{folder}: {len(chosen)} requests are waiting. Choose one with --id:{listed}")
        exchange = waiting.pop(chosen[0])
        write_text(exchange.reply, text)
        chosen[0].unlink()
    return StoredReply(id=exchange.id, file=exchange.reply, waiting=list(waiting))


def pending(folder: str | Path) -> list[Question]:
    """What the run in a folder is waiting for."""
    with read_database(Path(folder)) as db:
        return [question for question in Questions(db).all() if question.answer is None]


def approve(folder: str | Path, *, id: str | None = None, by: str | None = None, note: str = "") -> Question:
    """Allow the waiting call, with those arguments, once; or let a route, plan or result of low confidence stand."""
    return _answer(Path(folder), ["approval", "confidence"], True, id, by, note)


def deny(folder: str | Path, *, id: str | None = None, by: str | None = None, note: str = "") -> Question:
    """Refuse the waiting call, choice or question. The resumed run rolls back and ends as `denied`."""
    return _answer(Path(folder), ["approval", "confidence", "information"], False, id, by, note)


def settle(
    folder: str | Path,
    happened: bool,
    *,
    result: Any = None,
    id: str | None = None,
    by: str | None = None,
    note: str = "",
) -> Question:
    """Say whether a write in doubt took effect, and what it returned. If it did not, the resumed run makes it."""
    if result is not None and not happened:
        raise InputError("A write that did not happen has no result.")
    return _answer(Path(folder), ["doubt"], happened, id, by, note, result)


def _answer(
    folder: Path, kinds: Collection[Kind], answer: bool, id: str | None, by: str | None, note: str, result: Any = None
) -> Question:
    if by is not None and not by.strip():
        raise InputError("--by names who answers, and cannot be blank.")
    pending(folder)  # refuses a folder that is no run, which opening it to write would create
    with open_database(folder) as db:
        waiting = [question for question in pending(folder) if id in (None, question.id)]
        if not waiting:
            raise InputError(f"{folder}: no call{f' with the id {id}' if id else ''} is waiting for an answer.")
        if len(waiting) > 1:
            listed = "".join(f"\n  {question.id}  {question.call}" for question in waiting)
            raise InputError(f"{folder}: {len(waiting)} calls are waiting. Choose one with --id:{listed}")
        if waiting[0].kind not in kinds:
            raise InputError(f"{folder}: this is not what the run asks. {waiting[0].describe(folder)}")
        db.execute("PRAGMA synchronous = FULL")
        return Questions(db).answer(waiting[0], answer, by or _user(), note, result)


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise InputError("This account has no name. Say who answers with --by.") from None
