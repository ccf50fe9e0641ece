"""A task as one object. Its command, route, playground tab, compiling and evaluation are derived from it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from rewright.runtime.errors import SetupError

if TYPE_CHECKING:
    from rewright.programs.base import TaskProgram


@dataclass(frozen=True)
class Task:
    """`program` and `metric` may be given as "module:name", so that `rewright --help` need not import DSPy."""

    name: str
    summary: str
    program: "type[TaskProgram] | str"
    """The module, which also names the request, the result and the labels, and turns an example into a demo."""
    metric: Any
    """A DSPy metric, `(example, prediction, trace=None)`, that gives from 0 to 1."""
    examples: Path | None = None
    """A folder with `train.jsonl`, `validation.jsonl` and `test.jsonl`, for when no data is given."""
    artifact: Path | None = None
    baseline: Path | None = None
    lines: Callable[[Any], Iterable[str]] | None = None
    """How the command shows a result. By default, it shows the module's `output_field`."""
    remark: Callable[[Any], str | None] = lambda result: None
    """What the command adds on stderr."""
    prefers_fast: bool = False
    """Whether `auto` gives it to the fast model."""

    @property
    def program_type(self) -> "type[TaskProgram]":
        found: type[TaskProgram] = self.resolved(self.program)
        return found

    def resolved(self, part: Any) -> Any:
        try:
            return resolve_name(part) if isinstance(part, str) else part
        except (ImportError, AttributeError, ValueError) as error:
            raise SetupError(f"the task {self.name} names {part}, which cannot be imported: {error}") from None

    @property
    def fields(self) -> tuple[str, ...]:
        """The request's. The first that is required holds what the person typed, and comes first."""
        fields = self.program_type.request_type.model_fields
        return tuple(sorted(fields, key=lambda name: not fields[name].is_required()))

    @property
    def text_field(self) -> str:
        return self.fields[0]

    @property
    def further_inputs(self) -> tuple[str, ...]:
        return self.fields[1:]

    @property
    def plain_texts(self) -> list[str]:
        """The request's fields that take a text as it is. A person gives any other as JSON."""
        fields = self.program_type.request_type.model_json_schema()["properties"].items()
        return [name for name, one in fields if any(kind.get("type") == "string" for kind in one.get("anyOf", [one]))]

    @property
    def output_field(self) -> str:
        return self.program_type.output_field

    @property
    def takes_history(self) -> bool:
        return "history" in self.fields

    @property
    def is_reasoning(self) -> bool:
        return "thinking" in self.fields
