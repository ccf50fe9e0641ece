"""Which federal court of appeals sits above a United States jurisdiction (28 U.S.C. § 41)."""

import regex
from anyascii import anyascii

# Each place is followed by its abbreviations in citations.
_PLACES = {
    "First": "Maine=Me, Massachusetts=Mass, New Hampshire=N.H, Puerto Rico=P.R, Rhode Island=R.I",
    "Second": "Connecticut=Conn, New York=N.Y, Vermont=Vt",
    "Third": "Delaware=Del, New Jersey=N.J, Pennsylvania=Pa=Penn, Virgin Islands=V.I",
    "Fourth": "Maryland=Md, North Carolina=N.C, South Carolina=S.C, Virginia=Va, West Virginia=W.Va",
    "Fifth": "Louisiana=La, Mississippi=Miss, Texas=Tex",
    "Sixth": "Kentucky=Ky, Michigan=Mich, Ohio, Tennessee=Tenn",
    "Seventh": "Illinois=Ill, Indiana=Ind, Wisconsin=Wis=Wisc",
    "Eighth": "Arkansas=Ark, Iowa, Minnesota=Minn, Missouri=Mo, Nebraska=Neb, North Dakota=N.D, South Dakota=S.D",
    "Ninth": "Alaska, Arizona=Ariz, California=Cal=Calif, Guam, Hawaii=Haw, Idaho, Montana=Mont, Nevada=Nev, "
    "Northern Mariana Islands=N.Mar.I, Oregon=Or=Ore, Washington=Wash",
    "Tenth": "Colorado=Colo, Kansas=Kan, New Mexico=N.M, Oklahoma=Okla, Utah, Wyoming=Wyo",
    "Eleventh": "Alabama=Ala, Florida=Fla, Georgia=Ga",
    "D.C.": "District of Columbia=D.C",
}
_ENTRIES = [(circuit, *entry.split("=")) for circuit, entries in _PLACES.items() for entry in entries.split(", ")]
_CIRCUIT_OF = {place: circuit for circuit, place, *_ in _ENTRIES}
_ABBREVIATED = {regex.sub(r"\W", "", name).lower(): place for _, place, *short in _ENTRIES for name in (place, *short)}
_NUMBERED = dict(enumerate(list(_PLACES)[:11], 1))

_PLACE = regex.compile(
    r"(?i)(?<!British |Baja )\b(?:\L<places>)\b(?! (?:County|Parish|City|Avenue))", places=list(_CIRCUIT_OF)
)
_CAPITAL = regex.compile(r"(?i)\bWashington,? D\.? ?C\b")
_DISTRICT = regex.compile(r"(?i)(?:^|\(|\bBankr\.? )(?:[NSEWMC]\.? ?)?D\.? ?([a-z. ]{2,20})(?:$|[(),;])")
_FEDERAL = regex.compile(
    r"(?i)\b(?:federal|U\.? ?S\b|United States|bankruptcy|(?<!(?:judicial|appellate) )district of)"
)
_ANOTHER_COURT = regex.compile(
    r"(?i)\b(?:court|county|parish|state of|chancery|tribunal|board|commission|Tbilisi|country|republic)\b"
)
_SPECIALIST = regex.compile(
    r"(?i)\b(?:Federal Claims|Fed\.? ?Cl|International Trade|Patent Trial|PTAB|Veterans Claims)\b"
)
NAMED_CIRCUIT = regex.compile(
    r"(?i)\b(?:(\L<ordinals>)|([0-9]{1,2})(?:st|nd|rd|th|d)|(D\.? ?C\.?|District of Columbia)|(Federal|Fed\.))"
    r" Cir(?:cuit\b|\b\.?)",
    ordinals=list(_NUMBERED.values()),
)


def place_in(jurisdiction: str) -> str | None:
    """The state or territory that a jurisdiction names, in full."""
    if _CAPITAL.search(jurisdiction):
        return "District of Columbia"
    if named := _PLACE.findall(jurisdiction):
        # The pattern takes a Turkish "İ" for an "i", and `str.lower` does not.
        return next(place for place in _CIRCUIT_OF if place.lower() == anyascii(named[-1]).lower())
    return _abbreviated_district(jurisdiction)


def circuit_above(jurisdiction: str) -> str | None:
    """Such as "Ninth Circuit". None for a state's own court, which no federal circuit is above, and abroad."""
    if _SPECIALIST.search(jurisdiction):
        return "Federal Circuit"
    place, named = place_in(jurisdiction), NAMED_CIRCUIT.search(jurisdiction)
    is_federal = bool(_FEDERAL.search(jurisdiction) or _abbreviated_district(jurisdiction))
    if place is None or (named and is_federal and "appeals" in jurisdiction.lower()):
        return circuit_named(named) if named else None
    if regex.search(r"(?i)\bDistrict Court (?:of|for) (?:the )?(?:Virgin|Guam|Northern Mariana)", jurisdiction):
        is_federal = True
    elif regex.search(r"(?i)\b(?:Superior Court|Columbia Court of Appeals)\b", jurisdiction):
        is_federal = False
    return f"{_CIRCUIT_OF[place]} Circuit" if is_federal or not _ANOTHER_COURT.search(jurisdiction) else None


def circuit_named(found: regex.Match[str]) -> str | None:
    ordinal = anyascii(found[1] or "").title() or _NUMBERED.get(int(found[2] or 0)) or (found[3] and "D.C.")
    name = ordinal or (found[4] and "Federal")
    return f"{name} Circuit" if name else None


def _abbreviated_district(jurisdiction: str) -> str | None:
    shortened = (
        regex.sub(r"\W", "", name).lower() for name in _DISTRICT.findall(jurisdiction.strip(), overlapped=True)
    )
    return next((_ABBREVIATED[name] for name in shortened if name in _ABBREVIATED), None)
