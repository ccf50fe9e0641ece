"""Train the marker on examples of `expand`. `python -m rewright.optimize.distill.marker OUT [FILE ...]` runs it."""

import argparse
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.numpy import save_file
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from rewright.data.examples.reading import Example
from rewright.optimize.distill.examples import shipped_files, training_examples
from rewright.optimize.evaluate.encoder import Encoder
from rewright.programs.expand.marker import LIKENESSES, VECTOR_SCALE, Inputs, Marker, network
from rewright.programs.expand.phrases import conversation, typed
from rewright.runtime.tasks import TASKS
from rewright.signatures.expand import ExpandRequest

WIDTH = 64
VECTOR_SIZE = 64
POOLS = 2
SMALL_WORDS = 400
EPOCHS = 7
EXAMPLES_PER_STEP = 16
LEARNING_RATE = 4e-3
SHORT_CHATS_PER_EPOCH = 2_000
"""Short conversations are many and easy, so each epoch draws only some."""
SHARE_WITHOUT_WORDS = 0.12
"""Of the examples, so that it also works in a language whose words it does not know."""
SHARE_OF_WORDS_DROPPED = 0.15
UNKNOWN = -1.0
NOTHING_TO_LOOK_UP = {"small_talk", "about_the_chat"}


class Marked(NamedTuple):
    inputs: Inputs
    of_stems: Any
    of_turn: Any
    is_long: bool


def word_vectors() -> dict[str, Any]:
    """The encoder's whole words, each read alone, and reduced to their main directions."""
    encoder = Encoder()
    words = sorted(word for word in encoder.tokenizer.get_vocab() if word.isalpha() and word.isascii())
    vectors = encoder.vectors(words)
    vectors -= vectors.mean(0)
    vectors = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -VECTOR_SIZE:]
    vectors *= 0.5 * VECTOR_SCALE / vectors.std()
    rounded = np.vstack([np.zeros(VECTOR_SIZE), vectors]).round().clip(-127, 127).astype(np.int8)
    return {"vectors": rounded, "words": _as_bytes(words)}


def small_words(examples: Sequence[Example]) -> dict[str, Any]:
    """The commonest words of questions, which get a learnt vector too."""
    counts = Counter(
        term.key for one in examples for term in typed(dict(one.request)["question"]).terms if term.rarity < 0.4
    )
    return {"small_words": _as_bytes([word for word, _ in counts.most_common(SMALL_WORDS)])}


def marked(marker: Marker, example: Example) -> Marked | None:
    request = ExpandRequest(**dict(example.request))
    question, turns = conversation(request.question, request.history, request.known_answers)
    inputs, stems = marker.inputs(question, turns) if question.phrases else (None, [])
    if inputs is None:
        return None
    asked, written, answered = (
        {term.stem for term in typed(text).terms} for text in (request.question, example.expected, example.answer or "")
    )
    of_stems = [
        (UNKNOWN, UNKNOWN) if stem in asked else (stem in written, stem in answered if answered else UNKNOWN)
        for stem in stems
    ]
    is_alone, kinds = example.expected.strip() == request.question.strip(), set(example.slices)
    is_idle = bool(kinds & NOTHING_TO_LOOK_UP)
    of_turn = [is_alone, is_idle or "topic_change" in kinds, is_idle]
    if is_alone and not kinds & {"standalone", "topic_change", *NOTHING_TO_LOOK_UP}:
        of_turn[1:] = [UNKNOWN, UNKNOWN]
    tensors = Inputs(*map(torch.from_numpy, inputs))._replace(
        stem_of_mention=torch.from_numpy(inputs.stem_of_mention).bool()
    )
    is_long = bool(kinds or example.answer) or len(inputs.features) > 250
    return Marked(
        tensors,
        torch.tensor(of_stems, dtype=torch.float32).reshape(-1, 2),
        torch.tensor(of_turn, dtype=torch.float32),
        is_long,
    )


def in_other_places(examples: Sequence[Example]) -> list[Example]:
    """Turns that stand alone may come anywhere: those with no history get one, and some others lose theirs."""
    chance, requests = random.Random(0), [ExpandRequest(**dict(one.request)) for one in examples]
    histories = [
        request.history for request, one in zip(requests, examples, strict=True) if one.slices and request.history
    ]
    moved = [
        replace(
            one,
            request=ExpandRequest(question=one.expected, history=[] if request.history else chance.choice(histories)),
        )
        for request, one in zip(requests, examples, strict=True)
        if set(one.slices) & {"standalone", "topic_change", *NOTHING_TO_LOOK_UP}
        and (not request.history or chance.random() < 0.3)
    ]
    return [*examples, *moved]


def trained(marker: Marker, examples: Sequence[Marked], seed: int = 0) -> dict[str, Any]:
    torch.manual_seed(seed)
    weights, vectors = (
        _fresh_weights(examples[0].inputs.features.shape[1]),
        torch.from_numpy(marker.vectors) / VECTOR_SCALE,
    )
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=0.1, fused=True)
    steps = list(_steps(examples, random.Random(seed)))
    for step, batch in enumerate(tqdm(steps, "Training the marker", mininterval=10)):
        share = (step + 0.5) / len(steps)
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(share / 0.05, 1 - share)
        torch.stack([_loss(weights, vectors, one) for one in batch]).mean().backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
    return {name: weight.detach().half().numpy() for name, weight in weights.items()}


def _steps(examples: Sequence[Marked], chance: random.Random) -> Iterator[list[Marked]]:
    long, short = ([one for one in examples if one.is_long == wanted] for wanted in (True, False))
    for _ in range(EPOCHS):
        drawn = long + chance.sample(short, min(len(short), SHORT_CHATS_PER_EPOCH))
        chance.shuffle(drawn)
        yield from (drawn[start : start + EXAMPLES_PER_STEP] for start in range(0, len(drawn), EXAMPLES_PER_STEP))


def _loss(weights: dict[str, Any], vectors: Any, example: Marked) -> Any:
    inputs, is_foreign = example.inputs, bool(torch.rand(1) < SHARE_WITHOUT_WORDS)
    kept = torch.rand(len(inputs.meanings)) >= (1 if is_foreign else SHARE_OF_WORDS_DROPPED)
    features = inputs.features
    if is_foreign:
        features = torch.cat([features[:, :-LIKENESSES], torch.zeros(len(features), LIKENESSES)], 1)
    inputs = inputs._replace(
        features=features,
        small_words=inputs.small_words * (not is_foreign),
        stem_of_mention=inputs.stem_of_mention.float(),
    )
    of_stems, of_turn = network(weights, inputs, vectors[inputs.meanings * kept], torch.matmul)
    losses = [
        binary_cross_entropy_with_logits(logits, wanted, (wanted != UNKNOWN).float(), reduction="sum")
        for logits, wanted in ((of_stems, example.of_stems), (of_turn, example.of_turn))
    ]
    return losses[0] + 2 * losses[1]


def _fresh_weights(features: int) -> dict[str, Any]:
    shapes = {
        "read": ((features, VECTOR_SIZE), WIDTH),
        "near": ((WIDTH, 2 * WIDTH), WIDTH),
        "far": ((WIDTH, 2 * WIDTH), WIDTH),
        "asking": ((WIDTH,), 2 * POOLS),
        "question": ((2 * POOLS * WIDTH,), WIDTH),
        "asked": ((WIDTH, 2 * WIDTH, WIDTH), WIDTH),
        "mention": ((WIDTH,), 1),
        "rivals": ((WIDTH,), POOLS),
        "compared": ((WIDTH, WIDTH, POOLS * WIDTH), 2 * WIDTH),
        "stem": ((2 * WIDTH,), 2),
        "whole": ((WIDTH, POOLS * WIDTH), WIDTH),
        "turn": ((WIDTH,), 3),
    }
    weights = {"small": torch.zeros(SMALL_WORDS + 1, WIDTH)}
    for name, (parts, size) in shapes.items():
        weights |= {
            f"{name}.{place}": torch.randn(part, size) * 0.7 / sum(parts) ** 0.5 for place, part in enumerate(parts)
        }
        weights[f"{name}.bias"] = torch.full((size,), -3.0 if name == "stem" else 0.0)
    return {name: weight.requires_grad_() for name, weight in weights.items()}


def _as_bytes(words: Sequence[str]) -> Any:
    return np.frombuffer(" ".join(words).encode(), np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the marker on the shipped examples, and on further files.")
    parser.add_argument("out", type=Path)
    parser.add_argument("files", type=Path, nargs="*")
    options, task = parser.parse_args(), TASKS["expand"]
    examples = [one for path in (*shipped_files(task), *options.files) for one in training_examples(task, path)]
    tables = word_vectors() | small_words(examples)
    marker = Marker(tables)
    ready = [
        found for one in tqdm(in_other_places(examples), "Reading", mininterval=10) if (found := marked(marker, one))
    ]
    torch.set_num_threads(1)  # Its products are too small to share.
    save_file(tables | trained(marker, ready), options.out)


if __name__ == "__main__":
    main()
