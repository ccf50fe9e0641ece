"""A domain profile: what `analyze` should know about one subject's words and defaults."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from rewright.signatures.common import Name, Text

FORMAT_VERSION = 1
MOST_ENTRIES = 2_000
SHIPPED_DOMAINS = ("general", "equity")


def _one_or_several(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Names = Annotated[list[Name], BeforeValidator(_one_or_several), Field(max_length=MOST_ENTRIES)]
Glossary = Annotated[dict[Name, Name], Field(max_length=MOST_ENTRIES)]


class DefaultFilter(BaseModel):
    model_config = ConfigDict(extra="forbid")

    add: Name = Field(description="The word to put before the noun, such as `active`.")
    to: Names = Field(min_length=1, description="The nouns. The first one in a question gets the word.")
    when: Names = Field(default=[], description="If given, one of these words must be in the question.")
    unless: Names = Field(default=[], description="Words that show that the question chooses for itself.")


class DomainProfile(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    format_version: Literal[1] = 1
    name: Name = "custom"
    description: Text = Field(default="", max_length=200, description="The subject, in a few words.")
    entities: Names = Field(default=[], description="The kinds of record, as plural nouns.")
    terms: Names = Field(default=[], description="In-house words and acronyms, which are never corrected.")
    abbreviations: Glossary = {}
    time_defaults: Glossary = Field(default={}, description="A vague word for time, and the period that it means.")
    default_filters: list[DefaultFilter] = Field(default=[], max_length=100)
    vague_terms: Names = Field(default=[], description="Words that name nothing to fetch.")
    ambiguous_nouns: dict[Name, Annotated[Names, Field(min_length=2, max_length=5)]] = Field(
        default={}, max_length=MOST_ENTRIES, description="A noun, and its readings, the most common first."
    )
