"""The choices in a compilation. This imports nothing heavy, so that the command's help can show the defaults."""

import math
from dataclasses import dataclass

from rewright.runtime.errors import SetupError

OPTIMIZERS = ("labeled", "bootstrap", "random-search", "mipro", "gepa")
_ALIASES = {
    "labelled": "labeled",
    "fewshot": "labeled",
    "labeledfewshot": "labeled",
    "labelledfewshot": "labeled",
    "bootstrapfewshot": "bootstrap",
    "random": "random-search",
    "randomsearch": "random-search",
    "bootstrapfewshotwithrandomsearch": "random-search",
    "miprov2": "mipro",
}


def optimizer_named(given: str) -> str:
    """DSPy's own names for them work too."""
    letters = "".join(filter(str.isalnum, given.lower()))
    if (name := _ALIASES.get(letters, letters)) not in OPTIMIZERS:
        raise SetupError(f"unknown optimizer {given!r}; the optimizers are {', '.join(OPTIMIZERS)}")
    return name


@dataclass(frozen=True)
class Recipe:
    optimizer: str = "labeled"
    seed: int = 0
    demos: int = 8
    """The most demos that are added to each predictor."""
    trials: int = 4
    """How many candidates a search tries."""
    sample: int = 40
    """The most validation examples that a candidate is scored on."""
    max_calls: int | None = None
    max_minutes: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "optimizer", optimizer_named(self.optimizer))
        for name in ("demos", "trials", "sample", "max_calls", "max_minutes"):
            value, kind = getattr(self, name), int | float if name == "max_minutes" else int
            is_unlimited = value is None and name.startswith("max_")
            if not (is_unlimited or (isinstance(value, kind) and 0 < value < math.inf)):
                raise SetupError(f"{name} must be a number above 0, not {value!r}")
