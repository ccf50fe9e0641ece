"""What `expand` shows a model of a long chat, and its `queries` and `confidence`. The marker here is the real one."""

import pytest
from hypothesis import given, strategies as st

from rewright import Rewright

PADDING = " Many people find that this works well enough for them in most of the usual situations." * 6
ANSWER = f"""<think>Perhaps mention Zanzibar.</think>There are three ways to **cut storage costs** [1].{PADDING}

1. **Lifecycle rules** move old objects by themselves.{PADDING}
2. **Cold tiering** watches how often each is read.{PADDING}
3. **Tape archives** are the cheapest.{PADDING}

| Tier | Price |
|---|---|
| Warm | `$4` |

Would you like a worked estimate?

Sources:
- [Pricing guide](https://example.com/quokka)
"""
STORAGE = ["how do i stop my storage bill from growing", ANSWER]
ADVIL = ["Tell me about Advil", "Advil is a brand of ibuprofen, a painkiller."]
PLAN = ["What is the Team plan?", "The Team plan adds shared folders and audit logs for a workspace."]


def chat(turns):
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(turns)]


@pytest.fixture
def expand(rewright, served):
    def run(turns, question, reply, **fields):
        served.says(reply)
        return rewright.expand(question, chat(turns), **fields)

    return run


def test_a_model_is_shown_no_markup_thinking_or_sources(expand, served):
    expand(STORAGE, "tell me more about the second one", "tell me more about Cold tiering")
    prompt = served.last_prompt()
    assert "2. Cold tiering" in prompt
    assert not [text for text in ("**", "Zanzibar", "[1]", "Pricing guide", "quokka", "---") if text in prompt]


def test_a_rewrite_cannot_draw_on_the_assistants_thinking(expand):
    assert expand(STORAGE, "is it cheap", "is Zanzibar cheap").meta.status == "fallback"


def test_the_first_subject_is_still_shown_after_many_long_answers(expand, served):
    detour = ["and what else is there", "Other things matter as well." + PADDING * 4]
    expand(["I am restoring a Vespa Primavera", "Good.", *detour * 8], "where do I get parts for it", "=")
    assert "Vespa Primavera" in served.last_prompt()


@pytest.mark.parametrize("statement", ["My toddler swallowed some.", "I take warfarin.", "I'm on dialysis."])
def test_what_the_user_says_of_their_own_case_is_put_back(expand, statement):
    result = expand(ADVIL, f"{statement} Is it dangerous?", "Is Advil dangerous?")
    assert (result.rewritten, result.meta.status) == (f"{statement} Is Advil dangerous?", "repaired")
    assert len(result.queries) == 1
    assert statement in result.queries[0]


@pytest.mark.parametrize(
    ("question", "reply", "repaired"),
    [
        ("Is == like === in it?", "Is == like == in Advil?", "Is == like === in Advil?"),
        ("ses effets secondaires ?", "effets secundarie de Advil ?", "effets secondaires de Advil ?"),
    ],
)
def test_what_the_model_miscopied_is_put_back(expand, question, reply, repaired):
    result = expand(ADVIL, question, reply)
    assert (result.rewritten, result.meta.status) == (repaired, "repaired")


@pytest.mark.parametrize(("item", "status"), [("Tape archives", "ok"), ("Cold tiering", "fallback")])
def test_a_digit_may_give_way_only_to_its_own_item(expand, item, status):
    assert expand(STORAGE, "how slow is 3", f"how slow is {item}").meta.status == status


def test_each_thing_asked_gets_a_query(expand):
    second = "Also, can I change my billing address?"
    result = expand(PLAN, f"How much does it cost? {second}", f"How much does the Team plan cost? {second}")
    assert result.queries[0].startswith("How much does the Team plan cost?")
    assert result.queries[1:] == ["can I change my billing address?"]


@pytest.mark.parametrize("said", ["Thanks!", "lol you're funny", "ok that's all for today, bye"])
def test_small_talk_has_no_queries(expand, said):
    assert expand(PLAN, said, said).queries == []


def test_a_new_topic_gains_no_terms(expand):
    question = "How long do I boil quinoa for a salad?"
    assert expand(PLAN, question, question).queries == [question]


@pytest.mark.parametrize(
    ("turns", "question", "term"),
    [
        (ADVIL, "What are its side effects?", "Advil"),
        (
            ["Что такое метформин?", "Метформин — это лекарство от диабета."],
            "Какие у него побочные эффекты?",
            "етформин",
        ),
        (["Ի՞նչ է Մատենադարանը։", "Մատենադարանը հին ձեռագրերի թանգարան է։"], "Ե՞րբ է այն հիմնադրվել։", "Մատենադարան"),
        (["白鹭一号支持无线充电吗？", "白鹭一号支持无线充电。"], "那青松二号呢", "充电"),
    ],
)
def test_a_fallback_still_has_queries_in_any_script(expand, turns, question, term):
    result = expand(turns, question, "???")
    assert (result.meta.status, result.rewritten) == ("fallback", question)
    assert result.queries[0].startswith(question)
    assert term in result.queries[0]
    assert result.confidence < 0.5


@pytest.mark.parametrize("reply", ["???", "why does sk-live-0000notreal1111example fail on the Team plan"])
@pytest.mark.parametrize("disabled", ["", "expand"])
def test_no_query_holds_a_secret_or_takes_an_address_from_the_history(served, monkeypatch, reply, disabled):
    monkeypatch.setenv("REWRIGHT_DISABLE", disabled)
    served.says(reply)
    turns = [
        "my password is Tr0ub4dor&3, write to quillon@wexmoor.example about the Team plan",
        "Noted, quillon@wexmoor.example.",
    ]
    (query,) = Rewright().expand("why does sk-live-0000notreal1111example fail on it", chat(turns)).queries
    assert query.startswith("why does fail")
    assert not [text for text in ("notreal", "Tr0ub4dor", "quillon", "wexmoor") if text in query]


def test_a_domains_abbreviations_are_spelt_out(expand, served):
    turns, domain = ["how do i rerun a Kestrel job", "Click Replay."], {"abbreviations": {"sbx": "sandbox"}}
    result = expand(turns, "and in sbx?", "how do i rerun a Kestrel job in sandbox?", domain=domain)
    assert (result.original, result.meta.status) == ("and in sbx?", "ok")
    assert "and in sandbox?" in served.last_prompt()
    alone = expand([], "how do i reset sbx", "", domain=domain)
    assert (alone.rewritten, alone.queries) == ("how do i reset sbx", ["how do i reset sandbox"])


def test_confidence_is_lower_for_a_stray_word_than_for_the_subject(expand):
    subject, stray = (expand(PLAN, "How much is it?", f"How much is {one}?") for one in ("the Team plan", "adds"))
    assert subject.confidence > stray.confidence


MARKDOWN = st.lists(
    st.sampled_from([*"\n\n\n |*`#>-[]()_\\", "1. ", "```", "---", "word", "Name", "猫", "é", "?", "<think>"])
)


@given(answer=MARKDOWN.map("".join), question=st.text(min_size=1, max_size=900).map("{}?".format))
def test_any_answer_and_question_give_queries_within_the_limit(expand, answer, question):
    result = expand(["Tell me about Lisbon", answer], question, "???")
    assert all(0 < len(query) <= 400 for query in result.queries)
    assert 0 <= result.confidence <= 1


def test_a_long_question_keeps_its_start_and_its_end(expand):
    (query,) = expand(PLAN, "Traceback first " + "frame " * 900 + "KeyError: quota", "???").queries
    assert len(query) <= 400
    assert query.startswith("Traceback first")
    assert "KeyError: quota" in query
