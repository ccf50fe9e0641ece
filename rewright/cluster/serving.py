"""The service on Ray Serve. Each replica is the whole service, with a model of its own."""

import os
import signal
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt, ValidationError

from rewright.api import Rewright
from rewright.cluster.workers import WorkerSettings
from rewright.runtime.errors import SetupError
from rewright.runtime.settings import service_token
from rewright.service import create_app
from rewright.service.queues import DEFAULT_QUEUE
from rewright.service.upkeep import tasks_to_load
from rewright.signatures.invalid import describe_invalid

NAME = "rewright"
SHARE_FOR_OTHER_ROUTES = 4
"""Ray counts all routes together. It lets in several queues' worth, so that one full queue shuts out no other task."""


class Deployment(BaseModel):
    """The `args` of a Ray Serve config file. The other settings are the usual variables."""

    model_config = ConfigDict(extra="forbid")

    replicas: PositiveInt | None = None
    load: Sequence[str] | None = None
    queue: PositiveInt = DEFAULT_QUEUE
    grace: PositiveFloat = 30
    no_auth: bool = False


def application(args: Mapping[str, Any]) -> Any:
    """The `import_path` for `serve run`, `serve deploy` and KubeRay."""
    try:
        deployment = Deployment.model_validate(args)
    except ValidationError as error:
        raise SetupError(f"the application's args: {describe_invalid(error)}") from None
    if not (service_token(None) or deployment.no_auth):
        raise SetupError("anyone who reaches Ray Serve could read the conversations; set REWRIGHT_TOKEN, or no_auth")
    return bound(Rewright(), {}, deployment)


def bound(rewright: Rewright, arguments: dict[str, Any], deployment: Deployment) -> Any:
    """`rewright` was made from `arguments`, as each replica's will be."""
    from ray import serve
    from ray.serve.config import BackpressureConfig

    load = tasks_to_load(rewright, deployment.load)
    models = [rewright.pipeline(task).model for task in load or ["expand"]]
    settings = max((WorkerSettings.like(arguments, model) for model in models), key=lambda one: one.cores)

    def replica() -> FastAPI:
        os.environ.setdefault("REWRIGHT_ENGINE", "process")
        own = settings.rewright()
        if load:
            own.load(*load)  # Ray sends it no request before this returns.
        return create_app(own, load=(), loopback_only=not deployment.no_auth, queue=deployment.queue)

    return serve.deployment(
        serve.ingress(replica)(),
        name="Rewright",
        num_replicas=settings.copies(deployment.replicas, "replicas"),
        ray_actor_options={"num_cpus": settings.cores},
        max_ongoing_requests=SHARE_FOR_OTHER_ROUTES * deployment.queue,
        max_queued_requests=deployment.queue,
        backpressure_config=BackpressureConfig(status_code=429, retry_after_s=1),
        graceful_shutdown_timeout_s=deployment.grace,
        # Its access log would hold each URL, and so users' ids.
        logging_config={"enable_access_log": False},
    ).bind()


def serve_until_stopped(app: Any, host: str, port: int, on_ready: Callable[[], None]) -> None:
    from ray import serve

    try:
        quiet = {"enable_access_log": False, "log_level": "WARNING"}
        serve.start(http_options={"host": host, "port": port}, logging_config=quiet)
        serve.run(app, name=NAME)
    except Exception as error:  # Ray has no base class for these.
        raise SetupError(f"cannot deploy on Ray Serve: {str(error).strip().splitlines()[-1]}") from None
    stopped = threading.Event()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: stopped.set())
    on_ready()
    stopped.wait()
    serve.delete(NAME)
