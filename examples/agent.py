"""A support agent: conversation → expand → BM25 → answer. `python examples/agent.py [MODEL_FOR_THE_ANSWERS]`"""

import sys

from help_centre import best_passage

from rewright import Rewright

rewright = Rewright()
answerer = Rewright(sys.argv[1]) if sys.argv[1:] else rewright
history: list[dict[str, str]] = []

for question in ("What does the Archive plan cost?", "How do I cancel it?"):
    result = rewright.expand(question, history)
    rewritten, passage = result.rewritten, "\n".join(map(best_passage, result.queries))
    answer = answerer.answer(question, history, files={"help centre": passage}).answer
    history += [{"role": "user", "content": question}, {"role": "assistant", "content": answer or passage}]

    print(f"User: {question}")
    if rewritten != question:
        print(f"  As typed, it finds: {best_passage(question)}")
        print(f"  Rewritten: {rewritten}")
    print(f"  Found: {passage}\nAgent: {answer}\n", flush=True)
