"""A reader for Re-DocRED, as its authors publish it. docs/examples.md credits it."""

import re
from collections.abc import Iterator
from typing import Any

TEST_DOCUMENTS = 100
PUBLISHED_DOCUMENTS = 500
ENTITY_TYPES = {
    "PER": "person",
    "ORG": "organization",
    "LOC": "location",
    "TIME": "date",
    "NUM": "quantity",
    "MISC": "miscellaneous",
}
# The set gives only Wikidata's property ids. Each is named so that "source TYPE target" reads in the right direction.
_RELATION_TYPES = """
P6 led by, P17 in country, P19 born in, P20 died in, P22 has father, P25 has mother, P26 married to, P27 citizen of,
P30 on continent, P31 instance of, P35 has head of state, P36 has capital, P37 has official language, P39 holds office,
P40 has child, P50 written by, P54 plays for, P57 directed by, P58 screenplay by, P69 educated at, P86 composed by,
P102 in party, P108 works for, P112 founded by, P118 in league, P123 published by, P127 owned by, P131 located in,
P136 has genre, P137 operated by, P140 has religion, P150 contains region, P155 follows, P156 followed by,
P159 based in, P161 starring, P162 produced by, P166 won award, P170 created by, P171 in taxon, P172 has ethnicity,
P175 performed by, P176 made by, P178 developed by, P179 in series, P190 twinned with, P194 has legislature,
P205 basin in, P206 beside water, P241 served in, P264 on label, P272 from studio, P276 held in, P279 subclass of,
P355 has subsidiary, P361 part of, P364 in language, P400 on platform, P403 flows into, P449 aired on, P463 member of,
P488 chaired by, P495 originates in, P527 has part, P551 lives in, P569 born on, P570 died on, P571 founded on,
P576 dissolved on, P577 released on, P580 started on, P582 ended on, P585 happened on, P607 fought in,
P674 has character, P676 lyrics by, P706 on terrain, P710 has participant, P737 influenced by, P740 formed in,
P749 subsidiary of, P800 known for, P807 split from, P840 set in, P937 worked in, P1001 has jurisdiction,
P1056 produces, P1198 has unemployment, P1336 claimed by, P1344 took part in, P1365 replaces, P1366 replaced by,
P1376 capital of, P1412 speaks, P1441 appears in, P3373 sibling of
"""
RELATION_TYPES = dict(entry.strip().split(" ", 1) for entry in _RELATION_TYPES.split(","))
_SPACE_FROM_TOKENISING = re.compile(r" (?=[,.;:!?)\]%]( |$)|['’]s\b)|(?<=[(\[$£]) ")


def is_redocred(first_item: Any) -> bool:
    return isinstance(first_item, dict) and {"sents", "vertexSet"} <= first_item.keys()


def documents(items: list[Any], *, with_relations: bool) -> Iterator[dict[str, Any]]:
    """In the published file of 500 documents, the last 100 are the test split."""
    for number, item in enumerate(items):
        entities = [_entity(mentions, item["sents"]) for mentions in item["vertexSet"]]
        record = {"id": item["title"], "text": _untokenised([word for words in item["sents"] for word in words])}
        record |= {"entities": entities, "types": list((RELATION_TYPES if with_relations else ENTITY_TYPES).values())}
        if len(items) == PUBLISHED_DOCUMENTS:
            record["split"] = "test" if number >= len(items) - TEST_DOCUMENTS else "train"
        if with_relations:
            record["relationships"] = [
                {
                    "source": entities[one["h"]]["name"],
                    "target": entities[one["t"]]["name"],
                    "type": RELATION_TYPES[one["r"]],
                }
                for one in item["labels"]
            ]
        yield record


def _entity(mentions: list[Any], sentences: list[list[str]]) -> dict[str, Any]:
    spans = (sentences[mention["sent_id"]][slice(*mention["pos"])] for mention in mentions)
    name, *aliases = sorted(dict.fromkeys(map(_untokenised, spans)), key=len, reverse=True)
    return {"name": name, "type": ENTITY_TYPES[mentions[0]["type"]], "aliases": aliases}


def _untokenised(words: list[str]) -> str:
    text = _SPACE_FROM_TOKENISING.sub("", " ".join(" ".join(words).split()))
    return re.sub(r'" ([^"]*) "', r'"\1"', text).replace(" - ", "-")
