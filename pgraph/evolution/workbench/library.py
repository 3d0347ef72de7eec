"""The tools that only read what is stored. They load no environment, so a command that uses them starts at once."""

import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pgraph.errors import suggestion
from pgraph.evolution.workbench.tables import Mistake, Tables
from pgraph.secrecy import hide

if TYPE_CHECKING:
    from pgraph.core.episode import Episode
    from pgraph.graph.schema import Graph

LONGEST_NOTES = 4000


class Answer(NamedTuple):
    text: str
    is_refusal: bool = False


class Archive:
    """A docstring of a tool is what a model is told of it."""

    def __init__(self, run: Path) -> None:
        self.run, self.tables = run, Tables(run)

    @property
    def tools(self) -> dict[str, Callable[..., Awaitable[str]]]:
        return {"query": self.query, "episode": self.episode, "note": self.note}

    async def serve(self, tool: str, arguments: dict[str, Any], call: str | None = None) -> Answer:
        """The one way to a tool. Its answer is cleaned and counted, and a numbered `call` is answered only once."""
        conversation = self.tables.get("conversation")
        if call and (logged := self.tables.logged(conversation, call)):
            return Answer(*logged)
        try:
            answer = Answer(await self._answer(tool, arguments))
        except Mistake as cause:
            answer = Answer(str(cause), is_refusal=True)
        answer = answer._replace(text=self.cleaned(answer.text))
        self.tables.log(conversation, call, tool, arguments, *answer)
        return answer

    async def _answer(self, tool: str, arguments: dict[str, Any]) -> str:
        return await self.tools[tool](**arguments)

    def cleaned(self, text: str) -> str:
        """Without secrets, and without the paths that lead to the other tasks."""
        for path in self.tables.get("private_paths") or ():
            text = re.sub(rf"{re.escape(path)}(?![\w-])", "...", text)
        return str(hide(text))

    async def query(self, sql: str, graph: str | None = None) -> str:
        """Run one read-only SQLite query. `tasks` and `steps` are of `graph`: by default the one that ran last."""
        return self.tables.query(sql, graph or self.tables.get("latest"))

    async def episode(
        self, task: str, steps: str = "", facts: bool = False, expression: str = "", graph: str | None = None
    ) -> str:
        """Show a task's episode, or its `steps`, such as "7", "10-20" or "-5" for the last five.

        `facts` adds what the graph computed. With an `expression`, show only its value after each of those steps.
        """
        from pgraph.evolution.workbench import transcripts

        used, episode = self._stored(task, graph)
        chosen = transcripts.span(steps, len(episode.steps))
        if expression:
            return transcripts.values(used, episode, expression, chosen)
        return transcripts.transcript(used, episode, chosen, facts)

    async def note(self, text: str) -> str:
        """Replace your notes, which are all that you will remember in a later round. Keep findings, not a diary."""
        if len(text) > LONGEST_NOTES:
            raise Mistake(f"The notes have {len(text):,} characters. Shorten them to {LONGEST_NOTES:,}.")
        self.tables.set(notes=text.strip())
        return "Noted."

    def _require_task(self, task: str) -> None:
        """A held-out task gets the very answer that a made-up one does."""
        if task not in (known := [name for (name,) in self.tables.rows("SELECT task FROM inputs")]):
            raise Mistake(f"No training task has that id.{suggestion(task, known)}")

    def _stored(self, task: str, name: str | None) -> "tuple[Graph, Episode]":
        from pgraph.store.database import read_database
        from pgraph.store.records import Records

        self._require_task(task)
        name = name or self.tables.get("latest")
        digest = self.tables.digest_of(name)
        with read_database(self.run) as db:
            records = Records(db)
            if episode := records.episode(task, 0, self.tables.get(f"agent of {digest}")):
                return records.graph(digest), episode
        raise Mistake(f"{name} has not run on this task. `try` runs it.")
