"""What a piece of reasoning is, whichever form it was written in."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count


@dataclass(frozen=True)
class Fact:
    label: str
    text: str


@dataclass(frozen=True)
class Conclusion:
    label: str
    text: str
    premises: tuple[str, ...]
    """The labels that it follows from."""
    leap: bool = False


@dataclass(frozen=True)
class Reasoning:
    facts: tuple[Fact, ...]
    """In the order of their numbers."""
    conclusions: tuple[Conclusion, ...]
    """In the order in which they were written."""
    answer: str | None = None

    def cited(self) -> dict[str, None]:
        """The labels that some step follows from, in order."""
        return dict.fromkeys(label for one in self.conclusions for label in one.premises)

    def concluding(self, text: str, *premises: str) -> "Reasoning":
        """With one more step, which follows from the last one and from any further `premises`."""
        taken = {one.label for one in self.conclusions}
        label = next(label for number in count(1) if (label := f"C{number}") not in taken)
        step = Conclusion(label, text, (self.conclusions[-1].label, *premises))
        return replace(self, conclusions=(*self.conclusions, step))


def joined(parts: Iterable[Reasoning]) -> Reasoning:
    """Checked pieces as one, numbered anew. A fact that several state is kept once."""
    facts: dict[str, str] = {}
    conclusions: list[Conclusion] = []
    for part in parts:
        labels = {fact.label: facts.setdefault(fact.text, f"F{len(facts) + 1}") for fact in part.facts}
        labels |= {one.label: f"C{number}" for number, one in enumerate(part.conclusions, len(conclusions) + 1)}
        conclusions += [
            replace(one, label=labels[one.label], premises=tuple(dict.fromkeys(map(labels.__getitem__, one.premises))))
            for one in part.conclusions
        ]
    return Reasoning(tuple(Fact(label, text) for text, label in facts.items()), tuple(conclusions))
