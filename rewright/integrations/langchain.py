"""LangChain. Rewright calls no LangChain model, so none of its tokens reach a chain's stream or its token callbacks.

retriever = create_history_aware_retriever(Rewright(), vector_store.as_retriever())
retriever.invoke({"input": "Where did he study?", "chat_history": messages})
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, convert_to_messages
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableLambda

from rewright.api import Rewright
from rewright.integrations.follow_ups import Standalone, as_history, astandalone, in_turn, standalone
from rewright.runtime.tasks import task_named
from rewright.signatures.common import Result

Chat: TypeAlias = str | Mapping[str, Any] | Sequence[Any] | PromptValue
Picked = TypeVar("Picked")


def standalone_question(rewright: Rewright) -> "Runnable[Chat, str]":
    """From `{"input", "chat_history"}`, `{"messages"}` or a list of messages, to the standalone question."""
    return _expanding(rewright, lambda found: found.question)


def search_queries(rewright: Rewright) -> "Runnable[Chat, list[str]]":
    """From the same inputs to what a retriever is given: a text for each thing asked, and none for small talk."""
    return _expanding(rewright, lambda found: found.queries)


def create_history_aware_retriever(rewright: Rewright, retriever: "Runnable[str, Any]") -> "Runnable[Chat, Any]":
    """In place of LangChain's function of this name. The chain's `input` stays as typed, for the answer."""
    chain = search_queries(rewright) | retriever.map() | RunnableLambda(_merged)
    return chain.with_config(run_name="chat_retriever_chain")


def _expanding(rewright: Rewright, pick: Callable[[Standalone], Picked]) -> "Runnable[Chat, Picked]":
    def expand(chat: Chat) -> Picked:
        return pick(standalone(rewright, *_question_and_history(chat)))

    async def aexpand(chat: Chat) -> Picked:
        return pick(await astandalone(rewright, *_question_and_history(chat)))

    return RunnableLambda(expand, aexpand, "rewright_expand")


def _merged(lists: list[Any]) -> Any:
    """A retriever may be any Runnable, and one that gives a text has its texts joined."""
    if len(lists) == 1:
        return lists[0]
    if lists and all(isinstance(one, str) for one in lists):
        return "\n\n".join(lists)
    return in_turn(lists, lambda found: getattr(found, "page_content", None) or repr(found))


def as_runnable(rewright: Rewright, task: str) -> "Runnable[Mapping[str, Any] | str, Result]":
    """Any task, from its request's fields to its whole result. `history` may hold LangChain's messages."""
    text_field = task_named(task).text_field

    def request(given: Mapping[str, Any] | str) -> dict[str, Any]:
        fields: dict[str, Any] = {text_field: given} if isinstance(given, str) else dict(given)
        if fields.get("history"):
            fields["history"] = as_history(_said(fields["history"]))
        return fields

    async def arun(given: Mapping[str, Any] | str) -> Result:
        return await rewright.arun(task, request(given))

    return RunnableLambda(lambda given: rewright.run(task, request(given)), arun, f"rewright_{task}")


def _question_and_history(chat: Chat) -> tuple[str, list[tuple[str, str]]]:
    if isinstance(chat, str):
        return chat, []
    if isinstance(chat, Mapping) and (key := next((key for key in ("input", "question") if key in chat), None)):
        question = str(chat[key].text) if isinstance(chat[key], BaseMessage) else chat[key]
        return question, _said(chat.get("chat_history") or chat.get("history") or [])
    said = _said(chat.get("messages", []) if isinstance(chat, Mapping) else chat)
    asked = [place for place, (role, _) in enumerate(said) if role == "user"]
    if not asked:
        raise ValueError('give {"input": QUESTION, "chat_history": MESSAGES}, or messages with a user\'s question')
    return said[asked[-1]][1], said[: asked[-1]]


def _said(messages: Any) -> list[tuple[str, str]]:
    if isinstance(messages, str):
        raise TypeError("the chat history must be a list of messages, not one text")
    messages = messages.to_messages() if isinstance(messages, PromptValue) else messages
    plain = [dict(one) if hasattr(one, "role") and not isinstance(one, BaseMessage) else one for one in messages]
    return [(_role(message), str(message.text)) for message in convert_to_messages(plain)]


def _role(message: BaseMessage) -> str:
    if isinstance(message, HumanMessage | AIMessage):
        return "user" if isinstance(message, HumanMessage) else "assistant"
    named = str(getattr(message, "role", "other")).lower()
    return {"human": "user", "ai": "assistant"}.get(named, named)
