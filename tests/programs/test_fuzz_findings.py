"""What benchmarks/fuzz.py and benchmarks/scaling.py found."""

import dspy
import pytest
from dspy.lm15 import response_from_openai_chat
from pydantic import ValidationError

from rewright import Rewright, explain
from rewright.programs.checks.repairs import without_thoughts
from rewright.programs.model.abilities import Abilities
from rewright.programs.notation import parse, problems
from rewright.programs.plan.circuits import circuit_above
from rewright.programs.plan.citations import Citations
from rewright.programs.search.entities import Asked, restore
from rewright.runtime.backends.onnx.adapter import BareValues
from rewright.signatures.analyze import AnalyzeRequest
from rewright.signatures.answer import AnswerRequest
from rewright.signatures.common import json_text
from rewright.signatures.expand import ExpandRequest
from rewright.signatures.invalid import describe_invalid
from rewright.signatures.plan import PlanRequest, texts_in
from rewright.signatures.search import SearchRequest

SAID = [{"role": "user", "content": "Billing needs Postgres."}]
NEW_DIGIT = "\U00011f51"  # `regex` knows it as a digit, and Python 3.11 does not.
MANY = {f"k{number}": 0 for number in range(3_000)}


class Engine:
    def __init__(self, replies, traits):
        self.replies = list(replies)
        self.abilities = Abilities(**traits)

    def complete(self, request):
        message = {"role": "assistant", "content": self.replies.pop(0)}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return response_from_openai_chat({"id": "1", "model": "scripted", "choices": [choice]})


def saying(*replies, **traits):
    return Rewright(model=dspy.LM("scripted/model", engine=Engine(replies, traits), cache=False, num_retries=0))


def nested(depth):
    value = "a"
    for _ in range(depth):
        value = [value]
    return value


def refusal(request_type, **fields):
    with pytest.raises(ValidationError) as caught:
        request_type(**fields)
    return caught.value


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("a\n<think>b</think>c", "a\nc"),
        ("a: <think>b\nc", "a: "),
        ("b\n</think>a", "a"),
        ("Put it in <think> and </think> tags.", None),
        ("Use `<think>`.", None),
        ("```\n<think>b\n</think>\n```", None),
    ],
)
def test_thinking_goes_and_a_tag_that_is_spoken_of_stays(reply, said):
    assert without_thoughts(reply) == (said or reply)


def test_a_fast_models_thinking_and_surrogates_reach_no_result():
    reply = "<think>\nclear\n</think>\nvague\n\n\nPay | Her pay\ud800\n<think>Secret | A secret"
    result = saying(reply, adapter=BareValues).analyze("pull up info on maria")
    assert result.clarification_options[0].example_query == "Her pay\ufffd"
    assert "ecret" not in result.model_dump_json()


def test_a_separator_character_in_a_text_does_not_break_the_grammar():
    result = saying("Postgres | a store | database", takes_grammar=True).entities("a\x1c Postgres \x1f")
    assert [entity.name for entity in result.entities] == ["Postgres"]


def test_a_turkish_capital_is_read_as_its_letter():
    assert circuit_above("NORTHERN DİSTRİCT OF CALİFORNİA") == "Ninth Circuit"
    assert circuit_above("FİFTH CİRCUİT") == "Fifth Circuit"
    result = saying("Billing needs Postgres | HİGH").notes(SAID, thinking="never")
    assert result.additions[0].importance == "high"


def test_a_digit_that_python_cannot_read_is_no_number():
    assert circuit_above(f"{NEW_DIGIT}{NEW_DIGIT}th Circuit") is None
    rewright = saying("Billing needs Postgres | high", f"Closest note: {NEW_DIGIT}{NEW_DIGIT}\nVerdict: replace")
    result = rewright.notes(SAID, notes=[{"id": 1, "text": "Likes tea"}])
    assert (result.meta.status, result.removals) == ("repaired", [])


def test_a_query_that_is_filled_out_does_not_repeat_another():
    packet = {"jurisdiction": "Illinois", "claims": ["fraud"]}
    reply = "Seventh Circuit\nSeventh Circuit fraud\nIllinois damages"
    queries = saying(reply).plan("Oppose the motion", context_packet=packet, count=3).queries
    assert queries[:2] == ["Seventh Circuit fraud", "Illinois damages"]
    assert len(set(queries)) == 3


@pytest.mark.parametrize(
    ("statutes", "query"),
    [([], "Roe v. Wade§ 1983 immunity"), ([], "Rule § 5 12 immunity"), (["§"], "77 U.S.C. § 7654 immunity")],
)
def test_no_invented_citation_is_left_or_formed(statutes, query):
    assert Citations(statutes, " ".join(statutes)).repaired(query)[0] == "immunity"


def test_any_stored_record_can_be_shown():
    assert explain({"thinking": "F1: a\ud800 > b", "error": "\udfff"}) == "F1: a\ufffd > C1: b\nerror: \ufffd"
    assert explain({"error": nested(100_000)}) == "no reasoning\nerror: (nested too deeply)"


def test_only_a_circle_is_reported_as_one():
    assert "circle" in problems(parse("C1 > C1: a"))[0]
    assert problems(parse("C2 > C1: a; F1: b > C2: c")) == []


def test_a_lost_word_lands_beside_the_last_use_of_its_neighbour():
    asked = Asked("Did Lionel Messi meet Ada Quill?", "", "")
    restored = restore(["Lionel", "Ada", "Quill"], asked, ["Messi", "meet", "Messi"])
    assert restored == ["Ada", "Quill", "Messi", "meet", "Lionel", "Messi"]


def test_a_deep_value_is_invalid():
    deep, cycle = nested(5_000), []
    cycle += [cycle, cycle]
    for value in (deep, cycle):
        history = [{"role": "user", "content": [{"type": "image", "source": value}]}]
        assert "history is nested too deeply" in str(refusal(ExpandRequest, question="a", history=history))
        assert "packet is nested too deeply" in str(refusal(PlanRequest, query="a", context_packet={"b": value}))
    with pytest.raises(ValueError, match="nested too deeply"):
        json_text(nested(100_000))
    assert texts_in([deep, {"b": 1}, None]) == ["a", "1"]
    assert PlanRequest(query="a", context_packet={"b": nested(200)})


def test_a_part_that_is_passed_over_does_not_lift_the_limit_on_size():
    history = [{"role": "user", "content": "a" * 2**21, "name": "\ud800"}]
    assert "over 2 MB" in str(refusal(ExpandRequest, question="a", history=history))


def test_a_packets_empty_values_and_keys_are_checked_too():
    assert "over 100,000 values" in str(refusal(PlanRequest, query="a", context_packet={"b": [[]] * 100_001}))
    assert "not valid Unicode" in str(refusal(PlanRequest, query="a", context_packet={"b": {"\ud800": "c"}}))


@pytest.mark.parametrize(
    ("request_type", "fields", "cause"),
    [
        (ExpandRequest, {"question": "a", **MANY}, "3,000 unknown fields, such as 'k0'"),
        (SearchRequest, {"question": "a", "persona": MANY}, "persona: 3,000 unknown fields"),
        (AnalyzeRequest, {"query": "a", "domain": MANY}, "domain: 3,000 unknown fields"),
        (AnalyzeRequest, {"query": "a", "domain": {"terms": [0] * 3_000}}, "domain.terms"),
        (AnalyzeRequest, {"query": "a", "domain": {"abbreviations": MANY}}, "at most 2000 items, not 3000"),
        (PlanRequest, {"query": "a", "context_packet": {"key_statutes": [0] * 3_000}}, "key_statutes"),
    ],
)
def test_thousands_of_faults_give_one_error(request_type, fields, cause):
    error = refusal(request_type, **fields)
    assert error.error_count() == 1
    assert cause in describe_invalid(error)


def test_files_are_validated_until_some_are_bad():
    assert refusal(AnswerRequest, question="a", files=MANY).error_count() == 1_000
    assert list(AnswerRequest(question="a", files=dict.fromkeys(MANY, "b")).files) == list(MANY)


@pytest.mark.parametrize(
    "reply",
    [
        "Kind: trivia\nAnswer: Paris\n<think>or Lyon",
        "Kind: trivia\nAnswer: <think>or Lyon</think> Paris",
        "Kind: trivia\n<think>\nAnswer: Lyon</think>\nAnswer: Paris",
        "Answer: Lyon\n</think>\nKind: trivia\nAnswer: Paris",
        "KİND: trivia\nAnswer: Paris",
    ],
)
def test_an_answer_is_read_without_thinking_and_odd_labels(reply):
    assert saying(reply).answer("What is the capital of France?").answer == "Paris"


def test_unclosed_thinking_is_not_read_as_fields():
    reply = "<think>\nNamed: none\nKeywords: tax secret\nAbout persona: no\nContext: none"
    assert saying(reply).search("Which tax?").query == "Which tax?"


def test_a_lone_surrogate_in_a_reply_is_replaced():
    assert saying("Answer: a\ud800b").answer("Why?").answer == "a\ufffdb"
