"""A predictor's demos as its prompt needs them. DSPy's optimizers hand it plain examples, with the request's fields."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import dspy
from pydantic import ValidationError

from rewright.programs.model.abilities import abilities
from rewright.signatures.invalid import describe_invalid

logger = logging.getLogger(__name__)

Demo = dict[str, Any]


def keep_demos(program: dspy.Module) -> None:
    """Set a module's demos apart, so that an optimizer adds to them, and does not replace them."""
    for predictor in program.predictors():
        predictor.kept_demos, predictor.demos = demos_of(program, predictor), []


def demos_of(program: dspy.Module, predictor: dspy.Predict) -> list[Demo]:
    """Each has exactly the signature's fields. They are worked out again only when the demos or the model change."""
    given, kept = (list(map(dict, getattr(predictor, "demos", ()))), abilities()), getattr(predictor, "kept_demos", [])
    earlier, made = getattr(predictor, "worked_out", (None, []))
    if earlier != given:
        made = list(_demos(program, predictor, given[0]))
        predictor.worked_out = given, made
    return [*kept, *(demo for demo in made if demo not in kept)]


def _demos(program: dspy.Module, predictor: dspy.Predict, examples: Sequence[Demo]) -> Iterator[Demo]:
    """A module that is no task's has no request, and so no plain examples."""
    fields = predictor.signature.fields
    asked = program.request_type.model_fields if hasattr(program, "request_type") else {}
    for number, example in enumerate(examples, 1):
        is_plain = any(name in example for name in asked if name not in fields)
        if example.keys() >= fields.keys() and not is_plain:
            yield {name: example[name] for name in fields}
        elif asked and predictor is program.predict and (demo := _labelled_demo(program, example, number)):
            yield {name: demo.get(name, field.default) for name, field in fields.items()}


def _labelled_demo(program: dspy.Module, example: Demo, number: int) -> Demo | None:
    reason = "it needs no model, has no full label, or has one that the checks refuse"
    try:
        if not abilities().reads_demos:
            reason = "this model reads no demos; train it with `rewright distill`"
        elif demo := program.demo_from(example):
            return dict(demo)
    except ValidationError as error:
        reason = describe_invalid(error)
    logger.warning("Demo %d of %s is left out: %s.", number, type(program).__name__, reason)
    return None
