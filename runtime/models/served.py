"""A hosted or served model, named as DSPy names it."""

import os
from importlib.util import find_spec
from typing import Any

import dspy
from dspy import lm15
from dspy.clients.engines.lm15_engine import LM15Engine

from rewright.runtime.errors import SetupError
from rewright.runtime.settings import ServerSettings

# Leaves room for a model that thinks before it answers.
REPLY_TOKENS = 2_048
# Sent to a server of one's own, so that a provider's key in the environment never goes to another address.
NO_KEY = "none"


def served_lm(name: str, server: ServerSettings, timeout: float) -> dspy.LM:
    """Make a `dspy.LM` without cache or hidden retries. The provider and its key are checked, but nothing is sent."""
    # Otherwise DSPy fetches a price list from GitHub inside the first request, and waits up to five seconds for it.
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    api_base = server.api_base
    if api_base and name.startswith(("ollama/", "ollama_chat/")) and not api_base.endswith("/v1"):
        api_base += "/v1"
    api_key = server.api_key or (NO_KEY if api_base else None)
    # Left to itself, DSPy speaks the Responses API to "openai/...", which few other servers know.
    model_type = "chat" if api_base else "auto"
    _check_route(name, model_type, api_base, api_key)

    options: dict[str, Any] = {"model_type": model_type, "timeout": timeout, "cache": False, "num_retries": 0}
    options |= {key: value for key, value in (("api_base", api_base), ("api_key", api_key)) if value}
    try:
        return dspy.LM(name, temperature=0.0, max_tokens=REPLY_TOKENS, **options)
    except dspy.LMConfigurationError:
        return dspy.LM(name, **options)  # Reasoning models take neither setting.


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
            base_urls={route.provider: api_base} if api_base else None,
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
