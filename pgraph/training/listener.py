"""Events of a run, for a user's own logging."""

from pgraph.core.episode import Episode
from pgraph.core.plugins import blamed
from pgraph.core.purpose import Purpose
from pgraph.evolution.history import Round
from pgraph.graph.schema import Graph


class Listener:
    """Subclass this, and override the events that you want. A resumed run reports only what is new.

    ```python
    class Printer(pgraph.Listener):
        def on_round(self, round, graph):
            print(round.number, round.decision, round.validation)
    ```
    """

    def on_round(self, round: Round, graph: Graph) -> None:
        """A round was decided and stored. `graph` is the retained graph after it."""

    def on_episode(self, episode: Episode, purpose: Purpose) -> None:
        """An episode was scored and stored. Test episodes come here too, with `purpose.phase == "test"`."""


class Blaming(Listener):
    """Turns a listener's exception into an error that names it."""

    def __init__(self, listener: Listener) -> None:
        self._listener, self._name = listener, type(listener).__name__

    def on_round(self, round: Round, graph: Graph) -> None:
        with blamed(f"{self._name}.on_round"):
            self._listener.on_round(round, graph)

    def on_episode(self, episode: Episode, purpose: Purpose) -> None:
        with blamed(f"{self._name}.on_episode"):
            self._listener.on_episode(episode, purpose)
