import asyncio

import pytest
from langchain_classic.chains import create_retrieval_chain
from langchain_classic.chains.combine_documents import create_stuff_documents_chain
from langchain_core.documents import Document
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever

from rewright.integrations.langchain import as_runnable, create_history_aware_retriever, standalone_question

QUESTION, REWRITE = "Where did he study?", "Where did Jensen Huang study?"
HISTORY = [
    SystemMessage("Speak as Zeus."),
    HumanMessage([{"type": "text", "text": "Who runs Nvidia?"}]),
    AIMessage("", tool_calls=[{"id": "1", "name": "look_up", "args": {}}]),
    ToolMessage("Zeus", tool_call_id="1"),
    AIMessage("Jensen Huang."),
]


class Echo(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        return [Document(query)]


@pytest.mark.parametrize(
    "chat",
    [
        {"input": QUESTION, "chat_history": HISTORY},
        {"question": QUESTION, "history": [("human", "Who runs Nvidia?"), {"role": "ai", "content": "Jensen Huang."}]},
        {"messages": [*HISTORY, HumanMessage(QUESTION)]},
        [*HISTORY, HumanMessage(QUESTION), AIMessage("", tool_calls=[{"id": "2", "name": "look_up", "args": {}}])],
    ],
)
def test_the_runnable_takes_a_chat_as_chains_and_graphs_hold_it(chat, rewright, served):
    served.says(REWRITE)
    runnable = standalone_question(rewright)
    assert [runnable.invoke(chat), asyncio.run(runnable.ainvoke(chat)), *runnable.batch([chat])] == [REWRITE] * 3
    assert "Zeus" not in served.last_prompt()


def test_it_retrieves_with_the_rewrite_and_only_the_answer_is_streamed(rewright, served):
    served.says(REWRITE)
    prompt = ChatPromptTemplate([("human", "{context} / {input}")])
    answering = create_stuff_documents_chain(FakeListChatModel(responses=["At Stanford."]), prompt)
    chain = create_retrieval_chain(create_history_aware_retriever(rewright, Echo()), answering)
    chat = {"input": QUESTION, "chat_history": HISTORY}

    async def events():
        return [event async for event in chain.astream_events(chat)]

    seen = asyncio.run(events())
    assert "".join(
        one["data"]["chunk"].text for one in seen if one["event"].endswith(("model_stream", "llm_stream"))
    ) == ("At Stanford.")
    [started] = (one for one in seen if one["event"] == "on_chat_model_start")
    assert started["data"]["input"]["messages"][0][0].text == f"{REWRITE} Nvidia / {QUESTION}"
    assert "".join(chunk.get("answer", "") for chunk in chain.stream(chat)) == "At Stanford."


def test_nothing_that_a_user_types_or_a_model_does_breaks_the_chain(rewright, served):
    retriever = create_history_aware_retriever(rewright, Echo())
    served.says(REWRITE)
    long_chat = [HumanMessage("x" * 100_000)] * 30 + HISTORY
    assert retriever.invoke({"input": QUESTION, "chat_history": long_chat})[0].page_content.startswith(REWRITE)
    served.behaviour = lambda exchange: exchange.reply(400, b"{}")
    for question in (QUESTION, "", "x" * 9_000):
        assert retriever.invoke({"input": question, "chat_history": HISTORY})[0].page_content.startswith(question)


def test_any_task_is_a_runnable_with_its_whole_result(rewright, served):
    served.says(REWRITE)
    result = asyncio.run(as_runnable(rewright, "expand").ainvoke({"question": QUESTION, "history": HISTORY}))
    assert (result.rewritten, result.meta.status) == (REWRITE, "ok")
    assert as_runnable(rewright, "search").invoke("heat pumps").original == "heat pumps"


def test_each_thing_asked_is_searched_and_small_talk_is_not(rewright, served):
    retriever, second = create_history_aware_retriever(rewright, Echo()), "How do I reset my router?"
    served.says(f"{REWRITE} {second}")
    found = retriever.invoke({"input": f"{QUESTION} {second}", "chat_history": HISTORY})
    assert [one.page_content for one in found] == [f"{REWRITE} Nvidia", second]
    assert retriever.invoke({"input": "Thanks!", "chat_history": HISTORY}) == []
