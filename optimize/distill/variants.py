"""Further examples, made from given ones by changes whose effect on the right reply is known."""

from collections.abc import Callable, Iterator
from random import Random
from string import ascii_lowercase
from typing import Any, NamedTuple

import regex


class Case(NamedTuple):
    request: dict[str, Any]
    reply: dict[str, Any]

    def asking(self, **fields: Any) -> "Case":
        return Case(self.request | fields, self.reply)

    def replying(self, **fields: Any) -> "Case":
        return Case(self.request, self.reply | fields)


Change = Callable[[Case, Case, Random], Case | None]
"""Takes a case, and an unrelated one to borrow from."""

_NAME = regex.compile(r"(?<=\w[ ,] ?)\p{Lu}\p{Ll}{3,}\b")
_ODD_LETTERS = "łøñíõšžćęğıåāšř"
_SYMBOLS = ("*", "**", "--", "=", "==", "===", "!=", "<", "<=", ">=", ">>", "&&", "||", "+=", "::", "//", "~", "__")
_ODD_NAMES = ("Արամ", "Лариса", "小林", "Δήμητρα", "سارة")


def variants(task: str, case: Case, other: Case, chance: Random) -> Iterator[Case]:
    for change, share in _CHANGES[task]:
        if chance.random() < share and (changed := change(case, other, chance)) and changed != case:
            yield changed


def _texts_changed(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        kept = ("role", "domain", "specificity", "verdict", "kind")
        return {name: one if name in kept else _texts_changed(one, change) for name, one in value.items()}
    if isinstance(value, list):
        return [_texts_changed(one, change) for one in value]
    return change(value) if isinstance(value, str) else value


def _unknown_name(case: Case, other: Case, chance: Random) -> Case | None:
    """A name that the fast model has never met, perhaps with letters that it has no token for, is to be copied."""
    written = case.reply.get("rewritten") or case.reply.get("keywords") or " ".join(case.reply.get("options", []))
    names = [name for name in _NAME.findall(written) if name in str(case.request)]
    if not names or (name := chance.choice(names)) in case.reply.get("context", ""):
        return None
    new = "".join(chance.choice("bcdfghjklmnprstvz") + chance.choice("aeiouy") for _ in range(chance.randint(2, 4)))
    place = chance.randrange(len(new))
    new = chance.choice([new, *[new[:place] + chance.choice(_ODD_LETTERS) + new[place:]] * 3]).title()
    new = chance.choice(_ODD_NAMES) if chance.random() < 0.15 else new
    return Case(*(_texts_changed(side, lambda text: regex.sub(rf"\b{name}\b", new, text)) for side in case))


def _with_code(case: Case, other: Case, chance: Random) -> Case | None:
    """Symbols in a question are to be copied, however they run together."""
    question, rewritten = case.request["question"], case.reply["rewritten"]
    shared = [word for word in regex.findall(r"(?<= )[a-z]{4,}\b", question) if rewritten.count(word) == 1]
    if rewritten == question or not shared or (word := shared[-1]) in str(case.request["history"]):
        return None
    one, another = chance.sample(_SYMBOLS, 2)
    number = chance.randint(2, 99)
    code = chance.choice(
        (
            f"{one}{word}",
            f"{word} {one} {number}",
            f"{one} or {another}",
            f"{word}{one}{number} {another} x",
            f"-{number} {word}",
        )
    )
    return case.asking(question=question.replace(word, code)).replying(rewritten=rewritten.replace(word, code))


def _already_rewritten(case: Case, other: Case, chance: Random) -> Case:
    return case.asking(question=case.reply["rewritten"])


def _new_topic(case: Case, other: Case, chance: Random) -> Case | None:
    """A conversation's first question is sure to stand alone."""
    opening = next((turn["content"] for turn in other.request["history"] if turn["role"] == "user"), None)
    if opening is None or other.request["known_answers"]:
        return None
    return case.asking(question=opening).replying(rewritten=opening)


def _after_another_topic(case: Case, other: Case, chance: Random) -> Case | None:
    if case.request.get("known_answers") or not (case.request["history"] or case.reply.get("verdict") == "clear"):
        return None
    return case.asking(history=other.request["history"] + case.request["history"])


def _without_answers(case: Case, other: Case, chance: Random) -> Case:
    return case.asking(history=[turn for turn in case.request["history"] if turn["role"] == "user"])


def _typed_in_haste(case: Case, other: Case, chance: Random) -> Case:
    return Case(*(_texts_changed(side, lambda text: text.lower().rstrip("?.") or text) for side in case))


def _asked_in_haste(case: Case, other: Case, chance: Random) -> Case:
    hasty = case.asking(question=case.request["question"].lower().rstrip("?."))
    return hasty if case.request["history"] else hasty.replying(named=case.reply.get("named", "").lower())


def _in_another_script(case: Case, other: Case, chance: Random) -> Case | None:
    """The fast model is shown no question, and still gives the persona's country."""
    country = case.reply.get("context", "none").partition(",")[0]
    if country == "none":
        return None
    reply = {"named": "none", "keywords": "none", "about_persona": "no", "context": country}
    return Case(case.request | {"question": _ODD_NAMES[0]}, reply)


def _with_typos(case: Case, other: Case, chance: Random) -> Case | None:
    query = case.request["query"]
    if chance.random() < 0.5 and query[1:].islower():
        query = query.lower().rstrip("?.")
    right = case.reply.get("rewritten", "")
    plain = set(regex.findall(r"\b[a-z]{3,}\b", right[:1].lower() + right[1:]))
    candidates = sorted(plain.intersection(regex.findall(r"\w+", query)))
    for word in chance.sample(candidates, min(len(candidates), chance.choice((1, 1, 2, 2, 3)))):
        query = regex.sub(rf"\b{word}\b", _mistyped(word, chance), query, count=1)
    return case.asking(query=query) if candidates else None


def _mistyped(word: str, chance: Random) -> str:
    place = chance.randrange(1, len(word) - 1)
    start, letter, end = word[:place], word[place], word[place + 1 :]
    slip = chance.choice("aeiou" if letter in "aeiouy" else ascii_lowercase)
    slips = [start + rest for rest in (end, end[0] + letter + end[1:], slip + end, letter + letter + end)]
    return chance.choice([*slips, word[0] + regex.sub(r"[aeiou](?=.)|(.)(?=\1)", "", word[1:], count=1)])


def _asked_in_full(case: Case, other: Case, chance: Random) -> Case | None:
    """A question that was clear with no history takes nothing from one."""
    if other.request["history"] or other.reply.get("verdict") != "clear" or not case.request["history"]:
        return None
    return other.asking(history=case.request["history"])


def _without_a_profile(case: Case, other: Case, chance: Random) -> Case | None:
    return case.asking(domain="general") if case.request["domain"] != "equity" else None


_CHANGES: dict[str, tuple[tuple[Change, float], ...]] = {
    "expand": (
        (_unknown_name, 0.2),
        (_with_code, 0.15),
        (_already_rewritten, 0.12),
        (_new_topic, 0.1),
        (_after_another_topic, 0.1),
        (_without_answers, 0.2),
        (_typed_in_haste, 0.08),
    ),
    "search": ((_unknown_name, 0.5), (_asked_in_haste, 0.25), (_in_another_script, 0.08)),
    "analyze": (
        (_unknown_name, 0.4),
        (_with_typos, 0.9),
        (_with_typos, 0.4),
        (_asked_in_full, 0.3),
        (_after_another_topic, 0.2),
        (_without_a_profile, 0.15),
    ),
}
