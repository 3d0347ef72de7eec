"""Facts that a graph's conditions read and nothing supplies. Such a rule would silently never hold."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from pgraph.core.tools.tool import ToolSpec
from pgraph.errors import suggestion
from pgraph.graph.checks import Finding, reachable
from pgraph.graph.places import Site, expressions, reads
from pgraph.graph.schema import Edge, Graph, Node, Precondition
from pgraph.graph.walker import BUILT_IN

_ERROR_FACTS = ("error", "error.kind", "error.message", "error.retryable")
_DEEPEST = 5
_LIKENESS = 0.8
"""`totl` is this close to `total`, and `amount` is not to `account`."""

Known = dict[str, bool]
"""Dotted names, each with whether its own fields are all listed too."""


def unknown_facts(graph: Graph, tools: Mapping[str, ToolSpec], given: Collection[str] = ()) -> Iterator[Finding]:
    """Misspelt names, where all the tools that come before an expression declare their results.

    `given` names the facts of the input. Another input may have others, so a name must be close to a known one,
    unless it is a field of a result whose fields are all declared.
    """
    declared = {name: returned_facts(tool) for name, tool in tools.items()}
    known: Known = {}
    for facts in declared.values():
        for name, is_closed in (facts or {}).items():
            known[name] = known.get(name, True) and is_closed
    outputs = (name for routine in graph.routines.values() for name in (*routine.inputs, *routine.outputs))
    own = (name for node in graph.all_nodes for name in (*node.set, *node.ask))
    known |= dict.fromkeys([*given, *BUILT_IN, *own, *outputs], False)
    undeclared = {node.id for node in graph.all_nodes if node.tool and declared.get(node.tool) is None}
    unsure = reachable(graph, undeclared)

    for site in expressions(graph):
        if site.role in ("term", "argument"):  # a term is read where it is used, and a model may supply an argument
            continue
        node, special, where = _reader(site)
        if node in unsure or (node is None and undeclared):
            continue
        names = known | dict.fromkeys(special, False)
        for fact in sorted(reads(graph, site.expression).facts):
            if _is_known(fact, names):
                continue
            hint = suggestion(fact, [*names, *graph.parameters, *graph.terms], cutoff=_LIKENESS)
            if hint or names.get(fact.rpartition(".")[0]):
                message = f"{where} reads {fact!r}, which no tool returns and nothing sets."
                yield Finding("error", message + (hint or suggestion(fact, names)), site.place)


def _reader(site: Site) -> tuple[str | None, Collection[str], str]:
    """The node where it is read, the names that only it has, and its place in words."""
    match site.owner:
        case Edge(source=source, target=target, on_error=failed):
            return source, _ERROR_FACTS if failed else (), f"The `when` of the edge {source} -> {target}"
        case Node(id=name) if site.role == "value":
            return name, (), f"The `set` of {site.place[-1]!r} at {name!r}"
        case Node(id=name):
            return name, (), f"The postcondition of {name!r}"
        case Precondition(tool=tool):
            return None, ["arguments"], f"The precondition of {tool!r}"
    return None, _ERROR_FACTS, "The `when` of a handler"


def _is_known(fact: str, names: Known) -> bool:
    parts = fact.split(".")
    return fact in names or any(names.get(".".join(parts[:count])) is False for count in range(1, len(parts)))


def built_in_fields(tool: ToolSpec) -> list[str]:
    """The fields of its declared result that have the name of a built-in fact."""
    schemas = _alternatives(tool.returns, tool.returns)
    return [name for name in BUILT_IN if any(name in schema.get("properties", ()) for schema in schemas)]


def returned_facts(tool: ToolSpec) -> Known | None:
    """None if its return type does not say. Text may hold a JSON object, so it does not."""
    found: Known = {}
    for schema in _alternatives(tool.returns, tool.returns):
        if _has_fields(schema):
            found |= _fields(schema, tool.returns, "")
        elif schema.get("type") in (None, "object") or (schema["type"] == "string" and len(schema) == 1):
            return None
        elif schema["type"] != "null":
            found[tool.name] = False
    return found


def _fields(schema: dict[str, Any], whole: dict[str, Any], prefix: str) -> Known:
    found: Known = {}
    for name, part in schema["properties"].items():
        kinds = [each for each in _alternatives(part, whole) if each.get("type") != "null"]
        found[prefix + name] = is_closed = prefix.count(".") < _DEEPEST and all(map(_has_fields, kinds))
        for each in kinds if is_closed else ():
            found |= _fields(each, whole, f"{prefix}{name}.")
    return found


def _has_fields(schema: dict[str, Any]) -> bool:
    return "properties" in schema and not schema.get("additionalProperties")


def _alternatives(schema: dict[str, Any], whole: dict[str, Any]) -> list[dict[str, Any]]:
    def resolved(each: dict[str, Any]) -> Any:
        return whole.get("$defs", {}).get(each["$ref"].rpartition("/")[2], {}) if "$ref" in each else each

    schema = resolved(schema)
    return list(map(resolved, schema.get("anyOf") or schema.get("oneOf") or [schema]))
