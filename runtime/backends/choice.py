"""From a model's name to its backend."""

import os
from pathlib import Path

import dspy

from rewright.runtime import settings
from rewright.runtime.backends.base import Backend
from rewright.runtime.backends.gguf.backend import GgufBackend
from rewright.runtime.backends.hub import store
from rewright.runtime.backends.hub.catalog import CATALOG
from rewright.runtime.backends.onnx.backend import OnnxBackend
from rewright.runtime.backends.onnx.folder import SHIPPED_NAME, FastModel
from rewright.runtime.backends.served.backend import ServedBackend, guarded, served_lm
from rewright.runtime.errors import SetupError


def model_name(model: str | Path | dspy.LM | None) -> str:
    if isinstance(model, dspy.BaseLM):
        return str(model.model)
    if not isinstance(model, str | Path | None):
        raise SetupError(f"model must be a name, a path or a dspy.LM, not {type(model).__name__}")
    return str(model or settings.from_environment("MODEL") or "auto").strip()


def choose_backend(
    model: str | Path | dspy.LM | None,
    server: settings.ServerSettings,
    timeout: float,
    embedded_timeout: float | None = None,
) -> Backend:
    """For `auto`, this is the general model; `routes` says which tasks have the fast one before it."""
    name = model_name(model)
    if isinstance(model, dspy.BaseLM):
        return _loaded(ServedBackend(name, guarded(model), timeout))
    if name.lower() == SHIPPED_NAME:
        return OnnxBackend(FastModel.shipped(), embedded_timeout)
    if found := store.find(name):
        return GgufBackend(found, embedded_timeout)
    # A server may well name its model after a file, as in "openai/model.gguf".
    path = Path(name).expanduser()
    if name.lower().endswith(".gguf") and (path.exists() or path.is_absolute() or not server.api_base):
        return _loaded(GgufBackend(path, embedded_timeout))
    if os.path.isdir(path) or name.startswith("./"):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        return _loaded(OnnxBackend(FastModel.read(path), embedded_timeout))
    if all(name.partition("/")):
        return _loaded(ServedBackend(name, served_lm(name, server, timeout), timeout))
    raise SetupError(
        f"unknown model {name!r}; use auto, fast, local, {', '.join(CATALOG)}, provider/NAME, "
        "the path of a .gguf file or a folder that `rewright distill` wrote"
    )


def _loaded(backend: Backend) -> Backend:
    backend.load()
    return backend
