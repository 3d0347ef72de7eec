"""The proxy of one episode in a run. Its model calls pass the gateway, as those of pgraph's solver do."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import cache
from threading import Event, Lock
from typing import cast

from pgraph.core.episode import Step
from pgraph.core.model import Model, Reply, Request, Role, Usage
from pgraph.core.text import digest
from pgraph.errors import InputError, Spoiled
from pgraph.runtime.concurrency import background_loop
from pgraph.runtime.external.guide import Guide
from pgraph.runtime.external.memory import Memory
from pgraph.runtime.external.proxy.chat_request import ChatRequest
from pgraph.runtime.external.proxy.conversation import Conversation
from pgraph.runtime.external.proxy.errors import BadRequest, HttpError
from pgraph.runtime.external.proxy.relay import Completion, ModelFault, relay, require_native_calls
from pgraph.runtime.external.proxy.server import Server, new_key
from pgraph.runtime.external.proxy.writes import Writes
from pgraph.runtime.llm.no_model import NoModel

AskAt = Callable[[Role, Request, int], Awaitable[Reply]]
"""With the number of the step."""

_SECONDS_BLOCKED = 60
_BLOCKED = (
    f"The run's event loop was blocked for {_SECONDS_BLOCKED} s. An async agent needs an async client and must not "
    "block. Otherwise make its function a plain one."
)
_starting = Lock()


@cache
def _server() -> Server:
    """One for the process, on a loop of its own, since an agent asks for its address from any thread or loop."""
    server = Server()
    asyncio.run_coroutine_threadsafe(server.start(), background_loop()).result()
    return server


class EpisodeProxy:
    def __init__(self, guide: Guide, model: Model, ask: AskAt, simulated: bool) -> None:
        if isinstance(model, NoModel):
            raise InputError("Your agent uses the proxy, which needs a model to pass its calls to. Give --model.")
        require_native_calls(model)
        self._guide, self._model, self._ask, self._simulated = guide, model, ask, simulated
        self._memory: Memory[list[Step]] = Memory()
        self._writes = Writes()
        self._answered: Counter[str] = Counter()
        self._under_way: set[asyncio.Task[object]] = set()
        self._is_closed = False
        self.is_scoring = False
        self.conversation: Conversation | None = None
        """The longest with tools. Any other is taken for a side question, such as for a summary."""
        self.stop: Exception | None = None
        """What ends the run, even if the agent catches the error that it was given."""
        self.fault = ""
        """Why the latest request got no reply, if that concerns this episode alone."""
        self.api_key = new_key()
        with _starting:
            self._server = _server()
        self.base_url = self._server.base_url
        self._server.admit(self.api_key, self._from_server, model.name)

    def close(self) -> None:
        self._is_closed = True
        self._server.dismiss(self.api_key)
        for task in self._under_way:
            task.cancel()

    async def _from_server(self, request: ChatRequest) -> Completion:
        begun = Event()
        answer = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._answer(request, begun), self._guide.loop))
        try:
            await asyncio.wait([answer], timeout=_SECONDS_BLOCKED)
            if not begun.is_set():
                self.stop = InputError(_BLOCKED)
                raise BadRequest(_BLOCKED)
            return await answer
        finally:
            answer.cancel()

    async def _answer(self, request: ChatRequest, begun: Event) -> Completion:
        begun.set()
        if self.stop or self._is_closed:
            raise BadRequest(str(self.stop or "The episode is over."))
        self._under_way.add(task := cast("asyncio.Task[object]", asyncio.current_task()))
        try:
            return await (self._judged(request) if self.is_scoring else self._relayed(request))
        except HttpError:
            raise
        except Exception as error:  # noqa: BLE001 - raised again when the agent returns
            self.stop = error
            raise BadRequest(str(error)) from None
        finally:
            self._under_way.discard(task)

    async def _judged(self, request: ChatRequest) -> Completion:
        asked = Request(request.messages, list(request.tools.values()), params=request.params)
        reply = await self._ask("judge", asked, 0)
        if not reply.message:
            raise Spoiled(f"The judge model met {reply.fault.rstrip('.')}.")
        return Completion(digest(request.messages), reply.message, reply.ending, Usage.of(reply))

    async def _relayed(self, request: ChatRequest) -> Completion:
        conversation, self.fault = Conversation(request, self._guide, self._memory, self._writes), ""
        if self.conversation and conversation.heard < self.conversation.heard:
            conversation.takes_automatic = False  # a summary or a subagent hides the writes that were made
        # An agent that asks the same again wants another reply. A client that tries again never got the first.
        place = conversation.position
        again = self._answered[place]

        async def ask(role: Role, request: Request) -> Reply:
            return await self._ask(role, request, len(conversation.steps) + again)

        try:
            completion = await relay(conversation, ask, self._model.profile)
        except ModelFault as fault:
            self.fault = str(fault)
            raise
        finally:
            self.conversation = max(filter(None, [conversation, self.conversation]), key=_weight)
        self._require_declared(conversation.steps[-1].tool)
        self._answered[place] += 1
        return completion

    def _require_declared(self, tool: str | None) -> None:
        """Before the run, only the environment's own list was checked for writes."""
        if tool and not self._simulated and tool not in self._guide.situation.tools:
            raise InputError(
                f"The agent was about to call {tool}, which may change something real and is not among the "
                "environment's `tools`. Add it there, or give --simulated if nothing real can change."
            )


def _weight(conversation: Conversation) -> tuple[bool, int]:
    return bool(conversation.request.tools), len(conversation.steps)
