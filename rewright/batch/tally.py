"""How a batch went: a count for each status, and whether the model ever answered."""

import re
from collections import Counter
from typing import Any, get_args

from rewright.data.requests import Row
from rewright.runtime.failures import failure_of, impersonal
from rewright.signatures.common import Status
from rewright.signatures.sizes import nested_values

Answer = dict[str, Any]
_WORD = re.compile(r"\w+")


class Tally:
    def __init__(self) -> None:
        self._statuses: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._has_replied = self._had_replied = False
        self._cause = ""

    def add_earlier(self, answer: Answer) -> None:
        """A result that an earlier run left in the file."""
        self._had_replied |= self._counted(answer)

    def add(self, row: Row, answer: Answer, *, is_redone: bool) -> None:
        self._has_replied |= self._counted(answer)
        self._statuses -= Counter(fallback=is_redone)
        if failure := failure_of(answer):
            self._failures[failure] += 1
            self._cause = self._cause or _without_the_rows_words(answer["meta"]["reason"], row)

    @property
    def has_invalid_rows(self) -> bool:
        return "invalid" in self._statuses

    @property
    def has_failed(self) -> bool:
        """Every call of this run failed. Texts that a working server refuses once more do not count."""
        return not self._has_replied and bool(self._failures["provider"] or (self._cause and not self._had_replied))

    def summary(self, *, can_resume: bool) -> list[str]:
        lines = []
        if self._cause:
            what = "every model call failed" if self.has_failed else f"{self._failures.total():,} row(s) got no reply"
            lines += [f"rewright: {what}: {self._cause}"]
            lines += ["Run the same command again to redo those rows."] if can_resume else []
        counts = (f"{self._statuses[one]:,} {one}" for one in (*get_args(Status), "invalid") if one in self._statuses)
        return [*lines, f"{self._statuses.total():,} row(s): {', '.join(counts)}"] if self._statuses else lines

    def _counted(self, answer: Answer) -> bool:
        """Whether the model replied to it."""
        meta = answer.get("meta") or {}
        self._statuses[meta.get("status", "invalid")] += 1
        return bool(meta.get("model_calls")) and not failure_of(answer)


def _without_the_rows_words(reason: str, row: Row) -> str:
    """Stderr often ends in a log, and a server may have quoted the request, up to the middle of a word."""
    asked = " ".join(text for _, text in nested_values(row.fields) if isinstance(text, str)).lower()
    kind, colon, said = reason.partition(": ")
    whole_words = set(_WORD.findall(asked))

    def shown(word: re.Match[str]) -> str:
        return "…" if word[0].lower() in (asked if word.end() == len(said) else whole_words) else word[0]

    return f"{impersonal(kind)}{colon}{_WORD.sub(shown, said)}"
