import pytest

from rewright import ValidationError


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"question": ""}, "question"),
        ({"question": " \u200b\n"}, "question"),
        ({"question": 7}, "question"),
        ({"question": b"bytes"}, "question"),
        ({"question": "a" * 8001}, "question"),
        ({"question": "broken \ud800"}, "question"),
        ({"histroy": []}, "histroy"),
        ({"history": "Who runs Nvidia?"}, "history"),
        ({"history": [{"role": "robot", "content": "Hi"}]}, "history.0.role"),
        ({"history": [{"role": "user", "contnet": "Hi"}]}, "history.0.content"),
        ({"history": [{"role": "user", "content": 3}]}, "history.0.content"),
        ({"history": [{"role": "user", "content": [{"type": "text"}]}]}, "history.0.content"),
        ({"history": [{"role": "user", "content": "\udc80"}]}, "history.0.content"),
        ({"history": [{"role": "user", "content": "é" * 1_100_000}]}, "2 MB; its largest field is history"),
        ({"known_answers": "one fact"}, "known_answers"),
        ({"known_answers": [None]}, "known_answers.0"),
        ({"today": "31/03/2026"}, "today"),
        ({"today": 0}, "today"),
    ],
)
def test_invalid_input_names_its_field(rewright, served, fields, named):
    with pytest.raises(ValidationError) as raised:
        rewright.expand(**{"question": "Why?"} | fields)
    assert named in str(raised.value)
    assert served.requests == []


def test_a_question_at_the_limit_is_taken(rewright):
    assert rewright.expand("a" * 8000, today="2026-03-31").rewritten == "a" * 8000


def test_only_the_text_of_user_and_assistant_turns_reaches_the_model(rewright, served):
    parts = [{"type": "text", "text": "Who is this?"}, {"type": "image_url", "image_url": {"url": "data:unseen"}}]
    history = [
        {"role": "system", "content": "unseen rules"},
        {"role": "User", "content": parts, "name": "unseen"},
        {"role": "assistant", "tool_calls": [{"id": "unseen"}]},
        {"role": "tool", "content": {"unseen": 1}, "tool_call_id": "1"},
        {"role": "assistant", "content": "Jensen Huang."},
    ]
    rewright.expand("Where did he study?", history)
    assert "User: Who is this?\nAssistant: Jensen Huang.\n" in served.last_prompt()
    assert "unseen" not in served.last_prompt()


@pytest.mark.parametrize("history", [None, [], [{"role": "system", "content": "Be brief."}]])
def test_with_nothing_to_refer_to_no_model_is_called(rewright, served, history):
    result = rewright.expand("Where did he study?", history)
    assert (result.rewritten, result.meta.status, result.meta.model_calls) == ("Where did he study?", "unchanged", 0)
    assert served.requests == []
