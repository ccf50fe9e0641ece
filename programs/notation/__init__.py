"""The reasoning notation: parse it to a tree, check it, and render it. docs/notation.md has the grammar.

reasoning = parse("F1: imports redis, F2: calls redis.get > C1: uses Redis")
problems(reasoning, Source(code))
render(reasoning, "prose")
"""

from rewright.programs.notation.checker import Source, problems
from rewright.programs.notation.parser import NotationError, parse
from rewright.programs.notation.renderers import Style, render
from rewright.programs.notation.tree import Conclusion, Fact, Reasoning, joined

__all__ = [
    "Conclusion",
    "Fact",
    "NotationError",
    "Reasoning",
    "Source",
    "Style",
    "joined",
    "parse",
    "problems",
    "render",
]
