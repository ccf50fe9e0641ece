"""A whole compilation, from examples to an artifact and its MLflow run."""

import logging
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import dspy

from rewright.data.examples.reading import Example
from rewright.data.examples.sources import Source
from rewright.data.examples.splits import fingerprint, overlaps, request_key, sampled, split_examples
from rewright.data.formats.text import DataError
from rewright.optimize.compile.contest import EXISTING, NONE, START, Candidate
from rewright.optimize.compile.models import chosen_models
from rewright.optimize.compile.recipe import Recipe
from rewright.optimize.compile.record import RUN_FOLDER, log_outcome, outcome, tracked_run
from rewright.optimize.compile.search import Search
from rewright.optimize.evaluate.job import all_examples, sources_of_examples
from rewright.optimize.evaluate.scores import scored
from rewright.optimize.records.journal import locked
from rewright.runtime import settings
from rewright.runtime.artifacts import (
    UNCOMPILED,
    State,
    artifact_for,
    load_artifact,
    save_artifact,
    set_state,
    sources_of,
    state_of,
)
from rewright.runtime.errors import SetupError
from rewright.runtime.registry import fetched, has_mlflow, require_model_name
from rewright.runtime.tasks import Task, task_named

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Compiled:
    path: Path
    """Where the artifact is. One that was refused lies in the work folder."""
    artifact: str
    """Its name and fingerprint, as results' `meta` gives them."""
    provenance: dict[str, Any]
    refusal: str | None = None
    """Why the artifact at `out` was not overwritten."""
    run_id: str | None = None
    uri: str | None = None
    """The `models:/` URI, if it was registered."""


def compile_task(
    task: str,
    data: Source | None = None,
    *,
    out: str | Path | None = None,
    model: str | Path | dspy.LM | None = None,
    teacher: str | Path | dspy.LM | None = None,
    start: str | Path | None = None,
    api_base: str | None = None,
    api_key: str | None = None,
    teacher_api_base: str | None = None,
    timeout: float | None = None,
    force: bool = False,
    track: bool = True,
    trace: bool = False,
    register: str | None = None,
    progress: bool = True,
    **recipe: Any,
) -> Compiled:
    """Compile a task against labelled examples, and write the best candidate as an artifact.

    Args:
        task: Its name, such as "expand".
        data: A file, a folder, a `datasets` data set or a list of examples. By default, its own set.
        out: The artifact's file, or a folder for it. By default, `TASK.json` in the working folder.
        model: The model that the artifact is for, as `Rewright` takes it. "auto" is the general embedded model.
        teacher: The model that writes bootstrapped demos and new instructions. By default, `model`.
        start: The artifact to build on, or "none". By default, the one that `Rewright` would load.
        force: Overwrite `out` even if it is better, or is no artifact for this task.
        track: Record a run in MLflow, if that is installed.
        trace: Add a trace of each validation example to the run.
        register: A name, to register the artifact under in MLflow.
        **recipe: `optimizer`, `seed`, `demos`, `trials`, `sample`, `max_calls` and `max_minutes`.

    Raises:
        DataError: If the examples cannot be used.
        SetupError: If a setting or a model cannot be used, or the model fails. Calling again resumes.
    """
    row, choices = task_named(task), Recipe(**recipe)
    if choices.optimizer == "mipro" and not find_spec("optuna"):
        raise SetupError("mipro needs optuna, which comes with Rewright's `train` extra")
    if register is not None:
        require_model_name(register)
    path = Path(out or ".").expanduser()
    path = path / f"{task}.json" if path.is_dir() or str(out).endswith(("/", "\\")) else path
    whole_set = all_examples(row, data)
    examples = _train_and_validation(whole_set, choices)
    with fetched(start or settings.from_environment("ARTIFACTS")) as found:
        start_file = found if start else artifact_for(task, found)
        start_name, start_state = _loaded(row, start_file)
        sources = [*sources_of_examples(data), *sources_of(task, start_file)]
    rivals = {START: start_state, NONE: _loaded(row, UNCOMPILED)[1]} | ({} if force else _existing(row, path))
    student, taught_by = chosen_models(
        model, teacher, settings.server_settings(api_base, api_key), teacher_api_base, timeout
    )
    parameters: dict[str, Any] = {"task": task, "model": student[0].name, "teacher": taught_by[0].name}
    parameters |= {"start": start_name} | asdict(choices) | {"data_fingerprint": fingerprint(whole_set)}
    parameters |= {"train_examples": len(examples[0]), "validation_examples": len(examples[1])}
    if track and not (trace or register or has_mlflow()):
        logger.warning("No run is recorded: MLflow comes with Rewright's `tracking` extra.")
    is_tracked = trace or register or (track and has_mlflow())
    work = path.with_name(f"{path.name}.work")
    with (
        locked(work, "compilation"),
        tracked_run(work, parameters, sources, traces=trace) if is_tracked else nullcontext() as run,
    ):
        search = Search(row, choices, examples, rivals, (student, taught_by), work / "calls.jsonl", progress=progress)
        best = search.run()
        report = scored(row, examples[1], best.in_order)
        provenance = parameters | outcome(row, search, best, report)
        refusal = _refusal(best, search.rival(EXISTING), path) if EXISTING in rivals else None
        program = row.program_type()
        set_state(program, best.state)
        name = save_artifact(program, task, work / path.name if refusal else path, provenance, sources=sources)
        compiled = Compiled(work / path.name if refusal else path, name, provenance, refusal)
        if run is None:
            return compiled
        save_artifact(program, task, logged := work / RUN_FOLDER / f"{task}.json", provenance, sources=sources)
        log_outcome(run, search, report, logged)
        run.tag({"chosen": best.name, "artifact": name, "refused": bool(refusal)})
        for place, example in enumerate(examples[1] if trace else ()):
            run.log_trace(task, example.request.model_dump(mode="json"), best.results[place], best.spans[place])
        uri = run.register(register, RUN_FOLDER) if register and not refusal else None
        return replace(compiled, run_id=run.id, uri=uri)


def _train_and_validation(examples: list[Example], recipe: Recipe) -> tuple[list[Example], list[Example]]:
    splits = split_examples(examples)
    for warning in overlaps(splits):
        logger.warning("%s", warning)
    held_out = {request_key(example) for example in [*splits["validation"], *splits["test"]]}
    train = [example for example in splits["train"] if request_key(example) not in held_out]
    if not (train and splits["validation"]):
        sizes = f"{len(train)} train and {len(splits['validation'])} validation examples"
        raise DataError(
            f"compiling needs examples from at least two conversations outside the test split, and these give {sizes}"
        )
    return train, sampled(splits["validation"], recipe.sample)


def _loaded(task: Task, artifact: str | Path | None) -> tuple[str | None, State]:
    program = task.program_type()
    return load_artifact(program, task.name, artifact), state_of(program)


def _existing(task: Task, path: Path) -> dict[str, State]:
    try:
        return {EXISTING: _loaded(task, path)[1]} if path.exists() else {}
    except SetupError as error:
        raise SetupError(f"{error}. To overwrite it, add --force") from None


def _refusal(best: Candidate, existing: Candidate, path: Path) -> str | None:
    if best.rank[0] >= existing.rank[0]:
        return None
    return f"{path} is kept: its quality is {existing.quality:.3f}, and the new artifact's {best.quality:.3f}"
