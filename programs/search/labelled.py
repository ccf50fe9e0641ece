"""The reply that leads to a labelled query."""

from typing import Any

from rewright.programs.search.years import YEAR
from rewright.signatures.labels import SearchLabels
from rewright.signatures.phrases import has, plain_words
from rewright.signatures.search import SearchRequest


def labelled_reply(request: SearchRequest, labels: SearchLabels) -> dict[str, Any] | None:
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
