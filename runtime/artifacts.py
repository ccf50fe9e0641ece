"""Artifacts: a task's instructions and demos, as versioned JSON."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal

import dspy
from pydantic import BaseModel

from rewright.programs.demos import demos_of
from rewright.runtime.errors import SetupError
from rewright.runtime.files import PRIVATE, Sources
from rewright.runtime.registry import fetched
from rewright.runtime.settings import from_environment
from rewright.runtime.tasks import TASKS
from rewright.runtime.versioned import read_versioned, write_json

FORMAT_VERSION = 1
UNCOMPILED = "none"


class PredictorState(BaseModel):
    instructions: str
    demos: list[dict[str, Any]]


class Artifact(BaseModel):
    format_version: Literal[1]
    task: str
    predictors: dict[str, PredictorState]
    provenance: dict[str, Any]

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.model_dump()).encode()).hexdigest()[:8]


State = dict[str, PredictorState]


def load_artifact(program: dspy.Module, task: str, chosen: str | Path | None = None) -> str | None:
    """Give `program` an artifact's instructions and demos, and return the artifact's name and fingerprint.

    `chosen` is a file, a folder that holds `TASK.json`, a `models:/` URI, or "none". By default it is the shipped one.
    """
    with fetched(chosen or from_environment("ARTIFACTS")) as found:
        if (path := _locate(task, found)) is None:
            return None
        artifact = _read(path)
    if mismatch := _mismatch(artifact, program, task):
        raise SetupError(f"the artifact {path} does not fit {task}: {mismatch}")
    set_state(program, artifact.predictors)
    return f"{path.stem}@{artifact.fingerprint}"


def set_state(program: dspy.Module, state: State) -> None:
    for name, predictor in program.named_predictors():
        predictor.signature = predictor.signature.with_instructions(state[name].instructions)
        predictor.kept_demos, predictor.demos = [], [dspy.Example(**demo) for demo in state[name].demos]


def state_of(program: dspy.Module) -> State:
    """A program's instructions and demos, as its prompts have them."""
    return {
        name: PredictorState(instructions=predictor.signature.instructions, demos=demos_of(program, predictor))
        for name, predictor in program.named_predictors()
    }


def save_artifact(
    program: dspy.Module,
    task: str,
    path: str | Path,
    provenance: dict[str, Any] | None = None,
    *,
    sources: Sources = PRIVATE,
) -> str:
    """Write a task's module as an artifact, all at once, and return the artifact's name and fingerprint.

    Only those who can read the files in `sources`, which its demos came from, can read it. By default, only its owner.
    """
    artifact = Artifact(format_version=1, task=task, predictors=state_of(program), provenance=provenance or {})
    if task in TASKS and (mismatch := _mismatch(artifact, TASKS[task].program_type(), task)):
        raise SetupError(f"the program does not fit {task}: {mismatch}")
    write_json(Path(path), artifact.model_dump(), sources)
    return f"{Path(path).stem}@{artifact.fingerprint}"


def sources_of(task: str, chosen: str | Path | None) -> Sources:
    """The user's file that a task's demos are read from, if there is one."""
    path = _locate(task, chosen or from_environment("ARTIFACTS"))
    return [] if path in (None, _shipped(task)) else [path]


def task_of(chosen: str | Path | None) -> str | None:
    """The task that `chosen` is for, if it is a single artifact's file."""
    if chosen in (None, UNCOMPILED) or Path(chosen or "").expanduser().is_dir():
        return None
    return _read(Path(chosen or "").expanduser()).task


def artifact_for(task: str, chosen: str | Path | None) -> str | Path | None:
    """A single file is for its own task, and the others keep their shipped artifacts."""
    own_task = task_of(chosen or from_environment("ARTIFACTS"))
    return (_shipped(task) or UNCOMPILED) if own_task in TASKS and own_task != task else chosen


def is_shipped(task: str, chosen: str | Path | None) -> bool:
    return _locate(task, chosen or from_environment("ARTIFACTS")) == _shipped(task)


def _shipped(task: str) -> Path | None:
    return TASKS[task].artifact if task in TASKS else None


def _locate(task: str, chosen: str | Path | None) -> Path | None:
    """None if the task is left uncompiled."""
    if chosen in (None, UNCOMPILED):
        return None if chosen else _shipped(task)
    path = Path(chosen or "").expanduser()
    if not path.is_dir():
        return path
    return path / f"{task}.json" if (path / f"{task}.json").exists() else _shipped(task)


def _read(path: Path) -> Artifact:
    return read_versioned(path, "artifact", Artifact, FORMAT_VERSION)


def _mismatch(artifact: Artifact, program: dspy.Module, task: str) -> str | None:
    predictors = dict(program.named_predictors())
    if artifact.task != task:
        return f"it is for {artifact.task!r}"
    if artifact.predictors.keys() != predictors.keys():
        return f"its predictors are {sorted(artifact.predictors)}, not {sorted(predictors)}"
    for name, predictor in predictors.items():
        for number, demo in enumerate(artifact.predictors[name].demos, 1):
            if missing := sorted(predictor.signature.fields.keys() - demo.keys()):
                return f"demo {number} has no {missing[0]}"
    return None
