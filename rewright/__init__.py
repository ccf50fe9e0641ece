"""Rewright turns what a person typed into what a search engine, database or agent needs.

from rewright import Rewright

Rewright().expand("Where did he study?", history=history).rewritten
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# Each library reads its variable once, as it starts. Otherwise ONNX Runtime uploads telemetry, and DSPy fetches a
# price list inside the first request.
for _name, _value in (("ORT_DISABLE_TELEMETRY", "1"), ("LITELLM_LOCAL_MODEL_COST_MAP", "True")):
    os.environ[_name] = os.environ.get(_name) or _value

if TYPE_CHECKING:
    from pydantic import ValidationError

    from rewright.api import Rewright
    from rewright.assistant import DataAssistant
    from rewright.data.cases import read_case
    from rewright.data.formats.text import DataError
    from rewright.evaluating import evaluate_task
    from rewright.optimize.compile.job import compile_task
    from rewright.programs.notation.explanation import explain
    from rewright.programs.notation import NotationError
    from rewright.runtime.artifacts import load_artifact, save_artifact
    from rewright.runtime.errors import SetupError, StoreError
    from rewright.signatures.analyze import AnalyzeRequest, AnalyzeResult
    from rewright.signatures.answer import AnswerRequest, AnswerResult
    from rewright.signatures.assistant import Outcome
    from rewright.signatures.common import Meta, Turn
    from rewright.signatures.domain import DomainProfile
    from rewright.signatures.entities import EntitiesRequest, EntitiesResult, Entity
    from rewright.signatures.expand import ExpandRequest, ExpandResult
    from rewright.signatures.notes import Note, NotesRequest, NotesResult
    from rewright.signatures.plan import ContextPacket, PlanRequest, PlanResult
    from rewright.signatures.relations import Relationship, RelationsRequest, RelationsResult
    from rewright.signatures.search import Persona, SearchRequest, SearchResult

__all__ = [
    "AnalyzeRequest",
    "AnalyzeResult",
    "AnswerRequest",
    "AnswerResult",
    "ContextPacket",
    "DataAssistant",
    "DataError",
    "DomainProfile",
    "EntitiesRequest",
    "EntitiesResult",
    "Entity",
    "ExpandRequest",
    "ExpandResult",
    "Meta",
    "NotationError",
    "Note",
    "NotesRequest",
    "NotesResult",
    "Outcome",
    "Persona",
    "PlanRequest",
    "PlanResult",
    "RelationsRequest",
    "RelationsResult",
    "Relationship",
    "Rewright",
    "SearchRequest",
    "SearchResult",
    "SetupError",
    "StoreError",
    "Turn",
    "ValidationError",
    "compile_task",
    "evaluate_task",
    "explain",
    "load_artifact",
    "read_case",
    "save_artifact",
]

# Imported on first use, because DSPy takes longer to import than `rewright --help` may take to run.
_HOMES = {
    "AnalyzeRequest": "rewright.signatures.analyze",
    "AnalyzeResult": "rewright.signatures.analyze",
    "AnswerRequest": "rewright.signatures.answer",
    "AnswerResult": "rewright.signatures.answer",
    "ContextPacket": "rewright.signatures.plan",
    "DataAssistant": "rewright.assistant",
    "DataError": "rewright.data.formats.text",
    "DomainProfile": "rewright.signatures.domain",
    "EntitiesRequest": "rewright.signatures.entities",
    "EntitiesResult": "rewright.signatures.entities",
    "Entity": "rewright.signatures.entities",
    "ExpandRequest": "rewright.signatures.expand",
    "ExpandResult": "rewright.signatures.expand",
    "Meta": "rewright.signatures.common",
    "NotationError": "rewright.programs.notation",
    "Note": "rewright.signatures.notes",
    "NotesRequest": "rewright.signatures.notes",
    "NotesResult": "rewright.signatures.notes",
    "Outcome": "rewright.signatures.assistant",
    "Persona": "rewright.signatures.search",
    "PlanRequest": "rewright.signatures.plan",
    "PlanResult": "rewright.signatures.plan",
    "RelationsRequest": "rewright.signatures.relations",
    "RelationsResult": "rewright.signatures.relations",
    "Relationship": "rewright.signatures.relations",
    "Rewright": "rewright.api",
    "SearchRequest": "rewright.signatures.search",
    "SearchResult": "rewright.signatures.search",
    "SetupError": "rewright.runtime.errors",
    "StoreError": "rewright.runtime.errors",
    "Turn": "rewright.signatures.common",
    "ValidationError": "pydantic",
    "compile_task": "rewright.optimize.compile.job",
    "evaluate_task": "rewright.evaluating",
    "explain": "rewright.programs.notation.explanation",
    "load_artifact": "rewright.runtime.artifacts",
    "read_case": "rewright.data.cases",
    "save_artifact": "rewright.runtime.artifacts",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("rewright")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'rewright' has no attribute {name!r}")
