"""Score queries by what they find: nDCG@10, with BM25 and with a dense retriever."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from rewright.data.examples.reading import Example
from rewright.data.formats.text import DataError
from rewright.optimize.metrics.base import Fields
from rewright.runtime.errors import SetupError

DEPTH = 10
FUSED_DEPTH = 100
RANK_OFFSET = 60
"""The usual constant of reciprocal rank fusion."""
TELLING_TERMS = 4
WEIGHT_OF_THE_TURN_BEFORE = 0.7

Scorer = Callable[[str], Any]
"""Gives each document's score for a query. A document that scores 0 or less is not found."""


class Retrieval:
    """A corpus, to which the examples' own answers are added if they have no `relevant` ids."""

    def __init__(self, corpus: Mapping[str, str], examples: Sequence[Example], *, dense: bool = False) -> None:
        if not (find_spec("bm25s") and find_spec("Stemmer")):
            raise SetupError("--corpus needs bm25s and pystemmer, which come with Rewright's `bench` extra")
        if not any(one.relevant or one.answer for one in examples):
            raise DataError("to be scored on a corpus, examples need `relevant` ids or their own `answer`")
        for example in examples:
            if missing := [key for key in example.relevant if key not in corpus]:
                raise DataError(f"{example.place}: relevant: the corpus has no document {missing[0][:40]!r}")
        pooled = [one for one in examples if not one.relevant]
        answers = dict.fromkeys(text for one in pooled for text in (*_answers_shown(one), one.answer) if text)
        self._by_id = {key: place for place, key in enumerate(corpus)}
        self._by_answer = {text: place for place, text in enumerate(answers, len(corpus))}
        texts = [*corpus.values(), *answers]
        self._scorers = {"": _bm25(texts)} | ({"dense_": _dense(texts)} if dense else {})
        self._corpus_size = len(corpus)
        self._documents_with = Counter(stem for stems in _stems(list(corpus.values())) for stem in set(stems))

    def with_findings(self, examples: Sequence[Example], results: Sequence[Fields]) -> list[Fields]:
        """Each result gains `found`, which the metric reads. A result with no `queries` is scored on its rewrite."""
        return [result | {"found": self._found(one, result)} for one, result in zip(examples, results, strict=True)]

    def with_telling_terms(self, example: Example) -> str:
        """The baseline that needs no model: the history's words, ranked by count, recency and rarity."""
        request = dict(example.request)
        weights: dict[str, float] = {}
        spelling, asked = dict[str, str](), set(_stems([request["question"]])[0])
        for age, turn in enumerate(reversed(request["history"])):
            for word, stem in zip(_stems([turn.content], stem=False)[0], _stems([turn.content])[0], strict=True):
                if stem not in asked:
                    rarity = math.log((self._corpus_size + 1) / (self._documents_with[stem] + 1))
                    weights[stem] = weights.get(stem, 0) + rarity * WEIGHT_OF_THE_TURN_BEFORE**age
                    spelling.setdefault(stem, word)
        best = sorted(weights, key=weights.__getitem__, reverse=True)[:TELLING_TERMS]
        return " ".join([request["question"], *(spelling[stem] for stem in best)])

    def _found(self, example: Example, result: Fields) -> dict[str, float | None]:
        wanted, hidden = {self._by_id[key] for key in example.relevant}, set[int]()
        if not wanted and example.answer:
            wanted = {self._by_answer[example.answer]}
            hidden = {self._by_answer[text] for text in _answers_shown(example) if text} - wanted
        queries = result.get("queries")
        asked = {"ndcg": [result["rewritten"]], "queries_ndcg": [result["rewritten"]] if queries is None else queries}
        return {
            prefix + name: _ndcg(_ranked(scorer, texts, hidden), wanted) if wanted else None
            for prefix, scorer in self._scorers.items()
            for name, texts in asked.items()
        }


def _answers_shown(example: Example) -> list[str]:
    return [turn.content for turn in dict(example.request)["history"] if turn.role == "assistant"]


def _ranked(scorer: Scorer, queries: Sequence[str], hidden: set[int]) -> list[int]:
    fused: dict[int, float] = {}
    for scores in map(scorer, queries):
        scores[list(hidden)] = 0
        for rank, place in enumerate(np.argsort(-scores, kind="stable")[:FUSED_DEPTH].tolist(), 1):
            if scores[place] > 0:
                fused[place] = fused.get(place, 0) + 1 / (RANK_OFFSET + rank)
    return sorted(fused, key=fused.__getitem__, reverse=True)[:DEPTH]


def _ndcg(ranked: Sequence[int], wanted: set[int]) -> float:
    gains = [1 / math.log2(rank + 2) for rank in range(DEPTH)]
    return sum(gain for gain, place in zip(gains, ranked, strict=False) if place in wanted) / sum(gains[: len(wanted)])


def _bm25(texts: Sequence[str]) -> Scorer:
    """With English stop words and stemming, and bm25s's defaults."""
    import bm25s

    index = bm25s.BM25()
    index.index([stems or [""] for stems in _stems(texts)], show_progress=False)
    return lambda query: index.get_scores(stems) if (stems := _stems([query])[0]) else np.zeros(len(texts))


def _dense(texts: Sequence[str]) -> Scorer:
    from rewright.optimize.evaluate.encoder import Encoder

    encoder = Encoder()
    documents = encoder.vectors(texts)
    return lambda query: 1 + documents @ encoder.vectors([query])[0]


def _stems(texts: Sequence[str], *, stem: bool = True) -> list[list[str]]:
    import bm25s
    import Stemmer

    stemmer = Stemmer.Stemmer("english") if stem else None
    found: list[list[str]] = bm25s.tokenize(
        list(texts), stopwords="en", stemmer=stemmer, return_ids=False, show_progress=False
    )
    return found
