"""Finds keys, tokens, passwords and card numbers: by a form that their issuer fixes, or by the label before them."""

from collections.abc import Iterator
from itertools import pairwise

import regex

Span = tuple[int, int]

_ISSUED = regex.compile(
    r"""(?x)(?<![A-Za-z0-9_-])(?:
      (?:[sr]k[-_]|(?:gh[pousr]|github_pat|hf|npm|gsk|whsec|shpat|dop_v1|r8)_|(?:glpat|xox[a-z]|xapp|xai|pypi|pplx)-)
        (?=[\w-]{0,200}?(?:\d|[A-Z]|[a-z]{20}))[A-Za-z0-9_-]{16,}+
    | (?:AKIA|ASIA)[A-Z0-9]{16}\b
    | (?:AIza|ya29\.|SG\.)[\w.-]{30,}(?<!\.)
    | eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+
    | -----BEGIN[A-Z ]{0,30}PRIVATE[ ]KEY[A-Z ]{0,10}-----
        (?:(?:\s|\\n)*+(?:[A-Za-z0-9+/=]{20,}+|[A-Za-z0-9+/=]*+(?=(?:\s|\\n)*+-----END)))*+
        (?:(?:\s|\\n)*+-----END[A-Z ]{1,50}-----)?
    )"""
)
_IN_A_LINK = regex.compile(r"(?<=://[^\s/:@]{0,100}:)[^\s/]{1,200}(?=@[\w\[])")
_LONG_RUN = regex.compile(r"(?<![\w/+-])[A-Za-z0-9][A-Za-z0-9+/_-]{31,}+={0,2}")
_DIGITS = regex.compile(r"(?<![\w.+-])(?![01789])\d{4,19}+(?:[\p{Zs}.-]{1,3}\d{3,7}+){0,5}")
_GROUP = regex.compile(r"\d+")
_CARD = regex.compile(r"4\d{15}(?:\d{3})?|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[068]\d{12}|(?:35|6\d)\d{14}(?:\d{3})?")

_PASSWORD = (
    r"pass(?:word|wd|phrase|code)|pwd|pw|contraseña|passwort|kennwort|mot[ ]de[ ]passe|senha|пароль|գաղտնաբառը?|密码"
)
_CODE = r"pin(?:[ ]code|[ ]number)?|cv[vc]2?|security[ ]code"
_KEY = (
    r"(?:api|access|secret|private|auth|licen[cs]e|account|subscription)[ _-]?key|secret|token|bearer|(?<=n:[ ])basic"
)
_LABELLED = regex.compile(
    rf"""(?xi)
    (?:(?<!\p{{L}})|(?-i:(?<=\p{{Ll}})(?=\p{{Lu}})|(?<=\b\p{{Lu}}{{2,8}})(?=PASSWORD))|(?=密))
    (?:(?P<password>{_PASSWORD})|(?P<code>{_CODE})|(?P<key>{_KEY})|key)(?![\p{{Latin}}\p{{Cyrillic}}\d_])["'*]{{0,2}}
    (?:(?P<assigned>[ ]?(?:=>?|[:：])\*{{0,2}}[ ]{{0,3}})
      |(?:[ ](?:for|of|on)(?:[ ]\S{{1,40}}){{1,3}}?)?
        (?P<said>[ ](?:is|was|to|es|ist|est|é|[-–—]):?[ ](?:now[ ]|still[ ])?|是)
      |(?P<asked>[^\n?]{{0,40}}[?:]\n)(?=\S+$)
      |[ ])
    (?=(?P<quote>["'`“‘]|\*\*)(?P<value>[^\n"'`”’]{{1,200}}?)(?:["'`”’]|\*\*)|(?P<value>[^\s"'`，。]{{1,512}}))
    """,
    regex.MULTILINE,
)
_STANDS_FOR_ONE = regex.compile(
    r"[$<{\[%]\{?[A-Za-z_][A-Za-z_ -]*[>}\]%]*|[*xX.•_-]+|[A-Z_]+_[A-Z_]+|[\w.]+[(\[].*|\w+://.*"
)
_NEXT_PARAMETER = regex.compile(r"&\w+=.*")
_A_WORD = regex.compile(r"(?:\p{Lu}?\p{Ll}+|\p{Lu}+)(?:[-/'’.](?:\p{Lu}?\p{Ll}+|\p{Lu}+))*|\p{Lo}+")
_A_QUANTITY = regex.compile(r"\d{1,3}(?:[-+.]\w*)*|(?:19|20)\d\d(?:-\d\d)*")
_SHORTEST_PASSWORD, _SHORTEST_KEY, _SHORTEST_BARE_KEY = 4, 8, 16
_LEAST_RANDOM_SHARE = 0.3
AROUND_A_VALUE = ".,;:?!()[]{}<>*\"'`“”‘’"


def secrets_in(text: str) -> Iterator[Span]:
    """In no order, and they may overlap."""
    yield from (found.span() for form in (_ISSUED, _IN_A_LINK) for found in form.finditer(text))
    yield from (found.span() for found in _LONG_RUN.finditer(text) if _is_random(found[0], text, found.start()))
    yield from filter(None, map(_card, _DIGITS.finditer(text, overlapped=True)))
    yield from filter(None, map(_labelled_value, _LABELLED.finditer(text)))


def _is_random(run: str, text: str, start: int) -> bool:
    """Digits, capitals and small letters follow each other as in no name. In a link, that is a document's id."""
    kinds = ["9" if sign.isdigit() else "A" if sign.isupper() else "a" for sign in run if sign.isalnum()]
    changes = sum(before != after and before + after != "Aa" for before, after in pairwise(kinds))
    is_in_a_link = "/" in text[max(start - 200, 0) : start + 1].split()[-1]
    is_mixed = "9" in kinds and min(map(kinds.count, "Aa")) >= len(kinds) / 8
    return is_mixed and changes >= _LEAST_RANDOM_SHARE * len(kinds) and not is_in_a_link


def _card(found: "regex.Match[str]") -> Span | None:
    """The groups may run on into an expiry date or a security code."""
    spelt = found[0] if found[0].isascii() else regex.sub(r"\d", lambda digit: str(int(digit[0])), found[0])
    for group in reversed(list(_GROUP.finditer(spelt))):
        digits = "".join(filter(str.isdigit, spelt[: group.end()]))
        if _CARD.fullmatch(digits) and _has_its_check_digit(digits):
            return found.start(), found.start() + group.end()
    return None


def _has_its_check_digit(digits: str) -> bool:
    return not sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(digits[::-1])) % 10


def _labelled_value(found: "regex.Match[str]") -> Span | None:
    value, start = found["value"], found.start("value")
    if not found["quote"]:
        value = _NEXT_PARAMETER.sub("", value).rstrip(".,;:?)]}")
    return (start, start + len(value)) if not _STANDS_FOR_ONE.fullmatch(value) and _fits(found, value) else None


def _fits(found: "regex.Match[str]", value: str) -> bool:
    """Whether what follows a label is its value, and not the rest of a sentence, as in "my password is wrong"."""
    is_a_word, has_a_digit = _A_WORD.fullmatch(value.strip(AROUND_A_VALUE)), any(map(str.isdigit, value))
    is_joined = found["assigned"] or found["said"] or found["asked"]
    if found["code"]:
        return bool(regex.fullmatch(r"\d{3,8}" if is_joined or found["code"].lower() != "pin" else r"\d{4,8}", value))
    if found["password"]:
        is_set = "=" in (found["assigned"] or "") or (found["quote"] and (is_joined or " " not in value))
        ends_a_line = found["assigned"] and found.string[found.end("value") : found.end("value") + 1] in "\r\n"
        is_odd = not (is_a_word or _A_QUANTITY.fullmatch(value)) and (is_joined or has_a_digit)
        return len(value) >= _SHORTEST_PASSWORD and bool(is_set or ends_a_line or is_odd)
    if " " in value:
        return False
    is_long = len(value) >= (_SHORTEST_KEY if found["quote"] and not is_a_word else _SHORTEST_BARE_KEY)
    if found["key"] and found["assigned"] and is_long and "." not in value:
        return True
    return has_a_digit and len(value) >= (_SHORTEST_KEY if found["key"] and is_joined else _SHORTEST_BARE_KEY)
