import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from rewright import DataError, read_case

SAMPLE = Path(__file__).parents[2] / "examples" / "sample_case"


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(SAMPLE, tmp_path / "case"))


@pytest.fixture
def read_one(tmp_path_factory):
    def run(name, content):
        own = tmp_path_factory.mktemp("case")
        (own / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return read_case(own).packet.model_dump(exclude_defaults=True)

    return run


def test_the_sample_case_gives_every_field():
    case = read_case(SAMPLE)
    packet = case.packet
    assert case.unused == []
    assert (packet.parties.defendant, packet.parties.client) == ("Thermaline Cold Systems, Inc.", "plaintiff")
    assert packet.jurisdiction == "U.S. District Court for the District of Idaho"
    assert (len(packet.claims), len(packet.key_statutes), len(packet.key_facts)) == (3, 7, 11)
    assert "merger clause" in packet.opposing_argument
    assert "essential purpose" in packet.our_position
    assert "initialed" not in packet.our_position


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_it_reads_the_same_however_it_is_saved(folder, encoding):
    for file in [file for file in folder.rglob("*") if file.is_file()]:
        file.write_bytes(file.read_text().replace("\n", "\r\n").encode(encoding))
        file.rename(file.with_name(file.name.swapcase()))
    assert read_case(folder) == read_case(SAMPLE)


@pytest.mark.parametrize(
    "summary",
    [
        "Plaintiff: Ana Quill\nDefendant: Harbor Tow, Inc.\nCourt: D. Nev.\nClaims: seizure; conversion",
        "# Ana Quill v. Harbor Tow, Inc.\n**Jurisdiction**\nD. Nev.\n\nCauses of action:\n* seizure\n* conversion",
        "| Plaintiff | Ana Quill |\n|--|--|\n| Defendant | Harbor Tow, Inc. |\n| Venue | D. Nev. |\n\n"
        "CLAIMS\n------\n1) seizure\n2) conversion",
    ],
)
def test_a_summary_may_be_laid_out_in_many_ways(read_one, summary):
    assert read_one("case_summary.md", summary) == {
        "parties": {"plaintiff": "Ana Quill", "defendant": "Harbor Tow, Inc."},
        "jurisdiction": "D. Nev.",
        "claims": ["seizure", "conversion"],
    }


@pytest.mark.parametrize(
    "attacks",
    [
        ["No standing."],
        {"opposingArgument": "No standing."},
        {"attacks": {"A1": {"id": "x", "description": "No standing."}}},
    ],
)
def test_attacks_may_have_many_shapes(read_one, attacks):
    assert read_one("ATTACKS.json", attacks) == {"opposing_argument": "No standing."}


def test_an_intent_without_headings_is_the_position(read_one):
    assert read_one("INTENT.md", "# Notes\nThe tow was\nunlawful.") == {"our_position": "The tow was unlawful."}


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"{oops", "not JSON"), (b"", "is empty"), (b'{"a": 1}', "found none"), (b'["\xe9"]', "UTF-8")],
)
def test_a_broken_file_is_reported_and_the_rest_is_used(folder, content, cause):
    (folder / "ATTACKS.json").write_bytes(content)
    case = read_case(folder)
    [note] = case.unused
    assert "ATTACKS.json" in note
    assert cause in note
    assert (case.packet.opposing_argument, len(case.packet.key_statutes)) == (None, 7)


def test_a_large_case_still_gives_a_digest_and_says_what_was_left_out(folder):
    (folder / "metadata.json").write_text(json.dumps({"facts": [f"Fact {number} " * 50 for number in range(500)]}))
    case = read_case(folder)
    assert len(case.packet.model_dump_json()) < 8_000
    assert "key_facts did not fit" in case.unused[0]


def test_a_folder_with_nothing_usable_is_an_error(tmp_path):
    (tmp_path / "ATTACKS.json").write_text("{")
    with pytest.raises(DataError, match=r"ATTACKS\.json: not JSON"):
        read_case(tmp_path)
    with pytest.raises(DataError, match="not a folder"):
        read_case(tmp_path / "missing")


NAMES = st.sampled_from(["facts", "statutes", "text", "claims", "argument", ""])
VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=9),
    lambda inner: st.lists(inner) | st.dictionaries(NAMES, inner),
    max_leaves=8,
)


@given(value=VALUES, note=st.text("#*:|-=1. \nPlaintiffv(", max_size=40))
def test_any_content_gives_a_packet_or_a_clear_error(read_one, value, note):
    for name, content in (("ATTACKS.json", json.dumps(value)), ("case_summary.md", f"Plaintiff{note}")):
        with suppress(DataError):
            assert read_one(name, content)
