"""Training examples as a prompt and its reply, worded exactly as at run time. Each has passed its task's checks."""

import hashlib
import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from random import Random
from types import SimpleNamespace
from typing import Any

import dspy
from pydantic import ValidationError
from tqdm import tqdm

from rewright.data.examples.reading import Example, read_examples
from rewright.data.formats.text import DataError
from rewright.data.sets import set_folder, split_files
from rewright.optimize.distill.replies import Teacher, labelled_reply, reviewed
from rewright.optimize.distill.variants import Case, variants
from rewright.optimize.evaluate.job import example_shape
from rewright.programs.base import Job, Program
from rewright.runtime.backends.onnx.adapter import prompt_text, reply_text
from rewright.runtime.backends.onnx.backend import ABILITIES
from rewright.runtime.tasks import Task

logger = logging.getLogger(__name__)

HELD_OUT_PER_HUNDRED = 4
LONGEST_PROMPT = 3_600
LONGEST_REPLY = 600

Worded = dict[str, Any]


def shipped_files(task: Task) -> list[Path]:
    further = (sorted((set_folder(task.name) / folder).glob("*.jsonl")) for folder in ("training", "chats"))
    return [*split_files(set_folder(task.name), "train"), *chain.from_iterable(further)]


def training_examples(task: Task, path: Path) -> list[Example]:
    examples = read_examples(path, example_shape(task), need_labels=False)
    usable = [example for example in examples if example.split not in ("test", "validation")]
    if not usable:
        raise DataError(f"{path} holds only test or validation examples, and a fast model is never trained on those")
    outputs = task.program_type.signature.output_fields
    for example in usable:
        for name, value in (example.reply or {}).items():
            if name not in outputs or isinstance(value, list) != (outputs[name].annotation == list[str]):
                raise DataError(f"{path}, example {example.id}: reply.{name} is not one of {task.name}'s outputs")
    return usable


def worded_examples(
    task: Task, sources: Mapping[str, Sequence[Example]], teacher: Teacher | None, seed: int
) -> Iterator[Worded]:
    """`sources` names each group of examples, for the scores on the held-out ones."""
    program, chance = task.program_type(), Random(seed)
    cases = [(name, case) for name, examples in sources.items() for case in _cases(name, examples, teacher)]
    studied = [case for _, case in cases if not _is_held_out(case)]
    seen = set()
    for source, case in tqdm(cases, f"Checking examples for {task.name}", unit="example", disable=None):
        held_out = _is_held_out(case)
        if (first := _worded(program, case)) is None:
            continue
        further = () if held_out else variants(task.name, case, chance.choice(studied), chance)
        for worded in (first, *(_worded(program, one) for one in further)):
            if worded and worded["prompt"] not in seen:
                seen.add(worded["prompt"])
                yield {
                    "source": f"{task.name}/{source}",
                    "held_out": held_out,
                    "variant": worded is not first,
                    **worded,
                }


def _cases(name: str, examples: Sequence[Example], teacher: Teacher | None) -> Iterator[Case]:
    pairs = [(example, labelled_reply(example)) for example in examples]
    unanswered = [example for example, reply in pairs if reply is None]
    if teacher and unanswered:
        pairs += [(one, teacher.checked_reply(one)) for one in tqdm(unanswered, "Asking the teacher", disable=None)]
    elif unanswered:
        logger.info("%d examples of %s have no full reply, and are left out without a teacher.", len(unanswered), name)
    return (Case(example.request.model_dump(mode="json"), reply) for example, reply in pairs if reply)


def _is_held_out(case: Case) -> bool:
    """By persona or by a conversation's first message, so that no conversation is on both sides."""
    request = case.request
    opening = request["history"][0]["content"] if request["history"] else request.get("question") or request["query"]
    group = json.dumps(request.get("persona") or request.get("known_answers") or opening)
    return int.from_bytes(hashlib.sha256(group.encode()).digest()[:4]) % 100 < HELD_OUT_PER_HUNDRED


def _worded(program: Program, case: Case) -> Worded | None:
    try:
        job = Job(program, case.request)
    except ValidationError:
        return None
    # Programs word a request by what the current model can read.
    with dspy.context(lm=SimpleNamespace(engine=SimpleNamespace(abilities=ABILITIES))):
        if job.reason_to_skip or program.without_model(job.reading) is not None:
            return None
        inputs, reply = program.training_inputs(job.reading, case.reply), dict(case.reply)
        outcome = reviewed(program, job.reading, reply)
    if outcome.status == "fallback":
        return None
    if "rewritten" in reply and not outcome.get("needs_clarification"):
        asked = case.request.get("question") or case.request["query"]
        if outcome.status == "unchanged" or reply["rewritten"] == asked:
            reply["rewritten"] = inputs["question"]
    prompt, written = prompt_text(program.signature, inputs), reply_text(program.signature, inputs, reply)
    fits = len(prompt) <= LONGEST_PROMPT and len(written) <= LONGEST_REPLY
    return {"prompt": prompt, "reply": written} if fits else None
