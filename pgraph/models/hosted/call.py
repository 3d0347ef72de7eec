"""One call through litellm, streamed or not, with what litellm leaves out of the provider's own reply."""

import asyncio
import json
from contextlib import aclosing, suppress
from typing import Any

from pgraph.models.hosted import direct
from pgraph.models.hosted.bookkeeping import record_for
from pgraph.models.library import litellm

_KEPT_ALIVE = 3600.0
"""Seconds for which a stream may carry nothing but signs of life."""


class HostedCall:
    """`body` is in the provider's own shape. Of a stream, it has only the parts that pgraph reads."""

    def __init__(self, fields: dict[str, Any], call_id: str, priced: bool) -> None:
        self.fields, self._id, self._priced = fields, call_id, priced
        self.body: dict[str, Any] = {}
        self.has_begun = False
        """Whether a stream has carried anything."""
        self.ignored_stream = False
        """Whether the server, asked for a stream, sent one document that litellm could not read as such."""

    async def response(self) -> Any:
        """litellm's `timeout` is the longest silence on the connection, and no deadline."""
        async with asyncio.timeout(self.fields["timeout"]) as deadline:
            if direct.suits(self.fields):
                self.body = await direct.post(self.fields)
                return direct.as_response(self.body)
            record = record_for(self.fields, self._id, self._priced)
            try:
                response = await litellm.acompletion(**self.fields, litellm_logging_obj=record)
            finally:
                self.body = _as_object(record.model_call_details.get("original_response"))
            return await self._assembled(response, deadline) if self.fields.get("stream") else response

    async def _assembled(self, stream: Any, deadline: asyncio.Timeout) -> Any:
        headers = stream._hidden_params.get("additional_headers") or {}
        self.ignored_stream = "application/json" in headers.get("llm_provider-content-type", "")
        self._listen_to(stream)
        chunks, patience = [], self.fields["timeout"] + _KEPT_ALIVE
        async with aclosing(stream):
            while True:
                deadline.reschedule(asyncio.get_running_loop().time() + patience)
                if (chunk := await anext(stream, None)) is None:
                    break
                chunks.append(chunk)
        response = litellm.stream_chunk_builder(chunks)
        if response and any(each.message.content or each.message.tool_calls for each in response.choices):
            self.ignored_stream = False
        return response

    def _listen_to(self, stream: Any) -> None:
        """litellm has no hook for a stream's own events, so the method that reads them is wrapped."""
        inner = stream.completion_stream
        reader, name = (inner, "chunk_parser") if hasattr(inner, "chunk_parser") else (stream, "chunk_creator")
        read = getattr(reader, name)

        def listening(chunk: Any) -> Any:
            self.has_begun = True
            _add_event(self.body, _as_object(chunk))
            return read(chunk)

        setattr(reader, name, listening)


def _as_object(value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        with suppress(ValueError):
            value = json.loads(value)
    elif hasattr(value, "model_dump"):
        value = value.model_dump(warnings=False)
    return value if isinstance(value, dict) else {}


def _add_event(body: dict[str, Any], event: dict[str, Any]) -> None:
    match event:
        case {"response": dict(response)}:
            body.update(response)
        case {"type": "content_block_start", "content_block": dict(block)}:
            body.setdefault("content", []).append(dict(block))
        case {"delta": {"type": "text_delta", "text": str(text)}}:
            body["content"][-1]["text"] += text
        case {"choices": [dict(part), *_]}:
            choice = body.setdefault("choices", [{"message": {}}])[0]
            choice["finish_reason"] = part.get("finish_reason") or choice.get("finish_reason")
            message, delta = choice["message"], part.get("delta") or {}
            if delta.get("refusal"):
                message["refusal"] = message.get("refusal", "") + delta["refusal"]
            for piece in delta.get("reasoning_details") or ():
                _add_detail(message.setdefault("reasoning_details", []), piece)


def _add_detail(details: list[dict[str, Any]], piece: dict[str, Any]) -> None:
    """OpenRouter streams a block of reasoning in pieces, and its signature is of the whole."""
    field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type", ""))
    last = details[-1] if details else {}
    if field and all(last.get(key) == piece.get(key) for key in ("type", "index")) and not last.get("signature"):
        text = (last.get(field) or "") + (piece.get(field) or "")
        last.update({key: value for key, value in piece.items() if value} | {field: text})
    else:
        details.append(dict(piece))
