"""Do time and memory grow at most in proportion? `python benchmarks/scaling.py [WORD ...] [--limits]`

Each input is measured at a usual size, at ten times that and, where the limits allow, at a hundred times. The model is
scripted, so only this library and DSPy are timed. With `--limits`, it times the worst cases near the limits instead.
"""

import argparse
import gc
import json
import logging
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, get_args

from fuzz import CASE, CHAIN, PACKET, PERSONA, TEXT, WORKING, scripted, turns
from pydantic import ValidationError

from rewright.data.cases import read_case
from rewright.data.examples.reading import ExampleShape, read_examples
from rewright.programs.notation import Source, Style, parse, problems, render
from rewright.programs.notation.explanation import explain
from rewright.programs.plan.citations import Citations
from rewright.signatures.expand import ExpandRequest

MOST_GROWTH = 15
"""For ten times the size. Proportion is 10; the rest allows for noise and for the processor's caches."""
_WORDS = ["".join(parts) for parts in product(*["bdfgklmprstvz", "aeiou"] * 3)]

Work = Callable[[], object]


class Row(NamedTuple):
    name: str
    usual: int
    prepare: Callable[[int], Work]
    most: int = 100
    """The largest multiple that the limits allow."""


def word(number: int) -> str:
    return _WORDS[number * 7_919 % len(_WORDS)]


def prose(characters: int, first: int = 0) -> str:
    """No word comes twice, so that no cache hides any work."""
    numbers = range(first, first + characters // 8 + 4, 4)
    text = " ".join(f"The {word(n)} of {word(n + 1).title()} {word(n + 2)} a {word(n + 3)}." for n in numbers)
    return text[:characters]


def texts(count: int, characters: int = 60) -> list[str]:
    return [prose(characters, number * 40) for number in range(count)]


def asking(task: str, fields: dict[str, Any], replies: list[str] | None = None, example: int = 0) -> Work:
    request, working = WORKING[task][example]
    rewright, engine = scripted()

    def work() -> None:
        engine.replies = list(replies or working)
        reason = rewright.run(task, request | fields).meta.reason or ""
        assert not reason.startswith("the model failed"), reason

    return work


def growing(task: str, field: str, value: Callable[[int], Any], example: int = 0) -> Callable[[int], Work]:
    return lambda size: asking(task, {field: value(size)}, example=example)


def rewriting(task: str, field: str, reply: str, size: int) -> Work:
    """The reply grows with the question, as a real one does."""
    text = prose(size - 20)
    return asking(task, {field: f"Is it {text} ordrs?"}, [reply.format(text)])


def history(count: int) -> list[dict[str, str]]:
    return turns(*texts(count, 200), TEXT)


def profile(entries: int) -> dict[str, Any]:
    names = [word(number) for number in range(entries)]
    glossaries = {field: dict.fromkeys(names, "in full") for field in ("abbreviations", "time_defaults")}
    nouns = {"ambiguous_nouns": {name: ["one", "other"] for name in names}}
    return dict.fromkeys(("entities", "terms", "vague_terms"), names) | glossaries | nouns


def statutes(count: int) -> list[str]:
    return [f"{number % 50 + 1} U.S.C. § {1_000 + number}" for number in range(count)]


def naming(count: int) -> Work:
    names = [word(number).title() for number in range(count)]
    text = " ".join(f"{name} needs Postgres for its work." for name in names)
    return asking("relations", {"text": f"{TEXT} {text}", "entities": ["Billing", "Postgres", *names]})


def remembering(count: int) -> Work:
    """Each part of the conversation gives a new note."""
    said = texts(count, 3_900)
    replies = [reply for text in said for reply in (f"{text[:40]} | high", f"Verdict: add\nEvidence: F1: {text[:30]}")]
    return asking("notes", {"history": turns(*said)}, replies)


def listing_facts(count: int) -> Work:
    known = [word(number) for number in range(75)]
    reply = "\n".join(f"{known[n % 75]} {known[n // 75]} too | low" for n in range(count))
    return asking("notes", {"history": turns(" ".join(known)), "thinking": "never"}, [reply], example=1)


def notation(steps: int) -> Work:
    text = "; ".join(f"F{n}: {word(n)} holds, C{max(n - 1, 1)} > C{n}: so {word(n)}" for n in range(1, steps + 1))
    source = prose(40 * steps)

    def work() -> object:
        tree = parse(text)
        return problems(tree, Source(source)), [render(tree, style) for style in get_args(Style)]

    return work


def explaining(chains: int) -> Work:
    entities = [{"name": word(n), "reasoning": f"{CHAIN} by {word(n)}"} for n in range(chains)]
    return partial(explain, {"entities": entities})


def citing(size: int) -> Work:
    source, query = prose(size), " ".join(statutes(12))
    return lambda: Citations(statutes(5), source).repaired(query)


def saved(folder: Path, files: dict[str, Any]) -> Path:
    place = Path(tempfile.mkdtemp(dir=folder))
    for name, content in files.items():
        (place / name).parent.mkdir(exist_ok=True)
        (place / name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return place


def rows(folder: Path) -> Iterator[Row]:
    def case(files: dict[str, Any]) -> Work:
        return partial(read_case, saved(folder, CASE | files))

    def examples(name: str, head: str, line: Callable[[str], str], count: int) -> Work:
        place = saved(folder, {name: head + "\n".join(map(line, texts(count)))})
        return partial(read_examples, place / name, ExampleShape(ExpandRequest, "question", "rewritten"))

    analysis = "Verdict: clear\nRewritten: Is it {} orders?\nKind: records, list, simple"
    search = "Named: none\nKeywords: {:.40}\nAbout persona: no\nContext: Estonia"
    met = search.format("met")
    yield Row("expand: question, characters", 80, partial(rewriting, "expand", "question", "Is Postgres {} orders?"))
    yield Row("search: question, characters", 80, partial(rewriting, "search", "question", search))
    yield Row("analyze: question, characters", 80, partial(rewriting, "analyze", "query", analysis))
    names = lambda size: f"Who met {', '.join(word(n).title() for n in range(size))}?"  # noqa: E731
    yield Row("search: names that the model loses", 9, lambda n: asking("search", {"question": names(n)}, [met]))
    claimed = lambda size: [f"Named: {prose(size)}\nKeywords: met\nAbout persona: no\nContext: none"]  # noqa: E731
    yield Row("search: sentences", 10, lambda n: asking("search", {"question": "Who met? " * (n * 4 // 5)}, claimed(n)))
    yield Row("plan: question, characters", 80, growing("plan", "query", prose, 1))
    yield Row("answer: question, characters", 80, growing("answer", "question", prose))
    for task in ("expand", "search", "analyze", "answer", "notes"):
        yield Row(f"{task}: history, turns", 10, growing(task, "history", history))
    yield Row("expand: known answers", 10, growing("expand", "known_answers", texts))
    identity = growing("search", "persona", lambda size: PERSONA | {"identity": prose(size)})
    yield Row("search: identity, characters", 300, identity)
    yield Row("analyze: profile, entries per field", 20, growing("analyze", "domain", profile))
    for name, usual, most, fields in (
        ("facts", 7, 100, lambda size: {"key_facts": texts(size)}),
        ("statutes", 5, 10, lambda size: {"key_statutes": statutes(size)}),
        ("further fields", 5, 100, lambda size: {word(n): text for n, text in enumerate(texts(size))}),
        ("parties", 5, 100, lambda size: {"parties": {word(n): word(n).title() for n in range(size)}}),
    ):
        packet = growing("plan", "context_packet", lambda size, fields=fields: PACKET | fields(size), 1)
        yield Row(f"plan: packet, {name}", usual, packet, most)
    yield Row("answer: one file, characters", 5_000, growing("answer", "files", lambda size: {"a": prose(size)}))
    files = growing("answer", "files", lambda size: {word(n): text for n, text in enumerate(texts(size, 1_000))})
    yield Row("answer: files", 3, files)
    notes = growing("notes", "notes", lambda size: [{"id": n, "text": text} for n, text in enumerate(texts(size))])
    yield Row("notes: current notes", 20, notes)
    yield Row("notes: turns that each add a note", 2, remembering)
    yield Row("notes: facts in one reply", 50, listing_facts)
    for task in ("entities", "relations"):
        yield Row(f"{task}: text, characters", 3_000, growing(task, "text", lambda size: f"{TEXT} {prose(size)}"))
    yield Row("relations: entities, with their text", 30, naming)
    yield Row("notation: steps", 20, notation)
    yield Row("explain: chains", 50, explaining)
    yield Row("citations: source, characters", 500, citing)
    yield Row("case: note, items", 50, lambda size: case({"case_summary.md": "\n- ".join(["# Facts", *texts(size)])}))
    yield Row("case: JSON, items", 50, lambda size: case({"ATTACKS.json": [{"argument": t} for t in texts(size)]}))
    documents = lambda size: {f"{n}/metadata.json": {"summary": text} for n, text in enumerate(texts(size))}  # noqa: E731
    yield Row("case: documents", 9, lambda size: case(documents(size)))
    as_json = partial(examples, "a.jsonl", "", lambda text: json.dumps({"question": text, "rewritten": text}))
    yield Row("examples: JSON lines", 50, as_json)
    yield Row("examples: CSV rows", 50, partial(examples, "a.csv", "question,rewritten\n", lambda t: f"{t},{t}"))


def worst_cases() -> Iterator[tuple[str, Work]]:
    for task, field in (("expand", "question"), ("search", "question"), ("analyze", "query"), ("plan", "query")):
        for unit in ("a", "A ", "a-", "a'", "1,", "Ab. ", "ﷺ", "中", "Աբ ", " "):
            question = f"Is it {unit * (7_990 // len(unit))} b?"
            yield f"{task}: 8,000 characters of {unit!r}", asking(task, {field: question})
    yield "expand: 170,000 unknown fields", asking("expand", {f"k{n}": 0 for n in range(170_000)})
    yield "expand: 60,000 turns", asking("expand", {"history": turns(*["a"] * 60_000)})
    yield "expand: 500,000 known answers", asking("expand", {"known_answers": ["a"] * 500_000})
    yield "search: 170,000 unknown persona fields", asking("search", {"persona": {f"k{n}": 0 for n in range(170_000)}})
    yield "search: an identity of 2 MB", asking("search", {"persona": PERSONA | {"identity": prose(2_000_000)}})
    yield "analyze: 170,000 unknown profile fields", asking("analyze", {"domain": {f"k{n}": 0 for n in range(170_000)}})
    yield "analyze: 900,000 bad terms", asking("analyze", {"domain": {"terms": [0] * 900_000}})
    yield "analyze: 170,000 bad abbreviations", asking("analyze", {"domain": {"abbreviations": _numbered(170_000)}})
    for name, packet in (
        ("600,000 empty lists", {"more": [[] for _ in range(600_000)]}),
        ("20,000 empty lists", {"more": [[] for _ in range(20_000)]}),
        ("170,000 fields", _numbered(170_000)),
        ("20,000 fields", _numbered(20_000)),
        ("20,000 parties", {"parties": _numbered(20_000)}),
        ("a long jurisdiction", {"jurisdiction": "A. " * 16_000}),
        ("a long party", {"parties": {"defendant": "a-" * 24_000}}),
        ("50 long statutes", {"key_statutes": [f"{'AB 1 ' * 19}{n}" for n in range(50)]}),
    ):
        yield f"plan: a packet with {name}", asking("plan", {"context_packet": packet}, example=1)
    yield "answer: 170,000 bad files", asking("answer", {"files": _numbered(170_000)})
    yield "answer: 100,000 files", asking("answer", {"files": dict.fromkeys(_numbered(100_000), "a")})
    yield "answer: a file of 2 MB", asking("answer", {"files": {"a": prose(2_000_000)}})
    notes = [{"id": n, "text": text} for n, text in enumerate(texts(2_000, 1_000))]
    yield "notes: 2,000 notes of 1,000 characters", asking("notes", {"notes": notes})
    yield "notes: 900,000 bad notes", asking("notes", {"notes": [0] * 900_000})
    yield "entities: a text of 2 MB", asking("entities", {"text": prose(2_000_000), "thinking": "never"})
    yield "relations: 10,000 entities", naming(9_998)
    yield "explain: 60,000 chains", explaining(60_000)


def _numbered(count: int) -> dict[str, int]:
    return {f"k{number}": 0 for number in range(count)}


def seconds(work: Work) -> float:
    """The least CPU time of a few runs."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < 7 and sum(times) < 0.2):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def peak_bytes(work: Work) -> int:
    """The lesser of two runs: now and then, one pays for the regrowth of a table of the interpreter's own."""
    return min(_traced_peak(work), _traced_peak(work))


def _traced_peak(work: Work) -> int:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def show_growth(chosen: list[Row]) -> bool:
    """Whether all is in proportion."""
    print("| Input | Usual size | ms | Time 10x/1x | Time 100x/10x | KB | Memory 10x/1x | Memory 100x/10x |")
    print("|---|---:|---:|---:|---:|---:|---:|---:|")
    worst = 0.0
    for row in chosen:
        works = [row.prepare(row.usual * times) for times in (1, 10, 100) if times <= row.most]
        cells = [row.name, f"{row.usual:,}"]
        for measure, unit in ((seconds, 0.001), (peak_bytes, 1_024)):
            values = [measure(work) for work in works]
            ratios = [values[place] / values[place - 1] for place in range(1, len(values))]
            cells += [f"{values[0] / unit:,.1f}", *(f"{ratio:.1f}" for ratio in ratios), "past the limit"][:3]
            worst = max(worst, *ratios)
        print(f"| {' | '.join(cells)} |", flush=True)
    return worst <= MOST_GROWTH


def show_worst_cases(is_chosen: Callable[[str], bool]) -> None:
    print("| Case | Outcome | CPU seconds |\n|---|---|---:|")
    for name, work in worst_cases():
        if is_chosen(name):
            started, outcome = time.process_time(), "served"
            try:
                work()
            except ValidationError:
                outcome = "refused"
            print(f"| {name} | {outcome} | {time.process_time() - started:.2f} |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD", help="only the rows whose names have one of these")
    parser.add_argument("--limits", action="store_true", help="time the worst cases near the limits")
    options = parser.parse_args()

    def is_chosen(name: str) -> bool:
        return not options.words or any(one in name for one in options.words)

    logging.disable(logging.WARNING)
    asking("expand", {})()
    gc.freeze()  # Or a collection that walks all the imported modules falls on whichever row is running.
    if options.limits:
        show_worst_cases(is_chosen)
        return 0
    with tempfile.TemporaryDirectory() as folder:
        return int(not show_growth([row for row in rows(Path(folder)) if is_chosen(row.name)]))


if __name__ == "__main__":
    sys.exit(main())
