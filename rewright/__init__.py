"""Rewright turns what a person typed into what a search engine, database or agent needs.

from rewright import Rewright

Rewright().expand("Where did he study?", history=history).rewritten
"""

import os
from importlib import import_module

import lazy_loader

# Each library reads its variable once, as it starts. Otherwise ONNX Runtime uploads telemetry, and DSPy fetches a
# price list inside the first request.
for _name, _value in (("ORT_DISABLE_TELEMETRY", "1"), ("LITELLM_LOCAL_MODEL_COST_MAP", "True")):
    os.environ[_name] = os.environ.get(_name) or _value

# The public names are in `__init__.pyi`. Each is imported on first use, so that `rewright --help` needs no DSPy.
_public, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    return import_module("importlib.metadata").version("rewright") if name == "__version__" else _public(name)
