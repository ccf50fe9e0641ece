"""Read one of our JSON files that has a `format_version`."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from rewright.runtime.errors import SetupError
from rewright.signatures.invalid import describe_invalid

Content = TypeVar("Content", bound=BaseModel)


def read_versioned(path: Path, kind: str, shape: type[Content], newest: int) -> Content:
    """`kind` says what the file is, for the error's message."""
    try:
        content = json.loads(path.read_bytes())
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
