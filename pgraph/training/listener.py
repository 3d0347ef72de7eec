"""Events of a run, for a user's own logging."""

from pgraph.core.episode import Episode
from pgraph.core.purpose import Purpose
from pgraph.evolution.history import Round
from pgraph.graph.schema import Graph


class Listener:
    """Subclass this, and override the events that you want, plain or async. A resumed run reports only what is new.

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
