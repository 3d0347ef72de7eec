"""Reading a model's reply: edits, a whole graph, or alternatives of either."""

import json
import re
from typing import Any, get_args

from pydantic import ValidationError

from pgraph.core.model import Reply
from pgraph.core.text import clip, find_object
from pgraph.core.tools.json_schemas import closed
from pgraph.documents.files import well_formed
from pgraph.documents.schema import Place, problems
from pgraph.evolution.parts import UnreadableReply
from pgraph.graph.edits import Edits
from pgraph.graph.schema import Edge, Graph, Node

_EDIT_LISTS = [name for name in Edits.model_fields if name not in ("start", "description")]
_GRAPH_PARTS = [name for name in Graph.model_fields if name not in ("format", "name", "origin")]
_KEYS = (*_EDIT_LISTS, "nodes", "alternatives")
_OPENING = re.compile(r'\{\s*"(' + "|".join(_KEYS) + ')"')
_ESCAPE = re.compile(r'\\(["\\/bfnrt]|u[0-9a-fA-F]{4})?')
_COMMENTARY = {"reason", "reasoning", "rationale", "explanation", "comment", "why"}
_MOST_FAULTS = 10


def read_edits(reply: Reply, graph: Graph | None = None) -> Edits:
    """The reply's first proposal. A whole graph becomes edits to `graph`."""
    return as_edits(proposals_in(reply)[0], graph or Graph.smallest())


def proposals_in(reply: Reply) -> list[Any]:
    """One or more, as they were written."""
    if reply.ending == "cut_off":
        raise UnreadableReply("The reply was cut off. Write a shorter one.")
    # A pattern's \d with a single backslash is no JSON, but can mean only one thing.
    text = _ESCAPE.sub(lambda match: match[0] if match[1] else "\\\\", reply.text)
    found = find_object(text, _KEYS)
    if found is None:
        raise UnreadableReply(_syntax_error(text) or "The reply holds no JSON object of edits.")
    alternatives = found.get("alternatives")
    return alternatives if isinstance(alternatives, list) and alternatives else [found]


def as_edits(proposal: Any, graph: Graph) -> Edits:
    if not isinstance(proposal, dict) or not any(key in proposal for key in (*_EDIT_LISTS, "nodes")):
        raise UnreadableReply("A proposal must be a JSON object of edits, or of `nodes` and `edges`.")
    is_whole = proposal.get("nodes") is not None
    if is_whole and any(proposal.get(key) for key in _EDIT_LISTS if key not in _GRAPH_PARTS):
        raise UnreadableReply("The reply has both edits and a whole graph. Give only one of the two.")
    # Other keys are the model's commentary, which must not enter the graph.
    parts = {key: _plain(key, proposal.get(key)) for key in (_GRAPH_PARTS if is_whole else Edits.model_fields)}
    try:
        if not is_whole:
            edits = Edits.model_validate(parts)
            if misfits := list(edits.misfits(graph)):
                raise UnreadableReply(" ".join(misfits[:_MOST_FAULTS]))
            return edits
        whole = Graph.model_validate(parts | {"start": parts["start"] or graph.start})
    except ValidationError as error:
        faults = [_name_of(parts, place) + message for place, message in problems(error)[:_MOST_FAULTS]]
        raise UnreadableReply(well_formed(f"The reply's edits are malformed: {'; '.join(faults)}")) from None
    return Edits.between(graph, whole)


def _plain(key: str, items: Any) -> Any:
    if key == "procedures" and isinstance(items, dict):
        return {n: {k: _plain(k, v) for k, v in p.items()} if isinstance(p, dict) else p for n, p in items.items()}
    if not isinstance(items, list):
        return items
    commentary = _COMMENTARY - {"reason"} if key.endswith("preconditions") else _COMMENTARY
    return [{k: v for k, v in i.items() if k not in commentary} if isinstance(i, dict) else i for i in items]


def _name_of(parts: dict[str, Any], place: Place) -> str:
    """A model finds a node by its name more surely than by its index."""
    if len(place) < 2 or not isinstance(place[1], int) or not isinstance(item := parts[str(place[0])][place[1]], dict):
        return ""
    name = " -> ".join(str(item[key]) for key in ("id", "source", "target", "tool") if key in item)
    return f"in {clip(name, 200)!r}, " if name else ""


def _syntax_error(text: str) -> str | None:
    if opening := _OPENING.search(text):
        try:
            json.JSONDecoder(strict=False).raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            return f"The reply is not valid JSON. {error.msg}, near {text[max(0, error.pos - 60) : error.pos + 30]!r}."
        except (ValueError, RecursionError):
            return "The reply's JSON is nested too deeply, or holds too long a number."
    return None


def _object(**properties: Any) -> dict[str, Any]:
    return closed(properties)


def _array(items: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


def _one_of(model: type[Node | Edge], field: str) -> dict[str, Any]:
    return {"enum": list(get_args(model.model_fields[field].annotation))}


def _edits_schema(*edge_texts: str) -> dict[str, Any]:
    text = {"type": "string"}
    ends = {"source": text, "target": text}
    return _object(
        add_nodes=_array(_object(id=text, type=_one_of(Node, "type"), description=text)),
        delete_nodes=_array(text),
        add_edges=_array(_object(**ends, relation=_one_of(Edge, "relation"), **dict.fromkeys(edge_texts, text))),
        delete_edges=_array(_object(**ends)),
    )


PLAIN_EDITS = _edits_schema("when", "condition", "guidance", "pitfalls")
"""The schema that a small model's reply is held to."""
PROSE_EDITS = _edits_schema("condition", "guidance", "pitfalls")
"""The same under the paper's protocol, which has no `when`."""
