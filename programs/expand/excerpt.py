"""What a model is shown of a conversation: the phrases that hold the words which the turn may lean on."""

import heapq
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

from rewright.programs.expand.lists import is_named, newest_list, places_named
from rewright.programs.expand.phrases import MOST_TERMS_IN_A_PHRASE, Phrase, Said
from rewright.programs.text.glossary import NEGATIONS
from rewright.programs.text.history import Line

GAP = "; "
LINE_COST = 3
"""A speaker's label and a line break, in tokens."""
MOST_TERMS_KEPT_WHOLE = 18
BONUS = 0.3
LEAST_WORTH_OF_A_TOPIC = 0.3
WORTH_IF_NEEDED = 0.25
SHARE_IF_SHOWN = 0.1
_KEPT_IN_FRONT = NEGATIONS | {"the", "my"}


@dataclass(frozen=True)
class Room:
    """Sizes are estimates in tokens."""

    free: int
    """A conversation no larger than this is shown whole."""
    most: int
    least_gain: float
    """What a token must bring, in expected words of the rewrite."""
    topic_words: int = 0
    """So many of the likeliest words are named again, on a last line."""


SMALL = Room(free=66, most=86, least_gain=0.005, topic_words=5)
LARGE = Room(free=700, most=700, least_gain=0)


@dataclass
class _Piece:
    turn: int
    phrases: list[Phrase]
    bonus: float = 0

    def __post_init__(self) -> None:
        terms = [term for phrase in self.phrases for term in phrase.terms]
        self.stems = {term.stem for term in terms if term.is_content}
        size = sum(len(phrase.text.encode()) for phrase in self.phrases)
        self.cost = 1 + max(len(terms) + sum(term.rarity > 0.7 for term in terms), size // 5)


def excerpt(
    question: Said, turns: Sequence[Said], worth: Mapping[str, float], room: Room, needed: Collection[str] = ()
) -> list[Line]:
    """`worth` is each stem's. In training, the stems that are `needed` for the right rewrite are sure to be shown."""
    pieces, topic = _pieces(question, turns), []
    if sum(piece.cost for piece in pieces) > room.free:
        likeliest = sorted(worth, key=worth.__getitem__, reverse=True)[: room.topic_words]
        named = {stem for stem in likeliest if worth[stem] >= LEAST_WORTH_OF_A_TOPIC}
        topic = [Line("topic", _topic(turns, named))] if named else []
        left = {stem: max(one, WORTH_IF_NEEDED * (stem in needed)) for stem, one in worth.items()}
        pieces = _best(pieces, left | {stem: SHARE_IF_SHOWN * worth[stem] for stem in named}, room)
    shown = {id(phrase) for piece in pieces for phrase in piece.phrases}
    return [*(Line(turn.speaker, text) for turn in turns if (text := _joined(turn.phrases, shown))), *topic]


def _topic(turns: Sequence[Said], stems: set[str]) -> str:
    """The likeliest words, in the longest runs in which they were said. An excerpt does not show how they rank."""
    runs = [
        list(run)
        for turn in reversed(turns)
        for phrase in turn.phrases
        for is_wanted, run in groupby(phrase.terms, lambda term: term.is_content and term.stem in stems)
        if is_wanted
    ]
    left, texts = set(stems), []
    while runs and left:
        run = max(runs, key=lambda one: (len(left & {term.stem for term in one}), -len(one)))
        runs.remove(run)
        texts.append(run[0].text + "".join(term.gap + term.text for term in run[1:]))
        left -= {term.stem for term in run}
    return " ".join(GAP.join(texts).split())


def _pieces(question: Said, turns: Sequence[Said]) -> list[_Piece]:
    """A fragment borrows the user's last question, a reply the assistant's, and "#2" an item. Each stays whole."""
    is_a_reply = len(question.terms) <= 3 or not any(phrase.is_asked for phrase in question.phrases)
    places, listing = places_named(question), newest_list(turns)
    pieces = []
    for number, turn in enumerate(turns):
        block = None
        for sentence, group in groupby(turn.phrases, lambda phrase: phrase.sentence):
            phrases = list(group)
            is_newest, is_last = not turn.age and turn.speaker != "known", sentence == turn.phrases[-1].sentence
            size = sum(len(phrase.terms) for phrase in phrases)
            is_picked = turn is listing and phrases[0].block is not block and is_named(phrases[0].block, places)
            block = phrases[0].block
            if is_newest and turn.speaker == "user" and size <= MOST_TERMS_KEPT_WHOLE:
                pieces.append(_Piece(number, phrases, BONUS * (is_last or phrases[0].is_asked)))
            elif is_newest and is_last and is_a_reply and phrases[0].is_asked:
                start = 0 if size <= 2 * MOST_TERMS_KEPT_WHOLE else -2
                pieces += [_Piece(number, [phrase]) for phrase in phrases[:start]]
                pieces.append(_Piece(number, phrases[start:], BONUS))
            else:
                head = len(phrases) if is_picked and size <= MOST_TERMS_IN_A_PHRASE else 1
                pieces.append(_Piece(number, phrases[:head], BONUS * is_picked))
                pieces += [_Piece(number, [phrase]) for phrase in phrases[head:]]
    return pieces


def _best(pieces: Sequence[_Piece], worth: Mapping[str, float], room: Room) -> list[_Piece]:
    """Greedily, by what a piece adds for its size. A word that is already shown adds little."""
    left, opened, chosen, space = dict(worth), set[int](), list[_Piece](), room.most

    def cost(piece: _Piece) -> int:
        return piece.cost + LINE_COST * (piece.turn not in opened)

    def gain(piece: _Piece) -> float:
        return (piece.bonus + sum(left.get(stem, 0) for stem in sorted(piece.stems))) / (piece.cost + 1)

    waiting = [(-gain(piece), -place) for place, piece in enumerate(pieces)]
    heapq.heapify(waiting)
    while waiting:
        piece = pieces[-(place := heapq.heappop(waiting)[1])]
        if waiting and gain(piece) < -waiting[0][0]:
            heapq.heappush(waiting, (-gain(piece), place))
        elif gain(piece) < room.least_gain and chosen:
            break
        elif cost(piece) <= space:
            space -= cost(piece)
            chosen.append(piece)
            opened.add(piece.turn)
            left |= {stem: SHARE_IF_SHOWN * left.get(stem, 0) for stem in piece.stems}
    return chosen


def _joined(phrases: Sequence[Phrase], shown: set[int]) -> str:
    text, before = "", None
    for place, phrase in enumerate(phrases):
        if id(phrase) not in shown:
            continue
        opens_block = not place or phrases[place - 1].block is not phrase.block
        if text and before != place - 1:
            text = text.rstrip(" ,;:|.") + GAP
        elif text and opens_block:
            text = text.rstrip() + ("; " if text.rstrip()[-1].isalnum() else " ")
        text += f"{phrase.block.number}. " if opens_block and phrase.block.number else ""
        is_cut_off = before != place - 1 and not phrase.opens_sentence
        text, before = text + (_from_first_content(phrase) if is_cut_off else phrase.text), place
    return " ".join(text.split()).rstrip(" ,;|")


def _from_first_content(phrase: Phrase) -> str:
    """Small words that lead in from a phrase that is not shown say nothing. A negation does."""
    first = next((term for term in phrase.terms if term.is_content or term.key in _KEPT_IN_FRONT), phrase.terms[0])
    lead = list(takewhile(lambda term: term is not first, phrase.terms))
    is_plain = all(term.gap == " " for term in phrase.terms[1 : len(lead) + 1])
    return phrase.text.removeprefix("".join(f"{term.text} " for term in lead)) if is_plain else phrase.text
