"""An agent's questions to a person. Like approvals, they are stored, and a resumed run finds the answers."""

from typing import Any

from pgraph.core.episode import Episode, Step
from pgraph.core.oversight import Declined, Oversight, Query
from pgraph.core.stages import enter, leave
from pgraph.core.text import digest
from pgraph.runtime.tools.doubts import Waiting
from pgraph.store.questions import Questions


class StoredOversight(Oversight):
    """Serves one episode."""

    has_person = True

    def __init__(self, questions: Questions, episode: Episode) -> None:
        self._questions, self._episode = questions, episode
        self._shown: list[dict[str, Any]] = []
        self._answered: list[dict[str, Any]] = []
        self._replies: list[dict[str, str]] = []

    def consult(self, query: Query, node: str | None = None, edges: tuple[int, ...] = ()) -> str:
        leave("information is missing" if query.kind == "information" else "not sure")
        enter("human_approval", f"the {query.asker}")
        # An answer holds for this very question at this very place, and for no other.
        key = digest([len(self._episode.steps), len(self._answered), query])
        question = self._questions.ask(key, query.kind, query.asker, query.subject, query.text)
        if question.answer is None:
            step = Step(text=query.text, node=node, edges=list(edges), shown=self._shown, asked=self._answered)
            raise Waiting(question, step)
        record = {"question": query.text, "approved": question.answer, "by": question.by, "at": question.answered}
        if question.answer and query.kind == "information":
            self._replies.append({"question": query.text, "answer": question.result})
            self._answered.append(self._replies[-1] | {"by": question.by, "at": question.answered})
            leave("answered")
            return str(question.result)
        self._answered.append(record)
        leave("approved" if question.answer else "denied")
        if not question.answer:
            raise Declined(f"{query.text} {question.by} said no. {question.note}".strip())
        return ""

    def show(self, role: str, payload: dict[str, Any]) -> None:
        self._shown.append({"role": role, **payload})

    def take_notes(self) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        notes, self._shown, self._answered = (self._shown, self._answered), [], []
        return notes

    @property
    def replies(self) -> list[dict[str, str]]:
        return self._replies
