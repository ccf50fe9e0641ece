import asyncio

import pytest
from hypothesis import given, strategies as st

from rewright import Rewright, ValidationError

PERSONA = {"name": "Liis Tammik", "identity": "Member of the Riigikogu, Estonia. Sits on the health committee."}


def reply(keywords, named="none", about="no", context="Estonia"):
    return f"Named: {named}\nKeywords: {keywords}\nAbout persona: {about}\nContext: {context}"


@pytest.fixture
def search(rewright, served):
    def run(question, *written, persona=PERSONA, **fields):
        served.says(reply(*written))
        return rewright.search(question, persona, today="2026-03-01", **fields)

    return run


def test_context_and_the_year_are_added(search, served):
    result = search("What's new in hospital funding?", "latest hospital funding", "none", "no", "Estonia, Riigikogu")
    assert (result.query, result.meta.status) == ("latest hospital funding Estonia Riigikogu 2026", "ok")
    assert "Tammik" not in served.last_prompt()


@pytest.mark.parametrize(
    ("question", "written", "kept"),
    [
        ("Does Kaja back NATO spending?", "NATO spending support", "Kaja"),
        ("does kaja back nato spending", "nato spending support", "kaja"),
        ("What did the finance minister promise?", "Liis Tammik promise", "finance minister"),
        ("What did Maria say on tax?", "Mario tax", "Maria"),
        ("What did Նիկոլ say on tax?", "tax statement", "Nikol"),
        ("Что сказал Пётр о налогах?", "tax statement", "Пётр"),
        ("что обещал министр финансов", "finance promise", "министр"),
        ("¿Qué dijo Lucía sobre el impuesto?", "tax statement", "Lucía"),
        ("市长对税收说了什么？", "tax statement", "市长"),
    ],
)
def test_a_lost_person_or_role_is_put_back(search, question, written, kept):
    result = search(question, written)
    assert kept in result.query
    assert "Tammik" not in result.query
    assert "Mario" not in result.query
    assert result.meta.status == "repaired"


@given(name=st.from_regex(r"[A-Z][aeiou][b-df-hj-np-tv-z]{2}[aeiou]q", fullmatch=True), lower=st.booleans())
def test_no_name_is_lost_in_either_letter_case(search, name, lower):
    name = name.lower() if lower else name
    assert name in search(f"did {name} vote for the budget", "budget vote").query.split()


def test_a_person_whom_a_pronoun_points_to_is_put_back(search):
    history = [{"role": "assistant", "content": "The bill came from Ants Kuusk."}]
    assert "Ants Kuusk" in search("How did he vote?", "vote", history=history).query
    assert "Kuusk" not in search("Did Kaja keep her seat?", "Kaja keep seat", history=history).query


def test_the_workplace_is_added_only_to_a_question_about_it(search):
    founder = {"name": "Noor Hadi", "identity": "Founder of Sunwell Grid, a company in Estonia."}
    assert "Sunwell Grid" in search("Where did the CTO study?", "CTO study", persona=founder).query
    assert "Sunwell" not in search("Who sets tariffs?", "sets tariffs", persona=founder).query


def test_a_first_name_gets_no_surname(search):
    assert search("Does Kaja back NATO?", "Kaja Kallas NATO support", "Kaja").query == "Kaja NATO support Estonia"


@pytest.mark.parametrize(
    ("question", "model_says", "is_named"),
    [
        ("What do you think of a sugar tax?", "no", True),
        ("Can you explain the sugar tax?", "yes", False),
        ("Is there a sugar tax?", "yes", False),
        ("Do you agree with Kaja on the sugar tax?", "yes", True),
    ],
)
def test_the_persona_is_named_exactly_when_addressed(search, question, model_says, is_named):
    query = search(question, "sugar tax", "none", model_says).query
    assert ("Liis Tammik" in query) == is_named
    assert ("Kaja" in query) == ("Kaja" in question)


def test_quotes_operators_and_a_stale_year_are_removed(search):
    result = search("Latest news on the govt budget?", '"govt budget" news 2023 site:err.ee')
    assert result.query == "budget news government Estonia 2026"


def test_specificity_sets_how_much_context_is_added(search):
    queries = [
        search(
            "Who funds clinics?", "clinics funds", "none", "no", "Estonia, Riigikogu, Tartu", specificity=level
        ).query
        for level in ("broad", "balanced", "narrow")
    ]
    assert [len(query.split()) for query in queries] == [3, 4, 5]


@pytest.mark.parametrize("text", ["I cannot help with that.", reply("weather in Paris"), ""])
def test_an_unusable_reply_gives_the_question_back_and_is_not_kept(rewright, served, text):
    served.says(text)
    for _ in range(2):
        result = rewright.search("Who funds clinics?", PERSONA)
        assert (result.query, result.meta.status, result.meta.cached) == ("Who funds clinics?", "fallback", False)


def test_an_identical_request_is_served_from_the_personas_cache(search, rewright, served):
    first = search("Who funds clinics?", "clinics funds")
    again = asyncio.run(rewright.asearch("Who funds clinics?", PERSONA, today="2026-03-01"))
    assert (again.query, again.meta.cached, again.meta.model_calls) == (first.query, True, 0)
    assert not search("Who funds clinics?", "clinics funds", persona=PERSONA | {"name": "Ants Kuusk"}).meta.cached
    assert not rewright.search("Who funds clinics?", PERSONA, today="2027-03-01").meta.cached
    uncached = Rewright(cache=False)
    assert not any(uncached.search("Who funds clinics?", PERSONA).meta.cached for _ in range(2))


def test_the_cache_is_bounded_and_one_persona_cannot_empty_anothers(search):
    other = PERSONA | {"name": "Ants Kuusk"}
    search("Who funds clinics?", "clinics funds", persona=other)
    questions = [f"Who funds clinics in ward {number}?{' ' * 7000}" for number in range(12)]
    for question in questions:
        search(question, "clinics funds")
    assert not search(questions[0], "clinics funds").meta.cached
    assert search("Who funds clinics?", "clinics funds", persona=other).meta.cached


@pytest.mark.parametrize(
    ("fields", "named"), [({"persona": {"nam": "A"}}, "nam"), ({"specificity": "wide"}, "specificity")]
)
def test_invalid_input_names_the_field(rewright, fields, named):
    with pytest.raises(ValidationError, match=named):
        rewright.search("Why?", **fields)


@pytest.mark.parametrize(
    ("question", "written", "query"),
    [
        ("What did Kaja promise?", "Kaja promise promise", "Kaja promise"),
        ("Is the World Bank lending?", "World Bank World Bank lending", "World Bank lending"),
        ("Are there flights to Bora Bora?", "flights Bora Bora", "flights Bora Bora"),
    ],
)
def test_words_that_the_model_wrote_twice_over_stand_once(rewright, served, question, written, query):
    served.says(f"Named: none\nKeywords: {written}\nAbout persona: no\nContext: none")
    assert rewright.search(question).query == query
