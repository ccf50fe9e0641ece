"""Add an adapter to its flan-t5 base, and write the sum as two 8-bit ONNX graphs, without torch.

Neither graph has a batch axis. The caller says which token may look at which, so that one step can serve several
requests and check several guessed tokens of each.
"""

import json
import shutil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file

from rewright.runtime.backends.onnx.graph import FLOATS, NUMBERS, Graph

UNSEEN = -1e30


class _Weights:
    """An adapter holds `NAME.down` and `NAME.up`, whose product is what training added to the layer `NAME`."""

    def __init__(self, base: Path, adapter: Path) -> None:
        self.config = json.loads((base / "config.json").read_bytes())
        self._base, self._adapter = base / "model.safetensors", load_file(adapter)

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        with safe_open(self._base, "numpy") as base:
            weight: NDArray[np.float32] = base.get_tensor(f"{name}.weight")
        if f"{name}.up" in self._adapter:
            weight += self._adapter[f"{name}.up"].astype(np.float32) @ self._adapter[f"{name}.down"].astype(np.float32)
        return weight


class _Stack:
    """The encoder's or the decoder's layers. `state` is the tokens' vectors so far."""

    def __init__(self, name: str, graph: Graph, weights: _Weights) -> None:
        self.graph, self._weights = graph, weights
        self.heads, self.head_size = weights.config["num_heads"], weights.config["d_kv"]
        tokens = graph.apply("Gather", weights["shared"].astype(np.float16), graph.input("ids", NUMBERS, "new"))
        self.state = graph.apply("Cast", tokens, to=FLOATS)
        # One more distance than the model has, the last, hides a token.
        by_distance = weights[f"{name}.block.0.layer.0.SelfAttention.relative_attention_bias"].T
        table = np.pad(by_distance, ((0, 0), (0, 1)), constant_values=UNSEEN)
        self.distances = graph.apply("Gather", table, graph.input("distances", NUMBERS, "new", "all"), axis=1)

    def normalised(self, layer: str) -> str:
        epsilon = self._weights.config["layer_norm_epsilon"]
        return self.graph.apply("SimplifiedLayerNormalization", self.state, self._weights[layer], epsilon=epsilon)

    def keys_and_values(self, value: str, layer: str) -> tuple[str, str]:
        return self._per_head(value, f"{layer}.k", [1, 2, 0]), self._per_head(value, f"{layer}.v", [1, 0, 2])

    def attend(self, value: str, layer: str, keys: str, values: str, bias: str) -> None:
        apply = self.graph.apply
        scores = apply("Add", apply("MatMul", self._per_head(value, f"{layer}.q", [1, 0, 2]), keys), bias)
        mixed = apply("Transpose", apply("MatMul", apply("Softmax", scores), values), perm=[1, 0, 2])
        joined = apply("Reshape", mixed, np.array([0, -1], np.int64))
        self.state = apply("Add", self.state, self.graph.linear(joined, self._weights[f"{layer}.o"]))

    def feed_forward(self, part: str) -> None:
        apply, value = self.graph.apply, self.normalised(f"{part}.layer_norm")
        gate, wide = (self.graph.linear(value, self._weights[f"{part}.DenseReluDense.wi_{half}"]) for half in "01")
        gated = apply("Mul", apply("Gelu", gate, approximate="tanh"), wide)
        self.state = apply("Add", self.state, self.graph.linear(gated, self._weights[f"{part}.DenseReluDense.wo"]))

    def _per_head(self, value: str, layer: str, order: list[int]) -> str:
        shape = np.array([0, self.heads, self.head_size], np.int64)
        parted = self.graph.apply("Reshape", self.graph.linear(value, self._weights[layer]), shape)
        return self.graph.apply("Transpose", parted, perm=order)


def merge(base: Path, adapter: Path, target: Path) -> None:
    """`base` holds a model as it is published. `target` is an empty folder."""
    weights = _Weights(base, adapter)
    for name, write in (("encoder", _write_encoder), ("decoder", _write_decoder)):
        with (target / f"{name}.weights").open("wb") as file:
            stack = _Stack(name, Graph(file), weights)
            write(stack, weights)
            stack.graph.save(target / f"{name}.onnx")
    for name in ("config.json", "tokenizer.json"):
        shutil.copyfile(base / name, target / name)


def _write_encoder(stack: _Stack, weights: _Weights) -> None:
    """Its outputs are the prompt's keys and values, for each of the decoder's layers."""
    for number in range(weights.config["num_layers"]):
        part = f"encoder.block.{number}.layer"
        value, layer = stack.normalised(f"{part}.0.layer_norm"), f"{part}.0.SelfAttention"
        stack.attend(value, layer, *stack.keys_and_values(value, layer), stack.distances)
        stack.feed_forward(f"{part}.1")
    read = stack.normalised("encoder.final_layer_norm")
    for number in range(weights.config["num_decoder_layers"]):
        for value in stack.keys_and_values(read, f"decoder.block.{number}.layer.1.EncDecAttention"):
            stack.graph.output(value)


def _write_decoder(stack: _Stack, weights: _Weights) -> None:
    """Its outputs are the reply's keys and values so far, then each token's best successor and its log probability."""
    graph = stack.graph

    def given(kind: str, number: int) -> tuple[str, str]:
        return (
            graph.input(f"{kind}_{2 * number}", FLOATS, stack.heads, stack.head_size, kind),
            graph.input(f"{kind}_{2 * number + 1}", FLOATS, stack.heads, kind, stack.head_size),
        )

    own_prompt = graph.input("own_prompt", FLOATS, "new", "prompt")
    for number in range(weights.config["num_decoder_layers"]):
        part = f"decoder.block.{number}.layer"
        value, layer = stack.normalised(f"{part}.0.layer_norm"), f"{part}.0.SelfAttention"
        both = zip(given("past", number), stack.keys_and_values(value, layer), (2, 1), strict=True)
        keys, values = (graph.apply("Concat", past, new, axis=axis) for past, new, axis in both)
        graph.output(keys)
        graph.output(values)
        stack.attend(value, layer, keys, values, stack.distances)
        value = stack.normalised(f"{part}.1.layer_norm")
        stack.attend(value, f"{part}.1.EncDecAttention", *given("prompt", number), own_prompt)
        stack.feed_forward(f"{part}.2")
    scores = graph.apply("LogSoftmax", graph.linear(stack.normalised("decoder.final_layer_norm"), weights["lm_head"]))
    graph.output(graph.apply("ArgMax", scores, axis=1, keepdims=0), NUMBERS)
    graph.output(graph.apply("ReduceMax", scores, np.array([1], np.int64), keepdims=0))
