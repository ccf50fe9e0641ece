"""A small public sentence encoder, for dense retrieval in scoring and for the marker's word vectors."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rewright.runtime.errors import SetupError

REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
MOST_TOKENS = 256
BATCH_CHARACTERS = 8_000


class Encoder:
    def __init__(self) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            raise SetupError("the sentence encoder needs torch and transformers, which come with the `train` extra")
        from transformers import AutoModel, AutoTokenizer

        self.tokenizer: Any = AutoTokenizer.from_pretrained(REPOSITORY, revision=REVISION)
        self._model: Any = AutoModel.from_pretrained(REPOSITORY, revision=REVISION).eval()

    def vectors(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Of length 1."""
        import torch

        found = np.zeros((len(texts), self._model.config.hidden_size), np.float32)
        waiting = sorted(range(len(texts)), key=lambda place: -len(texts[place]))
        while waiting:
            size = max(4, BATCH_CHARACTERS // (len(texts[waiting[0]]) + 10))
            batch, waiting = waiting[:size], waiting[size:]
            options = {"padding": True, "truncation": True, "max_length": MOST_TOKENS, "return_tensors": "pt"}
            tokens = self.tokenizer([texts[place] for place in batch], **options)
            with torch.inference_mode():
                summed = (self._model(**tokens).last_hidden_state * tokens.attention_mask[..., None]).sum(1)
            found[batch] = torch.nn.functional.normalize(summed).numpy()
        return found
