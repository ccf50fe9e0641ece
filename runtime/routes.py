"""Which backends may answer a task. Under `auto`, the fast model goes first for the tasks that prefer it."""

import logging
from pathlib import Path

import dspy

from rewright.runtime.backends.choice import choose_backend, model_name
from rewright.runtime.backends.onnx.backend import OnnxBackend
from rewright.runtime.backends.onnx.folder import FastModel
from rewright.runtime.errors import SetupError
from rewright.runtime.failover import Route
from rewright.runtime.settings import ServerSettings, from_environment
from rewright.runtime.tasks import Task

logger = logging.getLogger(__name__)


class Routes:
    def __init__(
        self,
        model: str | Path | dspy.LM | None,
        server: ServerSettings,
        timeout: float,
        embedded_timeout: float | None = None,
    ) -> None:
        self._chosen = choose_backend(model, server, timeout, embedded_timeout)
        is_auto = not isinstance(model, dspy.BaseLM) and model_name(model).lower() == "auto"
        self._fast = OnnxBackend(FastModel.shipped(), embedded_timeout) if is_auto else None

    def for_task(self, task: Task, *, has_own_artifact: bool = False, backups: "Routes | None" = None) -> Route:
        """The fast model reads no demos, so `auto` gives a task with the user's own to the general model."""
        backup = backups.for_task(task).first if backups else None
        backup = backup if backup and backup.covers(task.name) else None
        if self._fast and task.prefers_fast and not has_own_artifact:
            return Route(self._fast, self._chosen, backup)
        if has_own_artifact and not self._chosen.abilities.reads_demos and self._chosen.covers(task.name):
            logger.warning(
                "The model %s reads no artifact, so that for %s has no effect.", self._chosen.name, task.name
            )
        return Route(self._chosen, None, backup)


def backup_routes(
    model: str | Path | dspy.LM | None, server: ServerSettings, timeout: float, embedded_timeout: float | None
) -> Routes | None:
    if not (model := model or from_environment("BACKUP_MODEL")):
        if server.api_base:
            raise SetupError("the backup has an address and no name; set --backup-model or REWRIGHT_BACKUP_MODEL")
        return None
    try:
        return Routes(model, server, timeout, embedded_timeout)
    except SetupError as error:
        own_names = str(error).replace("REWRIGHT_API", "REWRIGHT_BACKUP_API").replace("--api-", "--backup-api-")
        raise SetupError(f"the backup model cannot be used: {own_names}") from None
