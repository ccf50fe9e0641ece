import asyncio
import threading

import pytest

from rewright import DataAssistant, Rewright

ASKS = (
    "Verdict: vague\nOptions:\nGrants | List Maria's RSU grants\nVesting | Show Maria's vesting\nPlan | Show her plan"
)
VAGUE = "pull up info on maria"


def clear(rewritten, verdict="clear"):
    return f"Verdict: {verdict}\nRewritten: {rewritten}\nKind: records, list, medium"


@pytest.fixture
def assistant(rewright, served):
    served.says(ASKS)
    return DataAssistant(rewright, domain="equity")


def test_a_choice_carries_on_in_another_process_and_becomes_the_history(assistant, served, store):
    asked = asyncio.run(assistant.ask(VAGUE, "ana", "s"))
    assert (asked.status, asked.query, len(asked.options)) == ("clarification_needed", None, 3)
    assert list(asked.timings_ms) == ["history", "analyze", "save", "total"]
    assert asked.timings_ms["total"] >= asked.timings_ms["analyze"] >= asked.analysis.meta.model_calls / 10

    served.says(clear("List Maria's RSU grants"))
    chosen = asyncio.run(DataAssistant(Rewright()).choose(1, "ana", "s", clarification_id=asked.clarification_id))
    assert (chosen.status, chosen.query) == ("ready", "List Maria's active RSU grants")
    asyncio.run(assistant.record_result("3 rows", "ana", "s"))
    assert [turn.content for turn in store.history("ana", "s")] == [chosen.query, "3 rows"]

    asyncio.run(assistant.ask("which of them vested?", "ana", "s"))
    assert "Maria's active RSU grants" in served.last_prompt()


@pytest.mark.parametrize("typed", ["2", "Option #2", " vesting. ", "show maria's vesting"])
def test_a_typed_reply_chooses_and_a_choice_is_never_asked_about_again(assistant, typed):
    asyncio.run(assistant.ask(VAGUE, "ana", "s"))
    outcome = asyncio.run(assistant.ask(typed, "ana", "s"))
    assert (outcome.status, outcome.query) == ("ready", "Show Maria's vesting")
    assert (outcome.analysis.meta.model_calls, outcome.analysis.query_category) == (1, "DETAIL")


def test_a_choice_that_fits_no_open_question_is_an_error(assistant, served):
    def reason(*arguments, **options):
        outcome = asyncio.run(assistant.choose(*arguments, **options))
        assert outcome.status == "error"
        return outcome.reason

    older, _ = (asyncio.run(assistant.ask(VAGUE, "ana", "s")) for _ in range(2))
    assert "no open question" in reason("1", "bo", "s")
    assert "one of 1, 2, 3" in reason("9", "ana", "s")
    assert "no longer open" in reason("1", "ana", "s", clarification_id=older.clarification_id)
    served.says(clear("List the companies in Canada"))
    assert asyncio.run(assistant.ask("List the companies in Canada", "ana", "s")).status == "ready"
    assert "no open question" in reason("1", "ana", "s")


def test_of_two_choices_at_once_one_stands(assistant, served, store):
    async def choose_twice():
        return await asyncio.gather(*(assistant.choose(option, "ana", "s") for option in "12"))

    asyncio.run(assistant.ask(VAGUE, "ana", "s"))
    assert "one of 1, 2, 3" in asyncio.run(assistant.ask("4", "ana", "s")).reason
    both = threading.Barrier(2)
    served.behaviour = lambda exchange: (both.wait(60), exchange.chat(ASKS))
    outcomes = {outcome.status: outcome.query for outcome in asyncio.run(choose_twice())}
    assert outcomes.keys() == {"ready", "error"}
    assert [turn.content for turn in store.history("ana", "s")] == [outcomes["ready"]]


def test_a_request_under_way_does_not_bring_a_deleted_user_back(store, served):
    store.append("ana", "s", [{"role": "user", "content": "List the grants of Priya"}])
    served.behaviour = lambda exchange: (
        store.delete("ana"),
        exchange.chat(clear("List the vested grants of Priya", "follow-up")),
    )
    keeping = Rewright(keep="pairs")
    assert "deleted" in asyncio.run(DataAssistant(keeping).ask("which vested?", "ana", "s")).reason
    assert store.history("ana", "s") == []
    store.append("ana", "s", [{"role": "user", "content": "List the grants of Priya"}])
    assert keeping.analyze("which vested?", user_id="ana", session_id="s").meta.result_id is None
    assert store.results("ana", "s") == []


def test_invalid_input_is_an_error_and_a_dead_model_or_store_is_not(served, tmp_path):
    served.behaviour = lambda exchange: exchange.reply(500, b"{}")
    assistant = DataAssistant(Rewright(store=tmp_path))
    empty = asyncio.run(assistant.ask(" ", "ana", "s"))
    assert (empty.status, empty.reason) == ("error", "query: must not be empty")
    outcome = asyncio.run(assistant.ask("List the late orders", "ana", "s"))
    assert (outcome.status, outcome.query) == ("ready", "List the late orders")
    assert (outcome.analysis.meta.status, len(outcome.warnings)) == ("fallback", 3)
    assert "store is unavailable" in asyncio.run(assistant.choose("1", "ana", "s")).reason


def test_over_http(client, served):
    served.says(ASKS)
    ids = {"user_id": "ana", "session_id": "s"}
    domain = {"entities": ["grants"], "default_filters": [{"add": "live", "to": "grants"}]}
    asked = client.post("/v1/assistant/ask", json=ids | {"query": VAGUE, "domain": domain}).json()
    served.says(clear("List Maria's RSU grants"))
    chosen = client.post("/v1/assistant/choose", json=ids | {"option_id": asked["options"][0]["option_id"]}).json()
    assert (asked["status"], chosen["status"], "live" in chosen["query"]) == ("clarification_needed", "ready", True)
