"""Citations in a query: those of the packet are made exact, and any other is taken out."""

from collections.abc import Sequence

import regex

_SECTION = r"\d[\w]{0,8}(?:[-.:–]\w{1,8}){0,5}(?:\(\w{1,5}\)){0,6}"
_ABBREVIATION = r"(?:\p{Lu}\p{L}{0,6}\. ?|(?:Code|Laws?|Stat|Act) )"
_LABEL = r"(?i:rules?|sections?|sec\.?|articles?|art\.?|chapter|title|regulation|directive|ст\.?|стать[яией]{1,2})"
_PARTY = r"\p{Lu}[\w&'’.-]{0,30}(?: (?:of |& )?\p{Lu}[\w&'’.-]{0,30}){0,3}"
_FORMS = (
    rf"(?:\d{{1,3}} )?(?:{_ABBREVIATION}{{1,6}}|\p{{Lu}}{{2,6}} )?§{{1,2}} ?{_SECTION}",
    rf"\d{{1,4}} (?:{_ABBREVIATION}{{1,4}}(?:\d(?:d|th) )?|(?i:usca?|cfr|ilcs) )(?:(?i:part) )?{_SECTION}",
    rf"(?:{_ABBREVIATION}{{2,6}}|(?:FRCP|FRE|FRAP|CPLR|MCL|ORS|RCW|NRS) )(?!(?:19|20)\d\d\b){_SECTION}",
    rf"{_LABEL} {_SECTION}",
    r"(?:Title|Article) [IVX]{1,5}\b",
    rf"(?P<case>{_PARTY} v\.? {_PARTY})",
)
_CITATION = regex.compile(rf"(?<![\w.])(?:{'|'.join(_FORMS)})")
_PARTS = regex.compile(r"\d+|\p{L}+")
_ONLY_A_LABEL = regex.compile(rf"^(?:§+|{_LABEL}) ?")
LONGEST_RESPELT = 100
_HELD = 0xF0000


class Citations:
    """`statutes` must be copied exactly. Any other citation must stand somewhere in `source`."""

    def __init__(self, statutes: Sequence[str], source: str) -> None:
        self._statutes = sorted(statutes, key=len, reverse=True)
        # A bare sign, if it were held as a statute, would hide the citation around it.
        self._spellings = {
            chr(_HELD + number): _any_spelling(statute)
            for number, statute in enumerate(self._statutes)
            if _PARTS.search(statute)
        }
        self._source = source

    def cited_in(self, query: str) -> set[str]:
        """The statutes that a query has, to the letter."""
        cited = set()
        for statute in [statute for statute in self._statutes if statute in query]:
            query, found = regex.subn(rf"(?<!\w){regex.escape(statute)}(?![\w(])", " ", query)
            cited |= {statute} if found else set()
        return cited

    def repaired(self, query: str) -> tuple[str, list[str]]:
        """The query with its statutes made exact and without invented citations, and those citations."""
        invented = []

        def unless_invented(found: regex.Match[str]) -> str:
            if self._is_known(found):
                return found[0]
            invented.append(found[0])
            return " "

        # Each statute is held as one private character meanwhile, so that no later pattern can match a part of it.
        query = regex.sub(r"\p{Co}", "", query)
        before = None
        # What stood on either side of an invented citation may form another.
        while query != before:
            before, query = query, " ".join(query.split())
            for held, spelling in self._spellings.items():
                query = spelling.sub(held, query)
            query = _CITATION.sub(unless_invented, query)
        exact = query.translate({_HELD + number: statute for number, statute in enumerate(self._statutes)})
        return " ".join(exact.split()).strip(" ,;"), invented

    def _is_known(self, found: regex.Match[str]) -> bool:
        if found["case"]:
            first, second = regex.split(r" v\.? ", found["case"], maxsplit=1)
            return all(self._stands_in_source(name) for name in (first.split()[-1], second.split()[0]))
        # "Rule 12(b)(6)" is a fair short form of "Fed. R. Civ. P. 12(b)(6)".
        return self._stands_in_source(_ONLY_A_LABEL.sub("", found[0]))

    def _stands_in_source(self, text: str) -> bool:
        return _any_spelling(text, whole=False).search(self._source) is not None


def _any_spelling(citation: str, *, whole: bool = True) -> regex.Pattern[str]:
    """Matches the same letters and numbers, whatever their case and the marks between them."""
    parts = _PARTS.findall(citation)
    if not parts or len(citation) > LONGEST_RESPELT:
        return regex.compile(regex.escape(citation))
    pattern = ""
    for before, part in zip(["", *parts], parts, strict=False):
        between_numbers = before.isdigit() and part.isdigit()
        pattern += "" if not before else r"\W{1,4}" if between_numbers else r"\W{0,4}(?:section )?"
        pattern += r"\.? ?".join(part) if part.isupper() else part
    ending = r"\)?" if citation.endswith(")") else r"\.?" if citation.endswith(".") else ""
    # A subsection that the packet does not give is swallowed with the rest.
    ending += r"(?:\(\w{1,5}\))*+(?!\w|[-.]\d)" if whole else r"(?!\d)"
    return regex.compile(
        rf"(?i)(?<!\w)\W?{pattern}{ending}" if citation[0] == "§" else rf"(?i)(?<!\w){pattern}{ending}"
    )
