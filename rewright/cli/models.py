"""`rewright models`: list, fetch and remove embedded models."""

import argparse
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from rewright.runtime.errors import SetupError

if TYPE_CHECKING:
    from rewright.runtime.backends.hub.catalog import Published

SUMMARY = "list, fetch and remove embedded models"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", default="list", choices=("list", "fetch", "remove"))
    parser.add_argument("name", nargs="?", help="the model, such as fast; fetch takes local if none is named")
    parser.add_argument("--json", action="store_true", help="print the list as JSON")
    parser.set_defaults(handle=handle)


class _Entry(NamedTuple):
    published: "Published"
    folder: Path
    path: Path
    fetch: Callable[[], Path]


def handle(options: argparse.Namespace) -> int:
    from rewright.runtime.backends.hub import store

    entries = _entries()
    if options.action == "list":
        rows = [_row(name, entry) for name, entry in entries.items()]
        print(json.dumps(rows, indent=2) if options.json else _as_text(rows))
        return 0
    asked = options.name or ("local" if options.action == "fetch" else "")
    name = found.name if (found := store.find(asked)) else asked.lower()
    if name not in entries:
        fault = f"unknown model {options.name!r}" if options.name else "name the model to remove"
        raise SetupError(f"{fault}; the embedded models are local, {', '.join(entries)}")
    if options.action == "fetch":
        print(entries[name].fetch())
    else:
        print(f"Removed {name}." if store.remove(entries[name].folder) else f"{name} is not on this machine.")
    return 0


def _entries() -> dict[str, _Entry]:
    from rewright.runtime.backends.hub import store
    from rewright.runtime.backends.hub.catalog import CATALOG
    from rewright.runtime.backends.onnx.bases import BASES
    from rewright.runtime.backends.onnx.folder import FastModel

    fast = FastModel.shipped()
    entries = {
        name: _Entry(model, store.folder_of(model), store.path_of(model), partial(store.fetch, model))
        for name, model in CATALOG.items()
    }
    entries[fast.name] = _Entry(fast.base, fast.cached.parent, fast.cached, fast.fetch)
    for name, base in BASES.items():  # Only `distill` keeps one of these.
        if (folder := store.folder_of(base)).exists():
            entries[name] = _Entry(base, folder, folder, partial(store.downloaded, base, folder))
    return entries


def _row(name: str, entry: _Entry) -> dict[str, Any]:
    from rewright.runtime.backends.hub.catalog import DEFAULT_MODEL

    return {
        "name": name,
        "default": name == DEFAULT_MODEL,
        "source": entry.published.repository,
        "download_bytes": entry.published.download_size,
        "disk_bytes": sum(file.stat().st_size for file in entry.folder.rglob("*") if file.is_file()),
        "path": str(entry.path) if entry.path.exists() else None,
    }


def _as_text(rows: list[dict[str, Any]]) -> str:
    from rewright.runtime.settings import cache_folder

    lines = [f"{'NAME':<24}{'DOWNLOAD':>9}{'ON DISK':>10}  STATE"]
    for row in rows:
        name = row["name"] + (" (local)" if row["default"] else "")
        state = "ready" if row["path"] else "partly fetched" if row["disk_bytes"] else "not fetched"
        lines.append(f"{name:<24}{row['download_bytes'] / 1e9:>6.1f} GB{row['disk_bytes'] / 1e9:>7.1f} GB  {state}")
    return "\n".join([*lines, "", f"Kept in {cache_folder()}"])
