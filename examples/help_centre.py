"""BM25 over an invented help centre, for the other examples."""

import json
from pathlib import Path

import bm25s
import Stemmer

PASSAGES: list[str] = json.loads(Path(__file__).with_name("passages.json").read_bytes())
_WORDS = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
_INDEX = bm25s.BM25()
_INDEX.index(bm25s.tokenize(PASSAGES, **_WORDS), show_progress=False)


def best_passage(query: str) -> str:
    places, _ = _INDEX.retrieve(bm25s.tokenize(query, **_WORDS), k=1, show_progress=False)
    return PASSAGES[int(places[0][0])]
