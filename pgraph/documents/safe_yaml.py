"""YAML with no surprises: no tags, duplicate keys or alias bombs, and text that stays as it was typed."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

MAX_DEPTH = 100
MAX_ALIASED_SIZE = 1_000_000

_TAG = "tag:yaml.org,2002:"


def compose(raw: bytes) -> yaml.Node | None:
    """The document's nodes, which know their lines. Raises YAMLError."""
    _check(raw)
    root: yaml.Node | None = yaml.compose(raw, _Loader)
    return root


def construct(root: yaml.Node | None) -> Any:
    return root and _Loader(b"").construct_document(root)


def to_yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)


@dataclass(slots=True)
class _Collection:
    anchor: str | None
    size_before: int
    is_mapping: bool
    keys: set[str] = field(default_factory=set)
    at_key: bool = False


def _check(raw: bytes) -> None:
    """Judge the event stream, before anything is built."""
    opened = [_Collection(None, 0, is_mapping=False)]
    anchored_sizes: dict[str | None, int] = {}
    size = aliased = 0
    for event in yaml.parse(raw, _Loader):
        if isinstance(event, yaml.NodeEvent):
            _check_member(event, opened[-1])
        if isinstance(event, yaml.ScalarEvent):
            anchored_sizes[event.anchor] = 1 + len(event.value)
            size += anchored_sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(opened) > MAX_DEPTH:
                raise _refusal(f"nested more than {MAX_DEPTH} levels deep", event)
            opened.append(_Collection(event.anchor, size, isinstance(event, yaml.MappingStartEvent)))
            anchored_sizes.pop(event.anchor, None)
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            closed = opened.pop()
            anchored_sizes[closed.anchor] = size - closed.size_before
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored_sizes:
                raise _refusal(f"the alias *{event.anchor} names no finished anchor", event)
            size += anchored_sizes[event.anchor]
            aliased += anchored_sizes[event.anchor]
            if aliased > MAX_ALIASED_SIZE:
                raise _refusal(f"aliases expand to more than {MAX_ALIASED_SIZE:,} characters", event)


def _check_member(event: Any, parent: _Collection) -> None:
    if (tag := getattr(event, "tag", None)) not in (None, f"{_TAG}str"):
        raise _refusal(f"the tag {tag.replace(_TAG, '!!')} is not allowed. Put quotes around text with a `!`", event)
    parent.at_key = parent.is_mapping and not parent.at_key
    if not parent.at_key:
        return
    if not isinstance(event, yaml.ScalarEvent):
        raise _refusal("a key must be plain text. Put quotes around text that begins with a bracket", event)
    if not event.style and re.search("^\xa0|:\xa0", event.value):
        raise _refusal("this is no key", event)
    if event.value in parent.keys:
        raise _refusal(f"duplicate key {event.value!r}", event)
    parent.keys.add(event.value)


def _refusal(problem: str, at: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=at.start_mark)


class _Decimal(float):
    """A number that remembers its spelling, so that a step named 1.10 is not taken for step 1.1."""

    def __init__(self, text: str) -> None:
        self._text = str(text)

    def __str__(self) -> str:
        return self._text


class _Loader(yaml.CSafeLoader):
    """Leaves every key, and `on`, `no`, `007`, `1:30` and dates, as the text that was typed."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        self.flatten_mapping(node)
        return {key.value: self.construct_object(value, deep) for key, value in node.value}


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        """Unicode's line breaks survive only as escapes. Text of several lines reads best as a block."""
        style = '"' if re.search("[\x85\u2028\u2029]", data) else "|" if "\n" in data else None
        return self.represent_scalar(f"{_TAG}str", data, style)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Loader.add_constructor(f"{_TAG}float", lambda _, node: _Decimal(node.value))
_Loader.add_constructor(f"{_TAG}merge", lambda _, node: node.value)
_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(_Decimal, _Dumper.represent_float)
for _name, _first_letters, _pattern in (
    ("bool", "tTfF", r"true|True|TRUE|false|False|FALSE"),
    ("int", "-0123456789", r"0|-?[1-9][0-9]{0,999}"),
    ("float", "-0123456789", r"-?[0-9]+\.[0-9]+(e[-+][0-9]+)?"),
    ("null", [*"~nN", ""], r"~|null|Null|NULL|"),
    ("merge", "<", r"<<"),
):
    _Loader.add_implicit_resolver(f"{_TAG}{_name}", re.compile(rf"(?:{_pattern})\Z"), _first_letters)
