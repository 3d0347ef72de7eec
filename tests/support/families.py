"""A mock of each family's API. Each asserts the provider's documented rules, and answers from a script.

A script takes the texts that the model was told, in order, and the names of the tools that it has called, or None if
it has no tools. It gives a text, or a list of calls, each a name and its arguments.
"""

import base64
import json
import re
from dataclasses import replace
from itertools import pairwise

from pgraph.core.text import digest
from tests.support.server import Raw, completion

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
USAGE = {"input_tokens": 100, "output_tokens": 10}


def unmarked(value):
    """Cache marks are no part of what is signed or cached, and neither is the choice of text or one part of text."""
    if isinstance(value, dict):
        return {k: unmarked(v) for k, v in value.items() if k not in ("cache_control", "prompt_cache_breakpoint")}
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict) and "text" in value[0]:
        return value[0]["text"]
    return [unmarked(each) for each in value] if isinstance(value, list) else value


def text_in(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content or ())


def check_schema(schema, is_top=True):
    assert not (is_top and schema.keys() & {"anyOf", "oneOf", "allOf", "not", "enum"})
    assert schema.get("type") != "array" or isinstance(schema.get("items"), dict), "array schema missing items"
    parts = [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), *filter(None, [schema.get("items")])]
    for part in parts:
        check_schema(part, is_top=False)


def claude(script, body):
    """It thinks before each call, and signs each thought over all that came before it."""
    messages, told, called = body["messages"], [], []

    def signature(count, blocks):
        kinds = [block["type"] for block in blocks]
        return digest(unmarked([body.get("system"), body.get("tools"), messages[:count], " ".join(kinds)]))

    def thought(blocks):
        return {"type": "thinking", "thinking": "", "signature": signature(len(messages), blocks)}

    for tool in body.get("tools", ()):
        check_schema(tool["input_schema"])
        assert all(re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name) for name in tool["input_schema"]["properties"])
    assert "temperature" not in body and all(NAME.fullmatch(tool["name"]) for tool in body.get("tools", ()))
    assert [each["role"] for each in messages] == (["user", "assistant"] * 50)[: len(messages)]
    for index, message in enumerate(messages):
        blocks = message["content"]
        if message["role"] == "user":
            results = [text_in(block["content"]) for block in blocks if block["type"] == "tool_result"]
            assert not any("<advice>" in result for result in results)
            told.append("\n".join([*results, text_in(blocks)]).strip())
            continue
        for place, block in enumerate(blocks):
            assert block["type"] != "thinking" or block["signature"] == signature(index, blocks[:place])
        uses = [block for block in blocks if block["type"] == "tool_use"]
        answers = messages[index + 1]["content"][: len(uses)]
        assert [use["id"] for use in uses] == [answer.get("tool_use_id") for answer in answers]
        called += [use["name"] for use in uses]
    said = script(told, called if "tools" in body else None)
    content = [thought([]), {"type": "text", "text": said}] if isinstance(said, str) else []
    for number, (tool, arguments) in () if content else ids(said, called):
        content += [thought(content), {"type": "tool_use", "id": f"toolu_{number}", "name": tool, "input": arguments}]
    reason = "end_turn" if isinstance(said, str) else "tool_use"
    head = {"id": "m", "type": "message", "role": "assistant", "model": body["model"]}
    return Raw(200, {**head, "content": content, "stop_reason": reason, "usage": dict(USAGE)})


def ids(calls, called):
    return enumerate(calls, len(called))


def responses(script, body):
    """Reasoning is signed here over all before it, which shows that the cache would have matched."""
    if "messages" in body:
        assert "tools" not in body, "Function tools with reasoning need /v1/responses"
        return chat(script, body)
    items = body["input"]
    assert "temperature" not in body and all(tool["strict"] is False for tool in body.get("tools", ()))
    for tool in body.get("tools", ()):
        check_schema(tool["parameters"])
    kinds = [item.get("role") or item["type"] for item in items]
    assert ("function_call_output", "user") not in pairwise(kinds)
    made = [item for item in items if item.get("type") == "function_call"]
    outputs = [item for item in items if item.get("type") == "function_call_output"]
    assert [item["call_id"] for item in made] == [item["call_id"] for item in outputs]
    for index, item in enumerate(items):
        if item.get("type") == "reasoning":
            assert item["encrypted_content"] == digest(unmarked(items[:index]))
            assert items[index + 1]["phase"] == "commentary"
    told = [text_in(item["content"]) for item in items if item.get("role") == "user"]
    told += [text_in(item["output"]) for item in outputs]
    said = script(told, [item["name"] for item in made] if body.get("tools") else None)
    output = [{"type": "reasoning", "id": f"rs_{len(items)}", "summary": []}]
    output[0]["encrypted_content"] = digest(unmarked(items))
    output.append(output_message("Let me see.", "commentary"))
    if isinstance(said, str):
        output = [*output, output_message(said, "final_answer")] if said else output[:1]
    else:
        for n, (tool, arguments) in ids(said, made):
            fields = {"id": f"fc_{n}", "call_id": f"call_x{n}", "name": tool, "arguments": json.dumps(arguments)}
            output.append({"type": "function_call", "status": "completed", **fields})
    return response(output, f"resp_{len(items)}")


def output_message(text, phase=None, kind="output_text"):
    part = {"type": kind, "refusal": text} if kind == "refusal" else {"type": kind, "text": text, "annotations": []}
    head = {"type": "message", "id": f"msg_{phase}", "role": "assistant", "status": "completed"}
    return {**head, "phase": phase, "content": [part]}


def response(output, id="resp"):
    head = {"id": id, "object": "response", "created_at": 1, "status": "completed", "model": "gpt-6.1-terra"}
    return Raw(200, {**head, "output": output, "usage": {**USAGE, "total_tokens": 110}})


def gemini(script, body):
    signed, unchecked = (base64.b64encode(each).decode() for each in (b"signed", b"skip_thought_signature_validator"))
    assert body.get("generationConfig", {}).get("temperature") != 0
    first, *later = body["contents"]
    told, called = [text_in(first["parts"])], []
    for turn, answer in zip(later[::2], later[1::2], strict=True):
        assert (turn["role"], answer["role"]) == ("model", "user") and len(turn["parts"]) == len(answer["parts"])
        assert turn["parts"][0]["thoughtSignature"] in (signed, unchecked)
        called += [(part.get("function_call") or part["functionCall"])["name"] for part in turn["parts"]]
        for part in answer["parts"]:
            response = (part.get("function_response") or part["functionResponse"])["response"]
            told.append(response.get("content") or json.dumps(response))
    said = script(told, called if "tools" in body else None)
    parts = [{"text": said}] if isinstance(said, str) else [{"functionCall": {"name": t, "args": a}} for t, a in said]
    parts[0]["thoughtSignature"] = signed
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    return Raw(200, {"candidates": [candidate], "usageMetadata": usage})


def chat(script, body, **more):
    messages = body["messages"]
    assert not any(key.startswith("pgraph") for message in messages for key in message)
    for tool in body.get("tools") or ():
        check_schema(tool["function"]["parameters"])
    made = [call for message in messages for call in message.get("tool_calls") or ()]
    assert [call["id"] for call in made] == [each["tool_call_id"] for each in messages if each["role"] == "tool"]
    told = [text_in(message["content"]) for message in messages if message["role"] in ("user", "tool")]
    said = script(told, [call["function"]["name"] for call in made] if body.get("tools") else None)
    if isinstance(said, str):
        return completion(body, {"role": "assistant", "content": said, **more})
    calls = [
        {"id": f"abcdef{n:03}", "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        for n, (tool, arguments) in ids(said, made)
    ]
    return completion(body, {"role": "assistant", "content": None, "tool_calls": calls, **more})


def mistral(script, body):
    messages = body["messages"]
    assert ("tool", "user") not in pairwise(message["role"] for message in messages)
    assert all(re.fullmatch(r"[A-Za-z0-9]{9}", each.get("tool_call_id", "x" * 9)) for each in messages)
    assert {key for each in messages for key in each} <= {"role", "content", "tool_calls", "tool_call_id", "name"}
    return chat(script, body)


def qwen(script, body):
    """Its template would drop all reasoning before a later user message."""
    assert body.get("temperature") != 0
    later = [message for message in body["messages"] if message["role"] == "user"][1:]
    assert "tools" not in body or all("image_url" in message["content"][-1] for message in later)
    own = [each for each in body["messages"] if each.get("tool_calls", [{"id": ""}])[0]["id"].startswith("abc")]
    assert all(message["reasoning_content"] == "Hm." for message in own)
    return chat(script, body, reasoning_content="Hm.")


def deepseek(script, body):
    assert body.get("response_format", {}).get("type") != "json_schema"
    assert all("reasoning_content" in message for message in body["messages"] if message.get("tool_calls"))
    return chat(script, body, reasoning_content="Hm.")


def openrouter(script, body):
    details = [
        {"type": "reasoning.text", "text": "Let me see.", "signature": "signed", "index": 0},
        {"type": "reasoning.encrypted", "data": "hidden", "index": 1},
    ]
    own = [each for each in body["messages"] if each.get("tool_calls", [{"id": ""}])[0]["id"].startswith("abc")]
    assert all(message["reasoning_details"] == details for message in own)
    assert "tools" not in body or "cache_control" in json.dumps(body["messages"][0])
    return chat(script, body, reasoning_details=details)


def azure(script, body):
    assert "max_tokens" not in body and "cache_control" not in json.dumps(body)
    return chat(script, body)


def thinking(mock, tokens, seconds):
    """The mock of a model whose every reply takes this much thought, which counts against its limit."""

    def answer(script, body):
        raw, limits = mock(script, body), body.get("generationConfig", body)
        room = next(limits[name] for name in limits if re.fullmatch(r"max_\w*tokens", name))
        assert room > tokens, f"a reply of {tokens} tokens has room for {room}"
        assert body.get("stream") or "contents" in body, "a long reply must be streamed"
        usage = raw.body.get("usage") or raw.body["usageMetadata"]
        for name in usage.keys() - {"input_tokens", "prompt_tokens", "promptTokenCount"}:
            usage[name] += tokens
        return replace(raw, thinks=seconds)

    return answer


MOCKS = {
    "anthropic/claude-sonnet-5-5": claude,
    "openai/gpt-6.1-terra": responses,
    "gemini/gemini-3.8-flash": gemini,
    "mistral/mistral-large-latest": mistral,
    "hosted_vllm/Qwen/Qwen3-8B": qwen,
    "deepseek/deepseek-flash": deepseek,
    "openrouter/anthropic/claude-opus-5.5": openrouter,
    "azure/gpt-7-support": azure,
}
