"""Prometheus metrics. No label holds a user's text, so their number is bounded."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from rewright.signatures.common import Meta

_SECONDS = (0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.in_flight = Gauge("rewright_http_in_flight", "Requests under way.", registry=self.registry)
        self.reloads = self._counter("reloads", "Readings of the artifacts after the first.", "outcome")
        self._requests = self._counter("http_requests", "Requests. Code 0: none was answered.", "route", "code")
        self._results = self._counter("results", "Results.", "task", "status")
        self._calls = self._counter("model_calls", "Model calls.", "task")
        self._tokens = self._counter("tokens", "Tokens that a model read or wrote.", "task", "kind")
        self._history = self._counter("history_reads", "Requests that asked for a stored history.", "outcome")
        self._seconds = Histogram(
            "rewright_result_seconds", "Time to a result.", ["task"], registry=self.registry, buckets=_SECONDS
        )

    def count_request(self, route: str, code: int) -> None:
        self._requests.labels(route, code).inc()

    def count_result(self, task: str, meta: Meta) -> None:
        self._results.labels(task, meta.status).inc()
        self._seconds.labels(task).observe(meta.latency_ms / 1000)
        self._calls.labels(task).inc(meta.model_calls)
        self._tokens.labels(task, "prompt").inc(max(meta.prompt_tokens, 0))
        self._tokens.labels(task, "completion").inc(max(meta.completion_tokens, 0))
        if meta.history:
            self._history.labels(meta.history).inc()

    def _counter(self, name: str, about: str, *labels: str) -> Counter:
        return Counter(f"rewright_{name}", about, labels, registry=self.registry)
