"""Entity preservation: whatever the question names is in the query, and nobody else is.

Capitals cannot be trusted to mark a name, and a small model's list of names has gaps. So in a short English question
every word counts as a possible name, unless it is a word that people ask with.
"""

from collections import Counter
from itertools import dropwhile, pairwise, takewhile

import regex

from rewright.programs.search import glossary
from rewright.programs.search.keywords import Keywords, key, keywords
from rewright.programs.text.glossary import AUXILIARIES, NEGATIONS, PERSONAL_PRONOUNS, word_set
from rewright.programs.text.languages import in_latin_letters, is_english, scripts_in, sounds_alike

MOST_WORDS_KEPT_WHOLE = 14
MOST_REFERENTS = 2
_PRONOUNS = PERSONAL_PRONOUNS | word_set("él ella он она они его её ее 他 她")
_SENTENCE = regex.compile(r"(?<=[.!?։。！？:])\s+|\n")
_BEFORE_A_NAME = {"did", "does", "has", "told", "asked", "met", "with"} | glossary.TITLES | glossary.ROLES
_AFTER_A_NAME = {"said", "says", "told", "thinks", "promised", "announced", "claims", "claimed", "wants"}
_CAPITALISED_RUN = regex.compile(r"\b\p{Lu}[\w-]*(?: (?:of |de )?\p{Lu}[\w-]*)*")
_ENTITY_SEPARATOR = regex.compile(r"[,;|，、]")


class Asked:
    """A question's words, and which of them a query must keep."""

    def __init__(self, question: str, named_by_model: str, conversation: str) -> None:
        sentences = [keywords(sentence) for sentence in _SENTENCE.split(question)]
        self.words = [word for sentence in sentences for word in sentence]
        self.english = is_english(question)
        self.in_question, self.in_conversation = Keywords(self.words), Keywords(keywords(conversation))
        self._last_named = _names_in_an_answer(conversation.rpartition("\n")[2])
        self._uses_capitals = question.lstrip()[:1].isupper()
        claimed = [word for entity in _ENTITY_SEPARATOR.split(named_by_model) for word in keywords(entity)]
        self._claimed = [word for word in claimed if not _is_small(word) and key(word) != "none"]
        self._title_case = question.istitle() and len(self.words) > 3
        listed = Keywords(self._claimed)
        self.names = {word for sentence in sentences for word in self._names_in(sentence, listed)}
        self.names |= {word for word in self._claimed if _is_han(word) and word in question}

    def lost_from(self, query: list[str]) -> list[str]:
        """The question's words that the query must have and has not, in the question's order."""
        found = Keywords(query)
        lost = self._lost_in_english(found) if self.english else self._lost_in_translation(query, found)
        if any(key(word) in _PRONOUNS for word in takewhile(lambda word: word not in self.names, self.words)):
            referents = [word for word in self._claimed if self.in_conversation.has_exactly(word)]
            knows_who = any(map(self.in_conversation.has_exactly, self._new_names(query)))
            if not (referents or knows_who) and len(self._last_named) <= MOST_REFERENTS:
                referents = [word for name in self._last_named for word in name]
            lost += [word for word in referents if not _spelt_in(word, query, found)]
        return list(dict.fromkeys(lost))

    def guessed_in(self, query: list[str], identity: Keywords) -> list[str]:
        """The query's names that nobody said, such as a surname added to a first name."""
        known = (self.in_question, self.in_conversation, identity)
        spelt_out = self._spelt_out_in(query)
        unknown = [
            place
            for place, word in enumerate(query)
            if word[0].isupper() and place not in spelt_out and not any(source.has(word) for source in known)
        ]
        if self.english:
            return [query[place] for place in unknown if not self.in_question.has_respelt(query[place])]
        # A translation has new capitals of its own, so only one that follows a name is taken for a guess.
        said = [place for place, word in enumerate(query) if any(sounds_alike(word, name) for name in self.names)]
        return [query[place] for place in unknown if place - 1 in said and not self._sounds_asked(query[place])]

    def _new_names(self, query: list[str]) -> list[str]:
        return [word for word in query if word[0].isupper() and not self.in_question.has(word)]

    def _names_in(self, sentence: list[str], claimed: Keywords) -> list[str]:
        names = []
        for place, word in enumerate(sentence):
            inside_a_sentence = place > 0 and not self._title_case and word != "I"
            marked = (word[0].isupper() and inside_a_sentence) or word[1:] != word[1:].lower()
            # "Will" and "May" are small words too, so the model's list is asked about them where no verb can stand.
            follows_a_verb = place > 0 and key(sentence[place - 1]) in AUXILIARIES and key(word) in ("will", "may")
            if marked or follows_a_verb or (claimed.has_exactly(word) and not _is_small(word)):
                names.append(word)
        return names

    def _lost_in_english(self, found: Keywords) -> list[str]:
        needed = [word for word in self.words if not _is_small(word)]
        if len(needed) > MOST_WORDS_KEPT_WHOLE:
            needed = self._likely_names()
        elif self._uses_capitals:
            needed = [word for word in needed if not word.endswith(("ing", "ed"))] + self._likely_names()
        needed_words, lost = set(needed), []
        for word in self.words:
            if word in self.names:
                kept = found.has_exactly(word) or (key(word) in glossary.ROLES and found.has(word))
                kept = kept or (word.islower() and found.has(word) and key(word).endswith(("ing", "ed", "s")))
            else:
                kept = word not in needed_words or found.has(word) or found.has_respelt(word)
                kept = kept or (word in glossary.ABBREVIATIONS and found.has(glossary.ABBREVIATIONS[word]))
            if not kept:
                lost.append(word)
        return lost

    def _likely_names(self) -> list[str]:
        """In a long question: roles with the words that say which, and words that stand where a name would."""
        likely = []
        keys = ["", "", *map(key, self.words), ""]
        for word, two_before, before, after in zip(self.words, keys, keys[1:], keys[3:], strict=False):
            in_a_role = glossary.ROLES & {key(word), after} or (
                two_before in glossary.ROLES and before in ("of", "for")
            )
            if in_a_role or before in _BEFORE_A_NAME or after in _AFTER_A_NAME:
                likely.append(word)
        return [word for word in likely if not _is_small(word) and key(word) not in NEGATIONS]

    def _lost_in_translation(self, query: list[str], found: Keywords) -> list[str]:
        lost = []
        for place, word in enumerate(self.words):
            roles = _roles_in(word)
            for role, english in roles.items():
                if not found.has_exactly(word) and not any(map(found.has, english)):
                    lost.append(role if _is_han(word) else word)
            # Outside Spanish, a capital at the very start may be a name as well as a verb.
            opens = place == 0 and word[0].isupper() and not _is_small(word) and "LATIN" not in scripts_in(word)
            is_number = word.isdigit()
            if (word in self.names or opens or is_number) and not roles and not _spelt_in(word, query, found):
                lost.append(word)
        unspaced = sorted(name for name in self.names if _is_han(name) and name not in self.words)
        return lost + [name for name in unspaced if not _roles_in(name) and not _spelt_in(name, query, found)]

    def _sounds_asked(self, word: str) -> bool:
        return any(sounds_alike(word, asked) for asked in self.words) or any(_is_han(name) for name in self.names)

    def _spelt_out_in(self, query: list[str]) -> set[int]:
        """The places of words whose initials make one of the question's acronyms."""
        large = [place for place, word in enumerate(query) if not _is_small(word)]
        initials = "".join(key(query[place])[:1] or " " for place in large)
        acronyms = {key(word) for word in self.words if 1 < len(word) < 7 and word[1:] != word[1:].lower()}
        starts = ((initials.find(acronym), len(acronym)) for acronym in acronyms)
        return {place for start, length in starts if start >= 0 for place in large[start : start + length]}


def _names_in_an_answer(text: str) -> list[list[str]]:
    """The runs of capitalised words. A single one that only opens a sentence is no name."""
    names: list[list[str]] = []
    for found in _CAPITALISED_RUN.finditer(text):
        run = list(dropwhile(_is_small, keywords(found[0]) if not found[0].isupper() else [found[0]]))
        opens_sentence = not text[: found.start()].rstrip(" ")[-1:].isalnum() and found[0] == "".join(run)
        if run and not opens_sentence and not any(set(run) <= set(name) for name in names):
            names.append(run)
    return names


def restore(lost: list[str], asked: Asked, query: list[str]) -> list[str]:
    """Put each lost word beside its neighbour in the question, so that "Lionel" lands before "Messi"."""
    query, keys = list(query), list(map(key, query))
    uses = Counter(keys)
    following, preceding = dict(pairwise(asked.words)), {word: before for before, word in pairwise(asked.words)}
    for word in reversed(lost):
        after, before = key(following.get(word, "")), key(preceding.get(word, ""))
        place = _last_place(after, keys, uses) if uses[after] else _last_place(before, keys, uses) + 1
        query.insert(place, in_latin_letters(word) if asked.english and word in asked.names else word)
        keys.insert(place, key(query[place]))
        uses[keys[place]] += 1
    return query


def _last_place(wanted: str, keys: list[str], uses: Counter[str]) -> int:
    """-1 if it has none. Words are restored from the end, so a neighbour is soon found from the start."""
    place = -1
    for _ in range(uses[wanted]):
        place = keys.index(wanted, place + 1)
    return place


def _is_small(word: str) -> bool:
    return word.casefold() in glossary.ASKING_WORDS


def _is_han(word: str) -> bool:
    return regex.match(r"\p{Han}", word) is not None


def _roles_in(word: str) -> dict[str, list[str]]:
    start, is_han = word.casefold(), _is_han(word)
    roles = glossary.ROLES_IN_OTHER_LANGUAGES.items()
    found = {
        role: english.split("|") for role, english in roles if (role in word if is_han else start.startswith(role))
    }
    return found if is_han else dict(list(found.items())[:1])


def _spelt_in(name: str, query: list[str], found: Keywords) -> bool:
    """Whether the query has a name as typed, or in another script."""
    if found.has_exactly(name):
        return True
    if name.isdigit() or scripts_in(name) == {"LATIN"}:
        return False
    spellings = [*query, *map("".join, pairwise(query))] if _is_han(name) else query
    return any(sounds_alike(name, word) for word in spellings)
