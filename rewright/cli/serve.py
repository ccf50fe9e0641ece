"""`rewright serve`: every task over HTTP, with the conversation store and the playground."""

import argparse
import json
import logging
import os
import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING

from rewright.cli.options import (
    EXIT_SETUP_FAULT,
    add_model_options,
    add_ray_options,
    add_store_options,
    count,
    positive_number,
    settings_from,
)
from rewright.runtime.errors import SetupError
from rewright.runtime.tasks import TASKS

if TYPE_CHECKING:
    from rewright.api import Rewright

SUMMARY = "serve every task over HTTP, with a playground"
_NEEDED = ("fastapi", "fastapi_offline", "uvicorn", "prometheus_client", "sqlalchemy", "alembic")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1; any other needs REWRIGHT_TOKEN")
    parser.add_argument("--port", type=_port, default=8000, help="default: 8000; 0 takes a free one")
    parser.add_argument("--no-auth", action="store_true", help="allow any address without REWRIGHT_TOKEN")
    parser.add_argument(
        "--load", type=_tasks, metavar="TASKS", help="to prepare at start: names, all or none (default: expand,search)"
    )
    parser.add_argument(
        "--grace", type=positive_number, default=30, metavar="SECONDS", help="for requests to finish at a stop (30)"
    )
    parser.add_argument(
        "--queue", type=count, metavar="N", help="requests under way for each task; further ones get 429 (100)"
    )
    parser.add_argument("--openapi", action="store_true", help="print the OpenAPI file, and serve nothing")
    add_ray_options(parser, "--replicas")
    add_store_options(parser)
    add_model_options(parser)
    parser.set_defaults(handle=handle)


def handle(options: argparse.Namespace) -> int:
    if missing := [name for name in _NEEDED if not find_spec(name)]:
        raise SetupError(f"serving needs {missing[0]}, which comes with Rewright's `serve` extra")
    from rewright.api import Rewright
    from rewright.runtime.addresses import is_loopback
    from rewright.runtime.settings import service_token
    from rewright.service import create_app
    from rewright.service.queues import DEFAULT_QUEUE
    from rewright.service.server import listening_socket, serve

    if not (is_loopback(options.host) or service_token(None) or options.no_auth):
        raise SetupError(
            f"{options.host!r} is not a loopback address, so anyone who reaches it could read the conversations; "
            "set REWRIGHT_TOKEN, or pass --no-auth"
        )
    if options.replicas and options.ray is None:
        raise SetupError("--replicas needs --ray")
    os.environ.setdefault("REWRIGHT_ENGINE", "process")
    rewright, queue = Rewright(**settings_from(options)), options.queue or DEFAULT_QUEUE
    if options.ray is not None and not options.openapi:
        return _serve_on_ray(rewright, queue, options)
    app = create_app(rewright, load=options.load, loopback_only=not options.no_auth, queue=queue)
    if options.openapi:
        print(json.dumps(app.openapi(), indent=2))
        return 0
    listener = listening_socket(options.host, options.port)
    _announce(*listener.getsockname()[:2])
    has_started = serve(app, listener, options.grace)
    logging.shutdown()
    # A model may still be inside its native code for a caller who has left, and Python would wait for it or abort.
    os._exit(0 if has_started else EXIT_SETUP_FAULT)


def _serve_on_ray(rewright: "Rewright", queue: int, options: argparse.Namespace) -> int:
    from rewright.cluster.connection import connected, is_own_cluster
    from rewright.cluster.serving import Deployment, bound, serve_until_stopped
    from rewright.runtime.settings import service_token
    from rewright.service.server import listening_socket

    host, port = options.host, options.port
    if is_own_cluster(options.ray):
        with listening_socket(host, port) as free:
            host, port = free.getsockname()[:2]
    elif not (service_token(None) or options.no_auth):
        raise SetupError("a cluster's Ray Serve may already listen on any address; set REWRIGHT_TOKEN, or --no-auth")
    chosen = {name: getattr(options, name) for name in ("replicas", "load", "grace", "no_auth")}
    with connected(options.ray):
        app = bound(rewright, settings_from(options), Deployment(queue=queue, **chosen))
        serve_until_stopped(app, host, port, lambda: _announce(host, port))
    return 0


def _announce(host: str, port: int) -> None:
    print(f"Rewright is at http://{f'[{host}]' if ':' in host else host}:{port}", file=sys.stderr, flush=True)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65_535:
        raise argparse.ArgumentTypeError("must be a whole number from 0 to 65535")
    return int(text)


def _tasks(text: str) -> list[str]:
    names = {"all": list(TASKS), "none": []}.get(text.lower(), text.lower().replace(",", " ").split())
    if unknown := [name for name in names if name not in TASKS]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is no task; give all, none, or some of {','.join(TASKS)}")
    return names
