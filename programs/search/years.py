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
    return str(today.year) if glossary.RECENT.search(question) and not YEAR.search(question) else None
