"""A packet as the model is shown it, and the elements that a plan must cover."""

from dataclasses import dataclass

import regex

from rewright.programs.plan.circuits import circuit_above, place_in
from rewright.programs.plan.phrases import key_phrases, key_words, short_name
from rewright.programs.search.keywords import Keywords, keywords
from rewright.programs.text.history import shortened
from rewright.signatures.plan import ContextPacket, PlanRequest, texts_in

FIELD_BYTES = 500
PACKET_BYTES = 4_000
MOST_FURTHER_FIELDS = 12
WORDS_FROM_A_SENTENCE = 12
_COURT_WORDS = Keywords(keywords("united states US court courts district division general high supreme superior state"))
_OUR_SIDE = regex.compile(r"(?i)\bwe (?:represent|act for|appear for|are counsel for) (?:the )?(plaintiff|defendant)\b")
# What each kind of filing turns on.
_PROCEDURE = {
    "opposition brief": "opposition brief standard burden on movant",
    "motion to dismiss": "motion to dismiss pleading standard",
    "summary judgment": "summary judgment genuine dispute material fact",
    "preliminary injunction": "preliminary injunction irreparable harm likelihood of success",
    "class certification": "class certification commonality predominance",
    "discovery": "discovery scope motion to compel protective order",
    "appeal": "appeal standard of review",
}


@dataclass(frozen=True)
class Element:
    """Something to cover. `words` go in a query that is formed for it."""

    name: str
    words: str
    marks: tuple[str, ...] = ()
    """Keywords that one query must have, all of them."""
    phrases: frozenset[tuple[str, str]] = frozenset()
    """For a sentence, which no query can hold whole: one of these pairs of key words is enough."""

    def is_in(self, query: str) -> bool:
        if self.phrases:
            return not self.phrases.isdisjoint(key_phrases(query))
        return all(map(Keywords(keywords(query)).has, self.marks))


class Packet:
    def __init__(self, request: PlanRequest) -> None:
        self.fields = packet = request.context_packet or ContextPacket()
        self.statutes = list(dict.fromkeys(texts_in(packet.key_statutes)))
        self.jurisdiction = shortened(packet.jurisdiction or "", FIELD_BYTES)
        self.circuit = circuit_above(self.jurisdiction)
        self.procedure = " ".join(regex.split(r"[\s_-]+", request.research_type or "")).strip()
        self.source = "\n".join([request.query, self.procedure, *texts_in(packet.model_dump())])
        parties = packet.parties.model_dump() if packet.parties else {}
        self._parties = {side: texts_in(names) for side, names in parties.items() if texts_in(names)}
        further = [(name, texts_in(value)) for name, value in (packet.model_extra or {}).items()]
        # A case folder's summaries are background, as its facts are.
        self._facts = texts_in([packet.key_facts, dict(further).get("summaries")])
        self._further = [(name, texts) for name, texts in further if texts and name != "summaries"][
            :MOST_FURTHER_FIELDS
        ]

    def for_the_model(self) -> list[str]:
        """One line per field, each cut to a fixed size. The facts come last, and go first if there is no room."""
        fields = [
            *self._parties.items(),
            ("jurisdiction", texts_in(", ".join(filter(None, (self.jurisdiction, self.circuit))))),
            ("claims", texts_in(self.fields.claims)),
            ("their argument", texts_in(self.fields.opposing_argument)),
            ("our position", texts_in(self.fields.our_position)),
            *self._further,
            ("procedure", texts_in(self.procedure)),
            ("facts", self._facts),
        ]
        lines, room = [], PACKET_BYTES
        for name, texts in fields:
            label = shortened(name.replace("_", " ").capitalize(), 40)
            line = f"{label}: {shortened('; '.join(texts), FIELD_BYTES)}"
            if texts and len(line.encode()) <= room:
                lines.append(line)
                room -= len(line.encode())
        return lines

    def angles(self, count: int) -> list[str]:
        """What each query is to cover. A small model follows such a list, and forgets a general instruction."""
        asked = {one.name: f"({one.name})" if one.phrases else one.words for one in self.elements()}
        circuit = asked.pop("the circuit", "")
        if "the procedure" in asked:
            asked["the procedure"] = self.procedure
        parties = " ".join(asked.pop(f"the {side}", "") for side in self._parties_to_name())
        light = [asked.pop(name, "") for name in ("the jurisdiction", "the procedure")]
        heavy = list(asked.values())
        units = [*heavy[:1], circuit] if heavy else [circuit]
        slots: list[list[str]] = [[] for _ in range(count)]
        loads = [0] * count
        for weight, texts in ((4, [" ".join(units), *heavy[1:], parties]), (3, self.statutes), (2, light)):
            for text in filter(str.strip, texts):
                place = loads.index(min(loads))
                slots[place].insert(0, text.strip())
                loads[place] += weight
        return [shortened("; ".join(slot), FIELD_BYTES) or "(another aspect)" for slot in slots] if any(slots) else []

    def elements(self) -> list[Element]:
        """All but the statutes."""
        found = [
            _sentence("their argument", self.fields.opposing_argument or ""),
            _sentence("our position", self.fields.our_position or ""),
            self._jurisdiction(),
            _name("the circuit", self.circuit or ""),
            *(_name(f"the {side}", short_name(names[0]), marks=2) for side, names in self._parties_to_name().items()),
            Element(
                "the procedure",
                _PROCEDURE.get(self.procedure.lower(), self.procedure),
                tuple(
                    key_words(self.procedure)[:2] if self.procedure.lower() != "opposition brief" else ["opposition"]
                ),
            ),
            *(_sentence(name.replace("_", " ")[:40], ". ".join(texts)) for name, texts in self._further),
        ]
        return [element for element in found if element.marks or element.phrases]

    def _parties_to_name(self) -> dict[str, list[str]]:
        """The other side. If the packet does not mark ours, both: only then is the opponent sure to be named."""
        sides = {side: names for side, names in self._parties.items() if side != "client"}
        stated = _OUR_SIDE.search(self.fields.our_position or "")
        ours = " ".join(self._parties.get("client", [stated[1]] if stated else [])).casefold()
        theirs = {side: names for side, names in sides.items() if ours not in (side, names[0].casefold())}
        return dict(list(theirs.items())[:MOST_FURTHER_FIELDS])

    def _jurisdiction(self) -> Element:
        place = place_in(self.jurisdiction)
        named = [word for word in key_words(self.jurisdiction) if not _COURT_WORDS.has(word)][-3:]
        if place:
            is_spelt_out = place.casefold() in self.jurisdiction.casefold()
            return Element(
                "the jurisdiction",
                self._court() if is_spelt_out else f"{self.jurisdiction} {place}",
                (*keywords(place),),
            )
        return Element("the jurisdiction", self._court(), tuple(named or key_words(self.jurisdiction)))

    def _court(self) -> str:
        short = regex.sub(
            r"(?i)^(?:the )?(?:United States|U\.?S\.?) District Court(?: for the|,)? ", "", self.jurisdiction
        )
        return " ".join(short.replace(",", "").split()[:WORDS_FROM_A_SENTENCE])


def _name(name: str, text: str, marks: int = 4) -> Element:
    return Element(name, text, tuple((key_words(text) or keywords(text))[:marks]))


def _sentence(name: str, text: str) -> Element:
    text = text[: 4 * FIELD_BYTES]
    found = key_words(text)[:WORDS_FROM_A_SENTENCE]
    return Element(name, " ".join(found), tuple(found), frozenset(key_phrases(text)))
