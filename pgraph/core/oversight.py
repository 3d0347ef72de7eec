"""A person's part in an agent's decisions: answering its questions, and reading what its models were shown."""

from typing import Any, Literal, NamedTuple


class Query(NamedTuple):
    kind: Literal["information", "confidence"]
    asker: str
    """A role, or a node's id."""
    text: str
    subject: dict[str, Any]
    """The fact that is wanted, or the route, plan or result in doubt."""


class Declined(Exception):
    """A person said no. The episode ends as `denied`."""


class Oversight:
    """Here nobody is there, as in every episode that is scored: a person's help would count as the agent's."""

    has_person = False

    def consult(self, query: Query, node: str | None = None, edges: tuple[int, ...] = ()) -> str | None:
        """A person's answer, which is "" for an approval, or None if nobody is there. Raises Waiting or Declined.

        `node` and `edges` say where a strict run stands, and how it got there from the step before.
        """
        return None

    def show(self, role: str, payload: dict[str, Any]) -> None:
        """A model that chooses is sent this request."""

    def take_notes(self) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """What was shown and what was answered since they were last taken."""
        return [], []

    @property
    def replies(self) -> list[dict[str, str]]:
        """Each `question` for information so far, with its `answer`."""
        return []
