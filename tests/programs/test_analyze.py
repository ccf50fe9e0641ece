import pytest
from hypothesis import given, strategies as st

from rewright import DomainProfile, ValidationError

OPTIONS = "Options:\nGrants | List Maria's grants\nVesting | Show Maria's vesting\nProfile | Show Maria's profile"


def turns(*texts):
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]


@pytest.fixture
def analyze(rewright, served):
    def run(query, rewritten=None, *, verdict="clear", kind="records, list, medium", options="", **fields):
        served.says(f"Verdict: {verdict}\nRewritten: {rewritten or query}\nKind: {kind}\n{options}")
        return rewright.analyze(query, **fields)

    return run


def test_typos_abbreviations_and_defaults_are_applied_and_reported(analyze, served):
    result = analyze("how mny pts in ech plan", "How many participants are in each plan?", domain="equity")
    assert result.processed_query == "How many active participants are in each plan?"
    assert (result.query_category, result.intent, result.meta.model_calls) == ("AGGREGATE", "aggregate", 1)
    assert result.processing_applied.typos_fixed == ["mny → many", "ech → each"]
    assert "spelt out 'pts' as 'participants'" in result.processing_applied.quality_changes
    assert not result.processing_applied.context_resolved
    assert 0.70 <= result.confidence < 0.85


def test_a_typo_is_not_repaired_into_an_acronym_that_nobody_said(analyze):
    assert "EHP" not in analyze("List the ordrs in ech shop", "List the orders in the EHP shop").processed_query
    assert analyze("List the shops in the uas", "List the shops in the USA").processed_query.endswith("USA")


def test_typos_alone_are_no_reason_to_ask(analyze):
    result = analyze("wich shps sell tea", "Which shops sell tea?", verdict="incomplete", options=OPTIONS)
    assert (result.processed_query, result.meta.status) == ("Which shops sell tea?", "repaired")
    assert analyze("how mny per shp", "How many per shop?", verdict="incomplete", options=OPTIONS).needs_clarification


def test_a_question_that_says_plenty_is_asked_back_only_for_its_readings(analyze):
    query = "List shops that sell green tea"
    assert analyze(query, verdict="vague", options=OPTIONS).processed_query == query
    assert analyze(query, verdict="subjective", options=OPTIONS).needs_clarification


def test_filters_are_carried_and_their_turn_is_named(analyze):
    result = analyze(
        "which were exercised recently",
        "Which NSO grants in Canada were exercised in the last 90 days?",
        verdict="follow-up",
        history=turns("NSO grants in Canada", "42 rows"),
        domain="equity",
    )
    assert result.processed_query == "Which NSO grants in Canada were exercised in the last 90 days?"
    assert (result.processing_applied.referenced_turns, result.meta.status) == (["turn_1"], "ok")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("How many of those invoices are late?", "How many of the invoices above 200 dollars from Acme are late?"),
        ("How many of the 37 invoices above 200 dollars from Acme are late?", None),
    ],
)
def test_a_narrowed_request_keeps_its_filters_and_no_row_count(analyze, written, expected):
    history = turns("invoices above 200 dollars", "90 rows", "only from Acme", "37 rows")
    result = analyze("how many of them are late", written, verdict="follow-up", history=history)
    assert result.processed_query == (expected or written.replace("37 ", ""))
    assert result.processing_applied.referenced_turns == ["turn_1", "turn_2"]


def test_only_the_last_five_turns_count_and_they_keep_their_numbers(analyze, served):
    history = turns(
        *(text for city in ("Oslo", "Rome", "Bern", "Riga", "Graz", "Nice") for text in (f"shops in {city}", "2 rows"))
    )
    result = analyze("how many of them", "How many shops in Nice?", verdict="follow-up", history=history)
    assert ("Oslo" in served.last_prompt(), "Rome" in served.last_prompt()) == (False, True)
    assert result.processing_applied.referenced_turns == ["turn_6"]


@pytest.mark.parametrize(
    "rewritten", ["Which orders are late?", "List the orders that are late.", "Which orders are late"]
)
def test_a_question_that_needs_nothing_returns_exactly(analyze, rewritten):
    result = analyze("which orders are late ", rewritten)
    assert (result.processed_query, result.meta.status) == ("which orders are late ", "unchanged")
    assert not result.processing_applied.quality_improved
    assert result.confidence >= 0.95


@pytest.mark.parametrize(
    ("query", "rewritten", "expected"),
    [
        ("list odrers over 500", "List orders over 50", "list orders over 500"),
        ("list odrers not shipped", "List orders shipped", "list orders not shipped"),
        ("list odrers before May", "List orders after May", "list orders before May"),
        ("list odrers with an RMA", "List orders with an RAM", "list orders with an RMA"),
        ("list odrers", "List orders from Acme", "list orders"),
        ("list late odrers", "SELECT * FROM orders", "list late orders"),
    ],
)
def test_a_rewrite_that_changes_the_scope_keeps_only_its_spelling(analyze, query, rewritten, expected):
    result = analyze(query, rewritten)
    assert (result.processed_query, result.meta.status) == (expected, "repaired")


def test_a_follow_up_that_cannot_be_trusted_falls_back(analyze):
    result = analyze("and in 2024?", "Sales in Peru in 2023?", verdict="follow-up", history=turns("sales in Peru", "9"))
    assert (result.processed_query, result.meta.status) == ("and in 2024?", "fallback")
    assert result.confidence < 0.7


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("List upcoming vests.", "List vests in the next 90 days."),
        ("How soon do plans end?", "How soon do plans end?"),
        ("List NSO and ISO grants", "List active NSO and ISO grants"),
        ("List terminated participants", "List terminated participants"),
        ("Which shares vest soon?", "Which unvested shares vest in the next 30 days?"),
        ("List plans at Acme Co in Denver, CO", "List plans at Acme Co in Denver, CO"),
        ('Find the plan "eq soon"', 'Find the plan "eq soon"'),
        ("List rsus w/o a cliff", "List active RSU grants without a cliff"),
    ],
)
def test_a_profile_is_applied_only_where_it_fits(rewright, served, query, expected):
    def echo(exchange):
        question = exchange.body["messages"][-1]["content"].partition("Question: ")[2].partition("\n")[0]
        exchange.chat(f"Verdict: clear\nRewritten: {question}\nKind: records, list, medium")

    served.behaviour = echo
    assert rewright.analyze(query, domain="equity").processed_query == expected


@pytest.mark.parametrize("options", [OPTIONS, "", "Options:\n1. A | List grants\n2. B | list grants"])
def test_asking_gives_three_to_five_options_and_no_class(analyze, options):
    result = analyze("pull up info on maria", verdict="vague", options=options, domain="equity")
    assert result.needs_clarification
    assert result.clarification_needed_reason
    assert 3 <= len({option.example_query.lower() for option in result.clarification_options}) <= 5
    assert [option.is_most_common for option in result.clarification_options].count(True) == 1
    assert (result.processed_query, result.processing_applied, result.query_category, result.intent) == (None,) * 4
    assert result.meta.status == ("ok" if options == OPTIONS else "repaired")


@pytest.mark.parametrize("query", ["how many?", "when did she join", "show me stuff"])
def test_a_question_that_cannot_be_run_is_asked_back_whatever_the_model_says(analyze, query):
    result = analyze(query)
    assert (result.needs_clarification, result.meta.status) == (True, "repaired")


@pytest.mark.parametrize("query", ["Show those who left in May", "how long does it take to ship", "count it tickets"])
def test_a_pronoun_that_needs_no_referent_is_not_asked_about(analyze, query):
    assert not analyze(query).needs_clarification


@pytest.mark.parametrize(
    ("query", "follows"),
    [("List the shops and sort them", False), ("Which shops have more than one till?", False), ("sort them", True)],
)
def test_the_model_is_told_only_of_a_real_follow_up(analyze, served, query, follows):
    analyze(query, history=turns("late orders", "3 rows"))
    assert ("builds on the conversation" in served.last_prompt()) == follows


def test_a_noun_with_several_readings_is_asked_about_only_without_scope(analyze):
    result = analyze("show grants", domain="equity")
    assert [option.label for option in result.clarification_options] == ["Grant records", "Grant types", "Grant plans"]
    assert result.meta.model_calls == 0
    assert not analyze("show grants in Canada", domain="equity").needs_clarification
    assert not analyze("show grants").needs_clarification


@pytest.mark.parametrize(
    ("query", "kind", "expected"),
    [
        ("List the number of orders", "records, list, simple", ("AGGREGATE", "aggregate")),
        ("Which shop has the largest number of orders?", "numbers, aggregate, medium", ("DETAIL", "list")),
        ("Download late orders", "records, list, medium", ("DETAIL", "export")),
    ],
)
def test_the_class_is_held_to_the_wording(analyze, query, kind, expected):
    result = analyze(query, kind=kind)
    assert (result.query_category, result.intent) == expected


def test_there_is_never_a_second_call(rewright, served):
    served.behaviour = lambda exchange: exchange.reply(503, b"{}")
    result = rewright.analyze("how many ordrs")
    assert (result.processed_query, result.meta.status, len(served.requests)) == ("how many ordrs", "fallback", 1)


@given(rewritten=st.text(max_size=60), verdict=st.sampled_from(["clear", "follow-up", "vague", "?"]))
def test_whatever_the_model_writes_the_number_stays_and_the_account_is_true(analyze, rewritten, verdict):
    query = "list orders over 512"
    result = analyze(query, rewritten, verdict=verdict, history=turns("shops in Oslo", "3 rows"))
    if not result.needs_clarification:
        applied = result.processing_applied
        assert "512" in result.processed_query
        assert (applied.context_resolved or applied.quality_improved) == (result.processed_query != query)


def test_a_domain_may_be_a_profile_or_its_file(analyze, rewright, tmp_path):
    (tmp_path / "farm.yaml").write_text("abbreviations: {hfrs: heifers}")
    for domain in (
        tmp_path / "farm.yaml",
        str(tmp_path / "farm.yaml"),
        DomainProfile(abbreviations={"hfrs": "heifers"}),
    ):
        assert analyze("list hfrs", "list heifers", domain=domain).processed_query == "list heifers"
    with pytest.raises(ValidationError, match="domain"):
        rewright.analyze("list hfrs", domain="farming")
    with pytest.raises(ValidationError, match="domain"):
        rewright.pipeline("analyze").run({"query": "list hfrs", "domain": str(tmp_path / "farm.yaml")})
