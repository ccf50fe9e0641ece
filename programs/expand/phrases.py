"""A conversation cut into short phrases, which are the pieces that a model may be shown, and those into terms."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import regex

from rewright.programs.expand.rarity import rarity, unspaced_words
from rewright.programs.expand.structure import Block, Style, answer_blocks, plain_blocks
from rewright.programs.text.history import ends_of, known_within_reach, within_reach
from rewright.programs.text.lexicons import Lexicon, lexicon_of
from rewright.programs.text.words import UNSPACED, plain_form
from rewright.signatures.common import Turn

MOST_TERMS_IN_A_PHRASE = 7
MOST_TERMS_OF_A_USER = 120
MOST_TERMS_OF_AN_ANSWER = (700, 220, 120, 60)
"""For the newest answer, the one before it, and so on."""
LONGEST_TERM = 60

_SPACED = rf"[\w\p{{M}}--[{UNSPACED}]]"
_TERM = regex.compile(
    rf"(?V1)(\p{{Katakana}}[\p{{Katakana}}ー]*|[{UNSPACED}]+)|{_SPACED}+(?:(?:[.'’՞՛՜]|(?<=\d)[,:](?=\d)){_SPACED}+)*(?:[+#]+(?!\w))?"
)
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|es|ed|ing|(?<!s)s|e|y)$")
_SENTENCE_END = re.compile(r"[.!?։؟][\"”')]*\s|[。！？\n]")
_PAUSE = re.compile(r"[,;:|–—(]\s|\s[-(–—]|[)—，、；：]")
_LAST_SPACE = re.compile(r".*(?:\s|[，、；：。！？—])|", re.DOTALL)
_STEM_LETTERS = 6


@dataclass(slots=True)
class Term:
    text: str
    key: str
    stem: str
    rarity: float
    is_content: bool
    style: Style
    gap: str
    """What stands between it and the term before."""


@dataclass(slots=True)
class Phrase:
    block: Block
    sentence: int
    """Its number in the turn."""
    opens_sentence: bool
    follows_pause: bool
    text: str = ""
    terms: list[Term] = field(default_factory=list)
    is_asked: bool = False
    """Whether its sentence ends in a question mark."""


@dataclass
class Said:
    speaker: str
    age: int
    """0 for the speaker's newest turn."""
    phrases: list[Phrase]

    def __post_init__(self) -> None:
        self.terms = [term for phrase in self.phrases for term in phrase.terms]


def stem_of(key: str) -> str:
    """Rough, and the same for every language. Codes and numbers stay whole."""
    plain = key if key.isascii() else plain_form(key)
    return _ENDING.sub("", plain)[:_STEM_LETTERS] if plain.isalpha() else plain


def typed(text: str) -> Said:
    return Said("user", 0, _phrases(plain_blocks(text), _lexicon([text]), MOST_TERMS_OF_A_USER))


def conversation(question: str, history: Sequence[Turn], known_answers: Sequence[str]) -> tuple[Said, list[Said]]:
    """The question, and then the known answers and the turns, oldest first."""
    turns = [("known", fact) for fact in known_within_reach(known_answers)]
    turns += [(turn.role, turn.content) for turn in within_reach(history)]
    lexicon = _lexicon([question, *(text for _, text in turns[-2:])])
    ages = dict.fromkeys(("known", "user", "assistant"), 0)
    read = []
    for speaker, text in reversed(turns):
        age, most = ages[speaker], MOST_TERMS_OF_A_USER
        if speaker == "assistant":
            most = MOST_TERMS_OF_AN_ANSWER[min(age, len(MOST_TERMS_OF_AN_ANSWER) - 1)]
        blocks = (answer_blocks if speaker == "assistant" else plain_blocks)(ends_of(text))
        if phrases := _phrases(blocks, lexicon, most):
            read.append(Said(speaker, age, phrases))
            ages[speaker] += 1
    return Said("user", 0, _phrases(plain_blocks(question), lexicon, MOST_TERMS_OF_A_USER)), read[::-1]


def _lexicon(texts: Sequence[str]) -> Lexicon:
    start = " ".join(text[:300] for text in texts).casefold()
    return lexicon_of(regex.findall(rf"(?V1)[{UNSPACED}]|{_SPACED}+", start))


def _phrases(blocks: Sequence[Block], lexicon: Lexicon, most_terms: int) -> list[Phrase]:
    """Of a long turn, its start, its end, and the openings of its headings and items."""
    sizes = [sum(run.count(" ") + 1 for run, _ in block.runs) for block in blocks]
    found: list[Phrase] = []
    for place, (block, before) in enumerate(zip(blocks, accumulate(sizes, initial=0), strict=False)):
        stands_out = (block.number or block.kind == "heading") and before < 4 * most_terms
        if before < most_terms or stands_out or place == len(blocks) - 1:
            found += _cut(block, lexicon, found[-1].sentence + 1 if found else 0)
    kept, count = [], 0
    for place, phrase in enumerate(found):
        opens_block = not place or found[place - 1].block is not phrase.block
        is_closing = phrase.sentence == found[-1].sentence and place >= len(found) - 5
        if count < most_terms or is_closing or (opens_block and count < 2 * most_terms):
            kept.append(phrase)
            count += len(phrase.terms)
    return kept


def _cut(block: Block, lexicon: Lexicon, sentence: int) -> list[Phrase]:
    """At each pause, and in a long stretch before a small word, so that a name stays in one piece."""
    text = "".join(run for run, _ in block.runs)
    run_ends, run = list(accumulate(len(one) for one, _ in block.runs)), 0
    phrases: list[Phrase] = []
    starts, end = [], 0
    for start, written in _term_spans(text, lexicon):
        while start >= run_ends[run]:
            run += 1
        gap, key = text[end:start], written.casefold()
        if not key.isalnum():
            key = re.sub(r"['’]s$|[՞՛՜]", "", key)
        is_small = key in lexicon.function_words or (not key.isalnum() and _is_a_contraction(key, lexicon))
        is_content = not is_small or (len(written) > 1 and written.isupper())
        term = Term(written, key, stem_of(key), rarity(key, lexicon), is_content, block.runs[run][1], gap)
        last = phrases[-1].terms if phrases else []
        opens = not last or (
            gap != " " and _SENTENCE_END.search(gap) is not None and not _is_abbreviation(last[-1], gap)
        )
        pauses = gap != " " and _PAUSE.search(gap) is not None
        is_full = len(last) >= 2 * MOST_TERMS_IN_A_PHRASE or (is_small and gap == " " and _may_break_before(term, last))
        if opens or pauses or is_full:
            sentence += opens and bool(phrases)
            starts.append(end + len(_LAST_SPACE.match(gap)[0]) if phrases else 0)  # type: ignore[index]
            phrases.append(Phrase(block, sentence, opens, pauses))
        phrases[-1].terms.append(term)
        end = start + len(written)
    for phrase, first, following in zip(phrases, starts, [*starts[1:], len(text)], strict=False):
        phrase.text = re.sub(r"\s+", " ", text[first:following])
    asked = {phrase.sentence for phrase in phrases if re.search(r"[?？؟՞]", phrase.text)}
    for phrase in phrases:
        phrase.is_asked = phrase.sentence in asked
    return phrases


def _is_a_contraction(key: str, lexicon: Lexicon) -> bool:
    return key.endswith(("n't", "n’t")) or lexicon.function_words.issuperset(re.split("['’]", key))


def _may_break_before(small: Term, phrase: Sequence[Term]) -> bool:
    enough = MOST_TERMS_IN_A_PHRASE if small.key == "of" else MOST_TERMS_IN_A_PHRASE // 2
    return len(phrase) >= enough and phrase[-1].is_content


def _is_abbreviation(term: Term, gap: str) -> bool:
    """ "Dr. Amis", "J. Smith" and "e.g. this" go on."""
    return gap == ". " and ((len(term.text) <= 2 and term.text.istitle()) or term.key in ("e.g", "i.e", "vs", "mrs"))


def _term_spans(text: str, lexicon: Lexicon) -> Iterator[tuple[int, str]]:
    for match in _TERM.finditer(text):
        start = match.start()
        for word in unspaced_words(match[0], lexicon) if match[1] else (match[0],):
            if len(word) <= LONGEST_TERM:
                yield start, word
            start += len(word)
