import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest
from gpt_researcher import GPTResearcher

from rewright import Rewright, ValidationError
from rewright.integrations.gpt_researcher import RewrightResearcher

QUERY = "Oppose the motion to dismiss"
PACKET = {"key_statutes": ["42 U.S.C. § 1983"], "jurisdiction": "District of Nevada"}
USUAL = ["its own first query", "its own second query"]


class Searches:
    """A vector store that notes what it is asked."""

    def __init__(self):
        self.asked = []

    async def asimilarity_search(self, query, **options):
        self.asked.append(query)
        return []


@pytest.fixture(autouse=True)
def peers(served, monkeypatch):
    """GPT Researcher's model and search engine are the local server too. It would fetch a tokenizer to count costs."""
    settings = {"OPENAI_API_KEY": "none", "OPENAI_BASE_URL": f"{served.url}/researcher", "RETRIEVER": "custom"}
    for name, value in (settings | {"RETRIEVER_ENDPOINT": f"{served.url}/web"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("gpt_researcher.utils.llm.estimate_llm_cost", lambda *texts: 0.0)
    served.plan = "\n".join(f"dismissal standard aspect {letter * 3}" for letter in "abcdefg")

    def behaviour(exchange):
        if exchange.path.startswith("/web"):
            return exchange.reply(200, b"[]")
        return exchange.chat(json.dumps(USUAL) if exchange.path.startswith("/researcher") else served.plan)

    served.behaviour = behaviour


def researched(kind=RewrightResearcher, **options):
    searches = Searches()
    setting = {"report_source": "langchain_vectorstore", "vector_store": searches, "agent": "a", "role": "r"}
    researcher = kind(QUERY, verbose=False, **setting, **options)
    asyncio.run(researcher.conduct_research())
    return searches.asked, researcher


def test_a_packet_and_a_type_decide_what_is_searched(served):
    asked, researcher = researched(context_packet=PACKET, research_type="opposition_brief")
    assert asked == [*researcher.plan.queries, QUERY]
    assert len(set(asked)) == 8
    assert all(any(part in query for query in asked) for part in ("42 U.S.C. § 1983", "Ninth Circuit"))
    assert [request.path for request in served.requests] == ["/v1/chat/completions"]


def test_without_them_it_does_exactly_what_gpt_researcher_does(served):
    def exchanges():
        sent = [(one.path, getattr(one, "body", None)) for one in served.requests]
        served.requests.clear()
        return sent

    assert researched(GPTResearcher)[0] == [*USUAL, QUERY]
    usual = exchanges()
    assert researched(context_packet=None, research_type=None)[0] == [*USUAL, QUERY]
    assert exchanges() == usual


def test_its_own_planner_steps_in_when_ours_fails_or_is_off(served):
    assert researched(context_packet=PACKET, rewright=Rewright(disable="plan"))[0] == [*USUAL, QUERY]
    served.plan = ""
    asked, researcher = researched(context_packet=PACKET)
    assert (researcher.plan.meta.status, asked[-3:], asked.count(QUERY)) == ("fallback", [*USUAL, QUERY], 1)
    assert any("§ 1983" in query for query in asked)


def test_what_cannot_be_planned_is_refused_at_once():
    with pytest.raises(ValidationError, match="key_statutes"):
        RewrightResearcher(QUERY, context_packet={"key_statutes": 5})
    with pytest.raises(ValueError, match="deep"):
        RewrightResearcher(QUERY, "deep", research_type="memo")


def test_the_example_plans_from_the_sample_case():
    example = Path(__file__).parents[2] / "examples" / "with_gpt_researcher.py"
    lines = subprocess.run([sys.executable, example], capture_output=True, text=True, check=True).stdout.splitlines()
    assert sum("§" in line for line in lines[-7:]) >= 1
