"""LlamaIndex: a query transform, and its two condensing chat engines with `expand` in place of their prompt.

engine = RewrightChatEngine(Rewright(), index.as_query_engine())
engine.chat("Who runs Nvidia?")
engine.chat("Where did he study?")
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from llama_index.core import Settings
from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.chat_engine import CondensePlusContextChatEngine, CondenseQuestionChatEngine
from llama_index.core.chat_engine.condense_question import DEFAULT_PROMPT
from llama_index.core.indices.query.query_transform.base import BaseQueryTransform
from llama_index.core.llms import LLM, ChatMessage, MockLLM
from llama_index.core.memory import BaseMemory, Memory
from llama_index.core.schema import NodeWithScore, QueryBundle

from rewright.api import Rewright
from rewright.integrations.follow_ups import Standalone, astandalone, in_turn, standalone
from rewright.signatures.limits import MAX_QUESTION_CHARACTERS

_ROLES = {"chatbot": "assistant", "model": "assistant"}


class RewrightQueryTransform(BaseQueryTransform):
    """Makes a query standalone, from the `chat_history` in the call's metadata, or else from `memory`."""

    def __init__(self, rewright: Rewright, memory: BaseMemory | None = None) -> None:
        super().__init__()
        self._rewright, self._memory = rewright, memory

    def _get_prompts(self) -> dict[str, Any]:
        return {}

    def _update_prompts(self, prompts: dict[str, Any]) -> None:
        """Its instructions are in Rewright's artifact."""

    def _run(self, query_bundle: QueryBundle, metadata: dict[str, Any]) -> QueryBundle:
        typed, history = query_bundle.query_str, metadata.get("chat_history")
        if history is None:
            history = self._memory.get(input=typed) if self._memory else []
        found = standalone(self._rewright, typed, _said(history))
        if found.question == typed and found.queries in ([], [typed]):
            return query_bundle
        # An embedding of the words as typed would be searched in place of the queries.
        given = query_bundle.custom_embedding_strs or [typed]
        texts = [one for text in given for one in (found.queries if text == typed else [text])]
        return replace(query_bundle, query_str=found.question, custom_embedding_strs=texts or None, embedding=None)


class RewrightChatEngine(CondenseQuestionChatEngine):
    """The query engine is asked the standalone question, and embeds the queries. The memory keeps what was typed."""

    def __init__(
        self, rewright: Rewright, query_engine: BaseQueryEngine, memory: BaseMemory | None = None, **options: Any
    ) -> None:
        options.setdefault("callback_manager", Settings.callback_manager)
        # The base class wants a prompt and a model, which only the two condensing methods would use.
        super().__init__(query_engine, DEFAULT_PROMPT, memory or Memory.from_defaults(), MockLLM(), **options)
        self._rewright = rewright

    @classmethod
    def from_defaults(
        cls,
        query_engine: BaseQueryEngine,
        *,
        rewright: Rewright | None = None,
        chat_history: list[ChatMessage] | None = None,
        memory: BaseMemory | None = None,
        **options: Any,
    ) -> "RewrightChatEngine":
        options.pop("llm", None)
        memory = memory or Memory.from_defaults(chat_history=chat_history or [])
        return cls(rewright or Rewright(), query_engine, memory, **options)

    def _condense_question(self, chat_history: Sequence[ChatMessage], message: str) -> Any:
        return _bundle(standalone(self._rewright, message, _said(chat_history)))

    async def _acondense_question(self, chat_history: Sequence[ChatMessage], message: str) -> Any:
        return _bundle(await astandalone(self._rewright, message, _said(chat_history)))

    def _get_tool_output_from_response(self, query: Any, response: Any) -> Any:
        return super()._get_tool_output_from_response(str(query), response)


class RewrightContextChatEngine(CondensePlusContextChatEngine):
    """It retrieves with the queries, and `llm` answers the words as typed."""

    def __init__(
        self,
        rewright: Rewright,
        retriever: BaseRetriever,
        llm: LLM | None = None,
        memory: BaseMemory | None = None,
        **options: Any,
    ) -> None:
        llm = llm or Settings.llm
        options.setdefault("callback_manager", Settings.callback_manager)
        memory = memory or Memory.from_defaults(token_limit=llm.metadata.context_window - 256)
        super().__init__(retriever, llm, memory, **options)
        self._rewright = rewright

    @classmethod
    def from_defaults(
        cls,
        retriever: BaseRetriever,
        llm: LLM | None = None,
        *,
        rewright: Rewright | None = None,
        chat_history: list[ChatMessage] | None = None,
        **options: Any,
    ) -> "RewrightContextChatEngine":
        engine = cls(rewright or Rewright(), retriever, llm, **options)
        if chat_history and options.get("memory") is None:  # As in LlamaIndex, a memory outranks it.
            engine._memory.set(chat_history)
        return engine

    def _condense_question(self, chat_history: Sequence[ChatMessage], message: str) -> str:
        """`_get_nodes` is handed this. Small talk is searched too, since without nodes no reply is written."""
        return "\n".join(standalone(self._rewright, message, _said(chat_history)).queries) or message

    async def _acondense_question(self, chat_history: Sequence[ChatMessage], message: str) -> str:
        return "\n".join((await astandalone(self._rewright, message, _said(chat_history))).queries) or message

    def _get_nodes(self, message: str) -> list[NodeWithScore]:
        find = super()._get_nodes
        return in_turn([find(query) for query in _lines(message)], lambda node: node.node_id)

    async def _aget_nodes(self, message: str) -> list[NodeWithScore]:
        find = super()._aget_nodes
        return in_turn([await find(query) for query in _lines(message)], lambda node: node.node_id)


def _lines(queries: str) -> list[str]:
    """A question that was too long to rewrite comes as it was typed."""
    return [queries] if len(queries) > MAX_QUESTION_CHARACTERS else queries.splitlines() or [queries]


def _bundle(found: Standalone) -> QueryBundle:
    return QueryBundle(found.question, custom_embedding_strs=found.queries or None)


def _said(messages: Sequence[Any]) -> list[tuple[str, str]]:
    typed = [one if isinstance(one, ChatMessage) else ChatMessage(**dict(one)) for one in messages]
    return [(_ROLES.get(one.role.value, one.role.value), one.content or "") for one in typed]
