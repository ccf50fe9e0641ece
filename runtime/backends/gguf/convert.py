"""Turn a model's published safetensors into one quantised GGUF file, without torch."""

import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray
from tqdm import tqdm

from rewright.runtime.backends.hub.catalog import EmbeddedModel

ROWS_AT_ONCE = 256
GRANITE_SCALES = {
    "attention_multiplier": "attention.scale",
    "embedding_multiplier": "embedding_scale",
    "residual_multiplier": "residual_scale",
    "logits_scaling": "logit_scale",
}


def convert(model: EmbeddedModel, source: Path, target: Path) -> None:
    """Write `target` from the files in `source`, holding one tensor in memory at a time."""
    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    tokenizer = json.loads((source / "tokenizer.json").read_text(encoding="utf-8"))
    tensors = _tensors_by_gguf_name(model, sorted(source.glob("*.safetensors")), config["num_hidden_layers"])

    writer = gguf.GGUFWriter(target, model.architecture)
    try:
        writer.add_name(model.name)
        _add_shape(writer, config)
        _add_vocabulary(writer, model, tokenizer, config)
        for name, tensor in tensors.items():
            kind = _stored_as(model, name, tensor)
            byte_shape = gguf.quant_shape_to_byte_shape(tensor.shape, kind)
            writer.add_tensor_info(name, byte_shape, np.dtype(np.uint8), int(np.prod(byte_shape)), raw_dtype=kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        with ThreadPoolExecutor() as pool:
            for name, tensor in tqdm(tensors.items(), desc=f"Converting {model.name}", unit="tensor", mininterval=1):
                rows = _rows(name, tensor, config)
                writer.write_tensor_data(_quantise(rows, _stored_as(model, name, tensor), pool))
    finally:
        writer.close()


def _tensors_by_gguf_name(model: EmbeddedModel, shards: Iterable[Path], layers: int) -> dict[str, LocalTensor]:
    architecture = next(key for key, name in gguf.MODEL_ARCH_NAMES.items() if name == model.architecture)
    names = gguf.get_tensor_name_map(architecture, layers)
    return {
        names.get_name(name, try_suffixes=(".weight",)): tensor
        for shard in shards
        for name, tensor in SafetensorsLocal(shard).tensors.items()
    }


def _stored_as(model: EmbeddedModel, name: str, tensor: LocalTensor) -> Any:
    if len(tensor.shape) == 1:
        return gguf.GGMLQuantizationType.F32
    # The embeddings double as the output layer, where rounding hurts most.
    return gguf.GGMLQuantizationType["Q8_0" if name == "token_embd.weight" else model.quantisation]


def _rows(name: str, tensor: LocalTensor, config: dict[str, Any]) -> NDArray[np.uint16]:
    """Read a tensor as raw bfloat16 rows, in the order that llama.cpp expects."""
    if tensor.dtype != "BF16":
        raise ValueError(f"{name} is {tensor.dtype}; only BF16 weights can be converted")
    place = tensor.data_range
    rows = np.fromfile(place.filename, dtype="<u2", count=place.size // 2, offset=place.offset)
    rows = rows.reshape(-1, tensor.shape[-1])
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}.get(name.split(".")[-2])
    if heads is None:
        return rows
    # Rotary pairs are stored as two halves per head; llama.cpp wants them side by side.
    return rows.reshape(heads, 2, -1, rows.shape[-1]).swapaxes(1, 2).reshape(rows.shape)


def _quantise(rows: NDArray[np.uint16], kind: Any, pool: ThreadPoolExecutor) -> NDArray[np.uint8]:
    def block(start: int) -> NDArray[np.uint8]:
        floats = (rows[start : start + ROWS_AT_ONCE].astype(np.uint32) << 16).view(np.float32)
        packed: NDArray[np.uint8] = gguf.quantize(floats, kind).view(np.uint8)
        return packed

    return np.concatenate(list(pool.map(block, range(0, len(rows), ROWS_AT_ONCE))))


def _add_shape(writer: Any, config: dict[str, Any]) -> None:
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    for setting, key in GRANITE_SCALES.items():
        if setting in config:
            writer.add_float32(f"{writer.arch}.{key}", config[setting])


def _add_vocabulary(writer: Any, model: EmbeddedModel, tokenizer: dict[str, Any], config: dict[str, Any]) -> None:
    tokens = [f"[PAD{number}]" for number in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(tokens)
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number], kinds[number] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    merges = [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(model.pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(model.chat_template)
