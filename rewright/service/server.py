"""Run the service on a socket until a signal stops it."""

import asyncio
import logging
import signal
import socket

import uvicorn
from fastapi import FastAPI

from rewright.runtime.errors import SetupError
from rewright.service.problems import request_id
from rewright.service.upkeep import Upkeep

IDLE_CONNECTION_SECONDS = 75
"""Longer than the usual proxy's 60, so that it never sends on a connection which we are closing."""


def listening_socket(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        family, _, _, _, address = min(found, key=lambda one: one[0] != socket.AF_INET)
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise SetupError(f"cannot listen on {host} at port {port} (--host, --port): {cause}") from None
    # Each accepted socket inherits this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: FastAPI, listener: socket.socket, grace: float) -> bool:
    """Return whether it could start. Requests under way at SIGTERM or Ctrl-C get `grace` seconds to finish."""
    _log_request_ids()
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        # Other packages bring httptools, which uvicorn would take, and which has no limit on a header's size.
        http="h11",
        loop="asyncio",
        timeout_keep_alive=IDLE_CONNECTION_SECONDS,
        timeout_graceful_shutdown=max(round(grace), 1),
    )
    server = _Server(config, app.state.upkeep)
    for stop in (signal.SIGINT, signal.SIGTERM):
        # uvicorn raises the signal again once it has stopped, which would turn a clean stop into a kill.
        signal.signal(stop, server.handle_exit)
    server.run([listener])
    return app.state.upkeep.fault is None


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, upkeep: Upkeep) -> None:
        super().__init__(config)
        self._upkeep = upkeep
        self._reloads: set[asyncio.Task[None]] = set()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        if hasattr(signal, "SIGHUP"):
            asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, self._reload)
        await super().startup(sockets)

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self._upkeep.fault is not None

    def _reload(self) -> None:
        self._reloads.add(task := asyncio.create_task(self._upkeep.reload_quietly()))
        task.add_done_callback(self._reloads.discard)


def _log_request_ids() -> None:
    def with_request_id(record: logging.LogRecord) -> bool:
        record.request = "" if request_id.get() == "-" else f"request={request_id.get()} "
        return True

    for handler in logging.getLogger().handlers:
        handler.addFilter(with_request_id)
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(request)s%(message)s"))
    logging.getLogger("rewright.service").setLevel(logging.INFO)
