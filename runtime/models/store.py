"""The folder of embedded models. A model is either whole or absent."""

import os
import shutil
from pathlib import Path

from filelock import FileLock

from rewright.runtime.errors import SetupError
from rewright.runtime.models.catalog import CATALOG, DEFAULT_MODEL, EmbeddedModel
from rewright.runtime.settings import cache_folder

DEFAULT_NAMES = ("auto", "local")
# The converted file stands beside the download until it is whole, and is at most this share of its size.
CONVERTED_SHARE = {"Q4_0": 0.32, "Q8_0": 0.55}


def find(name: str) -> EmbeddedModel | None:
    return CATALOG.get(DEFAULT_MODEL if name.lower() in DEFAULT_NAMES else name.lower())


def folder_of(model: EmbeddedModel) -> Path:
    return cache_folder() / "models" / model.name


def path_of(model: EmbeddedModel) -> Path:
    return folder_of(model) / f"{model.revision[:12]}-{model.quantisation}.gguf"


def fetch(model: EmbeddedModel) -> Path:
    """Return the model's file, downloading and converting it first if need be."""
    path = path_of(model)
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with _lock(model):
                if not path.exists():
                    _build(model, path)
    except OSError as error:
        raise SetupError(
            f"cannot store {model.name} in {path.parent}: {error.strerror or error}; "
            "set REWRIGHT_CACHE_DIR to a folder that can be written"
        ) from error
    return path


def remove(model: EmbeddedModel) -> bool:
    """Delete the model, with any unfinished download. Return whether there was anything to delete."""
    if not folder_of(model).exists():
        return False
    try:
        with _lock(model):
            shutil.rmtree(folder_of(model))
    except OSError as error:
        raise SetupError(f"cannot remove {folder_of(model)}: {error.strerror or error}") from error
    return True


def _lock(model: EmbeddedModel) -> FileLock:
    return FileLock(f"{folder_of(model)}.lock")


def _build(model: EmbeddedModel, path: Path) -> None:
    from rewright.runtime.models.convert import convert
    from rewright.runtime.models.download import download

    source = path.parent / f"download-{model.revision[:12]}"
    source.mkdir(parents=True, exist_ok=True)
    _require_room(model, source)
    download(model, source)
    unfinished = source / "converted.part"
    convert(model, source, unfinished)
    with unfinished.open("rb+") as file:
        os.fsync(file)
    unfinished.replace(path)
    shutil.rmtree(source)


def _require_room(model: EmbeddedModel, source: Path) -> None:
    held = sum(file.stat().st_size for file in source.iterdir())
    needed = model.download_size * (1 + CONVERTED_SHARE[model.quantisation]) - held
    free = shutil.disk_usage(source).free
    if free < needed:
        raise SetupError(
            f"{model.name} needs {needed / 1e9:.1f} GB free while it is set up, and {source.parent} has "
            f"{free / 1e9:.1f} GB; make room, or set REWRIGHT_CACHE_DIR"
        )
