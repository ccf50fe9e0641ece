import runpy
from pathlib import Path

import pytest


@pytest.fixture
def surface():
    module = runpy.run_path(str(Path(__file__).with_name("surface.py")))
    return module["promises"](), set(module["RECORDED"].read_text().splitlines())


def test_every_released_name_flag_and_route_is_still_there(surface):
    present, released = surface
    assert sorted(released - present) == []


def test_whatever_is_new_has_been_recorded(surface):
    present, released = surface
    assert sorted(present - released) == [], "run: python tests/compatibility/surface.py"
