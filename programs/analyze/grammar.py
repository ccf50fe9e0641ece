"""The form that an embedded model's reply is held to, in llama.cpp's notation."""

from rewright.programs.text.glossary import word_set
from rewright.programs.text.languages import is_english, scripts_in
from rewright.programs.text.words import words

_FORM = r"""root ::= "Verdict: " ("clear" any | "follow-up" full | ("vague" | "incomplete" | "subjective") any options)
any ::= "\nRewritten: " letter rest
full ::= "\nRewritten: " opening rest
rest ::= [^\n]* "\nKind: " ("records" | "numbers") ", " intent ", " ("simple" | "medium" | "complex")
intent ::= "list" | "aggregate" | "compare" | "calculate" | "search" | "export"
options ::= "\nOptions:" ("\n" [^\n|]{2,40} " | " [^\n|]{4,140}){3}"""
_POINTERS = word_set("he him his she her it its they their one ones")
_OPENINGS = (
    "List Show Find Search Export Download Compare Count Calculate Sort Break How What Which Who When Where Why "
    "Is Are Was Were Do Did Has Have"
)


def grammar_for(question: str) -> str:
    """Left free, a small model drifts into English, and copies a follow-up such as "and the late ones?" as it is."""
    letter = r"[^\n]" if scripts_in(question.strip()[:1]) <= {"LATIN"} else r"[^\x00-\x7F]"
    is_plain_english = question.isascii() and is_english(question)
    opening = " | ".join(f'"{word}"' for word in _OPENINGS.split()) if is_plain_english else "letter"
    return f"{_FORM}\nletter ::= {letter}\nopening ::= {opening}"


def banned_in_a_follow_up(question: str) -> list[str]:
    """Denied the word that points, a small model writes what it points at."""
    pointers = [word.key for word in words(question) if word.key in _POINTERS]
    return [f" {word}" for word in dict.fromkeys([*pointers, "those", "these", "them", "rows"])]
