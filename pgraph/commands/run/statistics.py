"""`stats`: how runs went, read from their folders."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, quantiles
from typing import NamedTuple

from pydantic import BaseModel
from sqlite_utils import Database

from pgraph.core.model import Usage
from pgraph.errors import InputError
from pgraph.runtime.tools.doubts import VERIFY
from pgraph.store.database import DATABASE, read_database
from pgraph.store.journal import Journal
from pgraph.store.records import Records


class ToolStats(BaseModel):
    calls: int
    errors: int
    error_rate: float


class Stats(BaseModel):
    """docs/strict.md defines each."""

    episodes: int
    statuses: dict[str, int]
    completion_rate: float
    mean_steps: float
    mean_tokens: float
    mean_usd: float
    total_usd: float
    cost: dict[str, float]
    latency: dict[str, float]
    fallback_rate: float
    fallbacks: dict[str, int]
    approvals: dict[str, int]
    approval_rate: float | None
    tool_error_rate: float | None
    tools: dict[str, ToolStats]


class _Row(NamedTuple):
    status: str
    steps: int
    usage: Usage
    seconds: float
    met_breaker: bool
    asked_a_person: bool

    @property
    def fallback(self) -> str | None:
        if self.met_breaker:
            return "open breaker"
        if self.status == "escalated":
            return "escalated"
        return "asked a person" if self.asked_a_person else None


def statistics_of(folders: list[Path]) -> Stats:
    """Over run folders, or folders that hold them."""
    rows: list[_Row] = []
    calls: Counter[tuple[str, bool]] = Counter()
    answers: Counter[bool | None] = Counter()
    for folder in dict.fromkeys(run.resolve() for each in folders for run in _runs_in(each)):
        with read_database(folder) as db:
            rows += _rows(db, calls)
            questions = Journal(db).questions.all()
            answers.update(each.answer for each in questions if each.kind in ("approval", "confidence"))
    if not rows:
        raise InputError(f"There is no episode in {', '.join(map(str, folders))}.")
    tools = {name: _tool_stats(calls[name, False], calls[name, True]) for name in sorted({name for name, _ in calls})}
    answered = answers[True] + answers[False]
    return Stats(
        episodes=len(rows),
        statuses=Counter(row.status for row in rows),
        completion_rate=fmean(row.status == "done" for row in rows),
        mean_steps=fmean(row.steps for row in rows),
        mean_tokens=fmean(row.usage.tokens for row in rows),
        mean_usd=fmean(row.usage.usd for row in rows),
        total_usd=sum(row.usage.usd for row in rows),
        cost=_percentiles([row.usage.usd for row in rows]),
        latency=_percentiles([row.seconds for row in rows]),
        fallback_rate=fmean(bool(row.fallback) for row in rows),
        fallbacks=Counter(row.fallback for row in rows if row.fallback),
        approvals={"approved": answers[True], "denied": answers[False], "waiting": answers[None]},
        approval_rate=answers[True] / answered if answered else None,
        tool_error_rate=sum(tool.errors for tool in tools.values()) / calls.total() if calls else None,
        tools=tools,
    )


def _percentiles(values: list[float]) -> dict[str, float]:
    cuts = quantiles(values if len(values) > 1 else values * 2, n=100, method="inclusive")
    return {f"p{percent}": cuts[percent - 1] for percent in (50, 95, 99)}


def _runs_in(folder: Path) -> list[Path]:
    found = [folder] if (folder / DATABASE).is_file() else sorted(path.parent for path in folder.glob(f"*/{DATABASE}"))
    if not found:
        raise InputError(f"{folder}: this is no run folder, and it holds none.")
    return found


def _rows(db: Database, calls: Counter[tuple[str, bool]]) -> Iterator[_Row]:
    """Also counts the tool calls, by name and by whether they failed."""
    records, journal = Records(db), Journal(db)
    if (records.get("identity") or {}).get("command") == "run":
        calls.update(journal.tool_results())
        outcome = records.get("outcome") or {"status": "interrupted", "steps": 0, "fallback": False}
        usage = sum(journal.usage().values(), Usage())
        asked = any(question.by != VERIFY for question in journal.questions.all())
        yield _Row(outcome["status"], outcome["steps"], usage, records.get("seconds") or 0, outcome["fallback"], asked)
        return
    for _, episode in records.episodes():
        calls.update((step.tool, bool(step.error)) for step in episode.steps if step.tool and step.error != "reply")
        usage = sum(episode.usage.values(), Usage())
        seconds, asked = sum(step.seconds for step in episode.steps), any(step.approval for step in episode.steps)
        yield _Row(episode.status, len(episode.steps), usage, seconds, False, asked)


def _tool_stats(worked: int, failed: int) -> ToolStats:
    return ToolStats(calls=worked + failed, errors=failed, error_rate=failed / (worked + failed))
