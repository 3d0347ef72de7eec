"""The records of other agent harnesses, rewritten with plain chat messages."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pgraph.core.chat.messages import text_of, value_of
from pgraph.core.text import compact_json
from pgraph.formats.logs.fields import MESSAGES, Record, first, objects

_SHAREGPT_ROLES = {"gpt": "assistant", "chatgpt": "assistant", "observation": "tool", "function_response": "tool"}
_BASH_BLOCK = re.compile(r"```(?:mswea_bash_command|bash)[ \t]*\n(.*?)(?:\n```|\Z)", re.DOTALL)


def as_chat(record: Record) -> Record:
    """A record of no known harness stays as it is."""
    if "reward_info" in record and "messages" in record:
        return _tau2(record)
    if str(record.get("trajectory_format")).startswith("mini-swe-agent"):
        return record | {"messages": list(_mini_swe_agent(objects(record, "messages")))}
    if _begins_with(record.get("steps"), "source") and first(record, *MESSAGES) is None:
        return record | {"messages": list(_atif(record)), "tools": first(record, "agent.tool_definitions")}
    if _begins_with(record.get("trajectory"), "action") and "messages" not in record:
        return record | {"messages": list(_swe_agent(record))}
    if _begins_with(first(record, *MESSAGES), "from"):
        return record | {"messages": list(_sharegpt(objects(record, *MESSAGES)))}
    return record


def _begins_with(items: Any, key: str) -> bool:
    opening = items[0] if isinstance(items, list) and items else None
    return isinstance(opening, dict) and key in opening and "role" not in opening


def _tau2(record: Record) -> Record:
    """The simulated user has tools of its own, and the harness says the agent's greeting for it."""
    messages = [each for one in objects(record, "messages") for each in objects(one, "tool_messages") or [one]]
    messages = [message for message in messages if message.get("requestor") != "user"]
    if messages and messages[0].get("role") == "assistant" and not messages[0].get("tool_calls"):
        del messages[0]
    if record.get("termination_reason") == "infrastructure_error":
        return {"error": True}
    return record | {"messages": messages}


def _swe_agent(record: Record) -> Iterator[Record]:
    """`trajectory` has every step. `history` has the prompts and, if the model called functions, their names."""
    history = [message for message in objects(record, "history") if not message.get("is_demo")]
    for message in history:
        if message.get("role") not in ("system", "user"):
            break
        yield message
    calls = {str(each.get("action")).strip(): objects(each, "tool_calls")[:1] for each in history}
    for step in objects(record, "trajectory"):
        if action := str(step.get("action") or "").strip():
            word = re.match(r"[A-Za-z_][\w.-]*(?!\S)", action)
            typed = {"name": word[0] if word else "bash", "arguments": {"command": action}}
            yield {"role": "assistant", "content": step.get("thought"), "tool_calls": calls.get(action) or [typed]}
            yield {"role": "tool", "content": step.get("observation")}


def _mini_swe_agent(messages: list[Record]) -> Iterator[Record]:
    """A command in text is a call of `bash`. Its output, like the submission, comes under another role."""
    waiting = 0
    for message in messages:
        role, failed = message.get("role"), bool(first(message, "extra.exception_info"))
        if message.get("object") == "response":
            yield from objects(message, "output")
            waiting = len(objects(message, "extra.actions"))
        elif role == "assistant":
            calls = objects(message, "tool_calls") or [{"name": "bash", "arguments": each} for each in _typed(message)]
            yield message | {"tool_calls": calls}
            waiting = len(calls)
        elif waiting:
            yield message | {"role": "tool", "is_error": failed}
            waiting -= 1
        elif role != "exit":
            yield message


def _typed(message: Record) -> list[Record]:
    if first(message, "extra.actions") is not None:
        return objects(message, "extra.actions")
    commands = _BASH_BLOCK.findall(text_of(message.get("content")))
    return [{"command": commands[0].strip()}] if len(commands) == 1 else []  # the harness runs no other reply


def _atif(record: Record) -> Iterator[Record]:
    for step in objects(record, "steps"):
        calls = [
            {"id": call.get("tool_call_id"), "name": call.get("function_name"), "arguments": call.get("arguments")}
            for call in objects(step, "tool_calls")
        ]
        role = "assistant" if step.get("source") == "agent" else step.get("source")
        yield {"role": role, "content": step.get("message"), "tool_calls": calls}
        results = objects(step, "observation.results")
        loose = [result.get("content") for result in results if not result.get("source_call_id")]
        for result in results:
            if result.get("source_call_id"):
                yield {"role": "tool", "tool_call_id": result["source_call_id"], "content": result.get("content")}
        named = [result.get("source_call_id") for result in results]
        unanswered = [call["id"] for call in calls if not call["id"] or call["id"] not in named]
        if loose and len(loose) != len(unanswered):  # such as one screen after several commands
            loose, unanswered = ["\n".join(map(text_of, loose))], unanswered[-1:]
        for call_id, content in zip(unanswered, loose, strict=False):
            yield {"role": "tool", "tool_call_id": call_id, "content": content}
        if loose and not unanswered:
            yield {"role": "user", "content": loose[0]}


def _sharegpt(turns: list[Record]) -> Iterator[Record]:
    asked: list[Any] = []
    for turn in turns:
        messages = list(_sharegpt_turn(turn, asked))
        asked = [first(call, "name") for message in messages for call in message.get("tool_calls", ())]
        yield from messages


def _sharegpt_turn(turn: Record, asked: list[Any]) -> Iterator[Record]:
    """Calls and results are turns of their own, as in LLaMA-Factory, or stand in tags, as in Hermes.

    `asked` names the calls of the turn before.
    """
    speaker, value = str(turn.get("from") or ""), turn.get("value")
    role, text = _SHAREGPT_ROLES.get(speaker, speaker), value if isinstance(value, str) else compact_json(value)
    if role == "function_call":
        calls = value_of(text.rpartition("</think>")[2].strip())
        yield {
            "role": "assistant",
            "tool_calls": _tagged("tool_call", text) or (calls if type(calls) is list else [calls]),
        }
    elif role == "assistant":
        yield {"role": role, "content": text.partition("<tool_call>")[0], "tool_calls": _tagged("tool_call", text)}
    elif role != "system" and (results := _tagged("tool_response", text)):
        yield from _results(results, asked)
    elif role == "tool" and isinstance(listed := value_of(text), list) and len(listed) == len(asked) > 1:
        yield from _results(listed, asked)
    else:
        yield {"role": role, "content": text}


def _results(results: list[Any], asked: list[Any]) -> Iterator[Record]:
    """By name if they name the very calls, and else in order."""
    names = [first(result, "name") for result in results]
    by_name = Counter(map(str, names)) == Counter(map(str, asked))
    for name, result in zip(names, results, strict=True):
        if isinstance(result, dict) and {"name", "content"} <= result.keys():
            yield {"role": "tool", "name": name if by_name else None, "content": result["content"]}
        else:
            yield {"role": "tool", "content": result}


def _tagged(tag: str, text: str) -> list[Any]:
    pieces = text.split(f"<{tag}>")[1:]
    return [value_of(piece.partition(f"</{tag}>")[0].strip()) for piece in pieces if f"</{tag}>" in piece]
