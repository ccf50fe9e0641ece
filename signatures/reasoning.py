"""What the requests of the four reasoning tasks share."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from rewright.signatures.common import Request, any_letter_case

Thinking = Literal["auto", "always", "never"]


def _null_as_auto(value: Any) -> Any:
    return "auto" if value is None else any_letter_case(value)


class ReasoningRequest(Request):
    thinking: Annotated[Thinking, BeforeValidator(_null_as_auto)] = Field(
        default="auto", description="Whether the model writes its reasoning."
    )
