"""From rows to their results."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from rewright.api import Rewright
from rewright.batch.ordering import in_order
from rewright.data.formats.text import DataError
from rewright.data.requests import Row
from rewright.runtime.errors import SetupError
from rewright.runtime.failures import impersonal
from rewright.signatures.common import Result
from rewright.signatures.invalid import describe_invalid

LEAST_PAUSE_SECONDS = 0.5


@dataclass(frozen=True)
class Job:
    task: str
    at_once: int
    wait: float
    """Seconds to wait for a served model that is down. With 0, its rows fall back."""
    is_redoing: bool = False
    """Whether the rows have failed before. They may be what breaks the model, so each gets only one more try."""


def answers(rewright: Rewright, job: Job, rows: Iterable[Row]) -> Iterator[tuple[Row, dict[str, Any]]]:
    """Each row with its result or its error, in order."""
    keyed = ((repr(row.fields), row) for row in rows)
    return in_order(lambda row: (row, _answer(rewright, job, row)), keyed, job.at_once)


def _answer(rewright: Rewright, job: Job, row: Row) -> dict[str, Any]:
    if row.fields is None:
        return row.echo | {"line": row.line}
    try:
        return row.echo | _patiently(rewright, job, row.fields).model_dump(mode="json")
    except ValidationError as error:
        return row.echo | {"error": describe_invalid(error), "line": row.line}
    except DataError as error:
        return row.echo | {"error": str(error), "line": row.line}


def _patiently(rewright: Rewright, job: Job, fields: dict[str, Any]) -> Result:
    """Behind an open breaker, a short outage would turn every remaining row into a fallback within seconds."""
    pipeline, gives_up = rewright.pipeline(job.task), time.monotonic() + job.wait
    models = list(filter(None, (pipeline.model, pipeline.route.backup)))
    while True:
        result = rewright.run(job.task, fields)
        if not (job.wait and result.meta.status == "fallback" and all(model.is_down for model in models)):
            return result
        breakers = [model.breaker for model in models if model.breaker]
        left = job.wait - min(one.seconds_open for one in breakers) if job.is_redoing else gives_up - time.monotonic()
        if left <= 0:
            raise SetupError(
                f"stopped after waiting {job.wait:g} s for the model (--wait): {impersonal(result.meta.reason)}"
            )
        if job.is_redoing and result.meta.model_calls:
            return result
        next_try = min(one.seconds_to_next_try for one in breakers)
        time.sleep(min(max(next_try, LEAST_PAUSE_SECONDS), left))
