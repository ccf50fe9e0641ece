"""The MLflow store, and artifacts that are registered in it. MLflow is imported only when one is asked for."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import regex

from rewright.runtime.addresses import keep_from_proxies
from rewright.runtime.errors import SetupError

DEFAULT_STORE = "mlflow.db"
SCHEME = "models:/"
LONGEST_DETAIL = 300

_URI = regex.compile(r"models:/(?P<name>[^/@]+)(?:@(?P<alias>[\w-]+)|/(?P<version>\d+|latest))")
_PASSWORD = regex.compile(r"(?<=://)[^/@\s]+@")


def has_mlflow() -> bool:
    return find_spec("mlflow") is not None


def require_model_name(name: str) -> None:
    if not regex.fullmatch(r"\w[\w .-]{0,200}", name):
        raise SetupError(f"cannot register as {name[:40]!r}; use letters, digits, dots, dashes and underscores")


def store_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{Path(DEFAULT_STORE).resolve()}"


def mlflow_client() -> Any:
    from mlflow import MlflowClient

    keep_from_proxies(store_uri())
    return MlflowClient(store_uri())


@contextmanager
def store_faults(doing: str) -> Iterator[None]:
    """Turn MLflow's errors into a `SetupError` that holds no password."""
    if not has_mlflow():
        raise SetupError(f"to {doing}, install Rewright's `tracking` extra")
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    # Left to itself, MLflow tries an unreachable server for four minutes.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
    from mlflow.exceptions import MlflowException
    from sqlalchemy.exc import SQLAlchemyError

    for name in ("mlflow.store", "mlflow.tracing"):
        logging.getLogger(name).setLevel(logging.WARNING)
    try:
        yield
    except (MlflowException, SQLAlchemyError) as error:
        detail = " ".join(_PASSWORD.sub("", str(error)).split())[:LONGEST_DETAIL]
        raise SetupError(f"cannot {doing} (MLFLOW_TRACKING_URI): {detail}") from None


@contextmanager
def fetched(chosen: str | Path | None) -> Iterator[str | Path | None]:
    """`chosen` as it is, or a passing copy of the artifact if it is a `models:/` URI."""
    if not (isinstance(chosen, str) and chosen.startswith(SCHEME)):
        yield chosen
        return
    parts = _URI.fullmatch(chosen)
    if not parts:
        raise SetupError(f"{chosen} must be models:/NAME/VERSION, models:/NAME/latest or models:/NAME@ALIAS")
    if not os.environ.get("MLFLOW_TRACKING_URI") and not Path(DEFAULT_STORE).exists():
        raise SetupError(f"cannot load {chosen}: set MLFLOW_TRACKING_URI, as this folder has no {DEFAULT_STORE}")
    with TemporaryDirectory() as folder:
        with store_faults(f"load {chosen}"):
            copy = _download(parts["name"], parts["version"], parts["alias"], folder)
        found = [copy] if copy.is_file() else list(copy.iterdir())
        if len(found) != 1 or found[0].suffix != ".json":
            raise SetupError(f"{chosen} is not a Rewright artifact, which is one JSON file")
        yield found[0]


def _download(name: str, version: str | None, alias: str | None, folder: str) -> Path:
    from mlflow.artifacts import download_artifacts

    client = mlflow_client()
    if version is None or version == "latest":
        version = client.get_model_version_by_alias(name, alias or version).version
    source = client.get_model_version_download_uri(name, version)
    return Path(download_artifacts(source, dst_path=folder, tracking_uri=client.tracking_uri))
