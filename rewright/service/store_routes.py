"""The conversation store over HTTP. Ids go in the body or the query, where a slash in one is only text."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from rewright.api import Rewright
from rewright.runtime.background import in_thread
from rewright.runtime.corrections import store_correction
from rewright.service.problems import documented
from rewright.signatures.conversation import Correction, Deleted, KeptResult, NewTurns, Owner, Page, StoredTurn


class StoredTurns(BaseModel):
    turns: list[StoredTurn]


class KeptResults(BaseModel):
    results: list[KeptResult]


class StoredCorrection(BaseModel):
    example: dict[str, Any] = Field(description="As `rewright data export` will write it.")


def add_store_routes(router: APIRouter, rewright: Rewright) -> None:
    def about(summary: str, *statuses: int) -> dict[str, Any]:
        return {"tags": ["store"], "summary": summary, "responses": documented(*statuses, 503)}

    @router.post("/history", **about("append turns or a result summary to a session", 409))
    async def append_history(body: NewTurns) -> StoredTurns:
        return StoredTurns(turns=await rewright.store.aappend(**dict(body)))

    @router.get("/history", **about("read a session's newest turns"))
    async def read_history(page: Annotated[Page, Query()]) -> StoredTurns:
        return StoredTurns(turns=await rewright.store.ahistory(**dict(page)))

    @router.delete("/history", **about("delete all that is kept of a user, a session or a result, or with no ids"))
    async def delete_history(owner: Annotated[Owner, Query()]) -> Deleted:
        return await rewright.store.adelete(**dict(owner))

    @router.get("/results", **about("read a session's newest kept results"))
    async def read_results(page: Annotated[Page, Query()]) -> KeptResults:
        return KeptResults(results=await in_thread(lambda: rewright.store.results(**dict(page))))

    @router.post("/corrections", **about("say what a result should have been", 404))
    async def correct(body: Correction) -> StoredCorrection:
        return StoredCorrection(example=await in_thread(lambda: store_correction(rewright.memory, body)))
