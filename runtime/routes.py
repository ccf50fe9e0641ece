"""Which model answers which task. Under `auto`, the fast one goes first wherever it measured at least as well."""

import logging
from pathlib import Path

import dspy

from rewright.programs.text.languages import is_english
from rewright.programs.text.words import main_script
from rewright.runtime.errors import SetupError
from rewright.runtime.backends.hub import store
from rewright.runtime.backends.hub.catalog import CATALOG, EmbeddedModel
from rewright.runtime.backends.choice import Model, choose_model, model_name, student_model
from rewright.runtime.settings import ServerSettings, from_environment
from rewright.runtime.backends.onnx.folder import Student

logger = logging.getLogger(__name__)

FAST_GOES_FIRST = ("expand", "search")
"""By the validation figures in docs/evaluation.md."""
LONGEST_QUESTION_IN_LESSONS = 500


class Standby:
    """The general model, behind the fast one. It is used only if it is on this machine: no request waits for 6 GB."""

    def __init__(self, model: Model, published: EmbeddedModel) -> None:
        self.model, self._published = model, published

    @property
    def is_present(self) -> bool:
        return self.model.loaded or store.path_of(self._published).exists()

    def takes(self, text: str) -> bool:
        """Whether a text is unlike most of the fast model's lessons, and one that this model can read."""
        is_usual = len(text) <= LONGEST_QUESTION_IN_LESSONS and is_english(text)
        return not is_usual and main_script(text) in self._published.scripts and self.is_present


class Routes:
    def __init__(
        self,
        model: str | Path | dspy.LM | None,
        server: ServerSettings,
        timeout: float,
        embedded_timeout: float | None = None,
    ) -> None:
        self._chosen = choose_model(model, server, timeout, embedded_timeout)
        is_auto = not isinstance(model, dspy.BaseLM) and model_name(model).lower() == "auto"
        self._fast = student_model(Student.shipped(), embedded_timeout) if is_auto else None

    def as_backup_for(self, task: str) -> Model | None:
        model = self._fast if self._fast and task in FAST_GOES_FIRST else self._chosen
        return model if model.covers(task) else None

    def for_task(self, task: str, *, has_own_artifact: bool) -> tuple[Model, Standby | None]:
        """A student reads no instructions or demos, so `auto` gives a task with the user's own to the general model."""
        if self._fast and task in FAST_GOES_FIRST and not has_own_artifact:
            return self._fast, Standby(self._chosen, CATALOG[self._chosen.name])
        if has_own_artifact and self._chosen.student and self._chosen.covers(task):
            logger.warning("The model %s reads no artifact, so that for %s has no effect.", self._chosen.name, task)
        return self._chosen, None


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
