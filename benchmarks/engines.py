"""Compare two in-process engines on the same 8-bit model, prompts and examples, in one run.

    pip install ctranslate2 'tokenizers<1'
    python benchmarks/engines.py

The engines take turns on each example, so that a busy machine slows both alike. Each reads the demos only once.
"""

import json
import tempfile
from pathlib import Path
from statistics import median

import ctranslate2
import dspy
import numpy as np
from ctranslate2.specs import TransformerDecoderModelSpec, common_spec
from dspy.lm15 import Message, Request, Response, Usage
from gguf.utility import SafetensorsLocal
from numpy.typing import NDArray
from tokenizers import Tokenizer

from rewright import Rewright
from rewright.optimize.evaluate.job import chosen_examples
from rewright.optimize.metrics.expand import score_rewrites
from rewright.runtime.backends.hub.catalog import CATALOG
from rewright.runtime.backends.hub.download import download
from rewright.runtime.settings import threads
from rewright.runtime.tasks import TASKS

MODEL = CATALOG["smollm2-360m"]
EXAMPLES = 35
END_OF_TURN = "<|im_end|>"


def convert_for_ctranslate2(source: Path, tokenizer: Tokenizer) -> Path:
    """CTranslate2's own converter needs torch."""
    config = json.loads((source / "config.json").read_bytes())
    tensors = SafetensorsLocal(source / "model.safetensors").tensors

    def weight(name: str) -> NDArray[np.float32]:
        tensor = tensors[f"model.{name}.weight"]
        return (np.array(tensor.mmap_bytes().view("<u2"), np.uint32) << 16).view(np.float32).reshape(tensor.shape)

    spec = TransformerDecoderModelSpec.from_config(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        num_heads_kv=config["num_key_value_heads"],
        activation=common_spec.Activation.SWISH,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,
        rotary_interleave=False,
        rotary_base=config["rope_theta"],
    )
    spec.decoder.scale_embeddings = False
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weight("embed_tokens")
    spec.decoder.layer_norm.gamma = weight("norm")
    for number, layer in enumerate(spec.decoder.layer):
        at = f"layers.{number}"
        layer.self_attention.layer_norm.gamma = weight(f"{at}.input_layernorm")
        layer.self_attention.linear[0].weight = np.concatenate([weight(f"{at}.self_attn.{p}_proj") for p in "qkv"])
        layer.self_attention.linear[1].weight = weight(f"{at}.self_attn.o_proj")
        layer.ffn.layer_norm.gamma = weight(f"{at}.post_attention_layernorm")
        layer.ffn.linear_0.weight = weight(f"{at}.mlp.gate_proj")
        layer.ffn.linear_0_noact.weight = weight(f"{at}.mlp.up_proj")
        layer.ffn.linear_1.weight = weight(f"{at}.mlp.down_proj")
    spec.register_vocabulary([tokenizer.id_to_token(number) for number in range(config["vocab_size"])])
    spec.config.layer_norm_epsilon = config["rms_norm_eps"]
    spec.validate()
    spec.optimize(quantization="int8")
    (target := source / "ctranslate2").mkdir()
    spec.save(str(target))
    return target


class CTranslate2Engine:
    def __init__(self, source: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
        converted = convert_for_ctranslate2(source, self.tokenizer)
        self.generator = ctranslate2.Generator(str(converted), compute_type="int8", intra_threads=threads())

    def complete(self, request: Request) -> Response:
        turns = [("system", request.system), *((message.role, message.text) for message in request.messages)]
        *fixed, last = (f"<|im_start|>{role}\n{text}{END_OF_TURN}\n" for role, text in turns)
        [result] = self.generator.generate_batch(
            [self._tokens(f"{last}<|im_start|>assistant\n")],
            static_prompt=self._tokens("".join(fixed)),
            include_prompt_in_result=False,
            end_token=END_OF_TURN,
            max_length=80,
        )
        reply = Message.assistant(self.tokenizer.decode(result.sequences_ids[0]))
        return Response(id=None, model=MODEL.name, message=reply, finish_reason="stop", usage=Usage())

    def _tokens(self, text: str) -> list[str]:
        return [self.tokenizer.id_to_token(number) for number in self.tokenizer.encode(text).ids]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        download(MODEL, Path(folder))
        peer = dspy.LM("ctranslate2/model", engine=CTranslate2Engine(Path(folder)), cache=False)
    engines = {"llama.cpp (xllamacpp)": Rewright(MODEL.name).load(), "CTranslate2": Rewright(peer, timeout=600)}
    examples = chosen_examples(TASKS["expand"])[:EXAMPLES]
    rounds = [[engine.expand(**dict(example.request)) for engine in engines.values()] for example in examples]

    first_ms = median(results[0].meta.latency_ms for results in rounds)
    for name, results in zip(engines, zip(*rounds, strict=True), strict=True):
        scores = score_rewrites(
            [result.original for result in results],
            [result.rewritten for result in results],
            [example.expected for example in examples],
        )
        ms = median(result.meta.latency_ms for result in results)
        print(f"{name}: median {ms:,.0f} ms, {ms / first_ms:.2f} times the first's; {scores}")


if __name__ == "__main__":
    main()
