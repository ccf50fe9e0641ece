"""A fast model's tokens. Its vocabulary has no line break, "{", "ł" or Armenian, yet each must survive a rewrite."""

import re
from collections.abc import Iterable
from pathlib import Path

from tokenizers import Tokenizer
from tokenizers.pre_tokenizers import Metaspace

END = "</s>"
LINE_BREAK = "▁•"
_SPACE = "▁"
_LAST_LATIN_LETTER = "\u024f"


class Tokens:
    """A run of unknown characters becomes a spare token, which the fast model copies and `text` turns back."""

    def __init__(self, file: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(file))
        self._tokenizer.normalizer = None
        self._tokenizer.pre_tokenizer = Metaspace(_SPACE, prepend_scheme="never")
        self.ids: dict[str, int] = self._tokenizer.get_vocab()
        known = [piece for piece in self.ids if len(piece) == 1 and piece not in (_SPACE, "<", "•")]
        known = [piece for piece in known if piece <= _LAST_LATIN_LETTER or not piece.isalpha()]
        # The vocabulary's few Cyrillic pieces are the spare ones. T5's own sentinels are too alike to be told apart.
        foreign = (piece for piece in self.ids if piece.isalpha() and piece[0] > _LAST_LATIN_LETTER)
        self._spare = sorted(foreign, key=self.ids.__getitem__, reverse=True)
        self._unknown = re.compile(rf"(\n|[^\n {re.escape(''.join(known))}]+)")

    def pieces(self, text: str, stand_ins: dict[str, str]) -> list[str]:
        """`stand_ins` is added to. Give the same one for a prompt and its reply."""
        found = []
        for place, part in enumerate(self._unknown.split(" " + text.replace("\n", "\n "))):
            if place % 2 == 0:
                found += self._tokenizer.encode(part, add_special_tokens=False).tokens
            elif part == "\n":
                found.append(LINE_BREAK)
            else:
                if part not in stand_ins and len(stand_ins) < len(self._spare):
                    stand_ins[part] = self._spare[len(stand_ins)]
                found.append(stand_ins.get(part, "<unk>"))
        return [*found, END]

    def texts(self, pieces: Iterable[str], stand_ins: dict[str, str]) -> list[str]:
        """What each piece stands for. A spare one that stands for nothing shows as U+FFFD, which the checks refuse."""
        meant = dict.fromkeys(self._spare, "\ufffd") | {LINE_BREAK: "\n", END: ""}
        meant |= {piece: text for text, piece in stand_ins.items()}
        return [meant.get(piece, "\ufffd" if piece[0] == "<" else piece.replace(_SPACE, " ")) for piece in pieces]

    def text(self, pieces: Iterable[str], stand_ins: dict[str, str]) -> str:
        return "".join(self.texts(pieces, stand_ins)).removeprefix(" ").replace("\n ", "\n")
