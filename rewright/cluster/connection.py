"""Join a Ray cluster, or start one that only this machine can reach."""

import logging
import os
import site
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from rewright.runtime.errors import SetupError
from rewright.runtime.settings import changed_environment

_USERS_HOME = "REWRIGHT_USERS_HOME"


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
    with ExitStack() as stack:
        environment = stack.enter_context(_passing_home()) if is_own else {}
        import ray

        # Ray would ask a metadata address about any TPU that it found, and no task uses one.
        own = {"address": "local", "include_dashboard": False, "resources": {"TPU": 0}}
        options = own if is_own else {"address": address or None}
        try:
            with changed_environment(environment):
                ray.init(**options, logging_level=logging.ERROR, log_to_driver=False)
        except Exception as error:  # Ray has no base class for these.
            raise SetupError(f"cannot {'start' if is_own else 'join'} the Ray cluster {address}: {error}") from None
        try:
            yield
        finally:
            ray.shutdown()


@contextmanager
def _passing_home() -> Iterator[dict[str, str]]:
    """Variables that give a new cluster a home folder of its own.

    Even with statistics off, Ray asks the cloud providers' metadata addresses where it runs, unless its home has this
    file. It also writes its token there.
    """
    with TemporaryDirectory(prefix="rewright-ray-") as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        yield {"HOME": home, "PYTHONUSERBASE": site.getuserbase(), _USERS_HOME: str(Path.home())}


def return_to_users_home() -> None:
    """In a worker, before it looks for models, the store or a provider's credentials."""
    if home := os.environ.get(_USERS_HOME):
        os.environ["HOME"] = home
