"""What a domain profile settles exactly: abbreviations, periods and default filters."""

from collections.abc import Iterable

import regex

from rewright.data.profiles import shipped_profile
from rewright.programs.analyze import glossary
from rewright.programs.text.glossary import FUNCTION_WORDS
from rewright.programs.text.history import shortened
from rewright.programs.text.languages import is_english
from rewright.programs.text.words import Word, words
from rewright.signatures.domain import DefaultFilter, DomainProfile

DESCRIPTION_BYTES = 240
_QUOTED = r"\"[^\"]{0,200}\"|“[^“”]{0,200}”|«[^«»]{0,200}»"
_TOKEN = regex.compile(rf"(?i){_QUOTED}|\bw/o\b|\bw/|\w+(?:[-@&./_]\w+)*")
_SETS_ITS_OWN_PERIOD = r"(?<!\b(?:as|how|most|more|least) ){}(?! (?:after|as|\d+|(?:day|week|month|quarter|year)s?)\b)"
_CLOSING_MARKS = regex.compile(r"(?r)[\s.?!]*$")


class Domain:
    """A profile, on top of the general one. Each method that changes a text also says what it changed."""

    def __init__(self, chosen: str | DomainProfile) -> None:
        general = shipped_profile("general")
        self.profile = shipped_profile(chosen) if isinstance(chosen, str) else chosen
        self.terms = {word.key for term in self.profile.terms for word in words(term)}
        self.vague_terms = {term.casefold() for term in (*general.vague_terms, *self.profile.vague_terms)}
        inherited = {short: full for short, full in general.abbreviations.items() if short not in self.terms}
        self._abbreviations = inherited | {short.casefold(): full for short, full in self.profile.abbreviations.items()}

    @property
    def description(self) -> str:
        if self.profile == shipped_profile("general"):
            return ""
        parts = (self.profile.description, ", ".join(self.profile.entities))
        return shortened(": ".join(filter(None, parts)), DESCRIPTION_BYTES)

    def names_something(self, word: Word) -> bool:
        """Whether a word may say which records are meant."""
        if word.key in self.vague_terms or word.key in glossary.NAMES_NO_RECORDS or word.key.isdigit():
            return False
        return word.is_content

    def spelt_out(self, text: str) -> tuple[str, list[str]]:
        changes = []

        def in_full(found: regex.Match[str]) -> str:
            short, full = found[0], self._abbreviations.get(found[0].casefold())
            # The "Co" of "Acme Co" and the "CO" of "Denver, CO" are names.
            is_name = (short.istitle() and found.start() > 0) or (short.isupper() and len(short) < 3)
            if full is None or (is_name and short not in self.profile.abbreviations):
                return short
            changes.append(f"spelt out {short!r} as {full!r}")
            *opening, last = full.split()
            if opening and text.startswith(f" {last}", found.end()):
                return " ".join(opening)
            return f"{full} " if text[found.end() : found.end() + 1].isalnum() else full

        return _TOKEN.sub(in_full, text), list(dict.fromkeys(changes))

    def with_periods(self, text: str) -> tuple[str, list[str]]:
        changes = []
        present = {word.key for word in words(text)}
        for vague, period in self.profile.time_defaults.items():
            if _may_hold(present, vague) and (dated := _with_period(text, vague, period)):
                text = dated
                changes.append(f"took {vague!r} to mean {period!r}")
        return text, changes

    def with_defaults(self, text: str) -> tuple[str, list[str]]:
        text, changes = self.with_periods(text)
        for default in self.profile.default_filters if is_english(text) else ():
            if filtered := self._with_filter(text, default):
                text = filtered
                changes.append(f"added the default filter {default.add!r}")
        return text, changes

    def _with_filter(self, text: str, default: DefaultFilter) -> str | None:
        noun = _find(default.to, text)
        if not noun or _find([default.add, *default.unless], text) or (default.when and not _find(default.when, text)):
            return None
        # It goes before "NSO and ISO grants", not inside.
        place = noun.start()
        for token in reversed(list(_TOKEN.finditer(text, 0, place))):
            if token[0].casefold() in self.terms:
                place = token.start()
            elif token[0] not in ("and", "or") or place == noun.start():
                break
        if place == 0 and text.split()[0].istitle():
            return f"{default.add.capitalize()} {text[0].lower()}{text[1:]}"
        return f"{text[:place]}{default.add} {text[place:]}"


def _may_hold(present: set[str], phrase: str) -> bool:
    return all(word.key in present for word in words(phrase))


def _outside_quotes(pattern: str, text: str) -> regex.Match[str] | None:
    return regex.search(rf"(?i)(?:{_QUOTED})(*SKIP)(*FAIL)|{pattern}", text)


def _find(phrases: Iterable[str], text: str) -> regex.Match[str] | None:
    folded = text.casefold()
    present = [regex.escape(phrase) for phrase in phrases if phrase.casefold() in folded]
    return _outside_quotes(rf"(?<![\w-])(?:{'|'.join(present)})(?![\w-])", text) if present else None


def _with_period(text: str, vague: str, period: str) -> str | None:
    found = _outside_quotes(_SETS_ITS_OWN_PERIOD.format(rf"(?<![\w-]){regex.escape(vague)}(?![\w-])"), text)
    if not found or (found[0].istitle() and found.start() > 0):
        return None
    before, after = text[: found.start()], text[found.end() :]
    following = regex.match(r" (\w+)", after)
    if not following or following[1].casefold() in FUNCTION_WORDS:
        return f"{before}{period}{after}"
    # Before a noun, as in "upcoming vests", the period moves to the end.
    rest = regex.sub(r"\ban $", "an " if following[1][0] in "aeiou" else "a ", before) + after.lstrip()
    end = len(_CLOSING_MARKS.sub("", rest, count=1))
    return f"{rest[:end]} {period}{rest[end:]}"
