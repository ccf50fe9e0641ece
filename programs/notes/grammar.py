"""The forms that an embedded model's two replies are held to, in llama.cpp's notation."""

from rewright.programs.reasoning.forms import one_of, quote_rules, words_up_to


def facts_grammar(said: list[str], reasons: bool, most_lines: int) -> str:
    """No fact opens with a small n, so that "none" cannot be taken for one."""
    why = f'" | F1: " quote " > " {words_up_to(100)}' if reasons else ""
    return rf"""root ::= "Facts:" ("\nnone" {why} | line{{1,{most_lines}}})
line ::= "\n" [^\n|n] [^\n|]{{2,240}} " | " ("low" | "medium" | "high")
{quote_rules(said)}"""


def verdict_grammar(said: list[str], numbered_notes: list[str], reasons: bool) -> str:
    reason, evidence = (r'"\nReason: " [^\n]{3,200}', r'"\nEvidence: F1: " quote') if reasons else ("", "")
    on_a_note = r'"replace\nUpdated note: " [^\n]{3,240} | "repeat" | "forget" | ' if numbered_notes else ""
    return rf"""root ::= "Subject: " [^\n]{{3,80}} "\nClosest note: " note {reason} verdict {evidence}
note ::= {one_of(numbered_notes or ["none"])}
verdict ::= "\nVerdict: " ({on_a_note}"add")
{quote_rules(said)}"""
