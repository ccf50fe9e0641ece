"""Turn a labelled example into a demo. A label gives the result, and a demo needs the reply that leads to it."""

from collections.abc import Callable
from typing import Any

import dspy

from rewright.data.examples.reading import Example
from rewright.optimize.distill.replies import Reply, analysis_reply, reviewed
from rewright.signatures.phrases import has, plain_words
from rewright.programs.analyze.classes import Classes, checked_classes
from rewright.programs.base import Program, TaskProgram
from rewright.programs.model import steps as stepwise
from rewright.programs.search.years import YEAR


def labelled_demo(task: str, program: TaskProgram, example: Example) -> dict[str, Any] | None:
    """For the program's `predict`. None if the labels do not settle the reply, or the checks would not accept it."""
    if program.without_model(example.request) is not None:
        return None
    reply = _REPLIES[task](example.request, example.labels or example.expected)
    if reply is None:
        return None
    reply = {
        name: field.default for name, field in program.signature.output_fields.items() if name not in reply
    } | reply
    inputs = _inputs(program, example, reply) if isinstance(program, Program) else _first_step(program, example, reply)
    return inputs and {name: (inputs | reply)[name] for name in program.signature.fields}


def _inputs(program: Program, example: Example, reply: Reply) -> dict[str, Any] | None:
    """A repair is no fault here: the checks also add what a label may leave out, such as the year."""
    request = program.screen(example.request).request
    return None if reviewed(program, request, reply).status == "fallback" else program.model_inputs(request)


def _first_step(program: Any, example: Example, reply: Reply) -> dict[str, Any] | None:
    """Labels hold no reasoning, so the demo is of a request that asks for none. Its text must fit in one call."""
    steps = program.steps(example.request.model_copy(update={"thinking": "never"}))
    ask = next(steps, None)
    if ask is None or ask.predictor is not program.predict:
        return None
    try:
        is_whole = steps.send(stepwise.Reply(dspy.Prediction(**reply))).predictor is not program.predict
    except StopIteration as end:
        is_whole = end.value.status == "ok"
    return ask.inputs if is_whole else None


def _search(request: Any, labels: Any) -> Reply | None:
    if not labels.query:
        return None
    name = request.persona.name if request.persona else ""
    addressed = labels.addressed
    if addressed is None:
        addressed = bool(name) and has(labels.query, labels.persona_spellings or name.split()[-1])
    named = [_spelling_in(request.question, label) for label in labels.entities]
    if None in named:
        return None
    if "entities" not in labels.model_fields_set:
        words = [word.strip(".,;:!?") for word in request.question.split()[1:]]
        named = [word for word in words if word[:1].isupper() and has(labels.query, word)]
    spelt = (_spelling_in(labels.query, label) for label in labels.context)
    context = [found for found in spelt if found and not YEAR.fullmatch(found)]
    given_apart = {*plain_words(" ".join([name if addressed else "", *context]))} - {*plain_words(request.question)}
    keywords = [
        word
        for word in labels.query.split()
        if not given_apart.issuperset(plain_words(word)) and (word in request.question or not YEAR.fullmatch(word))
    ]
    return {
        "named": ", ".join(filter(None, named)) or "none",
        "keywords": " ".join(keywords),
        "about_persona": "yes" if addressed else "no",
        "context": ", ".join(context) or "none",
    }


def _spelling_in(text: str, label: str) -> str | None:
    return next((phrase for phrase in label.split("|") if has(text, phrase)), None)


def _analyze(request: Any, labels: Any) -> Reply | None:
    """Labels hold no options, so a question to ask back gives no demo."""
    if not labels.processed_query:
        return None
    by_wording = checked_classes(None, labels.processed_query)
    classes = Classes(*(getattr(labels, name) or value for name, value in by_wording._asdict().items()))
    said = " ".join(turn.content for turn in request.history)
    carries = any(has(said, word) and not has(request.query, word) for word in labels.processed_query.split())
    follows = bool(labels.carried) if "carried" in labels.model_fields_set else carries
    return analysis_reply(labels.processed_query, classes, follows=follows)


def _answer(request: Any, labels: Any) -> Reply | None:
    kind = "puzzle" if labels.needs_thinking else "lookup" if request.files else "trivia"
    return {"kind": kind, "answer": labels.answer} if labels.answer else None


def _notes(request: Any, labels: Any) -> Reply | None:
    facts = [f"{addition.text} | {addition.importance}" for addition in labels.additions]
    return {"facts": facts} if facts else None


def _entities(request: Any, labels: Any) -> Reply | None:
    if not all(entity.type for entity in labels.entities):
        return None
    return {"entities": [f"{one.name} | {one.type.lower()} | {one.type}" for one in labels.entities] or ["none"]}


def _relations(request: Any, labels: Any) -> Reply | None:
    found = [(one.source, one.type.partition("|")[0], one.target) for one in labels.relationships]
    lines = [f"{' | '.join(parts)} | {' '.join(parts).replace('_', ' ').lower()}" for parts in found]
    return {"relationships": lines or ["none"]}


_REPLIES: dict[str, Callable[[Any, Any], Reply | None]] = {
    "expand": lambda request, expected: {"rewritten": " ".join(expected.split())},
    "search": _search,
    "analyze": _analyze,
    "plan": lambda request, labels: {"queries": labels.queries} if len(labels.queries) == request.count else None,
    "answer": _answer,
    "notes": _notes,
    "entities": _entities,
    "relations": _relations,
}
