"""The one way to a model: secrets hidden, then replayed from the journal, or else budgeted, retried and journaled."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from weakref import WeakValueDictionary

from pgraph.core.model import Adapted, Model, Refused, Reply, Request, Role, Unavailable, Usage, estimated_tokens
from pgraph.core.privacy import redact
from pgraph.core.progress import Progress
from pgraph.core.text import compact_json, digest
from pgraph.errors import InputError, PgraphError, Stopped, blame
from pgraph.runtime.llm.budget import Budget
from pgraph.runtime.llm.diagnosis import IN_DOUBT, Diagnosis
from pgraph.runtime.llm.retries import Tries
from pgraph.runtime.llm.throttle import Throttle
from pgraph.store.journal import CallPosition, Journal

_Attempt = tuple[Reply, Callable[[], None]]
"""A reply, and what stores it for replay."""


class ModelGateway:
    def __init__(
        self, models: Mapping[Role, Model], journal: Journal, budget: Budget, retries: int | None, progress: Progress
    ) -> None:
        self.models = models
        self._journal = journal
        self._budget = budget
        self._retries = retries
        self._progress = progress
        self._asking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._first_call: defaultdict[Role, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._throttles: defaultdict[str, Throttle] = defaultdict(Throttle)
        self._diagnoses: defaultdict[Role, Diagnosis] = defaultdict(Diagnosis)
        self._surprise_usd: defaultdict[Role, float] = defaultdict(float)
        """The dearest call that cost more than its model said it could."""
        self._working: set[Role] = set()
        self._broken: dict[Role, PgraphError] = {}
        self._noted: set[str] = set()

    async def ask(self, role: Role, request: Request, at: CallPosition) -> Reply:
        request = request.without_secrets()
        asked = [at, role, request.messages, [tool.declaration for tool in request.tools], request.schema]
        key = digest([*asked, request.params] if request.params else asked)
        request = replace(request, id=key)
        # The same request from two episodes at once must get one reply, or a resumed run could differ.
        async with self._asking.setdefault(key, asyncio.Lock()):
            reply = self._journal.reply(key) or await self._fresh(role, request, at)
        self._journal.ledger.charge(key, Usage.of(reply))
        self._diagnoses[role].observe(reply, at.task)
        if self._diagnoses[role].never_answers:
            fix = " Raise its max_tokens, and give a new --out." if reply.ending == "cut_off" else ""
            raise InputError(f"{self._named(role)} has answered no task. The last met {reply.fault.rstrip('.')}.{fix}")
        return reply

    async def _fresh(self, role: Role, request: Request, at: CallPosition) -> Reply:
        self._budget.require(Usage(calls=1))  # nobody should be asked for a reply that cannot be used
        await self.models[role].admit(request)
        # A role's first call goes alone, so that a wrong key costs one call.
        async with self._first_call[role]:
            if role not in self._working:
                reply = await self._diagnosed(role, request, at)
                self._working.add(role)
                return reply
        return await self._diagnosed(role, request, at)

    async def _diagnosed(self, role: Role, request: Request, at: CallPosition) -> Reply:
        """A fault of the set-up is never stored, so that a resumed run asks again once it is mended."""
        reply, store = await self._retried(role, request, at)
        if control := self._diagnoses[role].control(request, reply, at.task, role == "solver" and at.step == 0):
            check, _ = await self._retried(role, replace(control, id=f"{request.id}-control"), at)
            if check.ending == "overflow":
                cause = f"The prompt that all tasks share does not fit the window of the {role} model. {check.cause}"
                raise self._break(role, InputError(cause.strip()))
            if check.ending == "rejected":
                raise self._break(role, InputError(f"{self._named(role)} refused the call: {check.cause}"))
        store()
        if reply.cause:
            self._progress.trouble(f"{self._named(role)} met {reply.fault}")
        return reply

    async def _retried(self, role: Role, request: Request, at: CallPosition) -> _Attempt:
        tries = Tries(self._retries, bool(self._working), partial(self._wait, role))
        try:
            async for attempt in tries.attempts():
                with attempt:
                    async with self._throttles[self.models[role].name].slot():
                        if role in self._broken:
                            raise self._broken[role]
                        return await self._attempt(role, request, at)
        except Unavailable as cause:
            self._break(role, Stopped(f"{self._named(role)} is unavailable after {tries.failures} tries: {cause}"))
        except Refused as cause:
            self._break(role, InputError(f"{self._named(role)} refused the call: {cause}"))
        raise self._broken[role]

    async def _attempt(self, role: Role, request: Request, at: CallPosition) -> _Attempt:
        model, whole = self.models[role], request
        request = model.within(whole, self._budget.usd_left, self._budget.tokens_left)
        most_usd = max(model.most_usd(request), self._surprise_usd[role])
        most_tokens = model.most_tokens(request)
        await self._budget.reserve(most_usd, most_tokens)
        usage = Usage()
        try:
            call = self._journal.begin_call(request.id, role, model.name, at, request, most_usd)
            usage, started = Usage(calls=1, usd=most_usd), time.perf_counter()
            try:
                reply = _counted(await self._complete(role, request), request, model)
            except (Unavailable, Refused) as error:
                usage = usage if getattr(error, "maybe_billed", False) else Usage(calls=1)
                self._journal.end_call(call, error, usage, time.perf_counter() - started)
                raise
            usage, reply = Usage.of(reply), replace(reply, seconds=time.perf_counter() - started)
            if usage.usd > most_usd:
                self._surprise_usd[role] = usage.usd
            end = partial(self._journal.end_call, call, usage=usage, seconds=reply.seconds)
            # A reply that the budget cut short is not kept, so that a larger one buys it whole.
            is_stinted = reply.ending == "cut_off" and request is not whole
            is_in_doubt = is_stinted or reply.ending in IN_DOUBT
            end(Refused(reply.fault) if is_in_doubt else reply)
            if is_stinted:
                self._budget.require(Usage(1, model.most_tokens(whole), usd=model.most_usd(whole)), "a longer reply")
            return reply, partial(end, reply) if is_in_doubt else lambda: None
        finally:
            self._budget.settle(role, most_usd, usage, most_tokens)
            self._progress.spent(self._budget.spent)

    async def _complete(self, role: Role, request: Request) -> Reply:
        """Whatever a model raises may hold a key, its own class's attributes included."""
        model = self.models[role]
        try:
            reply = await model.complete(request)
        except PgraphError:
            raise
        except (Unavailable, Refused) as error:
            error.args = (redact(str(error), vars(model)),)
            raise error from None
        except Exception as error:  # noqa: BLE001 - the user's code
            raise Refused(redact(blame(error), vars(model)), maybe_billed=True) from None
        return replace(reply, cause=redact(reply.cause, vars(model))) if reply.cause else reply

    def _wait(self, role: Role, fault: Unavailable, waited: float, pause: float) -> None:
        if isinstance(fault, Adapted):
            if str(fault) not in self._noted:
                self._noted.add(str(fault))
                self._progress.note(str(fault))
            return
        if fault.rate_limited:
            self._throttles[self.models[role].name].hold(pause)
        state = "is at its rate limit" if fault.rate_limited else "is unavailable"
        so_far = f" after {waited / 60:.0f} min" if waited >= 60 else ""
        self._progress.trouble(f"{self._named(role)} {state}{so_far}. Waiting {pause:.0f} s to try again. {fault}")

    def _break(self, role: Role, error: PgraphError) -> PgraphError:
        return self._broken.setdefault(role, error)

    def _named(self, role: Role) -> str:
        return f"The {role} model {self.models[role].name!r}"


def _counted(reply: Reply, request: Request, model: Model) -> Reply:
    """A model that reports no tokens or no dollars would otherwise be free, and defeat a budget."""
    if reply.message and not reply.input_tokens:
        received = reply.output_tokens or estimated_tokens(compact_json(reply.message))
        reply = replace(reply, input_tokens=request.likely_tokens, output_tokens=received)
    if reply.usd or not model.price:
        return reply
    return replace(reply, usd=model.price.of(reply.input_tokens, reply.output_tokens))
