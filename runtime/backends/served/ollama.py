"""Long prompts for Ollama. Its OpenAI route cuts a prompt to the context in silence, and takes no setting for that."""

from string import ascii_letters
from typing import Any
from urllib.parse import urlsplit

import requests
from dspy import lm15
from dspy._vendor.lm15.errors import map_http_error

from rewright.runtime.addresses import is_on_this_machine
from rewright.runtime.backends.in_process import chat_messages
from rewright.runtime.backends.served.clients import Server, without_query

DEFAULT_CONTEXT_TOKENS = 4_096
TOKENS_BESIDE_THE_PROMPT = 512
"""For the chat template and a usual reply."""
USUAL_BYTES_PER_TOKEN = 3


def has_answered(response: lm15.Response) -> bool:
    return bool((response.provider_data or {}).get("system_fingerprint") == "fp_ollama")


def may_cut(request: lm15.Request) -> bool:
    """By a generous count, in which each byte but a plain letter or a space is a token."""
    prompt = _prompt(request)
    others = len(prompt.translate(None, f"{ascii_letters} ".encode()))
    letters = len(prompt) - others - prompt.count(b" ")
    return letters // USUAL_BYTES_PER_TOKEN + others + TOKENS_BESIDE_THE_PROMPT > DEFAULT_CONTEXT_TOKENS


def has_cut(response: lm15.Response) -> bool:
    """It then counts just as many tokens as the context has, which is by default that or half of it."""
    return response.usage.input_tokens in (DEFAULT_CONTEXT_TOKENS, DEFAULT_CONTEXT_TOKENS // 2)


def complete(server: Server, request: lm15.Request) -> lm15.Response:
    """A context is named only if the default one is too small, because a new size makes Ollama load the model again."""
    most = len(_prompt(request))
    likely = most // USUAL_BYTES_PER_TOKEN
    reply_tokens = request.config.max_tokens or TOKENS_BESIDE_THE_PROMPT
    fits = likely + TOKENS_BESIDE_THE_PROMPT <= DEFAULT_CONTEXT_TOKENS
    try:
        return _chat(server, request, None if fits else likely + reply_tokens)
    except lm15.ContextLengthError:
        return _chat(server, request, most + reply_tokens)


def _prompt(request: lm15.Request) -> bytes:
    return "".join(message["content"] for message in chat_messages(request)).encode()


def _chat(server: Server, request: lm15.Request, context_tokens: int | None) -> lm15.Response:
    options = {name: getattr(request.config, name) for name in ("temperature", "top_p", "top_k", "seed")}
    options |= {"num_predict": request.config.max_tokens, "stop": list(request.config.stop) or None}
    options |= {"num_ctx": context_tokens and 1 << (context_tokens - 1).bit_length()}
    body = {"model": server.model, "messages": chat_messages(request), "stream": False}
    body |= {"truncate": False, "shift": False}
    reply = _posted(server, body | {"options": {name: one for name, one in options.items() if one is not None}})
    choice = {
        "message": reply.get("message"),
        "finish_reason": reply.get("done_reason") if reply.get("done") else "error",
    }
    usage = {"prompt_tokens": reply.get("prompt_eval_count", 0), "completion_tokens": reply.get("eval_count", 0)}
    return lm15.response_from_openai_chat({"model": server.model, "choices": [choice], "usage": usage})


def _posted(server: Server, body: dict[str, Any]) -> Any:
    with requests.Session() as session:
        session.trust_env = not is_on_this_machine(server.url)
        try:
            reply = session.post(
                f"{without_query(server.url).removesuffix('/v1')}/api/chat",
                params=urlsplit(server.url).query,
                json=body,
                headers={"Authorization": f"Bearer {server.key}"} if server.key else {},
                timeout=(server.timeouts or lm15.Timeouts()).read,
            )
        except requests.RequestException as error:
            kind = lm15.TimeoutError if isinstance(error, requests.Timeout) else lm15.TransportError
            raise kind(type(error).__name__) from None
    if reply.status_code == 400 and "context length" in reply.text:
        raise lm15.ContextLengthError(reply.text)
    if not reply.ok:
        raise map_http_error(reply.status_code, reply.text)
    return reply.json()
