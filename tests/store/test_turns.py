import asyncio
import json
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

from rewright import Rewright, ValidationError

QUESTION, REWRITE = "Where did he study?", "Where did Jensen Huang study?"
ANA = {"user_id": "ana", "session_id": "s"}


def said(*texts):
    return [{"role": "user", "content": text} for text in texts]


def texts(turns):
    return [turn.content for turn in turns]


def test_two_ids_stand_in_for_the_history_at_every_entry_point(rewright, store, served, history, command, client):
    served.says(REWRITE)
    store.append("ana", "s", history[:1], result_summary="Jensen Huang.")
    results = [
        rewright.expand(QUESTION, **ANA).model_dump(),
        asyncio.run(rewright.aexpand(QUESTION, **ANA)).model_dump(),
        json.loads(command("expand", QUESTION, "--user-id", "ana", "--session-id", "s", "--json").stdout),
        json.loads(command("run", "expand", stdin=json.dumps({"question": QUESTION, **ANA}).encode()).stdout),
        client.post("/v1/expand", json={"question": QUESTION, **ANA}).json(),
    ]
    assert {(one["rewritten"], one["meta"]["history"]) for one in results} == {(REWRITE, "stored")}
    assert texts(store.history("ana", "s")) == ["Who runs Nvidia?", "Jensen Huang."]


@pytest.mark.parametrize("task", ["search", "analyze", "answer", "notes"])
def test_each_task_with_a_history_reads_the_stored_one(task, client, store, served):
    store.append("ana", "s", said("Our warehouse is in Tartu."))
    own = {"notes": {}, "analyze": {"query": "and the late orders?"}}.get(task, {"question": "How big is it?"})
    assert client.post(f"/v1/{task}", json=own | ANA).json()["meta"]["history"] == "stored"
    assert "Tartu" in served.last_prompt()


def test_a_given_history_outranks_the_store_and_an_appended_question_is_not_shown_twice(
    rewright, store, served, history
):
    store.append("ana", "s", said("Who runs AMD?", QUESTION))
    assert rewright.expand(QUESTION, history, **ANA).meta.history is None
    assert "AMD" not in served.last_prompt()
    rewright.expand(QUESTION, **ANA)
    assert served.last_prompt().count(QUESTION) == 1


def test_one_user_never_reads_or_deletes_anothers_and_sql_stays_text(store):
    sql = "'); DROP TABLE rewright_turns; --"
    names = ["ana", "Ana", "ana ", "an_", "%", "ana/s", "' OR '1'='1", sql, "%(user_id)s", ":user_id", "Անի"]
    owners = [(user, session) for user in names for session in ("s", user)]
    for user, session in owners:
        store.append(user, session, said(f"{user}|{session}", sql))
    assert store.delete("%").turns == 4
    assert store.delete("ana", "s").turns == 2
    for user, session in owners:
        is_gone = user == "%" or (user, session) == ("ana", "s")
        assert texts(store.history(user, session)) == ([] if is_gone else [f"{user}|{session}", sql])


def test_any_text_comes_back_exactly(store):
    @settings(max_examples=40)
    @given(st.lists(st.text() | st.text("\0\uffff0\\\r\n"), min_size=1, max_size=4))
    def check(contents):
        store.append(1, 2, said(*contents))
        assert texts(store.history("1", "2", limit=len(contents))) == contents

    check()


def test_appends_at_once_stay_whole_and_a_repeated_key_is_stored_once(store):
    def append(number):
        return store.append("ana", "s", said(f"{number}a", f"{number}b"), idempotency_key=f"k{number}")

    with ThreadPoolExecutor(12) as pool:
        replies = list(pool.map(append, [*range(20), *range(20)]))
    stored = texts(store.history("ana", "s"))
    assert replies[:20] == replies[20:]
    assert len(stored) == 40
    assert [text[:-1] for text in stored[::2]] == [text[:-1] for text in stored[1::2]]
    with pytest.raises(ValueError, match="idempotency_key"):
        store.append("ana", "s", said("another"), idempotency_key="k1")


def test_a_long_session_is_paged_and_never_makes_a_request_too_large(rewright, store, served, history):
    for start in (0, 15):
        store.append("ana", "s", said(*(f"{number} " + "x" * 99_000 for number in range(start, start + 15))))
    store.append("ana", "s", history)
    served.says(REWRITE)
    assert rewright.expand(QUESTION, **ANA).rewritten == REWRITE
    newest = store.history("ana", "s", limit=3)
    assert [turn.content[:2] for turn in store.history("ana", "s", limit=2, before=newest[0].id)] == ["27", "28"]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (("", "s", said("a")), "user_id"),
        (("a\0", "s", said("a")), "user_id"),
        ((True, "s", said("a")), "user_id"),
        (("a", "s" * 201, said("a")), "session_id"),
        (("a", "s", []), "give turns"),
        (("a", "s", [{"role": "robot", "content": "a"}]), "role"),
        (("a", "s", said("fine", "x" * 100_001)), "item 1 is over 100,000"),
    ],
)
def test_an_invalid_append_names_its_field(arguments, named):
    with pytest.raises(ValidationError, match=named):
        Rewright().store.append(*arguments)


def test_half_a_pair_of_ids_is_refused():
    with pytest.raises(ValidationError, match="together"):
        Rewright().expand(QUESTION, session_id="s")


def test_results_are_kept_only_if_asked_and_go_with_their_user(rewright, store, served, history, command, address):
    chain = "F1: it is slow > C1: the pool is small"

    def use(system):
        served.says(REWRITE)
        rewrite = system.expand(QUESTION, history, **ANA)
        served.says(f"Kind: diagnosis\nThinking: {chain}\nAnswer: Enlarge it.")
        return [one.meta.result_id is not None for one in (rewrite, asyncio.run(system.aanswer("it is slow", **ANA)))]

    assert use(rewright) == [False, False]
    assert store.results("ana", "s") == []
    assert (use(Rewright(keep="pairs")), use(Rewright(keep=["reasoning"]))) == ([True, False], [False, True])
    pair, reasoned = store.results("ana", "s")
    assert (pair.result["original"], pair.result["rewritten"], reasoned.result["thinking"]) == (
        QUESTION,
        REWRITE,
        chain,
    )
    assert store.results("bo", "s") == []
    exported = command("data", "export", "answer", "--results").stdout
    assert chain in command("explain", stdin=exported.encode()).stdout

    store.append("ana", "other", history)
    rewright.correct(result_id=pair.result_id, corrected=REWRITE, **ANA)
    assert dict(store.delete("ana")) == {"turns": 2, "results": 2, "corrections": 1, "clarifications": 0}
    if "://" not in address:
        assert not any(b"Jensen" in file.read_bytes() for file in Path(address).parent.glob("store.db*"))
        assert stat.S_IMODE(Path(address).stat().st_mode) == 0o600


def test_the_routes_of_the_store(client):
    ids = {"user_id": "a/b?c", "session_id": 7}
    new = {**ids, "turns": said("NSO grants"), "result_summary": "42 rows", "idempotency_key": "k"}
    stored = client.post("/v1/history", json=new).json()
    assert [(one["role"], one["content"]) for one in stored["turns"]] == [
        ("user", "NSO grants"),
        ("assistant", "42 rows"),
    ]
    assert client.get("/v1/history", params=ids).json() == stored
    assert client.get("/v1/history", params=ids | {"before": 2**63 - 1}).json() == stored
    assert client.post("/v1/history", json=new | {"result_summary": "9 rows"}).status_code == 409
    assert client.get("/v1/results", params=ids).json() == {"results": []}
    misspelt = client.delete("/v1/history", params={"user_id": "a/b?c", "session": 8})
    assert (misspelt.status_code, misspelt.json()["error"]) == (422, "session: unknown field")
    assert client.request("DELETE", "/v1/history?user_id=a/b?c", json={"session_id": 8}).status_code == 422
    assert client.delete("/v1/history", params={"user_id": "a/b?c"}).json()["turns"] == 2
