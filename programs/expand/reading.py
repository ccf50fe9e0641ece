"""One request as `expand` understands it. Each part is worked out once, when it is first needed."""

from rewright.programs.analyze.domain import Domain
from rewright.programs.expand.excerpt import Room, excerpt
from rewright.programs.expand.lists import newest_list
from rewright.programs.expand.marker import Marks, shipped_marker
from rewright.programs.expand.phrases import Said, conversation, typed
from rewright.programs.text.history import Line
from rewright.programs.text.once import once
from rewright.signatures.expand import ExpandRequest

DOMAIN_TERM_BOOST = 2


class Reading:
    """`request` has had the secrets taken out of its history."""

    def __init__(self, request: ExpandRequest) -> None:
        self.request = request
        self.domain = Domain(request.domain) if request.domain else None

    @once
    def question(self) -> str:
        """With the domain's abbreviations spelt out."""
        asked = self.request.question.strip()
        return self.domain.spelt_out(asked)[0] if self.domain else asked

    @once
    def _said(self) -> tuple[Said, list[Said]]:
        return conversation(self.question, self.request.history, self.request.known_answers)

    @property
    def asked(self) -> Said:
        return self._said[0]

    @property
    def turns(self) -> list[Said]:
        return self._said[1]

    @once
    def marks(self) -> Marks:
        return shipped_marker().marks(self.asked, self.turns)

    @once
    def worth(self) -> dict[str, float]:
        """For each stem that the question lacks, the chance that a right rewrite has it."""
        own = {term.stem for term in self.asked.terms}
        in_house = (
            {term.stem for name in self.domain.profile.terms for term in typed(name).terms} if self.domain else ()
        )
        return {
            stem: min(1, chance * DOMAIN_TERM_BOOST) if stem in in_house else chance
            for stem, chance in self.marks.in_rewrite.items()
            if stem not in own
        }

    @once
    def lines(self) -> list[Line]:
        """All that a rewrite may draw on."""
        return [Line(turn.speaker, " ".join(phrase.text.strip() for phrase in turn.phrases)) for turn in self.turns]

    def shown(self, room: Room, needed: str = "") -> list[Line]:
        """In training, `needed` is the right rewrite, whose words must be shown."""
        return excerpt(self.asked, self.turns, self.worth, room, {term.stem for term in typed(needed).terms})

    @once
    def items(self) -> dict[str, str]:
        """The text of each item of the newest list, by its number."""
        found: dict[str, str] = {}
        for phrase in listing.phrases if (listing := newest_list(self.turns)) else ():
            found[str(phrase.block.number)] = found.get(str(phrase.block.number), "") + phrase.text
        return {number: text for number, text in found.items() if number != "0"}
