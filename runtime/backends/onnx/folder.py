"""A fast model as it is shipped or distilled: a folder with `student.json` and an adapter for a public base model."""

import os
import shutil
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from rewright.runtime.backends.hub import store
from rewright.runtime.backends.hub.catalog import Published
from rewright.runtime.backends.hub.download import checksum
from rewright.runtime.backends.onnx.bases import BASES
from rewright.runtime.errors import SetupError
from rewright.runtime.settings import cache_folder
from rewright.runtime.versioned import read_versioned

FORMAT_VERSION = 1
CARD, ADAPTER = "student.json", "adapter.safetensors"
SHIPPED_NAME = "fast"
MERGED_SHARE = 0.45


class Card(BaseModel):
    format_version: Literal[1]
    base: str
    tasks: list[str]
    adapter_sha256: str = Field(pattern="^[0-9a-f]{64}$")
    provenance: dict[str, Any]


@dataclass(frozen=True)
class FastModel:
    name: str
    folder: Path
    card: Card

    @classmethod
    def shipped(cls) -> Self:
        return cls.read(Path(str(files("rewright.artifacts") / SHIPPED_NAME)))

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(folder.resolve().name, folder, _read_card(folder / CARD))

    @property
    def base(self) -> Published:
        return BASES[self.card.base]

    @property
    def fingerprint(self) -> str:
        return f"{self.name}@{self.card.adapter_sha256[:8]}"

    @property
    def exported(self) -> Path:
        """Where a distilled folder holds its merged model, so that it runs with no download."""
        return self.folder / f"merged-{self.card.adapter_sha256[:12]}"

    @property
    def cached(self) -> Path:
        return cache_folder() / "models" / SHIPPED_NAME / self.exported.name

    def fetch(self) -> Path:
        """Return the merged model's folder, downloading the base and merging first if need be."""
        if self.exported.exists():
            return self.exported
        store.build_once(self.name, self.cached, self._download_and_merge)
        return self.cached

    def merge(self, base: Path, target: Path) -> None:
        from rewright.runtime.backends.onnx.merge import merge

        unfinished = target.with_suffix(".part")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir()
        merge(base, self.folder / ADAPTER, unfinished)
        for path in unfinished.iterdir():
            with path.open("rb+") as file:
                os.fsync(file)
        unfinished.replace(target)

    def rank(self) -> int:
        from safetensors.numpy import load_file

        return int(min(next(iter(load_file(self.checked_adapter()).values())).shape))

    def checked_adapter(self) -> Path:
        adapter = self.folder / ADAPTER
        if not adapter.is_file() or checksum(adapter) != self.card.adapter_sha256:
            raise SetupError(f"{adapter} is missing or damaged: it is not the file that {CARD} describes")
        return adapter

    def _download_and_merge(self) -> None:
        self.checked_adapter()
        source = store.downloaded(self.base, self.cached.parent, MERGED_SHARE)
        self.merge(source, self.cached)
        shutil.rmtree(source)


def _read_card(path: Path) -> Card:
    card = read_versioned(path, "fast model", Card, FORMAT_VERSION)
    if card.base not in BASES:
        raise SetupError(f"{path} names the base {card.base!r}, and this release has {', '.join(BASES)}")
    return card
