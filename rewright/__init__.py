"""Rewright turns what a person typed into what a search engine, database or agent needs.

from rewright import Rewright

Rewright().expand("Where did he study?", history=history).rewritten
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic import ValidationError

    from rewright.api import Rewright
    from rewright.runtime.errors import SetupError
    from rewright.signatures.common import Meta, Turn
    from rewright.signatures.expand import ExpandRequest, ExpandResult

__all__ = ["ExpandRequest", "ExpandResult", "Meta", "Rewright", "SetupError", "Turn", "ValidationError"]

# Imported on first use, because DSPy takes longer to import than `rewright --help` may take to run.
_HOMES = {
    "ExpandRequest": "rewright.signatures.expand",
    "ExpandResult": "rewright.signatures.expand",
    "Meta": "rewright.signatures.common",
    "Rewright": "rewright.api",
    "SetupError": "rewright.runtime.errors",
    "Turn": "rewright.signatures.common",
    "ValidationError": "pydantic",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("rewright")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'rewright' has no attribute {name!r}")
