"""The engine of every served model, whether we or the user made its `dspy.LM`."""

import asyncio
from dataclasses import replace
from typing import Any

import dspy
from dspy.clients.backend_selection import select_backend
from dspy.clients.errors import error_boundary
from dspy.clients.execution import aexecute, execute, prepare
from dspy.lm15 import Request, Response

from rewright.runtime.addresses import keep_from_proxies
from rewright.runtime.backends.served import ollama
from rewright.runtime.backends.served.clients import Server, forget_litellm_clients
from rewright.runtime.backends.served.refusals import Refusals
from rewright.runtime.background import in_thread
from rewright.runtime.forks import per_process


class ServedEngine:
    """It sends what `lm` would send, over connections that belong to this process."""

    def __init__(self, lm: dspy.LM) -> None:
        self._lm, self._refusals = lm, Refusals()
        self._has_met_ollama = False

    def complete(self, request: Request) -> Response:
        dropped: set[str] = set()
        while True:
            with self._refusals.heeded(request, dropped) as fitted, error_boundary(self._lm.model):
                return self._send(*self._routed(fitted))

    async def acomplete(self, request: Request) -> Response:
        dropped: set[str] = set()
        while True:
            with self._refusals.heeded(request, dropped) as fitted, error_boundary(self._lm.model):
                return await self._asend(*self._routed(fitted))

    def _send(self, server: Server | None, request: Request) -> Response:
        if server is None:
            lm = self._through_litellm
            return execute(lm, prepare(lm, request, {}, cache=False)).responses[0]
        if not self._would_be_cut(server, request):
            response = self._client(server, None).complete(request)
            if not self._would_be_cut(server, request, response):
                return response
        return ollama.complete(server, request)

    async def _asend(self, server: Server | None, request: Request) -> Response:
        if server is None:
            lm = self._through_litellm
            return (await aexecute(lm, prepare(lm, request, {}, cache=False, asynchronous=True))).responses[0]
        if not self._would_be_cut(server, request):
            response = await self._client(server, asyncio.get_running_loop()).complete(request)
            if not self._would_be_cut(server, request, response):
                return response
        return await in_thread(lambda: ollama.complete(server, request))

    def _routed(self, request: Request) -> tuple[Server | None, Request]:
        """The server is None for a request that only LiteLLM can send."""
        selection = select_backend(self._lm, request=request)
        # Unless it is told not to, the Responses API keeps each conversation.
        if selection.model_type == "responses" and request.config.store is None:
            request = replace(request, config=replace(request.config, store=False))
        return Server.chosen(self._lm, selection) if selection.native else None, request

    def _would_be_cut(self, server: Server, request: Request, response: Response | None = None) -> bool:
        """An Ollama that was named as `openai/...` is known by its first reply."""
        if response and ollama.has_answered(response):
            self._has_met_ollama = True
        is_ollama = server.provider == "ollama" or self._has_met_ollama
        return is_ollama and (ollama.may_cut(request) or bool(response and ollama.has_cut(response)))

    @per_process
    def _clients(self) -> dict[tuple[Server, asyncio.AbstractEventLoop | None], Any]:
        return {}

    def _client(self, server: Server, loop: asyncio.AbstractEventLoop | None) -> Any:
        """An async client's connections belong to one event loop."""
        clients = self._clients
        if (client := clients.get((server, loop))) is None:
            for key in clients.copy():
                if key[1] and key[1].is_closed():
                    clients.pop(key, None)
            client = clients.setdefault((server, loop), server.client(self._lm.model_type, is_async=bool(loop)))
        return client

    @per_process
    def _through_litellm(self) -> dspy.LM:
        given = self._lm.kwargs.get("api_base") or self._lm.kwargs.get("base_url")
        # Without an address, LiteLLM looks for a local server under one of these.
        for address in [given] if given else ["http://localhost", "http://127.0.0.1"]:
            keep_from_proxies(address)
        forget_litellm_clients()
        return self._lm.copy(num_retries=0)
