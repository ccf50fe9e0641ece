"""An evaluation as one HTML file, which needs no network and runs no script."""

import json
from collections.abc import Sequence
from difflib import SequenceMatcher
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from rewright.data.examples.reading import Example
from rewright.optimize.metrics.base import Fields, metric_of
from rewright.programs.text.history import labelled, shortened, window
from rewright.runtime.tasks import Task

MOST_EXAMPLES_SHOWN = 20
MOST_WORDS_COMPARED = 400
MOST_BYTES_SHOWN = 1_500
_PARTS_OF_AN_ITEM = (("source", "type", "target"), ("name", "type"), ("text",))


def page(
    task: Task, report: Fields, examples: Sequence[Example], results: Sequence[Fields], others: Sequence[Fields] | None
) -> str:
    """`others` are the results of the system that it is compared with."""
    quality = metric_of(task).quality
    ours = list(map(quality, examples, results))
    gains = [one - other for one, other in zip(ours, map(quality, examples, others), strict=True)] if others else []

    def shown(places: list[int]) -> list[Fields]:
        return [
            _case(task, examples[at], results[at], others[at] if others else None)
            for at in places[:MOST_EXAMPLES_SHOWN]
        ]

    sections = {"The worst examples": shown(_lowest_first(ours, below=1))}
    if others:
        sections["What broke"] = shown(_lowest_first(gains, below=0))
        sections["What improved"] = shown(_lowest_first([-gain for gain in gains], below=0))
    template = (files("rewright.optimize.evaluate") / "page.html").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(template).render(report=report, sections=sections, faults=metric_of(task).faults)


def word_diff(expected: str, written: str) -> list[tuple[str, str]]:
    """Runs of words, each marked "same", "missing" or "extra"."""
    wanted, got = _words(expected), _words(written)
    runs = []
    for change, start, end, own_start, own_end in SequenceMatcher(None, wanted, got, autojunk=False).get_opcodes():
        runs += [("same" if change == "equal" else "missing", " ".join(wanted[start:end]))]
        runs += [("extra", " ".join(got[own_start:own_end]))] if change != "equal" else []
    return [run for run in runs if run[1]]


def _words(text: str) -> list[str]:
    words = text.split()
    return words if len(words) <= MOST_WORDS_COMPARED else [*words[:MOST_WORDS_COMPARED], "…"]


def _lowest_first(values: list[float], below: float) -> list[int]:
    return sorted((place for place, value in enumerate(values) if value < below), key=values.__getitem__)


def _case(task: Task, example: Example, result: Fields, other: Fields | None) -> Fields:
    request, metric = dict(example.request), metric_of(task)
    labels = example.labels.model_dump(mode="json", exclude_defaults=True) if example.labels else {}
    expected = _as_text(labels.pop(task.output_field, None) or example.expected)
    asked = request[task.text_field]

    def outcome(one: Fields) -> Fields:
        written = _as_text(one.get(task.output_field))
        written = "(asked back)" if one.get("needs_clarification") else written
        written += f" (removes {_as_text(one['removals'])})" if one.get("removals") else ""
        return {
            "diff": word_diff(expected, written) if expected else [("same", shortened(written, MOST_BYTES_SHOWN))],
            "quality": float(metric.quality(example, one)),
            "missed": metric.missed(example, one),
            "status": one["meta"]["status"],
            "reason": one["meta"]["reason"],
        }

    return {
        "id": example.id,
        "slices": example.slices,
        "conversation": labelled(window(request.get("history", ()), request.get("known_answers", ())))[-4:],
        "asked": shortened(asked, MOST_BYTES_SHOWN) if isinstance(asked, str) else "",
        "expected": shortened(expected, MOST_BYTES_SHOWN),
        "labels": shortened(json.dumps(labels, ensure_ascii=False), MOST_BYTES_SHOWN) if labels else "",
        "ours": outcome(result),
        "theirs": other and outcome(other),
    }


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return " · ".join(sorted(map(_as_text, value)))
    if isinstance(value, dict):
        parts = next((names for names in _PARTS_OF_AN_ITEM if names[0] in value), value)
        return " ".join(str(value[name]) for name in parts if value.get(name))
    return "" if value is None else str(value)
