"""The folder of embedded models. A model is either whole or absent."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from rewright.runtime.backends.hub.catalog import CATALOG, DEFAULT_MODEL, EmbeddedModel, Published
from rewright.runtime.errors import SetupError
from rewright.runtime.settings import cache_folder

DEFAULT_NAMES = ("auto", "local")
# The converted file stands beside the download until it is whole, and is at most this share of its size.
CONVERTED_SHARE = {"Q4_0": 0.32, "Q8_0": 0.55}


def find(name: str) -> EmbeddedModel | None:
    return CATALOG.get(DEFAULT_MODEL if name.lower() in DEFAULT_NAMES else name.lower())


def folder_of(model: Published) -> Path:
    return cache_folder() / "models" / model.name


def path_of(model: EmbeddedModel) -> Path:
    return folder_of(model) / f"{model.revision[:12]}-{model.quantisation}.gguf"


def fetch(model: EmbeddedModel) -> Path:
    """Return the model's file, downloading and converting it first if need be."""
    path = path_of(model)
    build_once(model.name, path, lambda: _build(model, path))
    return path


def build_once(name: str, path: Path, build: Callable[[], None]) -> None:
    """Have `build` make `path`, unless it exists or another process makes it first."""
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with _lock(path.parent):
                if not path.exists():
                    build()
    except OSError as error:
        raise SetupError(
            f"cannot store {name} in {path.parent}: {error.strerror or error}; "
            "set REWRIGHT_CACHE_DIR to a folder that can be written"
        ) from error


def downloaded(model: Published, parent: Path, converted_share: float = 0) -> Path:
    """A folder in `parent` with the model's published files. There must be room for the converted model too."""
    from rewright.runtime.backends.hub.download import download

    source = parent / f"download-{model.revision[:12]}"
    source.mkdir(parents=True, exist_ok=True)
    needed = model.download_size * (1 + converted_share) - sum(file.stat().st_size for file in source.iterdir())
    free = shutil.disk_usage(source).free
    if free < needed:
        raise SetupError(
            f"{model.name} needs {needed / 1e9:.1f} GB free while it is set up, and {parent} has "
            f"{free / 1e9:.1f} GB; make room, or set REWRIGHT_CACHE_DIR"
        )
    download(model, source)
    return source


def remove(model: Published | Path) -> bool:
    """Delete a model or its folder, with any unfinished download. Return whether there was anything to delete."""
    folder = model if isinstance(model, Path) else folder_of(model)
    if not folder.exists():
        return False
    try:
        with _lock(folder):
            shutil.rmtree(folder)
    except OSError as error:
        raise SetupError(f"cannot remove {folder}: {error.strerror or error}") from error
    return True


def _lock(folder: Path) -> FileLock:
    return FileLock(f"{folder}.lock")


def _build(model: EmbeddedModel, path: Path) -> None:
    from rewright.runtime.backends.gguf.convert import convert

    source = downloaded(model, path.parent, CONVERTED_SHARE[model.quantisation])
    unfinished = source / "converted.part"
    convert(model, source, unfinished)
    with unfinished.open("rb+") as file:
        os.fsync(file)
    unfinished.replace(path)
    shutil.rmtree(source)
