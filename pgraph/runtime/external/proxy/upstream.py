"""The model behind `pgraph proxy`. Each request is tried once, and an error goes to the client as it came."""

import json
import os
from contextlib import suppress
from typing import Any

import aiohttp

from pgraph.core.model import Adapted, Reply, Request
from pgraph.core.privacy import redact
from pgraph.models.hosted.call import HostedCall
from pgraph.models.hosted.model import HostedModel
from pgraph.models.library import litellm
from pgraph.runtime.external.proxy.errors import HttpError

_KEYS = {"openai": "OPENAI_API_KEY", "hosted_vllm": "HOSTED_VLLM_API_KEY"}
"""The providers whose servers take Chat Completions as they are."""
_OF_LITELLM = ("api_base", "api_key", "timeout", "max_retries", "stream", "stream_options")


class Upstream(HostedModel):
    _session: aiohttp.ClientSession | None = None

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def _send(self, call: HostedCall) -> Any:
        """A plain server needs no translation, and litellm's client costs several times as much as all the rest."""
        spec, listing, fields = self._spec, self._listing, call.fields
        is_plain = listing.provider in _KEYS and not (listing.entry or spec.params or "/responses/" in fields["model"])
        if not (spec.api_base and is_plain):
            return await super()._send(call)
        self._session = self._session or aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
        async with self._session.post(
            f"{spec.api_base.rstrip('/')}/chat/completions",
            json={name: value for name, value in fields.items() if name not in _OF_LITELLM} | {"model": listing.model},
            headers={"Authorization": f"Bearer {os.environ.get(_KEYS[listing.provider]) or 'none'}"},
            timeout=aiohttp.ClientTimeout(fields["timeout"]),
            allow_redirects=False,
        ) as response:
            text = await response.text(errors="replace")
        if response.status != 200:
            raise self._passed_on(response.status, text, response.headers)
        call.body = json.loads(text)
        return litellm.ModelResponse(**call.body)

    def _failure(self, error: Exception, request: Request, call: HostedCall) -> Reply:
        if note := self._options.adapt(str(error), call.fields, request.params):
            raise Adapted(note) from None
        cause: BaseException | None = error
        while cause:  # litellm rewords an error, and what it was given is the innermost that has a response
            response = getattr(cause, "response", None)
            with suppress(Exception):
                if response is not None and response.text:
                    error = self._passed_on(response.status_code, response.text, response.headers)
            cause = cause.__cause__ or cause.__context__
        if isinstance(error, HttpError):
            raise error from None
        raise self._passed_on(getattr(error, "status_code", 502), f"{type(error).__name__}: {error}", {}) from None

    def _passed_on(self, status: int, text: str, headers: Any) -> HttpError:
        """A provider may quote the key that it was sent."""
        text = redact(text, {**self._spec.params, "url": self._spec.api_base})
        body, message = None, text[:2000]
        with suppress(ValueError, TypeError, KeyError):
            body = json.loads(text)
            message = str(body["error"]["message"])
        kept = {name: headers[name] for name in ("retry-after", "retry-after-ms", "x-should-retry") if name in headers}
        return HttpError(status if status >= 400 else 502, message, body, kept)
