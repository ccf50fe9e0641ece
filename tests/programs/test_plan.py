import pytest
from hypothesis import given, strategies as st

from rewright import ValidationError
from rewright.programs.plan.circuits import circuit_above

STATUTES = ["42 U.S.C. § 1983", "Fed. R. Civ. P. 12(b)(6)"]
PACKET = {
    "parties": {"plaintiff": "Ana Quill", "defendant": "Harbor Tow, Inc."},
    "jurisdiction": "District of Nevada",
    "claims": ["unlawful seizure"],
    "opposing_argument": "The company says that it is no state actor.",
    "key_statutes": STATUTES,
    "our_position": "We represent the plaintiff. Joint action with the police is enough.",
}
GOOD = [
    "42 U.S.C. § 1983 towing seizure",
    "Fed. R. Civ. P. 12(b)(6) plausibility",
    "towing company state actor Ninth Circuit",
    "joint action with police",
    "District of Nevada towing rulings",
    "Harbor Tow lawsuits",
    "opposition to dismissal standard",
]


@pytest.fixture
def plan(rewright, served):
    def run(lines, packet=PACKET, **fields):
        served.says("\n".join(lines))
        return rewright.plan("Oppose the motion", packet, research_type="opposition_brief", **fields)

    return run


def test_a_plan_that_covers_the_packet_is_left_as_written(plan, served):
    result = plan(GOOD)
    assert (result.queries, result.meta.status, result.meta.model_calls) == (GOOD, "ok", 1)
    assert "Ninth Circuit" in served.last_prompt()


def test_what_is_missing_is_covered(plan):
    result = plan(["towing law", "car seizure", "impound fees"])
    text = "\n".join(result.queries)
    for wanted in (*STATUTES, "Nevada", "Ninth Circuit", "Harbor Tow", "state actor", "Joint action", "opposition"):
        assert wanted in text
    assert "Quill" not in text
    assert (len(result.queries), result.meta.status) == (7, "repaired")


@pytest.mark.parametrize(
    ("written", "repaired"),
    [
        ("42 USC 1983 towing seizure", GOOD[0]),
        ("42 u.s.c. §1983(b) towing seizure", GOOD[0]),
        ('1. "42 U.S.C. § 1983 towing seizure"', GOOD[0]),
        (f"{GOOD[0]} 42 U.S.C. § 1988", GOOD[0]),
        (f"{GOOD[0]} 28 U.S.C. § 1983", GOOD[0]),
        (f"{GOOD[0]} Nev. Rev. Stat. § 487.038", GOOD[0]),
        (f"{GOOD[0]} Monroe v. Pape 365 U.S. 167", GOOD[0]),
        (f"{GOOD[0]} 550 F.3d 1023 Rule 56", GOOD[0]),
        (f"{GOOD[0]} Fifth Circuit", f"{GOOD[0]} Ninth Circuit"),
        (f"{GOOD[0]} Rule 12(b)(6) Quill v. Harbor Tow", f"{GOOD[0]} Rule 12(b)(6) Quill v. Harbor Tow"),
    ],
)
def test_citations_are_exact_and_none_is_invented(plan, written, repaired):
    assert plan([written, *GOOD[1:]]).queries == [repaired, *GOOD[1:]]


def test_a_preamble_blank_lines_thinking_and_repeats_are_no_queries(plan):
    lines = [
        "<think>",
        "hmm",
        "</think>",
        "Here are the queries:",
        "Count: 7",
        "",
        *GOOD[:3],
        "seizure towing 42 U.S.C. § 1983",
        *GOOD[3:],
    ]
    assert plan(lines).queries == GOOD


@given(
    lines=st.lists(st.sampled_from(GOOD) | st.text(max_size=40), max_size=12),
    count=st.integers(1, 20),
    statutes=st.lists(st.from_regex(r"[1-9] (U\.S\.C\. §|CFR) [1-9][0-9]{0,2}(\([ab]\))?", fullmatch=True), max_size=9),
)
def test_any_reply_gives_the_count_and_every_statute_or_falls_back(plan, lines, count, statutes):
    result = plan(lines, PACKET | {"key_statutes": statutes}, count=count)
    if result.meta.status == "fallback":
        assert result.queries[0] == "Oppose the motion"
    else:
        assert len(set(result.queries)) == len(result.queries) == count
        assert all(statute in " ".join(result.queries) for statute in statutes)


def test_a_failed_call_gives_the_query_and_those_formed_from_the_packet(rewright, served):
    served.behaviour = lambda exchange: exchange.reply(503, b"{}")
    result = rewright.plan("Oppose the motion", PACKET)
    assert result.queries[:2] == ["Oppose the motion", "42 U.S.C. § 1983 unlawful seizure"]
    assert (result.meta.status, len(served.requests)) == ("fallback", 1)
    assert rewright.plan("Why is the sea salty?").queries == ["Why is the sea salty?"]


def test_further_fields_reach_the_model_and_are_covered(plan, served):
    result = plan(["oat milk demand", "oat milk prices"], {"target_region": "Benelux", "rivals": ["Havermeer"]})
    assert "Target region: Benelux" in served.last_prompt()
    assert all(word in " ".join(result.queries) for word in ("Benelux", "Havermeer"))


def test_a_long_packet_is_windowed_and_whole_documents_are_refused(plan, served):
    plan(GOOD, PACKET | {"key_facts": ["The truck left at noon."] * 1_500})
    assert len(served.last_prompt()) < 2_000
    with pytest.raises(ValidationError, match="digest"):
        plan(GOOD, PACKET | {"key_facts": "x " * 30_000})
    with pytest.raises(ValidationError, match="count"):
        plan(GOOD, count=0)


@pytest.mark.parametrize(
    ("jurisdiction", "circuit"),
    [
        ("Missouri", "Eighth"),
        ("S.D.N.Y.", "Second"),
        ("SDNY", "Second"),
        ("N.D. Cal.", "Ninth"),
        ("D.S.D.", "Eighth"),
        ("D.N.D.", "Eighth"),
        ("M.D. Fla.", "Eleventh"),
        ("D. Md.", "Fourth"),
        ("N.D. Ill. (Eastern Division)", "Seventh"),
        ("Bankr. D. Del.", "Third"),
        ("S.D. W. Va.", "Fourth"),
        ("D.D.C.", "D.C."),
        ("Washington, D.C.", "D.C."),
        ("Western District of Washington", "Ninth"),
        ("U.S. District Court for the Western District of Missouri, Kansas City", "Eighth"),
        ("District Court of Guam", "Ninth"),
        ("District of Puerto Rico", "First"),
        ("U.S. Court of Appeals for the 10th Circuit", "Tenth"),
        ("Court of Federal Claims", "Federal"),
        ("District Court of Harris County, Texas", None),
        ("Circuit Court of the Eleventh Judicial Circuit, Florida", None),
        ("Superior Court of the District of Columbia", None),
        ("Tbilisi City Court, Georgia", None),
        ("Supreme Court of British Columbia", None),
        ("Delhi", None),
        ("", None),
    ],
)
def test_the_circuit_comes_from_the_table(jurisdiction, circuit):
    assert circuit_above(jurisdiction) == (circuit and f"{circuit} Circuit")
