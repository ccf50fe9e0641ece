"""Join a Ray cluster, or start one that only this machine can reach."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.util import find_spec

from rewright.runtime.errors import SetupError


def is_own_cluster(address: str) -> bool:
    return (address or os.environ.get("RAY_ADDRESS") or "local") == "local"


@contextmanager
def connected(address: str) -> Iterator[None]:
    """With no `address` and no RAY_ADDRESS, the cluster is a new one, and ends with the block.

    Ray prints news, such as a worker's death, to stdout. Inside the block, that is stderr.
    """
    with redirect_stdout(sys.stderr), _joined(address):
        yield


@contextmanager
def _joined(address: str) -> Iterator[None]:
    if not (find_spec("ray") and find_spec("pyarrow")):
        raise SetupError("--ray needs Rewright's `ray` extra")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if is_own := is_own_cluster(address):
        # Whoever reaches Ray's ports can run code. Despite its name, this keeps them on loopback on Linux too.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    import ray

    own = {"address": "local", "include_dashboard": False} if is_own else {"address": address or None}
    try:
        ray.init(**own, logging_level=logging.ERROR, log_to_driver=False)
    except Exception as error:  # Ray has no base class for these.
        raise SetupError(f"cannot {'start' if is_own else 'join'} the Ray cluster {address}: {error}") from None
    try:
        yield
    finally:
        ray.shutdown()
