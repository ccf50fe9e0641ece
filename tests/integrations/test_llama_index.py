import asyncio

import pytest
from llama_index.core.llms import ChatMessage, MockLLM
from llama_index.core.memory import Memory
from llama_index.core.query_engine import RetrieverQueryEngine, TransformQueryEngine
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from rewright.integrations.llama_index import RewrightChatEngine, RewrightContextChatEngine, RewrightQueryTransform

QUESTION, REWRITE = "Where did he study?", "Where did Jensen Huang study?"
QUERY = f"{REWRITE} Nvidia"


class Recording(BaseRetriever):
    def __init__(self):
        super().__init__()
        self.asked, self.embedded = [], []

    def _retrieve(self, query_bundle):
        self.asked.append(query_bundle.query_str)
        self.embedded += query_bundle.embedding_strs
        return [NodeWithScore(node=TextNode(text="A passage."), score=1)]


@pytest.fixture
def messages(history, served):
    served.says(REWRITE)
    return [ChatMessage(**message) for message in history]


def answering(retriever):
    return RetrieverQueryEngine.from_args(retriever, llm=MockLLM())


def test_the_transform_rewrites_what_is_searched_and_embedded(rewright, messages):
    retriever, memory = Recording(), Memory.from_defaults(chat_history=messages)
    TransformQueryEngine(answering(retriever), RewrightQueryTransform(rewright), {"chat_history": messages}).query(
        QUESTION
    )
    TransformQueryEngine(answering(retriever), RewrightQueryTransform(rewright, memory)).query(QUESTION)
    assert retriever.asked == [REWRITE, REWRITE]
    embedded = QueryBundle(QUESTION, custom_embedding_strs=[QUESTION], embedding=[1.0])
    rewritten = RewrightQueryTransform(rewright, memory).run(embedded)
    assert (rewritten.embedding_strs, rewritten.embedding) == ([QUERY], None)
    assert RewrightQueryTransform(rewright).run(embedded) is embedded


@pytest.mark.parametrize("with_context", [False, True])
@pytest.mark.parametrize("way", ["chat", "achat", "stream_chat"])
def test_a_chat_engine_retrieves_with_the_rewrite_and_remembers_what_was_typed(with_context, way, rewright, messages):
    retriever = Recording()
    if with_context:
        engine = RewrightContextChatEngine.from_defaults(retriever, MockLLM(), rewright=rewright, chat_history=messages)
    else:
        engine = RewrightChatEngine.from_defaults(answering(retriever), rewright=rewright, chat_history=messages)
    reply = asyncio.run(engine.achat(QUESTION)) if way == "achat" else getattr(engine, way)(QUESTION)
    # The mock model answers with its prompt.
    prompt = "".join(reply.response_gen) if way == "stream_chat" else reply.response
    assert retriever.asked == [QUERY if with_context else REWRITE]
    assert retriever.embedded == [QUERY]
    assert (QUESTION in prompt, REWRITE in prompt) == (with_context, not with_context)
    assert engine.chat_history[2].content == QUESTION


def test_a_memory_is_not_overwritten_by_a_chat_history(rewright, messages):
    memory, other = Memory.from_defaults(chat_history=messages), [ChatMessage(role="user", content="Hello")]
    RewrightContextChatEngine.from_defaults(
        Recording(), MockLLM(), rewright=rewright, memory=memory, chat_history=other
    )
    assert [message.content for message in memory.get_all()] == [message.content for message in messages]


def test_small_talk_still_gets_a_reply(rewright, messages):
    engine = RewrightContextChatEngine.from_defaults(Recording(), MockLLM(), rewright=rewright, chat_history=messages)
    assert "Thanks!" in engine.chat("Thanks!").response
