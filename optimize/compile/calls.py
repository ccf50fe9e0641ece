"""Every model call of a compilation: kept on disk, made only once, and held to the budget.

The optimizers are seeded, so a second run asks the same things in the same order. That is how a compilation resumes.
"""

import hashlib
import json
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import dspy
from dspy._vendor.lm15.serde import request_to_dict, response_from_dict, response_to_dict
from dspy.clients.requests import CLIENT_KEYS
from dspy.lm15 import Message, Request, Response, Usage
from dspy.utils.exceptions import is_retryable_lm_error

from rewright.optimize.compile.recipe import Recipe
from rewright.optimize.records.journal import KeyedLines
from rewright.programs.checks.keys import holds_a_key, without_keys
from rewright.programs.model.abilities import Abilities
from rewright.programs.model.meter import ending
from rewright.runtime.backends.base import Backend
from rewright.runtime.failures import is_outage, reason_for
from rewright.runtime.files import PRIVATE

PAUSES_BEFORE_RETRIES = (0.5, 2, 8)
LONGEST_PAUSE = 60


# DSPy's optimizers take any `Exception` for one bad example, and go on.
class BudgetSpent(BaseException):
    pass


class ModelFailed(BaseException):
    pass


class Calls:
    """A call that an earlier run made counts against the budget too, so a resumed run ends where a whole one would."""

    def __init__(self, path: Path, recipe: Recipe, on_call: Callable[["Calls"], None]) -> None:
        self._lines, self._recipe, self._on_call = KeyedLines(path, PRIVATE), recipe, on_call
        self._seen: set[str] = set()
        self._draws: Counter[str] = Counter()
        self._working: set[str] = set()
        self.count = 0
        self.seconds = 0.0

    def recording(self, model: Backend, address: str | None) -> dspy.LM:
        """The same model, behind this record. `address` tells two servers' models of one name apart."""
        lm = model.load()
        engine = _Engine(model.abilities, lambda request: self._reply(lm, request, address, seeds=not model.is_served))
        options = {name: value for name, value in lm.kwargs.items() if name not in CLIENT_KEYS}
        return dspy.BaseLM(lm.model, engine=engine, cache=False, num_retries=0, **options)

    def _reply(self, lm: dspy.LM, request: Request, address: str | None, *, seeds: bool) -> Response:
        key = _digest([address, request_to_dict(request)])
        if request.config.temperature and request.config.temperature > 0:
            self._draws[key] += 1
            key = _digest([key, self._recipe.seed, self._draws[key]])
            request = replace(request, config=replace(request.config, seed=int(key[:7], 16))) if seeds else request
        if key not in self._seen:
            self._require_budget()
            if (kept := self._lines.find(key)) is None:
                started = time.perf_counter()
                if (response := self._ask(lm, request)) is None:
                    self.count += 1
                    return Response(None, lm.model, Message.assistant(""), "content_filter", Usage())
                kept = {"seconds": time.perf_counter() - started, "response": response_to_dict(response)}
                self._lines.add(key, kept)
            self._seen.add(key)
            self._working.add(lm.model)
            self.count, self.seconds = self.count + 1, self.seconds + kept["seconds"]
            self._on_call(self)
        return response_from_dict((self._lines.find(key) or {})["response"])

    def _require_budget(self) -> None:
        calls, minutes = self._recipe.max_calls, self._recipe.max_minutes
        if (calls and self.count >= calls) or (minutes and self.seconds >= 60 * minutes):
            raise BudgetSpent

    def _ask(self, lm: dspy.LM, request: Request) -> Response | None:
        """None if a working model refuses it, which is the candidate's miss. A model that is down is not."""
        pauses = iter(PAUSES_BEFORE_RETRIES)
        while True:
            try:
                with dspy.context(callbacks=[], disable_history=True):
                    response: Response = lm(request, cache=False)
                response = replace(response, finish_reason=ending(response))  # The server's own word is not kept.
                if holds_a_key(response.text or ""):  # It would be kept on disk, and might become an instruction.
                    return replace(response, message=Message.assistant(without_keys(response.text or "")))
                return response
            except dspy.LMError as error:
                is_refused = not is_outage(error) and lm.model in self._working
                if is_refused or isinstance(error, dspy.ContextWindowExceededError):
                    return None
                if not is_retryable_lm_error(error) or (pause := next(pauses, None)) is None:
                    raise ModelFailed(reason_for(error)) from None
                time.sleep(min(getattr(error, "retry_after", None) or pause, LONGEST_PAUSE))


class _Engine:
    def __init__(self, abilities: Abilities, reply: Callable[[Request], Response]) -> None:
        self.abilities, self._reply = abilities, reply

    def complete(self, request: Request) -> Response:
        return self._reply(request)


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:24]
