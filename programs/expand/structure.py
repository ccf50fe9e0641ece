"""A turn's text without its Markdown, as blocks that remember what they were: a heading, a list's item, code."""

from dataclasses import dataclass, field
from typing import Literal

import regex
from markdown_it import MarkdownIt
from markdown_it.token import Token

from rewright.programs.checks.repairs import without_thoughts

Kind = Literal["text", "heading", "item", "table head", "row", "code"]
Style = Literal["plain", "bold", "code", "link"]

MOST_CODE_LINES = 6
_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 12}).enable("table").disable(["code", "lheading"])
_MAY_BE_MARKDOWN = regex.compile(r"[\n*`_\[\\&]|^\s*(?:[-#>+]|\d+[.)])")
_BULLET = regex.compile(r"(?m)^([ \t]*)[•▪◦‣][ \t]*")
_SOURCES = regex.compile(r"(?i)\W*(?:sources?|references?|citations?)\s*(?::|$)")
_CITATION = regex.compile(r"\s?(?:\[\^?\d{1,3}(?:[,–-] ?\d{1,3})*\]|【[^】]{0,40}】|https?://\S+)")
_STYLES: dict[str, Style] = {"strong_open": "bold", "em_open": "bold", "link_open": "link"}


@dataclass
class Block:
    kind: Kind
    runs: list[tuple[str, Style]] = field(default_factory=list)
    number: int = 0
    """Its place in a list, or among a table's rows, from 1. The items inside an item have none."""
    is_last_item: bool = False


def plain_blocks(text: str) -> list[Block]:
    """What a user types is no Markdown: its stars and underscores are meant."""
    return [Block("text", [(text, "plain")])]


def answer_blocks(answer: str) -> list[Block]:
    """Without the assistant's thinking, its citation marks and its list of sources."""
    text = _BULLET.sub(r"\1- ", without_thoughts(answer.replace("</think>", "</think> ")))
    blocks = _blocks(_PARSER.parse(text)) if _MAY_BE_MARKDOWN.search(text) else plain_blocks(text)
    kept, is_in_sources = [], False
    for block in blocks:
        said = "".join(run for run, _ in block.runs)
        goes_on = is_in_sources and (block.kind == "item" or _CITATION.match(said) is not None)
        is_in_sources = goes_on or (block.kind != "code" and _SOURCES.match(said) is not None)
        if not is_in_sources:
            block.runs = [(run if style == "code" else _CITATION.sub("", run), style) for run, style in block.runs]
            kept.append(block)
    return kept


def _blocks(tokens: list[Token]) -> list[Block]:
    blocks: list[Block] = []
    kind: Kind = "text"
    depth = number = next_number = 0
    for token in tokens:
        match token.type:
            case "bullet_list_open" | "ordered_list_open" | "tbody_open":
                next_number = next_number if depth else int(token.attrs.get("start", 1))
                depth += 1
            case "bullet_list_close" | "ordered_list_close" | "tbody_close":
                depth -= 1
                if not depth and (last := next((one for one in reversed(blocks) if one.number), None)):
                    last.is_last_item = True
            case "list_item_open" if depth == 1:
                number, next_number = next_number, next_number + 1
            case "tr_open":
                blocks.append(Block("row", number=next_number) if depth else Block("table head"))
                next_number += 1
            case "heading_open" | "paragraph_open":
                kind = "heading" if token.type == "heading_open" else "item" if depth else "text"
                blocks.append(Block(kind, number=number))
                number = 0
            case "inline":
                if blocks[-1].runs:
                    blocks[-1].runs.append((" | ", "plain"))
                blocks[-1].runs += _runs(token)
            case "fence":
                blocks += [Block("code", [(line, "code")]) for line in token.content.splitlines()[:MOST_CODE_LINES]]
    return blocks


def _runs(inline: Token) -> list[tuple[str, Style]]:
    runs: list[tuple[str, Style]] = []
    styles: list[Style] = ["plain"]
    for child in inline.children or ():
        if child.type in _STYLES:
            styles.append(_STYLES[child.type])
        elif child.type.endswith("_close"):
            styles.pop()
        elif child.type != "image":
            runs.append(("\n" if child.type.endswith("break") else child.content, styles[-1]))
            if child.type == "code_inline":
                runs[-1] = (child.content, "code")
    return runs
