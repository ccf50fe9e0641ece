"""A domain profile: what `analyze` and `expand` should know about one subject's words and defaults."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, PlainValidator, model_validator

from rewright.signatures.common import Items, Name, Text
from rewright.signatures.limits import MOST_DEFAULT_FILTERS, MOST_ENTRIES, MOST_NAME_CHARACTERS
from rewright.signatures.sizes import refuse_many_unknown

FORMAT_VERSION = 1
SHIPPED_DOMAINS = ("general", "equity")


def _one_or_several(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _few_enough(entries: Any) -> Any:
    """Pydantic counts a dict's entries only after it has validated them all."""
    if isinstance(entries, dict) and len(entries) > MOST_ENTRIES:
        raise ValueError(f"should have at most {MOST_ENTRIES} items, not {len(entries)}")
    return entries


Names = Annotated[Items[Name], BeforeValidator(_one_or_several), Field(max_length=MOST_ENTRIES)]
Glossary = Annotated[dict[Name, Name], Field(max_length=MOST_ENTRIES), BeforeValidator(_few_enough)]
_Readings = Annotated[Names, Field(min_length=2, max_length=5)]


class DefaultFilter(BaseModel):
    model_config = ConfigDict(extra="forbid")

    add: Name = Field(description="The word to put before the noun, such as `active`.")
    to: Names = Field(min_length=1, description="The nouns. The first one in a question gets the word.")
    when: Names = Field(default=[], description="If given, one of these words must be in the question.")
    unless: Names = Field(default=[], description="Words that show that the question chooses for itself.")

    _few_unknown = model_validator(mode="before")(refuse_many_unknown)


class DomainProfile(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    format_version: Literal[1] = 1
    name: Name = "custom"
    description: Text = Field(default="", max_length=MOST_NAME_CHARACTERS, description="The subject, in a few words.")
    entities: Names = Field(default=[], description="The kinds of record, as plural nouns.")
    terms: Names = Field(default=[], description="In-house words and acronyms, which are never corrected.")
    abbreviations: Glossary = {}
    time_defaults: Glossary = Field(default={}, description="A vague word for time, and the period that it means.")
    default_filters: list[DefaultFilter] = Field(default=[], max_length=MOST_DEFAULT_FILTERS)
    vague_terms: Names = Field(default=[], description="Words that name nothing to fetch.")
    ambiguous_nouns: Annotated[dict[Name, _Readings], Field(max_length=MOST_ENTRIES), BeforeValidator(_few_enough)] = (
        Field(default={}, description="A noun, and its readings, the most common first.")
    )

    _few_unknown = model_validator(mode="before")(refuse_many_unknown)


def _name_or_profile(domain: Any) -> str | DomainProfile:
    """A request never names a file. Python and the command read it, and pass the profile."""
    if domain is None:
        return "general"
    if isinstance(domain, Mapping | DomainProfile):
        return DomainProfile.model_validate(domain)
    if not isinstance(domain, str) or domain.strip().lower() not in SHIPPED_DOMAINS:
        raise ValueError(f"must be {', '.join(SHIPPED_DOMAINS)} or a domain profile")
    return domain.strip().lower()


Domain = Annotated[
    str | DomainProfile,
    PlainValidator(_name_or_profile, json_schema_input_type=str | DomainProfile),
    PlainSerializer(lambda domain: domain, return_type=str | DomainProfile),
]
