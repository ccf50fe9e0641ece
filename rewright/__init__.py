"""Rewright turns what a person typed into what a search engine, database or agent needs.

from rewright import Rewright

Rewright().expand("Where did he study?", history=history).rewritten
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic import ValidationError

    from rewright.api import Rewright
    from rewright.data.cases import read_case
    from rewright.data.text import DataError
    from rewright.runtime.errors import SetupError
    from rewright.signatures.analyze import AnalyzeRequest, AnalyzeResult
    from rewright.signatures.common import Meta, Turn
    from rewright.signatures.domain import DomainProfile
    from rewright.signatures.expand import ExpandRequest, ExpandResult
    from rewright.signatures.plan import ContextPacket, PlanRequest, PlanResult
    from rewright.signatures.search import Persona, SearchRequest, SearchResult

__all__ = [
    "AnalyzeRequest",
    "AnalyzeResult",
    "ContextPacket",
    "DataError",
    "DomainProfile",
    "ExpandRequest",
    "ExpandResult",
    "Meta",
    "Persona",
    "PlanRequest",
    "PlanResult",
    "Rewright",
    "SearchRequest",
    "SearchResult",
    "SetupError",
    "Turn",
    "ValidationError",
    "read_case",
]

# Imported on first use, because DSPy takes longer to import than `rewright --help` may take to run.
_HOMES = {
    "AnalyzeRequest": "rewright.signatures.analyze",
    "AnalyzeResult": "rewright.signatures.analyze",
    "ContextPacket": "rewright.signatures.plan",
    "DataError": "rewright.data.text",
    "DomainProfile": "rewright.signatures.domain",
    "ExpandRequest": "rewright.signatures.expand",
    "ExpandResult": "rewright.signatures.expand",
    "Meta": "rewright.signatures.common",
    "Persona": "rewright.signatures.search",
    "PlanRequest": "rewright.signatures.plan",
    "PlanResult": "rewright.signatures.plan",
    "Rewright": "rewright.api",
    "SearchRequest": "rewright.signatures.search",
    "SearchResult": "rewright.signatures.search",
    "SetupError": "rewright.runtime.errors",
    "Turn": "rewright.signatures.common",
    "read_case": "rewright.data.cases",
    "ValidationError": "pydantic",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("rewright")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'rewright' has no attribute {name!r}")
