"""Plain wording for invalid input."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError as ValidationError
from pydantic_core import InitErrorDetails, PydanticCustomError

_MOST_PROBLEMS_SHOWN = 5


def describe_invalid(error: ValidationError) -> str:
    """One line that names each field at fault, such as `history.0.role: Field required`."""
    return describe_problems(error.errors())


def describe_problems(found: Sequence[Mapping[str, Any]]) -> str:
    problems = []
    for problem in found[:_MOST_PROBLEMS_SHOWN]:
        place = ".".join(str(step)[:60] for step in problem["loc"])
        message = "unknown field" if problem["type"] == "extra_forbidden" else problem["msg"]
        message = message.removeprefix("Value error, ")
        problems.append(f"{place}: {message}" if place else message)
    if len(found) > _MOST_PROBLEMS_SHOWN:
        problems.append(f"and {len(found) - _MOST_PROBLEMS_SHOWN} more")
    return "; ".join(problems)


def invalid_field(field: str, message: str) -> ValidationError:
    """For a fault that no model's own validation can see."""
    return _error([((field,), "value_error", message)])


def within_field(field: str, error: ValidationError) -> ValidationError:
    """The same faults, as those of an outer request's `field`."""
    return _error([((field, *one["loc"]), one["type"], one["msg"]) for one in error.errors()])


def _error(problems: Sequence[tuple[tuple[str | int, ...], str, str]]) -> ValidationError:
    details = [
        InitErrorDetails(type=PydanticCustomError(kind, "{why}", {"why": message}), loc=place, input=None)
        for place, kind, message in problems
    ]
    return ValidationError.from_exception_data("the request", details, hide_input=True)
