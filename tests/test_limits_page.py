import re
from pathlib import Path

from rewright.signatures import limits


def test_the_manual_states_every_limit_at_its_value():
    page = (Path(__file__).parents[1] / "docs" / "limits.md").read_text()
    rows = re.findall(r"\| ([\d,]+)( MB)?[a-z ]* \| `(\w+)` \|", page)
    stated = {name: int(number.replace(",", "")) * (limits.MB if unit else 1) for number, unit, name in rows}
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper() and name != "MB"}
