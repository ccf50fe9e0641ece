"""A real HTTP server that stands in for a model, to try plumbing and faults. No quality figure comes from it."""

import json
import sys
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

TEXT = "Billing needs Postgres."
SAID = [{"role": "user", "content": [{"type": "text", "text": TEXT}]}]
CHAIN = "F1: Billing needs Postgres > C1: it is required"
WORKING: dict[str, tuple[dict[str, Any], str]] = {
    "expand": ({"question": "Is it free?", "history": SAID}, "Is Postgres free?"),
    "search": ({"question": TEXT}, "Named: none\nKeywords: Billing Postgres need\nAbout persona: no\nContext: none"),
    "analyze": ({"query": "List the ordrs"}, "Verdict: clear\nRewritten: List the orders\nKind: records, list, simple"),
    "plan": ({"query": "heat pumps", "count": 2}, "heat pump cost\nheat pump noise"),
    "answer": ({"question": TEXT}, f"Kind: diagnosis\nThinking: {CHAIN}\nAnswer: Start it first."),
    "notes": ({"history": SAID}, "Facts:\nBilling needs Postgres | high"),
    "entities": ({"text": TEXT}, f"Postgres | {CHAIN} | database"),
    "relations": (
        {"text": TEXT, "entities": ["Billing", "Postgres"]},
        f"F1: {TEXT} | Billing | needs | Postgres | said",
    ),
}
"""For each task, a request and a reply that passes its checks."""


class Exchange(BaseHTTPRequestHandler):
    server: "LocalServer"

    def setup(self) -> None:
        if self.server.keeps_connections:
            self.protocol_version, self.disable_nagle_algorithm = "HTTP/1.1", True  # type: ignore[misc]
        super().setup()

    def do_GET(self) -> None:
        self.server.requests.append(self)
        self.server.behaviour(self)

    def do_POST(self) -> None:
        sent = self.rfile.read(length := int(self.headers["Content-Length"]))
        if len(sent) < length:
            raise ConnectionError("the client left before its request ended")
        self.body = json.loads(sent)
        self.do_GET()

    @property
    def prompt(self) -> str:
        return str(self.body["messages"][-1]["content"])

    def reply(self, status: int, content: bytes, **headers: object) -> None:
        self.send_response(status)
        for name, value in {"Content-Length": len(content), "Content-Type": "application/json", **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def chat(self, text: str | None, finish_reason: str = "stop", **further: object) -> None:
        message = {"role": "assistant", "content": text, **further}
        choice = {"index": 0, "message": message, "finish_reason": finish_reason}
        usage = {"prompt_tokens": 70, "completion_tokens": 9, "total_tokens": 79}
        self.json({"id": "1", "model": "scripted", "choices": [choice], "usage": usage})

    def json(self, body: object, status: int = 200) -> None:
        self.reply(status, json.dumps(body).encode())

    def refuse(self, status: int, message: str) -> None:
        self.json({"error": {"message": message}}, status)

    def log_message(self, format: str, *arguments: Any) -> None:
        pass


class LocalServer(ThreadingHTTPServer):
    """It serves inside `with`. Set `behaviour` to a function of the exchange."""

    request_queue_size = 1_024
    keeps_connections = False

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Exchange)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Exchange] = []
        self.closing = threading.Event()
        self.says("")

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    def says(self, text: str | None, finish_reason: str = "stop") -> None:
        self.behaviour: Callable[[Exchange], object] = lambda exchange: exchange.chat(text, finish_reason)

    def last_prompt(self) -> str:
        return self.requests[-1].prompt

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


def resolving(exchange: Exchange) -> None:
    """Rewrites "Is it free?" with the last word of the first turn, so that a reply shows whose request it answers."""
    exchange.chat(f"Is {exchange.prompt.splitlines()[1].split()[-1].strip('?.')} free?")


def follow_up(subject: str) -> dict[str, Any]:
    return {"question": "Is it free?", "history": [{"role": "user", "content": f"Tell me about {subject}."}]}
