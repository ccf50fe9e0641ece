from .api import Rewright as Rewright
from .assistant import DataAssistant as DataAssistant
from .data.cases import read_case as read_case
from .data.formats.text import DataError as DataError
from .evaluating import evaluate_task as evaluate_task
from .optimize.compile.job import compile_task as compile_task
from .optimize.metrics.for_dspy import task_examples as task_examples, task_metric as task_metric
from .programs.base import Program as Program
from .programs.demos import keep_demos as keep_demos
from .programs.notation import NotationError as NotationError
from .programs.notation.explanation import explain as explain
from .runtime.artifacts import load_artifact as load_artifact, save_artifact as save_artifact
from .runtime.errors import SetupError as SetupError, StoreError as StoreError
from .runtime.tasks import Task as Task
from .signatures.analyze import AnalyzeRequest as AnalyzeRequest, AnalyzeResult as AnalyzeResult
from .signatures.answer import AnswerRequest as AnswerRequest, AnswerResult as AnswerResult
from .signatures.assistant import Outcome as Outcome
from .signatures.common import (
    History as History,
    Meta as Meta,
    Question as Question,
    Request as Request,
    Result as Result,
    Turn as Turn,
)
from .signatures.domain import DomainProfile as DomainProfile
from .signatures.entities import EntitiesRequest as EntitiesRequest, EntitiesResult as EntitiesResult, Entity as Entity
from .signatures.expand import ExpandRequest as ExpandRequest, ExpandResult as ExpandResult
from .signatures.invalid import ValidationError as ValidationError
from .signatures.notes import Note as Note, NotesRequest as NotesRequest, NotesResult as NotesResult
from .signatures.plan import ContextPacket as ContextPacket, PlanRequest as PlanRequest, PlanResult as PlanResult
from .signatures.relations import (
    Relationship as Relationship,
    RelationsRequest as RelationsRequest,
    RelationsResult as RelationsResult,
)
from .signatures.search import Persona as Persona, SearchRequest as SearchRequest, SearchResult as SearchResult

__version__: str
