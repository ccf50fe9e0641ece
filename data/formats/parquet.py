"""Read Parquet row by row, as the values that JSON would have given."""

import math
import os
from collections.abc import Iterator, Mapping
from datetime import date
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rewright.data.formats.text import DataError

ROWS_AT_ONCE = 256


def is_parquet(path: Path) -> bool:
    """A folder counts if it holds the parts that Ray or Spark writes."""
    is_folder = os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
    return any(path.glob("*.parquet")) if is_folder else path.suffix.lower() == ".parquet"


def require_pyarrow() -> None:
    if not find_spec("pyarrow"):
        raise DataError("Parquet needs pyarrow, which comes with Rewright's `ray` extra")


def parquet_rows(path: Path) -> Iterator[dict[str, Any]]:
    require_pyarrow()
    import pyarrow
    from pyarrow import parquet

    for part in sorted(path.glob("*.parquet")) if path.is_dir() else [path]:
        try:
            with parquet.ParquetFile(part, buffer_size=2**20, pre_buffer=False) as file:
                # pandas saves its index as a column of this name.
                wanted = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
                for batch in file.iter_batches(ROWS_AT_ONCE, columns=wanted):
                    yield from map(plain, batch.to_pylist(maps_as_pydicts="strict"))
        except (OSError, KeyError, pyarrow.ArrowException) as error:
            raise DataError(f"cannot read {part} as Parquet: {error}") from None


def plain(value: Any) -> Any:
    """Arrow gives every row every key, with None or NaN where it had none, and takes an ISO date for a timestamp."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items() if not _is_missing(item)}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)  # pandas makes floats of whole numbers in a column with gaps.
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return value.isoformat()[:10] if isinstance(value, date) else value


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and not math.isfinite(value))
