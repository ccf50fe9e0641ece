import re
from contextlib import suppress

import pytest
from hypothesis import given, strategies as st

from rewright import DataError
from rewright.data.profiles import read_profile

YAML = "entities: [cafés]\nabbreviations:\n  no: number\n"


@pytest.fixture
def read(tmp_path):
    def run(content, name="shop.yaml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_profile(tmp_path / name)

    return run


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (YAML, "shop.yaml"),
        (YAML.encode("utf-16"), "shop.yml"),
        (("format_version: 1\n\nterms:\n" + YAML).replace("\n", "\r\n").encode("utf-8-sig"), "shop.yaml"),
        (YAML.replace("entities: [cafés]", "Entities: cafés"), "shop.txt"),
        ('{"entities": ["cafés"], "abbreviations": {"no": "number"}}', "shop.json"),
        ('entities = ["cafés"]\n[abbreviations]\nno = "number"', "shop.TOML"),
    ],
)
def test_a_profile_reads_the_same_however_it_is_saved(read, content, name):
    assert read(content, name).model_dump(exclude_defaults=True) == {
        "name": "shop",
        "entities": ["cafés"],
        "abbreviations": {"no": "number"},
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "must hold fields"),
        ("entities: [a\nterms: b", "line 2: not YAML"),
        ("entitys: [a]", "entitys: unknown field"),
        ("abbreviations: [a]", "abbreviations"),
        ("abbreviations:\n  a: b\n  a: c", "line 3: 'a' appears twice"),
        ("default_filters: [{add: active}]", "default_filters.0.to"),
        ("format_version: 2", "this release reads 1"),
        ("terms: &a [x]\nentities: *a", "aliases"),
        ("terms: " + "[" * 5000, "nested too deeply"),
        ("terms: [é]".encode("latin-1"), "not UTF-8"),
    ],
)
def test_a_broken_profile_is_named_with_the_cause(read, content, cause):
    with pytest.raises(DataError, match=rf"shop\.yaml.*{re.escape(cause)}"):
        read(content)


@given(st.text("entis:[]{}-,&*!?'\"|\n \t\0a", max_size=30))
def test_any_text_gives_a_profile_or_a_clear_error(read, text):
    with suppress(DataError):
        assert read(f"entities: {text}").format_version == 1
