"""Filters that a follow-up must keep. "Those" and "them" narrow an earlier request, and so replace no part of it."""

import regex

from rewright.programs.analyze import glossary
from rewright.programs.analyze.conversation import Conversation
from rewright.programs.analyze.domain import Domain
from rewright.programs.text.words import Vocabulary, words

MOST_WORDS_RESTORED = 12
_NARROWS = regex.compile(r"(?i)\b(?:those|these|them)\b")
_ADDS_A_FILTER = regex.compile(r"(?i)(?:only |just )?((?:at|in|with|without|from|by|for|to|over|under|above|below) .*)")


def with_lost_filters(text: str, question: str, conversation: Conversation, domain: Domain) -> tuple[str, str]:
    """The rewrite with the end of the earlier request put back, where the model cut it short, and those words."""
    asked = [line.text.rstrip(" .?!") for line in conversation.lines if line.speaker == "user"]
    if not _NARROWS.search(f"{question} {text}") or glossary.REPLACES.search(question):
        return text, ""
    written = Vocabulary(words(text))

    def is_kept(token: str) -> bool:
        return any(domain.names_something(word) and word in written for word in words(token))

    for place in reversed(range(len(asked))):
        tokens = asked[place].split()
        kept = [position for position, token in enumerate(tokens) if is_kept(token)]
        if not kept:
            continue
        later = [_ADDS_A_FILTER.fullmatch(turn) for turn in asked[place + 1 :]]
        parts = [" ".join(tokens[kept[-1] + 1 :]), *(found[1] for found in later if found and all(later))]
        lost = " ".join(part for part in parts if any(word.is_content and word not in written for word in words(part)))
        anchor = regex.search(rf"(?i)\b{regex.escape(tokens[kept[-1]])}\b", text)
        is_a_phrase = not any(word.key in glossary.NOT_IN_A_FILTER for word in words(lost))
        if lost and anchor and is_a_phrase and len(lost.split()) <= MOST_WORDS_RESTORED:
            opening = regex.sub(r"(?i)\b(?:those|these)\b", "the", text[: anchor.end()])
            return f"{opening} {lost}{text[anchor.end() :]}", lost
        break
    return text, ""
