"""How a tool's result is read, whether pgraph made the call or found it in an agent's messages."""

import json
import re
from contextlib import suppress
from typing import Any

from pgraph.core.text import compact_json
from pgraph.documents.parser import is_too_deep

_ERROR_TEXT = re.compile(r"\s*(error( executing tool\b|:)|an error occurred while running the tool\b)", re.IGNORECASE)
"""The last is how OpenAI's Agents SDK reports an exception, with no flag."""
_RETRY = "\n\nFix the errors and try again."
"""pydantic-ai ends a failed call's result so."""
_MCP_RESULT = {"content", "structuredContent", "isError", "resultType", "_meta"}
_MCP_RESULT |= {"structured_content", "is_error", "result_type", "meta"}


def declared_error(result: Any) -> str:
    """The message of a result that says that its call failed, and otherwise ""."""
    result = _parsed(result)
    if isinstance(result, dict) and not (result.get("isError") or result.get("is_error")):
        result = _parsed(unpacked(result))
    if isinstance(result, str):
        return result.strip() if _ERROR_TEXT.match(result) or result.endswith(_RETRY) else ""
    if not isinstance(result, dict):
        return ""
    if (error := result.get("error")) and not isinstance(error, float):  # a fraction is a measurement
        return error if isinstance(error, str) else compact_json(result)
    return compact_json(result) if result.get("isError") is True or result.get("is_error") is True else ""


def facts_of(tool: str, result: Any) -> dict[str, Any]:
    """The fields of an object, or any other value under the tool's name."""
    if (result := _parsed(unpacked(_parsed(result)))) is None:
        return {}
    return {str(name): value for name, value in result.items()} if isinstance(result, dict) else {tool: result}


def unpacked(result: Any) -> Any:
    """What a whole MCP result holds, as it is sent or as an SDK's object is saved. Any other result stays as it is."""
    if not isinstance(result, dict) or not result.keys() <= _MCP_RESULT:
        return result
    parts = result.get("content")
    if not isinstance(parts, list) or not all(isinstance(part, dict) and "type" in part for part in parts):
        return result
    data = result.get("structuredContent") or result.get("structured_content")
    if isinstance(data, dict) and [*data] == ["result"]:  # how the SDKs wrap whatever is not an object
        return data["result"]
    return data or parts_text(parts) or None


def parts_text(parts: list[dict[str, Any]]) -> str:
    """The content of an MCP result."""
    return "\n".join(map(_part_text, parts))


def _part_text(part: dict[str, Any]) -> str:
    """What is neither text nor an image is named, so that the agent knows that it is there."""
    match part:
        case {"text": text}:
            return str(text)
        case {"type": "image", "data": data}:
            return f"data:{part.get('mimeType') or part.get('mime_type') or 'image/png'};base64,{data}"
        case {"type": "resource_link", "uri": uri}:
            about = f": {part['description']}" if part.get("description") else ""
            return f"[link to {part.get('name', 'a resource')}, {uri}{about}]"
        case {"resource": {"text": str(text)} as resource}:
            return f"[resource {resource.get('uri', '')}]\n{text}"
        case {"resource": {"uri": uri}}:
            return f"[binary resource {uri}]"
    return f"[{part['type']}]"


def _parsed(result: Any) -> Any:
    if isinstance(result, str) and result.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            return result if is_too_deep(parsed := json.loads(result)) else parsed
    return result
