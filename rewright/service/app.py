"""The service, put together."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import APIRouter, Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from rewright.api import Rewright
from rewright.runtime.settings import service_token
from rewright.service.gate import Gate
from rewright.service.metrics import Metrics
from rewright.service.operation_routes import add_operation_routes, add_probes
from rewright.service.playground_routes import add_explain_route, add_playground
from rewright.service.problems import add_handlers, documented
from rewright.service.queues import DEFAULT_QUEUE, Queues
from rewright.service.store_routes import add_store_routes
from rewright.service.strict_json import StrictRoute
from rewright.service.task_routes import add_task_routes
from rewright.service.upkeep import Upkeep


def create_app(
    rewright: Rewright | None = None,
    *,
    token: str | None = None,
    load: Sequence[str] | None = None,
    loopback_only: bool = True,
    queue: int = DEFAULT_QUEUE,
) -> FastAPI:
    """Make the ASGI application.

    Args:
        rewright: What answers the requests. By default, `Rewright()`.
        token: The bearer token that callers must send. By default, `REWRIGHT_TOKEN`.
        load: The tasks to prepare before it is ready. By default, `expand` and `search`.
        loopback_only: Whether, with no token, a request must arrive on loopback and name this machine as its host.
        queue: How many requests may be under way for each task. Further ones get 429.
    """
    rewright, token, metrics = rewright or Rewright(), service_token(token), Metrics()
    upkeep = Upkeep(rewright, load, metrics)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        running = asyncio.create_task(upkeep.run())
        yield
        running.cancel()
        if rewright.memory.is_in_use:
            rewright.store.close()  # SQLite then has every turn in its one file.

    app: FastAPI = FastAPIOffline(
        title="Rewright",
        summary="Turns what a person typed into what a search engine, database or agent needs.",
        version=version("rewright"),
        lifespan=lifespan,
        redoc_url=None,
        redirect_slashes=False,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.upkeep = upkeep
    # The gate checks the token, before any body is read. This only tells the docs of it.
    bearer = [Depends(HTTPBearer(auto_error=False))] if token else []
    refusals = documented(401 if token else 403, 408, 413, 422, 429)
    guarded = APIRouter(prefix="/v1", route_class=StrictRoute, responses=refusals, dependencies=bearer)
    add_task_routes(guarded, rewright, metrics)
    add_explain_route(guarded)
    add_store_routes(guarded, rewright)
    add_operation_routes(guarded, rewright, upkeep)
    others = APIRouter(tags=["operation"])
    add_probes(others, upkeep, metrics)
    add_playground(others)
    app.include_router(guarded)
    app.include_router(others)
    add_handlers(app)
    app.add_middleware(Gate, token=token, loopback_only=loopback_only, metrics=metrics, queues=Queues(queue))
    return app
