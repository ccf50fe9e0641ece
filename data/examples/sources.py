"""Examples from wherever a user keeps them: a file, a folder of splits, a `datasets` data set, or a list."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rewright.data.examples.reading import Example, ExampleShape, examples_from, read_examples
from rewright.data.formats.parquet import plain
from rewright.data.formats.text import DataError
from rewright.data.sets import SPLITS, datasets_package

Source = str | os.PathLike[str] | Iterable[Mapping[str, Any]] | Mapping[str, Iterable[Mapping[str, Any]]]
"""A path; rows, such as a `datasets.Dataset`; or rows for each split, such as a `datasets.DatasetDict`."""

_FILE_KINDS = (".jsonl", ".json", ".csv", ".tsv", ".parquet")
_SAVED_BY_DATASETS = ("dataset_dict.json", "state.json")


def load_examples(source: Source, shape: ExampleShape, faults: list[str] | None = None) -> list[Example]:
    """A bad example is raised, or else added to `faults` if that is given."""
    if not isinstance(source, str | os.PathLike):
        return _from_rows(source, "the data set", Path(), shape, faults)
    path = Path(source).expanduser()
    is_folder = os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
    if path.suffix.lower() == ".parquet" or (is_folder and any((path / name).exists() for name in _SAVED_BY_DATASETS)):
        return _from_rows(_saved_data_set(path), str(path), path.parent, shape, faults)
    if not is_folder:
        return read_examples(path, shape, faults=faults)
    files = [one for one in sorted(path.iterdir()) if one.stem.lower() in SPLITS and one.suffix.lower() in _FILE_KINDS]
    if not files:
        raise DataError(f"the folder {path} has no train, validation or test file, and no saved data set")
    return [
        replace(example, split=example.split or file.stem.lower())
        for file in files
        for example in load_examples(file, shape, faults)
    ]


def _saved_data_set(path: Path) -> Any:
    datasets = datasets_package()
    try:
        if path.is_dir():
            return datasets.load_from_disk(str(path))
        from pyarrow import parquet

        return parquet.read_table(path).to_pylist()
    except (OSError, ValueError, KeyError) as error:
        raise DataError(f"cannot read the data set {path}: {error}") from None


def _from_rows(rows: Any, name: str, folder: Path, shape: ExampleShape, faults: list[str] | None) -> list[Example]:
    parts = rows.items() if isinstance(rows, Mapping) else [(None, rows)]
    records = []
    for split, part in parts:
        if isinstance(part, str) or not isinstance(part, Iterable):
            raise DataError(f"{name} must be a path, a list of examples, or such a list for each split")
        for number, row in enumerate(part, 1):
            row = dict(row.items()) if hasattr(row, "with_inputs") else row  # A `dspy.Example` is no Mapping.
            record = ({"split": str(split)} | plain(row)) if split and isinstance(row, Mapping) else plain(row)
            records.append((f"{name}, {f'{split} ' if split else ''}row {number}", record))
    return examples_from(records, name, shape, folder, faults=faults)
