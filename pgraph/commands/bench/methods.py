"""The methods by name, a user's own, and the adviser that holds each to the same rules."""

from collections.abc import Callable
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pgraph.agents.advice import Advice, Adviser
from pgraph.commands.bench.baselines import PROMPTS
from pgraph.commands.bench.baselines.ablations import AblatedAdviser
from pgraph.commands.bench.baselines.autoguide import AutoGuide
from pgraph.commands.bench.baselines.awm import WorkflowMemory
from pgraph.commands.bench.baselines.expel import Expel
from pgraph.commands.bench.baselines.gepa.search import GEPA
from pgraph.commands.bench.baselines.guide_only import GuideOnly
from pgraph.commands.bench.baselines.knowagent import KnowAgent
from pgraph.commands.bench.baselines.memorybank import MemoryBank
from pgraph.commands.bench.baselines.method import Experience, Method
from pgraph.commands.bench.baselines.rap import Rap
from pgraph.commands.bench.baselines.script import SCRIPT
from pgraph.compare.outcomes import Kind
from pgraph.compare.standings import REACT
from pgraph.core.episode import Agent, Situation
from pgraph.core.model import Model
from pgraph.core.plugins import blamed
from pgraph.core.text import clip, digest
from pgraph.envs.parts import load_part
from pgraph.errors import InputError, suggestion
from pgraph.formats.written.markdown import procedure_text
from pgraph.graph.schema import Graph
from pgraph.runtime import modes
from pgraph.runtime.mode import Mode
from pgraph.runtime.resume.fingerprints import fingerprint
from pgraph.runtime.user_code import call
from pgraph.training.modes import Agents

PGRAPH = "pgraph"


@dataclass(frozen=True)
class BenchMethod:
    """A `method`, a way to use the graph, or GEPA."""

    name: str
    kind: Kind
    method: Method | None = None
    use_graph: Callable[[Agents, Graph, Model], Agent] | None = None
    guide_calls: float = 0.0
    """For a step, roughly."""
    calls_for_a_task: float = 0.0
    """To learn from one training task, roughly."""
    mode: Mode | None = "advised"
    """How it uses the graph. None means as the settings say."""
    searches: bool = False
    """Whether it is GEPA, which plays its own training episodes and reads none of the shared ones."""
    given: Any = None
    """A user's own, as it was named."""

    @property
    def learns(self) -> bool:
        return self.method is not None and type(self.method).learn is not Method.learn

    def unshared(self) -> "BenchMethod":
        """For one run of several. What it learns under one seed may be another's test tasks."""
        if self.given is None or not self.learns:
            return self
        method = load_part(self.given, Method)
        with blamed(f"Give the class of {self.name!r}, not an instance. Copying it for each run"):
            return replace(self, method=deepcopy(method) if method is self.method else method)


@dataclass(frozen=True)
class StaticProcedure(Adviser):
    graph: Graph

    @property
    def key(self) -> str:
        return f"static:{digest(self.briefing)}"

    @property
    def briefing(self) -> str:
        return "" if self.graph.digest == Graph.smallest().digest else procedure_text(self.graph)


def _with_graph(name: str, adviser: Callable[[Graph], Adviser], guide_calls: float = 0) -> BenchMethod:
    return BenchMethod(name, "graph", None, lambda agents, graph, _: agents.solver(adviser(graph)), guide_calls)


def _in_mode(mode: Mode) -> BenchMethod:
    return BenchMethod(mode, "graph", None, lambda agents, graph, _: agents.in_mode(mode, graph), mode=mode)


_GUIDE_ONLY = BenchMethod("guide-only", "baseline", GuideOnly(), guide_calls=1)
_TEN = [
    BenchMethod(REACT, "baseline", Method()),
    BenchMethod("memorybank", "baseline", MemoryBank(), calls_for_a_task=1.5),
    BenchMethod("rap", "baseline", Rap()),
    BenchMethod("expel", "baseline", Expel(), calls_for_a_task=0.6),
    BenchMethod("autoguide", "baseline", AutoGuide(), guide_calls=1, calls_for_a_task=0.5),
    BenchMethod("awm", "baseline", WorkflowMemory(), calls_for_a_task=0.1),
    BenchMethod("knowagent", "baseline", KnowAgent(), calls_for_a_task=0.01),
    _GUIDE_ONLY,
    _with_graph("static", StaticProcedure),
    BenchMethod(PGRAPH, "graph", use_graph=lambda agents, graph, _: agents.of(graph), guide_calls=0.5, mode=None),
]
_ABLATIONS = [
    _with_graph(
        f"{scope}-{form}", partial(AblatedAdviser, local=scope == "local", generated=form != "raw"), form != "raw"
    )
    for scope in ("whole", "local")
    for form in ("raw", "generated")
]
_MODES = [_in_mode(name) for name in modes.NAMES if name != "advised"]
_SCRIPT = BenchMethod(SCRIPT, "baseline", use_graph=lambda agents, graph, _: agents.of(graph), mode=None)
_EVERY = [*_TEN, _SCRIPT, BenchMethod(GEPA, "baseline", searches=True), *_ABLATIONS, *_MODES]
_NAMED = {"all": _TEN, "ablations": _ABLATIONS} | {each.name: [each] for each in _EVERY}


def methods_named(wanted: list[Any], protocol: str = "default") -> list[BenchMethod]:
    found: dict[str, BenchMethod] = {}
    for each in wanted:
        is_name = isinstance(each, str) and ".py" not in each
        if is_name and each.lower() not in _NAMED:
            raise InputError(
                f"{each!r} is no method.{suggestion(each, _NAMED)} "
                f"Give any of {', '.join(_NAMED)}, or your own as file.py:Name."
            )
        for method in _NAMED[each.lower()] if is_name else [_own(each)]:
            if found.setdefault(method.name, method) is not method:
                raise InputError(f"Two methods are named {method.name!r}. Give your class another `name`.")
    if protocol == "paper" and found.get(_GUIDE_ONLY.name) is _GUIDE_ONLY:
        found[_GUIDE_ONLY.name] = replace(_GUIDE_ONLY, method=GuideOnly(is_detailed=True))
    return list(found.values())


def _own(given: Any) -> BenchMethod:
    method = load_part(given, Method)
    name = str(getattr(method, "name", type(method).__name__))
    if name == REACT:
        raise InputError(f"{REACT!r} is the name of the method that all others are tested against. Choose another.")
    return BenchMethod(name, "own", method, given=given)


@dataclass(frozen=True)
class Trained(Adviser):
    """A method that has learned, held to the same room for advice as the others."""

    name: str
    method: Method
    room: int
    made_from: str

    @classmethod
    async def of(cls, name: str, untrained: Method, experience: Experience) -> "Trained":
        lived = [(run.task_id, run.score, [(s.call, s.observation) for s in run.steps]) for run in experience.episodes]
        made_from = digest([fingerprint(untrained), PROMPTS.digest(), lived, experience.most_calls])
        method = copy(untrained)
        with blamed(f"The method {name!r}"):
            await call(partial(method.learn, experience), None)
            return cls(name, method, experience.room, digest([made_from, str(method.briefing)]))

    @property
    def key(self) -> str:
        return f"{self.name}:{self.room}:{self.made_from}"

    @property
    def briefing(self) -> str:
        return clip(str(self.method.briefing or ""), self.room)

    async def advise(self, situation: Situation) -> Advice:
        with blamed(f"The method {self.name!r}"):
            text = await call(partial(self.method.advise, situation), None)
        return Advice(clip(str(text or ""), max(0, self.room - len(self.briefing))))
