"""How a fast model is trained."""

from dataclasses import dataclass

TASKS_TO_DISTILL = ("expand", "search", "analyze")


@dataclass(frozen=True)
class Recipe:
    base: str = "flan-t5-base"
    epochs: int = 4
    rank: int = 32
    learning_rate: float = 1e-3
    batch_tokens: int = 8_192
    seed: int = 0
    most_examples: int | None = None
    """Study only this many: the given ones before their variants, and the shorter ones favoured."""
