"""The playground's files, and a result's reasoning as a tree for it to draw."""

from dataclasses import asdict
from importlib.resources import files
from typing import Any

from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel, Field, JsonValue, field_validator

from rewright.programs.notation import Reasoning
from rewright.programs.notation.explanation import decisions_in
from rewright.runtime.background import in_thread
from rewright.runtime.tasks import TASKS
from rewright.signatures.common import Request, json_text

_KINDS = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
# No script, style or connection but our own, and no way to write a text into the page as markup.
_POLICY = "default-src 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
_SHOWN = ("name", "summary", "text_field", "output_field", "further_inputs", "plain_texts")


class Explain(Request):
    result: dict[str, JsonValue] = Field(description="Any task's result.")

    _valid_unicode = field_validator("result")(json_text)


class Decision(BaseModel):
    title: str
    reasoning: Reasoning | None
    remark: str = Field(description="What is wrong with the reasoning, or why there is none.")
    is_faulty: bool


class Explanation(BaseModel):
    decisions: list[Decision]


def add_playground(router: APIRouter) -> None:
    contents = {one.name: one.read_bytes() for one in (files("rewright.service") / "playground").iterdir()}

    @router.get("/", include_in_schema=False)
    async def page() -> Response:
        return await asset("index.html")

    @router.get("/playground/tasks.json", include_in_schema=False)
    async def tasks() -> list[dict[str, Any]]:
        return [{name: getattr(task, name) for name in _SHOWN} for task in TASKS.values()]

    @router.get("/playground/{name}", include_in_schema=False)
    async def asset(name: str) -> Response:
        if name not in contents:
            raise HTTPException(404)
        headers = {"Content-Security-Policy": _POLICY, "Cache-Control": "no-cache"}
        return Response(contents[name], headers=headers, media_type=_KINDS.get(name.rpartition(".")[2]))


def add_explain_route(router: APIRouter) -> None:
    @router.post("/explain", tags=["tasks"], summary="parse and check the reasoning in a result")
    async def explain(body: Explain) -> Explanation:
        found = await in_thread(lambda: decisions_in(body.result))
        return Explanation(decisions=[Decision(**asdict(one)) for one in found])
