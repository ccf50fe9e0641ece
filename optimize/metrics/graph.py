"""Scores for `entities` and `relations`. docs/evaluation.md says what each measures."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import regex

from rewright.data.examples.reading import Example
from rewright.optimize.metrics.base import Metric, Tallies, Tally, counted, pooled
from rewright.optimize.metrics.reasoning import chains_passing


def _matches(found: Sequence[Hashable], labels: Iterable[set[Any]]) -> Tallies:
    """Each label is the set of forms that are right for it. It can be found once, so a second name is a miss."""
    unmatched = list(labels)
    labelled = len(unmatched)
    for one in found:
        if label := next((forms for forms in unmatched if one in forms), None):
            unmatched.remove(label)
    right = labelled - len(unmatched)
    return {
        "f1": Tally(2 * right, len(found) + labelled),
        "precision": Tally(right, len(found)),
        "recall": Tally(right, labelled),
    }


def _plain(name: str) -> str:
    """Without letter case, punctuation, spaces or an opening "the"."""
    return regex.sub(r"^the |[^\p{L}\p{N}]", "", name.casefold())


def _entity_tallies(example: Example, result: dict[str, Any]) -> Tallies:
    labels: Any = example.labels
    found = [(_plain(entity["name"]), _plain(entity["type"])) for entity in result["entities"]]
    forms = [({*map(_plain, [one.name, *one.aliases])}, _plain(one.type or "")) for one in labels.entities]
    names = _matches([name for name, _ in found], (spellings for spellings, _ in forms))
    typed = _matches(found, ({(name, kind) for name in spellings} for spellings, kind in forms))
    text = " ".join(dict(example.request)["text"].split())
    in_text = [entity["name"] in text for entity in result["entities"]]
    rules = counted({"in_text": in_text, "reasoning_passes": chains_passing(example, result)})
    return names | {"typed_f1": typed["f1"]} | rules


def _relation_tallies(example: Example, result: dict[str, Any]) -> Tallies:
    labels: Any = example.labels
    found = [tuple(_plain(one[part]) for part in ("source", "target", "type")) for one in result["relationships"]]
    wanted = [(_plain(one.source), _plain(one.target), one.type.split("|")) for one in labels.relationships]
    typed = _matches(found, ({(source, target, _plain(kind)) for kind in kinds} for source, target, kinds in wanted))
    pairs = _matches(
        [*{frozenset(one[:2]) for one in found}], ({pair} for pair in {frozenset(one[:2]) for one in wanted})
    )
    known = {entity["name"] for entity in example.request.model_dump()["entities"] or result.get("entities", ())}
    known_ends = [{one["source"], one["target"]} <= known for one in result["relationships"]]
    rules = counted({"known_ends": known_ends, "reasoning_passes": chains_passing(example, result)})
    return typed | {"pair_f1": pairs["f1"]} | rules


def _entity_quality(example: Example, result: dict[str, Any]) -> float:
    labels: Any = example.labels
    tallies = _entity_tallies(example, result)
    has_types = any(entity.type for entity in labels.entities)
    return pooled([tallies["f1"], tallies["typed_f1" if has_types else "f1"]])


def _relation_quality(example: Example, result: dict[str, Any]) -> float:
    tallies = _relation_tallies(example, result)
    return pooled([tallies["f1"], tallies["pair_f1"]])


ENTITIES = Metric(_entity_tallies, _entity_quality, hard_rules=("in_text",))
RELATIONS = Metric(_relation_tallies, _relation_quality, hard_rules=("known_ends",))
