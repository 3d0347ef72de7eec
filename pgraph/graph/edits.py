"""The edits that a refiner proposes, applied to a copy of the graph."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any, Self, TypeVar

from pydantic import ConfigDict, Field, JsonValue, model_validator

from pgraph.documents.schema import Schema
from pgraph.errors import suggestion
from pgraph.graph.expressions import ALWAYS
from pgraph.graph.schema import (
    END,
    START,
    ActionText,
    Edge,
    ExpressionText,
    FactName,
    Graph,
    Handler,
    Node,
    NodeId,
    NodeQuestion,
    NodeType,
    Parameter,
    Precondition,
    Procedure,
    Term,
    Text,
    ValueText,
)

Pair = tuple[str, str]
Named = TypeVar("Named", Parameter, Term)


class NodeChange(Schema):
    """Some fields of a node that exists. The rest stay as they are."""

    id: NodeId
    type: NodeType | None = None
    description: Text | None = None
    action: ActionText | None = None
    run: ActionText | None = None
    postcondition: ExpressionText | None = None
    terminal: bool | None = None
    auto: bool | None = None
    ask: dict[FactName, NodeQuestion] | None = None
    set: dict[FactName, ValueText | None] = Field(default_factory=dict)
    """A fact that the node sets keeps its place, a new one goes last, and null drops one."""

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if self.action and self.run:
            raise ValueError("a node has an `action` or a `run`, and not both")
        return self

    def apply(self, node: Node) -> Node:
        replaced = {"action": "", "run": ""} if self.action or self.run else {}
        facts = {name: text for name, text in (node.set | self.set).items() if text is not None}
        return Node.model_validate(node.model_dump() | replaced | self.model_dump(exclude_none=True) | {"set": facts})


class ParameterChange(Schema):
    value: JsonValue = None
    means: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_its_value(cls, data: Any) -> Any:
        if isinstance(data, Parameter):
            return data.model_dump()
        return data if isinstance(data, dict | ParameterChange) else {"value": data}


class TermChange(Schema):
    model_config = ConfigDict(serialize_by_alias=True)

    of: tuple[FactName, ...] | None = None
    means: Text | None = None
    formula: ValueText | None = Field(None, alias="is")

    @model_validator(mode="before")
    @classmethod
    def _from_a_term(cls, data: Any) -> Any:
        return data.model_dump() if isinstance(data, Term) else data


class RoutineEdits(Schema):
    """What can be changed in the main graph and in a procedure alike."""

    add_nodes: tuple[Node, ...] = ()
    """One whose id exists replaces that node, and keeps its edges."""
    delete_nodes: tuple[NodeId, ...] = ()
    """Their edges go with them."""
    change_nodes: tuple[NodeChange, ...] = ()
    add_edges: tuple[Edge, ...] = ()
    """One that replaces a deleted edge between the same nodes takes its place. Any other goes after its source's
    edges, but before their fallback. Edges that go to the same place keep the order that they have here."""
    delete_edges: tuple[Edge, ...] = ()
    """Only source and target count: every edge between the two goes."""
    handlers: tuple[Handler, ...] | None = None
    """All of them, in order, if any changes."""
    description: Text | None = None

    def lines(self) -> list[str]:
        return [
            *(f"- {edge.source} -> {edge.target}" for edge in self.delete_edges),
            *(f"- node {node_id}" for node_id in self.delete_nodes),
            *(f"+ node {node.id}" for node in self.add_nodes),
            *(f"~ node {change.id}" for change in self.change_nodes),
            *(f"+ {edge}" + (f" if {edge.condition!r}" if edge.condition else "") for edge in self.add_edges),
            *([f"~ handlers: {'; '.join(map(str, self.handlers)) or 'none'}"] if self.handlers is not None else []),
            *(["~ description"] if self.description is not None else []),
        ]

    def _unknown_nodes(self, nodes: Iterable[Node]) -> Iterator[str]:
        known = [node.id for node in (*nodes, *self.add_nodes)]
        for name in (change.id for change in self.change_nodes if change.id not in known):
            yield f"`change_nodes` names {name!r}, which is no node.{suggestion(name, known)}"

    def _applied(self, body: Graph) -> Graph:
        nodes = {node.id: node for node in body.nodes if node.id not in self.delete_nodes}
        nodes.update((node.id, node) for node in self.add_nodes)
        nodes.update((each.id, each.apply(nodes[each.id])) for each in self.change_nodes if each.id in nodes)
        return body.replace(
            nodes=tuple(nodes.values()),
            edges=self._edges(body),
            handlers=body.handlers if self.handlers is None else self.handlers,
            description=body.description if self.description is None else self.description,
        )

    def _edges(self, graph: Graph) -> tuple[Edge, ...]:
        cut, gone = set(map(_pair, self.delete_edges)), set(self.delete_nodes)
        forks: defaultdict[str, list[tuple[int, Edge]]] = defaultdict(list)
        for slot, edge in enumerate(graph.edges):
            if _pair(edge) not in cut and gone.isdisjoint(_pair(edge)):
                forks[edge.source].append((slot, edge))
        # An added edge shares the slot of the sibling that it stands beside, so that the rest keep their order.
        before, after = [], []
        for spare, edge in enumerate(_fallbacks_last(dict.fromkeys(self.add_edges)), len(graph.edges)):
            fork = forks[edge.source]
            if edge not in (kept := [each for _, each in fork]):
                rank = _rank(edge, kept, graph.edges_from(edge.source))
                if rank < len(fork):
                    before.append((fork[rank][0], edge))
                else:
                    after.append((fork[-1][0] if fork else spare, edge))
        return tuple(edge for _, edge in sorted(chain(before, *forks.values(), after), key=itemgetter(0)))


class ProcedureEdits(RoutineEdits):
    """Changes to a procedure. With `nodes`, it is written anew, and all else that is given applies to those."""

    inputs: tuple[FactName, ...] | None = None
    outputs: tuple[FactName, ...] | None = None
    nodes: tuple[Node, ...] | None = None
    edges: tuple[Edge, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_a_procedure(cls, data: Any) -> Any:
        return dict(data) if isinstance(data, Procedure) else data

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.edges and self.nodes is None:
            raise ValueError("`edges` needs `nodes`. To change only some edges, give `add_edges` and `delete_edges`")
        return self

    def lines(self) -> list[str]:
        heads = [f"~ {name}" for name in ("inputs", "outputs") if getattr(self, name) is not None]
        if self.nodes is None:
            return [*super().lines(), *heads]
        return RoutineEdits(add_nodes=self.nodes, add_edges=self.edges).lines()

    def apply(self, procedure: Procedure | None) -> Procedure:
        """`Start` and `End` are supplied where edges use them."""
        if procedure is None or self.nodes is not None:
            procedure = Procedure(nodes=self.nodes or (), edges=self.edges)
        body = self._applied(_body(procedure))
        missing = {end for edge in body.edges for end in _pair(edge)} - body.by_id.keys()
        return Procedure(
            description=body.description,
            inputs=procedure.inputs if self.inputs is None else self.inputs,
            outputs=procedure.outputs if self.outputs is None else self.outputs,
            handlers=body.handlers,
            nodes=(*(Node(id=name, type="STATE") for name in (START, END) if name in missing), *body.nodes),
            edges=body.edges,
        )


class Edits(RoutineEdits):
    """Changes to a graph. Deletions apply before additions, and what is already so is left as it is."""

    add_preconditions: tuple[Precondition, ...] = ()
    delete_preconditions: tuple[NodeId, ...] = ()
    """Tools, each of which loses all its preconditions."""
    start: NodeId | None = None
    """The new start node, if it changes."""
    parameters: dict[FactName, ParameterChange] = Field(default_factory=dict)
    """New ones, and the fields that change in those that exist. Likewise `terms` and `procedures`."""
    terms: dict[FactName, TermChange] = Field(default_factory=dict)
    procedures: dict[FactName, ProcedureEdits] = Field(default_factory=dict)
    delete_parameters: tuple[FactName, ...] = ()
    delete_terms: tuple[FactName, ...] = ()
    delete_procedures: tuple[FactName, ...] = ()

    @classmethod
    def between(cls, old: Graph, new: Graph) -> "Edits":
        """The edits that make the old graph behave exactly as the new one, the priority of its edges included.

        A new graph with no description keeps the old one's.
        """
        if old.digest == new.digest:
            return cls()
        tools = dict.fromkeys(each.tool for each in (*old.preconditions, *new.preconditions))
        changed = [tool for tool in tools if _of_tool(old.preconditions, tool) != _of_tool(new.preconditions, tool)]
        procedures = {name: _procedure_edits(old.procedures.get(name), each) for name, each in new.procedures.items()}
        fields = dict(_routine_edits(_body(old), _body(new).replace(description=new.description or old.description)))
        for section in ("parameters", "terms"):
            was, now = getattr(old, section), getattr(new, section)
            fields[section] = {name: part for name, part in now.items() if not _is_same(was.get(name), part)}
            fields[f"delete_{section}"] = [name for name in was if name not in now]
        return cls(
            **fields,
            add_preconditions=tuple(each for each in new.preconditions if each.tool in changed),
            delete_preconditions=tuple(tool for tool in changed if _of_tool(old.preconditions, tool)),
            start=new.start if new.start != old.start else None,
            procedures={name: edits for name, edits in procedures.items() if edits != ProcedureEdits()},
            delete_procedures=tuple(name for name in old.procedures if name not in new.procedures),
        )

    @property
    def count(self) -> int:
        return len(self.lines())

    def lines(self) -> list[str]:
        return [
            *(f"- preconditions of {tool}" for tool in self.delete_preconditions),
            *(f"- parameter {name}" for name in self.delete_parameters),
            *(f"- term {name}" for name in self.delete_terms),
            *(f"- procedure {name}" for name in self.delete_procedures),
            *super().lines(),
            *(f"+ {precondition}" for precondition in self.add_preconditions),
            *([f"+ start at {self.start}"] if self.start else []),
            *(f"+ parameter {name}" for name in self.parameters),
            *(f"+ term {name}" for name in self.terms),
            *(f"{line} (in {name})" for name, edits in self.procedures.items() for line in edits.lines()),
        ]

    def misfits(self, graph: Graph) -> Iterator[str]:
        """Changes to what the graph does not have, which `apply` leaves out."""
        yield from self._unknown_nodes(graph.nodes)
        for name, edits in self.procedures.items():
            nodes = edits.nodes or (graph.procedures[name].nodes if name in graph.procedures else ())
            yield from (f"In {name!r}, {message}" for message in edits._unknown_nodes(nodes))
        edited = self.apply(graph)
        for name in (each for each in self.parameters if each not in edited.parameters):
            yield f"The new parameter {name!r} needs a `value`.{suggestion(name, graph.parameters)}"
        for name in (each for each in self.terms if each not in edited.terms):
            yield f"The new term {name!r} needs an `is`.{suggestion(name, graph.terms)}"

    def apply(self, graph: Graph) -> Graph:
        preconditions = [each for each in graph.preconditions if each.tool not in self.delete_preconditions]
        procedures = {name: each for name, each in graph.procedures.items() if name not in self.delete_procedures}
        procedures |= {name: edits.apply(procedures.get(name)) for name, edits in self.procedures.items()}
        return self._applied(graph).replace(
            start=self.start or graph.start,
            preconditions=tuple(dict.fromkeys((*preconditions, *self.add_preconditions))),
            parameters=_changed(Parameter, graph.parameters, self.delete_parameters, self.parameters, "value"),
            terms=_changed(Term, graph.terms, self.delete_terms, self.terms, "is"),
            procedures=procedures,
        )


def reassembled(graph: Graph, nodes: Iterable[Node] | None = None, edges: Iterable[Edge] | None = None) -> Graph:
    """The graph with these in place of `all_nodes` or `all_edges`. Each goes where its full name says."""

    def located(full_name: str) -> tuple[str, str]:
        routine, slash, name = full_name.partition("/")
        return (routine, name) if slash and routine in graph.procedures else ("", full_name)

    parts: dict[str, dict[str, list[Any]]] = {name: {"nodes": [], "edges": []} for name in graph.routines}
    for node in graph.all_nodes if nodes is None else nodes:
        routine, name = located(node.id)
        parts[routine]["nodes"].append(Node(**dict(node.model_dump(), id=name)))
    for edge in graph.all_edges if edges is None else edges:
        routine, source = located(edge.source)
        parts[routine]["edges"].append(edge.model_copy(update={"source": source, "target": located(edge.target)[1]}))
    return graph.replace(**parts[""], procedures={name: dict(p) | parts[name] for name, p in graph.procedures.items()})


def _changed(
    kind: type[Named], old: Mapping[str, Named], gone: Collection[str], changes: Mapping[str, Schema], needed: str
) -> dict[str, Named]:
    parts = {name: part for name, part in old.items() if name not in gone}
    for name, change in changes.items():
        fields = (parts[name].model_dump() if name in parts else {}) | change.model_dump(exclude_none=True)
        if needed in fields:
            parts[name] = kind.model_validate(fields)
    return parts


def _is_same(old: Schema | None, new: Schema) -> bool:
    """Unlike `==`, it tells 1 from true, and sees the order of a table."""
    return old is not None and old.model_dump_json() == new.model_dump_json()


def _body(routine: Graph | Procedure) -> Graph:
    return Graph(description=routine.description, handlers=routine.handlers, nodes=routine.nodes, edges=routine.edges)


def _procedure_edits(old: Procedure | None, new: Procedure) -> ProcedureEdits:
    if old is None:
        return ProcedureEdits.model_validate(new)
    heads = {name: getattr(new, name) for name in ("inputs", "outputs") if getattr(old, name) != getattr(new, name)}
    return ProcedureEdits() if old == new else ProcedureEdits(**dict(_routine_edits(_body(old), _body(new))), **heads)


def _routine_edits(old: Graph, new: Graph) -> RoutineEdits:
    # Added again, an edge that its fallback shuts out would go before that, and come to life.
    dead = _shut_out(new.edges)
    new = new.replace(edges=tuple(edge for edge in new.edges if edge not in dead)) if dead else new
    gone = [node.id for node in old.nodes if node.id not in new.by_id]
    # Order counts among a tool's nodes and among a node's edges. Where it comes out wrong, they are written anew.
    result = _edits_between(old, new, gone, rewritten=())._applied(old)
    moved = [node.id for node in old.nodes if _rivals(result, node.id) != _rivals(new, node.id)]
    gone += [name for name in moved if name not in gone]
    result = _edits_between(old, new, gone, rewritten=())._applied(old)
    sources = {edge.source for edge in new.edges}
    return _edits_between(old, new, gone, {name for name in sources if _fork(result, name) != _fork(new, name)})


def _pair(edge: Edge) -> Pair:
    return edge.source, edge.target


def _shut_out(edges: Iterable[Edge]) -> set[Edge]:
    """Those that come after an ALWAYS edge of their source, and so are never taken."""
    fallbacks: dict[tuple[str, bool], Edge] = {}
    dead = set()
    for edge in dict.fromkeys(edges):
        fallback = fallbacks.get((edge.source, edge.on_error))
        if edge.when == ALWAYS:
            fallbacks.setdefault((edge.source, edge.on_error), edge)
        elif fallback and not (fallback.condition and edge.condition and not edge.when):
            dead.add(edge)
    return dead


def _fallbacks_last(edges: Collection[Edge]) -> list[Edge]:
    forks = {(edge.source, edge.on_error) for edge in _shut_out(edges)}
    return sorted(edges, key=lambda edge: edge.when == ALWAYS and (edge.source, edge.on_error) in forks)


def _rank(new: Edge, kept: Sequence[Edge], old: Sequence[Edge]) -> int:
    """How many of its source's kept edges come before a new one. `old` has the deleted ones too."""
    replaced = [each for each in old if each not in kept and (each.target, each.on_error) == (new.target, new.on_error)]
    if replaced:
        closest = next((each for each in replaced if each.when == new.when), replaced[0])
        return sum(each in kept for each in old[: old.index(closest)])
    return next((rank for rank, each in enumerate(kept) if _is_fallback(each, new)), len(kept))


def _is_fallback(edge: Edge, new: Edge) -> bool:
    """Whether code would always take the edge in place of a new one behind it."""
    is_bare = not (edge.when or edge.condition)
    return edge.on_error == new.on_error and (edge.when == ALWAYS or (is_bare and new.when not in ("", ALWAYS)))


def _fork(graph: Graph, source: str) -> list[Edge]:
    return list(dict.fromkeys(graph.edges_from(source)))


def _rivals(graph: Graph, node_id: str) -> list[Node]:
    """The nodes that call the same tool as this one."""
    node = graph.by_id.get(node_id)
    return graph.nodes_for(node.tool) if node and node.tool else []


def _edits_between(old: Graph, new: Graph, gone: Collection[str], rewritten: Collection[str]) -> RoutineEdits:
    """`gone` are the nodes to delete, and `rewritten` those whose edges are all deleted and added again."""
    left = [edge for edge in old.edges if edge.source not in gone and edge.target not in gone]
    cut = dict.fromkeys(_pair(edge) for edge in left if edge not in new.parts or edge.source in rewritten)
    kept = {edge for edge in left if _pair(edge) not in cut}
    return RoutineEdits(
        add_nodes=tuple(node for node in new.nodes if node.id in gone or node not in old.parts),
        delete_nodes=tuple(gone),
        add_edges=tuple(edge for edge in new.edges if edge not in kept),
        delete_edges=tuple(Edge(source=source, target=target) for source, target in cut),
        handlers=new.handlers if new.handlers != old.handlers else None,
        description=new.description if new.description != old.description else None,
    )


def _of_tool(preconditions: Iterable[Precondition], tool: str) -> list[Precondition]:
    return [each for each in preconditions if each.tool == tool]
