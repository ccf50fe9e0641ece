"""DSPy's clients for a model's server, set up so that a request goes to that address and no other."""

import sys
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import urlsplit

import dspy
from dspy import lm15
from dspy._vendor.lm15.registry import lookup
from dspy._vendor.lm15.transports import StdlibAsyncTransport, StdlibTransport
from dspy.clients.backend_selection import BackendSelection
from dspy.clients.engines.lm15_engine import AsyncLM15Engine, LM15Engine, timeouts_for

from rewright.runtime.addresses import is_on_this_machine
from rewright.runtime.backends.served.transport import Transport


@dataclass(frozen=True)
class Server:
    provider: str
    model: str
    address: str | None = field(repr=False)
    """None for the provider's own."""
    key: Any = field(repr=False)
    timeouts: lm15.Timeouts | None
    declared: tuple[Any, ...] = field(compare=False, repr=False)
    """The providers that the host program has registered with DSPy."""

    @classmethod
    def chosen(cls, lm: dspy.LM, selection: BackendSelection) -> Self:
        route, given = selection.resolution, selection.clients
        address, timeouts = given.get("api_base") or given.get("base_url"), timeouts_for(given.get("timeout"))
        declared = lm15._definitions(lm._providers)
        return cls(route.provider, route.model, address, given.get("api_key"), timeouts, declared)

    @property
    def url(self) -> str:
        definition = next((one for one in self.declared if one.id == self.provider), None) or lookup(self.provider)
        return self.address or (definition and definition.access.base_url) or ""

    def client(self, model_type: str, *, is_async: bool) -> Any:
        options = lm15.RouterConfig(timeouts=self.timeouts).transport_kwargs()
        plain = StdlibAsyncTransport if is_async else StdlibTransport
        transport = plain(**options, trust_env=not is_on_this_machine(self.url))
        config = lm15.RouterConfig(
            api_keys={self.provider: self.key} if self.key else None,
            base_urls={self.provider: without_query(self.address)} if self.address else None,
            providers=self.declared,
            transport=Transport(transport, urlsplit(self.url).query, is_async=is_async),
        )
        return (AsyncLM15Engine if is_async else LM15Engine)(config, model_type=model_type)


def without_query(address: str) -> str:
    return address.partition("?")[0].rstrip("/")


def forget_litellm_clients() -> None:
    """LiteLLM keeps its connections in one cache for the whole program, which a forked child inherits."""
    if "litellm.llms" in sys.modules:
        sys.modules["litellm"].in_memory_llm_clients_cache.flush_cache()
