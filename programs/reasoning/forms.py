"""Pieces of the forms that an embedded model's reply is held to, in llama.cpp's notation."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import regex

from rewright.programs.notation.statements import escaped
from rewright.programs.text.glossary import FUNCTION_WORDS

MOST_PIECES_IN_A_NAME = 12
PIECES_BEFORE, PIECES_AFTER = 4, 5

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
# A quote may not end inside "9.81" or "don't", where it would say something else.
_PIECE = regex.compile(rf"(?V1)(\s*)({_UNSPACED}|[\w--{_UNSPACED}]+(?:(?<=\d)[.,]\d[\w--{_UNSPACED}]*|['’]t\b)*|\S)")
_SENTENCE_END = regex.compile(r"(?<=\p{Ll}{3}[.!?])\s+(?=\p{Lu})|(?<=[。！？])")


def literal(text: str) -> str:
    plain = (sign if sign.isprintable() and sign not in '"\\' else f"\\U{ord(sign):08X}" for sign in text)
    return f'"{"".join(plain)}"'


def one_of(texts: Iterable[str]) -> str:
    return f"({' | '.join(map(literal, dict.fromkeys(texts)))})"


def words_up_to(characters: int) -> str:
    """A statement that holds no mark of the notation, and no `|`."""
    return rf"[^\n>;| \"] [^\n>;|]{{1,{characters}}}"


def quote_rules(passages: Iterable[str]) -> str:
    """Rules for `quote`: words in a row from one sentence, in quotes. The model can copy, but not invent."""
    rules: list[str] = []
    openings: list[tuple[str, str]] = []
    for sentence in _sentences(passages):
        onward = ""
        for piece in reversed(sentence):
            openings += [(escaped(piece.lstrip()), onward)] if _can_open(piece) else []
            rules.append(f"q{len(rules)} ::= {literal(escaped(piece))} {onward}")
            onward = f"q{len(rules) - 1}?"
    return "\n".join([r'quote ::= "\"" quoted "\""', *_choice("quoted", openings), *rules])


def mention_rules(text: str, *, quoted: bool) -> str:
    """Rules for `mention`: a name from the text, and if `quoted`, a fact that holds the words around it."""
    openings: list[tuple[str, str]] = []
    for sentence in _sentences(text.split("|")):
        for place, piece in enumerate(sentence):
            if _can_open(piece):
                rest = _any_number_of(sentence[place + 1 : place + MOST_PIECES_IN_A_NAME], can_end=lambda piece: True)
                fact = rf'" | F1: \"" {_around(sentence, place)} "\""' if quoted else ""
                openings.append((piece.lstrip(), f"{rest} {fact}"))
    return "\n".join(_choice("mention", openings))


def _around(sentence: list[str], place: int) -> str:
    starts = [start for start in range(max(place - PIECES_BEFORE, 0), place + 1) if _can_open(sentence[start])]
    heads = one_of(escaped("".join(sentence[start : place + 1]).lstrip()) for start in starts)
    after = [escaped(piece) for piece in sentence[place + 1 : place + 1 + PIECES_AFTER]]
    return f"{heads} {_any_number_of(after, can_end=_ends_a_phrase)}"


def _any_number_of(pieces: list[str], can_end: Callable[[str], bool]) -> str:
    """The first few of `pieces`, or none."""
    rule = ""
    for piece in reversed(pieces):
        if rule or can_end(piece):
            rule = f"{literal(piece)} {f'({rule})?' if rule and can_end(piece) else rule}"
    return f"({rule})?" if rule else ""


def _choice(name: str, openings: list[tuple[str, str]]) -> list[str]:
    """The engine tries each alternative against every token, so they are grouped by their first letter."""
    by_letter: dict[str, list[str]] = defaultdict(list)
    for text, onward in dict.fromkeys(openings):
        by_letter[text[0]].append(f"{literal(text[1:])} {onward}")
    first = " | ".join(f"{literal(letter)} {name}-{ord(letter)}" for letter in by_letter) or '"?"'
    return [f"{name} ::= {first}", *(f"{name}-{ord(one)} ::= {' | '.join(rest)}" for one, rest in by_letter.items())]


def _sentences(passages: Iterable[str]) -> list[list[str]]:
    """Each as its words and signs, with the space before them."""
    # Python takes a few control characters for spaces, and `regex` does not.
    sentences = dict.fromkeys(" ".join(part.split()) for passage in passages for part in _SENTENCE_END.split(passage))
    return [[" " * bool(space) + piece for space, piece in _PIECE.findall(sentence)] for sentence in sentences]


def _can_open(piece: str) -> bool:
    return piece.lstrip()[0].isalnum() or piece.lstrip()[0] in "_$€£@" or piece == " ."


def _ends_a_phrase(piece: str) -> bool:
    return (piece[-1].isalnum() and piece.strip() not in FUNCTION_WORDS) or piece[-1] in "_)]%"
