"""Download a model's files from the Hugging Face hub, with progress, resuming and a checksum.

The hub's own client starts a file again when its process is restarted, which is costly at several gigabytes.
"""

import hashlib
import logging
import os
import time
from pathlib import Path
from typing import Any

import requests
from tqdm import tqdm
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from rewright.runtime.addresses import keep_from_proxies, without_password
from rewright.runtime.backends.hub.catalog import Published, SourceFile
from rewright.runtime.errors import SetupError

logger = logging.getLogger(__name__)

ATTEMPTS = 4
LONGEST_PAUSE_SECONDS = 600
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
    keep_from_proxies(hub)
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
    from huggingface_hub import constants, get_token

    token = None if constants.HF_HUB_DISABLE_IMPLICIT_TOKEN else get_token()
    failures, furthest, shown = 0, _size(path), without_password(url)
    while _size(path) < file.size:
        status, pause = None, 0.0
        try:
            _append(url, token, path, progress)
            cause = "the reply ended early"
        except requests.RequestException as error:
            cause = type(error).__name__
            if error.response is not None:
                status, pause = error.response.status_code, _pause_asked_for(error.response)
                cause = f"HTTP {status}" + (f", and it asks for a pause of {pause:.0f} s" if pause else "")
        if _size(path) > furthest or _size(path) >= file.size:
            furthest = _size(path)
            continue
        if token and status == 401:
            token = None  # Every model of ours is public, so a token that has expired need not stop it.
            continue
        failures += 1
        if failures >= ATTEMPTS or pause > LONGEST_PAUSE_SECONDS or (status and status < 500 and status != 429):
            advice = "set HF_TOKEN" if status in (401, 429) and not token else "check the connection"
            raise SetupError(f"could not download {shown} ({cause}); {advice}, and run again to resume")
        if pause:
            logger.warning("The hub asks for a pause of %.0f s.", pause)
        time.sleep(max(pause, failures / 2))
    if checksum(path) != file.sha256:
        path.unlink()
        raise SetupError(f"{shown} did not match its pinned checksum and was deleted; run again to fetch it anew")


def _pause_asked_for(reply: requests.Response) -> float:
    try:
        return Retry().parse_retry_after(reply.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0


def _append(url: str, token: str | None, path: Path, progress: "tqdm[Any]") -> None:
    """`requests` keeps the token back when the hub redirects to another host."""
    held = _size(path)
    headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={held}-"} if held else {})}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    with requests.get(url, headers=headers, stream=True, timeout=(CONNECT_SECONDS, READ_SECONDS)) as reply:
        reply.raise_for_status()
        resumed = reply.status_code == requests.codes.partial_content
        if not resumed:
            progress.update(-held)
        with path.open("ab" if resumed else "wb") as file:
            for chunk in reply.iter_content(CHUNK_BYTES):
                progress.update(file.write(chunk))
