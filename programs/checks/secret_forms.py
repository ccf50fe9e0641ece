"""Finds keys, tokens, passwords and card numbers: by a form that their issuer fixes, or by the label before them."""

from collections.abc import Iterator
from itertools import pairwise

import regex

Span = tuple[int, int]

_ISSUED = regex.compile(
    r"""(?x)(?<![A-Za-z0-9_-])(?:
      (?:[sr]k[-_]|(?:gh[pousr]|github_pat|hf|npm|gsk|whsec|shpat|dop_v1|r8)_|(?:glpat|xox[a-z]|xapp|xai|pypi|pplx)-)
        (?=[\w-]{0,100}?(?:[A-Za-z0-9]{20}|(?=[a-z]{0,7}[\dA-Z])[A-Za-z0-9]{8}))[A-Za-z0-9_-]{12,}+
    | (?:bot)?\d{8,10}:AA[\w-]{30,}+
    | (?:AKIA|ASIA)[A-Z0-9]{16}\b
    | (?:AIza|ya29\.|SG\.)[\w.-]{30,}(?<!\.)
    | eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+
    | -----BEGIN[A-Z ]{0,30}PRIVATE[ ]KEY[A-Z ]{0,10}-----
        (?:(?:\s|\\n)*+(?:[A-Za-z0-9+/=]{20,}+|[A-Za-z0-9+/=]*+(?=(?:\s|\\n)*+-----END)))*+
        (?:(?:\s|\\n)*+-----END[A-Z ]{1,50}-----)?
    )"""
)
_IN_A_LINK_OR_COMMAND = regex.compile(
    r"""(?x) ://[^\s/:@]{0,100}:\K(?!\d+/)\S{1,200}(?=@[\w\[])
    | /(?:services/T\w+/B\w+|api/webhooks/\d+)/\K[\w-]{20,}
    | [?&](?:sig|signature|X-Amz-Signature)=\K[\w%+/=-]{16,}
    | \bcurl\b[^\n]{0,300}?[ ](?:-u|--user)[ ]["']?[^\s:]{1,100}:\K[^\s"'$]{4,200}
    | \b(?:mysql|mariadb)\w*[^\n]{0,200}?[ ]-p\K[^\s$]{4,200}"""
)
_LONG_RUN = regex.compile(r"(?<![\w/+-])[A-Za-z0-9][A-Za-z0-9+/_-]{31,}+={0,2}")
_DIGITS = regex.compile(r"(?<![A-Za-z\d_+]|\d[.-])(?![01789])\d{4,19}+(?:[\s.\p{Pd}]{1,3}\d{3,7}+){0,5}")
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
    rf"""(?xim)
    (?:(?<!\p{{L}})|(?-i:(?<=\p{{Ll}})(?=\p{{Lu}})|(?<=\b\p{{Lu}}{{2,8}})(?=PASSWORD))|(?=密))
    (?:(?P<password>{_PASSWORD})|(?P<short>pass)|(?P<code>{_CODE})|(?P<key>{_KEY})|key)
    (?![\p{{Latin}}\p{{Cyrillic}}\d_])(?:\\?["']\]?|\*\*)?
    (?:(?P<assigned>[ \t]{{0,30}}(?:=>?|[:：])\*{{0,2}}[ \t]{{0,30}}|(?<=<\w+)>)
      |(?:[ ](?:for|of|on|I|we)(?:[ ]\S{{1,40}}){{1,3}}?)?
        (?P<said>(?:[ ]+(?:is[ ]set[ ]to|will[ ]be|is|was|es|ist|est|é|[-–—]):?|['’]s
          |(?<=\b(?:set|changed|reset|updated)[\w ]{{1,40}})[ ]to)
          \s{{1,4}}(?:now[ ]|still[ ])?|是)
      |(?P<asked>(?<=\byour[\w ]{{1,30}})[^\n]{{0,40}}\n(?=\S+$))
      |,?[ \t])
    (?=(?P<quote>\\?["'`“‘]|\*\*)(?P<value>[^\n"'`”’]{{1,200}}?)(?:\\?["'`”’]|\*\*)
      |(?P<value>[^\s"'`，。]{{1,300}}+))"""
)
_BEFORE_ITS_LABEL = regex.compile(rf"(?i)(?<!\S)\S{{6,100}}+(?= (?:is|was|as) my (?:\w+ )?(?:{_PASSWORD})\b)")
_ONLY_SPOKEN_OF = regex.compile(r"(?ir)\b(?:forgot(?:ten)?|lost|reset|recover|change|remove|default|no)(?: \w+){0,2} $")
_AFTER_A_USER = regex.compile(r"(?i)\b(?:user(?:name)?|login):? \S+ (?:and )?$")
_STANDS_FOR_ONE = regex.compile(
    r"\$(?:[A-Z_]+|[a-z_]+)|(?:\$?\{+|[<\[%])[A-Za-z_ .-]+[>}\]%]*|[*xX.•_-]+|[A-Z_]+_[A-Z_]+|[a-z_.]+[(\[].*|\w+://.*"
    r"|(?i:none|null|true|false)|~?(?:/[a-z_.-]+){2,}/?"
)
_NO_NAME = regex.compile(r"(?=[A-Za-z]*+\d)(?=\d*+[A-Za-z])[A-Za-z\d]{8}|\d{12}")
_NEXT_PARAMETER_OR_TAG = regex.compile(r"(?:&\w+=|</).*")
_A_WORD = regex.compile(r"(?:\p{Lu}?\p{Ll}+|\p{Lu}+)(?:[-/'’.](?:\p{Lu}?\p{Ll}+|\p{Lu}+))*|\p{Lo}+")
_A_QUANTITY = regex.compile(r"\d{1,3}[+%]?(?:[-.](?:\d{1,3}|[a-z]+))?|\d{4}-\d\d-\d\d")
_SHORTEST_PASSWORD, _SHORTEST_KEY, _SHORTEST_BARE_KEY = 4, 8, 16
_LEAST_RANDOM_SHARE = 0.3
AROUND_A_VALUE = ".,;:?!()[]{}<>*\"'`“”‘’"


def secrets_in(text: str) -> Iterator[Span]:
    """In no order, and they may overlap."""
    yield from (found.span() for form in (_ISSUED, _IN_A_LINK_OR_COMMAND) for found in form.finditer(text))
    yield from (found.span() for found in _LONG_RUN.finditer(text) if _is_random(found[0], text, found.start()))
    yield from (found.span() for found in _BEFORE_ITS_LABEL.finditer(text) if _is_odd(found[0]))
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
        value = _NEXT_PARAMETER_OR_TAG.sub("", value).rstrip(".,;:?)]}")
    return (start, start + len(value)) if _fits(found, value) and not _STANDS_FOR_ONE.fullmatch(value) else None


def _fits(found: "regex.Match[str]", value: str) -> bool:
    """Whether what follows a label is its value, and not the rest of a sentence, as in "my password is wrong"."""
    if found["code"]:
        is_a_verb = (
            found["code"] in ("pin", "Pin")
            and not _is_joined(found)
            and not found.string.endswith("my ", 0, found.start())
        )
        is_a_postcode = found["code"].lower() == "pin code" and len(value) == 6
        shortest = 4 if found["code"].lower().startswith("pin") else 3
        return value.isdecimal() and shortest <= len(value) <= 8 and not (is_a_verb or is_a_postcode)
    if found["password"] or found["short"]:
        return len(value) >= _SHORTEST_PASSWORD and _is_a_password(found, value)
    if " " in value:
        return False
    is_set = found["key"] and found["assigned"] and (found["quote"] or "=" in found["assigned"]) and "." not in value
    if is_set and len(value) >= (_SHORTEST_KEY if found["quote"] and _is_odd(value) else _SHORTEST_BARE_KEY):
        return True
    is_named = found["key"] and _is_joined(found)
    return len(value) >= (_SHORTEST_KEY if is_named else _SHORTEST_BARE_KEY) and bool(_NO_NAME.search(value))


def _is_a_password(found: "regex.Match[str]", value: str) -> bool:
    text, end = found.string, found.start("value") + len(value)
    if found["short"]:
        return _is_odd(value) and bool(
            found["assigned"] or _AFTER_A_USER.search(text, max(end - 100, 0), found.start())
        )
    if (found["assigned"] or ":").strip(" \t*") not in ":：" or (
        found["quote"] and (_is_joined(found) or " " not in value)
    ):
        return True
    # As in "forgot password Windows11", where the word is the subject and the next one a product.
    is_the_subject = _ONLY_SPOKEN_OF.search(text[max(found.start() - 60, 0) : found.start()])
    if _is_odd(value):
        return _is_joined(found) or (any(map(str.isdigit, value)) and not is_the_subject)
    return bool(found["assigned"]) and text[end : end + 1] in ("", "\n", "\r", ",", ";") and not is_the_subject


def _is_joined(found: "regex.Match[str]") -> bool:
    return bool(found["assigned"] or found["said"] or found["asked"])


def _is_odd(value: str) -> bool:
    return not (_A_WORD.fullmatch(value.strip(AROUND_A_VALUE)) or _A_QUANTITY.fullmatch(value))
