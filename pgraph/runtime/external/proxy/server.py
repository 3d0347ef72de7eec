"""The proxy's HTTP side: keys, limits and each API's own shapes."""

import json
import secrets
from collections.abc import Awaitable, Callable
from hashlib import sha256
from typing import Any, NoReturn

from aiohttp import web

from pgraph.core.privacy import redact
from pgraph.documents.parser import is_too_deep
from pgraph.errors import InputError, blame
from pgraph.runtime.external.proxy.chat_request import ChatRequest
from pgraph.runtime.external.proxy.dialects import DIALECTS, ChatCompletions, Json
from pgraph.runtime.external.proxy.errors import BadRequest, HttpError
from pgraph.runtime.external.proxy.relay import Completion

LOOPBACK = "127.0.0.1"
MOST_BYTES = 32_000_000
MOST_MESSAGES = 10_000

Answer = Callable[[ChatRequest], Awaitable[Completion]]


def new_key() -> str:
    return f"pg-{secrets.token_urlsafe(24)}"


class Server:
    """A request's key says who answers it."""

    def __init__(self) -> None:
        self._answers: dict[bytes, tuple[Answer, str]] = {}
        self.base_url = ""

    def admit(self, key: str, answer: Answer, model: str) -> None:
        self._answers[_hashed(key)] = answer, model

    def dismiss(self, key: str) -> None:
        self._answers.pop(_hashed(key), None)

    async def start(self, host: str = LOOPBACK, port: int = 0) -> None:
        application = web.Application(client_max_size=MOST_BYTES)
        application.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(application, handler_cancellation=True, access_log=None, shutdown_timeout=1)
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, host, port, backlog=1024).start()
        except OSError as error:
            await self.stop()
            raise InputError(f"The proxy cannot listen on {host}, port {port}: {error.strerror}.") from None
        self.base_url = f"http://{f'[{host}]' if ':' in host else host}:{self._runner.addresses[0][1]}/v1"

    async def stop(self) -> None:
        await self._runner.cleanup()

    async def _handle(self, request: web.Request) -> web.Response:
        # Anthropic's clients add /v1 to the address and OpenAI's do not, and one address is to serve both.
        path = "/".join(part for part in request.path.split("/") if part not in ("", "v1"))
        kind = DIALECTS.get(path, DIALECTS["messages"] if "anthropic-version" in request.headers else ChatCompletions)
        try:
            answer, model = self._admitted(request)
            if (request.method, path) == ("GET", "models"):
                return web.json_response({"object": "list", "data": [{"id": model, "object": "model"}]})
            if request.method != "POST" or path not in DIALECTS:
                raise HttpError(404, f"The proxy takes POST at {', '.join(f'/v1/{each}' for each in DIALECTS)}.")
            dialect = kind(await _body(request), model)
            response = dialect.response(await answer(_translated(dialect)))
            if dialect.body.get("stream"):
                return web.Response(text="".join(dialect.events(response)), content_type="text/event-stream")
            return web.json_response(response)
        except HttpError as error:
            return web.json_response(kind.error(error), status=error.status, headers=error.headers)
        except Exception as error:  # noqa: BLE001 - a client can read only its API's own errors
            return web.json_response(kind.error(HttpError(500, redact(blame(error)))), status=500)

    def _admitted(self, request: web.Request) -> tuple[Answer, str]:
        bearer = request.headers.get("Authorization", "").partition(" ")[2]
        for key in (bearer, request.headers.get("X-Api-Key", "")):
            if found := self._answers.get(_hashed(key.strip())):
                return found
        raise HttpError(401, "The API key is not this proxy's, or its episode is over.")


def _hashed(key: str) -> bytes:
    """So that the time of a look-up tells nothing of a key."""
    return sha256(key.encode(errors="replace")).digest()


async def _body(request: web.Request) -> Json:
    too_large = HttpError(413, f"A request may have {MOST_BYTES // 1_000_000} MB and {MOST_MESSAGES:,} messages.")
    if (request.content_length or 0) > MOST_BYTES:
        raise too_large
    try:
        body = json.loads(await request.read(), parse_constant=_no_number)
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except (ValueError, RecursionError, web.RequestPayloadError) as error:
        raise BadRequest(f"The request is not JSON: {error}.") from None
    if not isinstance(body, dict):
        raise BadRequest("The request must be a JSON object.")
    if any(isinstance(each := body.get(name), list) and len(each) > MOST_MESSAGES for name in ("messages", "input")):
        raise too_large
    if is_too_deep(body):
        raise BadRequest("The request is nested too deeply.")
    return body


def _no_number(name: str) -> NoReturn:
    raise ValueError(f"{name} is no number")


def _translated(dialect: ChatCompletions) -> ChatRequest:
    try:
        fields: Any = dialect.fields()
    except HttpError:
        raise
    except Exception as error:  # noqa: BLE001 - litellm does not check what it translates
        raise BadRequest(f"The request is malformed: {type(error).__name__}: {str(error)[:300]}") from None
    return ChatRequest.of(fields)
