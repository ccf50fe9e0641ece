"""Plain wording for invalid input."""

from pydantic import ValidationError

_MOST_PROBLEMS_SHOWN = 5


def describe_invalid(error: ValidationError) -> str:
    """One line that names each field at fault, such as `history.0.role: Field required`."""
    problems = []
    for problem in error.errors()[:_MOST_PROBLEMS_SHOWN]:
        place = ".".join(str(step)[:60] for step in problem["loc"])
        message = "unknown field" if problem["type"] == "extra_forbidden" else problem["msg"]
        message = message.removeprefix("Value error, ")
        problems.append(f"{place}: {message}" if place else message)
    if error.error_count() > _MOST_PROBLEMS_SHOWN:
        problems.append(f"and {error.error_count() - _MOST_PROBLEMS_SHOWN} more")
    return "; ".join(problems)
