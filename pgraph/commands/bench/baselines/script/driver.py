"""Runs inside the sandbox, where pgraph cannot be imported: calls a policy's `solve`, and relays what it asks for."""

import io
import json
import linecache
import os
import sys
import traceback
from types import ModuleType
from typing import Any

FILE = "policy.py"
_MOST_PRINTED = 2000


class ToolError(Exception):
    pass


class Tools:
    def __init__(self, relay: "Relay", parameters: dict[str, list[str]]) -> None:
        self._relay, self._parameters = relay, parameters

    def __getattr__(self, name: str) -> Any:
        if name not in self._parameters:
            raise AttributeError(f"there is no tool {name!r}. The tools are: {', '.join(self._parameters)}")

        def call(*values: Any, **named: Any) -> Any:
            arguments = dict(zip(self._parameters[name][: len(values)], values, strict=True))
            return self._relay.request(tool=name, arguments=dict(**arguments, **named))

        return call


class Relay:
    def __init__(self, descriptor: int) -> None:
        self._incoming, self._outgoing = os.fdopen(descriptor), os.fdopen(os.dup(descriptor), "w")
        self.facts: dict[str, Any] = {}
        sys.stdout = self._printed = io.StringIO()

    def receive(self) -> Any:
        if not (line := self._incoming.readline()):
            os._exit(0)  # the episode is over, and the policy must not catch that
        message = json.loads(line)
        self.facts.update(message.get("facts", {}))
        return message

    def request(self, **fields: Any) -> Any:
        line = json.dumps({**fields, "printed": self._printed.getvalue()[-_MOST_PRINTED:]})
        sys.stdout = self._printed = io.StringIO()
        print(line, file=self._outgoing, flush=True)
        reply = self.receive()
        if "error" in reply:
            raise ToolError(reply["error"])
        return reply["result"]


def main(descriptor: int) -> None:
    sys.path[:] = [entry for entry in sys.path if not entry.endswith("-packages")]  # a benchmark's may hold answers
    relay = Relay(descriptor)
    opening = relay.receive()
    linecache.cache[FILE] = (0, None, opening["source"].splitlines(keepends=True), FILE)
    policy = vars(sys.modules.setdefault("policy", ModuleType("policy")))  # dataclasses look their module up
    policy.update(ToolError=ToolError, ask=lambda prompt: relay.request(prompt=str(prompt)))
    try:
        exec(compile(opening["source"], FILE, "exec"), policy)
        answer = policy["solve"](opening["task"], relay.facts, Tools(relay, opening["tools"]))
        relay.request(answer="" if answer is None else answer if isinstance(answer, str) else json.dumps(answer))
    except (Exception, SystemExit) as error:  # noqa: BLE001 - the policy's author is shown it
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == FILE]
        relay.request(fault="".join([*traceback.format_list(frames[-4:]), *traceback.format_exception_only(error)]))
