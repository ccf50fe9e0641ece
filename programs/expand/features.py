"""What the marker is told about each term of a conversation. A change here needs the marker trained again."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from rewright.programs.expand.lists import is_named, newest_list, places_named
from rewright.programs.expand.phrases import Said, Term

_KINDS = ("heading", "item", "table head", "row", "code")

Row = tuple[float, ...]


def term_features(question: Said, turns: Sequence[Said]) -> NDArray[np.float32]:
    """A row for each term of `turns`, and then for each of the question's."""
    everything, asked = (*turns, question), _weights(question.terms)
    places = places_named(question)
    terms = [term for turn in everything for term in turn.terms]
    phrase_sizes = [len(phrase.terms) for turn in everything for phrase in turn.phrases]
    of_phrases = [row for turn in everything for row in _phrase_features(turn, asked, places)]
    rows = {stem: row for row, stem in enumerate(dict.fromkeys(term.stem for term in terms))}
    pairs = Counter(pairwise(term.stem for term in terms))
    of_terms = [row for turn in everything for row in _own_features(turn, pairs)]
    return np.hstack(
        [
            np.repeat(_array(_turn_features(question, turns, places)), [len(turn.terms) for turn in everything], 0),
            np.repeat(_array(of_phrases), phrase_sizes, 0),
            _array(_stem_features(rows, asked, turns))[[rows[term.stem] for term in terms]],
            _array(of_terms),
        ]
    )


def _array(rows: Sequence[Row]) -> NDArray[np.float32]:
    return np.fromiter(chain.from_iterable(rows), np.float32).reshape(len(rows), -1)


def _turn_features(question: Said, turns: Sequence[Said], places: set[int]) -> list[Row]:
    asked = _weights(question.terms)
    newest = _weights([term for turn in turns if not turn.age and turn.speaker != "known" for term in turn.terms])
    first = next((turn for turn in turns if turn.speaker == "user"), None)
    listing = newest_list(turns)
    return [
        (
            *(turn.speaker == speaker and turn is not question for speaker in ("user", "assistant", "known")),
            *(turn.age == age and turn.speaker != "known" for age in (0, 1, 2)),
            math.log1p(turn.age) / 2,
            turn is question,
            turn is first,
            turn is listing,
            math.log1p(len(turn.terms)) / 4,
            math.log1p(len(turns)) / 3,
            _share(asked, own := _weights(turn.terms)),
            _share(own, newest),
            bool(places),
        )
        for turn in (*turns, question)
    ]


def _phrase_features(turn: Said, asked: dict[str, float], places: set[int]) -> Iterator[Row]:
    before = None
    for sentence, group in groupby(turn.phrases, lambda phrase: phrase.sentence):
        phrases, pauses = list(group), 0
        overlap = _share(asked, _weights([term for phrase in phrases for term in phrase.terms]))
        for place, phrase in enumerate(phrases):
            block, pauses = phrase.block, pauses + phrase.follows_pause * bool(place)
            yield (
                *[block.kind == kind for kind in _KINDS],
                block is not before,
                block.number == 1,
                is_named(block, places),
                sentence == 0,
                sentence == turn.phrases[-1].sentence,
                phrase.is_asked,
                overlap,
                math.log1p(place) / 2,
                min(pauses, 4) / 4,
                pauses + 1 in places,
            )
            before = block


def _own_features(turn: Said, pairs: Counter[tuple[str, str]]) -> Iterator[Row]:
    position, before = 0, ""
    for phrase in turn.phrases:
        for index, term in enumerate(phrase.terms):
            text, style = term.text, term.style
            yield (
                style == "bold",
                style == "code",
                style == "link",
                term.is_content,
                term.rarity,
                min(len(text), 12) / 12,
                text[0].isupper() and bool(index or not phrase.opens_sentence),
                text[0].isupper(),
                text[1:] != text[1:].lower(),
                text[0].isdigit(),
                not text.isalpha(),
                text[-1] == "s",
                not index and phrase.opens_sentence,
                not index and phrase.follows_pause,
                term.gap in ("-", "", "/"),
                pairs.get((before, term.stem), 0) > 1,
                math.log1p(position) / 5,
                position / len(turn.terms),
            )
            position, before = position + 1, term.stem


def _stem_features(stems: Iterable[str], asked: dict[str, float], turns: Sequence[Said]) -> list[Row]:
    """Who said a word, how often and how lately."""
    counts: dict[str, dict[str, dict[int, int]]] = {one: defaultdict(dict) for one in ("user", "assistant", "known")}
    for turn in turns:
        for stem, count in Counter(term.stem for term in turn.terms).items():
            counts[turn.speaker][stem][turn.age] = count
    oldest = max((turn.age for turn in turns if turn.speaker == "user"), default=0)

    def described(stem: str, users: dict[int, int], answers: dict[int, int]) -> Row:
        return (
            stem in asked,
            math.log1p(answers.get(0, 0)),
            math.log1p(answers.get(1, 0)),
            0 in users,
            1 in users,
            oldest in users,
            math.log1p(len(users)),
            math.log1p(len(answers)),
            len(answers) / (oldest + 1),
            math.log1p(sum(users.values()) + sum(answers.values())) / 2,
            1 / (1 + min(users)) if users else 0,
            1 / (1 + min(answers)) if answers else 0,
            bool(users and answers) and max(users) >= max(answers),
            bool(users and answers) and max(users) < max(answers),
            stem in counts["known"],
        )

    return [described(stem, counts["user"][stem], counts["assistant"][stem]) for stem in stems]


def _weights(terms: Sequence[Term]) -> dict[str, float]:
    return {term.stem: term.rarity for term in terms if term.is_content}


def _share(part: dict[str, float], whole: dict[str, float]) -> float:
    return sum(weight for stem, weight in part.items() if stem in whole) / (sum(part.values()) + 0.3)
