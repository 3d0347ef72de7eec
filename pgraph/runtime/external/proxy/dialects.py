"""The three APIs that the proxy speaks. Each is read as Chat Completions, and litellm translates the others."""

import json
import time
from collections.abc import Iterable
from typing import Any

from pgraph.core.chat.messages import text_of
from pgraph.runtime.external.proxy.errors import BadRequest, HttpError
from pgraph.runtime.external.proxy.relay import Completion

Json = dict[str, Any]

_FINISH_REASONS = {"cut_off": "length", "filtered": "content_filter"}
_ANTHROPIC_ERRORS = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_WHOLE = 1_000_000
"""Characters in one event. A reply is only sent once its calls have been judged, so it is all there."""


class ChatCompletions:
    """One request's translation, there and back."""

    def __init__(self, body: Json, model: str) -> None:
        self.body, self.model = body, model

    def fields(self) -> Json:
        return self.body

    def response(self, completion: Completion) -> Json:
        usage, message = completion.usage, completion.message
        reason = "tool_calls" if message.get("tool_calls") else _FINISH_REASONS.get(completion.ending, "stop")
        return {
            "id": completion.id,
            "object": "chat.completion",
            "created": int(time.time()),
            "model": str(self.body.get("model") or self.model),
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {
                "prompt_tokens": usage.input_tokens,
                "completion_tokens": usage.output_tokens,
                "total_tokens": usage.tokens,
            },
        }

    def events(self, response: Json) -> Iterable[str]:
        (choice,) = response["choices"]
        delta = dict(choice["message"])
        if calls := delta.get("tool_calls"):
            delta["tool_calls"] = [{"index": index, **call} for index, call in enumerate(calls)]
        chunk = {**response, "object": "chat.completion.chunk", "usage": None}
        chunks = [
            {**chunk, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
            {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]},
        ]
        if isinstance(options := self.body.get("stream_options"), dict) and options.get("include_usage"):
            chunks.append({**chunk, "choices": [], "usage": response["usage"]})
        return [*(f"data: {json.dumps(each)}\n\n" for each in chunks), "data: [DONE]\n\n"]

    @staticmethod
    def error(error: HttpError) -> Any:
        if isinstance(error.body, dict) and "error" in error.body:
            return error.body
        kind = "invalid_request_error" if error.status < 500 else "server_error"
        return {"error": {"message": str(error), "type": kind, "param": None, "code": None}}


class Responses(ChatCompletions):
    def fields(self) -> Json:
        for name in ("previous_response_id", "conversation", "prompt", "background"):
            if self.body.get(name):
                raise BadRequest(f"The proxy keeps nothing at the provider, so it cannot take `{name}`.")
        if not isinstance(self.body.get("input"), str | list):
            raise BadRequest("`input` must be text or a list of items.")
        translate = _responses().transform_responses_api_request_to_chat_completion_request
        return dict(translate(self.model, self.body["input"], self.body))

    def response(self, completion: Completion) -> Json:
        translate = _responses().transform_chat_completion_response_to_responses_api_response
        response = translate(self.body["input"], self.body, super().response(completion))
        return dict(response.model_dump(mode="json", exclude_none=True, warnings=False))

    def events(self, response: Json) -> Iterable[str]:
        from litellm.responses.streaming_iterator import build_synthetic_response_events
        from litellm.types.llms.openai import ResponsesAPIResponse

        whole = ResponsesAPIResponse(**response)
        events = build_synthetic_response_events(transformed=whole, logging_obj=None, chunk_size=_WHOLE)
        for number, event in enumerate(events):
            data = {**event.model_dump(mode="json", exclude_none=True, warnings=False), "sequence_number": number}
            yield f"event: {data['type']}\ndata: {json.dumps(data)}\n\n"


class AnthropicMessages(ChatCompletions):
    def fields(self) -> Json:
        if not isinstance(self.body.get("messages"), list):
            raise BadRequest("`messages` must be a list.")
        fields, self._tool_names = _anthropic().translate_anthropic_to_openai({**self.body, "model": self.model})
        # Chat Completions has no flag for a call that failed, and the graph must not take it for one that worked.
        blocks = [each for message in self.body["messages"] for each in message["content"] if isinstance(each, dict)]
        failed = {block.get("tool_use_id") for block in blocks if block.get("is_error")}
        for message in fields["messages"]:
            if message["role"] == "tool" and message["tool_call_id"] in failed:
                message["content"] = f"Error: {text_of(message.get('content')).removeprefix('Error: ')}"
        return dict(fields)

    def response(self, completion: Completion) -> Json:
        from pgraph.models.library import litellm

        response = litellm.ModelResponse(**super().response(completion))
        return dict(_anthropic().translate_openai_response_to_anthropic(response, self._tool_names))

    def events(self, response: Json) -> Iterable[str]:
        from litellm.llms.anthropic.messages.native.fake_stream_iterator import FakeAnthropicMessagesStreamIterator

        return [chunk.decode() for chunk in FakeAnthropicMessagesStreamIterator(response).chunks]

    @staticmethod
    def error(error: HttpError) -> Any:
        if isinstance(error.body, dict) and error.body.get("type") == "error":
            return error.body
        kind = _ANTHROPIC_ERRORS.get(error.status, "invalid_request_error" if error.status < 500 else "api_error")
        return {"type": "error", "error": {"type": kind, "message": str(error)}}


DIALECTS = {"chat/completions": ChatCompletions, "responses": Responses, "messages": AnthropicMessages}
"""By the end of the path."""


def _responses() -> Any:
    import pgraph.models.library  # noqa: F401 - sets litellm up before its parts are imported

    # isort: split
    from litellm.responses.litellm_completion_transformation.transformation import LiteLLMCompletionResponsesConfig

    return LiteLLMCompletionResponsesConfig


def _anthropic() -> Any:
    import pgraph.models.library  # noqa: F401

    # isort: split
    from litellm.llms.anthropic.messages.adapters.transformation import LiteLLMAnthropicMessagesAdapter

    return LiteLLMAnthropicMessagesAdapter()
