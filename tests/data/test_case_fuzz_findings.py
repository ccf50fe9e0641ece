import pytest

from rewright import read_case


@pytest.mark.parametrize(
    ("written", "kept"),
    [("权" * 700, "权" * 600), ("A " + "权" * 700, "A " + "权" * 598), ("sound " * 200, "sound " * 99 + "sound")],
    ids=["no spaces", "one early space", "words"],
)
def test_a_long_text_keeps_its_start_whatever_its_spacing(written, kept, tmp_path):
    (tmp_path / "INTENT.md").write_text(f"# Our position\n{written}", encoding="utf-8")
    assert read_case(tmp_path).packet.our_position == f"{kept} …"
