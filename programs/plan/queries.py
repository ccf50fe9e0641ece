"""A plan's queries: cleaned, made to cover the packet, and brought to the number asked for."""

from collections.abc import Iterator
from datetime import date
from math import ceil

import regex

from rewright.programs.checks.repairs import bare_line
from rewright.programs.checks.rewrites import listed
from rewright.programs.plan.circuits import NAMED_CIRCUIT, circuit_named
from rewright.programs.plan.citations import Citations
from rewright.programs.plan.packet import Element, Packet
from rewright.programs.plan.phrases import key_words
from rewright.programs.search.keywords import keywords, stem
from rewright.programs.text.once import once
from rewright.signatures.limits import MOST_QUERIES
from rewright.signatures.plan import PlanRequest, texts_in

LONGEST_QUERY = 300
TOPIC_WORDS = 8
SHARE_FOR_STATUTES = 0.4
_OPERATOR = regex.compile(r"(?i:\b(?:site|filetype|inurl):\S+|\b(?:intitle|intext):)|\b(?:AND|OR)\b|[\"“”*`]")
_ECHOED_ANGLE = regex.compile(r"(?i)\(?\b(?:their argument|our position|another aspect)\b\)?:?")
_NOT_A_QUERY = regex.compile(r":$|^(?:Count|Question|Angles|Packet):|^[\[\]{}`]|^</?\w+>")
_PIECE_OF_JSON = regex.compile(r'^\s*```|[\[{]\s*$|^\s*"[^"]*$')
_ANGLES = [
    "overview",
    "evidence",
    "examples",
    "criticism",
    "comparison",
    "history",
    "risks",
    "costs",
    "statistics",
    "expert analysis",
    "case studies",
    "alternatives",
    "regulation",
    "best practice",
    "open questions",
    "definitions",
    "causes",
    "effects",
    "outlook",
    "guide",
]


class Queries:
    def __init__(self, request: PlanRequest) -> None:
        self._request, self._packet = request, Packet(request)
        self._citations = Citations(self._packet.statutes, self._packet.source)
        self._elements = self._packet.elements()
        self._covered: dict[str, set[str | Element]] = {}
        self.texts: list[str] = []
        self.faults: list[str] = []

    def take(self, lines: list[str]) -> None:
        """Keep those of a model's lines that are queries, without what it invented."""
        for line in lines[: 3 * MOST_QUERIES]:
            query = " ".join(_OPERATOR.sub(" ", bare_line(line[: 2 * LONGEST_QUERY].rstrip(","))).split())
            query = " ".join(_ECHOED_ANGLE.sub(" ", query).split())
            if (
                _NOT_A_QUERY.search(query)
                or _PIECE_OF_JSON.search(line[: 2 * LONGEST_QUERY])
                or len(query) > LONGEST_QUERY
            ):
                self._fault("a line was no query")
            elif not self._add(self._with_true_authorities(query)):
                self._fault("a query was empty or repeated")
            elif query != line:
                self._fault("a query had labels, list marks, quotes or operators")

    def complete(self) -> None:
        """Cover what is missing, and end with exactly `count` queries."""
        count = self._request.count
        while len(self.texts) > count:
            self._fault("there were too many queries")
            self.texts.pop(-1 if (spare := self._spare()) is None else spare)
        if missing := [statute for statute in self._packet.statutes if not self._cites(statute, self.texts)]:
            self._fault(f"no query cited {listed(missing)}")
        # Sorted, the sections of one code share a query, and the rest of the plan stays for the issues.
        size = ceil(len(missing) / ceil(count * SHARE_FOR_STATUTES))
        for start in range(0, len(missing), size or 1):
            cited = " ".join(sorted(missing)[start : start + size])
            self._cover(cited, f"{cited} {self._topic}" if size == 1 else cited, joins=False)
        for element in self._elements:
            if not any(map(element.is_in, self.texts)):
                self._fault(f"no query covered {element.name}")
                self._cover(element.words, self._formed(element), joins=not element.phrases)
        texts = (f"{query} {self._topic}".strip() if self._is_only_a_name(query) else query for query in self.texts)
        # With the words that were added, one query may have become another.
        self.texts = list({query.casefold(): query for query in texts}.values())
        further = self._further_queries()
        while len(self.texts) < count:
            self._fault("there were too few queries")
            self._add(next(further))

    def formed_without_a_model(self) -> list[str]:
        """The question itself, then a query for each of the packet's fields, as far as `count` allows."""
        self.texts = [self._request.query]
        for query in (
            *(f"{statute} {self._topic}" for statute in self._packet.statutes),
            *map(self._formed, self._elements),
        ):
            self._add(query)
        return self.texts[: self._request.count]

    @once
    def _topic(self) -> str:
        claims = texts_in(self._packet.fields.claims)
        return " ".join(key_words((claims[0] if claims else self._request.query)[:LONGEST_QUERY])[:TOPIC_WORDS])

    def _formed(self, element: Element) -> str:
        return element.words if len(element.words.split()) > TOPIC_WORDS else f"{element.words} {self._topic}"

    def _further_queries(self) -> Iterator[str]:
        fields = self._packet.fields
        for text in texts_in([fields.claims, fields.key_facts])[:MOST_QUERIES]:
            yield " ".join(key_words(text[:LONGEST_QUERY])[:TOPIC_WORDS])
        topic = self._topic or self._request.query.strip()[:LONGEST_QUERY]
        year = (self._request.today or date.today()).year
        yield from (f"{topic} {angle}" for angle in (f"latest {year}", *_ANGLES))
        yield from (f"{topic} {earlier}" for earlier in range(year, year - 10 * MOST_QUERIES, -1))

    def _cover(self, words: str, own_query: str, *, joins: bool) -> None:
        """A name `joins` a query. Anything else takes the place of one that covers nothing, if there is one."""
        if len(self.texts) < self._request.count and self._add(own_query):
            return
        spare = self._spare()
        if spare is not None and not joins:
            self.texts[spare] = own_query
            return
        places = range(len(self.texts))
        place = spare if spare is not None else min(places, key=lambda place: len(self.texts[place]))
        self.texts[place] = f"{words} {self.texts[place]}"

    def _spare(self) -> int | None:
        """A query that covers nothing which the others do not: the last of those that cover least."""
        covered = [self._covered_by(query) for query in self.texts]
        for place in sorted(range(len(covered)), key=lambda place: (len(covered[place]), -place)):
            if covered[place] <= set().union(*covered[:place], *covered[place + 1 :]):
                return place
        return None

    def _is_only_a_name(self, query: str) -> bool:
        """A court alone is no search."""
        return query in (self._packet.circuit, self._packet.jurisdiction)

    def _covered_by(self, query: str) -> set[str | Element]:
        if query not in self._covered:
            elements = (element for element in self._elements if element.is_in(query))
            self._covered[query] = {*self._citations.cited_in(query), *elements}
        return self._covered[query]

    def _cites(self, statute: str, queries: list[str]) -> bool:
        return any(statute in self._covered_by(query) for query in queries)

    def _with_true_authorities(self, query: str) -> str:
        def true_circuit(found: regex.Match[str]) -> str:
            is_given = found[0].casefold() in self._packet.source.casefold()
            if is_given or not self._packet.jurisdiction or circuit_named(found) == self._packet.circuit:
                return found[0]
            self._fault(f"{found[0]!r} is not above this court")
            return self._packet.circuit or ""

        exact, invented = self._citations.repaired(NAMED_CIRCUIT.sub(true_circuit, query))
        if invented:
            self._fault(f"a query cited {listed(invented)}, which nobody gave")
        elif self._citations.cited_in(exact) != self._citations.cited_in(query):
            self._fault("a citation was not copied exactly")
        return exact

    def _add(self, query: str) -> bool:
        is_new = bool(_meaning(query)) and all(_meaning(query) != _meaning(known) for known in self.texts)
        self.texts += [query.strip()] if is_new else []
        return is_new

    def _fault(self, fault: str) -> None:
        self.faults += [] if fault in self.faults else [fault]


def _meaning(query: str) -> set[str]:
    """Two queries with the same keywords in another order are one search."""
    return set(map(stem, keywords(query)))
