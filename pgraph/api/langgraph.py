"""What an exported LangGraph module runs on: a strict `run`, whose questions to a person are interrupts."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial, wraps
from pathlib import Path
from typing import Any, TypedDict, Unpack

from pgraph.agents.strict import Judge
from pgraph.api import answers
from pgraph.api.run import RunOptions
from pgraph.commands.run.command import carry_out
from pgraph.commands.run.settings import RunSettings, RunSetup
from pgraph.core.loops import run_blocking
from pgraph.core.text import digest
from pgraph.core.values import as_data, without_nan
from pgraph.envs.tool_files import ToolSource
from pgraph.errors import InputError, PgraphError, Stopped
from pgraph.graph.schema import Graph
from pgraph.results.run import RunResult
from pgraph.runtime.resume.folder import new_folder
from pgraph.secrecy import hide, unseal
from pgraph.store.questions import Question

Tools = ToolSource | Mapping[str, Callable[..., Any]]

_RESUME_WITH = {
    "approval": '{"approved": True or False, "by": NAME}',
    "confidence": '{"approved": True or False, "by": NAME}',
    "information": '{"answer": ANSWER, "by": NAME}, or {"approved": False} to end the run',
    "doubt": '{"happened": True or False, "result": WHAT_IT_RETURNED, "by": NAME}',
}


class FlowState(TypedDict, total=False):
    task: str
    facts: dict[str, Any]
    """The input, and from then on all that is known."""
    given: dict[str, Any]
    left: str
    """A digest of the facts that the last case left."""
    out: str
    """The case's run folder."""
    status: str
    message: str
    answer: str
    path: list[str]
    calls: list[dict[str, Any]]
    question: str
    """The id of what a person must answer."""


class LangGraphFlow:
    """`graph` is a Graph or its data. Each case gets a run folder in `folder`, and `options` are those of `run`."""

    recursion_limit = 10_000
    """Only a question to a person takes further steps of LangGraph."""

    def __init__(
        self, graph: Graph | Mapping[str, Any], folder: str | Path = "runs", **options: Unpack[RunOptions]
    ) -> None:
        if "out" in options:
            raise InputError("Each case has a run folder of its own. Give folder= to say where those go.")
        self.graph = graph if isinstance(graph, Graph) else Graph.model_validate(_unsealed(graph))
        self._folder, self._options = Path(folder), {**options, "graph": self.graph}

    def build(self, tools: Tools, judge: Judge | None = None) -> Any:
        """A StateGraph, to compile with your own checkpointer."""
        from langgraph.graph import END, START, StateGraph

        if isinstance(tools, Mapping):
            tools = [_named(name, function) for name, function in tools.items()]
        RunSetup.of(RunSettings.of(self._options), tools)  # refuses missing tools before any case
        builder = StateGraph(FlowState)
        # A step of its own, so that the folder is in a checkpoint before any tool is called.
        builder.add_node("begin", self._begin)
        builder.add_node("procedure", partial(self._carry_out, tools, judge))
        builder.add_node("person", _ask)
        builder.add_edge(START, "begin")
        builder.add_edge("begin", "procedure")
        builder.add_conditional_edges("procedure", lambda state: bool(state["question"]), {True: "person", False: END})
        builder.add_edge("person", "procedure")
        return builder

    def run(
        self, tools: Tools, facts: Mapping[str, Any] | None = None, judge: Judge | None = None, task: str = ""
    ) -> FlowState:
        app = self.build(tools, judge).compile()
        state: FlowState = app.invoke({"facts": facts or {}, "task": task}, {"recursion_limit": self.recursion_limit})
        return state

    def main(self, arguments: Sequence[str]) -> int:
        """Runs a case from a shell, and gives the exit code."""
        try:
            if len(arguments) not in (2, 3, 4):
                raise InputError(f"usage: python {arguments[0]} TOOLS.py [FACTS_AS_JSON [REQUEST]]")
            state: Mapping[str, Any] = self.run(arguments[1], _facts(arguments[2:3]), task="".join(arguments[3:]))
        except PgraphError as error:
            sys.stderr.write(f"{error}\n")
            return error.exit_code
        shown = {name: state[name] for name in ("status", "message", "answer", "path", "facts", "out")}
        sys.stdout.write(json.dumps(hide(without_nan(shown))) + "\n")
        return Stopped.exit_code if state["status"] == "waiting" else int(state["status"] != "done")

    def _begin(self, state: FlowState) -> FlowState:
        given = as_data(state.get("facts", {}))
        if state.get("left") == digest(given):  # a thread's next case, which must not begin with old results
            given = state["given"]
        out = self._folder.absolute() / new_folder(self.graph.name or "run").name
        while True:
            try:
                out.mkdir(parents=True)
                return {"given": given, "out": str(out), "status": "running"}
            except FileExistsError:  # another case began in the same second
                out = out.with_name(f"{out.name}0")

    def _carry_out(self, tools: ToolSource, judge: Judge | None, state: FlowState) -> FlowState:
        settings = RunSettings.of(self._options | {"out": state["out"]})
        return _state(run_blocking(carry_out(settings, tools, state["given"], state.get("task", ""), False, judge)))


def _state(result: RunResult) -> FlowState:
    steps, computed = result.episode.steps, dict[str, Any]()
    for step in steps:
        computed |= step.computed
        computed = {name: value for name, value in computed.items() if name not in step.facts}
    made = steps[:-1] if result.question and steps[-1].undo is None and not steps[-1].at else steps
    return {
        "status": result.status,
        "message": hide(_waiting(result.question, result.out) if result.question else result.message),
        "answer": result.answer,
        "path": result.path,
        "facts": (facts := as_data(result.facts | computed)),
        "left": digest(facts),
        "calls": [
            {"tool": step.tool, "arguments": step.arguments, "result": step.observation, "failed": bool(step.error)}
            for step in made
            if step.tool
        ],
        "question": result.question.id if result.question else "",
    }


def _waiting(question: Question, out: Path) -> str:
    how_to_answer = question.describe(out).rpartition("\n")[0]
    go_on = f"pgraph.run(FLOW.graph, tools, facts, request=task, out={str(out)!r})"
    return f"{how_to_answer}\nThen resume the thread or, with no checkpointer, call {go_on}."


def _ask(state: FlowState) -> FlowState:
    """Interrupts until the answer is one that the question takes. It may also have come by `pgraph approve`."""
    from langgraph.types import interrupt

    for question in answers.pending(state["out"]):
        if question.id == state["question"]:
            asked = question.model_dump(include={"id", "kind", "tool", "arguments", "reason"})
            asked |= {"question": question.call, "resume_with": _RESUME_WITH[question.kind]}
            while not _record(state["out"], question, interrupt(hide(asked))):
                pass
    return {"status": "running"}


def _record(out: str, question: Question, given: Any) -> bool:
    """Only True approves, so that a "no" never can."""
    if not isinstance(given, Mapping):
        given = {"answer" if question.kind == "information" else "approved": given}
    by, note = str(given.get("by") or "").strip() or None, str(given.get("note", ""))
    match question.kind, given:
        case "doubt", {"happened": bool(happened)}:
            result = as_data(given.get("result")) if happened else None
            answers.settle(out, happened, result=result, id=question.id, by=by, note=note)
        case "approval" | "confidence" | "information", {"approved": False}:
            answers.deny(out, id=question.id, by=by, note=note)
        case "approval" | "confidence", {"approved": True}:
            answers.approve(out, id=question.id, by=by, note=note)
        case "information", {"answer": str() | int() | float() as answer} if str(answer).strip():
            answers.reply(out, text=answer if isinstance(answer, str) else json.dumps(answer), id=question.id, by=by)
        case _:
            return False
    return True


def _named(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    if getattr(function, "__name__", None) == name:
        return function
    renamed = wraps(function)(lambda **arguments: function(**arguments))
    renamed.__name__ = name
    return renamed


def _facts(given: Sequence[str]) -> Any:
    try:
        return json.loads(given[0]) if given else {}
    except ValueError as error:
        raise InputError(f"The facts are not JSON: {error}.") from None


def _unsealed(data: Any) -> Any:
    """An exported module holds a seal in place of each secret."""
    if isinstance(data, Mapping):
        return {_unsealed(name): _unsealed(each) for name, each in data.items()}
    if isinstance(data, list):
        return list(map(_unsealed, data))
    try:
        return unseal(data) if isinstance(data, str) else data
    except ValueError as error:
        raise InputError(f"The exported graph cannot be read back whole: {error}") from None
