"""The persona's part in a query: how it is shown to the model, and when its name belongs there."""

import regex

from rewright.programs.search import glossary
from rewright.programs.search.keywords import key, keywords
from rewright.programs.text.history import Line, shortened
from rewright.programs.text.languages import in_latin_letters, is_english, unreadable_script
from rewright.programs.text.words import words
from rewright.signatures.search import Persona

IDENTITY_BYTES = 600
MOST_WORDS_IN_A_NAME = 6
_AFTER_THE_ROLE = regex.compile(r"\b(?:of|at|for) (?:the )?(\p{Lu}[\w&-]*(?: (?:of |de )?\p{Lu}[\w&-]*)*)")


def described(persona: Persona | None) -> str:
    """The identity without the name. A model that never sees the name cannot put it in another person's place."""
    if persona is None:
        return ""
    identity = shortened(persona.identity.replace(persona.name, ""), IDENTITY_BYTES)
    if (script := unreadable_script(identity)) != "ARMENIAN":
        return in_latin_letters(identity) if script else identity
    known = glossary.ARMENIAN_PLACES_AND_BODIES
    found = [known[start] for word in words(identity) for start in known if word.key.startswith(start)]
    return ", ".join(dict.fromkeys([*found, "Armenia"]))


def name_in_query(persona: Persona, *, latin: bool) -> list[str]:
    name = regex.sub(r"\([^()]*\)", "", persona.name).strip() or persona.name
    parts = keywords(in_latin_letters(name) if latin else name)
    return [part for part in parts if key(part) not in glossary.TITLES] or parts


def workplace(persona: Persona) -> list[str]:
    """The organisation that an identity names after its role. A politician's matters are the whole country's."""
    role = persona.identity[:IDENTITY_BYTES].partition(". ")[0]
    found = None if glossary.POLITICIAN.search(role) else _AFTER_THE_ROLE.search(role)
    return found[1].split()[:MOST_WORDS_IN_A_NAME] if found else []


def is_addressed(question: str, conversation: list[Line], model_says: bool) -> bool:
    """Grammar settles it where it can: "your" addresses someone, and English cannot without a "you"."""
    asked = glossary.COURTESY.sub(" ", question)
    if _has_second_person(glossary.ANYONE.sub(" ", asked)):
        return model_says if glossary.ANYONE.search(asked) else True
    if _has_second_person(asked) or not is_english(question):
        return model_says
    # "And on fuel?" goes on addressing whoever the last question did.
    earlier = [line.text for line in conversation if line.speaker == "user"]
    return model_says and bool(earlier) and _has_second_person(glossary.COURTESY.sub(" ", earlier[-1]))


def _has_second_person(text: str) -> bool:
    # The "U" of "U.S." and "U-turn" addresses nobody.
    return any(word.key in glossary.SECOND_PERSON and word.text != "U" for word in words(text))
