"""The guide that the user's agent is given for one episode. It notes how the agent uses it."""

from concurrent.futures import Future
from dataclasses import dataclass, field
from threading import Lock
from typing import TYPE_CHECKING

from pgraph.agents.advice import Advice
from pgraph.core.attachment import ADVISED, CHECKED, PROXIED, Attachment
from pgraph.core.chat.transcript import Messages
from pgraph.core.episode import Situation
from pgraph.core.model import Model
from pgraph.core.tools.tool import FINISH, RESPOND
from pgraph.graph.expressions import Facts
from pgraph.runtime.external.guide import Guide
from pgraph.runtime.external.usage import Account

if TYPE_CHECKING:
    from pgraph.runtime.external.proxy.conversation import Conversation
    from pgraph.runtime.external.proxy.episode import AskAt, EpisodeProxy


@dataclass(kw_only=True, repr=False)
class EpisodeGuide(Guide):
    account: Account
    model: Model
    ask: "AskAt"
    simulated: bool
    checked: set[str] = field(default_factory=set)
    """The tools that the agent has asked about."""
    proxy: "EpisodeProxy | None" = None
    _asked: list[tuple[int, Future[Advice]]] = field(default_factory=list)
    _is_closed: bool = False
    _lock: Lock = field(default_factory=Lock)

    @property
    def base_url(self) -> str:
        return self._opened().base_url

    @property
    def api_key(self) -> str:
        return self._opened().api_key

    def record_usage(
        self, *, input_tokens: int = 0, output_tokens: int = 0, usd: float | None = None, calls: int = 1
    ) -> None:
        """Raises Stopped if the budget can buy no more."""
        self.account.record(input_tokens, output_tokens, usd, calls)

    def check(self, messages: Messages, tool: str, arguments: Facts, facts: Facts | None = None) -> str:
        self.checked.add(tool)
        return super().check(messages, tool, arguments, facts)

    def begin_scoring(self) -> None:
        """From here on, a request to the address is a scorer's, and goes as it is to the `judge` model."""
        self._opened().is_scoring = True

    @property
    def conversation(self) -> "Conversation | None":
        return self.proxy.conversation if self.proxy else None

    @property
    def attachment(self) -> Attachment:
        """Calls that an agent writes as text or code pass the proxy unseen."""
        has_tools = self.situation.tools.keys() - {FINISH, RESPOND}
        if self.conversation and (self.conversation.request.tools or not has_tools):
            return PROXIED
        return CHECKED if self.checked else ADVISED

    @property
    def was_asked(self) -> bool:
        return bool(self._asked or self.conversation)

    def given(self) -> dict[int, Advice]:
        """By position. Raises what the guide or the proxy did, such as at the budget's end, even if it was caught."""
        if self.proxy and self.proxy.stop:
            raise self.proxy.stop
        return {position: each.result() for position, each in self._asked if each.done() and not each.cancelled()}

    def close(self) -> None:
        """After an interrupt, the agent's thread must not wait for a loop that is itself waiting for the thread."""
        with self._lock:
            self._is_closed = True
        if self.proxy:
            self.proxy.close()
        for _, advice in self._asked:
            advice.cancel()

    def _opened(self) -> "EpisodeProxy":
        from pgraph.runtime.external.proxy.episode import EpisodeProxy  # the server's library is slow to import

        with self._lock:
            self.proxy = self.proxy or EpisodeProxy(self, self.model, self.ask, self.simulated)
            if self._is_closed:
                self.proxy.close()
            return self.proxy

    def _submit(self, situation: Situation) -> Future[Advice]:
        advice = super()._submit(situation)
        self._asked.append((len(situation.episode.steps), advice))
        if self._is_closed:
            advice.cancel()
        return advice
