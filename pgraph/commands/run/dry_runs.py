"""Dry runs: the real loop, agent and gateway, with stand-ins for the tools, the models and the person."""

import json
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Any, TypeVar, get_args

from sqlite_utils import Database

from pgraph.commands.run.settings import RunSettings
from pgraph.core.episode import Episode, Situation
from pgraph.core.model import Model, Reply, Request, Role
from pgraph.core.stages import Visit, recorded
from pgraph.core.task import Task
from pgraph.core.tools.declaration import Declaration, Risk, ToolError
from pgraph.core.tools.tool import Tool, schema_spec
from pgraph.core.workflow import Workflow
from pgraph.core.world import BareWorld
from pgraph.graph.schema import END, START, Edge, Graph, Node
from pgraph.runtime.bare_episode import MAX_STEPS
from pgraph.runtime.episode_loop import run_episode
from pgraph.runtime.limits import EpisodeLimits
from pgraph.runtime.tools.gateway import ToolGateway
from pgraph.runtime.tools.live import RequestCalls
from pgraph.runtime.tools.oversight import StoredOversight
from pgraph.store.database import open_database
from pgraph.store.journal import Journal
from pgraph.store.questions import Question, Questions
from pgraph.training.modes import Agents

OptionT = TypeVar("OptionT")
_ARGUMENTS = {"path": "dry-run"}
_PARAMETERS = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}


@dataclass(frozen=True)
class Shape:
    """All that the loop minds of a tool. One stand-in serves the tools of a shape."""

    effect: Any
    risks: tuple[Risk, ...]
    verifies: bool
    undoes: bool
    takes_paths: bool
    observer: bool

    @classmethod
    def of(cls, tool: Tool) -> "Shape":
        said = tool.declared
        risks = get_args(Risk)[::-1] if callable(said.risk) else (said.risk,)
        return cls(said.effect, risks, bool(said.verify), bool(said.undo), tool.takes_paths, said.observer)


class _Choices:
    """Takes the first option everywhere, but at one decision."""

    def __init__(self, departure: tuple[int, int] = (-1, 0)) -> None:
        self._departure = departure
        self.widths: list[int] = []

    def __call__(self, options: Sequence[OptionT]) -> OptionT:
        place, option = self._departure
        self.widths.append(len(options))
        return options[option if place == len(self.widths) - 1 else 0]


async def dry_runs(settings: RunSettings, shapes: dict[str, Shape], routed: bool) -> AsyncIterator[list[Visit]]:
    """The stages of many episodes: each tool alone and after one with an undo, with each decision taken each way."""
    undone = [name for name, shape in shapes.items() if shape.undoes][:1]
    scripts = [[], *([name] for name in shapes), *map(list, product(undone, shapes))]
    with open_database(None) as db:
        for script in scripts:
            yield await _DryRun(settings, shapes, routed, script, usual := _Choices()).play(db)
            for place, width in enumerate(usual.widths):
                for option in range(1, width):
                    yield await _DryRun(settings, shapes, routed, script, _Choices((place, option))).play(db)


class _Person(Questions):
    def __init__(self, db: Database, choose: _Choices) -> None:
        super().__init__(db)
        self._choose = choose

    def ask(self, *arguments: Any, **keywords: Any) -> Question:
        return self.answer(super().ask(*arguments, **keywords), self._choose([True, False]), "someone", result="So.")


class _DryRun(Model):
    def __init__(
        self, settings: RunSettings, shapes: dict[str, Shape], routed: bool, script: list[str], choose: _Choices
    ) -> None:
        self._settings, self._routed, self._script, self._choose = settings, routed, script, choose
        self._tools = {name: self._stand_in(name, shape) for name, shape in shapes.items()}
        self._task = Task(id="dry-run", input="Go.", facts=_ARGUMENTS)
        self._episode = Episode.of(self._task)

    async def play(self, db: Database) -> list[Visit]:
        for table in ("tool_calls", "questions"):
            db.table(table).delete_where()
        journal, settings = Journal(db), self._settings
        journal.questions = _Person(db, self._choose)
        guards = settings.guards.model_copy(update={"parallel_reads": 1})
        gateway = ToolGateway(self._tools, None, RequestCalls(guards, EpisodeLimits(guards), journal), "dry-run")
        workflows = [Workflow("all", "All tools.", list(self._tools.values()))] if self._routed else []
        agents = Agents(settings, self, workflows, models=dict.fromkeys(settings.own_roles, self))
        situation = Situation("", {name: tool.spec for name, tool in self._tools.items()}, self._episode, self._ask)
        situation = replace(situation, oversight=StoredOversight(journal.questions, self._episode))
        agent, world = agents.of(self._graph() if settings.strict else None), BareWorld(self._task, self._ask, ())
        with recorded() as visits:
            await run_episode(agent, situation, world, gateway, self._choose([MAX_STEPS, 1, 2]))
        return visits

    async def complete(self, request: Request) -> Reply:
        if not self._choose([True, False]):
            return Reply({}, "refused")
        if options := [tool for tool in request.tools if "confidence" in tool.parameters["properties"]]:
            option, confidence = self._choose(list(product(options, [0, 1])))
            steps = [{"tool": name, "arguments": _ARGUMENTS} for name in self._script]
            values = {"confidence": confidence, "message": "So.", "steps": steps}
            return _calling(option.name, {name: values[name] for name in option.parameters["properties"]})
        if rest := self._script[len(self._episode.steps) :]:
            return _calling(rest[0], _ARGUMENTS)
        return Reply({"role": "assistant", "content": "So."})

    async def _ask(self, role: Role, request: Request) -> Reply:
        return await self.complete(request)

    def _graph(self) -> Graph:
        calls = [Node(id=f"call{number}", action=name) for number, name in enumerate(self._script)]
        nodes = (Node(id=START, type="STATE"), *calls, Node(id=END, type="STATE"))
        return Graph(nodes=nodes, edges=tuple(Edge(source=a.id, target=b.id) for a, b in pairwise(nodes)))

    def _stand_in(self, name: str, shape: Shape) -> Tool:
        def one_of(*options: Any) -> Callable[[], Any]:
            return lambda: self._choose(options)

        def function(path: str) -> None:
            if not self._choose([True, False]):
                raise ToolError("refused")

        declared = Declaration(
            effect=shape.effect,
            risk=one_of(*shape.risks) if shape.risks[1:] else shape.risks[0],
            verify=one_of(True, False) if shape.verifies else None,
            undo=one_of(None) if shape.undoes else None,
            paths=["path"] if shape.takes_paths else [],
            observer=shape.observer,
        )
        return Tool(schema_spec(name, "", _PARAMETERS), function, declared)


def _calling(name: str, arguments: dict[str, Any]) -> Reply:
    call = {"id": "call", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return Reply({"role": "assistant", "content": None, "tool_calls": [call]})
