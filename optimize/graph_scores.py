"""Scores for `entities` and `relations`. docs/evaluation.md says what each measures."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import regex

from rewright.data.examples import Example
from rewright.optimize.phrases import share
from rewright.optimize.reasoning_scores import chains_passing


@dataclass
class Matches:
    """Counted over all examples together. Each label can be found once, so a second name for it is a miss."""

    right: int = 0
    found: int = 0
    labelled: int = 0

    def count(self, found: Sequence[Hashable], labels: Iterable[set[Any]]) -> None:
        """Each label is the set of forms that are right for it."""
        unmatched = list(labels)
        self.found += len(found)
        self.labelled += len(unmatched)
        for one in found:
            if label := next((forms for forms in unmatched if one in forms), None):
                unmatched.remove(label)
                self.right += 1

    @property
    def f1(self) -> float | None:
        return 2 * self.right / (self.found + self.labelled) if self.found + self.labelled else None

    def scores(self) -> dict[str, float | None]:
        precision = self.right / self.found if self.found else None
        return {"f1": self.f1, "precision": precision, "recall": self.right / self.labelled if self.labelled else None}


def _plain(name: str) -> str:
    """Without letter case, punctuation, spaces or an opening "the"."""
    return regex.sub(r"^the |[^\p{L}\p{N}]", "", name.casefold())


def score_entities(examples: Sequence[Example], results: Sequence[dict[str, Any]]) -> dict[str, float | None]:
    names, typed, in_text = Matches(), Matches(), list[bool]()
    for example, result in zip(examples, results, strict=True):
        labels: Any = example.labels
        found = [(_plain(entity["name"]), _plain(entity["type"])) for entity in result["entities"]]
        forms = [({*map(_plain, [one.name, *one.aliases])}, _plain(one.type or "")) for one in labels.entities]
        names.count([name for name, _ in found], (spellings for spellings, _ in forms))
        typed.count(found, ({(name, kind) for name in spellings} for spellings, kind in forms))
        text = " ".join(dict(example.request)["text"].split())
        in_text += [entity["name"] in text for entity in result["entities"]]
    return names.scores() | {"typed_f1": typed.f1, "in_text": share(in_text)} | _reasoning(examples, results)


def score_relations(examples: Sequence[Example], results: Sequence[dict[str, Any]]) -> dict[str, float | None]:
    typed, pairs, known_ends = Matches(), Matches(), list[bool]()
    for example, result in zip(examples, results, strict=True):
        labels: Any = example.labels
        found = [tuple(_plain(one[part]) for part in ("source", "target", "type")) for one in result["relationships"]]
        wanted = [(_plain(one.source), _plain(one.target), one.type.split("|")) for one in labels.relationships]
        typed.count(found, ({(source, target, _plain(kind)) for kind in kinds} for source, target, kinds in wanted))
        pairs.count(
            [*{frozenset(one[:2]) for one in found}], ({pair} for pair in {frozenset(one[:2]) for one in wanted})
        )
        known = {entity["name"] for entity in example.request.model_dump()["entities"] or result.get("entities", ())}
        known_ends += [{one["source"], one["target"]} <= known for one in result["relationships"]]
    return typed.scores() | {"pair_f1": pairs.f1, "known_ends": share(known_ends)} | _reasoning(examples, results)


def _reasoning(examples: Sequence[Example], results: Sequence[dict[str, Any]]) -> dict[str, float | None]:
    return {"reasoning_passes": share(passed for one in map(chains_passing, examples, results) for passed in one)}
