"""The year in a query comes from the question or the calendar, never from a model's memory."""

from datetime import date

import regex

from rewright.programs.search import glossary

YEAR = regex.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


def year_meant(question: str, today: date) -> str | None:
    """The year that a question means by "latest" or "last year"."""
    if glossary.LAST_YEAR.search(question):
        return str(today.year - 1)
    if glossary.NEXT_YEAR.search(question):
        return str(today.year + 1)
    # A year in another sentence is background, and leaves "this week" its meaning.
    sentences = regex.split(r"[.!?。]\s", question)
    asks_for_news = any(glossary.RECENT.search(sentence) and not YEAR.search(sentence) for sentence in sentences)
    return str(today.year) if asks_for_news else None
