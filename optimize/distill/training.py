"""Train a low-rank adapter on examples. It needs torch, transformers and peft, and neither DSPy nor a GPU."""

import json
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from tqdm import tqdm
from transformers import T5Config, T5ForConditionalGeneration

from rewright.optimize.distill.recipe import Recipe
from rewright.runtime.backends.onnx.tokens import Tokens

LAYERS = ["q", "k", "v", "o", "wi_0", "wi_1", "wo"]
ADAPTER_SCALE = 2
DROPOUT = 0.1
WARM_UP_SHARE = 0.05
SECONDS_BETWEEN_CHECKPOINTS = 60
PARTS_ON_A_CPU = 3
_IGNORED = -100

Report = Callable[[dict[str, float], int], None]


class _Pair(NamedTuple):
    prompt: list[int]
    reply: list[int]
    source: str
    is_first_choice: bool


def train(
    examples: Path, base: Path, recipe: Recipe, checkpoint: Path, adapter: Path, report: Report, start: Path | None
) -> dict[str, Any]:
    """Write `adapter`, and return the held-out scores and what trained it.

    Training goes on from `checkpoint` if that exists, and else begins at the adapter `start`, if one is given.
    """
    studied, held_out = _read(examples, Tokens(base / "tokenizer.json"))
    order = random.Random(recipe.seed)
    studied = sorted(studied, key=lambda pair: (not pair.is_first_choice, order.random() * len(pair.prompt)))[
        : recipe.most_examples
    ]
    steps = [batch for _ in range(recipe.epochs) for batch in _batches(studied, recipe.batch_tokens, order)]
    torch.manual_seed(recipe.seed)
    torch.backends.cuda.enable_cudnn_sdp(False)  # It would plan anew for each batch's shape.
    model = _with_adapter(base, recipe).train()
    trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    if start:
        _take_over(trained, load_file(start))
    optimizer = torch.optim.AdamW(trained.values(), weight_decay=0.01, fused=True)
    done, saved_at = _resume(checkpoint, model, optimizer), time.monotonic()
    for step in tqdm(range(done, len(steps)), "Training", len(steps), unit="step", initial=done, mininterval=5):
        share = (step + 0.5) / len(steps)
        optimizer.param_groups[0]["lr"] = recipe.learning_rate * min(share / WARM_UP_SHARE, 1 - share)
        torch.manual_seed(recipe.seed + step)  # A resumed run then drops out the same units.
        loss = _learn(model, steps[step])
        torch.nn.utils.clip_grad_norm_(trained.values(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        if step in (0, len(steps) - 1) or time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS:
            unfinished = checkpoint.with_suffix(".part")
            torch.save({"done": step + 1, "weights": trained, "optimizer": optimizer.state_dict()}, unfinished)
            unfinished.replace(checkpoint)
            saved_at = time.monotonic()
            report({"loss": float(loss)}, step + 1)
    save_file({name: (weight.detach() * scale).half().cpu() for name, weight, scale in _halves(trained)}, adapter)
    libraries = {name: version(name) for name in ("torch", "transformers", "peft")}
    return {"held_out": _scores(model, held_out, recipe), "device": model.device.type, "libraries": libraries}


def _learn(model: Any, batch: list[_Pair]) -> Any:
    """A CPU pays for padding, so there the short replies and the long ones go through apart."""
    batch = sorted(batch, key=lambda pair: len(pair.reply))
    size = len(batch) if model.device.type == "cuda" else -(-len(batch) // PARTS_ON_A_CPU)
    total = 0
    for part in (batch[start : start + size] for start in range(0, len(batch), size)):
        share = sum(len(pair.reply) for pair in part) / sum(len(pair.reply) for pair in batch)
        loss = _run(model, part)[0].loss * share
        loss.backward()
        total += loss.detach()
    return total


def _read(examples: Path, tokens: Tokens) -> tuple[list[_Pair], list[_Pair]]:
    pairs: tuple[list[_Pair], list[_Pair]] = ([], [])
    for line in examples.read_bytes().splitlines():
        example, stand_ins = json.loads(line), dict[str, str]()
        prompt, reply = (
            [tokens.ids[one] for one in tokens.pieces(example[side], stand_ins)] for side in _Pair._fields[:2]
        )
        pairs[example["held_out"]].append(_Pair(prompt, reply, example["source"], not example.get("variant")))
    return pairs


def _batches(pairs: Sequence[_Pair], most_tokens: int, order: random.Random) -> list[list[_Pair]]:
    """Examples of about one length go together, so that little is padding."""
    batches: list[list[_Pair]] = []
    longest = 0
    for pair in sorted(pairs, key=lambda pair: len(pair.prompt) * order.uniform(0.93, 1.07)):
        longest = max(longest, len(pair.prompt))
        if not batches or longest * (len(batches[-1]) + 1) > most_tokens:
            batches.append([])
            longest = len(pair.prompt)
        batches[-1].append(pair)
    order.shuffle(batches)
    return batches


def _with_adapter(base: Path, recipe: Recipe) -> Any:
    # Dropout is slow on a CPU, and guards against nothing when each example is seen once.
    config = T5Config.from_pretrained(base, dropout_rate=DROPOUT if recipe.epochs > 1 else 0.0)
    config.dense_act_fn = "gelu_pytorch_tanh"  # The same function as the default, in one pass.
    model: Any = T5ForConditionalGeneration.from_pretrained(base, config=config, dtype=torch.float32)
    rank = recipe.rank
    model = get_peft_model(model, LoraConfig(r=rank, lora_alpha=ADAPTER_SCALE * rank, target_modules=LAYERS))
    return model.to("cuda" if torch.cuda.is_available() else "cpu")


def _resume(checkpoint: Path, model: Any, optimizer: torch.optim.Optimizer) -> int:
    if not checkpoint.exists():
        return 0
    state = torch.load(checkpoint, map_location=model.device, weights_only=True)
    model.load_state_dict(state["weights"], strict=False)
    optimizer.load_state_dict(state["optimizer"])
    return int(state["done"])


def _run(model: Any, batch: list[_Pair]) -> tuple[Any, torch.Tensor]:
    def padded(rows: list[list[int]], filler: int) -> torch.Tensor:
        width = max(map(len, rows))
        return torch.tensor([row + [filler] * (width - len(row)) for row in rows], device=model.device)

    prompts, replies = padded([pair.prompt for pair in batch], 0), padded([pair.reply for pair in batch], _IGNORED)
    with torch.autocast("cuda", torch.bfloat16, enabled=prompts.is_cuda):
        return model(input_ids=prompts, attention_mask=prompts != 0, labels=replies, use_cache=False), replies


def _scores(model: Any, pairs: Sequence[_Pair], recipe: Recipe) -> dict[str, float]:
    """The share of held-out replies that the fast model would write to the token, in all and for each source."""
    right = defaultdict(list)
    with torch.no_grad():
        for batch in _batches(pairs, recipe.batch_tokens, random.Random(0)):
            output, replies = _run(model.eval(), batch)
            exact = ((output.logits.argmax(-1) == replies) | (replies == _IGNORED)).all(-1).tolist()
            for pair, is_exact in zip(batch, exact, strict=True):
                right["exact"].append(is_exact)
                right[f"exact/{pair.source}"].append(is_exact)
    return {name: round(fmean(outcomes), 4) for name, outcomes in sorted(right.items())}


def _take_over(trained: dict[str, Any], earlier: dict[str, Any]) -> None:
    for name, weight, scale in _halves(trained):
        weight.data.copy_(earlier[name].float() / scale)


def _halves(trained: dict[str, Any]) -> Iterator[tuple[str, Any, int]]:
    """Stored under the base's names, with the scale multiplied in, so that merging needs nothing of peft."""
    for name, weight in trained.items():
        layer, _, half = name.removeprefix("base_model.model.").partition(".lora_")
        yield (f"{layer}.up", weight, ADAPTER_SCALE) if half.startswith("B") else (f"{layer}.down", weight, 1)
