"""Which ways on are open. One that cannot be judged is never passed over as if it were closed."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from pgraph.graph.expressions import AbsentFact, Facts, Unsettled, expression
from pgraph.graph.schema import Edge, Handler

NO_NUMBER = -1
"""Of a way that is no edge of the graph: into or out of a procedure, or on after a handler."""


class Fault(ValueError):
    """An expression failed. The message names its node, its place and the cause."""


class Branch(NamedTuple):
    """A way on."""

    number: int
    edge: Edge
    certain: bool = True
    """If not, it or a way before it rests on prose or on what is not known, and code cannot take it."""
    doubt: str = ""
    """Why its `when` could not be judged."""
    is_broken: bool = False
    """The doubt is the expression's fault, and not the facts'."""
    faults: tuple[str, ...] = ()
    """The doubts that taking it would pass over, its own among them, unless prose lets a model judge."""
    handler: Handler | None = None
    absent: str = ""
    """The fact that its `when` lacked."""

    @property
    def test(self) -> str:
        return self.edge.when or self.edge.condition


Candidate = tuple[Branch, Facts]
"""A way that may be open, and what its `when` reads."""


def open_branches(candidates: Iterable[Candidate], verdicts: Mapping[str, bool]) -> list[Branch]:
    """By priority. The first true `when` outranks the ways after it. `verdicts` settle what code cannot."""
    found: list[Branch] = []
    winner, faults, is_clear = None, tuple[str, ...](), True
    for branch, scope in candidates:
        edge = branch.edge
        # Prose beside a `when` may be what tells it from another edge, so a model gets to compare them.
        if winner and not (edge.when == winner.when or (winner.condition and edge.condition and not edge.when)):
            continue
        if branch.number == NO_NUMBER and (winner or any(each.certain for each in found)):
            break
        holds, branch = (True, branch) if winner and edge.when else _judged(branch, scope, verdicts)
        if holds is False:
            continue
        if branch.is_broken or (branch.doubt and not edge.condition):
            faults += (branch.doubt,)
        is_clear = is_clear and bool(holds)
        found.append(branch if is_clear else branch._replace(certain=False, faults=faults))
        winner = winner or (edge if holds and edge.when else None)
    return found if is_clear else _without_idle_doubts(found)


def _judged(branch: Branch, scope: Facts, verdicts: Mapping[str, bool]) -> tuple[bool | None, Branch]:
    if not branch.edge.when:
        return verdicts.get(branch.test) if branch.test else True, branch
    try:
        return expression(branch.edge.when).verdict(scope), branch
    except (AbsentFact, ValueError) as error:
        if branch.test in verdicts:
            return verdicts[branch.test], branch
        place = "a handler" if branch.handler else f"the edge to {branch.edge.target!r}"
        doubt = fault(branch.edge.source, f"the `when` of {place}", error)
        if isinstance(error, AbsentFact):
            return None, branch._replace(doubt=doubt, absent=str(error))
        return None, branch._replace(doubt=doubt, is_broken=not isinstance(error, Unsettled))


def _without_idle_doubts(found: list[Branch]) -> list[Branch]:
    """Where every way leads to one node and the last is true, nothing hangs on the others."""
    *others, last = found
    is_idle = all(each.doubt and not each.is_broken and each.edge.target == last.edge.target for each in others)
    is_true = last.number != NO_NUMBER and not last.doubt and bool(last.edge.when or not last.edge.condition)
    return [last._replace(certain=True, faults=())] if is_idle and is_true else found


def binding_choices(
    branches: Callable[[Mapping[str, bool]], list[Branch]], judge: Callable[[Branch], bool], has_model: bool
) -> list[Branch]:
    """The one way that code takes or, with a model, all that it may choose from. Raises Fault.

    A model reads prose. Whatever else cannot be judged goes to `judge`.
    """
    verdicts: dict[str, bool] = {}
    while True:
        found = branches(verdicts) if has_model else branches(verdicts)[:1]
        if broken := next((branch for branch in found if branch.is_broken), None):
            raise Fault(broken.doubt)
        if has_model:
            unjudged = [branch for branch in found if branch.doubt and not branch.edge.condition]
        else:
            unjudged = [branch for branch in found if not branch.certain]
        if not unjudged:
            return found
        verdicts[unjudged[0].test] = judge(unjudged[0])


def fault(node: str, place: str, error: Exception) -> str:
    cause = f"there is no fact {str(error)!r}." if isinstance(error, AbsentFact) else error
    if isinstance(error, AbsentFact) and str(error) == "result":
        cause = f"{cause} To compare the text of a result that has fields, write str(result)."
    return f"At {node!r}, in {place}: {cause}"
