"""What lies ahead of a position: the raw two hops, and the next steps once `when` is resolved."""

from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from pgraph.graph.branches import NO_NUMBER, Branch
from pgraph.graph.expressions import ALWAYS, Facts
from pgraph.graph.schema import Edge, Graph, Node
from pgraph.graph.walker import MAX_PASSES, DeadEnd, Position

_State = tuple[str, str, int, int]
"""A node, what is pending there, and the identity of its facts and callers. Ways to one state go on as one."""


@dataclass(frozen=True)
class Route:
    """The ways to one next tool call or end, through any nodes that call nothing, and into and out of procedures."""

    position: Position
    """At the target, by the first of the ways."""
    branches: tuple[Branch, ...] = ()
    """Those of all the ways, each after those that lead to it."""

    @property
    def target(self) -> Node:
        return self.position.node

    @property
    def edges(self) -> tuple[Edge, ...]:
        return tuple(branch.edge for branch in self.branches if branch.number != NO_NUMBER)


def one_hop(graph: Graph, node_id: str) -> list[Edge]:
    """A node's edges, with the first of the procedure that it runs, or those of the nodes that it returns to."""
    node = graph.by_id[node_id]
    sources = [graph.routines[node.procedure].start, node_id] if node.procedure else [node_id]
    if node.routine and node_id in graph.routines[node.routine].ends:
        sources = [runner.id for runner in graph.runners[node.routine]]
    return [edge for source in sources for edge in graph.edges_from(source)]


def two_hops(graph: Graph, node_id: str) -> list[Edge]:
    first = one_hop(graph, node_id)
    neighbours = dict.fromkeys(edge.target for edge in first if edge.target != node_id)
    return [*first, *(edge for neighbour in neighbours for edge in one_hop(graph, neighbour))]


def routes_from(origin: Position) -> list[Route]:
    """Edges that may yet turn out true stay open, since a model will judge."""
    origin = origin.unasked()
    if origin.due:
        return [Route(origin)]
    ways_in: defaultdict[_State, list[tuple[_State, Branch]]] = defaultdict(list)
    reached = {_state(origin): origin}
    targets: dict[_State, Position] = {}
    queue = deque([] if origin.is_end else [origin])
    most = (MAX_PASSES + len(origin.graph.all_edges)) * (3 if origin.graph.procedures else 1)  # in, out and on
    while queue and len(reached) <= most:
        here = queue.popleft()
        branches = here.branches()
        # Only code can go round a loop. Where a model must judge, one round shows all that it could choose.
        is_decided = here.certain and not here.faults and all(branch.certain for branch in branches)
        for branch in branches:
            if not is_decided and here.has_taken(branch):
                continue
            with suppress(DeadEnd):
                ahead = here.take(branch).unasked()
                ways_in[state := _state(ahead)].append((_state(here), branch))
                if ahead.due or ahead.is_end:
                    targets.setdefault(state, ahead)
                elif reached.setdefault(state, ahead) is ahead:
                    queue.append(ahead)
    return [Route(position, _leading_to(state, ways_in)) for state, position in targets.items()]


def decided(origin: Position) -> Position:
    """As far as the graph goes before it reaches a call or needs a model's judgement."""
    here = origin.unasked()
    with suppress(DeadEnd):
        while not (here.due or here.is_end) and len(ways := here.branches()) == 1 and ways[0].certain:
            here = here.take(ways[0]).unasked()
    return here


def _state(position: Position) -> _State:
    stage = position.pending or ("failed" if position.failure is not None else "")
    return position.node.id, stage, id(position.ledger), id(position.caller)


def _leading_to(target: _State, ways_in: dict[_State, list[tuple[_State, Branch]]]) -> tuple[Branch, ...]:
    """A search backwards, which lists a state's ways in only after those of the states before it."""
    ordered: dict[tuple[int, str, str], Branch] = {}
    seen, stack = {target}, [target]
    while stack:
        earlier = next((source for source, _ in ways_in[stack[-1]] if source not in seen), None)
        if earlier is None:
            ordered |= {(way.number, way.edge.source, way.edge.target): way for _, way in ways_in[stack.pop()]}
        else:
            seen.add(earlier)
            stack.append(earlier)
    return tuple(ordered.values())


def next_steps(graph: Graph, node_id: str | None, facts: Facts) -> list[Route]:
    """Routes onward from a node whose call has worked, or with None from the beginning, on these facts alone."""
    node = graph.by_id[node_id or graph.start]
    alone = Position.on(graph, node, facts)
    position = Position.on(graph, graph.by_id[graph.start], facts).at(node) or alone
    return routes_from(position if node_id is None and position.pending else position.done())


def beyond(position: Position) -> list[Node]:
    """The second hop: every call or end that may follow the node's own, whatever that returns."""
    graph, found = position.graph, dict[str, Node]()
    # Each entry is a node that has done its work, with the nodes that wait for its procedure, innermost first.
    queue = [(position.node, tuple(frame.node for frame in position.frames))]
    seen: set[tuple[str, ...]] = set()

    def reach(node: Node, waiting: tuple[Node, ...]) -> None:
        if len(seen) > MAX_PASSES + len(graph.all_edges) or (key := (node.id, *(n.id for n in waiting))) in seen:
            return
        seen.add(key)
        if node.procedure:
            reach(graph.by_id[graph.routines[node.procedure].start], (node, *waiting))
        elif node.tool or node.id in graph.ends:
            found[node.id] = node
        else:
            queue.append((node, waiting))

    for node, waiting in queue:
        if waiting and node.id in graph.routines[node.routine].ends:
            queue.append((waiting[0], waiting[1:]))
        elif node.id in graph.ends:
            found.update({} if node is position.node else {node.id: node})
        else:
            for edge in _possible(graph, node):
                reach(graph.by_id[edge.target], waiting)
    return list(found.values())


def _possible(graph: Graph, node: Node) -> Iterator[Edge]:
    has_fallback = False
    for edge in graph.edges_from(node.id):
        if not (edge.on_error or graph.is_placeholder(edge) or (has_fallback and edge.when != ALWAYS)):
            has_fallback = has_fallback or (edge.when == ALWAYS and not edge.condition)
            yield edge


def ruled_out(position: Position, tool: str) -> str:
    """Why the facts close every way from the start to a tool of the main graph, or "" if one is open."""
    graph = position.graph
    if any(node.routine for node in graph.nodes_for(tool)):
        return ""  # a procedure's facts are not known from outside it
    start = graph.by_id[graph.start]
    reached = [here.node.id for here in _open_from(position.at(start) or position, [start], past_doubts=True)]
    if any(graph.by_id[name].tool == tool for name in reached):
        return ""
    closed = [edge for name in reached for edge in graph.edges_from(name) if edge.target not in reached]
    seen = set(reached)
    edge = next((edge for edge in closed if tool in _tools_beyond(graph, edge.target, seen)), None)
    return f"the facts close the edge {edge}" if edge else ""


def retraced(at: Position, since: Node | None) -> Position:
    """A position that no way led to, with the guesses of a way that would have: from the start, or from `since`."""
    guessed, doubt, here = at.guessed, at.doubt, at
    for frame in (None, *at.frames):
        if frame:
            here = replace(at, node=frame.node, ledger=frame.ledger, caller=frame.caller)
        if way := _way_to(here, since, past_doubts=False) or _way_to(here, since, past_doubts=True):
            guessed, doubt = guessed or way.guessed, doubt or way.doubt
    return replace(at, guessed=guessed, doubt=doubt)


def handler_doubt(position: Position, node: Node) -> str:
    """For a node that only handlers lead to: the fault of a `when` that cannot be judged now, on the way to one."""
    graph, procedures = position.graph, [node.routine]
    for name in procedures:
        procedures += {runner.routine for runner in graph.runners.get(name, ())}.difference(procedures)
    for routine in graph.routines.values():
        ledger = position.ledger if routine.name == position.node.routine else position.past.ledger
        here = Position(graph, graph.by_id[routine.start], ledger, position.past, pending="handlers")
        for way in here.branches():
            if way.faults and way.handler and way.handler.procedure in procedures:
                return way.faults[0]
    return ""


def _way_to(goal: Position, since: Node | None, past_doubts: bool) -> Position | None:
    """Within its procedure, to its node or to another with that tool."""
    node, first = goal.node, goal.graph.by_id[goal.routine.start]
    origins = [first, since] if since and since.routine == node.routine and since is not node else [first]
    for here in _open_from(goal, origins, past_doubts):
        if here.node is node or (node.tool and here.node.tool == node.tool and here.node not in origins[1:]):
            return here
    return None


def _open_from(position: Position, origins: list[Node], past_doubts: bool) -> Iterator[Position]:
    """At each node that the facts leave open."""
    graph, seen = position.graph, {node.id for node in origins}
    queue = [replace(position, node=node, pending="", failure=None) for node in origins]
    for reached in queue:
        yield (here := _passed_through(reached))
        ways = [(way.edge.target, way.faults) for way in here.branches() if way.number != NO_NUMBER]
        for target, faults in [*ways, *((edge.target, ()) for edge in graph.edges_from(here.node.id) if edge.on_error)]:
            if target not in seen and (past_doubts or not faults):
                seen.add(target)
                doubt = here.doubt or "".join(faults[:1])
                queue.append(replace(here, node=graph.by_id[target], guessed=here.guessed or bool(doubt), doubt=doubt))


def _passed_through(here: Position) -> Position:
    """With the answers and facts that its node has not given yet, unless those would rest on a call."""
    node = here.node
    unasked = tuple(name for name in node.ask if name not in here.ledger.answers)
    here = replace(here, wanted=unasked, pending="call").unasked()
    is_computed = not (node.tool or node.run or node.set.keys() <= here.facts.keys())
    return here.done() if is_computed else replace(here, pending="")


def _tools_beyond(graph: Graph, node_id: str, seen: set[str]) -> Iterator[str | None]:
    """Adds to `seen`, so that no node is searched twice."""
    stack = [node_id]
    while stack:
        if (name := stack.pop()) not in seen:
            seen.add(name)
            yield graph.by_id[name].tool
            stack += [edge.target for edge in graph.edges_from(name)]
