"""A hosted or served model, named as DSPy names it."""

from functools import partial
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any

import dspy
from dspy import lm15
from dspy.clients.engines.lm15_engine import LM15Engine
from dspy.clients.requests import CLIENT_KEYS, build_request

from rewright.programs.checks import keys
from rewright.programs.model.abilities import abilities_of
from rewright.runtime.backends.base import Backend
from rewright.runtime.backends.served.clients import without_query
from rewright.runtime.backends.served.engine import ServedEngine
from rewright.runtime.breaker import Breaker
from rewright.runtime.errors import SetupError
from rewright.runtime.settings import ServerSettings, failures_to_open_breaker

# Leaves room for a model that thinks before it answers.
REPLY_TOKENS = 2_048
# Sent to a server of one's own, so that a provider's key in the environment never goes to another address.
NO_KEY = "none"


class ServedBackend(Backend):
    """Any `dspy.LM` that is ready to be called."""

    is_served = True

    def __init__(self, name: str, lm: dspy.LM, timeout: float | None) -> None:
        super().__init__(name, abilities_of(lm), timeout)
        self._lm, self.breaker = lm, Breaker(name, failures_to_open_breaker())

    def connect(self) -> dspy.LM:
        return self._lm


def served_lm(name: str, server: ServerSettings, timeout: float) -> dspy.LM:
    """Make a `dspy.LM` without cache or hidden retries. The provider and its key are checked, but nothing is sent."""
    api_base = server.api_base
    if api_base and name.startswith(("ollama/", "ollama_chat/")):
        path, mark, query = api_base.partition("?")
        api_base = f"{path.rstrip('/').removesuffix('/v1')}/v1{mark}{query}"
    api_key = server.api_key or (NO_KEY if api_base else None)
    # Left to itself, DSPy speaks the Responses API to "openai/...", which few other servers know.
    model_type = "chat" if api_base else "auto"
    _check_route(name, model_type, api_base, api_key)

    options: dict[str, Any] = {"model_type": model_type, "timeout": timeout, "cache": False, "num_retries": 0}
    options |= {key: value for key, value in (("api_base", api_base), ("api_key", api_key)) if value}
    try:
        return guarded(dspy.LM(name, temperature=0.0, max_tokens=REPLY_TOKENS, **options))
    except dspy.LMConfigurationError:
        return guarded(dspy.LM(name, **options))  # DSPy itself refuses both settings for a reasoning model.


def guarded(lm: dspy.BaseLM) -> dspy.LM:
    """A copy of `lm` that calls its server through `ServedEngine`. One with an engine of its own stays as it is."""
    keys.remember(lm.kwargs)
    if not isinstance(lm.engine, str):
        return lm
    engine = ServedEngine(lm)
    copy = lm.copy(engine=engine, async_engine=SimpleNamespace(complete=engine.acomplete), **dict.fromkeys(CLIENT_KEYS))
    # DSPy translates a provider's own options, such as `thinking`, only for an LM whose route it can see.
    if copy.kwargs.keys() - {"temperature", "max_tokens", "max_completion_tokens"}:
        copy._build_adapter_request = partial(build_request, lm)
    return copy


def _check_route(name: str, model_type: str, api_base: str | None, api_key: str | None) -> None:
    try:
        route = LM15Engine(model_type=model_type).resolve(name)
    except (lm15.UnknownModelError, lm15.UnsupportedFeatureError):
        if find_spec("litellm"):
            return
        raise SetupError(
            f"DSPy knows no provider for {name!r}; check the name, or install dspy[litellm] for more providers"
        ) from None
    router = lm15.LMRouter(
        lm15.RouterConfig(
            api_keys={route.provider: api_key} if api_key else None,
            base_urls={route.provider: without_query(api_base)} if api_base else None,
        )
    )
    try:
        router.lm(f"{route.provider}:{route.model}")
    except lm15.MissingCredentialError as error:
        variables = " or ".join(("REWRIGHT_API_KEY", *error.env_keys))
        raise SetupError(f"{name} needs a key: set {variables}, or name your own server with --api-base") from None
    except lm15.ConfigurationError as error:
        raise SetupError(f"{name} is not set up: {error}") from None
    finally:
        router.close()
