"""The key words of a packet's sentences."""

from itertools import pairwise

import regex

from rewright.programs.search.keywords import keywords, stem
from rewright.programs.text.glossary import FUNCTION_WORDS, NEGATIONS, word_set

# How a packet reports who says what. These words make no search.
_REPORTING = word_set(
    "say says said argue argues argued contend contends claim claims assert asserts maintain maintains allege alleges",
    "raises saying plead pleads client clients plaintiff plaintiffs defendant defendants position main only even ever",
    "already still all both altogether makes made means shows show shown never not no nor none under",
)
_OUR_SIDE = regex.compile(
    r"(?i)^\W*(?:we (?:act for|represent|defend|appear for|are counsel for)|мы представляем|representamos)"
    r"[^.:;]{0,80}[.:;]"
)
_LEGAL_FORM = word_set(
    "inc llc llp lp ltd limited corp corporation co company plc pc pty pte gmbh sa ооо ао зао the of"
)
_SMALL = (FUNCTION_WORDS | NEGATIONS | _REPORTING) - word_set("without")


def key_words(text: str) -> list[str]:
    """In their order, each once."""
    found = keywords(_OUR_SIDE.sub("", text)) or keywords(text)
    return list({stem(word): word for word in found if word.casefold() not in _SMALL}.values())


def key_phrases(text: str) -> set[tuple[str, str]]:
    """The pairs of key words that stand together, small words aside."""
    stems = [stem(word) for word in keywords(_OUR_SIDE.sub("", text)) if word.casefold() not in _SMALL]
    return set(pairwise(stems))


def short_name(party: str) -> str:
    """A party without its legal form or a description after a comma."""
    name = regex.split(r"[,(;]", party)[0].strip() or party
    parts = name.split()
    while len(parts) > 1 and regex.sub(r"\W", "", parts[-1]).casefold() in _LEGAL_FORM:
        parts.pop()
    return regex.sub(r"[\"“”«»]", "", " ".join(parts[:8]))
