"""`pgraph proxy`: one graph and one model for any number of conversations, for as long as it runs."""

import json
from collections.abc import Mapping
from pathlib import Path

from pgraph.core.episode import Step
from pgraph.core.model import Adapted, Model, Refused, Reply, Request, Role, Unavailable
from pgraph.core.privacy import redact
from pgraph.core.text import digest
from pgraph.core.tools.tool import FINISH, RESPOND
from pgraph.documents.files import write_text
from pgraph.errors import PgraphError
from pgraph.runtime.external.guide import Guide
from pgraph.runtime.external.memory import Memory
from pgraph.runtime.external.proxy.chat_request import ChatRequest
from pgraph.runtime.external.proxy.conversation import Conversation
from pgraph.runtime.external.proxy.errors import BadRequest, HttpError
from pgraph.runtime.external.proxy.relay import Completion, relay, require_native_calls
from pgraph.runtime.external.proxy.writes import Writes

_CANNOT_BIND = (
    "The graph has preconditions, and this request has no `tools`, so calls that are written as text or code would "
    "escape them. Use an agent that calls tools natively, send other questions straight to the provider, or start "
    "the proxy with --advice-only."
)


class Service:
    def __init__(self, guide: Guide, models: Mapping[Role, Model], logs: Path | None = None) -> None:
        require_native_calls(models["solver"])
        self._guide, self._models, self._logs = guide, models, logs
        self._memory: Memory[list[Step]] = Memory()
        self._writes = Writes()
        rules = guide.graph.preconditions if guide.graph else ()
        self._guards_tools = any(rule.tool not in (FINISH, RESPOND) for rule in rules)

    async def answer(self, request: ChatRequest) -> Completion:
        conversation = Conversation(request, self._guide, self._memory, self._writes)
        conversation.may_write = conversation.is_whole  # or else it was trimmed, or began before this process
        if self._guards_tools and not (request.tools or conversation.situation.episode.actions):
            raise BadRequest(_CANNOT_BIND)
        earlier = conversation.reply_id
        try:
            completion = await relay(conversation, self._ask, self._models["solver"].profile)
            if self._logs:
                _log(self._logs, conversation, completion, earlier)
        except PgraphError as error:
            raise HttpError(500, str(error)) from None
        return completion

    async def _ask(self, role: Role, request: Request) -> Reply:
        """No retry is made here, since the client makes its own."""
        model = self._models[role]
        try:
            return await model.complete(request.without_secrets())
        except Adapted:
            return await self._ask(role, request)
        except (Unavailable, Refused) as error:
            raise HttpError(503 if isinstance(error, Unavailable) else 502, redact(str(error), vars(model))) from None


def _log(folder: Path, conversation: Conversation, completion: Completion, earlier: str) -> None:
    """Nothing says that a conversation is over, so its file is replaced after each reply, and named after that."""
    request = conversation.request
    record = {
        "run_id": completion.id,
        "task_id": digest(conversation.situation.episode.input),
        "messages": [*request.messages, completion.message],
        "tools": request.declarations,
    }
    write_text(folder / f"{completion.id}.json", json.dumps(record))
    if earlier:
        (folder / f"{earlier}.json").unlink(missing_ok=True)
