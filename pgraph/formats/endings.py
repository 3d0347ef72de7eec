"""The format that a file's name stands for."""

from pathlib import Path

from pgraph.documents.files import unpacked_name

_ENDINGS = {
    "yaml": (".yaml", ".yml"),
    "json": (".json",),
    "sop-md": (".sop.md",),
    "markdown": (".md", ".markdown"),
    "mermaid": (".mmd", ".mermaid"),
    "dot": (".dot", ".gv"),
    "langgraph": (".py",),
}


def format_of(path: Path) -> str:
    """Empty for an unknown ending."""
    return next((name for name, endings in _ENDINGS.items() if unpacked_name(path).lower().endswith(endings)), "")
