"""The format that a file's name stands for, and the text of a file that is to be imported."""

from pathlib import Path

from pgraph.documents.files import as_prose, file_ending, read_text, unpacked_name
from pgraph.errors import InputError

_ENDINGS = {
    "yaml": (".yaml", ".yml"),
    "json": (".json",),
    "sop-md": (".sop.md",),
    "markdown": (".md", ".markdown"),
    "mermaid": (".mmd", ".mermaid"),
    "dot": (".dot", ".gv"),
    "langgraph": (".py",),
}
_NOT_PLAIN_TEXT = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".ppt", ".pptx", ".xls", ".xlsx", ".vsdx")


def format_of(path: Path) -> str:
    """Empty for an unknown ending."""
    return next((name for name, endings in _ENDINGS.items() if unpacked_name(path).lower().endswith(endings)), "")


def procedure_text(path: Path) -> str:
    if (ending := file_ending(path)) in _NOT_PLAIN_TEXT:
        raise InputError(f"{path}: pgraph does not read {ending} files. Save it as plain text or Markdown, in UTF-8.")
    return as_prose(read_text(path), path)
