"""Show each task at work: `python examples/demo.py [TASK ...]`, or `MESSAGES.json` to expand a conversation."""

import json
import signal
import sys
from pathlib import Path

from rewright import Meta, Rewright, SetupError, explain

HERE = Path(__file__).parent
ARCHITECTURE = "Checkout cannot start without PostgreSQL, and sends optional traces to Jaeger."
PERSONA = {"name": "Liis Tammik", "identity": "An invented member of the health committee of Estonia's Riigikogu."}


def expand(rewright: Rewright, source: Path = HERE / "conversation.json") -> None:
    messages = json.loads(source.read_bytes())
    for position, message in enumerate(messages):
        if message["role"] != "user":
            print(f"  Assistant: {message['content']}")
            continue
        result = rewright.expand(message["content"], history=messages[:position])
        show(result.original, result.rewritten, result.meta)


def search(rewright: Rewright) -> None:
    for question in ("What's new in hospital funding?", "What do you think of a sugar tax?", "does kaja back NATO?"):
        result = rewright.search(question, PERSONA)
        show(question, result.query, result.meta)


def analyze(rewright: Rewright) -> None:
    earlier = [{"role": "user", "content": "NSO grants in Canada"}, {"role": "assistant", "content": "42 rows"}]
    asked = {"how mny pts in ech plan": [], "which were exercised recently": earlier, "pull up info on maria": []}
    for query, history in asked.items():
        result = rewright.analyze(query, history, domain="equity")
        options = "".join(f"\n    {one.option_id}. {one.example_query}" for one in result.clarification_options or [])
        ready = f"{result.processed_query} ({result.query_category}, {result.intent})"
        show(query, f"{result.clarification_needed_reason}{options}" if options else ready, result.meta)


def plan(rewright: Rewright) -> None:
    query = "Oppose the motion to dismiss"
    result = rewright.plan(query, case=HERE / "sample_case", research_type="opposition_brief")
    show(query, "".join(f"\n    {line}" for line in result.queries), result.meta)


def answer(rewright: Rewright) -> None:
    files = {"pool.ini": "# changed in Tuesday's deploy, from 40\nmax_connections = 4"}
    for question in ("What is max_connections set to?", "Requests have timed out under load since Tuesday. Why?"):
        result = rewright.answer(question, files=files)
        show(question, f"{result.answer}\n    {result.thinking or 'No reasoning was needed.'}", result.meta)


def notes(rewright: Rewright) -> None:
    said = "We finished moving the queue to Kafka."
    current = [{"id": "n1", "text": "Deploys run on Fridays"}, {"id": "n2", "text": "The queue is RabbitMQ"}]
    result = rewright.notes([{"role": "user", "content": said}], current)
    show(said, f"{result.summary}\n    {result.thinking}", result.meta)


def entities(rewright: Rewright) -> None:
    result = rewright.entities(ARCHITECTURE)
    show(ARCHITECTURE, f"\n{explain(result)}", result.meta)


def relations(rewright: Rewright) -> None:
    result = rewright.relations(ARCHITECTURE, types=["USES", "DEPENDS_ON"])
    show(ARCHITECTURE, f"\n{explain(result, 'prose')}", result.meta)


def show(typed: str, output: str, meta: Meta) -> None:
    reason = f": {meta.reason}" if meta.reason else ""
    print(f"\n{typed} → {output}\n  [{meta.status}{reason}; {meta.latency_ms:,.0f} ms]", flush=True)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C then works inside the model's native code too.
    parts = {part.__name__: part for part in (expand, search, analyze, plan, answer, notes, entities, relations)}
    try:
        rewright = Rewright()
        for name in sys.argv[1:] or ("expand", "search"):
            print(f"\n=== {name} ===", flush=True)
            if name in parts:
                parts[name](rewright.load(name))
            else:
                expand(rewright.load("expand"), Path(name))
        if not sys.argv[1:]:
            print('\nNext: make demo TASKS="analyze plan answer notes entities relations".')
            print("Those use the general model, a download of 6.2 GB.")
    except (SetupError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
