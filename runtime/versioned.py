"""Read and write our JSON files that have a `format_version`."""

import json
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from rewright.runtime.errors import SetupError
from rewright.runtime.files import Sources, write_whole
from rewright.signatures.invalid import describe_invalid
from rewright.signatures.limits import MB, MOST_ARTIFACT_BYTES

Content = TypeVar("Content", bound=BaseModel)


def read_versioned(path: Path, kind: str, shape: type[Content], newest: int) -> Content:
    """`kind` says what the file is, for the error's message."""
    try:
        with path.open("rb") as file:
            saved = b"".join(islice(iter(lambda: file.read(MB), b""), MOST_ARTIFACT_BYTES // MB + 1))
        if len(saved) > MOST_ARTIFACT_BYTES:
            raise SetupError(f"the {kind} {path} is over the limit of {MOST_ARTIFACT_BYTES // MB} MB")
        content = json.loads(saved)
    except OSError as error:
        raise SetupError(f"cannot read the {kind} {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise SetupError(f"the {kind} {path} is not JSON: {error}") from None
    version = content.get("format_version") if isinstance(content, dict) else None
    if isinstance(version, int) and version > newest:
        raise SetupError(f"the {kind} {path} has format {version}, and this release reads {newest}; upgrade")
    try:
        return shape.model_validate(content)
    except ValidationError as error:
        raise SetupError(f"the {kind} {path} is damaged: {describe_invalid(error)}") from None


def write_json(path: Path, content: Any, sources: Sources) -> None:
    write_whole(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n", sources)
