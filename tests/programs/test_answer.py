import pytest

CHAIN = "F1: timeouts began with the deploy > C1: the deploy is at fault"
QUESTION = "The timeouts began with the deploy. Why?"


@pytest.mark.parametrize(
    ("kind", "thinking", "expected"),
    [("diagnosis", "auto", CHAIN), ("trivia", "auto", None), ("trivia", "Always", CHAIN), ("diagnosis", "never", None)],
)
def test_when_there_is_reasoning(rewright, served, kind, thinking, expected):
    served.says(f"Kind: {kind}\nThinking: {CHAIN}\nAnswer: Roll it back.")
    result = rewright.answer(QUESTION, thinking=thinking)
    assert (result.answer, result.thinking, result.meta.status) == ("Roll it back.", expected, "ok")


def test_the_block_form_is_read_and_stored_inline(rewright, served):
    served.says(
        "Thinking:\nFacts:\nF1: timeouts began with the deploy\n"
        "Reasoning:\nF1 > the deploy is at fault\nAnswer:\nUndo it."
    )
    result = rewright.answer(QUESTION)
    assert (result.answer, result.thinking) == ("Undo it.", CHAIN)


@pytest.mark.parametrize(
    ("chain", "reason"),
    [
        ("Thinking: Let me see.", "dropped: line 1, column 1"),
        ("Thinking: F1: the deploy, F9 > x", "F9 is cited but not defined"),
        ("Thinking: F1: Postgres ran out of memory > x", "F1 is not in the input"),
        ("", "gave no reasoning"),
    ],
)
def test_faulty_reasoning_is_dropped_and_the_answer_kept(rewright, served, chain, reason):
    served.says(f"Kind: diagnosis\n{chain}\nAnswer: Roll it back.")
    result = rewright.answer(QUESTION)
    assert (result.answer, result.thinking, result.meta.status) == ("Roll it back.", None, "repaired")
    assert reason in result.meta.reason


def test_code_that_looks_like_a_label_stays_in_the_answer(rewright, served):
    code = "```yaml\nkind: Pod\nthinking: </think>\nanswer: 42\n```"
    served.says(f"<think>hm</think>\nKind: snippet\nAnswer:\n{code}")
    assert rewright.answer("Write a pod").answer == code


def test_files_that_fit_are_shown_whole(rewright, served):
    text = "".join(f"    line {number}\n" for number in range(500))
    served.says("Kind: lookup\nAnswer: 500")
    assert rewright.answer("How many lines?", files={"a.txt": text}).meta.status == "ok"
    assert f"--- a.txt ---\n{text}" in served.last_prompt()


def test_of_long_files_the_nearest_passages_are_read_and_the_rest_is_reported(rewright, served):
    filler = "Nothing of note happens on this line.\n" * 10_000
    served.says("Kind: lookup\nAnswer: 7")
    result = rewright.answer("What is the retry limit?", files={"big.py": f"{filler}RETRY_LIMIT = 7\n{filler}"})
    assert "RETRY_LIMIT = 7" in served.last_prompt()
    assert len(served.last_prompt()) < 61_000
    assert result.meta.status == "repaired"
    assert "passages of 'big.py'" in result.meta.reason
