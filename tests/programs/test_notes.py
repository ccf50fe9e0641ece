import pytest

from rewright import ValidationError

NOTES = [{"id": 7, "text": "Has a cat"}, {"id": "n2", "text": "Lives in Leeds", "importance": "high"}]
MOVED = [{"role": "user", "content": "We moved to Porto, with the cat."}]


def verdict(action, note=2, evidence='F1: "moved to Porto"'):
    return f"Subject: home\nClosest note: {note}.\nReason: the city changed\nVerdict: {action}\nEvidence: {evidence}"


@pytest.fixture
def replies(served):
    def script(*texts):
        waiting = list(texts)
        served.behaviour = lambda exchange: exchange.chat(waiting.pop(0), "stop")

    return script


def test_a_changed_fact_replaces_its_note(rewright, replies):
    replies("Facts:\nLives in Porto | high", verdict("replace"))
    result = rewright.notes(MOVED, NOTES)
    assert result.model_dump(exclude={"meta"}) == {
        "thinking": "F1: moved to Porto > C1: Lives in Porto; "
        "C1, F2: Lives in Leeds > C2: the city changed > C3: replace",
        "additions": [{"text": "Lives in Porto", "importance": "high"}],
        "removals": ["n2"],
        "summary": "Replaced “Lives in Leeds” with “Lives in Porto”.",
    }
    assert (result.meta.status, result.meta.model_calls) == ("ok", 2)


@pytest.mark.parametrize(
    ("fact", "reply", "added", "removed", "reason"),
    [
        ("Lives in Porto", verdict("add"), 1, [], None),
        ("Owns a cat", verdict("repeat", 1), 0, [], None),
        ("The cat is gone", verdict("forget", 1), 0, [7], None),
        ("Lives in Porto", verdict("replace", 3), 1, [], "no verdict on a known note"),
        ("Lives in Porto", "I cannot say.", 1, [], "no verdict on a known note"),
        ("The user has a cat.", verdict("add"), 0, [], "it repeats 'Has a cat'"),
        ("The user has a cat.", verdict("replace", 1), 0, [], "it repeats 'Has a cat'"),
        ("The user has a cat.", verdict("replace", 2), 0, [], "it repeats 'Has a cat'"),
        ("Does not have a cat", verdict("replace", 1), 1, [7], None),
        ("Lives in Paris", verdict("replace"), 0, [], "'Paris' is not in the input"),
        ("Lives in Porto", verdict("replace", evidence="F1: sold everything"), 1, ["n2"], "F1 is not in the input"),
    ],
)
def test_the_guards(rewright, replies, fact, reply, added, removed, reason):
    replies(f"Facts:\n{fact} | low", reply)
    result = rewright.notes(MOVED, NOTES)
    assert (len(result.additions), result.removals) == (added, removed)
    assert result.meta.status == ("repaired" if reason else "ok")
    assert reason is None or reason in result.meta.reason


def test_a_fact_is_added_once_and_needs_one_call_without_notes_or_reasoning(rewright, replies):
    replies("Facts:\nLives in Porto | high\n- The user lives in Porto. | low")
    result = rewright.notes(MOVED, thinking="never")
    assert ([one.text for one in result.additions], result.thinking) == (["Lives in Porto"], None)


def test_nothing_worth_noting_says_why(rewright, replies):
    replies('Facts:\nnone | F1: "with the cat" > small talk')
    result = rewright.notes(MOVED, NOTES)
    assert (result.summary, result.thinking) == ("No change.", "F1: with the cat > C1: small talk")


@pytest.mark.parametrize(("last", "added", "removed"), [("York", ["Lives in York"], ["n2"]), ("Leeds", [], [])])
def test_a_long_history_is_read_whole_and_the_later_change_wins(rewright, replies, last, added, removed):
    history = [
        *MOVED,
        {"role": "assistant", "content": "Good luck. " * 360},
        {"role": "user", "content": f"Now {last}. " * 9},
    ]
    replies(
        "Lives in Porto | high",
        verdict("replace"),
        f"Lives in {last} | high",
        verdict("replace", evidence=f"F1: {last}"),
    )
    history[1]["content"] = history[1]["content"][:3_900]
    result = rewright.notes(history, NOTES)
    assert ([one.text for one in result.additions], result.removals, result.meta.status) == (added, removed, "ok")


def test_of_too_many_notes_the_nearest_are_shown_and_that_is_said(rewright, replies, served):
    notes = [{"id": number, "text": f"Parcel {number} was sent"} for number in range(1_500)] + NOTES[1:]
    replies("Lives in Porto | high", verdict("add"))
    assert "too many" in rewright.notes(MOVED, notes).meta.reason
    assert "Lives in Leeds" in served.last_prompt()


def test_no_turn_needs_no_model_and_an_id_may_not_repeat(rewright):
    meta = rewright.notes([{"role": "system", "content": "Be kind."}], NOTES).meta
    assert (meta.status, meta.model_calls) == ("unchanged", 0)
    with pytest.raises(ValidationError, match="'7' is used twice"):
        rewright.notes(MOVED, [*NOTES, {"id": "7", "text": "Other"}])


@pytest.mark.parametrize(
    ("updated", "added"),
    [("Lives in Porto", "Lives in Porto"), ("Lives in Leeds", "Has moved"), ("Lives in Paris", "Has moved")],
)
def test_the_rewritten_note_is_used_unless_it_is_a_copy_or_invented(rewright, replies, updated, added):
    replies("Has moved | high", f"{verdict('replace')}\nUpdated note: {updated}")
    result = rewright.notes(MOVED, NOTES)
    assert ([one.text for one in result.additions], result.removals) == ([added], ["n2"])
