"""The model that a task is compiled for, and its teacher."""

from pathlib import Path
from typing import TypeAlias

import dspy

from rewright.runtime import settings
from rewright.runtime.backends.base import Backend
from rewright.runtime.backends.choice import choose_backend, model_name
from rewright.runtime.errors import SetupError

TIMEOUT_SECONDS = 120
"""For each call to a served model, unless one is set. A new instruction takes longer to write than a rewrite."""

Named: TypeAlias = str | Path | dspy.LM | None
Served = tuple[Backend, str | None]
"""A model, and its server's address."""


def chosen_models(
    model: Named, teacher: Named, server: settings.ServerSettings, teacher_api_base: str | None, timeout: float | None
) -> tuple[Served, Served]:
    """The teacher shares the model's address and key, unless it has its own or is another provider's."""
    student = _served(model, server, timeout)
    if teacher is None:
        return student, student
    own = settings.server_settings(teacher_api_base, None, "teacher-")
    same_provider = model_name(teacher).partition("/")[0] == student[0].name.partition("/")[0]
    is_apart = own.api_base or own.api_key or (student[0].is_served and not same_provider)
    return student, _served(teacher, own if is_apart else server, timeout)


def _served(name: Named, server: settings.ServerSettings, timeout: float | None) -> Served:
    model = choose_backend(name, server, settings.timeout_seconds(timeout, TIMEOUT_SECONDS))
    if not model.abilities.reads_demos:
        raise SetupError(f"the model {model.name} reads no instructions or demos; train it with `rewright distill`")
    return model, server.api_base if model.is_served else None
