"""What programs may rely on, one promise to a line. Run this file to add the new ones to `surface.txt`."""

import argparse
import inspect
from importlib import import_module
from pathlib import Path

from pydantic import BaseModel

import rewright
from rewright.cli import _parser
from rewright.runtime.tasks import TASKS
from rewright.service import create_app

RECORDED = Path(__file__).with_name("surface.txt")
DOCUMENTED = {
    "rewright.data.sets": ["load_set"],
    "rewright.integrations.langchain": None,
    "rewright.integrations.llama_index": None,
    "rewright.programs.notation": None,
    "rewright.runtime.store.conversations": ["ConversationStore"],
    "rewright.service": ["create_app"],
    "rewright.cluster.serving": ["application"],
}
"""Beside `rewright.__all__` and each task's module and signature. None stands for all of a module's public names."""


def promises():
    return {*python_promises(), *command_promises(_parser(), "rewright"), *route_promises()}


def python_promises():
    for name in rewright.__all__:
        yield from described(name, getattr(rewright, name))
    for path, names in DOCUMENTED.items():
        module = import_module(path)
        own = [name for name, one in vars(module).items() if getattr(one, "__module__", "") == path and name[0] != "_"]
        for name in names or getattr(module, "__all__", own):
            yield from described(f"{path.removeprefix('rewright.')}.{name}", getattr(module, name))
    for task in TASKS.values():
        signature = task.program_type().signature
        yield f"python {task.program}"
        yield from (f"python {signature.__module__}:{signature.__name__}.{field}" for field in signature.fields)


def described(name, value):
    yield f"python {name}"
    if not getattr(value, "__module__", "").startswith("rewright"):
        return
    if inspect.isfunction(value):
        yield from parameters(name, value)
    elif inspect.isclass(value) and issubclass(value, BaseModel):
        yield from (f"python {name}.{field}" for field in value.model_fields)
        if name.endswith("Request"):
            yield f"python {name} needs {[field for field, one in value.model_fields.items() if one.is_required()]}"
    elif inspect.isclass(value):
        for member, one in vars(value).items():
            if member == "__init__" or not member.startswith("_"):
                yield from described(f"{name}.{member}", one)


def parameters(name, function):
    listed = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    named = [one for one in listed if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    needed = ", ".join(one.name for one in named if one.default is one.empty)
    yield f"python {name}{' is async and' * inspect.iscoroutinefunction(function)} needs ({needed})"
    for place, one in enumerate(named, 1):
        yield f"python {name}({one.name}){'' if one.kind is one.KEYWORD_ONLY else f' in place {place}'}"


def command_promises(parser, command):
    actions = [one for one in parser._actions if not isinstance(one, argparse._HelpAction)]
    yield f"command {command} needs {[one.dest for one in actions if one.required]}"
    for action in actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                yield from command_promises(inner, f"{command} {name}")
            continue
        for flag in action.option_strings or [action.dest.upper()]:
            yield f"command {command} {flag}{' VALUE' * (action.nargs != 0 and flag[0] == '-')}"
            yield from (f"command {command} {flag}={choice}" for choice in action.choices or ())


def route_promises():
    spec = create_app(rewright.Rewright("openai/any", api_base="http://127.0.0.1")).openapi()
    for path, methods in spec["paths"].items():
        for method, operation in methods.items():
            route = f"route {method.upper()} {path}"
            takes, gives = operation.get("requestBody"), operation["responses"]["200"]
            yield f"{route} takes {_schemas_in(takes)} and gives {_schemas_in(gives)}"
            yield from (f"{route} ?{one['name']}{'!' * one['required']}" for one in operation.get("parameters", ()))
    for name, schema in spec["components"]["schemas"].items():
        for field, one in schema.get("properties", {}).items():
            yield f"schema {name}.{field}"
            yield from (f"schema {name}.{field}={value}" for value in one.get("enum", ()))


def _schemas_in(part):
    return [text.partition("'")[0] for text in str(part).split("#/components/schemas/")[1:]]


if __name__ == "__main__":
    RECORDED.write_text("".join(f"{line}\n" for line in sorted(promises() | {*RECORDED.read_text().splitlines()})))
