"""A run in MLflow, with its parameters, scores, files and traces."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from rewright.runtime.errors import SetupError
from rewright.runtime.files import Sources, prepare, restrict
from rewright.runtime.registry import mlflow_client, store_faults, store_uri
from rewright.runtime.settings import changed_environment

EXPERIMENT = "rewright"


class Run:
    def __init__(self, client: Any, run_id: str) -> None:
        self._client, self.id = client, run_id

    def log_parameters(self, parameters: Mapping[str, Any]) -> None:
        for name, value in parameters.items():
            self._client.log_param(self.id, name, value)

    def tag(self, tags: Mapping[str, Any]) -> None:
        for name, value in tags.items():
            self._client.set_tag(self.id, name, value)

    def log_scores(self, scores: Mapping[str, float | None], step: int = 0) -> None:
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        metrics = [Metric(_safe(name), value, now, step) for name, value in scores.items() if value is not None]
        self._client.log_batch(self.id, metrics=metrics)

    def log_report(self, prefix: str, scores: Mapping[str, float | None], slices: Mapping[str, Any]) -> None:
        named = {f"{prefix}/{name}": score for name, score in scores.items()}
        for part, found in slices.items():
            named |= {f"{prefix}/slices/{part[:100]}/{name}": score for name, score in found.items()}
        self.log_scores(named)

    def log_json(self, content: Mapping[str, Any], name: str) -> None:
        self._client.log_dict(self.id, content, name)

    def log_file(self, path: Path, folder: str | None = None) -> None:
        self._client.log_artifact(self.id, str(path), folder)

    def log_trace(self, name: str, request: Any, result: Any, calls: list[dict[str, Any]]) -> None:
        """One request, with a span for each of its model calls. A call has `inputs`, `outputs`, `start` and `end`."""
        import mlflow

        with _traces_sent_only_to(self._client.tracking_uri):
            root = mlflow.start_span_no_context(
                name,
                "CHAIN",
                inputs=request,
                metadata={"mlflow.sourceRun": self.id},
                experiment_id=self._client.get_run(self.id).info.experiment_id,
                start_time_ns=calls[0]["start"] if calls else None,
            )
            for call in calls:
                span = mlflow.start_span_no_context("model", "LLM", root, call["inputs"], start_time_ns=call["start"])
                span.end(call["outputs"], end_time_ns=call["end"])
            root.end(result)

    def register(self, name: str, folder: str) -> str:
        """Make a folder of this run's files the next version of a registered model, and return its URI."""
        from mlflow.exceptions import MlflowException

        try:
            self._client.create_registered_model(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        source = f"{self._client.get_run(self.id).info.artifact_uri}/{folder}"
        return f"models:/{name}/{self._client.create_model_version(name, source, self.id).version}"


@contextmanager
def tracked(name: str, sources: Sources, earlier_id: str | None = None, *, traces: bool = False) -> Iterator[Run]:
    """Go on with the run `earlier_id` if the store has it, and else start one.

    What a local store keeps of the run is closed to whoever cannot read `sources`.
    """
    with store_faults("use the MLflow store"):
        # A store that others already share stays open to them, unless it is to hold the examples themselves.
        if (store := _local_path(store_uri())) and (traces or not store.exists()):
            _close_to_others(store, sources, is_a_file=store_uri().startswith("sqlite"))
        client = mlflow_client()
        found = client.get_experiment_by_name(EXPERIMENT)
        experiment = found.experiment_id if found else client.create_experiment(EXPERIMENT)
        known = earlier_id and client.search_runs([experiment], f"attributes.run_id = '{earlier_id}'")
        run_id = (known[0] if known else client.create_run(experiment, run_name=name)).info.run_id
        client.update_run(run_id, "RUNNING")
        folders = [client.get_run(run_id).info.artifact_uri]
        folders += [f"{client.get_experiment(experiment).artifact_location}/traces"] if traces else []
    local = list(filter(None, map(_local_path, folders)))
    for folder in local:
        _close_to_others(folder, sources)
    status = "FAILED"
    with store_faults("write to the MLflow store"):
        try:
            yield Run(client, run_id)
            status = "FINISHED"
        finally:
            client.set_terminated(run_id, status)
            for folder in local:
                _close_to_others(folder, sources)


def _local_path(uri: str) -> Path | None:
    if uri.startswith("sqlite"):
        name = uri.partition(":///")[2].partition("?")[0]
        return Path(name) if name not in ("", ":memory:") else None
    parts = urlsplit(uri)
    return Path(unquote(parts.path)) if parts.scheme == "file" or not (parts.scheme or uri == "databricks") else None


def _close_to_others(path: Path, sources: Sources, *, is_a_file: bool = False) -> None:
    try:
        if sources:
            (path.parent if is_a_file else path).mkdir(parents=True, exist_ok=True)
            (prepare if is_a_file else restrict)(path, sources)
    except OSError as error:
        raise SetupError(f"cannot make {path} as private as the examples: {error.strerror}") from None


@contextmanager
def _traces_sent_only_to(store: str) -> Iterator[None]:
    """Given an OpenTelemetry collector's address, MLflow would send its traces there instead, and metrics too."""
    import mlflow

    earlier = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None
    hidden = dict.fromkeys(name for name in os.environ if name.startswith("OTEL_EXPORTER_OTLP"))
    # Its queue for sending traces later takes seconds to start and stop.
    with changed_environment({**hidden, "MLFLOW_TRACKING_URI": store, "MLFLOW_ENABLE_ASYNC_TRACE_LOGGING": "false"}):
        try:
            # Traces go to this address, whichever client starts them. Only a change renews MLflow's tracer.
            for address in (None, store):
                mlflow.set_tracking_uri(address)
            yield
        finally:
            for address in (None, earlier):
                mlflow.set_tracking_uri(address)


def _safe(name: str) -> str:
    return "".join(letter if letter.isalnum() or letter in "_-/" else "_" for letter in name)
