"""A data assistant's front: it asks back, takes a choice, and follows up. `python examples/data_assistant.py`"""

import asyncio

from rewright import DataAssistant, Rewright


async def main() -> None:
    assistant = DataAssistant(Rewright(store=":memory:"), domain="equity")
    for typed in ("pull up info on maria", "NSO grants in Canada", "which were exercised recently"):
        print(f"User: {typed}")
        outcome = await assistant.ask(typed, "user-1", "chat-1")
        if outcome.status == "clarification_needed":
            print(f"  {outcome.reason}", *(f"  {one.option_id}. {one.label}" for one in outcome.options), sep="\n")
            print("User picks 1")
            outcome = await assistant.choose("1", "user-1", "chat-1")
        print(f"  {outcome.status}: {outcome.query or outcome.reason}  {outcome.timings_ms}")
        if outcome.status == "ready":  # Run the query here.
            await assistant.record_result("42 rows", "user-1", "chat-1")


asyncio.run(main())
