"""`POST /v1/TASK` for each row of the task table, and the data assistant."""

import logging
from typing import Any

from fastapi import APIRouter
from pydantic import create_model

from rewright.api import Rewright
from rewright.assistant import DataAssistant
from rewright.runtime.errors import SetupError
from rewright.runtime.memory import without_caller
from rewright.runtime.tasks import TASKS, Task
from rewright.service.metrics import Metrics
from rewright.signatures.assistant import Ask, Choice, Outcome
from rewright.signatures.common import History, Result
from rewright.signatures.conversation import Caller

logger = logging.getLogger("rewright")


def add_task_routes(router: APIRouter, rewright: Rewright, metrics: Metrics) -> None:
    for task in TASKS.values():
        _add_task(router, task, rewright, metrics)

    def counted(outcome: Outcome) -> Outcome:
        if outcome.analysis:
            metrics.count_result("analyze", outcome.analysis.meta)
        return outcome

    @router.post("/assistant/ask", tags=["data assistant"], summary="take a user's message")
    async def ask(body: Ask) -> Outcome:
        return counted(await DataAssistant(rewright, domain=body.domain).ask(body.query, body.user_id, body.session_id))

    @router.post("/assistant/choose", tags=["data assistant"], summary="carry on with the option that the user chose")
    async def choose(body: Choice) -> Outcome:
        return counted(await DataAssistant(rewright).choose(**dict(body)))


def _add_task(router: APIRouter, task: Task, rewright: Rewright, metrics: Metrics) -> None:
    program = task.program_type
    optional: dict[str, Any] = {"history": (History, [])} if task.text_field == "history" else {}
    body_type = create_model(program.request_type.__name__, __base__=(Caller, program.request_type), **optional)

    async def run(body: Any) -> Result:
        # Only a valid request gets here, and its `domain` is never a file's name.
        fields = {name: getattr(body, name) for name in body.model_fields_set}
        try:
            result = await rewright.arun(task.name, fields)
        except SetupError as error:
            logger.error("task=%s: %s", task.name, error)
            pipeline = rewright.pipeline(task.name)
            is_covered = pipeline.model.covers(task.name)
            reason = "the server is not set up for this; its log says why" if is_covered else str(error)
            result = pipeline.fall_back(without_caller(dict(body)), reason)
        metrics.count_result(task.name, result.meta)
        return result

    run.__annotations__ = {"body": body_type, "return": program.result_type}
    router.add_api_route(f"/{task.name}", run, methods=["POST"], name=task.name, summary=task.summary, tags=["tasks"])
