"""What a worker on another machine needs, to make the `Rewright` that the command would have made."""

import logging
import os
from dataclasses import dataclass, field
from typing import Any, Self

from rewright.api import Rewright
from rewright.cluster.connection import return_to_users_home
from rewright.runtime import settings
from rewright.runtime.backends.base import Backend

logger = logging.getLogger("rewright")

_PASSED_ON = ("REWRIGHT_", "MLFLOW_TRACKING_URI")
_OF_THE_MACHINE = ("REWRIGHT_CACHE_DIR",)


@dataclass(frozen=True)
class WorkerSettings:
    """Keys travel here, and not in Ray's `runtime_env`, which its logs and dashboard show."""

    arguments: dict[str, Any] = field(repr=False)
    environment: dict[str, str] = field(repr=False)
    cores: int

    @classmethod
    def like(cls, arguments: dict[str, Any], model: Backend) -> Self:
        usual = min(model.cores, settings.threads())
        passed = {name: value for name, value in os.environ.items() if name.startswith(_PASSED_ON)}
        environment = {name: value for name, value in passed.items() if name not in _OF_THE_MACHINE}
        return cls(arguments, environment, settings.threads() if settings.from_environment("THREADS") else usual)

    def rewright(self) -> Rewright:
        return_to_users_home()
        os.environ.update(self.environment, REWRIGHT_THREADS=str(self.cores))
        return Rewright(**self.arguments)

    def copies(self, wanted: int | None, kind: str) -> int:
        """By default, as many as the cluster has cores for. One that scales by itself may have none yet."""
        import ray

        fit = int(ray.cluster_resources().get("CPU", 0)) // self.cores
        if (wanted or 1) > fit:
            logger.warning("The cluster has cores for %s %s, at %s each. The others wait.", fit, kind, self.cores)
        return wanted or max(fit, 1)
