"""Tree to text: the two forms of the notation, prose, and a Mermaid graph."""

from collections.abc import Callable, Iterable
from typing import Literal

import regex

from rewright.programs.notation.statements import written
from rewright.programs.notation.tree import Conclusion, Reasoning
from rewright.programs.text.history import shortened

Style = Literal["notation", "block", "prose", "mermaid"]

_BYTES_WHEN_CITED_AGAIN = 120
_NOT_PLAIN_IN_MERMAID = regex.compile(r"[^\p{L}\p{M}\p{N} ,.'?!/+=-]|^[+-]|(?<=^\d+)\.")


def render(reasoning: Reasoning, style: Style = "notation") -> str:
    """`notation` is the inline form, which has no place for an answer."""
    if style not in _RENDERERS:
        raise ValueError(f"unknown style {style!r}; the styles are {', '.join(_RENDERERS)}")
    return _RENDERERS[style](reasoning)


def _inline(reasoning: Reasoning) -> str:
    unstated = {fact.label: fact.text for fact in reasoning.facts}

    def premise(label: str) -> str:
        return f"{label}: {written(unstated.pop(label))}" if label in unstated else label

    chains = _chains(reasoning, premise)
    return "; ".join([*chains, *map(premise, list(unstated))])


def _block(reasoning: Reasoning) -> str:
    sections = {
        "Facts": [f"{fact.label}: {written(fact.text)}" for fact in reasoning.facts],
        "Reasoning": _chains(reasoning, str),
        "Answer": [reasoning.answer] if reasoning.answer else [],
    }
    return "\n".join(line for name, lines in sections.items() if lines for line in (f"{name}:", *lines))


def _chains(reasoning: Reasoning, premise: Callable[[str], str]) -> list[str]:
    chains: list[list[str]] = []
    last = None
    for one in reasoning.conclusions:
        if one.premises != (last,):
            chains.append([", ".join(map(premise, one.premises))] if one.premises else [])
        chains[-1] += [*(["..." if one.leap else ">"] if one.premises else []), f"{one.label}: {written(one.text)}"]
        last = one.label
    return [" ".join(chain) for chain in chains]


def _prose(reasoning: Reasoning) -> str:
    texts = {fact.label: fact.text for fact in reasoning.facts} | {one.label: one.text for one in reasoning.conclusions}

    def quoted(label: str) -> str:
        text = texts.get(label, label)
        texts[label] = shortened(text, _BYTES_WHEN_CITED_AGAIN)
        return f"“{text}”"

    def sentence(one: Conclusion, last: str | None) -> str:
        grounds = ["that" if label == last else quoted(label) for label in one.premises]
        if not grounds:
            return f"We assume: {one.text}"
        listed = " and ".join(filter(None, [", ".join(grounds[:-1]), grounds[-1]]))
        return f"From {listed}, {'skipping some steps, ' if one.leap else ''}we conclude: {one.text}"

    cited = reasoning.cited()
    sentences = [f"We note {quoted(fact.label)}" for fact in reasoning.facts if fact.label not in cited]
    sentences += map(sentence, reasoning.conclusions, [None, *(one.label for one in reasoning.conclusions)])
    sentences += [f"The answer: {reasoning.answer}"] if reasoning.answer else []
    return " ".join(text if text.endswith((".", "!", "?", "。")) else f"{text}." for text in sentences)


def as_one_graph(parts: Iterable[tuple[str, Reasoning | None, str]]) -> str:
    """Several pieces of reasoning in Mermaid, each in a box with its title and any remark on it."""
    lines: list[str] = []
    for number, (title, reasoning, remark) in enumerate(parts, 1):
        inside = _mermaid_lines(reasoning, f"S{number}") if reasoning else []
        inside += [f'S{number}R["{_as_mermaid_text(remark)}"]'] if remark else []
        boxed = [f'subgraph S{number} ["{_as_mermaid_text(title)}"]', *(f"    {line}" for line in inside), "end"]
        lines += boxed if title.strip() else inside
    return "\n    ".join(["flowchart TD", *lines])


def _mermaid(reasoning: Reasoning) -> str:
    return "\n    ".join(["flowchart TD", *_mermaid_lines(reasoning, "")])


def _mermaid_lines(reasoning: Reasoning, box: str) -> list[str]:
    lines = [f'{box}{fact.label}["{fact.label}: {_as_mermaid_text(fact.text)}"]' for fact in reasoning.facts]
    lines += [f'{box}{one.label}("{one.label}: {_as_mermaid_text(one.text)}")' for one in reasoning.conclusions]
    for one in reasoning.conclusions:
        lines += [f"{box}{label} {'-.->' if one.leap else '-->'} {box}{one.label}" for label in one.premises]
    if reasoning.answer:
        cited = reasoning.cited()
        lines.append(f'{box}A[["{_as_mermaid_text(reasoning.answer)}"]]')
        lines += [f"{box}{one.label} --> {box}A" for one in reasoning.conclusions if one.label not in cited]
    return lines


def _as_mermaid_text(text: str) -> str:
    """A label may hold HTML, Markdown and directives, so any other sign is written as its number."""
    return _NOT_PLAIN_IN_MERMAID.sub(lambda sign: f"#{ord(sign[0])};", " ".join(text.split()))


_RENDERERS: dict[str, Callable[[Reasoning], str]] = {
    "notation": _inline,
    "block": _block,
    "prose": _prose,
    "mermaid": _mermaid,
}
