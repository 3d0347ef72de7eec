"""How a tool's result is read, whether pgraph made the call or found it in an agent's messages."""

import json
import re
from contextlib import suppress
from typing import Any

from pgraph.core.text import compact_json
from pgraph.documents.parser import is_too_deep

_ERROR_TEXT = re.compile(r"\s*(error( executing tool\b|:)|an error occurred while running the tool\b)", re.IGNORECASE)
"""The last is how OpenAI's Agents SDK reports an exception, with no flag."""


def declared_error(result: Any) -> str:
    """The message of a result that says that its call failed, and otherwise ""."""
    result = _parsed(result)
    if isinstance(result, str):
        return result.strip() if _ERROR_TEXT.match(result) else ""
    if not isinstance(result, dict):
        return ""
    if (error := result.get("error")) and not isinstance(error, float):  # a fraction is a measurement
        return error if isinstance(error, str) else compact_json(result)
    return compact_json(result) if result.get("isError") is True or result.get("is_error") is True else ""


def facts_of(tool: str, result: Any) -> dict[str, Any]:
    """The fields of an object, or any other value under the tool's name."""
    if (result := _parsed(result)) is None:
        return {}
    return {str(name): value for name, value in result.items()} if isinstance(result, dict) else {tool: result}


def _parsed(result: Any) -> Any:
    if isinstance(result, str) and result.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            return result if is_too_deep(parsed := json.loads(result)) else parsed
    return result
