"""The peers' rewriters: each installed package's own prompt and history format, on our engine."""

from collections.abc import Callable
from typing import Any

import dspy
from dspy.lm15 import Config, Message, Request

from rewright.signatures.expand import ExpandRequest

REPLY_TOKENS = 256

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


def peer_rewrite(peer: str, lm: dspy.LM, request: ExpandRequest) -> dict[str, Any]:
    """The model's reply, unchecked, as the peer would search with it."""
    if (prompt := PROMPTERS[peer](request)) is None:
        return {"rewritten": request.question, "meta": {"model_calls": 0}}
    config = Config(max_tokens=REPLY_TOKENS, temperature=0)
    reply = lm(Request(model=lm.model, messages=(Message.user(prompt),), config=config))
    tokens = {"prompt_tokens": reply.usage.input_tokens, "completion_tokens": reply.usage.output_tokens}
    return {"rewritten": (reply.text or "").strip(), "meta": {"model_calls": 1, **tokens}}
