"""The keys that this process knows of, so that none is repeated: a server may quote one in whatever it sends back."""

import os
import re
from collections.abc import Iterator
from urllib.parse import parse_qsl, unquote, urlsplit

SHORTEST_IN_AN_ERROR = 5
SHORTEST_IN_A_REPLY = 16
"""A shorter one, such as "lm-studio", is a placeholder that a right reply may well hold."""
TELLING_START = 10
_CLIENT_SETTINGS = ("api_key", "api_base", "base_url", "headers", "extra_headers")

_known: frozenset[str] = frozenset()


def remember(settings: dict[str, object]) -> None:
    """Take the keys from a model's settings, and providers' own from the environment."""
    global _known
    found = {value.strip() for name, value in os.environ.items() if name.endswith("_API_KEY")}
    found |= {key for name in _CLIENT_SETTINGS for key in _keys_in(name, settings.get(name))}
    _known |= {key for key in found if len(key) >= SHORTEST_IN_AN_ERROR}


def without_keys(text: str) -> str:
    for key in sorted(_known, key=len, reverse=True):
        text = text.replace(key, "[key]")
        if len(key) >= SHORTEST_IN_A_REPLY:  # A server may show only its start, as in "sk-0f3b9a1c***".
            text = re.sub(rf"{re.escape(key[:TELLING_START])}[\w*.-]*", "[key]", text)
    return text


def holds_a_key(reply: str) -> bool:
    return any(key in reply for key in _known if len(key) >= SHORTEST_IN_A_REPLY)


def _keys_in(name: str, value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (str(text).removeprefix("Bearer ") for header, text in value.items() if _is_secret(header))
    elif isinstance(value, str) and name == "api_key":
        yield value
    elif isinstance(value, str):
        address = urlsplit(value)
        yield from (address.password or "", unquote(address.password or ""))
        yield from (text for field, text in parse_qsl(address.query) if _is_secret(field))


def _is_secret(name: str) -> bool:
    return any(word in name.lower() for word in ("key", "auth", "token"))
