"""What a tool's author says of it: its effect, its risk, and how to check it and take it back."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Literal, get_args

from pgraph.errors import InputError, suggestion

Effect = Literal["read", "idempotent", "write"]
Risk = Literal["low", "medium", "high", "critical"]
Hook = Callable[..., Any]
"""Takes, by name, any of the tool's parameters, `arguments` for all of them, and `result`. It may be async."""

_EXTRAS = ("arguments", "args", "result")


class ToolError(Exception):
    """For a tool to raise when it has changed nothing. `retryable` says that the cause will pass."""

    def __init__(self, message: str, *, retryable: bool = False) -> None:
        super().__init__(message)
        self.retryable = retryable


@dataclass(frozen=True)
class Declaration:
    effect: Effect = "write"
    risk: Risk | Hook = "low"
    verify: Hook | None = None
    """Whether the effect is really there. A dict means yes, and stands in for a result that was lost."""
    undo: Hook | None = None
    timeout: float | None = None
    """In seconds."""
    paths: Collection[str] = ()
    """Text parameters to keep inside the workspace. Those of type `Path` always are."""
    observer: bool = False
    """Called before the first step, so that every agent begins with what it returns."""
    rate_limit: tuple[int, float] | None = None
    """The most calls, and in how many seconds."""
    parallel: bool = False
    """A read that is safe to run, in another thread, while other such reads run."""
    repeatable: bool = False
    """A write that a graph may make again with the same arguments, such as a move in a game."""

    def check(self, function: Callable[..., Any]) -> None:
        if problem := self._problem(inspect.signature(function).parameters):
            raise InputError(f"The tool {getattr(function, '__name__', function)!r}: {problem}")

    def _problem(self, parameters: Collection[str]) -> str:
        if self.effect not in get_args(Effect):
            return f"effect is one of {', '.join(get_args(Effect))}, not {self.effect!r}."
        if not callable(self.risk) and self.risk not in get_args(Risk):
            return f"risk is a function or one of {', '.join(get_args(Risk))}, not {self.risk!r}."
        if self.timeout is not None and not (isinstance(self.timeout, int | float) and 0 < self.timeout < 1e8):
            return f"timeout is a positive number of seconds, not {self.timeout!r}."
        if self.rate_limit is not None and not _is_rate(self.rate_limit):
            return f"rate_limit is calls and seconds, such as (10, 60), not {self.rate_limit!r}."
        if self.observer and self.effect != "read":
            return 'an observer needs effect="read".'
        if self.parallel and self.effect != "read":
            return 'only a tool with effect="read" can be parallel.'
        if isinstance(self.paths, str) or not set(self.paths) <= set(parameters):
            return f"paths is a list of its parameters, not {self.paths!r}."
        hooks = {"risk": self.risk if callable(self.risk) else None, "verify": self.verify, "undo": self.undo}
        for role, hook in hooks.items():
            if hook is not None and not callable(hook):
                return f"{role} is a function, not {hook!r}."
            for name, wanted in inspect.signature(hook).parameters.items() if hook else ():
                is_required = wanted.default is wanted.empty and wanted.kind is not wanted.VAR_KEYWORD
                if is_required and name not in (*parameters, *_EXTRAS):
                    return f"its {role} takes {name!r}, which the tool does not.{suggestion(name, parameters)}"
        return ""


def _is_rate(given: object) -> bool:
    match given:
        case [int(calls), int(seconds) | float(seconds)]:
            return calls > 0 and 0 < seconds < 1e8
    return False


def with_defaults(function: Callable[..., Any], arguments: dict[str, Any]) -> dict[str, Any]:
    declared = inspect.signature(function).parameters.items()
    return {name: each.default for name, each in declared if each.default is not each.empty} | arguments


def call_hook(hook: Hook, function: Callable[..., Any], arguments: dict[str, Any], result: Any) -> Any:
    """A hook sees the tool's defaults too, or leaving out an argument would hide its risk."""
    return hook(**seen_by(hook, with_defaults(function, arguments), result))


def seen_by(hook: Hook, arguments: dict[str, Any], result: Any) -> dict[str, Any]:
    """What a hook takes of a call."""
    offered = {"arguments": arguments, "args": arguments, "result": result, **arguments}
    wanted = inspect.signature(hook).parameters
    takes_all = any(each.kind is each.VAR_KEYWORD for each in wanted.values())
    return {name: value for name, value in offered.items() if name in wanted or (takes_all and name in arguments)}
