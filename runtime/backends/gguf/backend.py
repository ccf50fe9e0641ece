"""The backend of a GGUF model."""

from pathlib import Path

import dspy
from dspy.lm15 import Config, Request

from rewright.programs.base import TaskProgram
from rewright.programs.demos import demos_of
from rewright.programs.model.abilities import Abilities
from rewright.runtime import settings
from rewright.runtime.backends.base import Backend
from rewright.runtime.backends.gguf.engine import GgufEngine
from rewright.runtime.backends.gguf.llama_server import CONTEXT_TOKENS
from rewright.runtime.backends.hub import store
from rewright.runtime.backends.hub.catalog import EmbeddedModel
from rewright.runtime.backends.in_process import in_process_lm
from rewright.runtime.errors import SetupError


class GgufBackend(Backend):
    cores = 4
    """It takes 3 GB, so a cluster has fewer copies of it, with more cores each."""

    def __init__(self, source: EmbeddedModel | Path, timeout: float | None = None) -> None:
        scripts = None if isinstance(source, Path) else source.scripts
        able = Abilities(context_tokens=CONTEXT_TOKENS, scripts=scripts, takes_grammar=True)
        super().__init__(source.name, able, timeout)
        # In this process, no deadline could hold while it loads.
        self._source, self._own_process = source, settings.engine_has_own_process(by_default=timeout is not None)

    @property
    def is_present(self) -> bool:
        return self.loaded or isinstance(self._source, Path) or store.path_of(self._source).exists()

    def connect(self) -> dspy.LM:
        path = _checked(self._source) if isinstance(self._source, Path) else store.fetch(self._source)
        return in_process_lm(path.name, GgufEngine(path, self.abilities, own_process=self._own_process))

    def prepare(self, program: TaskProgram) -> None:
        """It reads the task's instructions and demos, and keeps that reading."""
        lm, one_token = self.load(), Config(max_tokens=1, logprobs=0 if program.needs_logprobs else None)
        for predictor in program.predictors():
            no_inputs = dict.fromkeys(predictor.signature.input_fields, "")
            prompt = self.abilities.adapter().format(predictor.signature, demos_of(program, predictor), no_inputs)
            lm.engine.complete(
                Request(model=lm.model, system=prompt.system, messages=prompt.messages, config=one_token)
            )


def _checked(path: Path) -> Path:
    try:
        with path.open("rb") as file:
            is_gguf = file.read(4) == b"GGUF"
    except OSError as error:
        raise SetupError(f"cannot read the model {path}: {error.strerror}") from None
    if not is_gguf:
        raise SetupError(f"{path} is not a GGUF file")
    return path
