"""What a retriever is given: each thing asked, with the conversation's most telling terms. It needs no generation."""

from collections import defaultdict
from itertools import pairwise

import regex

from rewright.programs.checks.rewrites import is_question
from rewright.programs.checks.secrets import Screen
from rewright.programs.expand.phrases import Term, typed
from rewright.programs.expand.reading import Reading
from rewright.programs.expand.sentences import sentences
from rewright.signatures.expand import ExpandRequest
from rewright.signatures.limits import MOST_QUERIES

MOST_QUERY_CHARACTERS = 400
MOST_TERMS = 6
LEAST_SCORE = 0.03
LEAST_SCORE_IF_LEFT_ALONE = 0.2
LEAST_SCORE_IN_A_SHORT_CHAT = 0.25
"""The model read all of it, so its rewrite lacks little, and more terms would find the last answer's passage again."""
MOST_TERMS_IN_A_SHORT_CHAT = 40
WEIGHT_OF_REPETITION = 0.18
WEIGHT_OF_THE_TURN_BEFORE = 0.7
NEW_TOPIC = 0.5
NOTHING_TO_LOOK_UP = 0.6
_MAY_BE_PRIVATE = regex.compile(r"^\d|\d{4}|(?=.*\d).{9}")
_LEADS_ON = regex.compile(r"(?i)^(?:(?:and|also|plus|btw)\b[, ]*)+")


def queries(reading: Reading, rewritten: str, *, stands_alone: bool) -> list[str]:
    """`stands_alone` says that a model found nothing to take from the conversation."""
    marks, is_rewritten = reading.marks, rewritten != reading.question
    if stands_alone and marks.nothing_to_look_up > NOTHING_TO_LOOK_UP:
        return []
    things = _things_asked(_without_secrets(reading, rewritten))
    is_new_topic = not is_rewritten and marks.changes_topic > NEW_TOPIC
    terms = [] if is_new_topic else telling_terms(reading, rewritten, stands_alone=stands_alone)
    # Beside a question that was rewritten, one that was not is on a subject of its own.
    return [
        _within_limit(thing, [] if is_rewritten and len(things) > 1 and thing in reading.question else terms)
        for thing in things
    ]


def plain_queries(reading: Reading) -> list[str]:
    """The question as typed, for when the task is switched off."""
    text = _without_secrets(reading, reading.request.question)
    return [_within_limit(text, [])] if text.strip() else []


def _without_secrets(reading: Reading, text: str) -> str:
    """The question's own. It may be the bare answer to the last turn's "What is your password?"."""
    asked = ExpandRequest.model_construct(history=reading.request.history[-1:], question=reading.request.question)
    return str(Screen(asked, ("history", "question")).cleared(text))


def telling_terms(reading: Reading, rewritten: str, *, stands_alone: bool) -> list[str]:
    """Ranked by their rarity, and by the marker's chances that a right rewrite or the answer has them."""
    present = {term.stem for text in (rewritten, reading.question) for term in typed(text).terms}
    every = [term for turn in reading.turns for term in turn.terms]
    private = {one.stem for before, term in pairwise(every) if term.gap == "@" for one in (before, term)}
    spelling: dict[str, Term] = {term.stem: term for term in every if term.is_content}
    is_read_whole = rewritten != reading.question and len(every) <= MOST_TERMS_IN_A_SHORT_CHAT
    repeated = {} if stands_alone or is_read_whole else _repetition(reading)
    scores = {
        stem: (reading.worth[stem] + reading.marks.in_answer[stem]) / 2 * term.rarity + repeated.get(stem, 0)
        for stem, term in spelling.items()
        if stem in reading.worth and stem not in present | private and not _MAY_BE_PRIVATE.search(term.text)
    }
    least = LEAST_SCORE_IF_LEFT_ALONE if stands_alone else LEAST_SCORE_IN_A_SHORT_CHAT if is_read_whole else LEAST_SCORE
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:MOST_TERMS]
    return [term.text for stem, term in spelling.items() if stem in best and scores[stem] >= least]


def _repetition(reading: Reading) -> dict[str, float]:
    """A rare word that was said often and lately counts for something, even where the marker passes it over."""
    weights: dict[str, float] = defaultdict(float)
    for age, turn in enumerate(reversed(reading.turns)):
        for term in turn.terms:
            weights[term.stem] += term.is_content * term.rarity * WEIGHT_OF_THE_TURN_BEFORE**age
    scale = WEIGHT_OF_REPETITION * (1 - reading.marks.changes_topic) / (max(weights.values(), default=0) or 1)
    return {stem: weight * scale for stem, weight in weights.items()}


def _things_asked(text: str) -> list[str]:
    """What the user states goes with each of their questions."""
    said = sentences(text)
    asked = [one for one in said if is_question(one) and _has_a_subject(one)]
    if not 1 < len(asked) <= MOST_QUERIES:
        return [text] if typed(text).terms else []
    stated = [one for one in said if not is_question(one)]
    return list(dict.fromkeys(" ".join([*stated, _LEADS_ON.sub("", one)]) for one in asked))


def _has_a_subject(question: str) -> bool:
    terms = typed(question).terms
    return len(terms) > 2 and any(term.is_content and term.rarity > 0.3 for term in terms)


def _within_limit(text: str, terms: list[str]) -> str:
    """Of a long text, its start and its end, where the question mostly stands."""
    added = "".join(f" {term}" for term in terms if len(term) <= 30)
    text, room = " ".join(text.split()), MOST_QUERY_CHARACTERS - len(added)
    if len(text) > room:
        start, end = text[: room // 2], text[-(room // 2 - 1) :]
        text = f"{start.rpartition(' ')[0] or start} {end.partition(' ')[2] or end}"
    return text + added
