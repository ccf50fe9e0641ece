"""For those who run the service: health, readiness, status, metrics and reloading."""

from typing import Literal

from fastapi import APIRouter, HTTPException, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field

from rewright.api import Rewright
from rewright.runtime.background import in_thread
from rewright.runtime.errors import SetupError, StoreError
from rewright.runtime.pipeline import Pipeline
from rewright.runtime.tasks import TASKS
from rewright.service.metrics import Metrics
from rewright.service.problems import documented
from rewright.service.upkeep import Upkeep
from rewright.signatures.common import Request


class Health(BaseModel):
    status: Literal["ok", "ready", "starting", "failed"]


class TaskState(BaseModel):
    model: str
    covered: bool = Field(description="If not, the model was not trained for the task, and every request falls back.")
    loaded: bool = Field(description="If not, the first request loads the model, and may download it.")
    artifact: str | None
    disabled: bool
    down: bool = Field(description="Whether the model has failed so often in a row that requests do not wait for it.")
    backup: str | None = Field(description="The model that takes over a failed request.")


class ServiceState(BaseModel):
    tasks: dict[str, TaskState]
    store: Literal["available", "unavailable", "unused"]
    reload_error: str | None = Field(description="Why the last reload was refused, if it was.")


class Reload(Request):
    """It takes nothing: the artifacts' place is the one that the server started with."""


class Reloaded(BaseModel):
    changed: list[str] = Field(description="The tasks that have another artifact now.")


def add_probes(router: APIRouter, upkeep: Upkeep, metrics: Metrics) -> None:
    @router.get("/healthz", summary="the process answers")
    async def health() -> Health:
        return Health(status="ok")

    @router.get("/readyz", summary="the models are loaded", responses={503: {"model": Health}})
    async def readiness(response: Response) -> Health:
        response.status_code = 200 if upkeep.is_ready else 503
        return Health(status="ready" if upkeep.is_ready else "failed" if upkeep.fault else "starting")

    @router.get("/metrics", include_in_schema=False)
    async def prometheus() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)


def add_operation_routes(router: APIRouter, rewright: Rewright, upkeep: Upkeep) -> None:
    @router.get("/status", tags=["operation"], summary="each task's model and artifact, and the store")
    async def status() -> ServiceState:
        tasks = {name: _task_state(rewright.pipeline(name)) for name in TASKS}
        return ServiceState(tasks=tasks, store=await _store_state(rewright), reload_error=upkeep.reload_fault)

    @router.post("/reload", tags=["operation"], summary="read the artifacts again", responses=documented(409))
    async def reload(body: Reload | None = None) -> Reloaded:
        try:
            return Reloaded(changed=await upkeep.reload())
        except SetupError as error:
            raise HTTPException(409, f"the artifacts stay as they were: {error}") from None


def _task_state(pipeline: Pipeline) -> TaskState:
    model, covered = pipeline.model, pipeline.model.covers(pipeline.task.name)
    return TaskState(
        model=model.name,
        covered=covered,
        loaded=model.loaded,
        artifact=pipeline.artifact,
        disabled=pipeline.disabled,
        down=model.is_down,
        backup=pipeline.route.backup.name if pipeline.route.backup else None,
    )


async def _store_state(rewright: Rewright) -> Literal["available", "unavailable", "unused"]:
    if not rewright.memory.is_in_use:
        return "unused"
    try:
        await in_thread(rewright.store.probe)
    except (SetupError, StoreError):
        return "unavailable"
    return "available"
