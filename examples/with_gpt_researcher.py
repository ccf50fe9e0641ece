"""Plan GPT Researcher's searches from a case folder: `python examples/with_gpt_researcher.py [--research]`

The plan needs no key. With --research it goes on to search and write, with GPT Researcher's own keys and settings.
"""

import asyncio
import os
import sys
from pathlib import Path

from rewright.integrations.gpt_researcher import RewrightResearcher


async def main() -> None:
    query, case = "Oppose the motion to dismiss", Path(__file__).with_name("sample_case")
    if "--research" in sys.argv:
        researcher = RewrightResearcher(query, case=case, research_type="opposition_brief")
        await researcher.conduct_research()
        print(await researcher.write_report())
    else:
        os.environ.setdefault("OPENAI_API_KEY", "unused")  # GPT Researcher wants one at once, for its embeddings.
        researcher = RewrightResearcher(query, case=case, research_type="opposition_brief")
        print(*await researcher.research_conductor.plan_research(query), sep="\n")


asyncio.run(main())
