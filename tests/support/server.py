"""An OpenAI-compatible server on loopback that answers from a script."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.streams import events_of


@dataclass
class Raw:
    """A response to send as it is. Status 0 drops the connection."""

    status: int
    body: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)
    thinks: float = 0
    """Seconds before the reply, in which a stream carries only what its API sends to keep it alive."""
    breaks_off: bool = False
    """Half of the reply is sent, and then it ends as if it were whole."""
    streams: bool = True
    """If it is asked to."""


def failure(status, message="scripted failure", code=None):
    return Raw(status, {"error": {"message": message, "type": code, "code": code}}, {"Retry-After": "0"})


def completion(body, message, finish_reason=None):
    tokens = {"prompt_tokens": len(json.dumps(body)) // 4, "completion_tokens": len(json.dumps(message)) // 4}
    reason = finish_reason or ("tool_calls" if message.get("tool_calls") else "stop")
    choices = [{"index": 0, "message": message, "finish_reason": reason}]
    usage = {**tokens, "total_tokens": sum(tokens.values())}
    return Raw(
        200,
        {
            "id": "r",
            "object": "chat.completion",
            "created": 1,
            "model": body["model"],
            "choices": choices,
            "usage": usage,
        },
    )


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests = script, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def handle_error(self, request, client_address):
        """Clients that are killed or time out are expected."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        try:
            outcome = self.server.script(body)
        except Exception as error:  # noqa: BLE001 - a broken script must fail the test at once, not be retried
            outcome = failure(400, f"the script raised {error!r}")
        raw = outcome if isinstance(outcome, Raw) else completion(body, outcome)
        if not raw.status:
            self.close_connection = True
            return
        is_streamed = raw.status == 200 and raw.streams and (body.get("stream") or "streamGenerate" in self.path)
        with suppress(OSError):
            self._stream(raw) if is_streamed else self._send(raw)

    def _send(self, raw):
        payload = json.dumps(raw.body).encode()
        payload = payload[: len(payload) // 2] if raw.breaks_off else payload
        time.sleep(raw.thinks)
        self._begin(raw, {"Content-Type": "application/json", "Content-Length": len(payload)})
        self.wfile.write(payload)

    def _stream(self, raw):
        first, keep_alive, rest = events_of(raw.body)
        self._begin(raw, {"Content-Type": "text/event-stream", "Connection": "close"})
        self.wfile.write(first.encode())
        for _ in range(round(raw.thinks / 0.02)):
            time.sleep(0.02)
            self.wfile.write(keep_alive.encode())
        self.wfile.write("".join(rest[: len(rest) // 2] if raw.breaks_off else rest).encode())

    def _begin(self, raw, headers):
        self.send_response(raw.status)
        for name, value in (headers | raw.headers).items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serving(script):
    with Server(script) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
