"""A whole reply as the events in which its API streams it."""

import json


def events_of(body):
    """The events that open the stream, what keeps it alive while the model thinks, and the rest."""
    if body.get("type") == "message":
        first, *rest = (_event(each, named=True) for each in _claude(body))
        return first, _event({"type": "ping"}, named=True), rest
    if body.get("object") == "response":
        first, *rest = (_event({**each, "sequence_number": n}, named=True) for n, each in enumerate(_responses(body)))
        return first, "", rest
    if "candidates" in body:
        return "", "", list(map(_event, _gemini(body)))
    if "choices" in body:
        return "", ": PROCESSING\n\n", [*map(_event, _chat(body)), "data: [DONE]\n\n"]
    return "", "", [f"{json.dumps(body)}\n"]  # Ollama's


def _event(data, named=False):
    name = f"event: {data['type']}\n" if named else ""
    return f"{name}data: {json.dumps(data)}\n\n"


def _halves(text):
    return filter(None, [text[: len(text) // 2], text[len(text) // 2 :]])


def _claude(body):
    usage = {**body["usage"], "output_tokens": 1}
    yield {"type": "message_start", "message": {**body, "content": [], "stop_reason": None, "usage": usage}}
    for index, block in enumerate(body["content"]):
        if block["type"] == "text":
            empty, deltas = {"text": ""}, [{"type": "text_delta", "text": each} for each in _halves(block["text"])]
        elif block["type"] == "thinking":
            empty = {"thinking": "", "signature": ""}
            deltas = [{"type": "thinking_delta", "thinking": each} for each in _halves(block["thinking"])]
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        elif block["type"] == "tool_use":
            empty = {"input": {}}
            deltas = [
                {"type": "input_json_delta", "partial_json": each} for each in _halves(json.dumps(block["input"]))
            ]
        else:
            empty, deltas = {}, []
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": body["stop_reason"]}, "usage": body["usage"]}
    yield {"type": "message_stop"}


def _responses(body):
    yield {"type": "response.created", "response": {**body, "status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(body["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        empty = {name: type(item[name])() for name in ("content", "arguments") if name in item}
        yield {"type": "response.output_item.added", "output_index": index, "item": item | empty}
        for half in _halves(item.get("arguments", "")):
            yield {"type": "response.function_call_arguments.delta", **place, "delta": half}
        for number, part in enumerate(item.get("content", ())):
            for half in _halves(part.get("text") or part["refusal"]):
                yield {"type": f"response.{part['type']}.delta", **place, "content_index": number, "delta": half}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{body['status']}", "response": body}


def _gemini(body):
    (candidate,) = body["candidates"]
    for part in candidate["content"]["parts"]:
        yield {"candidates": [{"content": {"role": "model", "parts": [part]}}]}
    yield {**body, "candidates": [{**candidate, "content": {"role": "model", "parts": [{"text": ""}]}}]}


def _chat(body):
    (choice,) = body["choices"]
    message, deltas = choice["message"], [{"role": "assistant"}]
    for detail in message.get("reasoning_details", ()):
        head = {name: value for name, value in detail.items() if name not in ("text", "signature")}
        pieces = [{**head, "text": half} for half in _halves(detail.get("text", ""))]
        deltas += [{"reasoning_details": [piece]} for piece in [*pieces, {**detail, "text": ""} if pieces else detail]]
    for name in ("reasoning_content", "content", "refusal"):
        deltas += [{name: half} for half in _halves(message.get(name) or "")]
    for index, call in enumerate(message.get("tool_calls") or ()):
        deltas.append({"tool_calls": [{**call, "index": index, "function": {**call["function"], "arguments": ""}}]})
        for half in _halves(call["function"]["arguments"]):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": half}}]})
    head = {**body, "object": "chat.completion.chunk", "usage": None}
    yield from ({**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas)
    yield {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    yield {**head, "choices": [], "usage": body.get("usage")}
