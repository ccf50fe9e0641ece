"""Does odd input break a promise? `python benchmarks/fuzz.py [TARGET ...] [--seconds S] [--cases N] [--seed N]`

It mutates working inputs of the parsers, and working replies of a scripted model for each task. A finding is an
undocumented exception, a broken promise or a slow case. `--first N --cases 1` repeats case N.
"""

import argparse
import json
import logging
import re
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import count
from pathlib import Path
from random import Random
from typing import Any, get_args

import dspy
from dspy.lm15 import Request, Response, response_from_openai_chat
from pydantic import ValidationError

from rewright import Rewright
from rewright.data.cases import read_case
from rewright.data.formats.markdown import labelled_parts
from rewright.data.formats.text import DataError
from rewright.programs.model.abilities import Abilities
from rewright.programs.notation import NotationError, Source, Style, parse, problems, render
from rewright.programs.notation.explanation import explain
from rewright.programs.notation.statements import written
from rewright.programs.plan.citations import Citations
from rewright.programs.plan.packet import Packet
from rewright.runtime.backends.onnx.backend import ABILITIES
from rewright.signatures.plan import PlanRequest

SLOW_SECONDS = 1.0
SECRET = "Zqxsecret"
"""It stands only in the model's thinking."""
INVENTED = "77 U.S.C. § 7654"
PIECES = [
    *" \n\t\r,;:|>.\"'`\\*#_-=()[]{}<§…?!/&%",
    *"\x00\x0b\x1c\x85\xa0\u0301\u200b\u2028\u202e\ufeff\U000f0000\U00011f51İıſßǅK²①٣ﷺ½™՞中文。ա😀",
    *("\n\n", "\r\n", "...", " > ", " | ", ", ", "; ", "**", "```", '\\"', "\\n", " v. ", "(a)", "'s", "n't"),
    *("F1", "F1: ", "F2: ", "F01: ", "C1", "C1: ", "C2: ", "F999999: ", "C999999", "F٣: ", "Facts:", "Answer:"),
    *("Reasoning:", "none", "other", "not ", "the ", "you", "those ", "AND", "site:x", "0", "2019", "9" * 30),
    *("Rule 12", "Ninth Circuit", "99th Cir.", "Section ", "U.S.C.", "replace", "forget", "high", "yes"),
]
# A pattern that ignores case takes the letters on the right for those on the left, and `str.lower` does not.
LOOKALIKES = [("i", "ı"), ("i", "İ"), ("s", "ſ"), ("k", "\u212a"), ("1", "\U00011f51"), ("1", "²"), (" ", "\x1c")]
SURROGATES = ["\ud800", "\udfff"]

TEXT = "Ada Quill founded Fenwick Mills in Leeds. Billing needs Postgres."
CHAIN = 'F1: "Billing needs Postgres" > C1: it is required'
CHAINS = [
    CHAIN,
    "F1: imports redis, F2: calls `redis.get` > C1: uses Redis ... slow; F1, C1 > C3: a cache",
    'F1: a; F2: "b, \\"c\\"" > d, C2: e > f',
    "Facts:\nF1: timeouts began\nF2: pool > 5\nReasoning:\nF1, F2 > C1: queue; C1 ... it ends\nAnswer:\nRestore it.",
]
STATUTES = ["42 U.S.C. § 1983", "Cal. Civ. Code § 1714(a)", "Fed. R. Civ. P. 12(b)(6)", "§ 16600", "ст. 15 ГК РФ"]
PACKET = {
    "parties": {"plaintiff": "Ada Quill", "defendant": "Fenwick Mills, Inc."},
    "jurisdiction": "U.S. District Court, Northern District of California",
    "claims": ["negligence", "excessive force"],
    "opposing_argument": "The claim is barred by qualified immunity.",
    "key_statutes": STATUTES[:3],
    "our_position": "We represent the plaintiff. The right was clearly established.",
    "key_facts": ["The arrest was filmed."],
    "sector": {"name": "textile mills"},
}
PERSONA = {"name": "Mari Tamm", "identity": "Member of the health committee of Estonia's Riigikogu."}
CASE = {
    "case_summary.md": "# Quill v. Fenwick\n\n**Plaintiff:** Ada Quill (our client)\n| Defendant | Fenwick Mills |\n\n"
    "Jurisdiction\n---\nN.D. Cal.\n\n## Claims\n- negligence; fraud\n1. breach\n\nStatutes: 42 U.S.C. § 1983\n",
    "INTENT.md": "# Our position\nThe right was clearly\nestablished.\n> a remark\n",
    "ATTACKS.json": {"attacks": [{"argument": "It is barred.", "claims": ["fraud"], "facts": [{"text": "Filmed."}]}]},
    "doc/metadata.json": {"summary": "A motion.", "statutes": [{"citation": STATUTES[0]}], "keyFacts": ["Filmed."]},
}


def turns(*texts: str) -> list[dict[str, str]]:
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]


# For each task: requests, each with the replies to its calls. The last reply is given to any further call.
WORKING: dict[str, list[tuple[dict[str, Any], list[str]]]] = {
    "expand": [
        ({"question": "Is it free?", "history": turns(TEXT, "Yes.")}, ["Rewritten: Is Postgres free?"]),
        ({"question": "Where did she study?", "known_answers": [TEXT]}, ['Sure:\n"Where did Ada Quill study?"']),
    ],
    "search": [
        (
            {"question": "Do you and Kaja back NATO spending?", "persona": PERSONA, "history": turns("Hi", TEXT)},
            ["Named: Kaja, NATO\nKeywords: Kaja support NATO spending\nAbout persona: yes\nContext: Estonia"],
        ),
        (
            {"question": "Ի՞նչ ասաց Արամը", "persona": PERSONA},
            ["Named: Արամը\nKeywords: Aram statement\nAbout persona: no\nContext: Estonia, Riigikogu"],
        ),
    ],
    "analyze": [
        ({"query": "List the ordrs"}, ["Verdict: clear\nRewritten: List the orders\nKind: records, list, simple"]),
        (
            {"query": "which of those vest soon", "history": turns("NSO grants in Canada", "42"), "domain": "equity"},
            ["Verdict: follow-up\nRewritten: Which NSO grants vest in the next 30 days\nKind: records, list, medium"],
        ),
        (
            {"query": "pull up info on maria", "domain": {"entities": ["grants"], "abbreviations": {"up": "out"}}},
            ["Verdict: vague\nRewritten: x\nKind: records\nOptions:\nGrants | List her grants\nPay | Show her pay"],
        ),
    ],
    "plan": [
        ({"query": "heat pumps", "count": 3}, ["Queries:\nheat pump cost\n2. heat pump noise\nheat pump grants"]),
        (
            {"query": "Oppose the motion", "context_packet": PACKET, "research_type": "opposition_brief"},
            [f"Queries:\n42 USC 1983 qualified immunity\n{INVENTED} force\nFifth Circuit Fenwick\nRule 12(b)(6) test"],
        ),
        (
            {"query": "Oppose the motion", "context_packet": {"jurisdiction": "Illinois", "claims": ["fraud"]}},
            ["Seventh Circuit\nSeventh Circuit fraud\nIllinois\n1st Cir. fraud Illinois"],
        ),
    ],
    "answer": [
        (
            {"question": "Why does it fail?", "files": {"a.txt": TEXT}},
            [f"Kind: diagnosis\nThinking: {CHAIN}\nAnswer: Start it first."],
        )
    ],
    "notes": [
        (
            {"history": turns(TEXT), "notes": [{"id": "n1", "text": "Billing needs MySQL"}, {"id": 2, "text": "Tea"}]},
            [
                "Facts:\nBilling needs Postgres | high\nAda Quill founded Fenwick Mills | low",
                "Subject: Billing\nClosest note: 1. Billing\nReason: it moved\nVerdict: replace\n"
                'Updated note: Billing needs Postgres\nEvidence: F1: "Billing needs Postgres"',
            ],
        ),
        ({"history": turns(TEXT)}, [f"Facts:\nnone | {CHAIN}"]),
    ],
    "entities": [
        ({"text": TEXT}, [f"Entities:\nPostgres | {CHAIN} | database\nAda Quill | a founder | person\nAda | | person"])
    ],
    "relations": [
        (
            {"text": TEXT, "entities": ["Billing", "Postgres"], "types": ["NEEDS", "USES"]},
            [f'Relationships:\nF1: "{TEXT}" | Billing | needs | Postgres | it says so | not uses'],
        ),
        (
            {"text": TEXT},
            ["Billing | a service | service\nPostgres | | database", f"F1: {TEXT} | Billing | needs | Postgres | said"],
        ),
    ],
}


class ScriptedEngine:
    """Gives `replies` in turn. `kind` says which of the product's three ways it is spoken to."""

    def __init__(self, kind: str = "served") -> None:
        general = Abilities(context_tokens=8_192, scripts=frozenset({"LATIN"}), takes_grammar=True)
        self.abilities = {"served": Abilities(), "embedded": general, "fast": ABILITIES}[kind]
        self.replies, self.finish_reason = [""], "stop"

    def complete(self, request: Request) -> Response:
        text = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": self.finish_reason}
        return response_from_openai_chat({"id": "1", "model": "scripted", "choices": [choice]})


@cache
def scripted(kind: str = "served") -> tuple[Rewright, ScriptedEngine]:
    engine = ScriptedEngine(kind)
    lm = dspy.LM("scripted/model", engine=engine, cache=False, num_retries=0)
    return Rewright(model=lm, cache=False, timeout=600), engine


def mutated(random: Random, text: str, pieces: Sequence[str] = PIECES) -> str:
    for _ in range(random.choice((1, 1, 2, 3, 8))):
        start = random.choice([random.randint(0, len(text)), text.find("\n", random.randint(0, len(text))) + 1])
        end = min(len(text), start + random.choice((0, 0, 1, 3, 10, 40)))
        piece, chance = random.choice(pieces), random.random()
        if chance < 0.03:  # A long run shows a pattern that backtracks.
            piece = (piece + random.choice(["", *pieces])) * random.choice((50, 1_500))
        elif chance < 0.2:
            piece = text[random.randint(0, len(text)) :][: random.randint(1, 60)]
        elif chance < 0.3:
            piece = random.choice(("", text[start:end].upper(), text[start:end] * 2))
        elif chance < 0.35:
            start, end = 0, len(text)
        elif chance < 0.45:
            piece = text[start:end].replace(*random.choice(LOOKALIKES))
        text = text[:start] + piece + text[end:]
    return text


def mutated_value(random: Random, value: Any, share: float, pieces: Sequence[str] = PIECES) -> Any:
    """A JSON value, with about `share` of its texts changed."""
    inner = partial(mutated_value, random, share=share, pieces=pieces)
    if random.random() < share / 10:
        return random.choice([None, True, 0, 1.5, "", [], {}, [value], [value, value], {random.choice(pieces): value}])
    if isinstance(value, dict):
        return {inner(name) if random.random() < 0.05 else name: inner(item) for name, item in value.items()}
    if isinstance(value, list):
        return [inner(item) for item in value]
    return mutated(random, value, pieces) if isinstance(value, str) and random.random() < share else value


def with_text_keys(random: Random, value: Any, share: float, pieces: Sequence[str] = PIECES) -> Any:
    while True:
        with suppress(TypeError):  # A key became a list.
            return mutated_value(random, value, share, pieces)


def fuzz_notation(random: Random, case: list[Any]) -> None:
    text = mutated(random, random.choice(CHAINS))
    if random.random() < 0.3:
        first, second = (written(mutated(random, "a b")) for _ in range(2))
        text = f"F1: {first}, F2: {second} > C1: {second} ... {first}"
    case.append(text)
    try:
        tree = parse(text)
    except NotationError:
        return
    problems(tree, Source(TEXT))
    render(tree, "prose")
    assert parse(render(tree, "block")) == tree, "the block form reads back otherwise"
    inline = parse(render(tree))
    assert (inline.facts, inline.conclusions) == (tree.facts, tree.conclusions), "the inline form reads back otherwise"
    for line in render(tree, "mermaid").splitlines()[1:]:
        assert re.fullmatch(r' +\w+(?:[\[(]+"[^"<>`]*"[\])]+| -\.?-> \w+)', line), "a text breaks out of the graph"


def fuzz_explanation(random: Random, case: list[Any]) -> None:
    result = {
        "thinking": random.choice(CHAINS),
        "answer": "Restore it.",
        "entities": [{"name": "Postgres", "reasoning": CHAIN}],
        "relationships": [{"source": "a", "type": "USES", "target": "b", "reasoning": CHAIN}],
        "meta": {"status": "repaired", "reason": "a line was dropped"},
    }
    record = with_text_keys(random, random.choice([result, {"result": result}]), 0.4, PIECES + SURROGATES)
    case.append(record)
    for style in get_args(Style) if isinstance(record, dict) else ():
        explain(record, style).encode()


def fuzz_citations(random: Random, case: list[Any]) -> None:
    packet = with_text_keys(random, PACKET | {"key_statutes": random.sample(STATUTES, 3)}, 0.3, PIECES + SURROGATES)
    query = mutated(random, f"{random.choice(STATUTES)} immunity {INVENTED} Roe v. Wade")[:300]
    case += [packet, query]
    try:
        request = PlanRequest(query="Oppose the motion", context_packet=packet)
    except ValidationError:
        return
    request.model_dump_json()
    read = Packet(request)
    "".join([*read.for_the_model(), *read.angles(7)]).encode()
    citations = Citations(read.statutes, read.source)
    exact, _ = citations.repaired(query)
    assert not re.search(rf"(?<![\w.]){re.escape(INVENTED)}\b", exact), "an invented citation is kept"
    assert not citations.repaired(exact)[1], "repair forms an invented citation"


def fuzz_cases(random: Random, case: list[Any]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in CASE.items():
            if not isinstance(content, str):
                content = json.dumps(with_text_keys(random, content, 0.4, PIECES + SURROGATES))
            text = mutated(random, content) if random.random() < (0.9 if name.endswith(".md") else 0.1) else content
            case.append(text)
            list(labelled_parts(text))
            saved = text.encode(random.choice(["utf-8"] * 6 + ["utf-8-sig", "utf-16", "latin-1"]), errors="replace")
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_bytes(saved[: random.randint(0, len(saved))] if random.random() < 0.1 else saved)
        try:
            read = read_case(folder)
        except DataError:
            return
    PlanRequest(query="Oppose the motion", context_packet=read.packet).model_dump_json()
    "".join(read.unused).encode()
    assert " …" not in read.packet.claims, "a long text is cut to nothing"


def fuzz_task(task: str, random: Random, case: list[Any]) -> None:
    kind = random.choice(["served", "embedded", *(["fast"] if task in ("expand", "search", "analyze") else [])])
    request, replies = random.choice(WORKING[task])
    if kind == "fast":
        replies = [re.sub(r"(?m)^[\w ]+:\s", "", reply) for reply in replies]
    request = with_text_keys(random, request, random.choice((0, 0.1, 0.4)))
    if task == "plan" and isinstance(request, dict) and random.random() < 0.5:
        request = request | {"count": random.randint(1, 20)}
    thought = f"<think>{random.choice(['', chr(10)])}{SECRET} {random.choice(['', *replies])} {SECRET}</think>"
    replies = [mutated(random, reply, PIECES + SURROGATES) if random.random() < 0.7 else reply for reply in replies]
    if random.random() < 0.25:
        reply = replies[place := random.randrange(len(replies))]
        reply += "\n"
        at = random.choice([0, len(reply), reply.find("\n") + 1, reply.rfind(": ") + 1])
        replies[place] = reply[:at] + random.choice([thought + reply[at:], thought.removesuffix("</think>")])
    case += [kind, request, replies]
    rewright, engine = scripted(kind)
    engine.replies, engine.finish_reason = list(replies), "length" if random.random() < 0.05 else "stop"
    try:
        asked = rewright.pipeline(task).program.request_type.model_validate(request)
    except ValidationError:
        return
    result = rewright.run(task, request)
    case.append(result)
    reason = result.meta.reason or ""
    assert not reason.startswith("the model failed"), re.sub(r"'.*'|\d+", "_", reason)[:100]
    assert SECRET.lower() not in result.model_dump_json().lower(), "the model's thinking is in the result"
    check_promises(task, asked, result)


def check_promises(task: str, request: Any, result: Any) -> None:
    fell_back = result.meta.status == "fallback"
    if task in ("expand", "search"):
        text = result.rewritten if task == "expand" else result.query
        assert text.strip(), "the result is empty"
        assert result.original == request.question, "the original is changed"
        assert result.meta.status in ("ok", "repaired") or text == request.question, "the user's words are changed"
    elif task == "analyze" and result.needs_clarification:
        options = result.clarification_options
        assert sum(one.is_most_common for one in options) == 1, "not exactly one option is the most common"
        assert 3 <= len(options) <= 5, "there are not three to five options"
        assert all(one.label.strip() and one.example_query.strip() for one in options), "an option is empty"
    elif task == "analyze":
        assert result.processed_query.strip(), "the result is empty"
    elif task == "plan":
        distinct = {" ".join(query.casefold().split()) for query in result.queries} - {""}
        assert len(distinct) == len(result.queries), "a query is empty or repeated"
        assert len(distinct) == request.count or (fell_back and distinct), "the count is wrong"
        cited = rf"(?<![\w.]){re.escape(INVENTED)}\b"
        assert not any(re.search(cited, query) for query in result.queries), "an invented citation is kept"
        statutes = [] if fell_back else Packet(request).statutes
        assert all(any(one in query for query in result.queries) for one in statutes), "a statute is not covered"
    elif task == "notes":
        assert {*result.removals} <= {note.id for note in request.notes}, "a removal does not exist"
        assert all(one.text.strip() for one in result.additions), "a note is empty"
    elif task == "relations":
        known = {one.name for one in request.entities or result.entities}
        assert all({one.source, one.target} <= known for one in result.relationships), "an end is unknown"
    entities = getattr(result, "entities", [])
    assert all(one.name in " ".join(request.text.split()) for one in entities), "a name is not in the text"
    chains = [one.reasoning for one in (*entities, *getattr(result, "relationships", []))]
    for chain in filter(None, [getattr(result, "thinking", None), *chains]):
        assert not problems(parse(chain)), "the reasoning fails its own check"


TARGETS: dict[str, Callable[[Random, list[Any]], None]] = {
    "notation": fuzz_notation,
    "explanation": fuzz_explanation,
    "citations": fuzz_citations,
    "cases": fuzz_cases,
    **{task: partial(fuzz_task, task) for task in WORKING},
}


def run(target: str, options: argparse.Namespace) -> tuple[int, int]:
    """The cases tried and the findings. The shortest case of each kind of finding is shown."""
    found: dict[str, list[tuple[int, str]]] = {}
    end = time.monotonic() + options.seconds
    for tried in count():
        if tried == options.cases or (options.cases is None and time.monotonic() > end):
            break
        case: list[Any] = []
        number, started = options.first + tried, time.process_time()
        try:
            TARGETS[target](Random(f"{options.seed} {target} {number}"), case)
            assert time.process_time() - started < SLOW_SECONDS, "it is slow"
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1].name
            kind = str(error) if isinstance(error, AssertionError) else f"{type(error).__name__} in {place}"
            found.setdefault(kind, []).append((number, ascii(case)))
    for kind, cases in found.items():
        number, shown = min(cases, key=lambda one: len(one[1]))
        shown = re.sub(r"(.{1,30}?)\1{20,}", r"\1\1[…]", shown)[:1_200]
        print(f"{target}, case {number} and {len(cases) - 1} more: {kind!a}\n  {shown}", file=sys.stderr)
    return tried, sum(map(len, found.values()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"of {', '.join(TARGETS)}; by default all")
    parser.add_argument("--seconds", type=float, default=20, help="for each target")
    parser.add_argument("--cases", type=int, help="for each target, in place of --seconds")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    options = parser.parse_args()
    if unknown := [target for target in options.targets if target not in TARGETS]:
        parser.error(f"unknown target {unknown[0]!r}")
    logging.disable(logging.WARNING)
    for kind in ("served", "embedded", "fast"):  # What loads on first use would count as a slow case.
        scripted(kind)[0].run("expand", WORKING["expand"][0][0])
    counts = {target: run(target, options) for target in options.targets or TARGETS}
    print("| Target | Cases | Findings |\n|---|---:|---:|")
    for target, (tried, findings) in counts.items():
        print(f"| {target} | {tried:,} | {findings} |")
    return int(any(findings for _, findings in counts.values()))


if __name__ == "__main__":
    sys.exit(main())
