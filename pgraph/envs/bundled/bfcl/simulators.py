"""The benchmark's simulated services. Its own executor is not used: it runs `eval`, and keeps state in globals."""

import ast
import decimal
import json
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

from pgraph.core.tools.tool import ToolSpec
from pgraph.envs.bundled.bfcl.wheel import module, records

CHECKERS = "bfcl_eval.eval_checker.multi_turn_eval.multi_turn_checker"
_EXECUTOR = "bfcl_eval.eval_checker.multi_turn_eval.multi_turn_utils"
_JSON_TYPES = {"dict": "object", "float": "number"}


@cache
def specs(wheel: Path) -> dict[str, list[ToolSpec]]:
    """By service. As in the benchmark, arguments reach it unchecked: some expected calls break their own schema."""
    files = module(wheel, "bfcl_eval.constants.category_mapping").MULTI_TURN_FUNC_DOC_FILE_MAPPING
    return {
        service: [
            ToolSpec(each["name"], each["description"], _json_schema(each["parameters"]), deepcopy)
            for each in records(wheel, f"multi_turn_func_doc/{file}")
        ]
        for service, file in files.items()
    }


def _json_schema(part: Any) -> Any:
    if not isinstance(part, dict):
        return part
    return {
        key: _JSON_TYPES.get(value, value) if key == "type" and isinstance(value, str) else _json_schema(value)
        for key, value in part.items()
    }


class Simulators:
    """Fresh services, in a task's starting state."""

    def __init__(self, wheel: Path, states: dict[str, Any], long_context: bool) -> None:
        executor = module(wheel, _EXECUTOR)
        self.services: dict[str, Any] = {}
        for name, state in states.items():
            service = getattr(module(wheel, executor.CLASS_FILE_PATH_MAPPING[name]), name)()
            if name not in executor.STATELESS_CLASSES:
                service._load_scenario(deepcopy(state), long_context=long_context)
            self.services[name] = deepcopy(service)  # long contexts are padded with records that all tasks share
        self._owners = {spec.name: self.services[name] for name in states for spec in specs(wheel)[name]}

    def call(self, name: str, /, *positional: Any, **named: Any) -> str:
        """The result in the benchmark's own wording, which is what its response checker compares."""
        if name not in self._owners:
            raise LookupError(f"there is no tool {name!r} in this task")
        try:
            with decimal.localcontext():  # square_root sets the precision, and never puts it back
                result = getattr(self._owners[name], name)(*positional, **named)
        except Exception as error:  # noqa: BLE001 - the agent is to see it
            return f"Error during execution: {error}"
        try:
            return json.dumps(result) if type(result) is dict else str(result)
        except (TypeError, ValueError):
            return str(result)


def parse_call(text: str) -> tuple[str, list[Any], dict[str, Any]]:
    """An expected call, which the benchmark writes as Python."""
    call: Any = ast.parse(text.strip(), mode="eval").body
    named = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
    return call.func.id, [ast.literal_eval(value) for value in call.args], named
