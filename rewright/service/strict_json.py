"""Routes read JSON as the command does: a byte-order mark is fine, and a fault is named."""

import io
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute

from rewright.data.formats.text import DataError, decoded, parse_json


class _StrictRequest(Request):
    async def json(self) -> Any:
        try:
            content = parse_json(decoded(io.BytesIO(await self.body())).read())
        except DataError as error:
            raise HTTPException(422, f"the body is {str(error).partition('; save')[0]}") from None
        if not isinstance(content, dict):
            raise HTTPException(422, "the body must be a JSON object")
        return content


class StrictRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_strictly(request: Request) -> Response:
            strict = _StrictRequest(request.scope, request.receive)
            if self.body_field and self.body_field.field_info.is_required() and not await strict.body():
                raise HTTPException(422, "the body is empty; send a JSON object")
            # Passed over, a `session_id` there would turn the deletion of a session into that of its user.
            if not self.body_field and (await strict.body()).strip() not in (b"", b"{}"):
                raise HTTPException(422, f"{request.method} takes no body; give the fields in the query")
            return await handle(strict)

        return handle_strictly
