"""The labelled parts of a Markdown note, however it marks them: headings, bold lines, `Label: text` or table rows."""

import re
from collections.abc import Iterator

_HEADING = re.compile(r"(#{1,6}) *(.*)|\*\*([^*]{1,60})\*\*:?|([^:.]{1,40}):")
_LABELLED = re.compile(r"\|? ?([^:|.]{1,40}?) ?[:|] ?(\S.*)")
_LIST_MARK = re.compile(r"(?:[-*+•]|\d{1,2}[.)]) +")
_RULE = re.compile(r"[-=|:* ]+")


def labelled_parts(text: str) -> Iterator[tuple[str, str]]:
    """Each paragraph or list item under its lower-case heading, and each `Label: text` under its label too."""
    heading = ""
    for block in _blocks(text):
        if found := _HEADING.fullmatch(block):
            heading = plain(found[found.lastindex or 0]).strip(" :#")
            yield "heading", heading
            continue
        item = plain(block[mark.end() :] if (mark := _LIST_MARK.match(block)) else block)
        if found := _LABELLED.fullmatch(item):
            yield found[1].lower(), found[2].strip(" |")
        yield heading.lower(), item


def plain(text: str) -> str:
    return re.sub(r"\*\*|__|`", "", text).strip()


def _blocks(text: str) -> Iterator[str]:
    """A wrapped paragraph or list item comes as one line. Rules and quoted remarks are passed over."""
    block: list[str] = []
    for raw in [*text.split("\n"), ""]:
        line = " ".join(raw.split())
        is_text = bool(line) and not line.startswith(">") and not _RULE.fullmatch(line)
        if len(block) == 1 and re.fullmatch(r"={3,}|-{3,}", line) and len(block[0]) < 60 and ":" not in block[0]:
            block = [f"# {block[0]}"]
        opens = _HEADING.fullmatch(line) or _LIST_MARK.match(line) or _LABELLED.fullmatch(plain(line))
        if block and (not is_text or (opens and not line[0].islower()) or _HEADING.fullmatch(block[0])):
            yield " ".join(block)
            block = []
        block += [line] if is_text else []
