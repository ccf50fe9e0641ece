"""A run in MLflow: on the server that MLFLOW_TRACKING_URI names, or else in `mlflow.db` in the working folder."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rewright.runtime.errors import SetupError

EXPERIMENT = "rewright"
DEFAULT_STORE = "mlflow.db"


class Run:
    def __init__(self, client: Any, run_id: str) -> None:
        self._client, self.id = client, run_id

    def log_parameters(self, parameters: Mapping[str, Any]) -> None:
        for name, value in parameters.items():
            self._client.log_param(self.id, name, value)

    def log_scores(self, scores: Mapping[str, float | None], step: int = 0) -> None:
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        metrics = [Metric(_safe(name), value, now, step) for name, value in scores.items() if value is not None]
        self._client.log_batch(self.id, metrics=metrics)

    def log_file(self, path: Path) -> None:
        self._client.log_artifact(self.id, str(path))


@contextmanager
def tracked(name: str, earlier_id: str | None = None) -> Iterator[Run]:
    """Go on with the run `earlier_id` if the store has it, and else start one."""
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    from mlflow import MlflowClient
    from mlflow.exceptions import MlflowException

    try:
        client = MlflowClient(os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{Path(DEFAULT_STORE).resolve()}")
        found = client.get_experiment_by_name(EXPERIMENT)
        experiment = found.experiment_id if found else client.create_experiment(EXPERIMENT)
        known = earlier_id and client.search_runs([experiment], f"attributes.run_id = '{earlier_id}'")
        run_id = (known[0] if known else client.create_run(experiment, run_name=name)).info.run_id
        client.update_run(run_id, "RUNNING")
    except MlflowException as error:
        raise SetupError(f"cannot use the MLflow store (MLFLOW_TRACKING_URI): {error.error_code}") from error
    status = "FAILED"
    try:
        yield Run(client, run_id)
        status = "FINISHED"
    finally:
        client.set_terminated(run_id, status)


def _safe(name: str) -> str:
    return "".join(letter if letter.isalnum() or letter in "_-/" else "_" for letter in name)
