import re
import time
from importlib.resources import files

import pytest
from dspy.lm15 import response_from_openai_chat
from hypothesis import given, strategies as st

from rewright import Rewright
from rewright.programs.model.abilities import Abilities
from rewright.programs.reasoning.chunks import chunks
from rewright.runtime.backends.in_process import in_process_lm

TEXT = "Ada Quill founded Fenwick Mills in the Annex. Quill still runs it."
ADA = 'Ada Quill | F1: "Ada Quill founded" > a founder | person'
MILLS = 'Fenwick Mills | F1: "founded Fenwick Mills" > a firm | organization'
FOUNDED = 'F1: "founded Fenwick Mills" | Ada Quill | founded | Fenwick Mills | she started it | not works for'
NAMES = ["Ada Quill", "Fenwick Mills"]


def text_asked_about(exchange):
    return exchange.body["messages"][-1]["content"].partition("Text: ")[2].partition("\nCandidates:")[0]


def test_an_entity_has_its_reasoning_unless_told_not_to(rewright, served):
    served.says(f"Entities:\n{ADA}")
    assert rewright.entities(TEXT).entities[0].model_dump() == {
        "name": "Ada Quill",
        "type": "PERSON",
        "description": "a founder",
        "reasoning": "F1: Ada Quill founded > C1: a founder > C2: PERSON",
        "aliases": [],
    }
    [entity] = rewright.entities(TEXT, thinking="never").entities
    assert (entity.description, entity.reasoning) == ("a founder", None)


@pytest.mark.parametrize(
    ("line", "names", "reason"),
    [
        ("Bob Reed | x | person", ["Ada Quill"], "'Bob Reed' was dropped: it is not in the text"),
        ("Ann | x | person", ["Ada Quill"], "'Ann' was dropped"),
        ("Annex | x | building", ["Ada Quill"], "'building' is not one of the types"),
        ("Annex | x | other", ["Ada Quill"], None),
        ("Hope this helps!", ["Ada Quill"], "1 of the model's lines could not be read"),
        ('Fenwick Mills | F1: "went bankrupt" > a firm | organization', NAMES, "F1 is not in the input"),
        ('2. **fenwick  mills** | F1: "Fenwick Mills" > a firm | Organization', NAMES, None),
        (f'Ada | F1: "Ada" > a name | person\n{ADA}', ["Ada Quill"], None),
    ],
)
def test_the_guards_on_entities(rewright, served, line, names, reason):
    served.says(f"{ADA}\n{line}")
    result = rewright.entities(TEXT, ["Person", "ORGANIZATION"])
    assert [entity.name for entity in result.entities] == names
    assert {entity.type for entity in result.entities} <= {"Person", "ORGANIZATION"}
    assert result.meta.status == ("repaired" if reason else "ok")
    assert reason is None or reason in result.meta.reason


@pytest.mark.parametrize(
    ("text", "lines", "expected"),
    [
        (TEXT, "Quill | x | person\nAda Quill | x | person", {"Ada Quill": ["Quill"]}),
        (
            "Ada Quill, Tom Quill. Quill left.",
            "Ada Quill | x | person\nTom Quill | x | person\nQuill | x | person",
            {"Ada Quill": [], "Tom Quill": [], "Quill": []},
        ),
        ("cache = Cache()", "cache | x | variable\nCache | x | class", {"cache": [], "Cache": []}),
        ("NATO, or Nato", "NATO | x | group\nNato | x | group", {"NATO": ["Nato"]}),
        ("王明住在北京。", "北京 | x | place", {"北京": []}),
    ],
)
def test_which_names_are_one_entity(rewright, served, text, lines, expected):
    served.says(lines)
    assert {one.name: one.aliases for one in rewright.entities(text, thinking="never").entities} == expected


@given(st.text(st.sampled_from("ab .\n\tЖ中😀"), max_size=400), st.integers(8, 120), st.booleans())
def test_chunks_fit_and_leave_nothing_out(text, size, overlap):
    covered = set()
    for chunk in chunks(text, size, overlap=overlap):
        assert len(chunk.text.encode()) <= size
        assert text.startswith(chunk.text, chunk.start)
        covered.update(range(chunk.start, chunk.start + len(chunk.text)))
    assert all(place in covered for place, sign in enumerate(text) if not sign.isspace())


@pytest.mark.parametrize("separator", [". ", " "])
def test_a_long_text_is_read_whole_and_its_entities_merged(rewright, served, separator):
    def finds_names(exchange):
        names = re.findall(r"Firm \d+ Ltd|Ada Quill", text_asked_about(exchange))
        exchange.chat("\n".join(f"{name} | x | thing" for name in names), "stop")

    served.behaviour = finds_names
    text = separator.join(f"Ada Quill wrote to Firm {number} Ltd" for number in range(600))
    result = rewright.entities(text, thinking="never")
    assert [one.name for one in result.entities] == ["Ada Quill", *(f"Firm {number} Ltd" for number in range(600))]
    assert (result.meta.status, result.meta.model_calls > 4) == ("ok", True)


@pytest.mark.parametrize(("reply", "finish"), [("Sorry.", "stop"), ("Annex | x | place\nFenw", "length")])
def test_a_chunk_that_fails_is_named_and_the_rest_kept(rewright, served, reply, finish):
    served.behaviour = lambda one: one.chat(*((ADA, "stop") if "Ada" in text_asked_about(one) else (reply, finish)))
    result = rewright.entities(TEXT + " The Annex is quiet." * 300, thinking="never")
    assert (result.entities[0].name, result.meta.status) == ("Ada Quill", "repaired")
    assert re.match(r"in characters \d+-6066, the model's reply", result.meta.reason)


def test_no_chunk_is_sent_after_the_deadline(served):
    served.behaviour = lambda exchange: (time.sleep(0.4), exchange.chat("none", "stop"))
    assert "timed out" in Rewright(timeout=1).entities("Word. " * 20_000).meta.reason
    time.sleep(0.5)
    sent = len(served.requests)
    time.sleep(1)
    assert len(served.requests) == sent


def test_a_relationship_says_why_this_type(rewright, served):
    served.says(f"Relationships:\n{FOUNDED}\n{FOUNDED}")
    result = rewright.relations(TEXT, NAMES)
    assert [one.model_dump() for one in result.relationships] == [
        {
            "source": "Ada Quill",
            "target": "Fenwick Mills",
            "type": "FOUNDED",
            "description": "she started it",
            "reasoning": "F1: founded Fenwick Mills > C1: she started it > C2: FOUNDED, not WORKS_FOR",
        }
    ]
    assert (result.meta.status, result.meta.model_calls) == ("ok", 1)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("Ada Quill | founded | Annex | x", "an end is not a known entity"),
        ("Ada Quill | founded | Ada Quill | x", "it has one end"),
        ("Ada Quill | likes | Fenwick Mills | x", "not one of the types"),
    ],
)
def test_the_guards_on_relationships(rewright, served, line, reason):
    served.says(f"{FOUNDED}\n{line}")
    result = rewright.relations(TEXT, NAMES, ["Founded", "works_for"])
    assert [one.type for one in result.relationships] == ["Founded"]
    assert reason in result.meta.reason


def test_entities_are_extracted_if_absent_and_may_be_passed_on(rewright, served):
    def answers(exchange):
        wants_entities = exchange.body["messages"][0]["content"].startswith("List every entity")
        exchange.chat(f"{ADA}\n{MILLS}\nQuill | x | person" if wants_entities else FOUNDED.replace("Ada ", ""), "stop")

    served.behaviour = answers
    result = rewright.relations(TEXT)
    assert ([one.name for one in result.entities], result.meta.model_calls) == (NAMES, 2)
    assert result.relationships[0].source == "Ada Quill"
    assert rewright.relations(TEXT, rewright.entities(TEXT).entities).relationships == result.relationships
    assert rewright.relations(TEXT, []).meta.model_calls == 0


def test_each_chunk_is_shown_its_own_entities_and_one_in_none_is_reported(rewright, served):
    served.says("none")
    text = " ".join(f"Firm{number} buys most of its spare parts from Firm{number + 1}." for number in range(400))
    result = rewright.relations(text, [*(f"Firm{number}" for number in range(401)), "Nobody"])
    assert "Firm400" in served.last_prompt().partition("Entities:")[2]
    assert "Firm0;" not in served.last_prompt()
    assert result.meta.reason == "the entity 'Nobody' was not found in the text"


def test_relations_is_compiled_from_the_same_extraction_as_entities(served):
    rewright = Rewright(artifact=str(files("rewright.artifacts") / "written"))
    own, inner = rewright.pipeline("entities").program.predict, rewright.pipeline("relations").program.extract.predict
    assert (own.demos, own.signature.instructions) == (inner.demos, inner.signature.instructions)


def test_a_list_that_an_embedded_model_had_to_end_is_reported():
    class Engine:
        abilities = Abilities(context_tokens=8_192, takes_grammar=True)

        def complete(self, request):
            lines = int(re.search(r"line\{1,(\d+)", request.config.extensions["grammar"])[1])
            message = {"role": "assistant", "content": "\n".join([ADA] * lines)}
            return response_from_openai_chat({"model": "x", "choices": [{"message": message, "finish_reason": "stop"}]})

    assert "so some may be missing" in Rewright(in_process_lm("scripted", Engine())).entities(TEXT).meta.reason
