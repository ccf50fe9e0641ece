"""Settings. An argument outranks the environment, which outranks the default."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_cache_path, user_data_path

from rewright.runtime.errors import SetupError
from rewright.runtime.tasks import TASKS

DEFAULT_TIMEOUT_SECONDS = 30.0
LONGEST_TIMEOUT_SECONDS = 86_400
MOST_DEFAULT_THREADS = 8
DEFAULT_FAILURES_TO_OPEN_BREAKER = 5
KEEPABLE = ("pairs", "reasoning")


@dataclass(frozen=True)
class ServerSettings:
    api_base: str | None
    api_key: str | None = field(repr=False)


def from_environment(name: str) -> str | None:
    return os.environ.get(f"REWRIGHT_{name}", "").strip() or None


@contextmanager
def changed_environment(changes: Mapping[str, str | None]) -> Iterator[None]:
    """For a library that can be told only through variables. None takes one away."""

    def apply(values: Mapping[str, str | None]) -> None:
        for name, value in values.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    earlier = {name: os.environ.get(name) for name in changes}
    apply(changes)
    try:
        yield
    finally:
        apply(earlier)


def server_settings(api_base: str | None, api_key: str | None, whose: str = "") -> ServerSettings:
    """`whose` starts the names of the flag and the variables, as "backup-" does."""
    flag, own = f"--{whose}api-base", whose.upper().replace("-", "_")
    api_base, api_key = api_base or from_environment(f"{own}API_BASE"), api_key or from_environment(f"{own}API_KEY")
    if api_base and not _is_web_address(api_base):
        raise SetupError(
            f"the API base ({flag}, REWRIGHT_{own}API_BASE) must be a URL such as http://localhost:8080/v1"
        )
    if api_key and not (api_key.isascii() and api_key.isprintable()):
        raise SetupError(f"the API key (REWRIGHT_{own}API_KEY) holds a line break or another character that no key has")
    return ServerSettings(api_base and api_base.rstrip("/"), api_key)


def _is_web_address(text: str) -> bool:
    try:
        address = urlsplit(text)
        return address.scheme in ("http", "https") and bool(address.hostname) and address.port != 0
    except ValueError:
        return False


def timeout_seconds(given: float | None, default: float = DEFAULT_TIMEOUT_SECONDS) -> float:
    value = given if given is not None else from_environment("TIMEOUT") or default
    try:
        if 0 < float(value) <= LONGEST_TIMEOUT_SECONDS:
            return float(value)
    except ValueError:
        pass
    raise SetupError(
        f"the timeout (--timeout, REWRIGHT_TIMEOUT) must be seconds, above 0 and up to {LONGEST_TIMEOUT_SECONDS}, "
        f"not {value!r}"
    )


def embedded_timeout_seconds(given: float | None) -> float | None:
    """It has no default: an embedded model's time goes by the machine, and by the length of the text."""
    return None if given is None and not from_environment("TIMEOUT") else timeout_seconds(given)


def disabled_tasks(given: str | Iterable[str] | None) -> frozenset[str]:
    disabled = _names(given, "DISABLE")
    if unknown := sorted(disabled - set(TASKS)):
        raise SetupError(f"cannot disable {unknown[0]!r} (REWRIGHT_DISABLE); the tasks are {', '.join(TASKS)}")
    return disabled


def kept_kinds(given: str | Iterable[str] | None) -> frozenset[str]:
    kept = _names(given, "KEEP")
    if unknown := sorted(kept - set(KEEPABLE)):
        raise SetupError(f"cannot keep {unknown[0]!r} (--keep, REWRIGHT_KEEP); the kinds are {', '.join(KEEPABLE)}")
    return kept


def _names(given: str | Iterable[str] | None, variable: str) -> frozenset[str]:
    listed = given if given is not None else from_environment(variable) or ""
    names = listed.replace(",", " ").split() if isinstance(listed, str) else listed
    return frozenset(name.lower() for name in names)


def service_token(given: str | None) -> str | None:
    token = given or from_environment("TOKEN")
    if token and not (token.isascii() and token.isprintable() and token == token.strip()):
        raise SetupError("the token (REWRIGHT_TOKEN) must be printable ASCII, since it is sent in a header")
    return token


def store_address(given: str | Path | None) -> str | Path:
    return given or from_environment("STORE") or user_data_path("rewright", appauthor=False) / "history.db"


def cache_folder() -> Path:
    chosen = from_environment("CACHE_DIR")
    return Path(chosen).expanduser() if chosen else user_cache_path("rewright", appauthor=False)


def failures_to_open_breaker() -> int:
    chosen = from_environment("BREAKER") or str(DEFAULT_FAILURES_TO_OPEN_BREAKER)
    if not chosen.isdecimal() or len(chosen) > 6:
        raise SetupError(f"REWRIGHT_BREAKER must be a whole number of failures, or 0 for no breaker, not {chosen!r}")
    return int(chosen)


def engine_has_own_process(*, by_default: bool = False) -> bool:
    chosen = (from_environment("ENGINE") or ("process" if by_default else "thread")).lower()
    if chosen not in ("thread", "process"):
        raise SetupError(f"REWRIGHT_ENGINE must be thread or process, not {chosen!r}")
    return chosen == "process"


def threads() -> int:
    chosen = from_environment("THREADS")
    if chosen is None:
        from loky import cpu_count  # Unlike Python's own count, it knows of a container's CPU quota.

        return min(int(cpu_count()), MOST_DEFAULT_THREADS)
    if not chosen.isdecimal() or not 1 <= int(chosen) <= 512:
        raise SetupError(f"REWRIGHT_THREADS must be a whole number from 1 to 512, not {chosen!r}")
    return int(chosen)
