"""Scores for `answer` and `notes`, and for any task's reasoning. docs/evaluation.md says what each measures."""

from typing import Any

from rewright.data.examples.reading import Example
from rewright.optimize.metrics.base import Metric, counting, pooled
from rewright.programs.notation import NotationError, Source, parse, problems
from rewright.signatures.phrases import first_place, has, plain_words
from rewright.signatures.plan import texts_in


def chains_passing(example: Example, result: dict[str, Any]) -> list[bool]:
    """For each chain that the model wrote, dropped ones too, whether it parses and passes the checker."""
    request = example.request.model_dump(exclude={"thinking", "types"})
    source = Source("\n".join([*request.get("files", ()), *texts_in(request)]))

    def passes(chain: str) -> bool:
        try:
            return not problems(parse(chain), source)
        except NotationError:
            return False

    return [passes(chain) for chain in result.get("chains", ())]


def is_right_answer(labels: Any, answer: str) -> bool:
    """Of the options in a choice, the one that an answer names first is taken to be its pick."""
    wanted = labels.must_contain or [labels.answer]
    is_named_first = first_place(answer, wanted) <= first_place(answer, labels.rejected)
    return is_named_first and all(has(answer, label) for label in wanted)


def answer_outcomes(example: Example, result: dict[str, Any]) -> dict[str, list[bool]]:
    labels: Any = example.labels
    # A reference answer alone can be matched only where no phrases were meant to stand in for it.
    can_be_judged = labels.must_contain or (labels.answer and "must_contain" not in labels.model_fields_set)
    right = [is_right_answer(labels, result["answer"])] if can_be_judged else []
    as_needed = [] if labels.needs_thinking is None else [bool(result.get("thinking")) == labels.needs_thinking]
    return {
        "thinks_when_hard": as_needed,
        "hard_with_thinking": as_needed if labels.needs_thinking else [],
        "simple_without": [] if labels.needs_thinking else as_needed,
        "right": right,
        "hard_right": right if labels.needs_thinking else [],
        "reasoning_passes": chains_passing(example, result),
    }


def notes_outcomes(example: Example, result: dict[str, Any]) -> dict[str, list[bool]]:
    labels: Any = example.labels
    request: Any = example.request
    added = [addition["text"] for addition in result["additions"]]
    removed, obsolete = set(map(str, result["removals"])), set(map(str, labels.removals))
    wanted = labels.must_contain or [addition.text for addition in labels.additions]
    has_new_facts = all(any(has(text, label) for text in added) for label in wanted)
    staying = [plain_words(note.text) for note in request.notes if str(note.id) not in removed]
    written = [plain_words(text) for text in added]
    repeats = any(one in [*staying, *written[:place]] for place, one in enumerate(written))
    repeats |= any(has(text, label) for text in added for label in labels.must_not_contain)
    return {
        "known_ids": [removed <= {str(note.id) for note in request.notes}],
        "no_duplicate": [not repeats],
        "replaced": [obsolete <= removed and has_new_facts] if obsolete and wanted else [],
        "nothing_lost": [removed <= obsolete],
        "all_right": [removed == obsolete and has_new_facts and not repeats and bool(wanted) == bool(added)],
        "reasoning_passes": chains_passing(example, result),
    }


def _answer_quality(example: Example, result: dict[str, Any]) -> float:
    tallies = ANSWER.tallies(example, result)
    return pooled([tallies["thinks_when_hard"], tallies["right"]]) if result["answer"] else 0


ANSWER = Metric(counting(answer_outcomes), _answer_quality)
NOTES = Metric(
    counting(notes_outcomes),
    lambda example, result: all(notes_outcomes(example, result)["all_right"]),
    hard_rules=("known_ids",),
)
