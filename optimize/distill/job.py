"""A whole distillation. Each stage leaves its result in the folder, and is not done again if that is there."""

import hashlib
import json
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rewright.data.examples.reading import Example
from rewright.data.formats.text import DataError
from rewright.optimize.distill.examples import shipped_files, training_examples, worded_examples
from rewright.optimize.distill.recipe import Recipe
from rewright.optimize.distill.replies import Teacher
from rewright.optimize.evaluate.job import chosen_examples, results_of
from rewright.optimize.evaluate.scores import scored
from rewright.optimize.records.journal import locked
from rewright.optimize.records.tracking import Run, tracked
from rewright.runtime.backends.hub import store
from rewright.runtime.backends.hub.download import checksum
from rewright.runtime.backends.onnx.backend import OnnxBackend
from rewright.runtime.backends.onnx.bases import BASES
from rewright.runtime.backends.onnx.folder import ADAPTER, CARD, FORMAT_VERSION, FastModel
from rewright.runtime.errors import SetupError
from rewright.runtime.failover import Route
from rewright.runtime.files import PRIVATE, restrict, write_whole
from rewright.runtime.pipeline import Pipeline
from rewright.runtime.tasks import TASKS

logger = logging.getLogger(__name__)

TRAINING_LIBRARIES = ("torch", "transformers", "peft", "mlflow")


class Distillation:
    """Train a fast model for the tasks in `files`, each on its files of examples, and export it to `folder`.

    `teacher` gives a task's pipeline on a larger model, which answers the examples that have no full reply.
    `start` is a fast model to go on training, whose base and rank are then kept.
    """

    def __init__(
        self,
        files: Mapping[str, Sequence[Path]],
        folder: Path,
        recipe: Recipe,
        *,
        teacher: Callable[[str], Pipeline] | None = None,
        start: FastModel | None = None,
    ) -> None:
        if missing := [name for name in TRAINING_LIBRARIES if find_spec(name) is None]:
            raise SetupError(f"distilling needs {missing[0]}, which comes with Rewright's `train` extra")
        if start:
            recipe = replace(recipe, base=start.card.base, rank=start.rank())
        if recipe.base not in BASES:
            raise SetupError(f"unknown base model {recipe.base!r}; choose from {', '.join(BASES)}")
        self._folder, self._work, self._recipe, self._teacher = folder, folder / "work", recipe, teacher
        self._start = start
        # Weights can give back the text that they were trained on.
        shipped = {path for task in files for path in shipped_files(TASKS[task])}
        self._own_files = [path for paths in files.values() for path in paths if path not in shipped]
        self._own_files += [start.folder / ADAPTER] if start and start.folder != FastModel.shipped().folder else []
        self._sources: dict[str, dict[str, list[Example]]] = {task: defaultdict(list) for task in files}
        for task, paths in files.items():
            for path in paths:
                self._sources[task][path.stem] += training_examples(TASKS[task], path)
        self._settings = asdict(recipe) | {
            "start": start and start.card.adapter_sha256[:12],
            "teacher": teacher(next(iter(files))).model.name if teacher else None,
            "data_fingerprint": _fingerprint([[task, *map(checksum, paths)] for task, paths in files.items()]),
        }

    def run(self) -> FastModel:
        try:
            self._require_own_folder()
            with locked(self._work, "distillation"):
                restrict(self._folder, self._own_files)
                try:
                    return self._run_stages()
                finally:
                    restrict(self._folder, self._own_files)
                    restrict(self._work, PRIVATE)
        except OSError as error:
            raise SetupError(f"cannot write to {self._folder}: {error.strerror or error}") from error

    def _require_own_folder(self) -> None:
        if self._folder.exists() and any(self._folder.iterdir()) and not self._work.is_dir():
            raise SetupError(f"{self._folder} holds other files; name a new folder")
        begun = _read(self._work / "settings.json") or self._settings
        if changed := [name for name, value in self._settings.items() if begun.get(name) != value]:
            raise SetupError(f"{self._folder} was begun with another {changed[0]}; name a new folder, or delete it")

    def _run_stages(self) -> FastModel:
        write_whole(self._work / "settings.json", json.dumps(self._settings), PRIVATE)
        with tracked(f"distill {self._folder.resolve().name}", self._own_files, _read(self._work / "run.json")) as run:
            write_whole(self._work / "run.json", json.dumps(run.id), PRIVATE)
            run.log_parameters(self._settings)
            examples = self._examples()
            base = BASES[self._recipe.base]
            published = store.downloaded(base, store.folder_of(base))
            provenance = (
                self._settings | {"examples_by_source": _counts(examples)} | self._trained(examples, published, run)
            )
            provenance |= {"earlier": self._start.card.provenance} if self._start else {}
            fast = self._described(provenance)
            if not fast.exported.exists():
                fast.merge(published, fast.exported)
            fast = self._described(provenance | {"validation": _validation_scores(fast, run)})
            for name in (CARD, ADAPTER):
                run.log_file(self._folder / name)
        return fast

    def _examples(self) -> Path:
        path = self._work / "examples.jsonl"
        if not path.exists():
            examples = []
            for task, sources in self._sources.items():
                teacher = Teacher(self._teacher(task), self._work / "teacher.jsonl") if self._teacher else None
                made = list(worded_examples(TASKS[task], sources, teacher, self._recipe.seed))
                if all(one["held_out"] for one in made):
                    raise DataError(f"no example for {task} has a reply that passes its checks; add some, or a teacher")
                examples += made
            write_whole(path, "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in examples), PRIVATE)
        return path

    def _trained(self, examples: Path, base: Path, run: Run) -> dict[str, Any]:
        record = self._work / "training.json"
        if not (record.exists() and (self._folder / ADAPTER).exists()):
            from rewright.optimize.distill.training import train

            checkpoint, start = self._work / "checkpoint.pt", self._start.checked_adapter() if self._start else None
            outcome = train(examples, base, self._recipe, checkpoint, self._folder / ADAPTER, run.log_scores, start)
            write_whole(record, json.dumps(outcome), PRIVATE)
            checkpoint.unlink(missing_ok=True)
        trained: dict[str, Any] = _read(record)
        run.log_scores({f"held_out/{name}": score for name, score in trained["held_out"].items()})
        return trained | {"libraries": trained["libraries"] | {"rewright": version("rewright")}}

    def _described(self, provenance: dict[str, Any]) -> FastModel:
        card = {"format_version": FORMAT_VERSION, "base": self._recipe.base, "tasks": list(self._sources)}
        card |= {"adapter_sha256": checksum(self._folder / ADAPTER), "provenance": provenance}
        write_whole(self._folder / CARD, json.dumps(card, indent=2) + "\n", self._own_files)
        return FastModel.read(self._folder)


def files_for(tasks: Sequence[str], own: Sequence[tuple[str, Path]], *, shipped: bool) -> dict[str, list[Path]]:
    return {
        task: [*(shipped_files(TASKS[task]) if shipped else ()), *(path for name, path in own if name == task)]
        for task in tasks
    }


def _validation_scores(fast: FastModel, run: Run) -> dict[str, dict[str, float]]:
    """Of the exported model, through the checks, as a user would get it."""
    model, scores = OnnxBackend(fast), {}
    for name in fast.card.tasks:
        task = TASKS[name]
        examples = chosen_examples(task)
        found = scored(task, examples, results_of(Pipeline(task, Route(model)), examples), by_slice=False)["scores"]
        scores[name] = {key: round(value, 3) for key, value in found.items() if value is not None}
        run.log_scores({f"validation/{name}/{key}": value for key, value in scores[name].items()})
    return scores


def _counts(examples: Path) -> dict[str, int]:
    return dict(Counter(json.loads(line)["source"] for line in examples.read_bytes().splitlines()))


def _fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else None
