"""What every request passes first: it gets an id, is let in or refused, and is counted."""

import asyncio
import contextlib
import hmac
import logging
import re
import time
import traceback
import uuid

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rewright.runtime.addresses import host_of, is_loopback
from rewright.runtime.tasks import TASKS
from rewright.service.metrics import Metrics
from rewright.service.problems import problem, request_id
from rewright.service.queues import Queues, queue_for
from rewright.signatures.limits import MAX_REQUEST_BYTES

logger = logging.getLogger("rewright")

BODY_SECONDS = 30
DRAINING_SECONDS = 2
GUARDED = ("/v1/", "/metrics")
_USABLE_ID = re.compile(r"[A-Za-z0-9_.:/+=-]{1,128}")
_TOO_LARGE = "the request is over 2 MB"


class Gate:
    def __init__(
        self, app: ASGIApp, *, token: str | None, loopback_only: bool, metrics: Metrics, queues: Queues
    ) -> None:
        self._app, self._token, self._loopback_only = app, token, loopback_only
        self._metrics, self._queues = metrics, queues

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        given = Headers(scope=scope).get("x-request-id", "")
        request_id.set(given if _USABLE_ID.fullmatch(given) else uuid.uuid4().hex)
        started, status = time.perf_counter(), 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = {"X-Request-ID": request_id.get(), "X-Content-Type-Options": "nosniff"}
                MutableHeaders(scope=message).update(added)
            await send(message)

        try:
            with self._metrics.in_flight.track_inprogress():
                await self._pass_on(scope, receive, send_with_id)
        except asyncio.CancelledError:
            if status:
                raise
            await problem(503, "the server is stopping", {"Retry-After": "1"})(scope, receive, send_with_id)
        except Exception as error:
            # Its message may quote the request.
            frames = "".join(traceback.format_tb(error.__traceback__))
            logger.error("The request failed with %s.\n%s", type(error).__name__, frames)
            logger.debug("The error in full:", exc_info=True)
            if not status:
                await problem(500, "the server failed; its log has this request's id")(scope, receive, send_with_id)
        finally:
            # The route and not the URL, which may hold a user's id.
            queue = queue_for(scope["path"])
            route = getattr(scope.get("route"), "path", f"/v1/{queue}" if status == 429 else "other")
            self._metrics.count_request(route, status)
            logger.info("route=%s status=%s ms=%.1f", route, status, (time.perf_counter() - started) * 1000)

    async def _pass_on(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        # A mount or a proxy may leave any prefix before the route.
        is_guarded = any(part in scope["path"] for part in GUARDED)
        body, queue = _Body(receive), queue_for(scope["path"])
        if not (refusal := self._refusal(scope, headers) if is_guarded else None):
            with self._queues.place_in(queue) as has_place:
                refusal = await body.read(headers) if has_place else self._full(queue)
                if not refusal and body.is_whole:
                    # JSON is all that we take, and `curl -d` calls it a form.
                    MutableHeaders(scope=scope)["content-type"] = "application/json"
                    await (self._while_awaited if queue in TASKS else self._app)(scope, body.replay, send)
        if refusal:
            if "expect" not in headers:
                await body.drain()
            await refusal(scope, receive, send)

    async def _while_awaited(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A caller who gives up and tries again would otherwise fill the queue with work that nobody reads."""
        content, has_answered = await receive(), False

        async def replay() -> Message:
            return content

        async def answer(message: Message) -> None:
            nonlocal has_answered
            has_answered = True
            await send(message)

        work, leaving = asyncio.ensure_future(self._app(scope, replay, answer)), asyncio.ensure_future(receive())
        try:
            await asyncio.wait((work, leaving), return_when=asyncio.FIRST_COMPLETED)
            if work.done() or has_answered or leaving.result()["type"] != "http.disconnect":
                await work
        finally:
            work.cancel()
            leaving.cancel()

    def _full(self, queue: str | None) -> Response:
        cause = f"the queue for {queue} is full, with {self._queues.size} requests; try again shortly"
        return problem(429, cause, {"Retry-After": "1"})

    def _refusal(self, scope: Scope, headers: Headers) -> Response | None:
        if self._token:
            scheme, _, token = headers.get("authorization", "").partition(" ")
            if scheme.lower() == "bearer" and hmac.compare_digest(token.strip().encode(), self._token.encode()):
                return None
            cause = "the token is wrong" if scheme.lower() == "bearer" else "the token is missing"
            return problem(401, f"{cause}; send the header Authorization: Bearer TOKEN", {"WWW-Authenticate": "Bearer"})
        # With no token, any page in a browser on this machine could call us, directly or by a name that it rebinds.
        host, origin = headers.get("host", ""), headers.get("origin")
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return problem(403, "a page of another site may not call this server")
        if self._loopback_only and ((host and not is_loopback(host_of(f"//{host}"))) or _came_from_elsewhere(scope)):
            remedy = "set REWRIGHT_TOKEN, or give --no-auth (to create_app, loopback_only=False)"
            return problem(403, f"the Host is not this machine; to serve other names and addresses, {remedy}")
        return None


class _Body:
    """A request's body, read once and within its limits."""

    def __init__(self, receive: Receive) -> None:
        self._receive, self._content = receive, bytearray()
        self._has_ended = self._was_replayed = self.is_whole = False

    async def read(self, headers: Headers) -> Response | None:
        """Return the refusal, if there is one."""
        declared = headers.get("content-length", "")
        if declared.isdecimal() and int(declared[:30]) > MAX_REQUEST_BYTES:
            return problem(413, _TOO_LARGE)
        try:
            async with asyncio.timeout(BODY_SECONDS):
                while not self._has_ended and len(self._content) <= MAX_REQUEST_BYTES:
                    self._content += await self._next()
        except TimeoutError:
            return problem(408, f"the body did not arrive in {BODY_SECONDS} s", {"Connection": "close"})
        return problem(413, _TOO_LARGE) if len(self._content) > MAX_REQUEST_BYTES else None

    async def drain(self) -> None:
        """Many clients read no reply until they have sent all, and would see only a broken connection."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(DRAINING_SECONDS):
                while not self._has_ended:
                    await self._next()

    async def replay(self) -> Message:
        if self._was_replayed:
            return await self._receive()
        self._was_replayed = True
        return {"type": "http.request", "body": bytes(self._content)}

    async def _next(self) -> bytes:
        message = await self._receive()
        self._has_ended = not message.get("more_body")
        self.is_whole = self._has_ended and message["type"] == "http.request"
        return bytes(message.get("body", b""))


def _came_from_elsewhere(scope: Scope) -> bool:
    """Whether it arrived at an address other than loopback, where a caller can claim any `Host`."""
    address, port = scope.get("server") or ("", None)
    return port is not None and not is_loopback(address)
