"""What is kept of a compilation: the artifact's provenance, and the MLflow run."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rewright.optimize.compile.contest import NONE, START, Candidate
from rewright.optimize.compile.search import Search
from rewright.optimize.evaluate.scores import comparison
from rewright.optimize.metrics.base import QUALITY
from rewright.optimize.records.tracking import Run, tracked
from rewright.runtime.files import PRIVATE, Sources, write_whole
from rewright.runtime.tasks import Task

RUN_FOLDER = "artifact"


@contextmanager
def tracked_run(work: Path, parameters: dict[str, Any], sources: Sources, *, traces: bool) -> Iterator[Run]:
    """A run that was interrupted is taken up again, if nothing about it has changed."""
    begun = work / f"{hashlib.sha256(json.dumps(parameters).encode()).hexdigest()[:16]}.run"
    earlier_id = begun.read_text() if begun.exists() else None
    with tracked(f"compile {parameters['task']}", sources, earlier_id, traces=traces) as run:
        write_whole(begun, run.id, PRIVATE)
        run.log_parameters(parameters)
        yield run
    begun.unlink()


def outcome(task: Task, search: Search, best: Candidate, report: dict[str, Any]) -> dict[str, Any]:
    against_start = comparison(task, search.contest.validation, best.in_order, search.rival(START).in_order)
    rivals = {name: round(search.rival(name).quality or 0, 3) for name in (NONE, START)}
    return {
        "chosen": best.name,
        "candidates": rivals
        | {one.name: round(one.quality or 0, 3) for one in sorted(search.contest.scored, key=_by_name)},
        "scores": {name: round(score, 3) for name, score in report["scores"].items() if score is not None},
        "against_start": {name: against_start[name] for name in ("improved", "broke")}
        | {"interval": [round(end, 3) for end in against_start["scores"][QUALITY]["interval"] or ()]},
        "ended_by": "optimizer" if search.ran_to_the_end else "budget",
        "model_calls": search.calls.count,
        "libraries": {name: version(name) for name in ("rewright", "dspy", "gepa", "xllamacpp")},
    }


def _by_name(candidate: Candidate) -> tuple[int, str]:
    return len(candidate.name), candidate.name


def log_outcome(run: Run, search: Search, report: dict[str, Any], artifact: Path) -> None:
    run.log_scores({f"{candidate.name}/quality": candidate.quality for candidate in search.contest.scored})
    run.log_scores({f"{name}/quality": search.rival(name).quality for name in (NONE, START)})
    run.log_scores({"model_calls": search.calls.count, "model_seconds": search.calls.seconds})
    run.log_report("validation", report["scores"], report["slices"])
    run.log_file(artifact, RUN_FOLDER)
