"""Download a model's files from the Hugging Face hub, with progress, resuming and a checksum.

The hub's own client starts a file again when its process is restarted, which is costly at several gigabytes.
"""

import hashlib
import os
import time
from pathlib import Path
from typing import Any

import requests
from tqdm import tqdm

from rewright.runtime.errors import SetupError
from rewright.runtime.models.catalog import Published, SourceFile

ATTEMPTS = 4
CHUNK_BYTES = 1 << 20
CONNECT_SECONDS = 15
READ_SECONDS = 300


def download(model: Published, folder: Path) -> None:
    """Fill `folder` with the model's files, going on from whatever it holds."""
    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise SetupError(
            f"{model.name} is not here, and HF_HUB_OFFLINE is set; run `rewright models fetch {model.name}` online"
        )
    hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    with tqdm(
        desc=f"Downloading {model.name}",
        total=model.download_size,
        initial=sum(_size(folder / file.name) for file in model.files),
        unit="B",
        unit_scale=True,
        mininterval=1,
    ) as progress:
        for file in model.files:
            _fetch(f"{hub}/{model.repository}/resolve/{model.revision}/{file.name}", file, folder / file.name, progress)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _fetch(url: str, file: SourceFile, path: Path, progress: "tqdm[Any]") -> None:
    failures, furthest = 0, _size(path)
    while _size(path) < file.size:
        try:
            _append(url, path, progress)
            cause = "the reply ended early"
        except requests.RequestException as error:
            status = error.response.status_code if error.response is not None else None
            cause = f"HTTP {status}" if status else type(error).__name__
            if status and status < 500 and status != 429:
                failures = ATTEMPTS
        if _size(path) > furthest or _size(path) >= file.size:
            furthest = _size(path)
            continue
        failures += 1
        if failures >= ATTEMPTS:
            raise SetupError(f"could not download {url} ({cause}); check the connection, and run again to resume")
        time.sleep(failures / 2)
    if checksum(path) != file.sha256:
        path.unlink()
        raise SetupError(f"{url} did not match its pinned checksum and was deleted; run again to fetch it anew")


def _append(url: str, path: Path, progress: "tqdm[Any]") -> None:
    held = _size(path)
    headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={held}-"} if held else {})}
    with requests.get(url, headers=headers, stream=True, timeout=(CONNECT_SECONDS, READ_SECONDS)) as reply:
        reply.raise_for_status()
        resumed = reply.status_code == requests.codes.partial_content
        if not resumed:
            progress.update(-held)
        with path.open("ab" if resumed else "wb") as file:
            for chunk in reply.iter_content(CHUNK_BYTES):
                progress.update(file.write(chunk))
