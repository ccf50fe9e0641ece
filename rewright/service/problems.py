"""Every refusal has one form: the cause in a line, and the request's id."""

import json
import logging
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException

from rewright.runtime.errors import ConflictError, SetupError, StoreError, UnknownResultError
from rewright.signatures.invalid import describe_invalid, describe_problems

logger = logging.getLogger("rewright")

request_id: ContextVar[str] = ContextVar("request_id", default="-")

_MEANINGS = {
    401: "The token is missing or wrong.",
    403: "Another site's page sent it.",
    404: "There is no such result.",
    408: "The body came too slowly.",
    409: "It conflicts with what is there.",
    413: "The body is over 2 MB.",
    422: "Invalid input. The error names the field.",
    429: "The queue is full. Try again after `Retry-After` seconds.",
    503: "The conversation store is unavailable.",
}


class Problem(BaseModel):
    error: str = Field(description="The cause.")
    request_id: str


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem, "description": _MEANINGS[status]} for status in statuses}


def problem(status: int, cause: str, headers: Mapping[str, str] | None = None) -> Response:
    # Escaped to ASCII, since the cause may quote a field's name that is not valid Unicode.
    return Response(json.dumps({"error": cause, "request_id": request_id.get()}), status, headers, "application/json")


def add_handlers(app: FastAPI) -> None:
    kinds = (HTTPException, RequestValidationError, ValidationError, ConflictError, UnknownResultError)
    for kind in (*kinds, StoreError, SetupError):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            return problem(error.status_code, error.detail, error.headers)
        case RequestValidationError():
            found = [one | {"loc": one["loc"][1:] or one["loc"]} for one in error.errors()]
            return problem(422, describe_problems(found).removeprefix("body: "))
        case ValidationError():
            return problem(422, describe_invalid(error))
        case ConflictError():
            return problem(409, str(error))
        case UnknownResultError():
            return problem(404, str(error))
    logger.warning("%s", error)
    return problem(503, "the conversation store is unavailable; the server's log says why", {"Retry-After": "5"})
