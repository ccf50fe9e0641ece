"""The table of tasks. The doors, compiling and evaluation are derived from it.

Rows name their parts and import them on use, so that `rewright --help` loads neither DSPy nor pydantic.
"""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rewright.programs.base import TaskProgram


@dataclass(frozen=True)
class Task:
    name: str
    summary: str
    program: str
    scorer: str
    text_field: str
    """The request's field that holds what the person typed."""
    output_field: str
    """The result's field that a person wants to see."""
    further_inputs: tuple[str, ...]
    """The request's other fields. Each has a flag on the command line."""
    labels: str | None = None
    """The type of an example's labels, if it has more than the expected `output_field`."""
    metric: str = ""
    """The `Metric` that judges one result. `scorer` scores a whole set."""

    @property
    def takes_history(self) -> bool:
        return "history" in (self.text_field, *self.further_inputs)

    @property
    def is_reasoning(self) -> bool:
        return "thinking" in self.further_inputs

    def program_type(self) -> "type[TaskProgram]":
        found: type[TaskProgram] = resolve_name(self.program)
        return found


_TASKS = (
    Task(
        name="expand",
        summary="make a follow-up question standalone",
        program="rewright.programs.expand:Expand",
        scorer="rewright.optimize.metrics.expand:score_expansions",
        metric="rewright.optimize.metrics.expand:EXPAND",
        text_field="question",
        output_field="rewritten",
        further_inputs=("history", "known_answers", "domain", "today"),
    ),
    Task(
        name="search",
        summary="turn a question put to a persona into a web query",
        program="rewright.programs.search:Search",
        scorer="rewright.optimize.metrics.search:score_searches",
        metric="rewright.optimize.metrics.search:SEARCH",
        text_field="question",
        output_field="query",
        further_inputs=("persona", "history", "specificity", "today"),
        labels="rewright.signatures.labels:SearchLabels",
    ),
    Task(
        name="analyze",
        summary="repair and classify a question about data, or ask what was meant",
        program="rewright.programs.analyze:Analyze",
        scorer="rewright.optimize.metrics.analyze:score_analyses",
        metric="rewright.optimize.metrics.analyze:ANALYZE",
        text_field="query",
        output_field="processed_query",
        further_inputs=("history", "domain", "today"),
        labels="rewright.signatures.labels:AnalyzeLabels",
    ),
    Task(
        name="plan",
        summary="plan the search queries for a research question",
        program="rewright.programs.plan:Plan",
        scorer="rewright.optimize.metrics.plan:score_plans",
        metric="rewright.optimize.metrics.plan:PLAN",
        text_field="query",
        output_field="queries",
        further_inputs=("context_packet", "research_type", "count", "today"),
        labels="rewright.signatures.labels:PlanLabels",
    ),
    Task(
        name="answer",
        summary="answer a question, with compact reasoning when it is hard",
        program="rewright.programs.answer:Answer",
        scorer="rewright.optimize.metrics.reasoning:score_answers",
        metric="rewright.optimize.metrics.reasoning:ANSWER",
        text_field="question",
        output_field="answer",
        further_inputs=("history", "files", "thinking"),
        labels="rewright.signatures.labels:AnswerLabels",
    ),
    Task(
        name="notes",
        summary="say which notes a conversation adds to a memory, and which it removes",
        program="rewright.programs.notes:Notes",
        scorer="rewright.optimize.metrics.reasoning:score_notes",
        metric="rewright.optimize.metrics.reasoning:NOTES",
        text_field="history",
        output_field="additions",
        further_inputs=("notes", "thinking"),
        labels="rewright.signatures.labels:NotesLabels",
    ),
    Task(
        name="entities",
        summary="find the entities in prose or source code",
        program="rewright.programs.graph.entities:Entities",
        scorer="rewright.optimize.metrics.graph:score_entities",
        metric="rewright.optimize.metrics.graph:ENTITIES",
        text_field="text",
        output_field="entities",
        further_inputs=("types", "thinking"),
        labels="rewright.signatures.labels:EntitiesLabels",
    ),
    Task(
        name="relations",
        summary="find the relationships between a text's entities",
        program="rewright.programs.graph.relations:Relations",
        scorer="rewright.optimize.metrics.graph:score_relations",
        metric="rewright.optimize.metrics.graph:RELATIONS",
        text_field="text",
        output_field="relationships",
        further_inputs=("entities", "types", "thinking"),
        labels="rewright.signatures.labels:RelationsLabels",
    ),
)
TASKS = {task.name: task for task in _TASKS}


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise ValueError(f"unknown task {name!r}; the tasks are {', '.join(TASKS)}")
    return TASKS[name]
