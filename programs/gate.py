"""Messages that are sure to need no rewriting. Anything in doubt goes to the model."""

from rewright.programs import glossary
from rewright.programs.checks import is_question
from rewright.programs.words import words


def is_pleasantry(text: str) -> bool:
    """Whether a message is only a greeting or thanks, or has no words at all."""
    keys = [word.key for word in words(text)]
    said = set(keys)
    if not said or "".join(keys) in glossary.GREETING_PHRASES:
        return True
    known = glossary.THANKS_AND_GREETINGS | glossary.COURTESIES
    return bool(said & glossary.THANKS_AND_GREETINGS) and said <= known and not is_question(text)


def reason_to_leave_alone(text: str) -> str | None:
    return "greetings and thanks stay as they are" if is_pleasantry(text) else None
