"""The parts of a graph, and the graph. All are immutable; `checks` judges whether they fit together."""

import hashlib
import json
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    SerializerFunctionWrapHandler,
    StringConstraints,
    field_validator,
    model_serializer,
    model_validator,
)

from pgraph.documents.schema import Place, Schema
from pgraph.graph.actions import parse_action
from pgraph.graph.expressions import ALWAYS, Facts, LookupTable, Scope, expression

START = "Start"
END = "End"
FORMAT = 2
QUOTED = re.compile(r"\{\{([^\W\d]\w*)\}\}|\{([^\W\d]\w*)\}")
"""In a text, `{name}` quotes a parameter, and `{{name}}` stands for the braces themselves."""


def braces_as_text(text: str) -> str:
    """For a text that was written with no thought of parameters."""
    return re.sub(r"\{[^\W\d]\w*\}", r"{\g<0>}", text)


def _expression_text(value: Any) -> Any:
    if isinstance(value, bool):
        return ALWAYS if value else "false"
    if not isinstance(value, str) or not value.strip():
        return "" if isinstance(value, str) else value
    expression(value)
    return ALWAYS if value.strip().upper() == ALWAYS else value.strip()


def _value_text(value: Any) -> str:
    """Text is an expression. Any other value in a file, such as 0 or [], stands for itself."""
    text = value.strip() if isinstance(value, str) else repr(value)
    expression(text)
    if re.fullmatch(r"-?\d+(,\d+)+(\.\d*)?", text):
        raise ValueError(f"write the number {text} with no comma, or a list in brackets")
    return text


def _fact_name(name: str) -> str:
    try:
        is_name = name.isidentifier() and expression(name).facts == {name}
    except ValueError:
        is_name = False
    if not is_name:
        raise ValueError(f"{name!r} cannot name a fact: use letters, digits and _, and no reserved word")
    return name


def _action_text(text: str) -> str:
    if text:
        parse_action(text)
    return text


def _renamed(data: Any, old: str, new: str) -> Any:
    """The paper's code saves `metadata`, which has no effect, and reads an older name where the newer is empty."""
    if not isinstance(data, dict):
        return data
    kept = {key: value for key, value in data.items() if key not in ("metadata", old)}
    return kept | {new: data[old]} if data.get(old) and not data.get(new) else kept


_COMPOSED = AfterValidator(partial(unicodedata.normalize, "NFC"))
"""An accent may be saved as part of its letter or after it, and both spell one name."""
NodeId = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), _COMPOSED]
Text = Annotated[str, StringConstraints(strip_whitespace=True)]
Wording = Annotated[Text, Field(min_length=1)]
ExpressionText = Annotated[str, BeforeValidator(_expression_text)]
ValueText = Annotated[str, BeforeValidator(_value_text)]
FactName = Annotated[str, AfterValidator(_fact_name)]
ActionText = Annotated[Text, AfterValidator(_action_text)]
NodeType = Literal["ACTION", "REASONING", "STATE"]
Relation = Literal["LEADS_TO", "TRIGGERS", "PROVIDES_INPUT_FOR", "CONVERGES_TO", "DEPENDS_ON"]


class NodeQuestion(Schema):
    question: Wording
    type: Literal["boolean", "number", "text"] | None = None
    """If it is not given, it follows from how the graph reads the answer."""
    choices: tuple[Wording, ...] = ()
    """The only texts that are taken as an answer."""

    @model_validator(mode="before")
    @classmethod
    def _from_its_wording(cls, data: Any) -> Any:
        return data if isinstance(data, dict | NodeQuestion) else {"question": data}

    @model_validator(mode="after")
    def _choices_are_text(self) -> Self:
        if self.choices and self.type not in (None, "text"):
            raise ValueError(f"a question with `choices` is of the type text, not {self.type}")
        return self

    @model_serializer(mode="wrap")
    def _as_its_wording(self, whole: SerializerFunctionWrapHandler) -> Any:
        return whole(self) if self.type or self.choices else self.question

    def __str__(self) -> str:
        return self.question


class Node(Schema):
    id: NodeId
    type: NodeType = "ACTION"
    description: Text = ""
    action: ActionText = ""
    """The tool to call, where it is not the id, with its arguments if they are fixed."""
    postcondition: ExpressionText = ""
    terminal: bool = False
    set: dict[FactName, ValueText] = Field(default_factory=dict)
    """Facts that are computed, in order, once the node is reached and its tool has returned."""
    auto: bool = False
    """Code makes the call, with no model, when it is the only next step and its arguments are known."""
    ask: dict[FactName, NodeQuestion] = Field(default_factory=dict)
    """Facts that a person is asked for, each time that the node is reached."""
    run: ActionText = ""
    """The procedure to run in place of a tool, with its inputs. `set` then reads its outputs."""

    @model_validator(mode="before")
    @classmethod
    def _from_the_papers_code(cls, data: Any) -> Any:
        return _renamed(data, "label", "description")

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if self.action and self.run:
            raise ValueError("a node has an `action` or a `run`, and not both")
        return self

    def __eq__(self, other: object) -> bool:
        """Unlike a dict's, the order of `set` counts."""
        return isinstance(other, Node) and super().__eq__(other) and list(self.set) == list(other.set)

    def __hash__(self) -> int:
        return hash((self.id, self.action))

    @cached_property
    def tool(self) -> str | None:
        if self.action:
            return parse_action(self.action).tool
        return self.name if self.type == "ACTION" and not self.run and self.name not in (START, END) else None

    @cached_property
    def procedure(self) -> str | None:
        """The one that it runs."""
        return parse_action(self.run).tool if self.run else None

    @property
    def routine(self) -> str:
        """The procedure that it is in, or "" for the main graph."""
        return ""

    @property
    def name(self) -> str:
        """Its id as the file has it."""
        return self.id


class _InnerNode(Node):
    """A procedure's node under its full name, such as `check_loan/read`."""

    @classmethod
    def within(cls, procedure: str, node: Node) -> Node:
        fields: dict[str, Any] = {name: getattr(node, name) for name in Node.model_fields}
        fields["id"] = f"{procedure}/{node.id}"
        return cls.model_construct(**fields)

    @property
    def routine(self) -> str:
        return self.id.partition("/")[0]

    @property
    def name(self) -> str:
        return self.id.partition("/")[2]


class Edge(Schema):
    source: NodeId
    target: NodeId
    relation: Relation = "LEADS_TO"
    when: ExpressionText = ""
    """Checked by code. `condition` is prose, for a model or a person to judge."""
    condition: Text = ""
    guidance: Text = ""
    pitfalls: Text = ""
    on_error: bool = False
    """Followed only when the source's tool fails."""

    @model_validator(mode="before")
    @classmethod
    def _from_the_papers_code(cls, data: Any) -> Any:
        return _renamed(data, "purpose", "guidance")

    @property
    def has_text(self) -> bool:
        return bool(self.condition or self.guidance or self.pitfalls)

    def __str__(self) -> str:
        return f"{self.source} -> {self.target}" + (f" when {self.when}" if self.when else "")


_Part = TypeVar("_Part", Node, Edge)


class Precondition(Schema):
    """A call of the tool is refused unless `when` is true. It reads the facts, and the call's `arguments`."""

    tool: NodeId
    when: Annotated[ExpressionText, Field(min_length=1)]
    reason: Text = ""
    """What the agent is told."""

    def __str__(self) -> str:
        return f"{self.tool} only when {self.when}"


class Parameter(Schema):
    """A number, date or table that the procedure's owner might change."""

    value: JsonValue
    means: Text = ""

    @model_validator(mode="before")
    @classmethod
    def _from_its_value(cls, data: Any) -> Any:
        return data if isinstance(data, dict | Parameter) else {"value": data}

    def __str__(self) -> str:
        return self.value if isinstance(self.value, str) else json.dumps(self.value, ensure_ascii=False)


class Term(Schema):
    """A named expression, worked out when it is read."""

    model_config = ConfigDict(serialize_by_alias=True)

    of: tuple[FactName, ...] = ()
    means: Text = ""
    formula: ValueText = Field(alias="is")


class Handler(Schema):
    """What to do after any call: `when` its result fits, or `on_error` where its node has no error edge."""

    when: ExpressionText = ""
    on_error: bool = False
    run: ActionText = ""
    """A procedure. With none, the run just goes on."""
    description: Text = ""

    @model_validator(mode="after")
    def _says_when(self) -> Self:
        if not (self.when or self.on_error):
            raise ValueError("a handler needs `when`, `on_error: true` or both")
        return self

    @cached_property
    def procedure(self) -> str | None:
        return parse_action(self.run).tool if self.run else None

    def __str__(self) -> str:
        cause = " ".join(filter(None, ["on error" * self.on_error, self.when and f"when {self.when}"]))
        return f"{cause}: {self.run or 'go on'}"


class Procedure(Schema):
    """A graph that nodes and handlers run, with its own `Start`, `End` and facts."""

    description: Text = ""
    inputs: tuple[FactName, ...] = ()
    outputs: tuple[FactName, ...] = ()
    handlers: tuple[Handler, ...] = ()
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...] = ()


@dataclass(frozen=True, eq=False)
class Routine:
    """The main graph or one procedure, with every node under its full name."""

    name: str
    """It is "" for the main graph."""
    description: str
    start: str
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    handlers: tuple[Handler, ...]
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    first_edge: int = 0
    """The number of its first edge in `Graph.all_edges`."""

    @classmethod
    def of(cls, name: str, procedure: Procedure, first_edge: int) -> "Routine":
        nodes = tuple(_InnerNode.within(name, node) for node in procedure.nodes)
        edges = tuple(
            edge.model_copy(update={"source": f"{name}/{edge.source}", "target": f"{name}/{edge.target}"})
            for edge in procedure.edges
        )
        inner = (nodes, edges, procedure.handlers, procedure.inputs, procedure.outputs)
        return cls(name, procedure.description, f"{name}/{START}", *inner, first_edge)

    @property
    def place(self) -> tuple[str | int, ...]:
        """What the places of its parts begin with."""
        return ("procedures", self.name) if self.name else ()

    @cached_property
    def by_id(self) -> dict[str, Node]:
        return {node.id: node for node in self.nodes}

    @cached_property
    def own_facts(self) -> frozenset[str]:
        """Those that its nodes set or ask for."""
        return frozenset(name for node in self.nodes for name in (*node.set, *node.ask))

    @cached_property
    def ends(self) -> frozenset[str]:
        """The terminal nodes and `End`; where there is neither, the nodes that nothing leaves."""
        marked = frozenset(node.id for node in self.nodes if node.terminal or node.name == END)
        return marked or frozenset(self.by_id) - {edge.source for edge in self.edges}


class Graph(Schema):
    format: int = FORMAT
    """A graph of any format is read into the newest. A file is saved with the lowest that will do."""
    name: Text = ""
    description: Text = ""
    origin: dict[str, JsonValue] = Field(default_factory=dict)
    """Where the graph came from and what it scored. It has no effect on behaviour."""
    parameters: dict[FactName, Parameter] = Field(default_factory=dict)
    terms: dict[FactName, Term] = Field(default_factory=dict)
    handlers: tuple[Handler, ...] = ()
    procedures: dict[FactName, Procedure] = Field(default_factory=dict)
    start: NodeId = START
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...] = ()
    preconditions: tuple[Precondition, ...] = ()

    @field_validator("format")
    @classmethod
    def _is_known_format(cls, version: int) -> int:
        if not 1 <= version <= FORMAT:
            raise ValueError(f"this pgraph reads formats 1 to {FORMAT}, not {version}. Upgrade pgraph.")
        return FORMAT

    @classmethod
    def smallest(cls) -> "Graph":
        nodes = (Node(id=START, type="STATE"), Node(id=END, type="STATE"))
        return cls(nodes=nodes, edges=(Edge(source=START, target=END),))

    def replace(self, **changes: Any) -> "Graph":
        """A changed copy. Unlike `model_copy`, it carries over none of the cached look-ups."""
        return Graph(**{name: getattr(self, name) for name in Graph.model_fields} | changes)

    @cached_property
    def routines(self) -> dict[str, Routine]:
        """The main graph, under "", and then each procedure."""
        routines = {"": Routine("", self.description, self.start, self.nodes, self.edges, self.handlers)}
        first_edge = len(self.edges)
        for name, procedure in self.procedures.items():
            routines[name] = Routine.of(name, procedure, first_edge)
            first_edge += len(procedure.edges)
        return routines

    @cached_property
    def all_nodes(self) -> tuple[Node, ...]:
        """Those of the procedures too, under their full names. Every look-up below goes by full names."""
        return tuple(node for routine in self.routines.values() for node in routine.nodes)

    @cached_property
    def all_edges(self) -> tuple[Edge, ...]:
        """An edge's number is its index here. The main graph's come first."""
        return tuple(edge for routine in self.routines.values() for edge in routine.edges)

    def edge_place(self, number: int) -> Place:
        routine = next(each for each in self.routines.values() if number < each.first_edge + len(each.edges))
        return (*routine.place, "edges", number - routine.first_edge)

    @cached_property
    def by_id(self) -> dict[str, Node]:
        return {node.id: node for node in self.all_nodes}

    def edges_from(self, node_id: str) -> list[Edge]:
        """In order of priority."""
        return self._outgoing.get(node_id, [])

    def exits(self, node_id: str) -> list[tuple[int, Edge]]:
        """The same edges, each with its number, since two may be equal."""
        return self._exits.get(node_id, [])

    def is_placeholder(self, edge: Edge) -> bool:
        """A bare `Start -> End` says that nothing is known yet, so it yields to any other edge."""
        if edge.source != self.start or edge.target not in self.ends or edge.when or edge.has_text:
            return False
        end = self.by_id[edge.target]
        start = self.by_id[edge.source]
        return not (start.tool or start.run or end.tool or end.run or end.auto or end.ask)

    def nodes_for(self, tool: str) -> list[Node]:
        return self._by_tool.get(tool, [])

    @cached_property
    def ends(self) -> frozenset[str]:
        """Those of the main graph."""
        return self.routines[""].ends

    @property
    def has_names(self) -> bool:
        """Whether it has any of the sections that format 2 added. In other graphs, braces in a text are just text."""
        return bool(self.parameters or self.terms or self.procedures or self.handlers)

    def presented(self, name: str, description: str) -> "Graph":
        """With this name and description where it has none of its own."""
        text = braces_as_text(description) if self.has_names else description
        return self.replace(name=self.name or name, description=self.description or text)

    def fill(self, text: str, /, **arguments: str) -> str:
        """A text with each `{name}` as its parameter's value. In a term's meaning, its `arguments` come first."""

        def value(quoted: re.Match[str]) -> str:
            escaped, name = quoted.groups()
            return f"{{{escaped}}}" if escaped else str(arguments.get(name, self.parameters.get(name, quoted[0])))

        return QUOTED.sub(value, text) if "{" in text and self.has_names else text

    def filled(self, part: _Part) -> _Part:
        """A node or an edge with its texts filled."""
        if not self.has_names:
            return part
        fields = ("description",) if isinstance(part, Node) else ("condition", "guidance", "pitfalls")
        return part.model_copy(update={name: self.fill(getattr(part, name)) for name in fields})

    @cached_property
    def definitions(self) -> dict[str, Any]:
        terms = {name: expression(term.formula).as_term(term.of) for name, term in self.terms.items()}
        return {name: LookupTable.within(parameter.value) for name, parameter in self.parameters.items()} | terms

    def scope(self, *facts: Facts) -> Scope:
        """What to evaluate an expression on, so that it can read the parameters and terms too."""
        return Scope(self.definitions, *facts)

    @cached_property
    def runners(self) -> dict[str, list[Node]]:
        """For each procedure, the nodes that run it."""
        runners: dict[str, list[Node]] = {name: [] for name in self.procedures}
        for node in self.all_nodes:
            if node.procedure in runners:
                runners[node.procedure].append(node)
        return runners

    @cached_property
    def digest(self) -> str:
        """Identifies the graph's behaviour."""
        content = self.model_dump_json(exclude={"format", "name", "description", "origin"}, exclude_defaults=True)
        return hashlib.sha256(content.encode()).hexdigest()[:16]

    @cached_property
    def parts(self) -> frozenset[object]:
        """Equal for two graphs that differ only in order."""
        named = ((name, part.model_dump_json()) for name, part in (self.parameters | self.terms).items())
        heads = ((r.name, r.description, r.inputs, r.outputs) for r in self.routines.values() if r.name)
        handlers = ((routine.name, handler) for routine in self.routines.values() for handler in routine.handlers)
        return frozenset((*self.all_nodes, *self.all_edges, *self.preconditions, *named, *heads, *handlers))

    @cached_property
    def _exits(self) -> dict[str, list[tuple[int, Edge]]]:
        exits = defaultdict(list)
        for number, edge in enumerate(self.all_edges):
            exits[edge.source].append((number, edge))
        return dict(exits)

    @cached_property
    def _outgoing(self) -> dict[str, list[Edge]]:
        return {source: [edge for _, edge in exits] for source, exits in self._exits.items()}

    @cached_property
    def _by_tool(self) -> dict[str, list[Node]]:
        by_tool = defaultdict(list)
        for node in self.all_nodes:
            if node.tool:
                by_tool[node.tool].append(node)
        return dict(by_tool)
