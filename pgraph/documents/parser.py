"""YAML and JSON as data, with errors that name the line."""

import gc
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from pgraph.documents import safe_yaml
from pgraph.documents.files import MAX_BYTES, file_ending, read_bytes, read_lines
from pgraph.documents.schema import Place, SchemaT, field_name, problems
from pgraph.errors import InputError

_TOO_DEEP = f"it is nested more than {safe_yaml.MAX_DEPTH} levels deep"


@dataclass
class Document:
    path: Path
    raw: bytes
    data: Any
    _entries: dict[yaml.Node, dict[str, tuple[yaml.Node, yaml.Node]]] = field(default_factory=dict, repr=False)

    def where(self, place: Place = ()) -> str:
        """`file:line` of a place, or of as much of it as exists."""
        node = self._root
        if node is None:
            return str(self.path)
        line = node.start_mark.line
        for part in place:
            if isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
                marked = node = node.value[part]
            elif isinstance(node, yaml.MappingNode) and (pair := self._entry(node, part)):
                marked, node = pair
            else:
                break
            line = marked.start_mark.line
        return f"{self.path}:{line + 1}"

    def parse(self, schema: type[SchemaT]) -> SchemaT:
        try:
            return schema.model_validate(self.data)
        except ValidationError as error:
            lines = [f"{self.where(place)}: {message}" for place, message in problems(error)[:20]]
            raise InputError("\n".join(lines)) from None

    @cached_property
    def _root(self) -> yaml.Node | None:
        try:
            return safe_yaml.compose(self.raw)
        except yaml.YAMLError:  # JSON that is not also YAML: errors then name the key but no line
            return None

    def _entry(self, mapping: yaml.MappingNode, key: str | int) -> tuple[yaml.Node, yaml.Node] | None:
        if mapping not in self._entries:
            loosely = {field_name(pair[0].value): pair for pair in mapping.value}
            self._entries[mapping] = loosely | {pair[0].value: pair for pair in mapping.value}
        return self._entries[mapping].get(str(key))


def read_document(path: Path, limit: int = MAX_BYTES) -> Document:
    """Read JSON or, under any other file ending, YAML."""
    raw = read_bytes(path, limit)
    if file_ending(path) == ".json":
        return Document(path, raw, parse_json(raw, path))
    return _yaml_document(raw, path)


def read_json_lines(path: Path, limit: int = MAX_BYTES) -> Iterator[tuple[str, Any]]:
    """Each value with its `file:line`. Only one line is held at a time."""
    for number, line in enumerate(map(str.strip, read_lines(path, limit)), 1):
        if line.startswith("[") and not line.endswith("]"):
            raise InputError(f"{path}:{number}: a line holds one object. A list of them belongs in a .json file.")
        if line:
            yield f"{path}:{number}", parse_json(line, path, number)


def parse_json(raw: bytes | str, source: Path | str, first_line: int = 1) -> Any:
    shown = ""
    try:
        if not is_too_deep(data := json.loads(raw, object_pairs_hook=_unique_keys)):
            return data
        line, cause = 1, _TOO_DEEP
    except json.JSONDecodeError as error:
        line, cause = error.lineno, error.msg.removesuffix(" at")
        shown = _near(error.doc.split("\n", line)[line - 1], error.colno)
        if cause == "Extra data" and line > 1:
            cause = "more follows the first value. A file with a record on each line should end in .jsonl"
    except UnicodeDecodeError as error:
        line, cause = error.object.count(b"\n", 0, error.start) + 1, "the text is not UTF-8. Save the file as UTF-8"
    except RecursionError:
        line, cause = 1, _TOO_DEEP
    except ValueError as error:
        line, cause = _line_of_duplicate_key(raw), str(error)
    raise InputError(f"{source}:{first_line + line - 1}: not valid JSON: {cause}.{shown}")


def is_too_deep(value: Any) -> bool:
    """Past the limit, whatever later copies, stores or prints the value could run out of stack."""
    level = [[value]]
    for _ in range(safe_yaml.MAX_DEPTH + 1):
        members = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [member for group in members for member in group if type(member) in (dict, list)]):
            return False
    return True


def _near(line: str, column: int) -> str:
    """Quoted, so that a character that cannot be seen shows as an escape."""
    excerpt = line[max(0, column - 30) : column + 30].strip(" \r")
    return f" Near: {excerpt!r}" if excerpt else ""


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise ValueError(f"duplicate key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r}")
    return mapping


def _line_of_duplicate_key(raw: bytes | str) -> int:
    """The JSON parser does not say, but nearly all JSON is also YAML."""
    try:
        safe_yaml.compose(raw.encode(errors="replace") if isinstance(raw, str) else raw)
    except yaml.YAMLError as error:
        if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
            return error.problem_mark.line + 1
    return 1


def parse_yaml(raw: bytes, source: Path | str) -> Any:
    return _yaml_document(raw, Path(source)).data


def _yaml_document(raw: bytes, path: Path) -> Document:
    try:
        root = safe_yaml.compose(raw)
        document = Document(path, raw, safe_yaml.construct(root))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        nearby = b"\n".join(raw.splitlines()[max(0, line - 2) : line]).decode(errors="replace")
        cause = ", ".join(filter(None, [error.context, error.problem]))
        text = b"".join(raw.splitlines()[line - 1 : line]).decode(errors="replace")
        shown = _near(text, error.problem_mark.column if error.problem_mark else 0)
        hint = " Indent with spaces, not tabs." if text.lstrip(" ").startswith("\t") else shown
        hint += " A no-break space stands here or a line above. Type a plain one." * ("\xa0" in nearby)
        raise InputError(f"{path}:{line}: not valid YAML: {cause}.{hint}") from None
    except yaml.reader.ReaderError as error:
        line = raw.count(b"\n", 0, error.position) + 1
        raise InputError(f"{path}:{line}: {error.reason}. Save the file as UTF-8.") from None
    if is_too_deep(document.data):  # by way of aliases
        raise InputError(f"{path}:1: not valid YAML: {_TOO_DEEP}.")
    document._root = root
    return document


@contextmanager
def collector_paused() -> Iterator[None]:
    """For bounded work on large input. Searching for cycles again and again can double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
