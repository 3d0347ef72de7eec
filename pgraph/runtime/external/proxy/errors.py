"""What the proxy answers in place of a reply."""

from collections.abc import Mapping
from typing import Any


class HttpError(Exception):
    """`body` is the provider's own, if the error is the provider's."""

    def __init__(self, status: int, message: str, body: Any = None, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.body, self.headers = status, body, dict(headers or {})


class BadRequest(HttpError):
    def __init__(self, message: str) -> None:
        super().__init__(400, message)
