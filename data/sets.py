"""The example sets that ship with Rewright."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from rewright.data.formats.text import DataError

SPLITS = ("train", "validation", "test")


def set_folder(name: str) -> Path:
    return Path(str(files("rewright.data"))) / name


def split_files(folder: Path, split: str) -> list[Path]:
    """At any depth, since `analyze` has two sets."""
    found = sorted(folder.rglob(f"{split}.jsonl")) if split in SPLITS else []
    if not found:
        raise DataError(f"the set {folder.name!r} has no split {split!r}; the splits are {', '.join(SPLITS)}")
    return found


def datasets_package() -> Any:
    try:
        import datasets
    except ImportError:
        raise DataError("this needs the `datasets` package, which comes with Rewright's `train` extra") from None
    return datasets


def load_set(name: str, **options: Any) -> Any:
    """A shipped set as a `datasets.DatasetDict`, read with no network. `options` go to `datasets`."""
    datasets = datasets_package()
    splits = datasets.DatasetDict.from_json(
        {split: list(map(str, split_files(set_folder(name), split))) for split in SPLITS}, **options
    )
    # Arrow takes an ISO date for a timestamp.
    return splits.cast_column("today", datasets.Value("date32")) if "today" in splits["train"].column_names else splits
