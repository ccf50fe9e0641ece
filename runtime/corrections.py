"""Learning from use: a caller's correction is checked and stored, and comes back as a labelled example."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, ValidationError, create_model

from rewright.programs.text.history import newest_that_fit
from rewright.runtime.memory import Memory, as_kept, wants_stored_history, without_caller
from rewright.runtime.tasks import TASKS, Task
from rewright.signatures.common import Turn, json_text
from rewright.signatures.conversation import Caller, Correction
from rewright.signatures.invalid import invalid_field, within_field
from rewright.signatures.labels import Labels
from rewright.signatures.limits import MAX_REQUEST_BYTES
from rewright.signatures.sizes import json_size

if TYPE_CHECKING:
    from rewright.runtime.store.conversations import ConversationStore


def store_correction(memory: Memory, correction: Correction) -> dict[str, Any]:
    """Return the example that the correction makes."""
    if correction.task not in (None, *TASKS):
        raise invalid_field("task", f"must be one of {', '.join(TASKS)}")
    if correction.request is None:
        kept = memory.store().result(str(correction.result_id), correction.user_id)
        if correction.task not in (None, kept.task):
            raise invalid_field("task", f"that result is of {kept.task}")
        task, request = TASKS[kept.task], kept.request
        caller = Caller(user_id=kept.user_id, session_id=kept.session_id)
    else:
        task = TASKS[str(correction.task)]
        caller, request = _asked_again(memory, task, correction, correction.request)
    labels = _labels(task, correction.corrected)
    number = memory.store().add_correction(caller, task.name, request, labels)
    return _example(number, request, labels)


def corrected_examples(store: "ConversationStore", task: str) -> Iterator[dict[str, Any]]:
    """Where a request was corrected more than once, the last correction stands. No user's id is given out."""
    last = {_digest(row["request"]): row["id"] for row in store.all_of("corrections", task)}
    for row in store.all_of("corrections", task):
        if last.get(_digest(row["request"])) == row["id"]:
            yield _example(row["id"], row["request"], row["labels"])


def _example(number: int, request: Mapping[str, Any], labels: Mapping[str, Any]) -> dict[str, Any]:
    return {"id": f"correction-{number}", "format_version": 1, **request, **labels}


def _digest(request: Mapping[str, Any]) -> bytes:
    return hashlib.sha256(json.dumps({**request, "today": None}, sort_keys=True).encode()).digest()


def _asked_again(memory: Memory, task: Task, outer: Caller, given: Mapping[str, Any]) -> tuple[Caller, dict[str, Any]]:
    try:
        inner, fields = Caller.model_validate(given), without_caller(given)
        if inner.user_id and outer.user_id and (inner.user_id, inner.session_id) != (outer.user_id, outer.session_id):
            raise invalid_field("user_id", "the correction names another user or session")
        caller = inner if inner.user_id else outer
        if wants_stored_history(task, inner if "history" in fields else caller, fields):
            earlier = _before(memory.turns_of(caller)[0], fields.get(task.text_field))
            fields["history"] = newest_that_fit(earlier, MAX_REQUEST_BYTES - json_size(fields))
        return caller, as_kept(task, fields)
    except ValidationError as error:
        raise within_field("request", error) from None


def _before(turns: list[Turn], question: Any) -> list[Turn]:
    """The conversation may have gone on since, and what followed would give the label away."""
    asked = [place for place, turn in enumerate(turns) if turn.role == "user" and turn.content == question]
    return turns[: asked[-1]] if asked else turns


def _labels(task: Task, corrected: Any) -> dict[str, Any]:
    """A whole result may be sent back, edited. Its fields that are no labels are passed over."""
    wanted = task.program_type.result_type.model_fields[task.output_field].annotation
    only: dict[str, Any] = {task.output_field: (Annotated[wanted, AfterValidator(json_text)], None)}
    shape = task.program_type.labels_type or create_model("Labels", __base__=Labels, **only)
    given = corrected if isinstance(corrected, dict) else {task.output_field: corrected}
    if unknown := sorted(given.keys() - shape.model_fields - task.program_type.result_type.model_fields.keys()):
        raise invalid_field("corrected", f"{unknown[0][:60]!r} is none of {', '.join(shape.model_fields)}")
    try:
        labels = shape.model_validate({name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        raise within_field("corrected", error) from None
    found = labels.model_dump(mode="json", exclude_unset=True)
    if not found or any(isinstance(value, str) and not value.strip() for value in found.values()):
        raise invalid_field("corrected", f"must not be empty; give {task.output_field}")
    return found
