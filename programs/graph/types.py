"""The types of entities or relationships: the caller's own, or else whatever the model names."""

import regex

from rewright.programs.reasoning.forms import one_of

NONE_FITS = "other"


def _spoken(name: str) -> str:
    """A model reads and writes "works for" better, and in fewer tokens, than `WORKS_FOR`."""
    return " ".join(regex.findall(r"[^\s_|,*`]+", name.lower())) or name


def in_capitals(written: str) -> str | None:
    return _spoken(written.strip(" .")).upper().replace(" ", "_")[:60] or None


class TypeList:
    def __init__(self, wanted: list[str]) -> None:
        self._wanted = {_spoken(name): name for name in reversed(wanted)}
        self.for_the_model = ", ".join(reversed(self._wanted))

    def named(self, written: str) -> str | None:
        """The type as the caller spells it, or in capitals if the caller gave none. None if it is not wanted."""
        return self._wanted.get(_spoken(written.strip(" ."))) if self._wanted else in_capitals(written)

    def is_declined(self, written: str) -> bool:
        """Whether the model says that no type fits, which is no fault."""
        return _spoken(written) == NONE_FITS and NONE_FITS not in self._wanted

    @property
    def rule(self) -> str:
        return one_of([*self._wanted, NONE_FITS]) if self._wanted else '[a-z]{1,20} (" " [a-z]{1,20}){0,2}'
