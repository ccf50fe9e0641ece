"""Artifacts: a task's instructions and demos, as versioned JSON."""

import hashlib
import json
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

import dspy
from pydantic import BaseModel

from rewright.runtime.errors import SetupError
from rewright.runtime.settings import from_environment
from rewright.runtime.tasks import TASKS
from rewright.runtime.versioned import read_versioned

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


def load_artifact(program: dspy.Module, task: str, chosen: str | Path | None = None) -> str | None:
    """Give `program` an artifact's instructions and demos, and return the artifact's name and fingerprint.

    `chosen` is a file, a folder that holds `TASK.json`, or "none". By default, the shipped artifact is used.
    """
    if chosen == UNCOMPILED:
        return None
    path = _locate(task, chosen or from_environment("ARTIFACTS"))
    artifact = _read(path)
    if mismatch := _mismatch(artifact, program, task):
        raise SetupError(f"the artifact {path} does not fit {task}: {mismatch}")
    for name, predictor in program.named_predictors():
        predictor.signature = predictor.signature.with_instructions(artifact.predictors[name].instructions)
        predictor.demos = [dspy.Example(**demo) for demo in artifact.predictors[name].demos]
    return f"{path.stem}@{hashlib.sha256(json.dumps(artifact.model_dump()).encode()).hexdigest()[:8]}"


def task_of(chosen: str | Path | None) -> str | None:
    """The task that `chosen` is for, if it is a single artifact's file."""
    if chosen in (None, UNCOMPILED) or Path(chosen or "").expanduser().is_dir():
        return None
    return _read(Path(chosen or "").expanduser()).task


def artifact_for(task: str, chosen: str | Path | None) -> str | Path | None:
    """A single file is for its own task, and the others keep their shipped artifacts."""
    own_task = task_of(chosen or from_environment("ARTIFACTS"))
    return _shipped(task) if own_task in TASKS and own_task != task else chosen


def is_shipped(task: str, chosen: str | Path | None) -> bool:
    return chosen != UNCOMPILED and _locate(task, chosen or from_environment("ARTIFACTS")) == _shipped(task)


def _shipped(task: str) -> Path:
    return Path(str(files("rewright.artifacts") / f"{task}.json"))


def _locate(task: str, chosen: str | Path | None) -> Path:
    shipped = _shipped(task)
    if chosen is None:
        return shipped
    path = Path(chosen).expanduser()
    if not path.is_dir():
        return path
    return path / shipped.name if (path / shipped.name).exists() else shipped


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
