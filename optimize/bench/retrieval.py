"""What rewriting does for a search: BM25 over MTRAG-UN's passages, scored by ir-measures."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rewright.data.examples import Example
from rewright.data.public import file_text, mtrag_turn
from rewright.data.text import json_records
from rewright.optimize.metric import Tallies, Tally
from rewright.signatures.expand import ExpandRequest

DEPTH = 10


@dataclass(frozen=True)
class Collection:
    passages: dict[str, str]
    examples: list[Example]
    """Each one's `expected` is the set of its relevant passages' ids."""


def mtrag_un(path: Path) -> Collection:
    """The turns that have relevant passages. All of those passages together are what is searched."""
    passages, examples = dict[str, str](), []
    for _, item in json_records(file_text(path), str(path)):
        if found := {passage["document_id"]: passage["text"] for passage in item["contexts"]}:
            question, history = mtrag_turn(item)
            request = ExpandRequest.model_validate({"question": question, "history": history})
            examples.append(
                Example(item["task_id"], request, sorted(found), "test", None, conversation=item["conversation_id"])
            )
            passages |= found
    return Collection(passages, examples)


class Index:
    """With English stop words and stemming, and bm25s's defaults."""

    def __init__(self, passages: dict[str, str]) -> None:
        import bm25s

        self._ids, self._bm25 = list(passages), bm25s.BM25()
        self._bm25.index(_tokenized(list(passages.values())), show_progress=False)

    def tallies(self, examples: Sequence[Example], queries: Sequence[str]) -> list[Tallies]:
        """Each query's recall and nDCG. A passage that shares no word with the query is not found."""
        import ir_measures

        places, scores = self._bm25.retrieve(_tokenized(queries), k=min(DEPTH, len(self._ids)), show_progress=False)
        run = {
            example.id: {self._ids[at]: float(score) for at, score in zip(*hits, strict=True) if score > 0}
            for example, *hits in zip(examples, places, scores, strict=True)
        }
        relevant = {example.id: dict.fromkeys(example.expected, 1) for example in examples}
        measures = {"recall": ir_measures.R @ DEPTH, "ndcg": ir_measures.nDCG @ DEPTH}
        found = {
            (one.query_id, one.measure): one.value for one in ir_measures.iter_calc(measures.values(), relevant, run)
        }
        return [
            {name: Tally(found.get((example.id, measure), 0), 1) for name, measure in measures.items()}
            for example in examples
        ]


def _tokenized(texts: Sequence[str]) -> list[list[str]]:
    import bm25s
    import Stemmer

    stemmer = Stemmer.Stemmer("english")
    words: list[list[str]] = bm25s.tokenize(
        list(texts), stopwords="en", stemmer=stemmer, return_ids=False, show_progress=False
    )
    return words
