"""Show a result's options, and let a person at a terminal pick one."""

import sys
from typing import Any


def as_text(result: Any) -> str:
    lines = [result.clarification_needed_reason]
    for option in result.clarification_options:
        mark = " (most common)" if option.is_most_common else ""
        lines.append(f"  {option.option_id}. {option.label}{mark}: {option.example_query}")
    # An option may hold the user's or a model's text, which must not steer the terminal.
    return "\n".join("".join(filter(str.isprintable, line)) for line in lines)


def ask_which(result: Any) -> str | None:
    """The question that the person picked or typed. None if there is nothing to ask, nobody to ask, or no answer."""
    if not getattr(result, "needs_clarification", False) or not sys.stdin or not sys.stdin.isatty():
        return None
    questions = {option.option_id: option.example_query for option in result.clarification_options}
    print(as_text(result), file=sys.stderr)
    while True:
        print(
            f"Pick 1 to {len(questions)}, type your own question, or press Enter to stop: ",
            end="",
            file=sys.stderr,
            flush=True,
        )
        answer = sys.stdin.readline().strip()
        if answer in questions or not answer.isdigit():
            return str(questions.get(answer, answer)) or None
