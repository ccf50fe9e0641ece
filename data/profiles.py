"""Read a domain profile from YAML, JSON or TOML."""

import os
import re
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from rewright.data.formats.text import DataError, field_name, parse_json, read_file
from rewright.signatures.common import Request
from rewright.signatures.domain import FORMAT_VERSION, DomainProfile
from rewright.signatures.invalid import describe_invalid
from rewright.signatures.limits import DEEPEST_PROFILE_NESTING, MOST_PROFILE_CHARACTERS


@cache
def shipped_profile(name: str) -> DomainProfile:
    return read_profile(Path(str(files("rewright.data") / "domains" / f"{name}.yaml")))


def with_profile_read(request_type: type[Request], request: Mapping[str, Any], folder: Path = Path()) -> dict[str, Any]:
    """A request's fields, with the profile in place of a `domain` that names a file."""
    has_one = request_type.takes_a_profile and "domain" in request
    return dict(request) | ({"domain": name_or_profile(request["domain"], folder)} if has_one else {})


def name_or_profile(domain: Any, folder: Path = Path()) -> Any:
    """Read `domain` if it names a file, which is looked for from `folder`. Anything else is left for the request."""
    if isinstance(domain, Path):
        return read_profile(folder / domain)
    if isinstance(domain, str) and re.search(r"[./\\]", domain):
        return read_profile(folder / os.path.expanduser(domain))  # noqa: PTH111  Path's raises for an unknown user.
    return domain


def read_profile(path: Path) -> DomainProfile:
    text = read_file(path, MOST_PROFILE_CHARACTERS)
    try:
        content = _parsed(text, path.suffix.lower())
    except DataError as error:
        raise DataError(f"{path}: {error}") from None
    if not isinstance(content, dict) or not content:
        raise DataError(f"{path}: a profile must hold fields, such as `entities: [orders, customers]`")
    fields = {field_name(name): value for name, value in content.items()}
    if len(fields) < len(content):
        raise DataError(f"{path}: a field appears twice, in different spellings")
    if str(version := fields.pop("format_version", FORMAT_VERSION)) != str(FORMAT_VERSION):
        raise DataError(f"{path}: format_version is {str(version)[:20]}, and this release reads {FORMAT_VERSION}")
    given = {name: value for name, value in fields.items() if value not in ("", None)}
    try:
        return DomainProfile.model_validate({"name": path.stem} | given)
    except ValidationError as error:
        raise DataError(f"{path}: {describe_invalid(error)}") from None


def _parsed(text: str, suffix: str) -> Any:
    if suffix == ".json":
        return parse_json(text)
    try:
        return tomllib.loads(text) if suffix == ".toml" else yaml.load(text, _PlainLoader)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DataError(f"not TOML: {error}") from None
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise DataError(f"{line}not YAML: {error.problem}") from None
    except yaml.YAMLError as error:
        raise DataError(f"not YAML: {str(error).splitlines()[0]}") from None


class _PlainLoader(yaml.BaseLoader):
    """Every value is text, so `no: number` is not a boolean. Aliases, which can expand without bound, are refused."""

    def fetch_alias(self) -> None:
        raise DataError(f"line {self.line + 1}: aliases are not read; put quotes around a text that starts with *")

    def fetch_more_tokens(self) -> None:
        if self.flow_level + len(self.indents) > DEEPEST_PROFILE_NESTING:
            raise DataError(f"line {self.line + 1}: it is nested too deeply")
        super().fetch_more_tokens()

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise DataError(f"line {key.start_mark.line + 1}: {str(key.value)[:60]!r} appears twice")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)
