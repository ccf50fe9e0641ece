"""A query, put together from a model's reply, then checked and repaired."""

from datetime import date

import dspy
import regex

from rewright.programs.checks.rewrites import listed
from rewright.programs.model.abilities import abilities
from rewright.programs.search import glossary
from rewright.programs.search.entities import Asked, restore
from rewright.programs.search.keywords import Keywords, key, keywords
from rewright.programs.search.persona import is_addressed, name_in_query, workplace
from rewright.programs.search.years import YEAR, year_meant
from rewright.programs.text.glossary import FUNCTION_WORDS, NEGATIONS
from rewright.programs.text.history import Line
from rewright.programs.text.languages import is_english, sounds_alike, unreadable_script
from rewright.signatures.search import SearchRequest

MOST_KEYWORDS = 24
MOST_CONTEXT_WORDS = 5
CONTEXT_ITEMS = {"broad": 1, "balanced": 2, "narrow": 3}
LONGEST_FIELD_READ = 1_000
_STAMMER = regex.compile(r"(?<!\S)(\w+(?: \w+)?) \1(?!\S)")
_NO_KEYWORD = (FUNCTION_WORDS - NEGATIONS - {"of", "de", "la", "del"}) | glossary.SECOND_PERSON


class Query:
    """The persona's name if it is addressed, then the keywords, the context and the year."""

    def __init__(self, request: SearchRequest, reply: dspy.Prediction, conversation: list[Line]) -> None:
        self._request, self._conversation = request, conversation
        self._said = "\n".join(line.text for line in conversation)
        self._asked = Asked(request.question, _first_line(reply.named), self._said)
        self._unreadable = unreadable_script(request.question)
        self._written = _first_line(reply.keywords)
        self._keywords = _without_none(keywords(_without_stammer(self._written, f"{request.question} {self._said}")))
        self._addressed = reply.about_persona.strip(" *\"'").lower().startswith(("yes", "true"))
        items = [_without_none(keywords(item)) for item in regex.split(r"[,;]", _first_line(reply.context))]
        items = [item for item in items if len(item) <= MOST_CONTEXT_WORDS][: CONTEXT_ITEMS[request.specificity]]
        self._context = items if request.persona else []
        self._today = request.today or date.today()

    @property
    def text(self) -> str:
        parts = list(self._keywords)
        if self._addressed and self._request.persona:
            name = name_in_query(self._request.persona, latin=not self._unreadable)
            parts = parts if all(map(Keywords(parts).has_exactly, name)) else name + parts
        spelt_out = [
            glossary.ABBREVIATIONS[word].split() for word in dict.fromkeys(parts) if word in glossary.ABBREVIATIONS
        ]
        parts = [word for word in parts if not (word in glossary.ABBREVIATIONS and word.islower())]
        year = year_meant(self._request.question, self._today)
        for addition in (*spelt_out, *self._context, [year] if year else []):
            if not all(map(Keywords(parts).has_exactly, addition)):
                parts += addition
        return " ".join(parts)

    def beyond_repair(self) -> str | None:
        if self._unreadable:
            return None
        if not self._keywords:
            return "the model wrote no keywords"
        if len(self._keywords) > MOST_KEYWORDS:
            return "the model wrote a text, not keywords"
        asked = [word for word in self._asked.words if word.casefold() not in glossary.ASKING_WORDS]
        found = Keywords(self._keywords)
        related = any(found.has(word) or found.has_respelt(word) for word in asked) or any(
            map(self._asked.in_conversation.has, self._keywords)
        )
        return (
            "the model's keywords are not about the question" if self._asked.english and asked and not related else None
        )

    def repair(self) -> list[str]:
        """Repair each fault, and say what it was."""
        checks = (self._plain, self._no_stale_year, self._no_misread_place, self._no_guess, self._keeps_entities)
        steps = (
            *((self._users_words,) if self._unreadable else checks),
            self._name_when_addressed,
            self._names_the_workplace,
        )
        return [fault for step in steps if (fault := step())]

    def _users_words(self) -> str:
        kept = [word for word in self._asked.words if word.casefold() not in glossary.ASKING_WORDS]
        self._keywords, self._addressed = kept or self._asked.words, False
        return f"the model cannot read {str(self._unreadable).title()}, so the user's words were kept"

    def _plain(self) -> str | None:
        small = {word for word in self._keywords if word.casefold() in _NO_KEYWORD and word not in self._asked.names}
        kept = [word for word in self._keywords if word not in small or word.isupper()]
        self._keywords = kept or self._keywords
        return (
            "the query had quotes or operators"
            if regex.search(r'["“”«»]|\w:\w|\b(?:AND|OR)\b', self._written)
            else None
        )

    def _no_stale_year(self) -> str | None:
        allowed = {
            *YEAR.findall(f"{self._request.question} {self._said}"),
            year_meant(self._request.question, self._today),
        }
        written = [*self._keywords, *(word for item in self._context for word in item)]
        stale = [word for word in written if YEAR.fullmatch(word) and word not in allowed]
        self._remove(stale, from_context=True)
        return f"the query had the year {listed(stale)}, which nobody gave" if stale else None

    def _no_misread_place(self) -> str | None:
        """Shown an identity only in transliteration, a model that cannot even copy it may give another country."""
        identity = self._request.persona.identity[:LONGEST_FIELD_READ] if self._request.persona else ""
        if abilities().copies_any_script or unreadable_script(identity) in (None, "ARMENIAN"):
            return None
        said = keywords(identity)
        wrong = [item for item in self._context if not all(any(sounds_alike(w, s) for s in said) for w in item)]
        self._context = [item for item in self._context if item not in wrong]
        return f"the query had {listed(map(' '.join, wrong))}, which the persona's identity has not" if wrong else None

    def _no_guess(self) -> str | None:
        persona = self._request.persona
        known = keywords(persona.identity[:LONGEST_FIELD_READ] if persona else "")
        known += [word for item in self._context for word in item]
        guessed = self._asked.guessed_in(self._keywords, Keywords(known))
        self._remove(guessed)
        if persona:
            own = Keywords([*keywords(persona.name), *name_in_query(persona, latin=True)])
            written = [*self._keywords, *(word for item in self._context for word in item)]
            unasked = [word for word in written if own.has_exactly(word) and not self._was_said(word)]
            self._remove(unasked, from_context=True)
            guessed += [] if self._addressed else unasked
        return f"the query named {listed(guessed)}, which the question does not" if guessed else None

    def _keeps_entities(self) -> str | None:
        context = Keywords([word for item in self._context for word in item])
        lost = [word for word in self._asked.lost_from(self._keywords) if not context.has_exactly(word)]
        self._keywords = restore(lost, self._asked, self._keywords)
        return f"the query lost {listed(lost)}" if lost else None

    def _names_the_workplace(self) -> str | None:
        """To a firm's founder, "the CTO" and "your plans" are that firm's. A small model gives only the country."""
        persona, question = self._request.persona, self._request.question
        is_inside = glossary.INSIDE_THE_WORKPLACE.search(question) or (self._addressed and bool(self._context))
        name = workplace(persona) if persona and is_inside and self._request.specificity != "broad" else []
        if all(map(Keywords(self.text.split()).has_exactly, name)):
            return None
        self._context.append(name)
        return f"the query did not name {' '.join(name)!r}"

    def _name_when_addressed(self) -> str | None:
        was = self._addressed
        self._addressed = is_addressed(self._request.question, self._conversation, was)
        if was == self._addressed or not self._request.persona or self._unreadable:
            return None
        return (
            "the persona was addressed and not named" if self._addressed else "the persona was named and not addressed"
        )

    def _was_said(self, word: str) -> bool:
        if self._asked.in_question.has_exactly(word):
            return True
        return not is_english(self._request.question) and any(sounds_alike(word, said) for said in self._asked.words)

    def _remove(self, unwanted: list[str], *, from_context: bool = False) -> None:
        self._keywords = [word for word in self._keywords if word not in unwanted]
        if from_context:
            self._context = [[word for word in item if word not in unwanted] for item in self._context]


def _first_line(field: str) -> str:
    return field.strip()[:LONGEST_FIELD_READ].partition("\n")[0]


def _without_stammer(written: str, said: str) -> str:
    """A small model may write a word or two twice over. "Bora Bora" stays, since somebody said it so."""
    if not (_STAMMER.search(written) and is_english(said)):
        return written
    said = " ".join(keywords(said)).casefold()
    return _STAMMER.sub(lambda found: found[0] if found[0].casefold() in said else found[1], written)


def _without_none(found: list[str]) -> list[str]:
    return [] if [key(word) for word in found] == ["none"] else found
