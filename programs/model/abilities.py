"""What a model can do. Each backend declares it, and it is all that a program knows of a model."""

from dataclasses import dataclass

import dspy

from rewright.programs.model.adapter import LabelledLines


@dataclass(frozen=True)
class Abilities:
    """The defaults are those of any `dspy.LM`. An engine declares others in its attribute `abilities`."""

    adapter: type[LabelledLines] = LabelledLines
    """How a signature is put to it."""
    context_tokens: int | None = None
    """None if it is large."""
    scripts: frozenset[str] | None = None
    """Those that it can read. None is all of them."""
    copies_any_script: bool = True
    """Whether it can copy a question in a script that it cannot read."""
    takes_grammar: bool = False
    """Whether a call may set `grammar`, `banned` words, `logprobs` and a tight `max_tokens`."""
    reads_demos: bool = True
    """If not, it has the task in its weights."""
    gives_certainty: bool = False
    """Whether every reply comes with the probabilities of its values' tokens."""

    def holds(self, tokens: int) -> bool:
        return self.context_tokens is None or tokens <= self.context_tokens


def abilities_of(lm: dspy.LM | None) -> Abilities:
    return getattr(getattr(lm, "engine", None), "abilities", None) or Abilities()


def abilities() -> Abilities:
    """Those of DSPy's current model."""
    return abilities_of(dspy.settings.lm)
