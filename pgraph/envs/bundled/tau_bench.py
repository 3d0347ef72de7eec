"""tau-bench: serve a simulated customer by a written policy. The database must end as it should."""

import re
import sys
from functools import cache, partial
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Annotated, Any

from pydantic import Field

from pgraph.core.environment import Environment
from pgraph.core.episode import Episode, Step
from pgraph.core.model import Ask, Message, Request
from pgraph.core.task import Score, Task
from pgraph.core.tools.tool import RESPOND, Functions, Tool, ToolSpec, schema_spec
from pgraph.core.world import World
from pgraph.envs.archives import fetch_folder
from pgraph.envs.checkouts import import_from
from pgraph.envs.downloads import cache_folder
from pgraph.envs.loader import Wanted
from pgraph.errors import InputError, Spoiled

COMMIT = "59a200c6d575d595120f1cb70fea53cef0632f6b"
SOURCE_URL = f"https://github.com/sierra-research/tau-bench/archive/{COMMIT}.zip"
_ABSENT = (
    "tau-bench's source is absent. Run `pgraph envs --setup tau-bench`, "
    f"or give a checkout of sierra-research/tau-bench at {COMMIT[:8]} as --data."
)
_GREETING = "Hi! How can I help you today?"
"""The benchmark begins each conversation so."""
_NUDGE = "\n\n(Reply in one short message, as the customer.)"


@cache
def _package(checkout: Path) -> Any:
    """tau-bench imports litellm for its own simulated user. Ours calls through pgraph, so it gets a stand-in."""
    stand_in = ModuleType("litellm")
    vars(stand_in)["completion"] = None
    sys.modules.setdefault("litellm", stand_in)
    try:
        return import_from(checkout, "tau-bench", "tau_bench")
    finally:
        if sys.modules["litellm"] is stand_in:
            del sys.modules["litellm"]


def _official(checkout: Path, domain: str, split: str = "test", index: int = 0) -> Any:
    """The benchmark's own environment, with a fresh database. A human user is the one that calls no model."""
    return _package(checkout).envs.get_env(domain, "human", "", split, task_index=index)


@cache
def _specs(checkout: Path, domain: str) -> list[ToolSpec]:
    return [schema_spec(**tool["function"]) for tool in _official(checkout, domain).tools_info]


class TauConversation(World):
    def __init__(self, checkout: Path, domain: str, task: Task, ask: Ask) -> None:
        super().__init__(task, ask)
        self._checkout, self._domain = checkout, domain
        self._verdict = Score(0.0, "The conversation did not reach its end.")

    def tools(self) -> Functions:
        specs = _specs(self._checkout, self._domain)
        return [*(Tool(spec, partial(self._act, spec.name)) for spec in specs), self.respond]

    async def start(self) -> str:
        self._package = _package(self._checkout)
        self._env = _official(self._checkout, self._domain, self.task.data["split"], self.task.data["index"])
        user = self._package.envs.user.LLMUserSimulationEnv
        prompt = user.build_system_prompt(None, self._env.task.instruction)  # making an instance would call a model
        self._dialogue: list[Message] = [{"role": "system", "content": prompt}]
        return await self._ask_customer(_GREETING)

    async def respond(self, message: Annotated[str, Field(min_length=1)]) -> str:
        """Say something to the customer, and get their reply."""
        reply = await self._ask_customer(message)
        self._env.user = SimpleNamespace(step=lambda _: reply, get_total_cost=float)
        return self._act(RESPOND, content=message)

    async def _ask_customer(self, message: str) -> str:
        for nudge in ("", _NUDGE):  # the same request again would only be replayed
            reply = await self.ask("user", Request([*self._dialogue, {"role": "user", "content": message + nudge}]))
            if reply.text and reply.ending == "complete":
                self._dialogue += [{"role": "user", "content": message}, {"role": "assistant", "content": reply.text}]
                return reply.text
        raise Spoiled(
            f"The simulated user failed on task {self.task.id!r}: twice, it met {reply.fault or 'an empty reply'}."
        )

    def _act(self, name: str, /, **arguments: Any) -> str:
        """The step that ends a conversation also scores it. That overwrites the database, so it happens only once."""
        outcome = self._env.step(self._package.types.Action(name=name, kwargs=arguments))
        if outcome.done:
            self.over = True
            is_untold = not getattr(outcome.info.reward_info.info, "r_outputs", True)
            fault = "The customer was not told all that they asked." if is_untold else "The database ended wrong."
            expected = (
                "; ".join(Step(each["name"], each["kwargs"]).call for each in self.task.answer["actions"]) or "none"
            )
            self._verdict = Score(outcome.reward, "" if outcome.reward else f"{fault} Expected calls: {expected}.")
        return str(outcome.observation)

    def score(self, episode: Episode) -> Score:
        return self._verdict


def _tasks(checkout: Path, domain: str, split: str) -> list[Task]:
    return [
        Task(
            id=f"{domain}-{split}-{index}",
            input="A customer gets in touch.",
            answer=task.model_dump(include={"actions", "outputs"}),
            data={"split": split, "index": index, "user_id": task.user_id, "instruction": task.instruction},
        )
        for index, task in enumerate(_official(checkout, domain, split).tasks)
    ]


def _distinctive(task: Task) -> list[str]:
    """Ids of users, orders, items and payment methods."""
    return [task.id, task.data["user_id"], *re.findall(r"\b\w*\d{7}\b", str(task.answer))]


def _locate(data: Path) -> tuple[Path, str]:
    """A checkout means retail. A domain's folder in it means that domain."""
    data = data.resolve()
    checkout, domain = (data.parents[2], data.name) if data.match("tau_bench/envs/*") else (data, "retail")
    if not (checkout / "tau_bench" / "envs" / domain / "env.py").is_file():
        raise InputError(f"{checkout}: there is no tau_bench/envs/{domain}/env.py in it. {_ABSENT}")
    return checkout, domain


def _downloaded() -> Path:
    return cache_folder() / "tau-bench" / f"tau-bench-{COMMIT}"


def missing() -> str | None:
    return None if _downloaded().exists() else _ABSENT


def set_up() -> None:
    fetch_folder(SOURCE_URL, _downloaded().parent)


def environment(wanted: Wanted) -> Environment:
    if not wanted.data and (problem := missing()):
        raise InputError(problem)
    checkout, domain = _locate(wanted.data or _downloaded())
    tasks = partial(_tasks, checkout, domain)
    return Environment(
        name="tau-bench",
        description=_official(checkout, domain).wiki,
        # Airline has test tasks only, which are then split like any other pool.
        tasks={split: tasks(split) for split in ("train", "dev", "test")} if domain == "retail" else tasks("test"),
        world=partial(TauConversation, checkout, domain),
        roles=["user"],
        simulated=True,
        distinctive=_distinctive,
        max_steps=30,
    )
