"""What DSPy's HTTP transport gets wrong about a server: the query in its address, and the words of its refusals."""

import json
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

_REFUSALS = (400, 422)


class Transport:
    def __init__(self, plain: Any, query: str, *, is_async: bool) -> None:
        self._plain, self._query = plain, query
        self.stream = self._astream if is_async else self._stream

    @contextmanager
    def _stream(self, request: Any) -> Iterator[Any]:
        with self._plain.stream(self._with_query(request)) as reply:
            yield _reading(reply, lambda: _in_the_usual_form(reply.status, reply.read()))

    @asynccontextmanager
    async def _astream(self, request: Any) -> AsyncIterator[Any]:
        async def read() -> bytes:
            return _in_the_usual_form(reply.status, await reply.read())

        async with self._plain.stream(self._with_query(request)) as reply:
            yield _reading(reply, read)

    def _with_query(self, request: Any) -> Any:
        """DSPy adds a route to the end of the address, where it would become a part of `?api-version=...`."""
        joint = "&" if "?" in request.url else "?"
        return replace(request, url=f"{request.url}{joint}{self._query}") if self._query else request


def _reading(reply: Any, read: Any) -> Any:
    head = {name: getattr(reply, name) for name in ("status", "reason", "headers", "http_version")}
    return SimpleNamespace(**head, read=read)


def _in_the_usual_form(status: int, body: bytes) -> bytes:
    """DSPy keeps only `error.message`. Servers also name a parameter in `error.param`, `message` or `detail`."""
    try:
        sent = dict(json.loads(body)) if status in _REFUSALS else None
    except (TypeError, ValueError):
        sent = None
    if sent is None:
        return body
    error = sent.setdefault("error", {"message": str(sent.get("message") or sent.get("detail") or sent)})
    if isinstance(error, dict) and error.get("param") and str(error["param"]) not in str(error.get("message")):
        error["message"] = f"{error.get('message')} ({error['param']})"
    return json.dumps(sent).encode()
