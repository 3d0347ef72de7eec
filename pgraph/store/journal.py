"""Every model call and real tool call, written before it is made and again when it returns."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any, Literal, NamedTuple

from sqlite_utils import Database

from pgraph.core.model import Reply, Request, Usage
from pgraph.errors import InputError
from pgraph.store.database import from_column, require_room, storable, to_column
from pgraph.store.ledger import Ledger
from pgraph.store.questions import Questions


class CallPosition(NamedTuple):
    """Where a call stands. With the request's digest, this is what a reply is stored under: never the graph."""

    task: str
    repeat: int
    step: int


class Journal:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.file: str = db.execute("PRAGMA database_list").fetchone()[2]
        self.questions = Questions(db)
        self.ledger = Ledger(db)
        self._unreplayed: set[str] = set()
        self._refusal = ""

    def require_replay(self, refusal: str) -> None:
        """Refuses any new model call until every stored reply has been asked for again."""
        self._unreplayed = {key for (key,) in self._db.execute("SELECT key FROM calls WHERE reply IS NOT NULL")}
        self._refusal = refusal

    def reply(self, key: str) -> Reply | None:
        self._unreplayed.discard(key)
        row = self._db.execute(
            "SELECT reply FROM calls WHERE key = :key AND reply IS NOT NULL"
            " UNION ALL SELECT reply FROM reused_replies WHERE key = :key",
            {"key": key},
        ).fetchone()
        return Reply(**from_column(row[0])) if row else None

    def replies(self, roles: Iterable[str], with_reused: bool) -> Iterator[tuple[str, str]]:
        """Each with its key, as stored."""
        for role in roles:
            yield from self._db.execute("SELECT key, reply FROM calls WHERE role = ? AND reply IS NOT NULL", [role])
        if with_reused:
            yield from self._db.execute("SELECT key, reply FROM reused_replies")

    def adopt(self, replies: Iterable[tuple[str, str]]) -> int:
        """Another run's replies, which cost this one nothing. Returns how many it now holds."""
        with self._db.atomic():
            self._db.conn.executemany("INSERT OR IGNORE INTO reused_replies VALUES (?, ?)", replies)
        return self._db.table("reused_replies").count

    def add_reported(self, role: str, model: str, at: CallPosition, usage: Usage) -> None:
        """Calls that the user's own code made. The first row has the tokens and dollars of them all."""
        self.ledger.charge(None, usage)
        for used in [usage, *[Usage()] * (usage.calls - 1)]:
            self._db.execute(
                "INSERT INTO calls (role, model, task, repeat, position, input_tokens, output_tokens, usd, key,"
                " seconds) VALUES (?,?,?,?,?,?,?,?,'',0)",
                [role, model, storable(at.task), at.repeat, at.step, used.input_tokens, used.output_tokens, used.usd],
            )

    def begin_call(self, key: str, role: str, model: str, at: CallPosition, request: Request, usd: float) -> int:
        """Until it ends, a call counts at the most that it can cost, so a crash cannot hide spending."""
        if self._unreplayed:
            raise InputError(self._refusal)
        require_room(self.file)
        # A solver's requests follow from its steps, and storing each would grow with the square of their number.
        messages = None if role == "solver" else to_column(request.messages)
        cursor = self._db.execute(
            "INSERT INTO calls (key, role, model, task, repeat, position, request, usd) VALUES (?,?,?,?,?,?,?,?)",
            [key, role, model, storable(at.task), at.repeat, at.step, messages, usd],
        )
        return cursor.lastrowid or 0

    def end_call(self, call: int, outcome: Reply | Exception, usage: Usage, seconds: float) -> None:
        reply, error = (to_column(asdict(outcome)), None) if isinstance(outcome, Reply) else (None, str(outcome))
        self._db.execute(
            "UPDATE calls SET reply = ?, error = ?, input_tokens = ?, output_tokens = ?, usd = ?, seconds = ?"
            " WHERE id = ?",
            [
                reply,
                error and storable(error),
                usage.input_tokens,
                usage.output_tokens,
                usage.usd,
                seconds,
                call,
            ],
        )

    def usage(self, by: Literal["role", "task"] = "role", ended: bool | None = None) -> dict[str, Usage]:
        """Of all calls, or only of those that have or have not ended."""
        rows = self._db.execute(
            f"SELECT {by}, count(*), sum(input_tokens), sum(output_tokens), sum(usd) FROM calls"
            f" WHERE :ended IS NULL OR :ended = (seconds IS NOT NULL) GROUP BY {by}",
            {"ended": ended},
        )
        return {name: Usage(*totals) for name, *totals in rows}

    def roles_that_replied(self) -> set[str]:
        return {role for (role,) in self._db.execute("SELECT DISTINCT role FROM calls WHERE reply IS NOT NULL")}

    def tool_call(self, key: str) -> tuple[int, dict[str, Any] | None]:
        """How often a write was begun, and the call's outcome. Begun with no outcome means in doubt."""
        row = self._db.conn.execute("SELECT begun, outcome FROM tool_calls WHERE key = ?", [key]).fetchone()
        return (row[0], row[1] and from_column(row[1])) if row else (0, None)

    def begun_writes(self, scope: str | None = None) -> dict[str, str]:
        """Their tools, by key: of one episode, or of all."""
        chosen, values = ("", []) if scope is None else ("AND scope = ?", [scope])
        return dict(self._db.execute(f"SELECT key, tool FROM tool_calls WHERE begun {chosen}", values).fetchall())

    def has_unscoped_write(self, tool: str, arguments: dict[str, Any]) -> bool:
        """Before format 5, a write did not name its episode."""
        query = "SELECT 1 FROM tool_calls WHERE begun AND scope = '' AND tool = ? AND arguments = ?"
        return bool(self._db.execute(query, [tool, to_column(arguments)]).fetchone())

    def unfinished_writes(self) -> list[tuple[str, dict[str, Any]]]:
        """The tool and the arguments of each."""
        rows = self._db.execute("SELECT tool, arguments FROM tool_calls WHERE begun AND outcome IS NULL")
        return [(tool, from_column(arguments)) for tool, arguments in rows]

    def forget_reads(self, only_failed: bool) -> None:
        """Writes stay, so that none is made twice."""
        self._db.execute(
            "DELETE FROM tool_calls WHERE NOT begun AND (NOT ? OR instr(outcome, '\"retryable\":true'))", [only_failed]
        )

    def begin_tool(self, key: str, tool: str, arguments: dict[str, Any], begun: int, scope: str = "") -> None:
        require_room(self.file)
        self._db.execute("PRAGMA synchronous = FULL")  # the intent must outlive a power cut
        self._db.execute(
            "REPLACE INTO tool_calls VALUES (?,?,?,?,NULL,?)", [key, tool, to_column(arguments), begun, scope]
        )
        self._db.execute("PRAGMA synchronous = NORMAL")

    def end_tool(self, key: str, tool: str, arguments: dict[str, Any], outcome: dict[str, Any]) -> None:
        self._db.execute(
            "INSERT INTO tool_calls VALUES (?,?,?,0,?,'') ON CONFLICT (key) DO UPDATE SET outcome = excluded.outcome",
            [key, tool, to_column(arguments), to_column(outcome)],
        )

    def tool_results(self) -> list[tuple[str, bool]]:
        """Each call that reached its tool, and whether it failed."""
        rows = self._db.execute("SELECT tool, outcome FROM tool_calls WHERE outcome IS NOT NULL")
        kinds = [(tool, from_column(outcome).get("failure", {}).get("kind")) for tool, outcome in rows]
        return [(tool, bool(kind)) for tool, kind in kinds if kind not in ("bad_arguments", "denied", "repeated")]

    def clock(self, key: str) -> tuple[float, int]:
        """The seconds that an episode has used, and the model replies that it had got by then."""
        row = self._db.execute("SELECT seconds, replies FROM clocks WHERE key = ?", [key]).fetchone()
        return (row[0], row[1]) if row else (0.0, 0)

    def set_clock(self, key: str, seconds: float, replies: int) -> None:
        self._db.execute("REPLACE INTO clocks VALUES (?,?,?)", [key, seconds, replies])
