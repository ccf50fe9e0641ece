"""`rewright models`: list, fetch and remove embedded models."""

import argparse
import json
from typing import TYPE_CHECKING, Any

from rewright.runtime.errors import SetupError

if TYPE_CHECKING:
    from rewright.runtime.models.catalog import EmbeddedModel

SUMMARY = "list, fetch and remove embedded models"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", default="list", choices=("list", "fetch", "remove"))
    parser.add_argument("name", nargs="?", help="the model; fetch takes the default if none is named")
    parser.add_argument("--json", action="store_true", help="print the list as JSON")
    parser.set_defaults(handle=handle)


def handle(options: argparse.Namespace) -> int:
    from rewright.runtime.models import store
    from rewright.runtime.models.catalog import CATALOG

    if options.action == "list":
        rows = [_row(model) for model in CATALOG.values()]
        print(json.dumps(rows, indent=2) if options.json else _as_text(rows))
        return 0
    model = store.find(options.name or ("local" if options.action == "fetch" else ""))
    if model is None:
        fault = f"unknown model {options.name!r}" if options.name else "name the model to remove"
        raise SetupError(f"{fault}; the embedded models are local, {', '.join(CATALOG)}")
    if options.action == "fetch":
        print(store.fetch(model))
    else:
        print(f"Removed {model.name}." if store.remove(model) else f"{model.name} is not on this machine.")
    return 0


def _row(model: "EmbeddedModel") -> dict[str, Any]:
    from rewright.runtime.models import store

    path = store.path_of(model)
    return {
        "name": model.name,
        "default": model == store.find("local"),
        "source": model.repository,
        "download_bytes": model.download_size,
        "disk_bytes": sum(file.stat().st_size for file in store.folder_of(model).rglob("*") if file.is_file()),
        "path": str(path) if path.exists() else None,
    }


def _as_text(rows: list[dict[str, Any]]) -> str:
    from rewright.runtime.settings import cache_folder

    lines = [f"{'NAME':<24}{'DOWNLOAD':>9}{'ON DISK':>10}  STATE"]
    for row in rows:
        name = row["name"] + (" (local)" if row["default"] else "")
        state = "ready" if row["path"] else "partly fetched" if row["disk_bytes"] else "not fetched"
        lines.append(f"{name:<24}{row['download_bytes'] / 1e9:>6.1f} GB{row['disk_bytes'] / 1e9:>7.1f} GB  {state}")
    return "\n".join([*lines, "", f"Kept in {cache_folder()}"])
