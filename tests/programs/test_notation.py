from dataclasses import replace

import pytest
import regex
from hypothesis import given, settings, strategies as st

from rewright.programs.notation import Conclusion, Fact, NotationError, Reasoning, Source, parse, problems, render

BLOCK = """Facts:
F1: timeouts began with the deploy
F2: the deploy halved the pool
Reasoning:
F1, F2 > C1: requests queue for connections; C1 ... restoring the pool ends them
Answer:
Restore the pool size."""
SIGNS = [
    "F1",
    "F2:",
    "C1",
    "C2:",
    ",",
    ";",
    ">",
    "...",
    "…",
    '"',
    "`",
    "\\",
    "\n",
    "\r",
    " ",
    " ",
    "a",
    "-",
    "Answer:",
    "Facts:",
]
awkward = st.lists(st.sampled_from(SIGNS), max_size=12).map("".join)
statements = (awkward | st.text(max_size=20)).filter(str.strip)


@st.composite
def trees(draw):
    facts = tuple(Fact(f"F{number}", draw(statements)) for number in range(1, draw(st.integers(1, 4)) + 1))
    labels, conclusions = [fact.label for fact in facts], []
    for number in range(1, draw(st.integers(0, 4)) + 1):
        premises = tuple(draw(st.lists(st.sampled_from(labels), min_size=1, max_size=3, unique=True)))
        conclusions.append(Conclusion(f"C{number}", draw(statements), premises, draw(st.booleans())))
        labels.append(f"C{number}")
    return Reasoning(facts, tuple(conclusions), draw(st.none() | statements.map(str.strip)))


@settings(max_examples=400)
@given(trees())
def test_rendering_then_parsing_gives_the_same_tree(tree):
    assert parse(render(tree, "block")) == tree
    assert parse(render(tree)) == replace(tree, answer=None)
    assert "\n" not in render(tree)


@settings(max_examples=600)
@given(st.text() | st.tuples(st.sampled_from(["", "F1: a", "F1: a > ", "Facts:\nF1: "]), awkward, awkward).map("".join))
def test_any_text_gives_a_tree_or_an_error_with_its_place(text):
    try:
        outcome = parse(text)
    except NotationError as error:
        outcome = error
    if isinstance(outcome, NotationError):
        assert 1 <= outcome.column <= len(text.split("\n")[outcome.line - 1]) + 1
    else:
        assert parse(render(outcome, "block")) == outcome
        assert render(outcome, "prose")


@pytest.mark.parametrize(
    "text",
    [
        "F1: imports redis, F2: calls redis.get > C1: uses Redis",
        "F1: imports redis; F2: calls redis.get > uses Redis",
        'F1:"imports redis",F2:"calls redis.get">C1:uses Redis;',
        "\ufeff**Observations:**\r\n- F1: imports redis\r\n- F2: calls redis.get\r\n\r\n"
        "REASONING: F1, F2 > uses Redis\r\n",
    ],
)
def test_the_ways_to_write_a_chain_give_one_tree(text):
    facts = (Fact("F1", "imports redis"), Fact("F2", "calls redis.get"))
    assert parse(text) == Reasoning(facts, (Conclusion("C1", "uses Redis", ("F1", "F2")),))


def test_the_block_form_in_each_style():
    tree = parse(BLOCK)
    assert parse(BLOCK.replace("Answer:", "Conclusion:")) == tree
    assert render(tree) == (
        "F1: timeouts began with the deploy, F2: the deploy halved the pool"
        " > C1: requests queue for connections ... C2: restoring the pool ends them"
    )
    assert render(tree, "prose") == (
        "From “timeouts began with the deploy” and “the deploy halved the pool”, we conclude: requests queue for"
        " connections. From that, skipping some steps, we conclude: restoring the pool ends them."
        " The answer: Restore the pool size."
    )
    edges = [line.strip() for line in render(tree, "mermaid").splitlines() if "->" in line]
    assert edges == ["F1 --> C1", "F2 --> C1", "C1 -.-> C2", "C2 --> A"]


@pytest.mark.parametrize(
    "fact",
    [
        "returns List<int>",
        "a -> b",
        "x => y",
        "costs 1,200",
        "red, green, blue",
        "wait... what",
        "`x > 5; y`",
        "a;b",
        "Ferrari, F1 champion",
        '"hi" is printed',
    ],
)
def test_real_facts_survive_without_quotes(fact):
    assert parse(f"F1: {fact} > C1: so").facts == (Fact("F1", fact),)


def test_a_fact_that_holds_a_mark_is_quoted_or_listed():
    assert render(parse("Facts:\nF1: x > 5; y ... z\nReasoning:\nF1 > big")) == 'F1: "x > 5; y ... z" > C1: big'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1, column 1: expected a fact"),
        ("It is obvious.", "line 1, column 1: expected a label"),
        ("F1: a > ", "line 1, column 9: expected a statement"),
        ("F1: a, F1: b > c", "line 1, column 8: F1 is defined twice"),
        ("F1: a > F2: b", "line 1, column 9: expected a conclusion"),
        ("Facts:\nF1: a\nso b", "line 3, column 1: expected a fact"),
        ("Facts:\nF1: a\nReasoning:\nF1", "line 4, column 3: expected `>`"),
        (", ".join(f"F{number}: a" for number in range(101)) + " > b", "at most 100 premises"),
    ],
)
def test_an_error_points_at_its_place(text, message):
    with pytest.raises(NotationError, match=message):
        parse(text)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("F1: imports redis, F2: calls redis.get > uses Redis", []),
        ("F1: keeps 42 items, F2: loads a user > ok", []),
        ("F1: imports redis, F2 > x", ["F2 is cited but not defined"]),
        ("F1: imports redis, C2 > C1: a > C2: b", ["the steps go round in a circle: C1 > C2 > C1"]),
        ("F1: imports redis; C1: a", ["C1 follows from nothing"]),
        ("F1: imports redis", ["nothing is concluded"]),
        ("F1: imports Kafka > x", ["F1 is not in the input: 'imports Kafka'"]),
        ("F1: keeps 43 items > x", ["F1 is not in the input: 'keeps 43 items'"]),
        ("F1: the disk is full > x", ["F1 is not in the input: 'the disk is full'"]),
    ],
)
def test_the_checker(text, found):
    source = Source("import redis\n# keeps forty-two items\ndef load_user(): return redis.get(key)")
    assert problems(parse(text), source) == found


def test_a_chain_of_twenty_thousand_steps_needs_no_recursion():
    tree = parse("F1: a" + " > b" * 20_000)
    assert problems(tree) == []
    assert parse(render(tree)) == tree


@given(statements)
def test_text_stays_text_in_a_graph(text):
    tree = Reasoning((Fact("F1", f'"]\nclick F1 call x() <img src=x> %%{{init}}%% {text}'),), ())
    _, node = render(tree, "mermaid").split("\n")
    assert regex.fullmatch(r' +F1\["F1: (?:[^"<>%`&#\[\]]|#\d+;)+"\]', node)
