"""The peers' rewriters: each installed package's own prompt and history format, on our engine."""

from collections.abc import Callable

from rewright.signatures.expand import ExpandRequest

Prompter = Callable[[ExpandRequest], str | None]


def langchain(request: ExpandRequest) -> str | None:
    """As `ConversationalRetrievalChain` condenses a question. Like it, this asks nothing on a first turn."""
    from langchain_classic.chains.conversational_retrieval.base import _get_chat_history
    from langchain_classic.chains.conversational_retrieval.prompts import CONDENSE_QUESTION_PROMPT
    from langchain_core.messages import convert_to_messages

    history = _get_chat_history([*convert_to_messages(_messages(request))])
    return str(CONDENSE_QUESTION_PROMPT.format(chat_history=history, question=request.question)) if history else None


def llamaindex(request: ExpandRequest) -> str | None:
    """As `CondenseQuestionChatEngine` does."""
    from llama_index.core.base.llms.generic_utils import messages_to_history_str
    from llama_index.core.chat_engine.condense_question import DEFAULT_PROMPT
    from llama_index.core.llms import ChatMessage

    history = messages_to_history_str([ChatMessage(role=role, content=text) for role, text in _messages(request)])
    return str(DEFAULT_PROMPT.format(chat_history=history, question=request.question)) if history else None


def _messages(request: ExpandRequest) -> list[tuple[str, str]]:
    """They take no known answers, so those are given as the assistant's."""
    spoken = [(turn.role, turn.content) for turn in request.history if turn.role in ("user", "assistant")]
    return [*(("assistant", fact) for fact in request.known_answers), *spoken]


PROMPTERS: dict[str, Prompter] = {"langchain": langchain, "llamaindex": llamaindex}
PACKAGES = {"langchain": "langchain_classic", "llamaindex": "llama_index"}
