"""The marker: a small trained network that says which words of a conversation a turn leans on.

It needs no download and takes a few milliseconds, so it works beside any model, and when none answers.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load

from rewright.programs.expand.features import term_features
from rewright.programs.expand.phrases import Said

WEIGHTS_FILE = "marker.safetensors"
VECTOR_SCALE = 32
LIKENESSES = 7
"""So many of the features, the last, rest on the words' vectors."""
_MOST_PRODUCTS_AT_ONCE = 200_000
_ENDINGS = ("s", "es", "ed", "ing")


class Inputs(NamedTuple):
    """Arrays, of NumPy or in training of torch. The conversation's terms come first, and then the question's."""

    features: Any
    meanings: Any
    """For each term, its row among the words' vectors. 0 is for a word that has none."""
    small_words: Any
    near: Any
    far: Any
    """For each term, the places of its neighbours."""
    mentions: Any
    """The places of the conversation's content words."""
    stem_of_mention: Any
    """A row for each stem, with a 1 at each of its mentions."""
    asked: Any
    """The places of the question's terms."""


@dataclass(frozen=True)
class Marks:
    """Chances, from 0 to 1. Those of words are by stem."""

    in_rewrite: dict[str, float]
    in_answer: dict[str, float]
    stands_alone: float
    changes_topic: float
    nothing_to_look_up: float


class Marker:
    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self.weights = {name: one.astype(np.float32) for name, one in weights.items() if one.dtype.kind == "f"}
        self.vectors = weights["vectors"]
        self._rows, self._small_rows = (
            {word: row for row, word in enumerate(weights[name].tobytes().decode().split(), 1)}
            for name in ("words", "small_words")
        )

    def marks(self, question: Said, turns: Sequence[Said]) -> Marks:
        if not question.terms:
            return Marks({}, {}, stands_alone=1, changes_topic=1, nothing_to_look_up=1)
        inputs, stems = self.inputs(question, turns)
        of_stems, of_turn = (
            1 / (1 + np.exp(-one.clip(-30, 30)))
            for one in network(
                self.weights, inputs, self.vectors[inputs.meanings] / np.float32(VECTOR_SCALE), _in_strips
            )
        )
        in_rewrite, in_answer = (dict(zip(stems, column, strict=True)) for column in of_stems.T.tolist())
        return Marks(in_rewrite, in_answer, *of_turn.tolist())

    def inputs(self, question: Said, turns: Sequence[Said]) -> tuple[Inputs, list[str]]:
        terms = [term for turn in (*turns, question) for term in turn.terms]
        sizes = np.array([len(turn.terms) for turn in (*turns, question)])
        said = len(terms) - sizes[-1]
        ends = np.repeat(sizes.cumsum(), sizes)
        starts, places = ends - np.repeat(sizes, sizes), np.arange(len(terms))
        near, far = (np.clip(places[:, None] + [-step, step], starts[:, None], ends[:, None] - 1) for step in (1, 2))
        mentions = np.array([place for place in range(said) if terms[place].is_content], np.int64)
        stems: dict[str, int] = {}
        numbers = np.array([stems.setdefault(terms[place].stem, len(stems)) for place in mentions], np.int64)
        meanings = np.array([self._row(term.key) for term in terms], np.int64)
        features = term_features(question, turns)
        likeness = self._likeness(meanings, np.array([term.rarity * term.is_content for term in terms]), sizes, turns)
        small_words = np.array([self._small_rows.get(term.key, 0) for term in terms], np.int64)
        of_mention = (np.arange(len(stems))[:, None] == numbers).astype(np.float32)
        features = np.column_stack([features, likeness]).astype(np.float32)
        return Inputs(features, meanings, small_words, near, far, mentions, of_mention, places[said:]), list(stems)

    def _row(self, key: str) -> int:
        return self._rows.get(key) or next(
            (row for ending in _ENDINGS if (row := self._rows.get(key.removesuffix(ending)))), 0
        )

    def _likeness(self, meanings: Any, weights: Any, sizes: Any, turns: Sequence[Said]) -> Any:
        """How near each term's meaning is to the question, to the newest exchange and to the whole conversation."""
        vectors = _unit(self.vectors[meanings].astype(np.float32))
        owner = np.repeat(np.arange(len(sizes)), sizes)
        of_turns = _unit(_in_strips((np.arange(len(sizes))[:, None] == owner) * weights, vectors))
        topics = _unit(np.stack([of_turns[-1], of_turns[-3:-1].sum(0), of_turns[:-1].sum(0)]))
        is_asked = owner == len(turns)
        alike = _in_strips(vectors[~is_asked], vectors[is_asked].T) * np.outer(
            weights[~is_asked] > 0, weights[is_asked] > 0
        )
        nearest = np.concatenate([alike.max(1, initial=0), alike.max(0, initial=0)])
        return np.column_stack([_in_strips(vectors, topics.T), (of_turns @ topics.T)[owner], nearest])


def network(
    weights: Mapping[str, Any], inputs: Inputs, vectors: Any, times: Callable[[Any, Any], Any]
) -> tuple[Any, Any]:
    """The logits of each stem and of the turn. It uses only what NumPy and torch share, so training runs this too."""

    def layer(name: str, *parts: Any) -> Any:
        return (
            sum(times(part, weights[f"{name}.{place}"]) for place, part in enumerate(parts)) + weights[f"{name}.bias"]
        )

    def around(places: Any) -> Any:
        return terms[places].reshape(len(terms), -1)

    def attention(name: str, values: Any) -> Any:
        return np.e ** layer(name, values).clip(-12, 12)

    def pooled(name: str, values: Any) -> Any:
        shares = attention(name, values)
        return (times(shares.T, values) / (shares.sum(0)[:, None] + 1e-6)).reshape(-1)

    terms = (layer("read", inputs.features, vectors) + weights["small"][inputs.small_words]).clip(min=0)
    terms = terms + layer("near", terms, around(inputs.near)).clip(min=0)
    terms = terms + layer("far", terms, around(inputs.far)).clip(min=0)
    question = layer("question", pooled("asking", terms[inputs.asked])).clip(min=0)
    terms = terms + layer("asked", terms, around(inputs.near), question).clip(min=0)
    mentions = terms[inputs.mentions]
    shares = attention("mention", mentions)
    stems = times(inputs.stem_of_mention, mentions * shares) / times(inputs.stem_of_mention, shares)
    rivals = pooled("rivals", stems)
    of_stems = layer("stem", layer("compared", stems, question, rivals).clip(min=0))
    return of_stems, layer("turn", layer("whole", question, rivals).clip(min=0))


@cache
def shipped_marker() -> Marker:
    return Marker(load((files("rewright.artifacts") / WEIGHTS_FILE).read_bytes()))


def _in_strips(left: Any, right: Any) -> Any:
    """`left @ right`. A larger product would wake BLAS's threads, which then spin and slow the model by half."""
    rows = max(1, _MOST_PRODUCTS_AT_ONCE // max(1, right.size))
    if left.ndim == 1 or len(left) <= rows:
        return left @ right
    return np.concatenate([left[start : start + rows] @ right for start in range(0, len(left), rows)])


def _unit(vectors: Any) -> Any:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)
