"""The backend of a fast model."""

import dspy

from rewright.programs.model.abilities import Abilities
from rewright.runtime.backends.base import Backend
from rewright.runtime.backends.in_process import in_process_lm
from rewright.runtime.backends.onnx.adapter import BareValues
from rewright.runtime.backends.onnx.bases import MOST_PROMPT_TOKENS
from rewright.runtime.backends.onnx.folder import FastModel
from rewright.runtime.background import uninterrupted

ABILITIES = Abilities(
    adapter=BareValues,
    context_tokens=MOST_PROMPT_TOKENS,
    scripts=frozenset({"LATIN"}),
    copies_any_script=False,
    reads_demos=False,
    gives_certainty=True,
)


class OnnxBackend(Backend):
    batch = 16
    """Enough to fill the engine's next batch while one is written."""

    def __init__(self, model: FastModel, timeout: float | None = None) -> None:
        super().__init__(model.name, ABILITIES, timeout)
        self._model, self.weights = model, model.fingerprint

    def covers(self, task: str) -> bool:
        return task in self._model.card.tasks

    def connect(self) -> dspy.LM:
        folder = self._model.fetch()
        with uninterrupted():
            from rewright.runtime.backends.onnx.engine import OnnxEngine

            return in_process_lm(self.name, OnnxEngine(folder, ABILITIES), at_once=self.batch)
