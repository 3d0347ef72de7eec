"""SOP YAML: nodes by name, each with its action and its edges, whose `condition` is an expression."""

import ast
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from pgraph.documents.schema import Place, Schema
from pgraph.graph.actions import parse_action
from pgraph.graph.expressions import ALWAYS, Expression, expression
from pgraph.graph.schema import (
    ActionText,
    Edge,
    ExpressionText,
    FactName,
    Graph,
    Node,
    NodeId,
    NodeQuestion,
    Precondition,
    Text,
    ValueText,
)


class SopEdge(Schema):
    to: NodeId
    condition: ExpressionText = ALWAYS
    guidance: Text = ""
    pitfalls: Text = ""
    on_error: bool = False


class SopNode(Schema):
    description: Text = ""
    action: ActionText = ""
    args: dict[str, JsonValue] = Field(default_factory=dict)
    postcondition: ExpressionText = ""
    terminal: bool = False
    set: dict[FactName, ValueText] = Field(default_factory=dict)
    auto: bool = False
    ask: dict[FactName, NodeQuestion] = Field(default_factory=dict)
    edges: tuple[SopEdge, ...] = ()

    @model_validator(mode="after")
    def _args_fit_the_action(self) -> Self:
        if self.args:
            parse_action(self.call())
        return self

    def call(self) -> str:
        """The action with `args` written into it. Text there is an expression; other values are literals."""
        if not self.args:
            return self.action
        if not self.action:
            raise ValueError("`args` needs an `action`")
        if odd := [name for name in self.args if not name.isidentifier()]:
            raise ValueError(f"{odd[0]!r} in `args` cannot be the name of a parameter")
        action = parse_action(self.action)
        added = [(name, expression(v if isinstance(v, str) else repr(v))) for name, v in self.args.items()]
        named = [f"{name}={_spelling(value)}" for name, value in (*action.named, *added)]
        return f"{action.tool}({', '.join([*(value.text for value in action.positional), *named])})"


def _spelling(value: Expression) -> str:
    """Python's own, on which graphs' digests rest. It cannot write every f-string back, so those stay as typed."""
    has_f_string = any(isinstance(node, ast.JoinedStr) for node in ast.walk(value.tree))
    return value.text if has_f_string else ast.unparse(value.tree)


class Sop(Schema):
    id: Text = ""
    description: Text = ""
    root: NodeId
    nodes: dict[NodeId, Annotated[SopNode, BeforeValidator(lambda node: {} if node is None else node)]]
    preconditions: tuple[Precondition, ...] = ()

    def graph(self) -> Graph:
        nodes = [
            Node(
                id=name,
                type="ACTION" if node.action else "STATE",
                action=node.call(),
                **node.model_dump(exclude={"action", "args", "edges"}),
            )
            for name, node in self.nodes.items()
        ]
        edges = [
            Edge(
                source=name,
                target=edge.to,
                when=edge.condition,
                **edge.model_dump(exclude={"to", "condition"}),
            )
            for name, node in self.nodes.items()
            for edge in node.edges
        ]
        return Graph(
            name=self.id,
            description=self.description,
            start=self.root,
            nodes=tuple(nodes),
            edges=tuple(edges),
            preconditions=self.preconditions,
        )

    def places(self) -> dict[Place, Place]:
        """Where each part of `graph()` stands in this form."""
        edges = [("nodes", name, "edges", i) for name, node in self.nodes.items() for i in range(len(node.edges))]
        return {
            ("start",): ("root",),
            **{("nodes", index): ("nodes", name) for index, name in enumerate(self.nodes)},
            **{("edges", index): place for index, place in enumerate(edges)},
        }
