"""GPT Researcher, with `plan` as its planner when it is given a packet or a research type.

researcher = RewrightResearcher(query, context_packet=packet, research_type="opposition_brief")
await researcher.conduct_research()
"""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from gpt_researcher import GPTResearcher
from gpt_researcher.actions.utils import stream_output
from gpt_researcher.skills.researcher import ResearchConductor

from rewright.api import Rewright
from rewright.data.cases import packet_from_case
from rewright.runtime.failures import impersonal
from rewright.signatures.plan import ContextPacket, PlanRequest, PlanResult

logger = logging.getLogger("rewright")


class RewrightResearcher(GPTResearcher):
    """It takes `GPTResearcher`'s arguments. Without `context_packet`, `case` or `research_type`, it is just that.

    After planning, `plan` holds Rewright's result, with its `meta`.

    Raises:
        ValidationError: If the packet or the query is invalid.
    """

    def __init__(
        self,
        query: str,
        *arguments: Any,
        context_packet: Mapping[str, Any] | ContextPacket | None = None,
        research_type: str | None = None,
        case: str | Path | None = None,
        count: int = 7,
        rewright: Rewright | None = None,
        **options: Any,
    ) -> None:
        # Ours are named here, since GPTResearcher passes any that it does not know on to its model.
        super().__init__(query, *arguments, **options)
        self.plan: PlanResult | None = None
        packet = context_packet if case is None else packet_from_case(case, context_packet)
        if not (packet or research_type):
            return
        if self.deep_researcher:
            raise ValueError('report_type "deep" has a planner of its own, which takes no packet or research type')
        fields = {"query": query, "context_packet": packet, "research_type": research_type or None, "count": count}
        self.research_conductor = _Conductor(self, rewright or Rewright(), PlanRequest.model_validate(fields))


class _Conductor(ResearchConductor):
    """GPT Researcher has no planner hook. Every way but "deep" gets its sub-queries from `plan_research`."""

    def __init__(self, researcher: RewrightResearcher, rewright: Rewright, request: PlanRequest) -> None:
        super().__init__(researcher)
        self._rewright, self._request = rewright, request

    async def plan_research(self, query: str, query_domains: list[str] | None = None) -> list[str]:
        await stream_output("logs", "planning_research", "Planning the research...", self.researcher.websocket)
        plan = cast(PlanResult, await self._rewright.arun("plan", dict(self._request) | {"query": query}))
        self.researcher.plan = plan
        queries = [] if plan.meta.status == "disabled" else plan.queries
        if plan.meta.status in ("fallback", "disabled"):
            logger.warning("GPT Researcher's own planner is used: %s", impersonal(plan.meta.reason))
            usual = await super().plan_research(query, query_domains)
            if not isinstance(usual, list):
                usual = []
            queries = list(dict.fromkeys([*queries, *(one for one in usual if isinstance(one, str))]))
        # The caller adds the query itself, except for a subtopic.
        return [one for one in queries if one != query or self.researcher.report_type == "subtopic_report"]
