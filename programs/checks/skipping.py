"""Messages that are sure to need no rewriting. Anything in doubt goes to the model."""

from rewright.programs.checks.rewrites import is_question
from rewright.programs.text import glossary
from rewright.programs.text.lexicons import ENGLISH, LEXICONS
from rewright.programs.text.words import words


def is_pleasantry(text: str) -> bool:
    """Whether a message is only a greeting or thanks, or has no words at all."""
    keys = [word.key for word in words(text)]
    said, run_together = set(keys), "".join(keys)
    if not said or run_together in glossary.GREETING_PHRASES:
        return True
    in_any_language = ENGLISH.greetings | ENGLISH.courtesies
    return not is_question(text) and any(
        run_together in one.greetings
        or (said & one.greetings and said <= one.greetings | one.courtesies | in_any_language)
        for one in LEXICONS
    )


def reason_to_leave_alone(text: str) -> str | None:
    return "greetings and thanks stay as they are" if is_pleasantry(text) else None
