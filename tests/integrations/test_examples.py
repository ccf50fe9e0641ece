"""The runnable examples, on the real fast model."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.model

RIGHT = "cancel the Archive plan by writing to support"


def output_of(example, *arguments):
    line = [sys.executable, Path(__file__).parents[2] / "examples" / example, *arguments]
    fast = os.environ | {"REWRIGHT_MODEL": "fast"}
    return subprocess.run(line, stdout=subprocess.PIPE, text=True, check=True, env=fast).stdout


def test_the_agents_follow_up_finds_its_passage_only_with_the_rewrite():
    follow_up = output_of("agent.py", "smollm2-135m").partition("How do I cancel it?\n")[2]
    as_typed, rewritten, found, answer = follow_up.splitlines()[:4]
    assert (RIGHT in as_typed, RIGHT in found) == (False, True)
    assert "Archive" in rewritten
    assert answer.removeprefix("Agent:").strip()


@pytest.mark.parametrize("example", ["with_langchain.py", "with_llama_index.py"])
def test_an_adapters_example_finds_it_too(example):
    assert RIGHT in output_of(example)


def test_the_data_assistant_asks_back_and_carries_the_filters_forward():
    lines = output_of("data_assistant.py").splitlines()
    assert "User picks 1" in lines
    assert all(word in lines[-1] for word in ("ready", "NSO", "Canada"))
